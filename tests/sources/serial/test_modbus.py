import struct

import pytest

from leafwatch.base.errors import DeviceError
from leafwatch.sim.modbus import ModbusBus
from leafwatch.sources.serial.modbus import with_crc
from tests.modbus_peer import ModbusPeer
from tests.sources.serial.rig import FAIR_S, HASTY_S, START, Script, minute, profile_file, read_once, sensor

S700_BODY = "04 40 00007080 00009510 06079440" + "00" * 44 + "00006A7C 00000000"
S700_VALUES = {
    "air_temp_c": 28.8,
    "rh_pct": 38.16,
    "pressure_hpa": 1011.6,
    "wind_direction_deg": 0,
    "wind_ms": 0,
}
ASK_UNIT = with_crc(bytes.fromhex("01 03 0020 0001"))


def script(request, reply):
    return Script({bytes.fromhex(request): bytes.fromhex(reply)})


@pytest.mark.parametrize(
    ("profile", "address", "asked", "reply", "values"),
    [
        (
            "renke-rs-ym",
            None,
            "01 03 00 00 00 02 C4 0B",
            "01 03 04 02 92 FF 9B 5A 3D",
            {"leaf_wetness_pct": 65.8, "leaf_temp_c": -10.1, "leaf_wet_fraction": 1},
        ),
        (
            "xy-md02",
            None,
            "01 04 00 01 00 02 20 0B",
            "01 04 04 01 31 02 22 2A CE",
            {"air_temp_c": 30.5, "rh_pct": 54.6},
        ),
        ("sensecap-s700", None, "14 04 00 00 00 20 F3 17", f"14 {S700_BODY} 7F B2", S700_VALUES),
        ("sensecap-s700", 0x26, "26 04 00 00 00 20 F7 05", f"26 {S700_BODY} 99 09", S700_VALUES),
    ],
)
def test_published_frames(keep, profile, address, asked, reply, values):
    reading = read_once(profile, keep(script(asked, reply)).port, address=address)
    assert (reading.values, reading.problems) == (values, {})


@pytest.mark.parametrize(
    ("reply", "celsius"), [("01 04 04 00 00 6E 8C D6 41", 28.3), ("01 04 04 FF FF FC 18 BA AA", -1)]
)
def test_published_32_bit_frames_through_a_profile_of_ones_own(keep, tmp_path, reply, celsius):
    own = profile_file(
        tmp_path, 'protocol="modbus"\nfunction=4\nvalues.air_temp_c={at=0, type="int32", scale=0.001}'
    )
    device = keep(script("01 04 00 00 00 02 71 CB", reply))
    assert read_once(own, device.port).values == {"air_temp_c": celsius}


def test_a_misprinted_crc_is_refused(keep):
    device = keep(script("14 04 00 00 00 20 F3 17", f"14 {S700_BODY} 99 09"))
    with pytest.raises(DeviceError, match="garbled"):
        read_once("sensecap-s700", device.port, timeout_s=FAIR_S)


def test_an_exception_reply_points_at_the_profile(keep):
    device = keep(script("01 03 00 00 00 02 C4 0B", "01 83 02 C0 F1"))
    with pytest.raises(DeviceError, match=r"refuses to give register.*profile"):
        read_once("renke-rs-ym", device.port)


@pytest.mark.parametrize(
    ("unit_reply", "celsius"),
    [("01 03 02 0000", -2), ("01 03 02 0001", -18.8889), ("01 83 02", -2), (None, -2)],
    ids=["celsius", "fahrenheit", "refused", "ignored"],
)
def test_a_seeed_sensor_is_asked_for_its_unit(keep, unit_reply, celsius):
    device = keep(script("01 03 00 00 00 02 C4 0B", "01 03 04 FF 38 13 88 46 BC"))
    device.replies[ASK_UNIT] = with_crc(bytes.fromhex(unit_reply)) if unit_reply else b""
    values = read_once("seeed-s-ym-01", device.port, timeout_s=FAIR_S).values
    assert values == {"leaf_temp_c": celsius, "leaf_wetness_pct": 50, "leaf_wet_fraction": 1}


