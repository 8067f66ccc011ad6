"""Grey mould, favourable hours and estimated wetness in a greenhouse."""

from collections import Counter
from datetime import timezone
from itertools import pairwise

import pytest

from leafwatch.agronomy.block import Block
from leafwatch.agronomy.settings import CropSettings, DiseaseSettings, select_diseases
from leafwatch.agronomy.site import Site
from leafwatch.agronomy.wetness import rule_estimator
from leafwatch.records.hour import HOUR, Hour
from leafwatch.tables.weather import read_weather
from tests import needs
from tests.disease_run import Run, place
from tests.infection_weather import NOON, dry, timed, wet

HOUSE = place(setting="greenhouse")


def air(hours, rh_pct, temp_c=19, **fields):
    return [Hour(NOON, air_temp_c=temp_c, rh_pct=rh_pct, **fields)] * hours


def block_of(crop, hours, zone=timezone.utc):
    diseases, _ = select_diseases([], [CropSettings(name=crop)], "greenhouse")
    block = Block(Site("n1", None, zone, "greenhouse", diseases))
    block.step_all(hours)
    return block


def test_estimated_wet_hours_rise_by_degrees_with_the_humidity():
    nights = (timed(air(7, 70) + air(12, tenths / 10)) for tenths in range(800, 1001, 2))
    wet_h = [sum(rule_estimator("greenhouse")(night)) for night in nights]
    assert (wet_h[25], wet_h[50], wet_h[75]) == (0, 3, 12), "at 85, 90 and 95 %"
    assert {after - before for before, after in pairwise(wet_h)} == {0, 1}


def test_an_estimate_needs_only_the_last_day():
    hours, estimate = timed(air(200, 91)), rule_estimator("greenhouse")
    assert estimate(hours)[-50:] == estimate(hours[-77:])[-50:]


@pytest.mark.parametrize(("wet_h", "mild_h", "is_outbreak"), [(8, 10, True), (7, 14, False), (12, 9, False)])
def test_yunis_needs_a_week_of_both_wet_leaves_and_mild_nights(wet_h, mild_h, is_outbreak):
    night = [
        (wet if at < wet_h else dry)(1, 15 if at < mild_h else 23, wetness_source="estimated")[0]
        for at in range(14)
    ]
    run = Run("grey-mould", (dry(6, 23) + night + dry(4, 23)) * 13, site=HOUSE)
    assert [each.kind for each in run.infections].count("spray-due") == len(run.high) == is_outbreak
    assert (run.risk.level == "high") == is_outbreak


@pytest.mark.parametrize(
    ("sensor", "sources"),
    [
        ({"leaf_wet_fraction": 1}, {"grey-mould": "measured", "basil-downy-mildew": "measured"}),
        ({}, {"basil-downy-mildew": "estimated"}),
    ],
)
def test_one_wet_night_is_a_grey_mould_infection_only_by_a_sensor(sensor, sources):
    found = block_of("basil", timed(air(7, 70) + air(16, 97, **sensor))).infections()
    assert {each.disease: each.wetness_source for each in found} == sources
    assert all(each.grade == "severe" and each.symptoms_from > each.time for each in found)


def test_favourable_hours_call_for_scouting_once_a_week_and_are_never_high():
    run = Run("tomato-leaf-mould", (air(8, 88) + air(16, 70)) * 15, site=HOUSE)
    assert [(alert.time - NOON) // HOUR for alert in run.alerts] == [76, 76 + 168]
    assert (run.levels, run.risk.level, run.watch.spray_interval_days()) == (["moderate"] * 2, "moderate", 7)
    assert run.alerts[0].codes[-1] == "scout-leaf-mould"
    assert (
        Run("tomato-leaf-mould", air(99, 88) + air(150, 70), site=HOUSE).watch.spray_interval_days() is None
    )


@pytest.mark.parametrize(
    ("model", "sensor", "may_hide"),
    [
        ("tomato-leaf-mould", {}, False),
        ("grey-mould", {}, False),
        ("grey-mould", {"leaf_wet_fraction": 0}, True),
    ],
)
def test_a_gap_hides_only_what_the_model_could_have_found(model, sensor, may_hide):
    block = Block(Site("n1", None, timezone.utc, "greenhouse", [DiseaseSettings(model=model)]))
    block.step_all(timed(air(5, 70, **sensor) + [Hour(NOON)] * 40 + air(5, 70, **sensor)))
    assert bool(block.faults()) == may_hide


@pytest.mark.parametrize("model", ["rice-blast", "cucurbit-powdery-mildew", "tomato-powdery-mildew"])
def test_a_model_that_may_not_order_a_spray_says_how_to_scout(model):
    disease = DiseaseSettings(model=model)
    assert disease.may_order == "scout" and disease.how_to_scout


def found_in(name, crop):
    record = read_weather(needs.real_data(f"greenhouse/{name}.csv.gz"), None)
    infections = block_of(crop, record.hours(), record.zone).infections()
    return Counter((each.disease, each.kind or each.grade) for each in infections)


def test_real_houses():
    assert not [
        each for each in found_in("cucumber_Reference", "cucumber") if each[1] in ("severe", "spray-due")
    ]
    assert found_in("tunnel_italy_1", "tomato")["grey-mould", "spray-due"]
    assert found_in("lettuce_VeggieMight", "lettuce")["grey-mould", "favourable"]
