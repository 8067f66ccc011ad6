"""A whole node never says that all is well once its only air sensor fails, or while its clock is unset."""

import json
from functools import partial

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st
from paho.mqtt import client as paho

from leafwatch.records.hour import HOUR
from leafwatch.sim.weather import synthetic_weather
from tests.site import NOON, SCAB, Site, mqtt, sensors
from tests.sources.network import devices
from tests.sources.network.rig import reading_after, sensor_table


def undated_zigbee(at_s, c, rh):
    return [("zigbee2mqtt/tunnel", json.dumps({"temperature": c, "humidity": rh, "linkquality": at_s % 251}))]


AS_CONFIGURED = {undated_zigbee: devices.zigbee2mqtt}
# What a failed sensor sends, from the true air and its last sound reading; and the hours until that shows.
FAILURES = {
    "a tenth": (lambda air, _: (air[0], air[1] / 10), 0),
    "a fraction": (lambda air, _: (air[0], air[1] / 100), 0),
    "ten times": (lambda air, _: (air[0], air[1] * 10), 0),
    "fahrenheit": (lambda air, _: (devices.fahrenheit(air[0]), air[1]), 0),
    "silent": (lambda *_: None, 5),
    "frozen": (lambda _, last: last, 7),
    "humidity frozen": (lambda air, last: (air[0], last[1]), 9),
}
SCALES = ["a tenth", "a fraction", "ten times", "fahrenheit"]
CASES = [
    *(
        (device, failure)
        for device in (devices.zigbee2mqtt, undated_zigbee, devices.statestream)
        for failure in FAILURES
    ),
    *(
        (device, failure)
        for device in (devices.esphome, devices.shelly_gen1)
        for failure in [*SCALES, "silent"]
    ),
]


@pytest.fixture
def send(broker):
    client = paho.Client(paho.CallbackAPIVersion.VERSION2)
    client.connect("127.0.0.1", broker.port, keepalive=0)
    yield lambda messages: [client.publish(*each) for each in messages]
    client.disconnect()


def dry_air(site):
    weather = synthetic_weather(site.clock.now(), wet_every_days=10**7)
    return weather["air_temp_c"], weather["rh_pct"]


def is_calm(node):
    block = node.status.current.block()
    return (
        block.risks["apple-scab"].level in ("none", "low")
        or block.assessment.advice["apple-scab"].action == "none"
    )


@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@example(case=(devices.zigbee2mqtt, "a tenth"), sound_hours=0)
@example(case=(devices.esphome, "fahrenheit"), sound_hours=0)
@example(case=(undated_zigbee, "frozen"), sound_hours=3)
@example(case=(devices.statestream, "humidity frozen"), sound_hours=3)
@given(case=st.sampled_from(CASES), sound_hours=st.integers(2, 9))
def test_a_blind_node_is_never_calm(tmp_path_factory, broker, send, case, sound_hours):
    (device, failure), site = case, Site(tmp_path_factory.mktemp("site"))
    spoil, believed_hours = FAILURES[failure]
    # The barometer shares the connection, so its reading shows that all before it has arrived.
    barometer = sensor_table("barometer", profile="mqtt", topic="hpa", values={"pressure_hpa": "@"})
    site.configure(mqtt(broker.port), sensor_table("air", AS_CONFIGURED.get(device, device)), barometer, SCAB)
    with site.bus, site.running() as node:
        last, half_hours = dry_air(site), range(-2 * sound_hours, 2 * believed_hours + 8)
        for turn in half_hours:
            if turn < 0:
                last = dry_air(site)
            air = last if turn < 0 else spoil(dry_air(site), last)
            messages = [*(device(site.clock.wall_s(), *air) if air else ()), ("hpa", str(1000 + turn))]
            reading_after(node, "barometer", partial(send, messages))
            site.wait(minutes=1)
            if turn == -1:
                assert is_calm(node) and "sensor/air" not in node.status.current.faults
            elif turn >= 2 * believed_hours:
                assert not is_calm(node), turn
            site.wait(minutes=29)
        site.wait(hours=10 if failure == "silent" else 0)
        assert "sensor/air" in node.status.current.faults


@settings(max_examples=8, phases=[Phase.generate])
@given(
    ran_min=st.integers(70, 300),
    off_h=st.integers(3, 100),
    behind_h=st.sampled_from([0, 1, 24 * 365 * 50]),
    unset_min=st.lists(st.integers(0, 70), min_size=1, max_size=2),
)
def test_a_boot_is_never_calm_before_the_clock_is_set(tmp_path_factory, ran_min, off_h, behind_h, unset_min):
    site = Site(tmp_path_factory.mktemp("boot"))
    site.weather = lambda _: synthetic_weather(NOON)
    with site.bus:
        site.configure(sensors(site.bus.port), SCAB)
        with site.running() as node:
            site.wait(minutes=ran_min)
            assert is_calm(node)
        last = site.clock.now()
        for minutes in unset_min:
            with site.running(last - behind_h * HOUR, is_set=False) as node:
                for _ in range(0, minutes + 1, 10):
                    assert not is_calm(node)
                    site.wait(minutes=10)
        with site.running(last, is_set=False) as node:
            site.clock.set_to(last + off_h * HOUR)
            site.wait(minutes=1)
            assert not is_calm(node)  # the hours without power are still unknown
