import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from leafwatch.base.errors import InputError
from leafwatch.base.state import StateKey
from leafwatch.records.record import Record
from leafwatch.store.photos import PhotoArchive
from leafwatch.store.schema import VERSION
from leafwatch.store.store import Store

COUNT = StateKey("count", TypeAdapter(int), int)


def record(name, kind="hour"):
    return Record(name, kind, "", "{}")


def to_both(_record):
    return ["mqtt", "push"]


def unsent(store, sink="mqtt", skip=()):
    return [each.id for each in store.unsent(sink, 9, skip)]


def test_reads_see_what_waits_and_what_is_written_alike(tmp_path):
    with closing(Store(tmp_path)) as store:
        store.add([record("a"), record("b", "alert")], to_both)
        store.put(COUNT, 1)
        store.commit()
        store.put(COUNT, 2)
        new = store.add([record("a"), record("c"), record("d", "alert")], to_both)
        assert new == [record("c"), record("d", "alert")]
        store.mark_sent("mqtt", "b")
        store.mark_sent("push", "c")
        for _ in range(2):
            assert (unsent(store), unsent(store, "push")) == (["d", "a", "c"], ["b", "d", "a"])
            assert unsent(store, skip=[record("a").series]) == ["d"]
            assert [each.id for each in store.records("hour", last=1)] == ["c"]
            assert store.get(COUNT) == 2
            store.commit()


def test_what_waits_is_bounded_and_alerts_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("leafwatch.store.store.MOST_WAITING", 3)
    with closing(Store(tmp_path)) as store:
        store.add([record("alert", "alert"), *(record(f"hour-{number}") for number in range(5))], to_both)
        assert unsent(store) == ["alert", "hour-3", "hour-4"]


def test_a_newer_database_is_refused_untouched(tmp_path):
    with closing(sqlite3.connect(tmp_path / "leafwatch.db")) as database:
        database.execute(f"PRAGMA user_version = {VERSION + 1}")
    with pytest.raises(InputError, match="newer Leafwatch"):
        Store(tmp_path, role="node")
    assert [path.name for path in tmp_path.iterdir()] == ["leafwatch.db"]


def test_only_the_daemon_sets_a_damaged_database_aside(tmp_path):
    (tmp_path / "leafwatch.db").write_bytes(b"\xff" * 9000)
    with pytest.raises(InputError, match="sets it aside"):
        Store(tmp_path)


def test_a_photo_of_symptoms_outlasts_routine_ones_and_makes_way_for_that_of_an_alert(tmp_path):
    archive, shelves = PhotoArchive(tmp_path, quota_mb=0.003), {"?": "symptoms", "!": "evidence"}
    for name, expected in [("1!", "1!"), ("2?", "1!2?"), ("3?", "1!2?3?"), ("4", "1!3?4"), ("5", "1!3?5")]:
        archive.save(name, bytes(1000), shelves.get(name[-1], "routine"))
        assert "".join(sorted(path.name for path in archive.all())) == expected


def test_the_quota_takes_routine_photos_first_and_evidence_only_for_evidence(tmp_path):
    archive = PhotoArchive(tmp_path, quota_mb=0.003)

    def save(name):
        archive.save(name, bytes(1000), "evidence" if name.endswith("!") else "routine")
        return "".join(sorted(Path(path).name for path in archive.all()))

    assert [save(name) for name in ["1!", "2", "3", "4", "5!", "6!", "7", "8!"]] == [
        *("1!", "1!2", "1!23", "1!34", "1!45!", "1!5!6!", "1!5!6!", "5!6!8!")
    ]


def test_photos_that_a_user_deletes_free_their_share_of_the_quota(tmp_path):
    archive = PhotoArchive(tmp_path, quota_mb=0.003)
    for name in ["1!", "2", "3"]:
        archive.save(name, bytes(1000), "evidence" if name.endswith("!") else "routine")
    for name in ["2", "3"]:
        archive.find(name).unlink()
    for name in ["4!", "5"]:
        archive.save(name, bytes(1000), "evidence" if name.endswith("!") else "routine")
    assert sorted(path.name for path in archive.all()) == ["1!", "4!", "5"]


