"""Growth stages, and the seasons that they give the diseases."""

from datetime import date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from leafwatch.agronomy.catalog import known_diseases
from leafwatch.agronomy.crops import find_stage
from leafwatch.agronomy.growth import Stages
from leafwatch.agronomy.settings import CropSettings, DiseaseSettings, select_diseases
from leafwatch.base.errors import InputError
from leafwatch.base.reason import Reason
from leafwatch.records.diary import StageEntry
from leafwatch.records.hour import HOUR
from tests.disease_run import CHANGINS, Run, changins, entered, place
from tests.infection_weather import changeable, day, dry, gap, timed, wet

DAY = timedelta(days=1)
NORTH, SOUTH = place(latitude=46), place(latitude=-41)


def on(month, day_of_month, year=2023):
    return datetime(year, month, day_of_month, tzinfo=timezone.utc)


def days(count, temp_c):
    return dry(24 * count, temp_c)


def growth(crop, start, hours, site=NORTH, entries=()):
    """On the day after the hours."""
    stages = Stages([DiseaseSettings(model="grey-mould", crops=[crop])], site, entries)
    for hour in timed([*hours, *dry(1, 5)], start):
        stages.step(hour)
    return stages.growth[crop]


@pytest.mark.parametrize(("site", "midwinter"), [(NORTH, on(1, 1)), (SOUTH, on(7, 1)), (place(), on(1, 1))])
@pytest.mark.parametrize(
    ("warm_days", "stage", "in_bloom", "asks"),
    [
        (5, "dormant", False, False),
        (6, "bud-break", False, False),
        (13, "bud-break", True, False),
        (17, "bloom", True, False),
        (25, "fruit-set", True, True),
        (35, "fruit-set", True, True),
        (36, "fruit-set", False, False),
    ],
)
def test_bloom_is_watched_from_its_earliest_day_until_it_is_over_beyond_doubt(
    site, midwinter, warm_days, stage, in_bloom, asks
):
    found = growth("apple", midwinter, days(60, 2) + days(warm_days, 16.1), site)
    assert (found.stage, found.source, "bloom" in found.possible) == (stage, "estimated", in_bloom)
    assert found.question == (Reason("ask-reached", crop="apple", stage="petal fall") if asks else None)


def test_an_answer_closes_the_bloom_or_keeps_it_open():
    spring = days(60, 2) + days(30, 16.1)
    over = growth("apple", on(1, 1), spring, entries=[entered("fruit-set", on(3, 28))])
    assert (over.possible, over.question) == ({"fruit-set"}, None)
    late = growth("apple", on(1, 1), spring + days(10, 16.1), entries=[entered("bloom", on(3, 31))])
    assert "bloom" in late.possible


def test_after_a_mild_winter_bloom_comes_later_and_is_watched_for_longer():
    mild, cold = (growth("pear", on(1, 1), days(31, temp_c) + days(35, 16.1)) for temp_c in (10, 2))
    assert (mild.stage, cold.possible) == ("bloom", {"fruit-set"})


def test_the_end_of_the_season_is_asked_about_before_it_is_assumed():
    october = growth("apple", on(1, 1), days(60, 2) + days(235, 16))
    assert october.may_be_in_leaf
    assert october.question == Reason("ask-reached", crop="apple", stage="last harvest")


def test_harvest_is_expected_by_the_latest_stage_that_tells():
    entries = [entered("bloom", on(6, 1)), entered("ripening", on(8, 10))]
    assert growth("grape", on(6, 1), days(9, 15)).earliest_harvest is None
    assert growth("grape", on(6, 1), days(9, 15), entries=entries).earliest_harvest == date(2023, 8, 30)
    assert growth("grape", on(8, 9), days(2, 15), entries=entries).earliest_harvest == date(2023, 9, 9)


def test_a_mild_january_moves_no_bud():
    assert growth("apple", on(1, 1), days(31, 12)).stage == "dormant"


def test_the_time_zone_tells_the_hemisphere():
    assert growth("grape", on(7, 10), days(2, 8), place(ZoneInfo("Australia/Hobart"))).stage == "dormant"
    assert growth("grape", on(7, 10), days(2, 8), place(ZoneInfo("Europe/Oslo"))).is_guess


