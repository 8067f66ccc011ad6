import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from leafwatch.cli import main
from leafwatch.config.root import load_config
from leafwatch.sim.modbus import ModbusBus, ModbusDevice
from leafwatch.sim.sdi12 import Sdi12Bus
from tests.sources.serial.rig import FAIR_S, HASTY_S, read_once
from tests.waiting import wait_until

WAIT = ("--timeout-s", FAIR_S)


def lines(result):
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_profiles_are_listed(leafwatch):
    assert "renke-rs-ym      modbus, 4800 baud, address 1" in leafwatch("sensors").stdout
    listed = {line["profile"]: line for line in lines(leafwatch("sensors", "profiles", "--json"))}
    assert listed["sensecap-s700"]["address"] == "20"


def test_scan_finds_devices_at_their_own_baud_rates(leafwatch, keep):
    devices = keep(ModbusBus({1: "renke-rs-ym", 20: "sensecap-s700"}, lambda: {"leaf_wetness_pct": 40}))
    options = ("--addresses", "1,20", "--baud", 4800, "--baud", 9600, *WAIT, "--json")
    leaf, station = lines(leafwatch("sensors", "scan", devices.port, *options))
    assert (leaf["address"], leaf["baud"], station["address"], station["baud"]) == ("1", 4800, "20", 9600)
    assert leaf["profiles"]["renke-rs-ym"]["leaf_wetness_pct"] == 40
    assert list(station["profiles"]) == ["sensecap-s700"]


def test_scan_warns_that_a_wrong_profile_gives_believable_numbers(leafwatch, keep):
    port = keep(ModbusBus({1: "renke-rs-ym"})).port
    output = leafwatch("sensors", "scan", port, "--addresses", 1, "--baud", 4800, *WAIT).stdout
    assert "renke-rs-ym      leaf wetness 0 %, leaf temperature 18 °C, dry" in output
    assert "seeed-s-ym-01    leaf temperature 0 °C" in output
    assert "Several profiles fit" in output


@pytest.fixture
def two_at_address_1(keep):
    devices = keep(ModbusBus({1: "xy-md02"}))
    devices.devices.append(ModbusDevice(1, "xy-md02", lambda: {"air_temp_c": 21}))
    return devices


def test_scan_notices_a_shared_address(leafwatch, two_at_address_1):
    result = leafwatch("sensors", "scan", two_at_address_1.port, "--addresses", 1, "--baud", 9600, *WAIT)
    assert "two devices may share this address" in result.stdout


def test_scan_of_an_empty_bus(leafwatch, keep):
    result = leafwatch(
        "sensors", "scan", keep(ModbusBus({})).port, "--addresses", "1-2", "--timeout-s", HASTY_S
    )
    assert (result.exit_code, "swapping A and B" in result.stderr) == (1, True)


def test_scan_of_sdi12(leafwatch, keep):
    port = keep(Sdi12Bus({"0": "atmos-41", "a": "atmos-14"})).port
    found = lines(
        leafwatch("sensors", "scan", port, "--protocol", "sdi-12", "--addresses", "0,Z-a", "--json")
    )
    assert [(each["address"], *each["profiles"]) for each in found] == [("0", "atmos-41"), ("a", "atmos-14")]


@pytest.mark.parametrize("moves_at_once", [True, False])
def test_set_address(leafwatch, keep, moves_at_once):
    devices = keep(ModbusBus({1: "xy-md02"}))
    devices.echo, devices.devices[0].moves_at_once = True, moves_at_once
    result = leafwatch("sensors", "set-address", devices.port, 7, "--profile", "xy-md02", *WAIT)
    assert ("now answers at address 7" if moves_at_once else "off and on") in result.stdout
    devices.devices[0].power_cycle()
    assert read_once("xy-md02", devices.port, address=7).values["rh_pct"] == 60


def test_set_address_sends_the_published_frame(leafwatch, keep):
    devices, replies = keep(ModbusBus({1: "renke-rs-ym"})), []
    devices.tamper = lambda reply: replies.append(reply) or reply
    leafwatch("sensors", "set-address", devices.port, 2, "--profile", "renke-rs-ym", *WAIT)
    assert bytes.fromhex("01 06 07 D0 00 02 08 86") in replies  # a write's reply repeats it


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((2, "--profile", "xy-md02"), "another device has address 2"),
        ((1, "--profile", "xy-md02"), "are both 1"),
        ((300, "--profile", "xy-md02"), "1 to 247"),
        ((7, "--profile", "seeed-s-ym-01"), "check that the profile"),
        ((7, "--profile", "sensecap-s700"), "use the maker's tool"),
    ],
)
def test_set_address_refuses(leafwatch, keep, arguments, message):
    devices = keep(ModbusBus({1: "xy-md02", 2: "xy-md02"}))
    result = leafwatch("sensors", "set-address", devices.port, *arguments, *WAIT)
    assert (result.exit_code, [device.address for device in devices.devices]) == (1, [1, 2])
    assert message in result.stderr


