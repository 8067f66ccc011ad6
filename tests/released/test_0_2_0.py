"""What release 0.2.0 wrote must open in every later one. Never regenerate these files: add a folder.

Its node wrote the database under `node.toml`, from noon through a synthetic wet night. The broker took the
first four hours and one photo, and was then down.
"""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from leafwatch.base.errors import InputError
from leafwatch.records.hour import HOUR
from leafwatch.store import schema
from leafwatch.store.folder import sole_use_of
from leafwatch.store.store import Store
from tests.broker import Subscriber
from tests.released.support import KILLED_MIGRATION, lay_out
from tests.site import NOON, records
from tests.waiting import wait_until

SIZES = (21339, 20939)  # of its two photos, whose names, sizes and times are in their ids
KINDS = ("hour", "photo", "alert", "old-spray")


@pytest.fixture
def database(site, broker):
    shutil.copy(Path(__file__).with_name("0.1.0") / "leaf.onnx", site.folder)
    return lay_out("0.2.0", site, broker)


def as_released(database):
    with closing(sqlite3.connect(database)) as old:
        stored = old.execute("SELECT id, subject, payload FROM records").fetchall()
        unsent = old.execute("SELECT id FROM records WHERE topic IS NOT NULL AND NOT sent").fetchall()
    return set(stored), {each for (each,) in unsent}


def as_opened(database):
    with closing(Store(database.parent, "node")) as store:
        stored = {(each.id, each.subject, each.payload) for kind in KINDS for each in store.records(kind)}
        return stored, {record.id for record in store.unsent("mqtt", 99)}


def test_the_migration_keeps_every_record_and_what_was_unsent_wherever_it_is_killed(database):
    expected, released = as_released(database), database.read_bytes()
    assert (len(expected[0]), len(expected[1])) == (21, 15)
    for statement in range(3, 60, 4):
        database.write_bytes(released)
        ended = subprocess.run([sys.executable, "-c", KILLED_MIGRATION, database, str(statement)])
        assert as_opened(database) == expected
        if ended.returncode == 0:
            break
    assert ended.returncode == 0 and statement > 12
    assert not list(database.parent.glob("*damaged*"))


def test_a_damaged_file_of_that_release_is_salvaged(database):
    expected = as_released(database)
    database.write_bytes(bytes(100) + database.read_bytes()[100:])
    assert as_opened(database) == expected


def test_a_command_does_not_migrate_under_a_node_of_that_release(database):
    with sole_use_of(database.parent), pytest.raises(InputError, match="restart it"):
        Store(database.parent)
    assert as_released(database)


def test_what_waited_is_sent_and_nothing_twice_though_the_camera_is_renamed(database, site, broker):
    site.config_path.write_text(site.config_path.read_text().replace("row-3", "row-4"))
    site.drop_photo("sent.jpg", "healthy", seed=1)
    site.drop_photo("unsent.jpg", "scab", seed=2)
    for photo, size in zip(sorted(site.inbox.iterdir()), SIZES, strict=True):
        times = photo.stat()
        os.truncate(photo, size)  # another JPEG library draws them a few bytes longer or shorter
        os.utime(photo, ns=(times.st_atime_ns, times.st_mtime_ns))
    with Subscriber(broker.port) as subscriber, site.running(NOON + 15.5 * HOUR) as node:
        wait_until(lambda: len(subscriber.json("hour")) == 11 and subscriber.json("photo/row-3"))
        assert len(records(node, "photo")) == 2
        assert node.status.current.block().risks["apple-scab"].level == "high"
        assert len(records(node, "alert", kind="infection", level="high")) == 1
    assert [photo["file"] for photo in subscriber.json("photo/row-3")] == ["unsent.jpg"]


def test_a_reader_changes_nothing_and_a_full_disk_only_puts_the_migration_off(database, monkeypatch):
    expected, released, upgrade = as_released(database), database.read_bytes(), schema.upgrade

    def only_in_memory(connection):
        is_on_disk = connection.execute("PRAGMA database_list").fetchone()[2]
        connection.execute("no room") if is_on_disk else upgrade(connection)

    with closing(Store(database.parent, "reader")) as store:
        assert len(store.records("hour")) == 15
    with monkeypatch.context() as full:
        full.setattr(schema, "upgrade", only_in_memory)
        store = Store(database.parent, "node")
        store.mark_sent("mqtt", sent := store.unsent("mqtt", 1)[0].id)
        assert not store.commit() and database.read_bytes() == released
    store.close()
    assert as_opened(database) == (expected[0], expected[1] - {sent})
