"""Times the node's commands and Python calls, start-up included, on a usual input or on ten times that.

    python -m tools.bench_commands PHOTOS [--large] [--keep FOLDER]

PHOTOS is a folder of at least 2,000 olive photos. Weather, tables and stored records are synthetic.
"""

import argparse
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from tests.site import folder_camera
from tests.table_models import severity_model, survey_model
from tools.bench_replay import write_weather
from tools.bench_site import FIRST, camera_photo, whole_site
from tools.processes import cost_of

CAMERA_MODEL = "symptoms"
API = "python -c 'from leafwatch import api; api.{}'"
WITHOUT_INPUT = [
    "leafwatch --help",
    "leafwatch-train --help",
    "leafwatch diseases",
    "leafwatch sensors profiles",
    "leafwatch schema",
    "leafwatch models",
    "leafwatch install --dry-run",
    "leafwatch demo --no-stay",
    "leafwatch run --once --config camera/node.toml",
]
COMMANDS = [
    "leafwatch classify --model olive --threads 1 photos",
    API.format('classify("photos", "olive")'),
    "leafwatch replay weather.csv --crop tomato --timezone UTC",
    "leafwatch replay weather.csv --crop tomato --timezone UTC --report out.html",
    API.format('read_weather("weather.csv").rows()'),
    API.format('replay("weather.csv", crops="tomato", timezone="UTC")'),
    "leafwatch predict --model survey.onnx sites.csv",
    API.format('predict("sites.csv", "survey.onnx")'),
    # After a power cut, with nothing yet worked out; and then as in every later round.
    "leafwatch run --once --config node.toml",
    "leafwatch run --once --config node.toml",
    "leafwatch watch --seconds 1 --config node.toml",
    "leafwatch init --yes --force --config new.toml --crop tomato --setting field --wait-s 1 "
    "--port {port} --addresses 1-{sensors} --broker mqtt://127.0.0.1:{broker} --camera plot-0",
    f"leafwatch scout blast 12 --block {FIRST} --config forecasting.toml",
    "leafwatch status --config node.toml",
    "leafwatch doctor --config node.toml",
    f"leafwatch spray --block {FIRST} --config node.toml",
    f"leafwatch stage planted --block {FIRST} --config node.toml",
    "leafwatch undo stage --config node.toml",
    f"leafwatch import weather.csv --block {FIRST} --config node.toml",
    "leafwatch export stick --no-photos --config node.toml",
]


def lay_out(folder, times, photos):
    """The usual is 200 photos, 180 days of 10-minute weather and 1,000 rows."""
    for name in ("photos", "camera", "stick"):
        shutil.rmtree(folder / name, ignore_errors=True)
    for name in ("photos", "camera/inbox"):
        (folder / name).mkdir(parents=True)
    for number, photo in enumerate(photos[:: 10 // times][: 200 * times]):
        (folder / "photos" / f"{number}.jpg").symlink_to(photo)
    write_weather(folder / "weather.csv", 180 * times)
    severity_model(folder / "blast.onnx")
    forecast = '[[forecasts]]\nname = "blast"\nmodel = "blast.onnx"\n'
    (folder / "forecasting.toml").write_text((folder / "node.toml").read_text() + forecast)
    survey_model(folder / "survey.onnx")
    (folder / "sites.csv").write_text("Ca,cultivar\n" + "4.5,Kalamon\n" * 1000 * times)
    (folder / "camera/node.toml").write_text('node = {id = "bench"}\n' + folder_camera(CAMERA_MODEL))
    (frame := folder / "camera/inbox/frame.jpg").write_bytes(camera_photo("healthy", 0))
    os.utime(frame, (1e9, 1e9))  # or it would count as still being written


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--large", action="store_true", help="and ten blocks with four years stored")
    parser.add_argument("--keep", type=Path, help="a folder for the node, to be filled only once")
    options = parser.parse_args()
    times, days = (10, 1461) if options.large else (1, 400)
    photos = sorted(path.resolve() for path in options.photos.rglob("*") if path.is_file())
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        with whole_site(folder, times, days, CAMERA_MODEL) as config:
            site = {"port": config.sensors[0].port, "sensors": 2 * times, "broker": config.mqtt.port}
            lay_out(folder, times, photos)
            for number, command in enumerate(COMMANDS if options.large else WITHOUT_INPUT + COMMANDS):
                program, *arguments = shlex.split(command.format(**site))
                (frame := folder / FIRST / "leaf.jpg").write_bytes(frame.read_bytes() + b"\0")  # a new photo
                os.utime(frame, (1e9 + number, 1e9 + number))
                cost = cost_of([Path(sys.executable).with_name(program), *arguments], folder)
                print(f"{command}: {cost}", flush=True)
