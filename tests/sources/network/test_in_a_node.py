"""Against a real Mosquitto."""

import json
import threading
import time
from functools import partial

import pytest

from leafwatch.base.errors import InputError
from leafwatch.config.root import load_config
from leafwatch.node.node import Node
from leafwatch.node.timeline import NodeTime
from leafwatch.sources.network import source
from tests.broker import Mosquitto, Subscriber
from tests.site import SCAB, mqtt, records
from tests.sources.network import devices
from tests.sources.network.rig import publish, reading_after, sensor_table
from tests.waiting import wait_until

TUNNEL = sensor_table("tunnel", devices.zigbee2mqtt)


def report(site, node, broker, c, rh):
    messages = devices.zigbee2mqtt(site.clock.wall_s(), c, rh)
    return reading_after(node, "tunnel", partial(publish, broker, messages))


def faults(node):
    return {key: str(fault.reason) for key, fault in node.status.current.faults.items() if "sensor" in key}


def test_a_slow_sensor_leaves_no_gap_and_a_dead_one_is_unknown(site, broker):
    site.configure(mqtt(broker.port), TUNNEL, SCAB)
    publish(broker, devices.zigbee2mqtt(site.clock.wall_s() - 86400, 30, 30), retain=True)
    with Subscriber(broker.port) as subscriber, site.running() as node:
        for rh in (60, 61, 62):
            assert report(site, node, broker, 14, rh) == {"air_temp_c": 14, "rh_pct": rh}
            site.wait(hours=2)
        site.wait(minutes=1)
        assert [round(hour["rh_pct"]) for hour in records(node, "hour")] == [60, 60, 61, 61, 62, 62]
        assert not faults(node) and node.status.current.block().risks["apple-scab"].level != "unknown"
        site.wait(hours=3)
        assert node.status.current.block().risks["apple-scab"].level == "unknown"
        assert len(records(node, "alert", subject="sensor/tunnel")) == 1
        wait_until(lambda: any(each["rh_pct"] == 62 for each in subscriber.json("sensor/tunnel")))
        assert {each["rh_pct"] for each in subscriber.json("sensor/tunnel")} <= {60, 61, 62}


@pytest.mark.parametrize(
    ("setting", "latitude", "numbers", "believed"),
    [
        ("field", 44, [28, 33, 27, 36], []),
        ("field", 44, [33, 28, 36], []),
        ("field", 44, [24, 16, 25], [16, 25]),
        ("field", -44, [28, 33], []),
        ("field", 8, [28, 33], [28, 33]),
        ("greenhouse", 44, [28, 33], [28, 33]),
    ],
)
def test_a_bare_number_that_may_be_a_frost_in_fahrenheit_is_left_out(
    site, broker, setting, latitude, numbers, believed
):
    place = f'setting = "{setting}"\nlatitude = {latitude}\nlongitude = 0'
    shed = sensor_table("shed", profile="mqtt", topic="shed", values={"air_temp_c": "@"})
    # The barometer shares the connection, so its reading shows that the temperature has arrived.
    barometer = sensor_table("barometer", profile="mqtt", topic="hpa", values={"pressure_hpa": "@"})
    site.configure(mqtt(broker.port), shed, barometer, SCAB, node=place)
    with site.running() as node:
        read = []
        for turn, number in enumerate(numbers):
            messages = [("shed", str(number)), ("hpa", str(1000 + turn))]
            reading_after(node, "barometer", partial(publish, broker, messages))
            site.wait(minutes=20)
            read += reading.values.values() if (reading := node.status.current.readings.get("shed")) else ()
        assert read == believed
        assert ("set fahrenheit = true" in faults(node).get("sensor/shed", "")) == (not believed)


def test_another_broker_that_goes_away_is_one_fault_and_is_found_again(site, tmp_path):
    with Mosquitto(tmp_path) as other:
        where = {"host": "127.0.0.1", "port": other.port}
        site.configure(
            *(sensor_table(name, devices.zigbee2mqtt, broker=where) for name in ("tunnel", "twin"))
        )
        with site.running() as node:
            report(site, node, other, 14, 60)
            other.stop()
            wait_until(lambda: site.wait(minutes=1) or faults(node))
            site.wait(hours=3)
            assert list(faults(node)) == [f"sensors/127.0.0.1:{other.port}"]
            other.start()
            site.wait(minutes=2)
            assert not faults(node)
            assert report(site, node, other, 14, 61)["rh_pct"] == 61


@pytest.fixture
def doctor(site, leafwatch):
    def examine(*sections):
        lines = leafwatch("doctor", "--json", "--config", site.configure(*sections, SCAB)).stdout.splitlines()
        return {each["part"]: (each["status"], each["message"]) for each in map(json.loads, lines)}

    return examine


@pytest.fixture
def chatter(broker):
    """Publishes its messages over and over."""
    messages, done = [], threading.Event()

    def talk():
        while not done.wait(0.1):
            messages and publish(broker, list(messages))

    (thread := threading.Thread(target=talk)).start()
    yield messages
    done.set()
    thread.join()


