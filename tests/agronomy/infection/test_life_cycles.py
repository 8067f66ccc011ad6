"""Scab's spores, downy mildew, grape grey mould, fire blight and brown spot, against published values."""

import csv
from dataclasses import replace
from datetime import date, datetime, timedelta, timezone

import pytest

from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.records.diary import StageEntry
from tests import needs
from tests.disease_run import CHANGINS, ZURICH, Run, changins, entered, place
from tests.infection_weather import NOON, day, dry, gap, timed, wet

MIDNIGHT = NOON.replace(hour=0)
NEW_YEAR = datetime(2024, 1, 1, tzinfo=timezone.utc)
DAY = timedelta(days=1)
NORTH = place(latitude=46, longitude=0)


def rules(model, **settings):
    return DiseaseSettings(model=model, **settings).rules


def rainless(days, temp_c):
    return dry(24 * days, temp_c, rain_mm=0)


def local_days(run):
    return {infection.time.astimezone(ZURICH).date() for infection in run.infections}


@pytest.mark.parametrize(
    ("degree_days", "pct"), [(250, 50.4), (300, 69.5), (420, 95.6), (477, 98.9), (490, 99.2)]
)
def test_ascospores_ripen_as_published(degree_days, pct):
    assert round(100 * rules("apple-scab").ascospores.ripe_share(degree_days), 1) == pct


def scab(hours, *later_stages):
    return Run("apple-scab", hours, MIDNIGHT, NORTH, entries=[entered("bud-break", MIDNIGHT), *later_stages])


def damp_days(days, temp_c):
    """A trace of night rain keeps the spores ripening."""
    return (dry(1, temp_c, rain_mm=0.2) + dry(23, temp_c, rain_mm=0)) * days


def rain(at_hour, mm, temp_c):
    return dry(at_hour, temp_c, rain_mm=0) + wet(1, temp_c, rain_mm=mm) + wet(1, temp_c, rain_mm=0)


@pytest.mark.parametrize(
    ("at_hour", "mm", "temp_c", "share"),
    [
        (2, 9, 15, 0.05),
        (21, 9, 15, 0.05),
        (9, 1, 9, 0.25),
        (9, 2.5, 9, 0.5),
        (9, 1, 10, 0.5),
        (9, 2.5, 10, 0.9),
    ],
)
def test_rain_releases_newas_share_of_the_ripe_spores(at_hour, mm, temp_c, share):
    evidence = scab(rainless(7, 32) + rain(at_hour, mm, temp_c)).watch.explain().evidence
    assert evidence["spores_ripe_pct"] == 40
    assert evidence["spores_released_pct"] == round(40.1 * share)


def test_spores_stop_ripening_after_seven_dry_days():
    assert scab(rainless(20, 32) + rain(9, 1, 15)).watch.explain().evidence["spores_ripe_pct"] == 40


def test_few_spores_hold_an_infections_grade_down():
    soaking = wet(20, 18, rain_mm=1)
    assert scab(rainless(1, 5) + soaking).grades == ["light"]
    assert scab(rainless(3, 20) + soaking).grades == ["moderate"]
    assert scab(rainless(7, 20) + soaking).grades == ["severe"]
    assert scab(rainless(1, 5) + wet(20, 18)).grades == ["severe"], (
        "without a gauge, the release is not known"
    )


def test_the_primary_season_ends_with_a_warm_rain_once_the_spores_are_ripe():
    shower = dry(8, 18, rain_mm=0) + wet(8, 18, rain_mm=1) + dry(8, 18, rain_mm=0) + rainless(3, 18)
    hours = damp_days(18, 20) + shower * 4
    petal_fall = entered("fruit-set", MIDNIGHT + 10 * DAY)
    run = scab(hours, petal_fall)
    assert [each.kind for each in run.infections] == ["primary", "primary", "summer", "summer"]
    assert run.high[-1].codes[0] == "infected-summer"
    in_bloom = scab(hours, entered("bloom", MIDNIGHT + 20 * DAY))
    assert "summer" not in [each.kind for each in in_bloom.infections]