@pytest.mark.parametrize(
    ("site", "start", "hours"),
    [
        (NORTH, on(4, 20), days(3, 8)),
        (NORTH, on(1, 1), days(60, 2) + gap(40 * 24)),
        (place(), on(1, 1), days(10, 20)),
        (place(latitude=28), on(1, 1), days(20, 17)),
        (place(), on(11, 20), days(3, 15)),
        (place(latitude=10), on(12, 5), days(40, 24)),
        (place(setting="greenhouse", latitude=50), on(1, 1), days(10, 18)),
        (place(latitude=46, date_known=False), on(1, 1), days(3, 2)),
    ],
    ids=[
        "mid-season",
        "long gap",
        "warm January",
        "subtropics",
        "no hemisphere",
        "tropics",
        "heated",
        "no date",
    ],
)
def test_where_the_record_cannot_tell_the_crop_is_susceptible_and_the_grower_is_asked(site, start, hours):
    found = growth("apple", start, hours, site)
    assert found.is_guess
    assert found.possible >= {"bud-break", "bloom"}
    assert found.question.code == "ask-stage"
    assert Run("apple-scab", hours + wet(8), start, site).high


def test_a_short_gap_or_a_start_in_winter_needs_no_guess():
    assert growth("apple", on(1, 20), days(40, 2) + days(3, 16.1) + gap(72)).stage == "bud-break"
    assert growth("apple", on(12, 1), days(2, 2)).stage == "harvest"


def test_an_entry_corrects_the_estimate_from_its_day_on():
    spring, bloom = days(60, 2) + days(40, 16.1), [entered("bloom", on(4, 5))]
    found = growth("apple", on(1, 1), spring, entries=bloom)
    assert (found.stage, found.source, found.since) == ("bloom", "entered", date(2023, 4, 5))
    later = growth("apple", on(1, 1), spring + days(20, 16.1), entries=bloom)
    assert (later.stage, later.source, later.since) == ("fruit-set", "estimated", date(2023, 4, 13))
    assert growth("apple", on(1, 1), spring, entries=[entered("dormant", on(4, 11))]).stage == "dormant"
    assert (
        growth("apple", on(1, 1), spring, entries=[entered("bloom", on(4, 5), "pear")]).stage == "fruit-set"
    )


def test_an_entry_ends_the_guess():
    found = growth("grape", on(6, 1), days(16, 15), entries=[entered("bloom", on(6, 10))])
    assert (found.stage, found.question) == ("bloom", None)


def test_an_answer_without_a_date_holds_for_days_and_then_the_next_stage_is_watched_too():
    answer = [StageEntry(on(7, 24), "fruit-set", may_be_older=True)]
    soon, later = (growth("grape", on(7, 24), days(count, 22), entries=answer) for count in (3, 4))
    assert (soon.possible, soon.source, soon.since, soon.question) == ({"fruit-set"}, "entered", None, None)
    assert later.possible == {"fruit-set", "ripening"} and later.question


@pytest.mark.parametrize(
    ("warm_days", "since", "may_bloom"),
    [(3, date(2023, 3, 5), False), (7, date(2023, 3, 8), False), (20, date(2023, 3, 8), True)],
)
def test_an_entry_without_a_date_has_just_begun_only_if_the_estimate_is_behind(warm_days, since, may_bloom):
    answer = [StageEntry(on(1, 1) + (60 + warm_days) * DAY, "bud-break", may_be_older=True)]
    found = growth("apple", on(1, 1), days(60, 2) + days(warm_days + 5, 16.1), entries=answer)
    assert (found.began["bud-break"], "bloom" in found.possible) == (since, may_bloom)


@pytest.mark.parametrize(
    ("crop", "stage"),
    [("grape", "bloom"), ("grape", "harvest"), ("tomato", "planted"), ("potato", "emergence")],
)
def test_choosing_the_same_stage_again_does_not_move_its_date(crop, stage):
    entries = [entered(stage, on(6, 1)), StageEntry(on(6, 4), stage, may_be_older=True)]
    assert growth(crop, on(6, 1), days(5, 15), entries=entries).since == date(2023, 6, 1)


