"""kill -9 at random moments, and broker restarts. LEAFWATCH_KILLS=200 makes it the long version."""

import os
import random
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from leafwatch.sim.weather import synthetic_weather
from tests.broker import Mosquitto, Subscriber
from tests.site import NOON, Site, records
from tests.waiting import wait_until

KILLS = int(os.environ.get("LEAFWATCH_KILLS", 10))


def stored_ids(site):
    with closing(sqlite3.connect(site.folder / "data" / "leafwatch.db")) as database:
        tables = database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]
        return {each for (each,) in database.execute("SELECT id FROM records")} if tables else set()


def assert_received_as_stored(subscriber, subtopic, stored):
    by_id = {each["id"]: each for each in stored}
    wait_until(lambda: {each["id"] for each in subscriber.json(subtopic)} >= by_id.keys())
    assert all(message == by_id.get(message["id"]) for message in subscriber.json(subtopic))


def live_and_die(site, now, port, rng):
    command = [sys.executable, "-m", "tests.node.doomed", site.folder, now.isoformat(), str(port)]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, text=True) as node:
        # One life in five ends while the node starts; the others after up to eight hours.
        steps = 1 if rng.random() < 0.2 else rng.randrange(2, 50)
        lines = [node.stdout.readline() for _ in range(steps)]
        time.sleep(rng.uniform(0, 1 if steps == 1 else 0.05))
        assert node.poll() is None
        node.kill()
        return datetime.fromisoformat([*lines, *node.stdout][-1].strip())


@pytest.mark.timeout(120 + 15 * KILLS)
def test_nothing_stored_is_lost_and_nothing_has_two_ids(tmp_path):
    rng, site, now, ever_stored = random.Random(7), Site(tmp_path), NOON, set()
    with Mosquitto(tmp_path, persistence=True) as broker, Subscriber(broker.port) as subscriber:
        for life in range(KILLS):
            site.drop_photo(f"{life}.jpg", rng.choice(["healthy", "scab"]), seed=life)
            if life % 4 == 3:
                threading.Timer(rng.uniform(0.5, 2), broker.restart).start()
            now = live_and_die(site, now, broker.port, rng)
            for thread in threading.enumerate():
                if isinstance(thread, threading.Timer):
                    thread.join()
            if (site.folder / "data" / "leafwatch.db").exists():
                assert ever_stored <= (ever_stored := stored_ids(site))
        with site.running(start=now) as node:
            wait_until(lambda: not node.store.unsent("mqtt", 1))
            hours, photos, alerts = (records(node, kind) for kind in ("hour", "photo", "alert"))
        by_block = {block: [hour for hour in hours if hour["block"] == block] for block in "abc"}
        for block, of_block in by_block.items():
            assert_received_as_stored(subscriber, f"hour/{block}", of_block)
        assert_received_as_stored(subscriber, "photo/row-3", photos)
        assert_received_as_stored(subscriber, "alert", alerts)

    starts = [NOON + timedelta(hours=count) for count in range((now - NOON) // timedelta(hours=1))]
    for of_block in by_block.values():
        assert [hour["time"] for hour in of_block] == [f"{start:%Y-%m-%dT%H:%M:%SZ}" for start in starts]
    assert sorted(photo["file"] for photo in photos) == sorted(f"{life}.jpg" for life in range(KILLS))
    wet_nights = [
        f"{start:%Y%m%dT%H}"
        for start in starts[:-8]
        if start.hour == 19 and synthetic_weather(start, wet_every_days=3)["leaf_wetness_pct"] > 50
    ]
    for block in by_block:
        high = [
            each
            for each in alerts
            if (each["block"], each["kind"], each["level"]) == (block, "infection", "high")
        ]
        nights = [each["id"].split("/")[3][:11] for each in high]
        assert wet_nights and nights[: len(wet_nights)] == wet_nights and len(nights) <= len(wet_nights) + 1
    print(f"{KILLS} kills: {len(hours)} hours, {len(photos)} verdicts, {len(alerts)} alerts")