def test_a_green_tip_of_unknown_date_makes_no_infection_lighter():
    hours = dry(24 * 60, 2, rain_mm=0) + damp_days(20, 16) + wet(30, 16, rain_mm=0.1)
    grades = [
        Run("apple-scab", hours, NEW_YEAR, NORTH, entries=[entry]).grades
        for may_be_older in (False, True)
        for entry in [StageEntry(NEW_YEAR + 79 * DAY, "bud-break", may_be_older=may_be_older)]
    ]
    assert grades == [["light"], ["severe"]]


def test_scab_is_never_called_summer_without_evidence():
    run = Run("apple-scab", damp_days(20, 20) + wet(8, rain_mm=1), NEW_YEAR + 140 * DAY, NORTH)
    assert [each.kind for each in run.infections] == [None]


@pytest.mark.parametrize(("temp_c", "days"), [(8, 17), (15.6, 11), (20, 9)])
def test_scab_shows_sooner_in_warm_weather(temp_c, days):
    (infection,) = Run("apple-scab", wet(14, temp_c)).infections
    assert infection.symptoms_from == infection.time + days * DAY


@pytest.mark.parametrize(("temp_c", "days"), [(12, 13.6), (15, 8.7), (20, 5.1), (24, 3.7)])
def test_downy_mildews_incubation(temp_c, days):
    assert round(rules("grape-downy-mildew").days_to_symptoms(temp_c), 1) == days


def vineyard(hours, warm_days=14):
    """A cold winter, then days that each add 10 degree-days to the oospores. `hours` begin at midnight."""
    return Run("grape-downy-mildew", rainless(100, 3) + rainless(warm_days, 18) + hours, NEW_YEAR, NORTH)


STORM = wet(1, 20, rain_mm=5) + wet(2, 20, rain_mm=0) + dry(21, 20, rain_mm=0)
DEWY_NIGHT = wet(8, 15, rain_mm=0) + dry(16, 20, rain_mm=0)


@pytest.mark.parametrize(
    ("hours", "warm_days", "kinds"),
    [
        (STORM, 14, ["primary"]),
        (STORM, 13, []),
        (wet(10, rain_mm=0.4), 14, []),
        (wet(1, rain_mm=4) + wet(9, rain_mm=0), 14, []),
        (wet(1, rain_mm=5) + wet(1, rain_mm=0) + dry(3, rain_mm=0), 14, []),
        (wet(20, 8, rain_mm=5), 14, []),
        (DEWY_NIGHT * 10, 14, []),
        (STORM + DEWY_NIGHT * 3, 14, ["primary"]),
        (STORM + rainless(6, 20) + DEWY_NIGHT * 2, 14, ["primary", "secondary", "secondary"]),
        (STORM + rainless(6, 20) + wet(12, 11, rain_mm=0), 14, ["primary"]),
        (STORM + rainless(6, 20) + dry(8, rain_mm=0) + wet(9, rain_mm=0), 14, ["primary"]),
        (gap(24) + rainless(6, 20) + DEWY_NIGHT, 14, ["secondary"]),
        (wet(3), 14, ["primary"]),
    ],
    ids=[
        "storm", "unripe", "no splash", "not soaked", "dries soon", "cold", "no spots", "incubating", "spots",
        "cold night", "daylight", "after a gap", "no gauge",
    ],
)  # fmt: skip
def test_downy_mildew_needs_each_step_of_its_life_cycle(hours, warm_days, kinds):
    assert [each.kind for each in vineyard(hours, warm_days).infections] == kinds


@pytest.mark.parametrize(("hours", "grades"), [(4, []), (5, ["light"]), (10, ["moderate"]), (20, ["severe"])])
def test_downy_mildew_is_graded_by_degree_hours(hours, grades):
    assert vineyard(wet(1, 10, rain_mm=5) + wet(hours - 1, 10, rain_mm=0)).grades == grades


