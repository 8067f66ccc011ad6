"""A real node, Mosquitto, and Home Assistant itself, which checks each payload and renders each template."""

import json
import os
import subprocess
import time
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from functools import partial
from pathlib import Path

import pytest

from leafwatch.base.quantities import QUANTITIES
from leafwatch.sim.clock import FastClock
from tests import needs
from tests.fleet.support import LATER, alert, run_once, send
from tests.site import SCAB, folder_camera, mqtt, sensors

PACKAGE = Path(__file__).parents[2] / "examples" / "home-assistant.yaml"


class HomeAssistant:
    def __init__(self, process):
        self._process = process

    def ask(self, **request):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        answer = json.loads(self._process.stdout.readline())
        assert answer["complaints"] == []
        self.entities, self.devices = answer["entities"], answer["devices"]
        self.states = {name: entity["state"] for name, entity in self.entities.items()}
        self.notifications = [each["message"] for each in answer["notifications"]]

    def wait_until(self, condition, repeat=lambda: None):
        """`repeat` sends what is not retained: Home Assistant subscribes only after it adds an entity."""
        deadline = time.monotonic() + 60
        while self.ask() or not condition():
            assert time.monotonic() < deadline, f"{self.states} {self.notifications}"
            repeat()
            time.sleep(0.2)

    def wait_for(self, states, repeat=lambda: None):
        self.wait_until(lambda: states.items() <= self.states.items(), repeat)


@pytest.fixture
def home_assistant(tmp_path, broker):
    python = os.environ.get("LEAFWATCH_HA_PYTHON") or needs.missing(
        "needs LEAFWATCH_HA_PYTHON; see tools/install_home_assistant.sh"
    )
    (folder := tmp_path / "home-assistant").mkdir()
    script = Path(__file__).with_name("inside_home_assistant.py")

    @contextmanager
    def running():
        command = [python, "-I", script, folder, str(broker.port), PACKAGE]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            home = HomeAssistant(process)
            home.ask()
            yield home
            home.ask()

    return running


def test_a_node_from_its_first_start_to_its_removal(site, broker, home_assistant):
    site.clock = FastClock(datetime.now(timezone.utc) - timedelta(hours=1))
    weather = {"air_temp_c": 20.0, "rh_pct": 50.0, "leaf_temp_c": 19.0, "leaf_wet_fraction": 1.0}
    site.weather = lambda _: weather
    always_scab = SCAB + 'name = "items"\n'
    camera = folder_camera().replace("row-3", "Fila ñ. 3")
    site.configure(mqtt(broker.port), sensors(site.bus.port), camera, always_scab)
    site.drop_photo("leaf.jpg", "scab")
    site_runs_once = partial(run_once, site)
    with home_assistant() as home:
        with site.running() as node:
            home.wait_for({"Online": "on", "Verdict (Fila ñ. 3)": "scab", "Faults": "off"})
            assert home.devices == ["house-1"]
            home.wait_until(lambda: "starts" in home.entities["Photo (Fila ñ. 3)"])
            assert home.entities["Photo (Fila ñ. 3)"]["starts"] == "ffd8"

            home.wait_for(
                {"VPD (air)": "1.167", "Leaves (leaf)": "on"}, node.journal.sinks[0].publisher.announce
            )
            site.wait(hours=2)
            site.drop_photo("other.jpg", "rust", seed=2)
            site.drop_photo("third.jpg", "rust", seed=3)
            site.wait(minutes=15)
            risk = node.status.current.block().risks["items"]
            home.wait_for(
                {
                    "Air temperature (air)": "20.0",
                    "Relative humidity (air)": "50.0",
                    "Leaves in the last hour": "on",
                    "Apple scab (items) risk": risk.level,
                    "Verdict (Fila ñ. 3)": "rust",
                }
            )
            assert risk.level != "unknown"
            assert home.entities["Apple scab (items) risk"]["reason"] == risk.reason
            assert float(home.states["Apple scab (items) progress"]) == pytest.approx(100 * risk.progress)
            home.wait_until(lambda: home.entities["Alert"].get("subject") == "rust")
            assert home.entities["Alert"]["event_type"] == "symptom"
            assert max(len(json.dumps(entity)) for entity in home.entities.values()) < 1000, "a photo got in"

            home.ask(press=home.entities["Send a test alert"]["id"])
            home.wait_until(lambda: any("test alert" in each for each in home.notifications))
            assert len(home.notifications) == len(node.store.records("alert"))

            node.faults.report("camera/Fila ñ. 3", "It gives no verdicts.")
            home.wait_for({"Faults": "on", "Verdict (Fila ñ. 3)": "unknown"})
            assert home.entities["Faults"]["faults"] == {"camera/Fila ñ. 3": "It gives no verdicts."}
        home.wait_for({"Online": "off", "Apple scab (items) risk": "unavailable"})

        # On a timer, with a station that gives every quantity, and without the camera.
        station = f'[[sensors]]\nname = "mast"\nprofile = "davis-vantage"\nport = "{site.folder}/absent"\n'
        site.configure(mqtt(broker.port), sensors(site.bus.port), station, always_scab)
        weather["air_temp_c"] = 21.0
        home.wait_for(
            {"Air temperature (air)": "21.0", "Apple scab (items) risk": risk.level}, site_runs_once
        )
        home.wait_until(lambda: "Rain (mast)" in home.states and "Online" not in home.states)
        assert not [name for name in home.states if "Fila" in name or "test" in name]
        labels = {name.partition(" (")[0] for name in home.states}
        assert {each.label for each in QUANTITIES.values()} - labels == {"Share of time wet"}

        reading = {"time": "2026-05-04T12:00:00Z", "rain_mm": 0.4, "wind_direction_deg": 90}
        home.wait_for(
            {"Rain (mast)": "0.4", "Wind direction (mast)": "90", "Wind (mast)": "unknown"},
            partial(send, broker, "leafwatch/house-1/sensor/mast", reading),
        )
        old = {"time": "2020-05-04T12:00:00Z", "level": "none", "progress": 0, "reason": "Dry."}
        send(broker, "leafwatch/house-1/risk/items", old)
        home.wait_for({"Apple scab (items) risk": "unknown"})

        site.configure(mqtt(broker.port, "home_assistant = false"), sensors(site.bus.port))
        with site.running():
            home.wait_until(lambda: not home.entities and not home.devices)


def test_the_phone_hears_of_each_current_alert_once(broker, home_assistant):
    early = alert(0, valid_until=LATER)
    tricky = alert(1, valid_until=LATER, message="{{ 1 + 1 }}")
    send(broker, "leafwatch/a/recent", {"alerts": [early]}, retain=True)
    with home_assistant() as home:
        home.wait_until(lambda: home.notifications)
        for message in [early, tricky, tricky, alert(2), alert(3, time_trusted=False)]:
            send(broker, "leafwatch/a/alert", message)
        home.wait_until(lambda: len(home.notifications) >= 3)
        assert home.notifications == [
            "a: Alert 0.",
            "a: {{ 1 + 1 }}",
            "a: Alert 3. (The node's clock was not set: this may be old.)",
        ]
    send(
        broker,
        "leafwatch/a/recent",
        {"alerts": [early, tricky, alert(2), alert(4, valid_until=LATER)]},
        retain=True,
    )
    with home_assistant() as home:
        home.wait_until(lambda: home.notifications)
        assert home.notifications == ["a: Alert 4."]
