"""The Irish Rules and Simcast, and how a configuration chooses among late blight's models."""

from datetime import timedelta

import pytest

from leafwatch.agronomy.block import Block
from leafwatch.agronomy.settings import CropSettings, DiseaseSettings, select_diseases
from leafwatch.agronomy.site import Site
from leafwatch.records.diary import Diary, Traits
from leafwatch.records.hour import HOUR
from tests.disease_run import Run, place
from tests.infection_weather import NOON, day, dry, gap, timed, wet

DAY = timedelta(days=1)
SHOWER = wet(1, 15, rain_mm=0.1)


def hours_after_noon(infections):
    return [(each.time - NOON) // HOUR for each in infections]


@pytest.mark.parametrize(
    ("hours", "infected_after"),
    [
        (wet(14, 15), []),
        (wet(15, 15), [15]),
        (wet(15, 12, rh_pct=88), [15]),
        (wet(30, 11.9) + wet(30, 15, rh_pct=87.9), []),
        (wet(6, 15) + SHOWER + wet(4, 15), [11]),
        (wet(5, 15) + SHOWER + wet(8, 15), []),
        (wet(12, 15) + SHOWER, [13]),
        (wet(9, 15) + dry(1, 15) + wet(9, 15), []),
        (wet(14, 15) + dry(5, 15) + wet(1, 15), [20]),
        (wet(14, 15) + dry(6, 15) + wet(9, 15), []),
        (wet(6, 15) + gap(3) + wet(6, 15), [15]),
        (wet(70, 15), [15, 65]),
    ],
)
def test_irish_rules(hours, infected_after):
    assert hours_after_noon(Run("late-blight", hours).infections) == infected_after


def test_twelve_blight_hours_are_severe_and_call_for_a_week_of_cover():
    assert [Run("late-blight", wet(hours, 15)).grades for hours in (24, 25)] == [["moderate"], ["severe"]]
    runs = [Run("late-blight", wet(15, 15) + dry(24 * days)) for days in (6, 7)]
    assert [run.watch.spray_interval_days() for run in runs] == [7, None]
    assert runs[0].levels == ["moderate", "high"]


def infections_with(traits, model, hours):
    site = Site("n1", None, NOON.tzinfo, "field", [DiseaseSettings(model=model, crops=[traits.crop])])
    block = Block(site, diary=Diary.of([traits]))
    block.step_all(timed(hours))
    return block.infections()


@pytest.mark.parametrize(("resistance", "days"), [("susceptible", 5), ("moderate", 9), ("resistant", 10)])
def test_simcast_waits_longer_on_a_resistant_cultivar(resistance, days):
    traits = Traits(NOON, "potato", resistance={"late-blight": resistance})
    assert infections_with(traits, "simcast", day(10, 15) * 10)[0].time == NOON + days * DAY


@pytest.mark.parametrize(("last_year", "count"), [({}, 1), ({"fire-blight": "none"}, 0)])
def test_last_years_fire_blight_sets_its_threshold(last_year, count):
    hours = dry(96, 19.5) + wet(2, 10, leaf_wet_fraction=1)
    assert len(infections_with(Traits(NOON, "apple", last_year=last_year), "fire-blight", hours)) == count


@pytest.mark.parametrize(
    ("days", "rain_mm", "units"),
    [(1, 0, 1), (1, 0.9, 1), (1, 1, 4), (1, 7, 7), (5, 3, 4), (9, 4, 3), (20, 9, 3)],
)
def test_simcasts_fungicide_units(days, rain_mm, units):
    assert DiseaseSettings(model="simcast").rules.fungicide_units(days, rain_mm) == units


@pytest.mark.parametrize(("one_day", "due_after"), [(day(0), 16), (day(0, rain_mm=1), 7), (day(13, 15), 7)])
def test_after_a_spray_simcast_waits_for_it_to_weather_and_at_least_a_week(one_day, due_after):
    assert (
        Run("simcast", one_day * 16, sprays=[NOON + HOUR], site=place()).high[0].time
        == NOON + due_after * DAY
    )


@pytest.mark.parametrize(
    ("diseases", "skip", "methods"),
    [
        ([], [], {"late-blight": "irish-rules"}),
        ([{"model": "blitecast"}], [], {"late-blight": "blitecast"}),
        ([{"model": "late-blight", "parameters": {"first_spray_at": 15}}], [], {"late-blight": "blitecast"}),
        ([{"model": "simcast"}], [], {"late-blight": "simcast"}),
        ([{"model": "hutton"}], [], {"late-blight": "irish-rules", "late-blight-hutton": "hutton"}),
        ([], ["hutton"], {"late-blight": "irish-rules"}),
        ([], ["blitecast"], {"late-blight-hutton": "hutton"}),
        ([], ["late-blight", "late-blight-hutton"], {}),
    ],
)
def test_released_names_of_late_blight_keep_their_meaning(diseases, skip, methods):
    crops = [CropSettings(name="potato", skip=[*skip, "early-blight"])]
    watched, _ = select_diseases([DiseaseSettings(**each) for each in diseases], crops, "field")
    assert {each.name: each.rules.method for each in watched} == methods
    assert all(each.crops == ("potato",) and each.is_named("hutton") for each in watched)