def test_oospores_are_ripe_by_bloom_whatever_the_degree_days():
    entries = [entered("bud-break", NEW_YEAR + DAY), entered("bloom", NEW_YEAR + 3 * DAY)]
    assert Run("grape-downy-mildew", rainless(3, 9) + STORM, NEW_YEAR, NORTH, entries=entries).high


def test_a_vineyard_first_seen_in_summer_may_have_spots():
    run = Run("grape-downy-mildew", DEWY_NIGHT, NEW_YEAR + 180 * DAY, NORTH)
    assert [each.kind for each in run.infections] == ["secondary"]


@pytest.mark.parametrize("year", [2023, 2024])
def test_downy_mildew_agrees_with_plasmopy(year):
    with needs.real_data("plasmopy/changins.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["date"].startswith(str(year))]
    theirs = {date.fromisoformat(row["date"]) for row in rows if row["event"].endswith("infection")}
    run = Run("grape-downy-mildew", changins(year), None, CHANGINS)
    ours = local_days(run)
    assert run.infections[0].kind == "primary"
    assert abs(min(ours) - min(theirs)) <= DAY
    assert sum(any(abs(each - own) <= DAY for own in ours) for each in theirs) >= 0.9 * len(theirs)
    assert len(ours) <= 2 * len(theirs)


def grape_grey_mould(stage, hours):
    return Run("grey-mould", hours, MIDNIGHT, NORTH, entries=[entered(stage, MIDNIGHT)], crops=["grape"])


@pytest.mark.parametrize(
    ("temp_c", "flowers_h", "berries_h"),
    [(8, 10, None), (10, 6, None), (12, 4, 8), (15, 2, 5), (20, 2, 4), (25, 1, 5)],
)
def test_grey_mould_infects_flowers_and_ripening_berries(temp_c, flowers_h, berries_h):
    for stage, hours in [
        ("bud-break", None),
        ("bloom", flowers_h),
        ("fruit-set", None),
        ("ripening", berries_h),
    ]:
        high = grape_grey_mould(stage, wet(20, temp_c)).high
        assert [alert.evidence["wet_hours"] for alert in high] == ([hours] if hours else []), stage


@pytest.mark.parametrize(
    ("hours", "index", "grade"),
    [(4, -1.637, "light"), (12, 0.384, "light"), (13, 0.637, "moderate"), (16, 1.395, "severe")],
)
def test_broomes_index_grades_it(hours, index, grade):
    assert rules("grey-mould", crops=["grape"]).index(hours, 20) == pytest.approx(index, abs=0.001)
    assert grape_grey_mould("ripening", wet(hours)).grades == [grade]


def celsius(fahrenheit):
    return (fahrenheit - 32) / 1.8


@pytest.mark.parametrize(
    ("fahrenheit", "score"),
    [(50, 0), (51, 0.05), (69.4, 3.3), (69.5, 4), (80, 30), (88, 52), (95, 10), (96, 0)],
)
def test_cougarblight_scores(fahrenheit, score):
    assert rules("fire-blight").score(celsius(fahrenheit)) == score


def blossom(hours, bloom=MIDNIGHT, **parameters):
    stages = [entered("bud-break", MIDNIGHT), entered("bloom", bloom)]
    return Run("fire-blight", hours, MIDNIGHT, NORTH, entries=stages, parameters=parameters)


WARM_DAY = dry(12, celsius(50)) + dry(12, celsius(70))  # scores 48


@pytest.mark.parametrize(
    ("hours", "parameters", "grades"),
    [
        (WARM_DAY * 4 + wet(2, 5), {}, ["moderate"]),
        (WARM_DAY * 3 + wet(2, celsius(68)), {}, []),
        (WARM_DAY * 4 + wet(1, 25), {}, []),
        (WARM_DAY * 4 + dry(11, 5) + wet(1, 5) + dry(12, 5) + wet(1, 5), {}, ["moderate"]),
        (WARM_DAY * 3 + dry(1, 25, rain_mm=0.25), {}, ["moderate"]),
        (WARM_DAY * 4 + wet(2, 21), {"blight_nearby": "none"}, []),
        (WARM_DAY * 2 + wet(2, 5), {"blight_nearby": "active"}, ["moderate"]),
        (WARM_DAY * 4 + wet(2, 21) + dry(7, 27) + wet(1, 21), {}, ["severe"]),
        (WARM_DAY * 9 + dry(72, 5) + wet(9, 5), {}, []),
    ],
)
def test_fire_blight_needs_four_days_of_warmth_and_wet_flowers(hours, parameters, grades):
    assert blossom(hours, **parameters).grades == grades


def test_fire_blight_warns_while_warm_flowers_are_dry_and_only_in_bloom():
    run = blossom(WARM_DAY * 4)
    assert (run.levels, run.risk.level) == (["moderate"], "moderate")
    hours = WARM_DAY * 3 + wet(3, 22)
    assert not blossom(hours, MIDNIGHT + 4 * DAY).alerts
    assert blossom(hours, MIDNIGHT + 3 * DAY).high, "the warmth before the first flower counts"


def test_flowers_that_stay_wet_are_infected_again_when_their_cover_ends():
    machine, events = rules("fire-blight").machine(NORTH), []
    for at, hour in enumerate(timed(WARM_DAY * 4 + dry(12, 10) + wet(23, 10), MIDNIGHT)):
        if at == 4 * 24 + 22:
            machine.lose_cover()
        events.append(machine.step(hour))
    assert [at - 4 * 24 for at, event in enumerate(events) if event and event.level == "high"] == [13, 23]


def test_fire_blight_at_changins():
    hours, sums = changins(2024), [52, 129, 166.3, 187, 152, 74.2, 41.6, 28.1, 70.9, 245.9, 274.5, 258.8]
    machine, found = rules("fire-blight").machine(CHANGINS), []
    for hour in hours[90 * 24 : 110 * 24]:
        machine.step(replace(hour, wet=False, rain_mm=0))
        local = hour.start.astimezone(ZURICH)
        if local.hour == 23 and 5 <= local.day <= 16:
            found.append(machine.explain().evidence["four_day_sum"])
    assert found == pytest.approx(sums, abs=0.06)
    days = local_days(Run("fire-blight", hours, None, CHANGINS))
    assert {each.day for each in days if each <= date(2024, 4, 16)} == {9, 10, 16}, "the 10th was wet at dawn"


@pytest.mark.parametrize(
    ("temp_c", "hours", "risk"), [(22, 24, 0.98), (20, 12, 0.304), (15, 12, 0.208), (20, 6, 0.094)]
)
def test_bspcast_risk(temp_c, hours, risk):
    assert rules("pear-brown-spot").risk(hours, temp_c) == pytest.approx(risk, abs=0.0005)


@pytest.mark.parametrize(
    ("hours", "grades"),
    [
        (day(6) * 9, []),
        (day(12), []),
        (day(12, 15) * 2, ["light"]),
        (day(12) + day(0) + day(12), ["moderate"]),
        (day(12) + day(0) * 2 + day(12), []),
        (day(24, 22), ["severe"]),
        (wet(8, -5) + wet(16, 22), ["moderate"]),
        (day(12) * 6, ["moderate"] * 3),
    ],
)
def test_three_days_risk_calls_for_a_spray_against_brown_spot(hours, grades):
    assert Run("pear-brown-spot", hours, NOON.replace(hour=9)).grades == grades


def test_the_spores_that_wait_are_unknown_in_winter_and_none_in_summer():
    def waiting(month):
        hours = [hour for hour in changins(2024) if hour.start.month < month]
        return Run("apple-scab", hours, None, CHANGINS).watch.spores_waiting()

    assert (waiting(2), 0 < waiting(4) < 1, waiting(7)) == (None, True, 0)
