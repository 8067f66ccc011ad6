"""Times each of the node's commands as a user runs it, on a usual input and on ten times that.

    python -m tools.bench_commands PHOTOS

PHOTOS is a folder of at least 2,000 olive photos. Weather, tables and stored records are synthetic.
"""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

from leafwatch.config.root import load_config
from leafwatch.sim.modbus import ModbusBus
from leafwatch.sim.weather import synthetic_weather
from tests.site import NOON, folder_camera, sensors
from tests.table_models import survey_model
from tools.bench_page import fill
from tools.bench_replay import write_weather

ROUNDS = 3
NODE = 'node = {id = "bench", timezone = "UTC", setting = "field"}\ncrops = [{name = "tomato"}]\n'


def timed(command, folder):
    """The median wall and CPU seconds."""
    program, *arguments = command.split()
    runs = []
    for _ in range(ROUNDS):
        began, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
        program_path = Path(sys.executable).with_name(program)
        subprocess.run([program_path, *arguments], cwd=folder, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        runs.append((time.perf_counter() - began, sum(after[:2]) - sum(before[:2])))
    return "{:.2f} ({:.2f})".format(*map(statistics.median, zip(*runs, strict=True)))


def lay_out(folder, times, photos, port):
    for name in ("photos", "inbox"):
        (folder / name).mkdir(parents=True)
    for number, photo in enumerate(photos[:: 10 // times][: 200 * times]):
        (folder / "photos" / f"{number}.jpg").symlink_to(photo)
    (folder / "inbox" / "0.jpg").symlink_to(photos[0])
    write_weather(folder / "weather.csv", 180 * times)
    survey_model(folder / "survey.onnx")
    (folder / "sites.csv").write_text("Ca,cultivar\n" + "4.5,Kalamon\n" * 1000 * times)
    (folder / "node.toml").write_text(NODE + sensors(port) + folder_camera("olive"))
    with redirect_stdout(None):
        fill(load_config(folder / "node.toml"), 180 * times)


COMMANDS = {
    "leafwatch --help": "",
    "leafwatch-train --help": "",
    "leafwatch diseases": "",
    "leafwatch sensors profiles": "",
    "leafwatch schema": "",
    "leafwatch models": "",
    "leafwatch classify --model olive photos/0.jpg": "",
    "leafwatch classify --model olive --threads 1 photos": "200 photos",
    "leafwatch classify --model olive --threads 2 photos": "200 photos",
    "leafwatch classify --model olive --summary photos": "200 photos",
    "leafwatch replay weather.csv --crop tomato --timezone UTC": "180 days",
    "leafwatch replay weather.csv --crop tomato --timezone UTC --report out.html": "180 days",
    "leafwatch predict --model survey.onnx sites.csv": "1,000 rows",
    "leafwatch run --once --config node.toml": "180 days stored",
    "leafwatch doctor --config node.toml": "180 days stored",
    "leafwatch spray --config node.toml": "180 days stored",
    "leafwatch export stick --no-photos --config node.toml": "180 days stored",
}

if __name__ == "__main__":
    photos = sorted(path.resolve() for path in Path(sys.argv[1]).rglob("*") if path.is_file())
    bus = ModbusBus({1: "renke-rs-ym", 2: "xy-md02"}, lambda: synthetic_weather(NOON))
    with tempfile.TemporaryDirectory() as scratch, bus:
        usual, large = Path(scratch, "usual"), Path(scratch, "large")
        lay_out(usual, 1, photos, bus.port)
        lay_out(large, 10, photos, bus.port)
        print("| Command | Input | Seconds (CPU) | Ten times the input |\n|---|---|---|---|")
        for command, size in COMMANDS.items():
            on_large = timed(command, large) if size else ""
            print(f"| `{command}` | {size} | {timed(command, usual)} | {on_large} |", flush=True)
