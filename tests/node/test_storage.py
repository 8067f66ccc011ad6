import errno
import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

from leafwatch.base.errors import InputError, LeafwatchError
from leafwatch.config.root import load_config
from leafwatch.node.node import Node
from leafwatch.records.diary import Product, Spray
from leafwatch.store.entries import add_entry
from leafwatch.store.store import Store
from tests.broker import Subscriber
from tests.site import NOON, SCAB, folder_camera, mqtt, records, sensors
from tests.waiting import wait_until


def on_disk(site, kind):
    with closing(sqlite3.connect(site.folder / "data" / "leafwatch.db")) as database:
        return database.execute("SELECT count(*) FROM records WHERE kind = ?", [kind]).fetchone()[0]


def test_with_a_full_disk_alerts_go_out_photos_make_way_and_nothing_is_lost(site, broker, monkeypatch):
    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    site.configure(mqtt(broker.port), sensors(site.bus.port), folder_camera(), SCAB)
    site.drop_photo("old.jpg", "healthy")
    with Subscriber(broker.port) as subscriber, site.running() as node:
        assert len(node.photos.all()) == 1
        with monkeypatch.context() as full:
            usage = shutil.disk_usage(site.folder)
            full.setattr("shutil.disk_usage", lambda _: usage._replace(free=0))
            full.setattr("os.fsync", no_space)
            node.store.file._database.execute("PRAGMA max_page_count = 1")  # SQLite's own "disk is full"
            site.drop_photo("new.jpg", "scab", seed=2)
            site.wait(hours=20)
            wait_until(lambda: len(subscriber.json("alert")) == 4)
        assert {alert["subject"] for alert in subscriber.json("alert")} == {"scab", "storage", "apple-scab"}
        assert node.photos.all() == []
        assert on_disk(site, "hour") == 0
        node.store.file._database.execute("PRAGMA max_page_count = 1000000")
        site.wait(hours=1)
        assert (on_disk(site, "hour"), on_disk(site, "photo")) == (21, 2)
        assert node.status.current.faults == {}


@pytest.mark.parametrize("damage", ["cut off", "overwritten", "a hole"])
def test_a_damaged_database_is_set_aside_and_the_node_runs(site, damage):
    site.configure(sensors(site.bus.port, every_s=3600), SCAB)
    with site.running():
        site.wait(hours=96)
    path = site.folder / "data" / "leafwatch.db"
    whole = path.read_bytes()
    damaged = {
        "cut off": whole[: len(whole) * 3 // 4],
        "overwritten": b"\xff" * len(whole),
        "a hole": whole[:40960] + bytes(8192) + whole[49152:],
    }[damage]
    path.write_bytes(damaged)
    with site.running() as node:
        saved = len(records(node, "hour"))
        site.wait(hours=2)
        assert len(records(node, "hour")) == saved + 2
        assert "leafwatch-damaged-1.db" in records(node, "alert", subject="database")[0]["message"]
    assert saved >= (0 if damage == "overwritten" else 40)
    assert path.with_name("leafwatch-damaged-1.db").read_bytes() == damaged


def test_samples_are_committed_in_batches(site):
    site.configure(sensors(site.bus.port, every_s=60), SCAB)
    statements = []
    with site.running() as node:
        node.store.file._database.set_trace_callback(statements.append)
        site.wait(hours=2)
        assert 12 <= statements.count("COMMIT") <= 16
        assert len(node.store.samples()) == 2


def test_a_second_node_on_one_folder_is_refused(site):
    site.configure()
    with site.running(), pytest.raises(InputError, match="another node"), Node(load_config(site.config_path)):
        pass


@pytest.mark.parametrize("when", ["before the start", "while running"])
def test_damage_inside_a_record_is_found_too(site, when):
    def damage():
        path = site.folder / "data" / "leafwatch.db"
        with path.open("r+b") as file:
            file.seek(file.read().index(b'"air_temp_min_c"'))
            file.write(b"\xff\xff" + bytes(20))

    site.configure(sensors(site.bus.port, every_s=3600), SCAB)
    with site.running():
        site.wait(hours=6)
    if when == "before the start":
        damage()
    with site.running() as node:
        if when == "while running":
            damage()
            with closing(Store(site.folder / "data")) as beside:
                add_entry(beside, None, Spray(NOON, Product(), ()))  # the node reads its hours again
        site.wait(hours=9)
        assert len(records(node, "alert", kind="infection", level="high")) == 1
        assert len(records(node, "hour")) == 14
        assert records(node, "alert", subject="database")


def test_a_database_that_another_program_locks_ends_no_worker_and_loses_nothing(site, broker):
    site.configure(mqtt(broker.port), sensors(site.bus.port, every_s=3600), SCAB)
    with Subscriber(broker.port) as subscriber, site.running() as node:
        site.wait(hours=12)
        with node.store.lock:
            node.store.file._database.execute("PRAGMA busy_timeout = 0")
            other = sqlite3.connect(node.store.file.path)
            other.execute("BEGIN EXCLUSIVE")
        with closing(other):
            site.wait(hours=3)
            wait_until(lambda: "storage" in [alert["subject"] for alert in subscriber.json("alert")])
        site.wait(hours=1)
        assert len(records(node, "alert", kind="infection", level="high")) == 1
        assert on_disk(site, "hour") == 16


def test_a_round_that_could_store_nothing_says_so(site):
    site.configure(sensors(site.bus.port), SCAB)
    with Node(load_config(site.config_path), on_timer=True) as node, pytest.MonkeyPatch.context() as patch:
        patch.setattr("leafwatch.store.schema.upgrade", lambda each: each.execute("no room"))
        with pytest.raises(LeafwatchError, match="cannot be written"):
            node.run_once(threading.Event())


def test_a_round_stores_its_readings_before_a_camera_can_outlast_the_battery(site, monkeypatch):
    def count_samples(_):
        with closing(Store(site.folder / "data")) as beside:
            stored.append(len(beside.samples()))

    stored = []
    monkeypatch.setattr("leafwatch.sources.cameras.source.CameraSource.step", count_samples)
    site.configure(sensors(site.bus.port), folder_camera(), SCAB)
    with Node(load_config(site.config_path), site.clock, on_timer=True) as node:
        node.run_once(threading.Event())
    assert stored == [2]
