from datetime import timedelta

import pytest

from leafwatch.agronomy.products import ProductSettings, product_named
from leafwatch.agronomy.settings import CropSettings, DiseaseSettings
from leafwatch.agronomy.sprays import make_spray, make_traits, settled_stages
from leafwatch.records.diary import Count, Diary, StageEntry
from tests.blocks import Stepped, site
from tests.infection_weather import NOON, dry, wet

DAY = timedelta(days=1)
TOMATO = DiseaseSettings(model="late-blight", crops=["tomato"])
ORCHARD = site("apple-scab", "fire-blight")
LISTED = [ProductSettings(name="Captan"), ProductSettings(name="Calcium", diseases=[])]


@pytest.mark.parametrize(
    ("product", "against", "covered"),
    [
        ("captan", [], ("apple-scab",)),
        ("Captane", [], ()),
        ("Captane", ["Apple scab"], ("apple-scab",)),
        ("captan", ["fire-blight"], ("fire-blight",)),
        ("calcium", [], ()),
        ("calcium", ["apple-scab"], ()),
        (None, [], ("apple-scab",)),
    ],
)
def test_what_a_spray_covers(product, against, covered):
    assert make_spray(product_named(product, LISTED), ORCHARD, NOON, against).diseases == covered


@pytest.mark.parametrize(
    ("model", "said", "holds"),
    [
        ("apple-scab", [("bloom", 10), ("bloom", 3)], [("bloom", 3)]),
        ("apple-scab", [("bloom", 3), ("bloom", 10)], [("bloom", 10)]),
        ("apple-scab", [("bud-break", 10), ("bloom", 3)], [("bloom", 3)]),
        (
            "apple-scab",
            [("bud-break", 0), ("fruit-set", 20), ("bloom", 22)],
            [("bud-break", 0), ("bloom", 22)],
        ),
        ("apple-scab", [("fruit-set", 20), ("bloom", 20)], [("bloom", 20)]),
        ("apple-scab", [("fruit-set", 20), ("bloom", 5)], [("bloom", 5), ("fruit-set", 20)]),
        ("apple-scab", [("harvest", 0), ("dormant", 30)], [("harvest", 0), ("dormant", 30)]),
        ("apple-scab", [("bloom", 365), ("bloom", 0)], [("bloom", 0), ("bloom", 365)]),
        (
            TOMATO,
            [("planted", 0), ("harvest", 30), ("planted", 32)],
            [("planted", 0), ("harvest", 30), ("planted", 32)],
        ),
        (TOMATO, [("planted", 50), ("planted", 0)], [("planted", 0)]),
        (TOMATO, [("empty", 9), ("planted", 0)], [("planted", 0)]),
        (TOMATO, [("planted", 0), ("empty", 40)], [("planted", 0), ("empty", 40)]),
    ],
)
def test_the_last_word_on_a_stage_wins(model, said, holds):
    entries = [StageEntry(NOON + days * DAY, stage) for stage, days in said]
    assert [(each.stage, (each.time - NOON).days) for each in settled_stages(entries, site(model))] == holds


def test_of_two_cultivars_the_one_most_at_risk_counts():
    crops = [
        CropSettings(name="apple", cultivar="Topaz", area_ha=1, resistance={"Apple scab": "Resistant"}),
        CropSettings(name="apple", cultivar="Gala", area_ha=2, last_year={"fire-blight": "much"}),
    ]
    (traits,) = make_traits(site("apple-scab", "fire-blight", crops=crops), NOON)
    assert (traits.cultivar, traits.area_ha) == ("Topaz, Gala", 3)
    assert (traits.resistance, traits.last_year) == ({"apple-scab": "susceptible"}, {"fire-blight": "much"})


def test_a_diary_up_to_a_time_knows_nothing_later():
    counts = [Count(NOON + days * DAY, "apple-scab", days) for days in (2, 0, 1)]
    assert [each.leaves_pct for each in Diary.of(counts).until(NOON + DAY).counts] == [0, 1]


@pytest.mark.parametrize("days_ago", [0, 3])
def test_a_stage_corrected_to_bloom_watches_fire_blight_and_ends_the_summer_of_scab(days_ago):
    said = [
        StageEntry(NOON + 4 * DAY, "fruit-set", may_be_older=True),
        StageEntry(NOON + (5 - days_ago) * DAY, "bloom"),
    ]
    orchard = site("apple-scab", "fire-blight", latitude=46)
    run = Stepped(orchard, dry(6 * 24, 26) + wet(12, 22, rain_mm=1), stages=settled_stages(said, orchard))
    kinds = {each.disease: each.kind for each in run.block.infections()}
    assert "fire-blight" in kinds and kinds["apple-scab"] != "summer"
