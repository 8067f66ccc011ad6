"""Growth stages, and the seasons that they give the diseases."""

from datetime import date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from leafwatch.agronomy.catalog import known_diseases
from leafwatch.agronomy.crops import find_stage
from leafwatch.agronomy.growth import Stages
from leafwatch.agronomy.settings import CropSettings, DiseaseSettings, select_diseases
from leafwatch.base.errors import InputError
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
    ("warm_days", "stage"),
    [(5, "dormant"), (6, "bud-break"), (13, "bloom"), (32, "bloom"), (33, "fruit-set")],
)
def test_degree_days_bring_on_the_stages_in_either_hemisphere(site, midwinter, warm_days, stage):
    found = growth("apple", midwinter, days(60, 2) + days(warm_days, 16.1), site)
    assert (found.stage, found.source, found.possible, found.question) == (stage, "estimated", {stage}, None)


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
    assert "green tip, bloom, petal fall" in found.question
    assert Run("apple-scab", hours + wet(8), start, site).high


def test_a_short_gap_or_a_start_in_winter_needs_no_guess():
    assert growth("apple", on(1, 20), days(40, 2) + days(3, 16.1) + gap(72)).stage == "bud-break"
    assert growth("apple", on(12, 1), days(2, 2)).stage == "harvest"


def test_an_entry_corrects_the_estimate_from_its_day_on():
    spring, bloom = days(60, 2) + days(40, 16.1), [entered("bloom", on(4, 5))]
    found = growth("apple", on(1, 1), spring, entries=bloom)
    assert (found.stage, found.describe()) == ("bloom", "The apple crop reached bloom on 5 Apr, as entered.")
    later = growth("apple", on(1, 1), spring + days(20, 16.1), entries=bloom)
    assert (later.stage, later.source, later.since) == ("fruit-set", "estimated", date(2023, 4, 25))
    assert growth("apple", on(1, 1), spring, entries=[entered("dormant", on(4, 11))]).stage == "dormant"
    assert (
        growth("apple", on(1, 1), spring, entries=[entered("bloom", on(4, 5), "pear")]).stage == "fruit-set"
    )


def test_an_entry_ends_the_guess():
    found = growth("grape", on(6, 1), days(20, 15), entries=[entered("bloom", on(6, 10))])
    assert (found.stage, found.question) == ("bloom", None)


def test_an_answer_without_a_date_holds_for_days_and_then_the_next_stage_is_watched_too():
    answer = [StageEntry(on(7, 24), "fruit-set", may_be_older=True)]
    soon, later = (growth("grape", on(7, 24), days(count, 22), entries=answer) for count in (3, 4))
    assert (soon.possible, soon.source, soon.since, soon.question) == ({"fruit-set"}, "entered", None, None)
    assert later.possible == {"fruit-set", "ripening"} and later.question


@pytest.mark.parametrize(("warm_days", "is_new"), [(3, True), (8, True), (20, False)])
def test_an_entry_without_a_date_has_just_begun_unless_the_estimate_is_far_ahead(warm_days, is_new):
    today = on(1, 1) + (60 + warm_days) * DAY
    answer = [StageEntry(today, "bud-break", may_be_older=True)]
    found = growth("apple", on(1, 1), days(60, 2) + days(warm_days + 5, 16.1), entries=answer)
    assert (found.since, found.possible) == (
        (today.date(), {"bud-break"}) if is_new else (None, {"bud-break", "bloom"})
    )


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
    assert run.risk.codes[0] == "out-of-season-until"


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


@pytest.mark.parametrize(("crop", "bud_break"), [("apple", date(2024, 3, 3)), ("grape", date(2024, 4, 8))])
def test_no_alert_comes_before_bud_break_at_changins(crop, bud_break):
    for disease in select_diseases([], [CropSettings(name=crop)], "field")[0]:
        run = Run(disease.model, changins(2024), None, CHANGINS, crops=[crop])
        assert run.stages.growth[crop].began["bud-break"] == bud_break
        assert run.alerts[0].time.date() >= bud_break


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
    with pytest.raises(InputError, match="choose from last harvest, planted"):
        find_stage("bloom", "tomato")
