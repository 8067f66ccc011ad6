"""Sensors and cameras from another package, and kinds that are not used."""

import json
import os
import subprocess
import sys

import pytest

from leafwatch.base.errors import InputError
from leafwatch.config.root import load_config
from tests.outside_package import install_package
from tests.site import DRAWN_MODEL, SCAB

PACKAGE = """
from pathlib import Path

from leafwatch.base.errors import DeviceError
from leafwatch.base.reason import Reason
from leafwatch.sources.cameras.settings import LiveCamera
from leafwatch.sources.sensor_source import PolledSensor

SENTENCES = {"chip-absent": "{path} is gone; check the wires."}


class Chip(PolledSensor):
    gives = ("air_temp_c", "rh_pct")
    path: Path

    def read(self):
        if not self.path.exists():
            raise DeviceError(Reason("chip-absent", path=self.path.name))
        return dict(zip(self.gives, map(float, self.path.read_text().split())))


class Drawn(LiveCamera):
    label: str

    def capture(self):
        from leafwatch.sim.leaves import draw_leaf

        return draw_leaf(self.label, 1)
"""
ENTRY_POINTS = "[leafwatch.sources]\nchip = trial_sources:Chip\ndrawn = trial_sources:Drawn"
RUN = """
import json, sys, threading
from pathlib import Path
from leafwatch.config.root import load_config
from leafwatch.node.node import Node

config = load_config(Path(sys.argv[1]))
with Node(config, on_timer=True) as node:
    node.run_once(threading.Event())
    status = node.status.current
print(json.dumps({
    "readings": {name: each.values for name, each in status.readings.items()},
    "faults": {key: config.words.say(each.reason) for key, each in status.faults.items()},
    "photos": list(status.photos),
    "modules": list(sys.modules),
}))
"""


def test_another_package_adds_a_sensor_and_a_camera_and_no_other_kind_is_imported(site):
    packages = install_package(site.folder, "trial_sources", PACKAGE, ENTRY_POINTS)
    (site.folder / "sound").write_text("14 80")
    (site.folder / "tenth").write_text("14 8")
    chips = (
        f'[[sensors]]\nname = "{name}"\ntype = "Chip"\npath = "{site.folder / name}"'
        for name in ("sound", "tenth", "gone")
    )
    camera = f'[[cameras]]\nname = "camera"\ntype = "drawn"\nlabel = "scab"\nmodel = "{DRAWN_MODEL}"'
    config = site.configure(*chips, camera + '\ndaylight = "always"', SCAB)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(packages), *sys.path])}
    found = json.loads(subprocess.check_output([sys.executable, "-c", RUN, config], env=environment))
    assert found["readings"] == {"sound": {"air_temp_c": 14, "rh_pct": 80}, "tenth": {"air_temp_c": 14}}
    assert found["faults"]["sensor/gone"].endswith("gives no readings. gone is gone; check the wires.")
    assert "sensor/tenth" in found["faults"] and found["photos"] == ["camera"]
    assert not {"serial", "paho", "httpx", "jmespath", "cv2"} & set(found["modules"])


@pytest.mark.parametrize(
    ("section", "kind", "message"),
    [
        ("sensors", "usb", "no type of sensor"),
        ("cameras", "serial", "no type of camera"),
        ("sensors", "x", "unknown type"),
    ],
)
def test_a_type_must_fit_its_section(site, section, kind, message):
    with pytest.raises(InputError, match=f"{section} #1.*{message}"):
        load_config(site.configure(f'[[{section}]]\nname = "a"\ntype = "{kind}"'))
