import math

import pytest

from leafwatch.base.errors import DeviceError
from leafwatch.sim.sdi12 import Sdi12Bus
from leafwatch.sources.serial.sdi12 import parse_values
from tests.site import SCAB, records
from tests.sources.serial.rig import FAIR_S, HASTY_S, START, Script, minute, profile_file, read_once, sensor
from tests.sources.serial.sdi12_frames import atmos_41, with_crc

THREE = ["air_temp_c", "wind_ms", "rh_pct"]


@pytest.mark.parametrize(
    ("line", "numbers"),
    [
        (b"0+3.14OqZ", [3.14]),
        (b"0+3.14+2.718+1.414Ipz", [3.14, 2.718, 1.414]),
        (b"0+8.8\x45\x7f\x54", [8.8]),
        (b"0+3.15OqZ", None),
    ],
)
def test_published_crcs(line, numbers):
    assert parse_values(line, has_crc=True) == numbers


def test_any_sensor_by_listing_its_values(keep):
    # The sensor promises 25 s, but calls out at once.
    device = keep(Script({b"0MC!": b"00253\r\n0\r\n", b"0D0!": b"0+3.14+2.718+1.414Ipz\r\n"}))
    values = read_once("sdi-12", device.port, values=["air_temp_c", "-", "wind_ms"]).values
    assert values == {"air_temp_c": 3.14, "wind_ms": 1.414}


def test_an_old_sensor_behind_an_adapter_that_wants_line_ends(keep):
    device = keep(Script({b"aR2!\r\n": b"a-1.5+.5+80\r\n"}))
    keys = {"values": THREE, "address": "a", "command": "r2", "crc": False, "crlf": True}
    assert read_once("sdi-12", device.port, **keys).values == {
        "air_temp_c": -1.5,
        "wind_ms": 0.5,
        "rh_pct": 80,
    }


def test_atmos_41_pages_and_units(keep, open_bus):
    station = sensor("atmos-41", keep(atmos_41()).port)
    bus = open_bus(station)
    assert "rain_mm" not in bus.read(station, START).values  # it fell at some unknown earlier time
    assert bus.read(station, minute(1)).values == {
        "solar_wm2": 312,
        "rain_mm": 0.017,
        "wind_ms": 1.25,
        "wind_direction_deg": 271.4,
        "air_temp_c": 22.9,
        "pressure_hpa": 987.6,
        "rh_pct": 51,
    }


def test_an_hour_in_which_an_atmos_41_lost_its_rain_is_not_dry(site, keep):
    weather = {"rain_mm": 0}
    station = keep(Sdi12Bus({"0": "atmos-41"}, weather.copy))
    site.configure(
        f'[[sensors]]\nname = "a"\nprofile = "atmos-41"\nport = "{station.port}"\nevery_s = 1200', SCAB
    )
    with site.running() as node:
        site.wait(hours=2, minutes=10)
        station.unplug()
        site.wait(minutes=20)
        station.plug_in()
        site.wait(hours=1, minutes=40)
        weather["rain_mm"] = math.nan
        site.wait(minutes=20)
        weather["rain_mm"] = 0
        site.wait(minutes=31)
        assert [hour["rain_mm"] for hour in records(node, "hour")] == [None, 0, None, 0, None]


def test_atmos_14_order_and_units(keep):
    replies = {b"0I!": b"013METER   ATM14 201\r\n", b"0MC!": b"00004\r\n"}
    device = keep(Script(replies | {b"0D0!": with_crc(b"0+0.31-4.2+0.694+101.31")}))
    values = read_once("atmos-14", device.port).values
    assert values == {"air_temp_c": -4.2, "rh_pct": 69.4, "pressure_hpa": 1013.1}


def test_a_damaged_page_is_fetched_again_without_a_new_measurement(keep):
    device = keep(atmos_41())
    device.tamper = lambda reply: (
        reply.replace(b"22.9", b"72.9") if device.requests.count(b"0D2!") == 1 else reply
    )
    assert read_once("atmos-41", device.port, timeout_s=FAIR_S).values["air_temp_c"] == 22.9
    assert device.requests.count(b"0CC!") == 1


def test_a_concurrent_measurement_is_left_in_peace_for_its_whole_time(keep):
    devices = keep(Sdi12Bus({"0": "atmos-41", "1": "atmos-14"}))
    for device in devices.devices:
        device.measuring_s = 1
    assert read_once("atmos-41", devices.port).values["rh_pct"] == 60
    assert read_once("atmos-14", devices.port, address=1).values["rh_pct"] == 60


def test_an_error_code_is_no_measurement(keep):
    reading = read_once("atmos-14", keep(Sdi12Bus({"0": "atmos-14"}, lambda: {"rh_pct": math.nan})).port)
    assert list(reading.values) == ["air_temp_c", "pressure_hpa"]
    assert list(reading.problems) == ["rh_pct"]


def test_another_model_is_not_misread(keep):
    with pytest.raises(DeviceError, match=r"ATM41, which the profile atmos-14 would misread"):
        read_once("atmos-14", keep(Sdi12Bus({"0": "atmos-41"})).port)


@pytest.mark.parametrize(
    ("replies", "message"),
    [
        ({b"0MC!": b"00003\r\n", b"0D0!": with_crc(b"0")}, "promised 3 values and gave 0"),
        ({b"0MC!": b"00003\r\n", b"0D0!": with_crc(b"0+1+2+3+4")}, "promised 3 values and gave 4"),
        ({b"0MC!": b"00002\r\n", b"0D0!": with_crc(b"0+1+2")}, "gives 2 values, not 3"),
        ({b"0MC!": b"09993\r\n"}, "needs 999 s"),
    ],
)
def test_a_measurement_that_does_not_add_up(keep, replies, message):
    with pytest.raises(DeviceError, match=message):
        read_once("sdi-12", keep(Script(replies)).port, values=THREE)


def test_silence_names_the_likely_causes(keep):
    with pytest.raises(DeviceError, match=r"does not answer 5MC!.*crc = false"):
        read_once("sdi-12", keep(Sdi12Bus({})).port, values=THREE, address=5, timeout_s=HASTY_S)


def test_a_profile_of_ones_own_is_simulated_and_read(keep, tmp_path):
    own = profile_file(tmp_path, 'protocol="sdi-12"\ncommand="M1"\nvalues.leaf_wetness_pct={at=8, scale=100}')
    devices = keep(Sdi12Bus({"1": own}, lambda: {"leaf_wetness_pct": 42}))
    assert read_once(own, devices.port).values == {"leaf_wetness_pct": 42, "leaf_wet_fraction": 1}
