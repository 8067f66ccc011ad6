"""Faults that people running such nodes have reported. Renumbered USB adapters are in test_adapters.py."""

import json
import os
from pathlib import Path

import pytest
import serial

from leafwatch.base.errors import DeviceError
from leafwatch.sim.davis import VantageConsole
from leafwatch.sim.instruments import simulator_for
from leafwatch.sim.modbus import ModbusBus
from leafwatch.sim.sdi12 import Sdi12Bus
from leafwatch.sources.serial.modbus import Modbus, Request, with_crc
from leafwatch.sources.serial.profile import Profile
from tests.modbus_peer import ModbusPeer
from tests.sources.serial.rig import (
    FAIR_S,
    HASTY_S,
    START,
    Laggard,
    Wire,
    minute,
    profile_file,
    read_once,
    sensor,
    waiting,
)
from tests.sources.serial.sdi12_frames import atmos_41
from tests.waiting import wait_until

ASKED = ["xy-md02", "atmos-14", "davis-vantage"]
EVERY_PROTOCOL = [*ASKED, "phytos-31"]
SIXTEEN_BIT_TEMPERATURES = [
    (name, quantity)
    for name in Profile.shipped()
    for quantity, value in Profile.load(name).values.items()
    if Profile.load(name).protocol == "modbus" and quantity.endswith("_temp_c") and value.size == 2
]


@pytest.fixture
def rig(keep, open_bus):
    def build(profile, conditions=dict):
        device = keep(simulator_for([sensor(profile)], conditions))
        settings = sensor(profile, device.port)
        return device, open_bus(settings), settings

    return build


@pytest.mark.parametrize("profile", EVERY_PROTOCOL)
def test_readings_resume_when_the_port_comes_back_elsewhere(rig, keep, profile):
    device, bus, settings = rig(profile)
    first, old_terminal = bus.read(settings, START).values, os.path.realpath(device.port)
    keep(os.fdopen(os.open(old_terminal, os.O_RDONLY | os.O_NOCTTY)))  # keeps its number taken
    device.unplug()
    for _ in range(2):
        with pytest.raises(DeviceError):
            bus.read(settings, minute(1))
    device.plug_in()
    assert os.path.realpath(device.port) != old_terminal
    assert bus.read(settings, minute(2)).values.items() >= first.items()


def test_a_port_that_is_absent_at_the_start(rig):
    device, bus, settings = rig("xy-md02")
    device.unplug()
    with pytest.raises(DeviceError, match="no such port"):
        bus.read(settings, START)
    device.plug_in()
    assert bus.read(settings, minute(1)).values["rh_pct"] == 60


def test_a_port_that_falls_silent_without_an_error_is_opened_afresh(keep, open_bus, tmp_path):
    wedged, working = keep(ModbusBus({})), keep(ModbusBus({1: "xy-md02"}))
    link = tmp_path / "rs485"
    link.symlink_to(wedged.port)
    air = sensor("xy-md02", link)
    bus = open_bus(air)
    for _ in range(5):
        with pytest.raises(DeviceError, match="does not answer"):
            bus.read(waiting(air, HASTY_S), START)
        link.unlink()
        link.symlink_to(working.port)
    assert bus.read(waiting(air, FAIR_S), START).values["rh_pct"] == 60