def test_a_failed_write_opens_the_file_afresh(tmp_path):
    """SQLite holds on to a file that has gone, as it does to one that it found on a read-only disk."""
    with closing(Store(tmp_path, role="node")) as store:
        store.add([record("a")])
        store.commit()
        store.file.path.unlink()
        store.add([record("b")])
        assert store.commit() or store.commit()
    with closing(Store(tmp_path)) as store:
        assert store.has("b")


def test_what_was_sent_from_a_full_disk_is_not_sent_after_each_restart(tmp_path, monkeypatch):
    monkeypatch.setattr("leafwatch.store.schema.upgrade", lambda each: each.execute("no room"))
    for expected in (["full"], []):
        with closing(Store(tmp_path, "node")) as store:
            store.add([record("full", "alert")], to_both)
            assert not store.commit()
            assert (unsent(store, "push"), unsent(store)) == (expected, ["full"])
            store.mark_sent("push", "full")


def test_a_filter_finds_written_and_waiting_photos_and_bears_a_garbled_one(tmp_path):
    payloads = {
        "spots": '{"status": "ok", "symptoms": {"scab": 0.9}}',
        "clean": '{"status": "ok", "symptoms": { }}',
        "dark": '{"status": "poor_image", "symptoms": {}}',
        "garbled": '{"status',
    }
    with closing(Store(tmp_path)) as store:
        for state in ("written", "waiting"):
            assert store.commit()
            store.add(Record(f"{state} {name}", "photo", "", text) for name, text in payloads.items())
        for only, name in [("symptoms", "spots"), ("unclear", "dark")]:
            found = [each.id for each in store.newest_first("photo", only=only)]
            assert found == [f"waiting {name}", f"written {name}"]


def life_on_a_full_disk(folder, *records):
    """It ends as a power cut does."""
    store = Store(folder, "node")
    store.file._database.execute("PRAGMA query_only = ON")
    store.add(records, to_both)
    store.add_sample(f'"{records[0].id}"')
    assert not store.commit()
    store.file.close()


@pytest.fixture
def used(tmp_path):
    with closing(Store(tmp_path, "node")) as store:
        store.put(COUNT, 1)
    return tmp_path


def test_what_waits_on_a_full_disk_outlasts_stops_and_is_stored_once(used):
    sizes = {path: path.stat().st_size for path in used.iterdir()}
    for name in "abc":
        life_on_a_full_disk(used, record(name))
    assert {path: path.stat().st_size for path in used.iterdir()} == sizes
    reserve = (used / "leafwatch.reserve").read_bytes()
    for _ in range(2):
        with closing(Store(used, "node")) as store:
            assert (unsent(store), store.samples()) == (["a", "b", "c"], ['"a"', '"b"', '"c"'])
        (used / "leafwatch.reserve").write_bytes(reserve)  # as if the power failed before it was cleared


def test_a_copy_that_a_power_cut_spoils_leaves_the_one_before(used):
    for name in "ab":
        life_on_a_full_disk(used, record(name))
    with (used / "leafwatch.reserve").open("r+b") as file:
        file.seek(20)
        file.write(bytes(20))
    with closing(Store(used, "node")) as store:
        assert unsent(store) == ["a"]


def test_a_reserve_that_overflows_keeps_alerts_and_the_newest_hours(used):
    hours = [Record(f"{number}", "hour", "", f'"{os.urandom(400_000).hex()}"') for number in range(8)]
    life_on_a_full_disk(used, record("alert", "alert"), *hours)
    with closing(Store(used, "node")) as store:
        assert unsent(store) == ["alert", "4", "5", "6", "7"]
