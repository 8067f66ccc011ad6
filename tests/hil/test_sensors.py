"""What every configured sensor must do. These tests only read: they change no setting of a device."""

import time
from contextlib import ExitStack, closing
from datetime import datetime, timezone

import pytest

from leafwatch.sim.instruments import simulator_for
from leafwatch.sources.sensor import quantity_of
from leafwatch.sources.serial.bus import Bus, group_by_port
from leafwatch.sources.serial.settings import SensorSettings

SIMULATED = [
    {"port": "rs485", "profile": "renke-rs-ym"},
    {"port": "rs485", "profile": "seeed-s-ym-01", "address": 2},
    {"port": "rs485", "profile": "xy-md02", "address": 3},
    {"port": "rs485", "profile": "md02-hundredths", "address": 4},
    {"port": "rs485", "profile": "sensecap-s700"},
    {"port": "sdi-12", "profile": "atmos-41"},
    {"port": "sdi-12", "profile": "atmos-14", "address": 1},
    {"port": "console", "profile": "davis-vantage"},
    {"port": "board", "profile": "phytos-31"},
]
ROUNDS = 5
# A leaf in the sun runs warmer than the air, but a wrong scale or order is further off than this.
LARGEST_SPREAD = {"air_temp_c": 10, "leaf_temp_c": 20, "rh_pct": 30, "pressure_hpa": 200}


@pytest.fixture(scope="module")
def groups(hil_config):
    """The sensors on each port."""
    if hil_config:
        if not (serial := [each for each in hil_config.sensors if isinstance(each, SensorSettings)]):
            pytest.skip("this node has no serial sensors")
        yield group_by_port(serial)
        return
    planned = [SensorSettings(name=keys["profile"], timeout_s=20, **keys) for keys in SIMULATED]
    with ExitStack() as stack:
        simulated = [(group, stack.enter_context(simulator_for(group))) for group in group_by_port(planned)]
        yield [
            [each.model_copy(update={"port": device.port}) for each in group] for group, device in simulated
        ]


def read(bus, sensor):
    return bus.read(sensor, datetime.now(timezone.utc))


@pytest.fixture(scope="module")
def readings(groups, hil_config):
    """Each sensor with its readings, taken in turn with the others on its port."""
    taken = []
    for group in groups:
        with closing(Bus(group)) as bus:
            rounds = []
            for _ in range(ROUNDS):
                rounds.append([read(bus, sensor) for sensor in group])
                time.sleep(2 if hil_config else 0)
        taken += zip(group, zip(*rounds, strict=True), strict=True)
    return taken


def test_every_reading_passes_the_checks(readings):
    assert {sensor.name: each.problems for sensor, taken in readings for each in taken if each.problems} == {}


def test_every_sensor_gives_what_its_profile_promises(readings):
    for sensor, taken in readings:
        optional = {quantity_of(name) for name, is_optional in sensor.is_optional.items() if is_optional}
        assert set(sensor.quantities) - optional <= taken[-1].values.keys(), sensor.name


def test_sensors_agree_with_each_other(readings):
    for quantity, largest in LARGEST_SPREAD.items():
        values = {
            sensor.name: taken[-1].values[quantity]
            for sensor, taken in readings
            if quantity in taken[-1].values
        }
        assert not values or max(values.values()) - min(values.values()) <= largest, (quantity, values)


def test_a_restart_finds_the_adapter_and_carries_on_counting_rain(groups):
    for group in groups:
        with closing(Bus(group)) as bus:
            for sensor in group:
                read(bus, sensor)
            memory = {sensor.name: bus.memory(sensor) for sensor in group}
        with closing(Bus(group, memory)) as bus:
            for sensor in group:
                values = read(bus, sensor).values
                assert values, sensor.name
                assert ("rain_mm" in values) == ("rain_mm" in sensor.quantities), sensor.name