def test_set_address_does_not_move_two_devices_together(leafwatch, two_at_address_1):
    result = leafwatch("sensors", "set-address", two_at_address_1.port, 7, "--profile", "xy-md02", *WAIT)
    assert "share the address" in result.stderr
    assert [device.address for device in two_at_address_1.devices] == [1, 1]


def test_set_address_of_sdi12(leafwatch, keep):
    devices = keep(Sdi12Bus({"0": "atmos-41", "1": "atmos-14"}))
    taken = leafwatch("sensors", "set-address", devices.port, 1, "--profile", "sdi-12", *WAIT)
    assert "another device has address 1" in taken.stderr
    assert leafwatch("sensors", "set-address", devices.port, "b", "--profile", "sdi-12", *WAIT).exit_code == 0
    assert [device.address for device in devices.devices] == ["b", "1"]


def calibrate(keep, wetness, keys="\n\n"):
    readings = iter(wetness)
    port = keep(ModbusBus({1: "renke-rs-ym"}, lambda: {"leaf_wetness_pct": next(readings)})).port
    options = ["--profile", "renke-rs-ym", "--every-s", "0.001", "--timeout-s", "20"]
    return CliRunner().invoke(main, ["sensors", "calibrate", port, *options], input=keys)


def test_calibration_puts_the_threshold_near_the_dry_end(keep):
    result = calibrate(keep, [3, 4, 3, 3, 3, 20, 44, 44, 45, 44])
    assert result.stdout.endswith("wet_threshold = 12\n")
    assert result.stderr.index("dry") < result.stderr.index("Mist")


@pytest.mark.parametrize("wetness", [[3] * 5 + [4] * 5, [40] * 5 + [3] * 5, [30, 20, 10, 5, 2] + [50] * 5])
def test_calibration_refuses_readings_that_do_not_separate(keep, wetness):
    result = calibrate(keep, wetness)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "too close to tell apart" in result.stderr


def test_calibration_waits_for_the_user(keep):
    assert "Aborted" in calibrate(keep, [3] * 10, keys="\n").stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--profile", "md02"), '--profile: unknown profile "md02"; did you mean "xy-md02"'),
        (("--profile", "xy-md02", "--baud", 5), "--baud: "),
        (("--profile", "xy-md02"), "there is no such port"),
    ],
)
def test_read_names_a_mistake(leafwatch, tmp_path, options, message):
    result = leafwatch("sensors", "read", tmp_path / "port", *options)
    assert result.exit_code == 1
    assert message in result.stderr


def test_simulate_serves_until_it_is_stopped(leafwatch):
    command = [sys.executable, "-m", "leafwatch", "sensors", "simulate", "--profile", "renke-rs-ym", "--wet"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            port = process.stdout.readline().strip()
            result = leafwatch(
                "sensors", "read", port, "--profile", "renke-rs-ym", "--timeout-s", 20, "--json"
            )
        finally:
            process.terminate()
    assert lines(result)[0]["leaf_wet_fraction"] == 1
    assert (process.returncode, Path(port).parent.exists()) == (0, False)


def test_a_whole_bus_can_be_set_up_on_the_simulator(leafwatch):
    command = [sys.executable, "-m", "leafwatch", "sensors", "simulate", "--profile", "renke-rs-ym"]
    with subprocess.Popen([*command, "--also", "xy-md02"], stdout=subprocess.PIPE, text=True) as process:
        port = process.stdout.readline().strip()

        def read(*options):
            return lines(leafwatch("sensors", "read", port, *options, "--timeout-s", 20, "--json"))[0]

        try:
            assert read("--profile", "xy-md02")["rh_pct"] == 60
            assert read("--profile", "renke-rs-ym")["leaf_wet_fraction"] == 0
            process.send_signal(signal.SIGUSR1)
            wait_until(lambda: read("--profile", "renke-rs-ym")["leaf_wet_fraction"] == 1)
        finally:
            process.terminate()


def test_a_scan_prints_tables_that_can_be_pasted(leafwatch, site):
    with ModbusBus({1: "renke-rs-ym", 2: "xy-md02"}) as bus:
        printed = leafwatch("sensors", "scan", bus.port, "--addresses", "1-2", "--baud", 4800, "--baud", 9600)
    sensors = load_config(site.configure(printed.stdout)).sensors
    assert [(each.name, each.profile, each.address) for each in sensors] == [
        ("leaf", "renke-rs-ym", 1),
        ("air", "xy-md02", 2),
    ]
