"""Measures the daemon: a season on a fast clock, and the installed command on the real one.

    python -m tools.bench_node season [--days 180]
    python -m tools.bench_node idle | backlog | latency

The weather and the leaves are synthetic. Needs Mosquitto.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

from leafwatch.records.record import Record
from leafwatch.sim.leaves import draw_leaf
from leafwatch.sim.weather import synthetic_weather
from leafwatch.sources.cameras import folder
from leafwatch.store.store import Store
from tests.broker import Mosquitto, Subscriber
from tests.site import SCAB, Site, folder_camera, mqtt, records, sensors, three_blocks
from tests.waiting import wait_until
from tools.processes import cpu_ms, megabytes, weigh

RUN = [Path(sys.executable).with_name("leafwatch"), "run", "--config"]


def written_bytes():
    return int(Path("/proc/self/io").read_text().partition("write_bytes:")[2].split()[0])


def size_mb(root):
    return sum(path.stat().st_size for path in root.rglob("*") if path.is_file()) / 1e6


@contextmanager
def daemon(config):
    with subprocess.Popen([*RUN, config], stderr=subprocess.DEVNULL) as node:
        try:
            yield node
        finally:
            node.terminate()


def season(site, options):
    """Three blocks, two sensors polled every minute, and a photo every 15 minutes of a 12-hour day."""
    site.weather = lambda now: synthetic_weather(now, wet_every_days=5)
    folder.QUIET_S = 0  # this script's files are whole at once
    for device in site.bus.devices:
        device.baud = 115200  # or the pauses between frames would take hours of real time
    fast = sensors(site.bus.port, every_s=60).replace("every_s", "baud = 115200\nevery_s")
    photos = [draw_leaf("scab" if seed == 0 else "healthy", seed) for seed in range(50)]
    with Mosquitto(site.folder) as broker:
        site.configure(
            mqtt(broker.port, "backlog_per_s = 5000"),
            three_blocks(fast, folder_camera()),
            '[[crops]]\nname = "apple"',
            node='timezone = "UTC"\nsetting = "field"\nphoto_quota_mb = 50',
        )
        print("day  memory MB  database MB  photos MB  MB written a day, besides photos")
        with site.running() as node:
            written, last_day = written_bytes(), 0
            for day in range(1, options.days + 1):
                for quarter in range(96):
                    if quarter < 48:
                        photo = photos[(day * 48 + quarter) % len(photos)]
                        site.drop_photo(f"{day}-{quarter}.jpg", photo=photo)
                        written += 2 * -(-len(photo) // 4096) * 4096  # into the inbox, and the archive
                    site.wait(minutes=15)
                    for path in site.inbox.iterdir():
                        path.unlink()
                if day in (1, 5, 10, 20) or day % 30 == 0:
                    now_written = written_bytes()
                    data = site.folder / "data"
                    memory = (
                        sum(megabytes(os.getpid(), "Anonymous"))
                        - megabytes(broker.process.pid, "Anonymous")[0]
                    )
                    print(
                        f"{day:3} {memory:10.1f} {(data / 'leafwatch.db').stat().st_size / 1e6:12.1f} "
                        f"{size_mb(data / 'photos'):10.1f} "
                        f"{(now_written - written) / 1e6 / (day - last_day):10.1f}",
                        flush=True,
                    )
                    written, last_day = now_written, day
            print({kind: len(records(node, kind)) for kind in ("hour", "photo", "alert")})


def idle(site, options):
    """One sensor and one camera, at their default pace, after the camera has judged some photos."""
    for seed, path in enumerate(options.photos):
        site.drop_photo(path.name, seed=seed, photo=path.read_bytes())
    site.drop_photo("drawn.jpg")
    with Mosquitto(site.folder) as broker, Subscriber(broker.port) as subscriber:
        one_sensor = sensors(site.bus.port, every_s=60).rpartition("[[sensors]]")[0]
        with daemon(site.configure(mqtt(broker.port), one_sensor, folder_camera("olive"), SCAB)) as node:
            wait_until(lambda: len(subscriber.json("photo/row-3")) > len(options.photos))
            time.sleep(2)
            before = cpu_ms(node.pid)
            time.sleep(options.seconds)
            print(f"idle CPU: {(cpu_ms(node.pid) - before) / 1000 / options.seconds:.3%} of a core")
            weigh(node.pid, "after the photos")


def backlog(site, options):
    """30 days of hours and verdicts, to a subscriber that takes 25 ms over each message."""
    with closing(Store(site.folder / "data")) as store:
        for number in range(3600):
            kind, subject = ("hour", "") if number % 5 == 0 else ("photo", "old")
            payload = json.dumps({"n": number, "padding": "x" * 450})
            store.add([Record(str(number), kind, subject, payload)], lambda _: ["mqtt"])
    with (
        Mosquitto(site.folder) as broker,
        Subscriber(broker.port, delay_s=0.025) as slow,
        Subscriber(broker.port, "leafwatch/+/alert") as prompt,
    ):
        began = time.monotonic()
        with daemon(site.configure(mqtt(broker.port), folder_camera(every_s=0.2))):
            time.sleep(10)
            site.drop_photo("new.jpg")
            dropped = time.monotonic()
            for name, subscriber in [("a prompt", prompt), ("the slow", slow)]:
                wait_until(lambda: subscriber.payloads("alert"))  # noqa: B023
                print(
                    f"a new photo's alert reached {name} subscriber after {time.monotonic() - dropped:.1f} s"
                )
            wait_until(
                lambda: time.sleep(0.2) or len(slow.payloads("hour") + slow.payloads("photo/old")) == 3600,
                300,
            )
        print(f"all 3,600 records arrived after {time.monotonic() - began:.0f} s")


def latency(site, options):
    """From the fast clock waking a worker, to the subscriber."""
    arrivals = {}

    def stamp_arrivals(client):
        client.on_message = lambda _c, _d, message: arrivals.setdefault(
            json.loads(message.payload)["id"], time.perf_counter()
        )

    waits = {"photo": [], "alert": []}
    topics = [("leafwatch/+/alert", 1), ("leafwatch/+/photo/+", 1)]
    with Mosquitto(site.folder) as broker, Subscriber(broker.port, topics, prepare=stamp_arrivals):
        site.configure(
            mqtt(broker.port), sensors(site.bus.port, every_s=3600), folder_camera("olive", 3600), SCAB
        )
        site.weather = lambda now: synthetic_weather(now, wet_every_days=2)
        with site.running() as node:
            for hour in range(24 * 20):
                if hour % 24 == 0:
                    photo = (
                        options.photos[hour // 24 % len(options.photos)].read_bytes()
                        if options.photos
                        else None
                    )
                    site.wait(minutes=59, seconds=59)
                    site.drop_photo(f"{hour}.jpg", seed=hour, photo=photo)
                    time.sleep(1.1)  # a file younger than that counts as still being written
                else:
                    site.wait(minutes=59, seconds=59)
                known = set(arrivals)
                began = time.perf_counter()
                site.wait(seconds=1)
                wait_until(lambda: not node.store.unsent("mqtt", 1))
                for kind, found in waits.items():
                    for fields in (record.fields for record in node.store.records(kind, last=1)):
                        if fields["id"] not in known and fields.get("kind", "infection") == "infection":
                            found.append(wait_until(lambda: arrivals.get(fields["id"])) - began)  # noqa: B023
    for kind, found in waits.items():
        print(
            f"{kind}: median {statistics.median(found) * 1000:.0f} ms, "
            f"worst {max(found) * 1000:.0f} ms of {len(found)}"
        )


if __name__ == "__main__":
    measures = {each.__name__: each for each in (season, idle, backlog, latency)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--seconds", type=int, default=125, help="of idling")
    parser.add_argument("--days", type=int, default=180)
    parser.add_argument(
        "--photos", type=Path, nargs="*", default=[], help="real photos, in place of drawn ones"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        site = Site(Path(scratch))
        with site.bus:
            measures[options.measure](site, options)
