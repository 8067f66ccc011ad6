"""Times the start and every page of a real `leafwatch run` with everything on, and weighs its processes.

    python -m tools.bench_page [--blocks 10 --days 1461]

Linux only. `bench_site` describes the node.
"""

import argparse
import io
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from copy import copy
from html import unescape
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

from paho.mqtt import subscribe
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from tools.bench_site import FIRST, camera_photo, whole_site
from tools.processes import cpu_ms, wait_until_idle, watching_peak, weigh

ROUNDS = 5
PAGES = [
    *("", "charts?span=season", "charts?span=week", "alerts", "photos", "photos?show=symptoms"),
    *("photos?show=unclear", "photo/next", "labels", "try", "log", "record", "node", "models"),
    f"aim/{FIRST}",
]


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
        print(f"{name[:39]:<40}" + "".join(f"{figure:12.0f}" for figure in figures), flush=True)

    weigh(pid, "before the first visit")
    print(f"{'ms, the first visit included':<40} wall median  wall worst  CPU median   CPU worst")
    for page in PAGES:
        report(f"/{page}", map(cost, [page] * ROUNDS))
    forms = visitor.links("models", "models/")
    for page in [visitor.links("photos", r"photo\?")[0], *forms, *visitor.links("charts", "static/")]:
        report(f"/{page}", map(cost, [page] * ROUNDS))
    for page in forms:
        report(f"Answering /{page}", map(cost, [visitor.form(page)] * ROUNDS))
    report("A new thumbnail", map(cost, visitor.links("photos", "image")[:ROUNDS]))
    photos = visitor.links("photos", r"photo\?")[1 : ROUNDS + 1]
    report("Labelling a photo", [cost(visitor.form(page, label="healthy")) for page in photos])
    report("Downloading the labelled set", map(cost, visitor.links("labels", "labels/")))
    spray = visitor.form("log", disease="late-blight", block=FIRST, phone_time_s=int(time.time()))
    report("Logging a spray", [cost(spray)])
    report("The week's charts just after it", [cost("charts")])
    report("The season's", [cost("charts?span=season")])
    wait_until_idle(pid)
    weigh(pid, "after every page")
    photo = camera_photo("scab", 1)
    upload = visitor.form("try", photo=FileStorage(io.BytesIO(photo), "leaf.jpg"))
    report(f"Trying 12 megapixels, {len(photo) / 1e6:.1f} MB", map(cost, [upload] * 3))
    large = visitor.links("photos?show=tried", "image")[0] + "&size=large"
    report("Showing that photo", map(cost, [large] * 3))
    with watching_peak(pid, "during one more"):
        visitor.ms(upload)
        visitor.ms(large)
    weigh(pid, "after the uploads")


def time_new_settings(node: "subprocess.Popen[str]", path: Path) -> None:
    for _ in range(ROUNDS):
        wait_until_idle(node.pid)
        start = time.perf_counter()
        path.touch()
        if not any("took effect" in line for line in node.stderr or ()):
            sys.exit("The node has ended.")
        print(f"New settings are in use after {1000 * (time.perf_counter() - start):.0f} ms")
    wait_until_idle(node.pid)
    weigh(node.pid, "after the new settings")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blocks", type=int, default=1)
    parser.add_argument("--days", type=int, default=400)
    parser.add_argument("--model", default="symptoms", help="a leaf model's name, or its whole path")
    parser.add_argument("--table-model", type=Path, action="append", default=[], help="one to install")
    parser.add_argument("--keep", type=Path, help="a folder for the node, to be filled only once")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        with whole_site(folder, options.blocks, options.days, options.model) as config:
            config.models_dir.mkdir(exist_ok=True)
            for model in options.table_model:
                shutil.copy(model, config.models_dir)
            command = [sys.executable, "-m", "leafwatch", "run", "--config", folder / "node.toml"]
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as node:
                try:
                    if not any("is running" in line for line in node.stderr):
                        sys.exit("The node did not start.")
                    print(f"Running after {cpu_ms(node.pid):.0f} ms of CPU")
                    subscribe.simple("leafwatch/bench/advice/#", hostname="127.0.0.1", port=config.mqtt.port)
                    print(f"Every block has its advice after {cpu_ms(node.pid):.0f} ms")
                    wait_until_idle(node.pid)
                    print(f"Photos are judged after {cpu_ms(node.pid):.0f} ms")
                    measure(Visitor(f"http://127.0.0.1:{config.web.port}/"), node.pid)
                    time_new_settings(node, folder / "node.toml")
                finally:
                    node.terminate()


if __name__ == "__main__":
    main()
