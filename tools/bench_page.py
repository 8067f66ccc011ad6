"""Times every page of a real `leafwatch run` that holds a season of synthetic data, and weighs its processes.

    python -m tools.bench_page [--days 180] [--crop tomato] [--model FILE] [--table-model FILE]... [--stay]

Linux only. The photos are drawn leaves; the newest have a 2-megapixel camera's size, and the upload 12.
"""

import argparse
import io
import json
import math
import random
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from copy import copy
from datetime import datetime, timedelta, timezone
from html import unescape
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

from PIL import Image, ImageChops
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from leafwatch.agronomy.block import Block
from leafwatch.config.root import Config, load_config
from leafwatch.records.hour import HOUR, Sample, gather_hour, hour_start
from leafwatch.records.messages import HourMessage, PhotoMessage
from leafwatch.records.record import Record
from leafwatch.records.spray import Spray
from leafwatch.sim.demo.broker import embedded_broker
from leafwatch.sim.leaves import DRAWN_MODEL, draw_leaf
from leafwatch.sim.modbus import ModbusBus
from leafwatch.sim.weather import synthetic_weather
from leafwatch.store.entries import log_entry
from leafwatch.store.photos import PhotoArchive, archive_name
from leafwatch.store.store import Store
from leafwatch.web.chart_cache import LOOK_EVERY_S
from tools.processes import cpu_ms, watching_peak, weigh

ROUNDS = 15
PHOTOS_KEPT = 48
PAGES = [
    *("", "charts?span=season", "charts?span=week", "alerts", "photos", "photos?show=symptoms"),
    *("photos?show=unclear", "try", "log", "node", "models"),
]
CONFIG = """
node = {{id = "bench", timezone = "UTC", setting = "field"}}
mqtt = {{host = "127.0.0.1", port = {broker}, version = "3.1.1"}}
web = {{port = {port}}}
crops = [{{name = "{crop}"}}]
cameras = [{{name = "row-1", type = "folder", path = "inbox", model = "{model}", every_s = 2}}]
sensors = [
    {{name = "leaf", profile = "renke-rs-ym", port = "{bus}", address = 1}},
    {{name = "air", profile = "xy-md02", port = "{bus}", address = 2}},
]
"""


def camera_photo(label: str, seed: int, size: tuple[int, int]) -> bytes:
    """With a sensor's grain, or the file would be a tenth of a real one's size."""
    leaf = Image.open(io.BytesIO(draw_leaf(label, seed))).resize(size)
    jpeg = io.BytesIO()
    ImageChops.add(leaf, Image.effect_noise(size, 6).convert("RGB"), offset=-128).save(
        jpeg, "JPEG", quality=92
    )
    return jpeg.getvalue()


