from binascii import crc_hqx

import pytest

from leafwatch.base.errors import DeviceError
from leafwatch.sim.davis import VantageConsole
from leafwatch.sources.serial.davis import find_loop
from tests.sources.serial.rig import FAIR_S, HASTY_S, Script, minute, read_once, sensor

# Packets of real consoles, published with the tests of PyWeather and PyVantagePro.
FAIR_WEATHER = bytes.fromhex(
    "4c4f4f14003e032175da0239d10204056301ffffffffffffffffffffffffffffff4effffffffffffff0000ffff7f0000ffff"
    "000000000000000000000000ffffffffffffff0000000000000000000000000000000000002703064b26023e070a0d1163"
)
NO_OUTDOOR_UNIT = bytes.fromhex(
    "4C4F4FC4006802547B52031EFF7FFFFFFF7FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF7F0000FFFF"
    "000000003C03000000000000FFFFFFFFFFFFFF0000000000000000000000000000000000008C00060C610183070A0D2A3C"
)


def with_crc(content):
    return content + crc_hqx(content, 0).to_bytes(2, "big")


def console(packet, setup=b"\x10"):
    return Script({b"\n": b"\n\r", b"EEBRD 2B 1\n": b"\x06" + with_crc(setup), b"LOOP 1\n": b"\x06" + packet})


def edited(changes):
    return with_crc(bytes(changes.get(at, byte) for at, byte in enumerate(FAIR_WEATHER[:-2])))


def test_a_published_packet(keep):
    reading = read_once("davis-vantage", keep(console(FAIR_WEATHER)).port)
    assert reading.values == pytest.approx(
        {
            "pressure_hpa": 1015.41,
            "air_temp_c": 22.28,
            "wind_ms": 1.79,
            "wind_direction_deg": 355,
            "rh_pct": 78,
        },
        abs=0.005,
    )
    assert list(reading.problems) == ["leaf_wetness_pct"]  # no leaf sensor is not a dry leaf


def test_a_published_packet_without_outdoor_readings(keep):
    reading = read_once("davis-vantage", keep(console(NO_OUTDOOR_UNIT)).port, ignore=["leaf_wetness_pct"])
    assert list(reading.values) == ["pressure_hpa"]
    assert set(reading.problems) == {"air_temp_c", "rh_pct", "wind_ms"}


def test_two_leaf_sensors_and_the_customary_threshold(keep):
    port = keep(console(edited({29: 90 + 50, 30: 90 + 23, 66: 8, 67: 7}))).port
    first, second = (read_once(profile, port).values for profile in ("davis-vantage", "davis-leaf-2"))
    assert (first["leaf_temp_c"], first["leaf_wet_fraction"]) == (10, 1)
    assert second == {"leaf_temp_c": -5, "leaf_wetness_pct": 46.6667, "leaf_wet_fraction": 0}


def test_line_ends_inside_a_packet_are_data(keep):
    port = keep(console(edited({14: 0x0A, 15: 0x0D}))).port
    assert read_once("davis-vantage", port).values["wind_ms"] == 4.4704


def test_a_loop2_packet_is_not_taken_for_a_loop():
    assert find_loop(edited({4: 1})) is None


@pytest.mark.parametrize(("setup", "rain_mm"), [(b"\x08", 0.762), (b"\x18", 0.6), (b"\x28", 0.3)])
def test_the_console_says_how_much_a_click_is(keep, open_bus, setup, rain_mm):
    device = keep(console(edited({50: 10}), setup))
    station = sensor("davis-vantage", device.port)
    bus = open_bus(station)
    bus.read(station, minute(0))
    device.replies[b"LOOP 1\n"] = b"\x06" + edited({50: 13})
    assert bus.read(station, minute(1)).values["rain_mm"] == rain_mm


def test_a_sleeping_console_is_woken_again(keep):
    device = keep(console(FAIR_WEATHER))
    device.tamper = lambda reply: reply if len(device.requests) > 1 else b""
    assert read_once("davis-vantage", device.port, timeout_s=FAIR_S).values["rh_pct"] == 78


def test_a_console_at_another_baud_rate(keep):
    with pytest.raises(DeviceError, match="does not wake; check its power and baud rate"):
        read_once("davis-vantage", keep(VantageConsole()).port, baud=9600, timeout_s=HASTY_S)
