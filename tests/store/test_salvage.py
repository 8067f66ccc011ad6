import json
import sqlite3
from contextlib import closing, suppress
from unittest.mock import Mock

import pytest

from leafwatch.records.diary import Product, Spray
from leafwatch.records.hour import HOUR, Hour
from leafwatch.records.messages import HourMessage
from leafwatch.records.record import Record
from leafwatch.store.entries import add_entry, take_back
from leafwatch.store.hours import stored_hours
from leafwatch.store.store import Store
from tests.site import NOON

PAGE = 4096
HOURS = 120


def hour_record(number, start=None, follows=True):
    hour = Hour(start or NOON + number * HOUR, air_temp_c=number)
    message = HourMessage(id=f"hour/{number}", time_trusted=True, follows_previous=follows, **hour.to_json())
    return Record(message.id, "hour", "", message.model_dump_json())


@pytest.fixture
def whole(tmp_path):
    """The bytes of a database with hours, an unsent alert that spans pages, and a spray taken back."""
    with closing(Store(tmp_path, "node")) as store:
        store.add(hour_record(number, follows=number > 0) for number in range(HOURS))
        store.add([Record("alert", "alert", "scab", json.dumps({"photo": "x" * 9000}))], lambda _: ["mqtt"])
        take_back(store, add_entry(store, None, Spray(NOON, Product(), ("apple-scab",))))
    return (tmp_path / "leafwatch.db").read_bytes()


def test_a_zeroed_page_costs_only_its_own_rows_and_leaves_a_gap(tmp_path, whole):
    for start in range(0, len(whole), PAGE):
        page = whole[start : start + PAGE]
        (tmp_path / "leafwatch.db").write_bytes(whole[:start] + bytes(PAGE) + whole[start + PAGE :])
        with closing(Store(tmp_path, "node")) as store:
            hours = stored_hours(store)
            lost = {number for number in range(HOURS) if f'"air_temp_c":{number}.0,'.encode() in page}
            assert {hour.air_temp_c for hour in hours} - {None} == set(range(HOURS)) - lost
            assert hours[0].start == NOON
            assert all(hour.start == NOON + (hour.air_temp_c or 0) * HOUR for hour in hours)
            assert b"xxxx" in page or [each.id for each in store.unsent("mqtt", 9)] == ["alert"]
            assert not store.records("spray")


@pytest.mark.parametrize("size", [0, 50, PAGE])
def test_a_file_cut_to_nothing_is_damage_and_its_season_a_gap(tmp_path, whole, size):
    (tmp_path / "leafwatch.db").write_bytes(whole[:size])
    with closing(Store(tmp_path, "node")) as store:
        assert [each.kept_as.name for each in store.file.set_aside] == ["leafwatch-damaged-1.db"]
        assert stored_hours(store) == [Hour(NOON)]


def test_a_node_that_never_stored_anything_is_not_damaged(tmp_path):
    sqlite3.connect(tmp_path / "leafwatch.db").close()
    with closing(Store(tmp_path, "node")) as store:
        assert not store.file.set_aside


@pytest.mark.parametrize("wrong_by_days", [-365, -2, 3650])
def test_one_boot_with_a_wrong_clock_moves_only_its_own_hours(tmp_path, wrong_by_days):
    with closing(Store(tmp_path)) as store:
        for first, count, days in [(0, 100, 0), (102, 3, wrong_by_days), (110, 2, 0)]:
            numbers = range(first, first + count)
            store.add(hour_record(n, NOON + (n + 24 * days) * HOUR, follows=n > first) for n in numbers)
        hours = stored_hours(store, before=NOON + 112 * HOUR)
    assert [(hour.start - NOON) // HOUR for hour in hours] == [*range(100), *range(107, 112)]


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_a_salvage_that_is_cut_short_or_has_no_room_passes_for_no_fresh_start(
    tmp_path, whole, monkeypatch, failure
):
    (tmp_path / "leafwatch.db").write_bytes(bytes(PAGE) + whole[PAGE:])
    with monkeypatch.context() as broken, suppress(KeyboardInterrupt):
        broken.setattr("leafwatch.store.salvage._restore", Mock(side_effect=failure))
        with closing(Store(tmp_path, "node")) as store:
            assert not store.file.set_aside[0].had_room
    with closing(Store(tmp_path, "node")) as store:
        hours = stored_hours(store)
    assert (hours[0].start, len(hours)) == (NOON, HOURS if failure is KeyboardInterrupt else 1)
