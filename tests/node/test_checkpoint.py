import json
import pickle
import random
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from leafwatch.agronomy.block import Block
from leafwatch.agronomy.catalog import known_diseases
from leafwatch.agronomy.snapshot import read_snapshot
from leafwatch.agronomy.wetness import rule_estimator
from leafwatch.node import checkpoint
from leafwatch.node.checkpoint import Replay
from leafwatch.node.weather_import import import_hours
from leafwatch.records.hour import HOUR, Hour
from leafwatch.records.record import Record
from leafwatch.records.spray import Spray
from leafwatch.records.stage import StageEntry
from leafwatch.store.entries import entries_by_id, log_entry, read_diary
from leafwatch.store.hours import stored_hours
from leafwatch.store.salvage import salvage
from leafwatch.store.store import Store
from tests.blocks import forecast, site
from tests.infection_weather import changeable, timed

DAY = timedelta(days=1)
SPRING = datetime(2024, 3, 20, tzinfo=timezone.utc)
SCAB = site("apple-scab", "tomcast", latitude=47)
RULE = rule_estimator("field")


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path)) as store:
        yield store


def record(store, hours, follows=True):
    for hour in hours:
        fields = hour.to_json() | {"time_trusted": True, "follows_previous": follows}
        store.add([Record(f"hour/{random.random()}", "hour", "", json.dumps(fields))])
        follows = True
    store.commit()


def all_that_it_says(block, alerts, now):
    outlook = block.outlook([forecast(changeable(3, 1), now)], now)
    return (
        *(block.risks(), block.advice(now, outlook), outlook, block.infections(now), block.faults()),
        *(
            dict(block.growth),
            block.standing_alerts(now),
            [each for each in alerts if each.valid_until > now],
        ),
    )


def restart(store, place, now, follows=False):
    """The number of hours that it replayed. It must say what a block says that has been through them all."""
    replay = Replay(store, place, RULE, now, follows)
    said = all_that_it_says(replay.block, list(replay.alerts()), now)
    whole = Block(place, RULE, read_diary(store, place))
    alerts = [
        each for hour in stored_hours(store, None, 0, now, follows) for each in whole.restore(hour).alerts
    ]
    assert said == all_that_it_says(whole, alerts, now)
    return len(replay.hours)


@pytest.mark.parametrize(("seed", "zone"), [(1, "Europe/Zurich"), (2, "Pacific/Auckland")])
def test_every_model_goes_on_from_a_checkpoint_as_if_it_had_replayed_all(store, seed, zone):
    dice, place = random.Random(seed), site(*known_diseases(), zone=ZoneInfo(zone))
    start = SPRING + 170 * DAY * (seed - 1)
    hours, now, replayed = timed(changeable(70, seed), start), start, []
    for days in (20, 3, 1, 12, 4, 2, 9, 5, 6):
        off = dice.choice([0, 0, 14]) * HOUR
        first, now = now + off, now + days * DAY
        record(store, [each for each in hours if first <= each.start < now], follows=not off)
        log_entry(store, Spray(now - dice.uniform(0, 5) * DAY))
        if dice.random() < 0.4:
            log_entry(store, StageEntry(now - dice.uniform(0, 5) * DAY, dice.choice(["bloom", "planted"])))
        replayed.append(restart(store, place, now))
    assert max(replayed[1:]) <= 21 * 24


@pytest.fixture
def now(store):
    record(store, timed(changeable(40, 3), SPRING))
    log_entry(store, Spray(SPRING + 20 * DAY))
    assert restart(store, SCAB, SPRING + 40 * DAY) == 40 * 24
    assert restart(store, SCAB, SPRING + 40 * DAY) == 8 * 24
    return SPRING + 40 * DAY


def test_a_late_entry_or_one_that_is_taken_back_counts_for_the_whole_season(store, now):
    log_entry(store, StageEntry(SPRING + 10 * DAY, "bloom"))
    assert restart(store, SCAB, now) == 40 * 24
    store.remove(*entries_by_id(store, Spray))
    assert restart(store, SCAB, now) == 40 * 24
    assert restart(store, SCAB, now) == 8 * 24


@pytest.mark.parametrize(
    "change", [{"zone": ZoneInfo("America/Lima")}, {"setting": "greenhouse"}, {"date_known": False}]
)
def test_other_settings_replay_the_season(store, now, change):
    assert restart(store, replace(SCAB, **change), now) == 40 * 24


def test_other_code_replays_the_season(store, now, monkeypatch):
    monkeypatch.setattr(checkpoint, "CODE_DIGEST", b"the next release")
    assert restart(store, SCAB, now) == 40 * 24


def test_imported_weather_replays_the_season_once(store, now):
    import_hours(store, SCAB, [Hour(SPRING - 5 * DAY + at * HOUR, 15) for at in range(120)], RULE, now)
    assert restart(store, SCAB, now) == 45 * 24
    assert restart(store, SCAB, now) == 8 * 24


@pytest.mark.parametrize("days", [-30, -3, 2, 300])
def test_hours_that_the_clock_has_moved_are_all_replayed(store, now, days):
    assert restart(store, SCAB, now + days * DAY, follows=True) == 40 * 24
    record(store, timed(changeable(10, 4), now + days * DAY))
    assert restart(store, SCAB, now + (days + 10) * DAY) == 50 * 24


@pytest.mark.parametrize("slow_h", [2, 20, 48])
def test_a_clock_that_was_slow_for_a_fortnight_between_two_boots(store, now, slow_h):
    record(store, timed(changeable(14, 4), now - slow_h * HOUR), follows=False)
    restart(store, SCAB, now + 14 * DAY - slow_h * HOUR)
    record(store, timed(changeable(1, 5), now + 14 * DAY), follows=False)
    assert restart(store, SCAB, now + 15 * DAY) > 0


def test_a_node_that_was_off_for_weeks_still_goes_on_from_it(store, now):
    record(store, timed(changeable(1, 4), now + 30 * DAY), follows=False)
    assert restart(store, SCAB, now + 31 * DAY) == 9 * 24


def test_a_chart_that_reaches_further_back_gets_its_hours(store, now):
    assert Replay(store, SCAB, RULE, now, since=now - 30 * DAY).hours[0].start == SPRING


def test_a_garbled_checkpoint_is_passed_over(store, now):
    store.commit()
    garble = "UPDATE state SET value = json_set(value, '$.snapshot', 'AAAA') WHERE key LIKE 'checkpoint/%'"
    store.file.write([(garble, [()])])
    assert restart(store, SCAB, now) == 40 * 24


def test_a_salvaged_database_replays_what_was_saved(store, now, tmp_path):
    store.commit()
    salvage(store.file.path, None)
    with closing(Store(tmp_path)) as salvaged:
        assert restart(salvaged, SCAB, now) == 40 * 24


@pytest.mark.parametrize(
    "content",
    [
        pickle.dumps(Path("x")),
        b"cleafwatch.agronomy.snapshot\nPath\n.",
        b"cleafwatch.agronomy.snapshot\ntake_snapshot\n.",
    ],
)
def test_a_snapshot_can_hold_nothing_but_a_blocks_values(content):
    with pytest.raises(pickle.UnpicklingError, match="no part of a block"):
        read_snapshot(content, SCAB, RULE)