@pytest.mark.parametrize("step", ["reset_input_buffer", "write", "read", "apply_settings"])
@pytest.mark.parametrize("profile", ASKED)
def test_a_hang_up_at_any_step_is_a_device_error_and_heals(rig, monkeypatch, profile, step):
    device, bus, settings = rig(profile)
    _, other_bus, other = rig("renke-rs-ym")
    bus.read(settings, START)
    real_step = getattr(serial.Serial, step)

    def hang_up_first(*arguments):
        device.unplug()
        return real_step(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(serial.Serial, step, hang_up_first)
        with pytest.raises(DeviceError, match="the port failed"):
            bus.read(settings, minute(1))
    assert other_bus.read(other, minute(1)).values["leaf_temp_c"] == 18
    device.plug_in()
    assert bus.read(settings, minute(2)).values["rh_pct"] == 60


def test_unplugging_again_and_again_leaks_no_descriptor(rig):
    device, bus, settings = rig("xy-md02")

    def open_after(cycles):
        for _ in range(cycles):
            bus.read(settings, START)
            device.unplug()
            with pytest.raises(DeviceError):
                bus.read(settings, START)
            device.plug_in()
        return len(list(Path("/proc/self/fd").iterdir()))

    assert open_after(1) >= open_after(20)


@pytest.mark.parametrize("profile", ASKED)
def test_an_adapter_that_echoes(rig, profile):
    device, bus, settings = rig(profile)
    device.echo = True
    assert bus.read(settings, START).values["air_temp_c"] == 18
    device.tamper = lambda reply: b""
    with pytest.raises(DeviceError, match=r"does not (answer|wake)"):
        bus.read(waiting(settings, HASTY_S), minute(1))


def test_an_echo_that_has_the_shape_of_a_reply():
    request = Request(4, 3, 0x2B0, 1)
    assert request.frame[:7] == with_crc(bytes.fromhex("04 03 02 B000"))
    byte_by_byte = Wire(lambda echo: echo + with_crc(bytes.fromhex("04 03 02 0012")), [1])
    assert Modbus(byte_by_byte).ask(request, FAIR_S) == (0x12,)


def time_out(bus, settings, laggard):
    with pytest.raises(DeviceError):
        bus.read(waiting(settings, HASTY_S), START)
    wait_until(lambda: len(laggard.held) == 3)


def test_a_late_reply_is_not_another_devices(keep, open_bus):
    devices = keep(ModbusBus({1: "xy-md02", 2: "md02-hundredths"}))
    devices.tamper = laggard = Laggard()
    slow, other = (
        sensor("xy-md02", devices.port, name="slow"),
        sensor("md02-hundredths", devices.port, address=2),
    )
    bus = open_bus(slow, other)
    time_out(bus, slow, laggard)
    laggard.is_holding = False
    assert bus.read(other, START).values == {"air_temp_c": 18, "rh_pct": 60}


def test_a_late_reply_is_not_another_registers(keep, open_bus, tmp_path):
    """Two channels of one device, whose replies look alike. The device runs three replies behind."""
    channel = 'protocol="modbus"\nvalues.{}={{at={}}}'.format
    whole = profile_file(tmp_path, channel("air_temp_c", 0) + "\nvalues.wind_ms={at=1}\nvalues.rh_pct={at=9}")
    devices = keep(ModbusBus({1: whole}))
    temperature, humidity = (
        sensor(profile_file(tmp_path, channel(name, at), name), devices.port, name=name)
        for name, at in (("air_temp_c", 0), ("rh_pct", 9))
    )
    devices.tamper = laggard = Laggard()
    bus = open_bus(temperature, humidity)
    time_out(bus, temperature, laggard)
    devices.tamper = lambda reply: (laggard.held.append(reply), laggard.held.pop(0))[1]
    with pytest.raises(DeviceError):
        bus.read(waiting(humidity, FAIR_S), START)
    devices.tamper, laggard.is_holding = laggard, False
    assert bus.read(waiting(humidity, FAIR_S), START).values == {"rh_pct": 60}
    assert bus.read(waiting(temperature, FAIR_S), START).values == {"air_temp_c": 18}


@pytest.mark.parametrize("arrives", ["between polls", "during the next poll"])
def test_a_late_reply_is_not_the_next_polls(rig, arrives):
    weather = {"air_temp_c": 11}
    device, bus, settings = rig("xy-md02", weather.copy)
    device.tamper = laggard = Laggard()
    time_out(bus, settings, laggard)
    weather["air_temp_c"], laggard.is_holding = 12, False
    if arrives == "between polls":
        device.reply(b"")
    assert bus.read(waiting(settings, FAIR_S), minute(1)).values["air_temp_c"] == 12


def test_late_replies_that_trickle_in_ahead_of_the_fresh_one():
    request, old, fresh = Request(1, 3, 0, 1), with_crc(b"\1\3\2\0\x0b"), with_crc(b"\1\3\2\0\x0c")
    answers = iter([b"", b"", b"", 3 * old + fresh])
    modbus = Modbus(Wire(lambda _: next(answers), [1]))
    with pytest.raises(DeviceError):
        modbus.ask(request, FAIR_S)
    assert modbus.ask(request, FAIR_S) == (12,)


def test_a_late_sdi12_page_is_not_the_next_page(keep):
    device, held = keep(atmos_41()), []

    def fall_one_reply_behind_at_the_first_page(reply):
        if b"0D0!" not in device.requests:
            return reply
        held.append(reply)
        return held.pop(0) if len(held) > 1 else b""

    device.tamper = fall_one_reply_behind_at_the_first_page
    values = read_once("atmos-41", device.port, timeout_s=FAIR_S).values
    assert (values["wind_ms"], values["air_temp_c"], values["rh_pct"]) == (1.25, 22.9, 51)


@pytest.mark.parametrize(("raw", "steps"), [(0xFFFF, -1), (0xFF33, -205)])
@pytest.mark.parametrize(("profile", "quantity"), SIXTEEN_BIT_TEMPERATURES)
def test_frost_in_every_16_bit_profile(keep, profile, quantity, raw, steps):
    peer = keep(ModbusPeer([1]))
    peer.set(1, 0, raw, raw, raw)
    reading = read_once(profile, peer.port)
    scale = 0.01 if profile in ("seeed-s-ym-01", "md02-hundredths") else 0.1
    assert reading.values == {
        quantity: pytest.approx(steps * scale)
    }  # as a percentage, the same bits are refused
    assert len(reading.problems) == 1


@pytest.mark.parametrize(
    ("simulator", "profile"),
    [
        (lambda weather: ModbusBus({20: "sensecap-s700"}, weather), "sensecap-s700"),
        (lambda weather: Sdi12Bus({"0": "atmos-41"}, weather), "atmos-41"),
        (VantageConsole, "davis-vantage"),
    ],
)
def test_deep_frost_from_the_stations(keep, simulator, profile):
    device = keep(simulator(lambda: {"air_temp_c": -25}))
    assert read_once(profile, device.port).values["air_temp_c"] == -25


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("profile", ["sensecap-s700", "davis-vantage"])
@pytest.mark.parametrize(
    ("totals", "rain"),
    [([1588, 0, 1588], [None, 0, 0]), ([12, 0, 0.2, 0.4], [None, 0, 0.2, 0.2]), ([12, 12.4], [None, 0.4])],
)
def test_rain_totals_that_glitch_or_reset(rig, open_bus, profile, totals, rain, restarts):
    weather, fallen = {}, []
    _, bus, station = rig(profile, weather.copy)
    for number, total in enumerate(totals):
        weather["rain_total_mm"] = total
        fallen.append(bus.read(station, minute(number)).values.get("rain_mm"))
        if restarts:
            bus.close()
            bus = open_bus(station, memory={station.name: json.loads(json.dumps(bus.memory(station)))})
    assert fallen == rain
