"""A real node, Mosquitto, and Home Assistant itself, which checks each payload and renders each template."""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from functools import partial
from pathlib import Path

import pytest

from leafwatch.base.quantities import QUANTITIES
from leafwatch.base.reason import Reason
from leafwatch.node.logbook import log_stage
from leafwatch.sim.clock import FastClock
from tests import needs
from tests.broker import free_port
from tests.fleet.support import LATER, alert, notice, run_once, send
from tests.site import NOON, SCAB, blocks, folder_camera, mqtt, sensors

EXAMPLES = Path(__file__).parents[2] / "examples"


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
        self.titles, self.moves = [each["title"] for each in answer["notifications"]], answer["moves"]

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
    (blueprints := folder / "blueprints" / "automation").mkdir(parents=True)
    shutil.copy(EXAMPLES / "vent-blueprint.yaml", blueprints)
    script = Path(__file__).with_name("inside_home_assistant.py")

    @contextmanager
    def running(more=""):
        command = [python, "-I", script, folder, str(broker.port), EXAMPLES / "home-assistant.yaml", more]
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
            assert home.devices == {"house-1": None}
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
            assert home.entities["Apple scab (items) risk"]["reason"] == node.config.words.say(risk.reasons)
            assert float(home.states["Apple scab (items) progress"]) == pytest.approx(100 * risk.progress)
            home.wait_until(lambda: home.entities["Alert"].get("subject") == "rust")
            assert home.entities["Alert"]["event_type"] == "symptom"
            assert max(len(json.dumps(entity)) for entity in home.entities.values()) < 1000, "a photo got in"

            home.ask(press=home.entities["Send a test alert"]["id"])
            home.wait_until(lambda: any("is a test" in each for each in home.notifications))
            assert len(home.notifications) == 1 + len(node.store.records("notice"))

            node.faults.report("camera/Fila ñ. 3", Reason("quoted", text="It gives no verdicts."))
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