def test_several_devices_on_a_pymodbus_server(keep, open_bus):
    peer = keep(ModbusPeer([1, 2, 3, 20]))
    peer.set(1, 0, 658, -101)
    peer.set(2, 1, 305, 546)
    peer.set(3, 0, -200, 1000)
    peer.set(20, 0, -1, -1000, 0, 38160, 0x0607, 0x9440)
    addresses = {"renke-rs-ym": 1, "xy-md02": 2, "seeed-s-ym-01": 3, "sensecap-s700": 20}
    sensors = [sensor(name, peer.port, name=name, address=at) for name, at in addresses.items()]
    bus = open_bus(*sensors)
    assert [bus.read(each, START).values for each in sensors] == [
        {"leaf_wetness_pct": 65.8, "leaf_temp_c": -10.1, "leaf_wet_fraction": 1},
        {"air_temp_c": 30.5, "rh_pct": 54.6},
        {"leaf_temp_c": -2, "leaf_wetness_pct": 10, "leaf_wet_fraction": 0},
        S700_VALUES | {"air_temp_c": -1},
    ]
    peer.set(20, 0x14, 0, 1200)
    assert bus.read(sensors[3], minute(1)).values["rain_mm"] == 1.2


def test_floats_word_order_and_scattered_registers(keep, tmp_path):
    own = profile_file(
        tmp_path,
        """protocol = "modbus"
        [values]
        air_temp_c = { at = 2, type = "float32" }
        rh_pct = { at = 40, type = "float32", low_word_first = true }
        wind_ms = { at = 42, type = "uint16", missing = [0xFFFF] }""",
    )
    peer = keep(ModbusPeer([1]))
    peer.set(1, 2, *struct.unpack(">2H", struct.pack(">f", -3.25)))
    peer.set(1, 40, *struct.unpack("<2H", struct.pack("<f", 71.5)), 0xFFFF)
    reading = read_once(own, peer.port)
    assert reading.values == {"air_temp_c": -3.25, "rh_pct": 71.5}
    assert list(reading.problems) == ["wind_ms"]


def test_each_sensor_is_spoken_to_at_its_own_baud_rate(keep, open_bus):
    port = keep(ModbusBus({1: "renke-rs-ym", 2: "xy-md02"})).port
    leaf, air = sensor("renke-rs-ym", port, name="leaf"), sensor("xy-md02", port, address=2)
    bus = open_bus(leaf, air)
    assert [len(bus.read(each, START).values) for each in (leaf, air, leaf)] == [3, 2, 3]
    with pytest.raises(DeviceError, match=r"address 1 does not answer.*sensors scan"):
        bus.read(sensor("renke-rs-ym", port, name="leaf", baud=9600, timeout_s=HASTY_S), START)


def test_a_damaged_reply_is_asked_for_again(keep):
    devices = keep(ModbusBus({1: "xy-md02"}))
    damage = [lambda reply: reply[:4] + b"\x55" + reply[5:]]
    devices.tamper = lambda reply: damage.pop()(reply) if damage else b"\x00" + reply + b"\xff"
    assert read_once("xy-md02", devices.port, timeout_s=FAIR_S).values == {"air_temp_c": 18, "rh_pct": 60}


def test_a_second_program_is_kept_off_the_port(keep, open_bus):
    port = keep(ModbusBus({1: "xy-md02"})).port
    air = sensor("xy-md02", port)
    open_bus(air).read(air, START)
    with pytest.raises(DeviceError, match="in use"):
        read_once("xy-md02", port)


def test_a_file_that_is_no_port_is_left_alone(tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("kept")
    with pytest.raises(DeviceError, match="check that it is a serial port"):
        read_once("xy-md02", notes)
    assert notes.read_text() == "kept"
