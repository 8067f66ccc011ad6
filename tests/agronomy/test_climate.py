import pytest

from leafwatch.agronomy.block import Block
from leafwatch.agronomy.site import ClimateLimits
from leafwatch.records.diary import StageEntry
from leafwatch.records.hour import HOUR
from tests.blocks import diary
from tests.greenhouse import DRY, PLANTED, UNRECORDED, hours, house, night
from tests.infection_weather import NOON

# At 07:00 the sun warms the air by 8 °C, and its dew point rises above the fruit's temperature.
SUNRISE = night(75, temp_c=14)[:19] + [
    {"air_temp_c": temp_c, "rh_pct": rh_pct} for temp_c, rh_pct in [(22, 82), (26, 83), *[(26, 55)] * 3]
]


def climate(days, entries=PLANTED, **fields):
    where = house(**fields)
    block = Block(where, diary=diary(where, *entries))
    block.step_all(hours(days))
    return block.assess(NOON + len(days) * HOUR).climate


@pytest.mark.parametrize(
    ("day", "pattern", "remedy"),
    [
        (DRY, "dry", None),
        (night(84), "near", "run-fans"),
        (night(85), "humid", "vent-and-heat-at-dusk"),
        (night(83, temp_c=8), "humid", "vent-and-heat-at-dusk"),  # by its deficit
        (night(88, 3, 10), "humid", "warm-before-sunrise"),
        (night(88, 12, 19), "humid", "vent-by-day"),
        (night(96), "dew", "vent-and-heat-at-dusk"),
        (night(96, cools_c=0.5), "dew", "vent-all-night"),
        (night(88, leaf_temp_c=16), "dew", "run-fans"),
        (SUNRISE, "dew", "warm-the-fruit"),
    ],
)
def test_each_pattern_has_its_remedy(day, pattern, remedy):
    report = climate(day * 4)
    assert (report.pattern, report.remedy and report.remedy.code) == (pattern, remedy)


def test_the_report_counts_last_night_and_says_when_the_air_is_humid():
    report = climate(night(88, 22, 6) * 3 + DRY + night(90, 22, 6, temp_c=18))
    last, week = report.last_night, report.findings[0].values
    assert (last.humid_h, last.dew_h, last.least_deficit_kpa) == (8, 0, 0.21)
    assert (week["nights"], week["count"], week["start"].hour, week["end"].hour) == (4, 5, 22, 6)


@pytest.mark.parametrize("rh_pct", [84, 88, 96])
def test_air_that_is_always_damp_is_given_no_times(rh_pct):
    assert climate(night(rh_pct, 12, 12) * 4).findings[0].code == "week-was-damp-all-day"


def test_the_limits_and_the_heating_are_the_growers_to_set():
    assert climate(night(86) * 4, climate=ClimateLimits(max_rh_pct=90)).pattern == "dry"
    assert climate(night(86) * 4, climate=ClimateLimits(humid_hours=13)).pattern == "dry"
    assert climate(night(86) * 4, heated=False).remedy.code == "vent-all-night"


@pytest.mark.parametrize(
    ("after", "pattern", "trend"),
    [
        (DRY * 3, "humid", "nights-mended"),
        (DRY * 7, "dry", "week-better"),
        (night(88) * 7, "humid", "week-the-same"),
        (night(88, 14, 10) * 7, "humid", "week-worse"),
    ],
)
def test_it_tells_whether_a_change_worked(after, pattern, trend):
    report = climate(night(88) * 7 + after)
    assert (report.pattern, report.trend.code) == (pattern, trend)


@pytest.mark.parametrize("days", [DRY * 2, DRY * 7 + UNRECORDED * 5, (DRY[:8] + UNRECORDED[8:]) * 7])
def test_too_few_recorded_nights_are_no_all_clear(days):
    assert climate(days).pattern == "unknown"


def test_a_cleared_house_asks_for_no_look_at_what_its_last_crop_may_have_caught():
    where = house()
    block = Block(where, diary=diary(where, *PLANTED, StageEntry(NOON + 96 * HOUR, "empty")))
    record = hours(night(97) * 4)
    block.step_all(record[:72])
    assert block.assess(NOON + 72 * HOUR).plan.action == "scout"
    block.step_all(record[72:])
    assert block.assess(NOON + 96 * HOUR).plan.action == "none"


def test_an_empty_house_has_no_report_and_its_hours_do_not_count_after_planting():
    empty = StageEntry(NOON - 48 * HOUR, "empty")
    assert climate(night(96) * 4, [empty]) is None
    assert climate(night(96) * 3 + DRY * 5, [empty, StageEntry(NOON + 96 * HOUR, "planted")]).pattern == "dry"