@pytest.mark.parametrize("is_dated", [True, False])
@pytest.mark.parametrize(
    ("crop", "stage"),
    [
        ("apple", "bud-break"),
        ("grape", "harvest"),
        ("tomato", "planted"),
        ("tomato", "harvest"),
        ("potato", "emergence"),
    ],
)
def test_an_entered_stage_is_told_with_a_day_only_if_the_grower_gave_one(crop, stage, is_dated):
    entries = [StageEntry(on(3, 8), stage, may_be_older=not is_dated)]
    found = growth(crop, on(1, 1), days(60, 2) + days(8, 16.1), entries=entries)
    assert (found.source, found.reason.values.get("day")) == (
        "entered",
        date(2023, 3, 8) if is_dated else None,
    )


def test_an_estimated_day_is_not_called_entered_when_the_grower_confirms_the_stage():
    entries = [StageEntry(on(3, 10), "bud-break", may_be_older=True)]
    found = growth("apple", on(1, 1), days(60, 2) + days(10, 16.1), entries=entries)
    assert (found.since, found.reason.code) == (date(2023, 3, 8), "stage-entered")


def test_a_harvest_ends_the_season_but_not_the_next():
    entries = [entered("harvest", on(9, 1))]
    assert growth("apple", on(8, 20), days(80, 15), entries=entries).stage == "harvest"
    assert growth("apple", on(8, 20), days(200, 4) + days(7, 16), entries=entries).stage == "bud-break"
    too_early = [entered("harvest", on(1, 5))]
    assert growth("apple", on(1, 1), days(60, 2) + days(7, 16), entries=too_early).stage == "bud-break"


@pytest.mark.parametrize(
    ("setting", "entries", "source", "stage"),
    [
        ("field", [], "guessed", "planted"),
        ("field", [("planted", -100)], "entered", "planted"),
        ("field", [("planted", -400)], "guessed", "planted"),
        ("field", [("planted", -100), ("harvest", -20)], "entered", "harvest"),
        ("greenhouse", [("planted", -100), ("harvest", -20)], "guessed", "planted"),
        ("field", [("harvest", -20), ("planted", -3), ("harvest", 9)], "entered", "planted"),
    ],
)
def test_an_annual_crop_stands_from_planting_to_harvest(setting, entries, source, stage):
    entries = [entered(stage, on(2, 1) + offset * DAY) for stage, offset in entries]
    found = growth("tomato", on(2, 1), [], place(setting=setting), entries)
    assert (found.source, found.stage) == (source, stage)


@pytest.mark.parametrize(
    ("days_ago", "question"), [(3, None), (200, Reason("ask-still-empty", crop="tomato"))]
)
def test_an_empty_compartment_stays_empty_until_it_is_planted(days_ago, question):
    site, empty = place(setting="greenhouse"), [entered("empty", on(8, 1) - days_ago * DAY)]
    found = growth("tomato", on(8, 1), [], site, empty)
    assert (found.stage, found.may_be_in_leaf, found.question) == ("empty", False, question)
    assert not Run("cucumber-anthracnose", wet(20), on(8, 1), site, entries=empty).alerts
    assert Run(
        "cucumber-anthracnose", wet(20), on(8, 1), site, entries=[*empty, entered("planted", on(8, 1))]
    ).high


@pytest.mark.parametrize(
    ("crop", "entry", "in_leaf"),
    [
        ("potato", entered("planted", on(5, 12)), False),
        ("potato", entered("planted", on(5, 11)), True),
        ("potato", entered("emergence", on(6, 1)), True),
        ("potato", StageEntry(on(6, 1), "planted", may_be_older=True), True),
        ("tomato", entered("planted", on(6, 1)), True),
    ],
)
def test_potato_is_watched_from_emergence(crop, entry, in_leaf):
    assert growth(crop, on(6, 1), [], entries=[entry]).may_be_in_leaf == in_leaf
    assert Run("hutton", wet(1), on(6, 1), NORTH, entries=[entry], crops=[crop]).watch.in_season == in_leaf


def test_emergence_is_the_planting_of_a_crop_that_has_no_such_stage():
    assert find_stage("emerged", "tomato") == "planted"
    assert growth("tomato", on(6, 1), [], entries=[entered("emergence", on(5, 1))]).since == date(2023, 5, 1)


def test_an_evergreen_is_always_watched_and_never_asked_about():
    assert growth("olive", on(1, 1), days(2, 5)).question is None
    assert Run("olive-peacock-spot", wet(24, 10), on(1, 5), NORTH).high


