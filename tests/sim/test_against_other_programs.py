"""The simulators, read by programs that we did not write."""

import re
import subprocess

import pytest

from leafwatch.sim.davis import VantageConsole
from leafwatch.sim.modbus import ModbusBus
from tests import needs

WEATHER = {
    "air_temp_c": -5,
    "rh_pct": 87,
    "leaf_temp_c": -10,
    "leaf_wetness_pct": 60,
    "rain_total_mm": 2.4,
    "wind_ms": 4.4704,
    "wind_direction_deg": 270,
    "solar_wm2": 312,
    "pressure_hpa": 1015.92,
}
PROFILES = {1: "renke-rs-ym", 2: "seeed-s-ym-01", 3: "xy-md02", 20: "sensecap-s700"}


def mbpoll(port, options, *written):
    command = [needs.program("mbpoll"), "-m", "rtu", "-P", "none", "-0", "-1", "-o", "10", *options.split()]
    return subprocess.run([*command, port, *written], capture_output=True, text=True, timeout=60)


def polled(result):
    # mbpoll adds the signed value in brackets where it differs.
    rows = re.findall(r"^\[\d+\]:\s+(-?\d+)(?: \((-\d+)\))?", result.stdout, re.MULTILINE)
    return [int(signed or plain) for plain, signed in rows]


@pytest.mark.parametrize(
    ("options", "numbers"),
    [
        ("-b 4800 -a 1 -t 4 -r 0 -c 2", [600, -100]),
        ("-b 9600 -a 2 -t 4 -r 0 -c 2", [-1000, 6000]),
        ("-b 9600 -a 3 -t 3 -r 1 -c 2", [-50, 870]),
        (
            "-b 9600 -a 20 -t 3:int -B -r 0 -c 11",
            [-5000, 87000, 101592000, 0, 0, 0, 270000, 0, 0, 4470, 2400],
        ),
    ],
)
def test_mbpoll_reads_the_modbus_devices(options, numbers):
    with ModbusBus(PROFILES, WEATHER.copy) as bus:
        assert polled(mbpoll(bus.port, options)) == numbers


def test_mbpoll_sets_an_address_and_understands_a_refusal():
    with ModbusBus(PROFILES, WEATHER.copy) as bus:
        assert mbpoll(bus.port, "-b 9600 -a 3 -t 4 -r 257", "9").returncode == 0
        assert polled(mbpoll(bus.port, "-b 9600 -a 9 -t 3 -r 2")) == [870]
        assert "Illegal data address" in mbpoll(bus.port, "-b 9600 -a 9 -t 3 -r 50").stderr


def test_weewx_reads_the_vantage_console():
    vantage = needs.library("weewx.drivers.vantage")
    with VantageConsole(WEATHER.copy, click_mm=0.2) as console:
        client = vantage.Vantage(connection_type="serial", port=console.port, iss_id=1, timeout=20)
        try:
            packets = list(client.genDavisLoopPackets(2))
        finally:
            client.closePort()
    expected = {
        "outTemp": 23,
        "outHumidity": 87,
        "leafTemp1": 14,
        "leafWet1": 9,
        "dayRain": 2.4 / 25.4,
        "windSpeed": 10,
        "windDir": 270,
        "radiation": 312,
        "barometer": 30,
    }
    assert [{key: packet[key] for key in expected} for packet in packets] == [
        pytest.approx(expected, 1e-4)
    ] * 2
    assert packets[0].get("leafWet2") is None