def weather_records(config: Config, start: datetime, end: datetime) -> Iterator[Record]:
    block, rng = Block(config.sites[0]), random.Random(0)
    for number in range((end - start) // HOUR):
        at = start + number * HOUR
        weather = synthetic_weather(at, wet_every_days=3)
        air_c = round(weather["air_temp_c"] + 4 * math.sin(number / 150) + rng.gauss(0, 0.4), 2)
        is_wet = weather["leaf_wetness_pct"] > 15
        hour = gather_hour(at, [Sample(at, "both", {**weather, "air_temp_c": air_c})])
        hour = hour.judged(is_wet, is_wet, "measured")
        message = HourMessage(id=f"hour/{number}", time_trusted=True, follows_previous=True, **hour.to_json())
        yield Record(message.id, "hour", "", message.model_dump_json())
        for alert in block.restore(hour).alerts:
            yield Record(alert.id, "alert", alert.subject, alert.model_dump_json())


def photo_records(config: Config, start: datetime, end: datetime) -> Iterator[Record]:
    """Symptoms only on the first day and nothing unclear: each filter has the whole season to search."""
    archive = PhotoArchive(config.node.data_dir, config.node.photo_quota_mb)
    quarters = (start + number * HOUR / 4 for number in range(4 * ((end - start) // HOUR)))
    times = [at for at in quarters if 7 <= at.hour < 19]
    for number, at in enumerate(times):
        label, name = "scab" if number < 10 else "healthy", archive_name(at, "row-1", f"{number:08}", "")
        is_recent = number >= len(times) - PHOTOS_KEPT
        is_kept = is_recent and archive.save(name, camera_photo(label, number % 30, (1640, 1232)), False)
        message = PhotoMessage(
            id=f"photo/{number}",
            time=at,
            time_trusted=True,
            camera="row-1",
            file=name,
            model="drawn",
            kept_as=name if is_kept else None,
            status="ok",
            label=label,
            confidence=0.98,
            symptoms={label: 0.98} if label == "scab" else {},
        )
        yield Record(message.id, "photo", "row-1", message.model_dump_json())


def fill(config: Config, days: int) -> None:
    end = hour_start(datetime.now(timezone.utc))
    start = end - timedelta(days=days)
    with closing(Store(config.node.data_dir)) as store:
        for record in (*weather_records(config, start, end), *photo_records(config, start, end)):
            store.add([record])
            if record.id.endswith("000"):
                store.commit()
        for day in range(5, days - 10, 14):
            log_entry(store, Spray(start + timedelta(days=day), product="Copper"))
        counts = {kind: len(store.records(kind)) for kind in ("hour", "photo", "alert", "spray")}
    print(f"{len(config.watched)} diseases; records: {json.dumps(counts)}")


class Visitor:
    def __init__(self, url: str) -> None:
        self._url = url
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())

    def get(self, page: str) -> str:
        with self._opener.open(self._url + page) as response:
            return str(response.read().decode(errors="replace"))

    def links(self, page: str, pattern: str) -> list[str]:
        return [unescape(link) for link in re.findall(f'"/({pattern}[^"]*)"', self.get(page))]

    def form(self, page: str, **fields: object) -> Request:
        (token, *_) = re.findall(r'name="token" value="([^"]+)"', self.get(page))
        if "photo" not in fields:
            return Request(self._url + page, urlencode({"token": token, **fields}).encode())
        boundary, body = encode_multipart({"token": token, **fields})
        return Request(self._url + page, body, {"Content-Type": f"multipart/form-data; boundary={boundary}"})

    def ms(self, request: str | Request) -> float:
        start = time.perf_counter()
        self._opener.open(self._url + request if isinstance(request, str) else copy(request)).read()
        return 1000 * (time.perf_counter() - start)


def measure(visitor: Visitor, pid: int) -> None:
    def cost(request: str | Request) -> tuple[float, float]:
        before_ms = cpu_ms(pid)
        return visitor.ms(request), cpu_ms(pid) - before_ms

    def report(name: str, costs: Iterable[tuple[float, float]]) -> None:
        figures = (pick(each) for each in zip(*costs, strict=True) for pick in (statistics.median, max))
        print(f"{name[:39]:<40}" + "".join(f"{figure:12.0f}" for figure in figures))

    def after_a_spray(days: int) -> tuple[float, float]:
        visitor.ms(visitor.form("log", disease="*", protects_days=days))
        return cost("charts?span=season")

    weigh(pid, "before the first visit")
    print(f"{'ms, the first visit included':<40} wall median  wall worst  CPU median   CPU worst")
    for page in PAGES:
        report(f"/{page}", map(cost, [page] * ROUNDS))
    forms = visitor.links("models", "models/")
    for page in [visitor.links("photos", r"photo\?")[0], *forms, *visitor.links("charts", "static/")]:
        report(f"/{page}", map(cost, [page] * ROUNDS))
    for page in forms:
        report(f"Answering /{page}", map(cost, [visitor.form(page)] * ROUNDS))
    report("Charts just after a spray", map(after_a_spray, range(5)))
    report("A new thumbnail", map(cost, visitor.links("photos", "image")))
    weigh(pid, "after every page")
    photo = camera_photo("scab", 1, (4032, 3024))
    upload = visitor.form("try", photo=FileStorage(io.BytesIO(photo), "leaf.jpg"))
    report(f"Trying 12 megapixels, {len(photo) / 1e6:.1f} MB", map(cost, [upload] * 5))
    large = visitor.links("photos?show=tried", "image")[0] + "&size=large"
    report("Showing that photo", map(cost, [large] * 5))
    with watching_peak(pid, "during three more"):
        for _ in range(3):
            visitor.ms(upload)
            visitor.ms(large)
    weigh(pid, "after the uploads")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=180)
    parser.add_argument("--crop", default="tomato")
    parser.add_argument("--model", default=str(DRAWN_MODEL), help="a leaf model's name, or its whole path")
    parser.add_argument("--table-model", type=Path, action="append", default=[], help="one to install")
    parser.add_argument("--stay", action="store_true", help="keep the page up until Enter")
    options = parser.parse_args()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    bus = ModbusBus({1: "renke-rs-ym", 2: "xy-md02"}, lambda: synthetic_weather(datetime.now(timezone.utc)))
    with tempfile.TemporaryDirectory() as folder, bus, embedded_broker() as broker:
        path, inbox = Path(folder, "node.toml"), Path(folder, "inbox")
        path.write_text(CONFIG.format(broker=broker, port=port, bus=bus.port, **vars(options)))
        fill(config := load_config(path), options.days)
        for new in (inbox, config.models_dir):
            new.mkdir()
        (inbox / "leaf.jpg").write_bytes(camera_photo("healthy", 0, (1640, 1232)))
        for model in options.table_model:
            shutil.copy(model, config.models_dir)
        command = [sys.executable, "-m", "leafwatch", "run", "--config", str(path)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as node:
            try:
                assert node.stderr
                if not any("is running" in line for line in node.stderr):
                    sys.exit("The node did not start.")
                time.sleep(LOOK_EVERY_S + 3)  # its first round, and its first charts
                measure(Visitor(f"http://127.0.0.1:{port}/"), node.pid)
                if options.stay:
                    input(f"The page stays at http://127.0.0.1:{port}/ until Enter.")
            finally:
                node.terminate()


if __name__ == "__main__":
    main()