def test_a_stage_that_a_crop_lacks_does_not_leave_it_unwatched():
    assert Run("grey-mould", wet(6), crops="tomato", stages="flowering").high


def test_a_sum_starts_at_planting_and_runs_through_new_year():
    start, planted = on(10, 1) + 12 * HOUR, [entered("planted", on(10, 21))]
    hours = day(3, 22) * 19 + day(0) + day(3, 22) * 10 + day(0) * 70 + day(3, 22) * 10
    (high,) = Run("tomcast", hours, start, NORTH, entries=planted, crops=["tomato"]).high
    assert high.time == start + 110 * DAY


def test_a_disease_is_quiet_without_tissue_and_says_why():
    run = Run("apple-scab", days(9, 3) + wet(30, 10), on(1, 1), NORTH)
    assert (run.alerts, run.risk.level, run.watch.in_season) == ([], "none", False)
    assert run.stages.growth["apple"].reason == Reason("stage-estimated", crop="apple", stage="dormant")


def test_season_dates_overrule_the_estimate():
    hours, dates = days(9, 3) + wet(30, 25), {"season_start": "5 January", "season_end": "1 March"}
    assert Run("fire-blight", hours, on(1, 1), NORTH, **dates).high
    assert not Run("apple-scab", hours, on(5, 1), NORTH, **dates).alerts
    watched, _ = select_diseases([], [CropSettings(name="apple", **dates)], "field")
    infected = [
        each.name
        for each in watched
        if Run(each.model, hours, on(1, 1), NORTH, **dates, stages=each.stages).high
    ]
    assert infected == ["apple-scab"], "a crop's dates do not put it in bloom"


@pytest.mark.parametrize(("crop", "bud_break"), [("apple", date(2024, 3, 10)), ("grape", date(2024, 4, 12))])
def test_no_alert_comes_long_before_bud_break_at_changins(crop, bud_break):
    for disease in select_diseases([], [CropSettings(name=crop)], "field")[0]:
        run = Run(disease.model, changins(2024), None, CHANGINS, crops=[crop])
        assert run.stages.growth[crop].began["bud-break"] == bud_break
        assert run.alerts[0].time.date() >= bud_break - 9 * DAY


@pytest.mark.parametrize("model", known_diseases())
def test_a_copy_runs_ahead_alike_and_leaves_its_original_alone(model):
    def run_on(stages, watch, hours):
        return [(watch.step(hour, stages.step(hour)), watch.infection, watch.explain()) for hour in hours]

    hours, entries = (
        timed(changeable(16, 5), on(5, 1)),
        [entered("bud-break", on(5, 1)), entered("bloom", on(5, 5))],
    )
    run, untouched = (Run(model, hours[:250], None, NORTH, entries=entries) for _ in range(2))
    run_on(run.stages.copy(), run.watch.copy(), timed(wet(200, 22, rain_mm=3), hours[250].start))
    expected = run_on(untouched.stages, untouched.watch, hours[250:])
    assert run_on(run.stages.copy(), run.watch.copy(), hours[250:]) == expected
    assert run_on(run.stages, run.watch, hours[250:]) == expected


@pytest.mark.parametrize(
    ("typed", "stage"), [("Green tip", "bud-break"), ("petal_fall", "fruit-set"), ("harvested", "harvest")]
)
def test_stages_are_read_as_growers_name_them(typed, stage):
    assert find_stage(typed, "apple") == find_stage(typed) == stage


def test_a_stage_that_the_crop_lacks_is_refused():
    with pytest.raises(InputError, match="choose from empty, last harvest, planted"):
        find_stage("bloom", "tomato")


def test_a_hot_summer_ripens_no_grape_within_60_days_of_bloom_unless_the_grower_says_so():
    bloom, hot = StageEntry(on(6, 1), "bloom"), 27
    assert growth("grape", on(6, 1), days(59, hot), entries=[bloom]).stage == "fruit-set"
    assert growth("grape", on(6, 1), days(70, hot), entries=[bloom]).began["ripening"] == date(2023, 7, 31)
    seen = StageEntry(on(7, 15), "ripening")
    assert growth("grape", on(6, 1), days(55, hot), entries=[bloom, seen]).stage == "ripening"
