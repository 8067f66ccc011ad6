from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from leafwatch.agronomy.block import MEMORY, Block
from leafwatch.agronomy.catalog import known_diseases
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.records.hour import HOUR, Hour
from tests.blocks import Logged, diary, site
from tests.infection_weather import NOON, changeable, day, dry, gap, timed, wet

EVERY = [DiseaseSettings(model=name, name=name) for name in known_diseases()]
DAY = timedelta(days=1)


def utc(*fields):
    return datetime(*fields, tzinfo=timezone.utc)


def track(hours, diseases=EVERY, zone=timezone.utc, sprays=()):
    where = site(*diseases, zone=zone)
    block = Block(where, diary=diary(where, *sprays))
    return block, [
        alert for hour in hours for alert in block.restore(hour).alerts if alert.kind == "infection"
    ]


class Run:
    def __init__(self, model, hours, start=NOON, zone=timezone.utc, sprays=(), **settings):
        disease = DiseaseSettings(model=model, **settings)
        block, self.alerts = track(timed(hours, start), [disease], zone, sprays)
        self.risk = block.risks()[disease.name]
        self.levels = [alert.level for alert in self.alerts]
        self.high = [alert for alert in self.alerts if alert.level == "high"]


@pytest.mark.parametrize("seed", [*range(40), 296, 1754, 8118])
def test_any_weather_gives_distinct_ids_and_sound_risks(seed):
    hours = timed(changeable(12, seed), utc(2023, 12, 26))
    tracker, alerts = track(hours)
    assert len({alert.id for alert in alerts}) == len(alerts)
    assert all(alert.valid_until > alert.time for alert in alerts)
    for risk in tracker.risks().values():
        assert (risk.progress is None) == (risk.level == "unknown")
        assert (risk.progress == 1) == (risk.level == "high")


@pytest.mark.parametrize("seed", range(8))
def test_a_spray_in_the_open_hour_gives_what_a_restart_would(seed):
    hours = timed(changeable(12, seed), utc(2024, 5, 1))
    past, future = hours[: 100 + 11 * seed], hours[100 + 11 * seed :]
    old, now = Logged(hours[30].start), future[0].start + HOUR / 2
    lasting, restarted = (track(past, sprays=sprays)[0] for sprays in ([old], [old, Logged(now)]))
    lasting.assess(now)
    assert not lasting.can_enter(diary(lasting.site, old, Logged(now - HOUR)))
    assert lasting.can_enter(restarted.diary) and not restarted.can_enter(lasting.diary)
    lasting.enter(restarted.diary)
    assert lasting.assess(now) == restarted.assess(now)
    assert [lasting.restore(hour) for hour in future] == [restarted.restore(hour) for hour in future]


def test_absent_hours_are_the_same_as_empty_ones():
    hours = timed(dry(1) + changeable(40, 1) + dry(1))
    (full, alerts), (sparse, same) = track(hours), track([hour for hour in hours if hour.wet is not None])
    assert alerts == same != []
    assert full.risks() == sparse.risks()


@pytest.mark.parametrize("before", [[], day(0) * 2, wet(200, 22)])
def test_every_model_is_unknown_in_a_gap(before):
    tracker, _ = track(timed(before + gap(4)))
    assert {(risk.level, risk.progress) for risk in tracker.risks().values()} == {("unknown", None)}


def test_risks_are_unknown_before_the_first_hour_and_once_stale():
    assert {risk.level for risk in track([])[0].risks(NOON).values()} == {"unknown"}
    tracker, _ = track(timed(dry(1, 10)))
    assert {risk.level for risk in tracker.risks(NOON + 2 * HOUR).values()} == {"none"}
    assert {risk.level for risk in tracker.risks(NOON + 3 * HOUR).values()} == {"unknown"}


def test_a_clock_that_steps_back_or_by_decades_invents_nothing():
    hours = timed(wet(3))
    assert track(hours * 3, EVERY[:1])[1] == []
    _, alerts = track([*timed(wet(3), utc(1970, 1, 1)), *hours], EVERY[:1])
    assert "high" not in [alert.level for alert in alerts]