def test_each_block_is_a_device_and_its_vent_follows_condensation(site, broker, home_assistant):
    site.clock = FastClock(datetime.now(timezone.utc) - timedelta(hours=1))
    weather = {"air_temp_c": 20.0, "rh_pct": 50.0, "leaf_temp_c": 20.0, "leaf_wet_fraction": 0.0}
    site.weather = lambda _: weather
    crops = '[[crops]]\nname = "tomato"\nblock = "house"\n[[crops]]\nname = "apple"\nblock = "Ribera ñ"\n'
    shared = sensors(site.bus.port).replace("every_s", 'block = ["house", "Ribera ñ"]\nevery_s')
    house = blocks("house") + 'setting = "greenhouse"'
    forecast = f'[weather_forecast]\nservice = "open-meteo"\nurl = "http://127.0.0.1:{free_port()}"'
    place = 'setting = "field"\nlatitude = 46.4\nlongitude = 6.2'
    site.configure(mqtt(broker.port), forecast, house, blocks("Ribera ñ"), shared, crops, node=place)
    inputs = {
        "risk": "binary_sensor.house_house_1_condensation_risk",
        "temperature": "sensor.house_house_1_air_temperature_air",
        **{"vent": "cover.roof", "cold": 8, "warm": 24, "wait": {"seconds": 0}},
    }
    vent = json.dumps([{"use_blueprint": {"path": "vent-blueprint.yaml", "input": inputs}}])
    inside, outside = "house (house-1): ", "Ribera ñ (house-1): "
    with home_assistant(f"automation: {vent}") as home:
        with site.running() as node:

            def change(at_risk, **readings):
                weather.update(readings, leaf_temp_c=readings.get("air_temp_c", weather["air_temp_c"]))
                site.wait(hours=1)
                home.wait_for(
                    {
                        f"{inside}Condensation risk": at_risk,
                        f"{inside}Air temperature (air)": str(weather["air_temp_c"]),
                    },
                    node.journal.sinks[0].publisher.announce,
                )

            change("off")
            assert home.devices == {"house-1": None, inside[:-2]: "house-1", outside[:-2]: "house-1"}
            assert f"{outside}Condensation risk" not in home.states
            change("on", rh_pct=98.0)
            home.wait_until(lambda: 0 < float(home.states[f"{inside}Humidity deficit"]) < 0.5)
            home.wait_until(lambda: home.moves == ["open_cover"])
            change("off", rh_pct=50.0)
            home.wait_until(lambda: home.moves == ["open_cover", "close_cover"])
            change("on", rh_pct=98.0)
            change("on", air_temp_c=7.0)
            home.wait_until(lambda: home.moves == ["open_cover", "close_cover"] * 2)
            change("on", air_temp_c=25.0)
            change("off", rh_pct=50.0)

            log_stage(node.config, node.store, node.timeline.now(), None, "bloom", "apple", "Ribera ñ")
            node.recompute()
            site.wait(hours=1)
            orchard = node.status.current.block("Ribera ñ")
            advice = orchard.assessment.advice["apple-scab"]
            home.wait_for(
                {
                    f"{outside}Apple growth stage": orchard.assessment.growth["apple"].name,
                    f"{outside}Apple scab advice": advice.action,
                    f"{outside}Leaves in the last hour": "off",
                    f"{outside}Infection expected": "unknown",
                }
            )
            assert home.entities[f"{outside}Apple scab advice"]["headline"] == node.config.words.say(
                advice.summary, advice.time
            )
            assert home.moves == ["open_cover", "close_cover"] * 2 + ["open_cover"]

            outlook = {"state": "fresh", "summary": "Rain.", "until": None, "infections": []}
            send(broker, "leafwatch/house-1/outlook/Ribera ñ", outlook)
            home.wait_for({f"{outside}Infection expected": "off"})
            outlook["infections"] = [{"disease": "apple-scab", "time": f"2026-05-0{day}"} for day in (6, 5)]
            send(broker, "leafwatch/house-1/outlook/Ribera ñ", outlook)
            home.wait_for({f"{outside}Infection expected": "on"})
            expected = home.entities[f"{outside}Infection expected"]
            assert (expected["first"], expected["diseases"]) == ("2026-05-05", ["apple-scab"])

        site.configure(mqtt(broker.port), blocks("Ribera ñ"), sensors(site.bus.port), SCAB, node=place)
        with site.running():
            home.wait_until(lambda: home.devices == {"house-1": None, outside[:-2]: "house-1"})
            home.wait_until(lambda: f"{outside}Infection expected" not in home.states)
            assert f"{outside}Apple scab risk" in home.states


def test_the_phone_hears_of_each_current_notice_and_fault_once(broker, home_assistant):
    def fault(number, subject="sensor/air", **changes):
        return alert(number, kind="fault", subject=subject, **{"valid_until": LATER} | changes)

    early, tricky = notice(0), notice(1, message="{{ 1 + 1 }}\n\nMore.")
    infection = alert(1, valid_until=LATER)
    of_older_node = {key: value for key, value in alert(6, valid_until=LATER).items() if key != "block"}
    send(broker, "leafwatch/a/recent", {"alerts": [infection], "notices": [early]}, retain=True)
    with home_assistant() as home:
        home.wait_until(lambda: home.notifications)
        for message in [early, tricky, tricky, notice(2, valid_until=NOON)]:
            send(broker, "leafwatch/a/notice", message)
        for message in [
            infection,
            fault(2, "gap"),
            fault(3, valid_until=NOON),
            fault(4, block="north"),
            fault(5, valid_until=NOON, time_trusted=False, level="none"),
            of_older_node,
        ]:
            send(broker, "leafwatch/a/alert", message)
        home.wait_until(lambda: len(home.notifications) >= 5)
        assert list(zip(home.titles, home.notifications, strict=True)) == [
            ("a: Spray", "Notice 0."),
            ("a: Spray", "{{ 1 + 1 }}\n\nMore."),
            ("a: Fault in north", "Alert 4."),
            ("a: Fault ended", "Alert 5. (The node's clock was not set: this may be old.)"),
            ("a: Infection", "Alert 6."),
        ]
    recent = {"alerts": [infection, fault(4), fault(7)], "notices": [early, tricky, notice(3)]}
    send(broker, "leafwatch/a/recent", recent, retain=True)
    with home_assistant() as home:
        home.wait_until(lambda: len(home.notifications) >= 2)
        assert home.notifications == ["Alert 7.", "Notice 3."]