def test_doctor_waits_for_a_quick_sensor_and_explains_a_slow_one(doctor, broker, chatter, monkeypatch):
    monkeypatch.setattr(source, "_BRIEF_WAIT_S", 0.1)
    publish(broker, [("zigbee2mqtt/tunnel", '{"temperature": 14, "humidity": 70}')], retain=True)
    publish(broker, [("tele/tunnel/SENSOR", '{"ENERGY": {"Power": 3}}')], retain=True)
    chatter += devices.esphome(0, 14.3, 92)
    found = doctor(
        mqtt(broker.port),
        TUNNEL,
        sensor_table("shed", devices.esphome),
        sensor_table("plug", devices.tasmota),
    )
    assert found["sensor/shed"] == (
        "ok",
        "Read air temperature 14.3 °C, relative humidity 92 %. "
        "It names no unit, and is read as °C; "
        "set fahrenheit = true if it sends °F, or fahrenheit = false if not.",
    )
    status, message = found["sensor/tunnel"]
    assert (
        status == "warning" and "may take 60 minutes" in message and "not used: air temperature 14" in message
    )
    assert found["sensor/plug"][0] == "fault" and "no value from BME280" in found["sensor/plug"][1]


def test_doctor_doubts_the_clock_of_a_sensor_whose_message_is_late(doctor, broker, chatter, monkeypatch):
    monkeypatch.setattr(NodeTime, "is_trusted", True)
    monkeypatch.setattr(source, "_BRIEF_WAIT_S", 60)
    chatter += devices.chirpstack(time.time() - 720, 14, 92)
    status, message = doctor(mqtt(broker.port), sensor_table("air", devices.chirpstack))["sensor/air"]
    assert status == "warning" and "its clock" in message


def test_a_scan_prints_what_can_be_pasted(site, leafwatch, broker):
    publish(broker, devices.tasmota(0, 14, 92) + devices.chirpstack(0, 12, 80), retain=True)
    printed = leafwatch("sensors", "scan", "--broker", f"127.0.0.1:{broker.port}", "--wait-s", 1.5).stdout
    config = load_config(site.configure(mqtt(broker.port), printed))
    assert {each.name: each.profile for each in config.sensors} == {
        "tunnel": "tasmota",
        "air-1": "dragino-lht65",
    }
    assert "may be old" in printed


@pytest.mark.parametrize(
    ("keys", "cure"),
    [
        ({"profile": "zigbee2mqtt"}, "add its MQTT `topic`"),
        ({"profile": "zigbee2mqtt", "topic": "zigbee2mqtt/+"}, "without \\+ or #"),
        ({"profile": "zigbee", "topic": "a"}, 'did you mean "zigbee2mqtt"'),
        ({"profile": "rtl_433", "topic": "a"}, 'did you mean "rtl-433"'),
        ({"profile": "rtl-433", "topic": "a"}, "match = "),
        ({"profile": "tasmota", "topic": "a", "port": "/dev/ttyUSB0"}, 'unknown key "port"'),
        ({"profile": "tasmota", "topic": "a"}, "name yours, as in chip = "),
        ({"profile": "weewx", "topic": "a", "chip": "AM2301"}, "take it out"),
        ({"profile": "mqtt", "topic": "a"}, "gives nothing"),
        ({"profile": "mqtt", "topic": "a", "values": {"rh_pct": {"unit": "F"}}}, "must be % or fraction"),
        ({"profile": "mqtt", "topic": "a", "values": {"rh_pct": "SHT-1.h"}}, "no JMESPath"),
        ({"profile": "ecowitt", "listen": "0.0.0.0:8199"}, "add the gateway's `passkey`"),
        (
            {"profile": "ecowitt", "listen": "http://x", "passkey": "k"},
            "an address of this computer and a port",
        ),
    ],
)
def test_a_mistake_names_its_place_and_cure(site, keys, cure):
    with pytest.raises(InputError, match=f'(sensors #1|"s").*{cure}'):
        load_config(site.configure(sensor_table("s", **keys)))


def test_a_profile_of_the_users_own_is_found_beside_the_configuration(site):
    (site.folder / "own.toml").write_text(
        'title = "Own"\nprotocol = "JSON"\nevery_s = 30\nvalues.rh_pct = "h"\n'
    )
    (sensor,) = load_config(
        site.configure(mqtt(1883), sensor_table("s", profile="own.toml", topic="a"))
    ).sensors
    assert (sensor.quantities, sensor.every_s) == (["rh_pct"], 30)


def test_without_a_broker_of_its_own_or_the_nodes_a_sensor_is_read_from_this_computers(site):
    config = load_config(site.configure('[[sensors]]\nname = "air"\nprofile = "zigbee2mqtt"\ntopic = "air"'))
    with Node(config) as node:  # not started, so nothing connects
        assert "sensors/localhost:1883" in node.jobs[0].faults