@pytest.mark.parametrize(("zone", "end"), [("UTC", utc(2024, 12, 31)), ("Pacific/Auckland", utc(2025, 2, 1))])
@pytest.mark.parametrize("weather", [changeable(520, 2), wet(520 * 24, 22)], ids=["changeable", "stuck wet"])
def test_no_state_is_older_than_the_hours_that_a_restart_replays(zone, end, weather):
    hours = timed(weather, end - 500 * DAY)
    sprays = [Logged(end - 450 * DAY), Logged(end - 380 * DAY, "late-blight")]
    diseases = [*EVERY, DiseaseSettings(model="tomcast", name="seasonal", season_start="1 March")]
    past, future = [hour for hour in hours if hour.start < end], [hour for hour in hours if hour.start >= end]
    lasting, _ = track(past, diseases, ZoneInfo(zone), sprays)
    restarted, _ = track(past[-(MEMORY // HOUR) :], diseases, ZoneInfo(zone), sprays)
    assert lasting.risks() == restarted.risks()
    assert [lasting.restore(hour) for hour in future] == [restarted.restore(hour) for hour in future]


@pytest.mark.parametrize("season", [{}, {"season_start": "01-01"}])
def test_a_wet_period_runs_on_through_new_year(season):
    assert Run("apple-scab", wet(6), utc(2023, 12, 31, 21), **season).levels == ["moderate", "high"]
    assert Run("apple-scab", wet(30), utc(2023, 12, 31, 12), **season).levels == ["moderate", "high"]


@pytest.mark.parametrize(
    ("zone", "level"), [("Australia/Hobart", "high"), ("Africa/Johannesburg", "high"), ("Europe/Oslo", "low")]
)
def test_without_season_dates_old_sums_are_dropped_in_midwinter(zone, level):
    hours = (day(3, 22) + day(0) * 3) * 20
    assert Run("tomcast", hours, utc(2023, 10, 25, 12), ZoneInfo(zone)).risk.level == level


@pytest.mark.parametrize(
    ("start", "end", "watched"),
    [("03-15", "09-30", [(3, 15), (9, 30)]), ("15 September", "Mar 14", [(1, 1), (3, 14), (9, 30), (10, 1)])],
)
def test_a_model_is_quiet_out_of_season(start, end, watched):
    zone = ZoneInfo("Pacific/Auckland")
    for date in [(1, 1), (3, 14), (3, 15), (9, 30), (10, 1)]:
        midnight = datetime(2024, *date, tzinfo=zone).astimezone(timezone.utc)
        run = Run("apple-scab", wet(20), midnight, zone, season_start=start, season_end=end)
        assert bool(run.alerts) == (date in watched)
        assert (run.risk.level == "none") == (date not in watched)


def test_a_sum_crosses_new_year_in_its_season_and_starts_afresh_in_the_next():
    season = {"season_start": "10-01", "season_end": "04-30"}
    summer = day(3, 22) * 20
    assert len(Run("tomcast", summer, utc(2023, 12, 20, 12), **season).high) == 1
    assert Run("tomcast", summer + day(0) * 280, utc(2023, 12, 20, 12), **season).risk.progress == 0


@pytest.mark.parametrize("model", ["early-blight", "blitecast"])
def test_a_spray_in_the_open_hour_resets_at_once(model):
    hours, now = wet(8 * 24, 22), NOON + 8 * DAY + HOUR / 2
    assert Run(model, hours, sprays=[Logged(now, "apple-scab")]).risk.level == "high"
    assert Run(model, hours, sprays=[Logged(now + HOUR)]).risk.level == "high"
    for disease in (None, model, model.upper()):
        risk = Run(model, hours, sprays=[Logged(now, disease)]).risk
        assert (risk.level, risk.progress) == ("none", 0)


def test_the_sum_after_a_spray_raises_its_own_alert():
    run = Run("tomcast", day(21, 22) * 12, sprays=[Logged(NOON + 7 * DAY, "tomcast", 3)])
    assert [alert.time for alert in run.high] == [NOON + 5 * DAY, NOON + 12 * DAY]
    assert run.high[0].id != run.high[1].id


def test_alerts_within_a_sprays_protection_say_so():
    sprays = [Logged(NOON + DAY, "apple-scab", 2, "captan"), Logged(NOON, "rice-blast", 30)]
    high = Run("apple-scab", day(6) * 4, sprays=sprays, parameters={"dry_gap_h": 8}).high
    assert ["protected_until" in alert.evidence for alert in high] == [False, True, True, False]
    assert high[1].evidence["protected_until"] == "2024-05-04T12:00:00+00:00"


def test_a_day_begins_at_local_midnight_in_a_half_hour_zone():
    zone = ZoneInfo("Asia/Kolkata")
    start = datetime(2024, 5, 1, tzinfo=zone).astimezone(timezone.utc)
    hours = [Hour(start + offset * HOUR, air_temp_c=25) for offset in range(72)]
    _, alerts = track(hours, [DiseaseSettings(model="grape-powdery-mildew")], zone)
    assert [f"{alert.time.astimezone(zone):%d %H:%M}" for alert in alerts] == ["03 00:00", "04 00:00"]
