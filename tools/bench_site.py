"""A node with everything on and years stored, for the benchmarks. All of its data are synthetic.

Each block has two serial sensors, a wireless one and a camera. Needs Mosquitto and ntfy.
"""

import io
import json
import math
import random
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timedelta, timezone
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import chain
from pathlib import Path

from PIL import Image, ImageChops

from leafwatch.agronomy.block import Block
from leafwatch.agronomy.sprays import make_spray
from leafwatch.config.root import Config, load_config
from leafwatch.records.diary import Product
from leafwatch.records.hour import HOUR, Sample, gather_hour, hour_start
from leafwatch.records.messages import HourMessage, PhotoMessage
from leafwatch.records.record import Record
from leafwatch.sim.leaves import draw_leaf
from leafwatch.sim.modbus import ModbusBus
from leafwatch.sim.weather import synthetic_weather
from leafwatch.store.entries import add_entry
from leafwatch.store.photos import PhotoArchive, archive_name
from leafwatch.store.store import Store
from tests.broker import Mosquitto, free_port
from tests.ntfy import Ntfy

PHOTOS_KEPT = 24
TWELVE_MEGAPIXELS = (4032, 3024)
FIRST = "plot-0"  # a block, and its camera
NODE = """
node = {{id = "bench", timezone = "UTC", setting = "field", latitude = 47, longitude = 8}}
mqtt = {{host = "127.0.0.1", port = {broker}}}
notify = [{{url = "{ntfy}"}}]
weather_forecast = {{service = "open-meteo", url = "http://127.0.0.1:{forecast}"}}
web = {{port = {port}}}
crops = [{{name = "tomato"}}]
"""
SERIAL = ("renke-rs-ym", "xy-md02")


class ForecastHandler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        times = [hour_start(datetime.now(timezone.utc)) + number * HOUR for number in range(120)]
        weather = [synthetic_weather(at, wet_every_days=3) for at in times]
        hourly = {
            "time": [f"{at:%Y-%m-%dT%H:%M}" for at in times],
            "temperature_2m": [each["air_temp_c"] for each in weather],
            "relative_humidity_2m": [each["rh_pct"] for each in weather],
            "precipitation": [0] * len(times),
        }
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(json.dumps({"utc_offset_seconds": 0, "hourly": hourly}).encode())


def camera_photo(label: str, seed: int) -> bytes:
    """With a sensor's grain, or the file would be a tenth of a real one's size."""
    leaf, jpeg = Image.open(io.BytesIO(draw_leaf(label, seed))).resize(TWELVE_MEGAPIXELS), io.BytesIO()
    grain = Image.effect_noise(TWELVE_MEGAPIXELS, 6).convert("RGB")
    ImageChops.add(leaf, grain, offset=-128).save(jpeg, "JPEG", quality=92)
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
        message = HourMessage(
            id=f"{FIRST}/hour/{number}",
            block=FIRST,
            time_trusted=True,
            follows_previous=True,
            **hour.to_json(),
        )
        yield Record(message.id, "hour", FIRST, message.model_dump_json(), FIRST)
        for alert in block.restore(hour).alerts:
            yield Record(alert.id, "alert", alert.subject, alert.model_dump_json(), FIRST)


def photo_records(config: Config, start: datetime, end: datetime) -> Iterator[Record]:
    """Symptoms only on the first day and nothing unclear: each filter has all the photos to search."""
    archive = PhotoArchive(config.node.data_dir, config.node.photo_quota_mb)
    quarters = (start + number * HOUR / 4 for number in range(4 * ((end - start) // HOUR)))
    times, photo = [at for at in quarters if 7 <= at.hour < 19], camera_photo("healthy", 0)
    for number, at in enumerate(times):
        label, name = "scab" if number < 10 else "healthy", archive_name(at, "row", f"{number:08}", "")
        is_kept = number >= len(times) - PHOTOS_KEPT and archive.save(name, photo)
        message = PhotoMessage(
            id=f"{FIRST}/photo/{number}",
            time=at,
            time_trusted=True,
            block=FIRST,
            camera=FIRST,
            file=name,
            model="drawn",
            kept_as=name if is_kept else None,
            status="ok",
            label=label,
            confidence=0.98,
            symptoms={label: 0.98} if label == "scab" else {},
        )
        yield Record(message.id, "photo", FIRST, message.model_dump_json(), FIRST)


def fill(config: Config, days: int) -> None:
    """Every block gets the first one's records."""
    end = hour_start(datetime.now(timezone.utc))
    start, names = end - timedelta(days=days), [site.block for site in config.sites]
    with closing(Store(config.node.data_dir)) as store:
        records = chain(weather_records(config, start, end), photo_records(config, start, end))
        for number, record in enumerate(records):
            store.add(Record(*(part.replace(FIRST, name) for part in record)) for name in names)
            if number % 1000 == 0:
                store.commit()
        for day in range(5, days - 10, 14):
            for name in names:
                add_entry(store, name, make_spray(Product(), config.sites[0], start + timedelta(days=day)))


def block_sections(number: int, bus: str, model: str) -> str:
    name = f"plot-{number}"
    sensors = [
        *(f'"{each}"\nport = "{bus}"\naddress = {2 * number + at}' for at, each in enumerate(SERIAL, 1)),
        f'"zigbee2mqtt"\ntopic = "zigbee/{name}"',
    ]
    return (
        f'[[blocks]]\nname = "{name}"\n[[cameras]]\nname = "{name}"\nblock = "{name}"\n'
        f'type = "folder"\npath = "{name}"\nmodel = "{model}"\n'
    ) + "".join(
        f'[[sensors]]\nname = "{name}-{at}"\nblock = "{name}"\nprofile = {each}\n'
        for at, each in enumerate(sensors)
    )


@contextmanager
def whole_site(folder: Path, blocks: int, days: int, model: str) -> Iterator[Config]:
    """Writes `folder`/node.toml, and serves what it names on loopback. A folder that was filled is reused."""
    bus = ModbusBus(
        dict(enumerate(SERIAL * blocks, 1)), lambda: synthetic_weather(datetime.now(timezone.utc))
    )
    folder.mkdir(exist_ok=True)
    with (
        bus,
        Mosquitto(folder) as broker,
        Ntfy(folder) as ntfy,
        HTTPServer(("127.0.0.1", 0), ForecastHandler) as forecast,
    ):
        threading.Thread(target=forecast.serve_forever, daemon=True).start()
        node = NODE.format(
            broker=broker.port, ntfy=ntfy.url(), forecast=forecast.server_port, port=free_port()
        )
        sections = (block_sections(number, bus.port, model) for number in range(blocks))
        (folder / "node.toml").write_text(node + "".join(sections))
        config = load_config(folder / "node.toml")
        if not config.node.data_dir.exists():
            fill(config, days)
        for camera in config.cameras:
            camera.path.mkdir(exist_ok=True)
            (camera.path / "leaf.jpg").write_bytes(camera_photo("healthy", 0))
        yield config
        forecast.shutdown()
