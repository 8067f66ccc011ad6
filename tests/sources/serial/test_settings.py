import pytest

from leafwatch.base.errors import InputError
from leafwatch.base.settings import read_settings
from leafwatch.sources.sensor_kinds import check_sensors
from leafwatch.sources.serial.bus import group_by_port
from leafwatch.sources.serial.profile import Profile
from leafwatch.sources.serial.settings import SensorSettings
from tests.sources.serial.rig import profile_file, sensor


def typed(folder, text):
    path = folder / "node.toml"
    path.write_text(f'name = "probe"\nport = "/dev/ttyUSB0"\n{text}')
    return read_settings(path, SensorSettings)


def test_a_profile_gives_the_defaults(tmp_path):
    leaf = typed(tmp_path, 'profile = "Renke-RS-YM"')
    assert (leaf.bus_address, leaf.framing, leaf.every_s) == ("1", (4800, "none", 1), 60)
    assert leaf.quantities == ["leaf_wetness_pct", "leaf_temp_c", "leaf_wet_fraction"]
    assert typed(tmp_path, 'profile = "sensecap-s700"\nignore = ["wind_ms"]').quantities == [
        "air_temp_c",
        "rh_pct",
        "pressure_hpa",
        "wind_direction_deg",
        "rain_mm",
    ]


def test_a_profile_file_is_found_beside_the_configuration(tmp_path):
    profile_file(tmp_path, 'protocol = "modbus"\nvalues.wind_ms = { at = 3 }')
    assert typed(tmp_path, 'profile = "own.toml"\naddress = "07"').bus_address == "7"


def test_a_profile_may_be_typed_in_any_letter_case(tmp_path):
    clean = 'protocol = "modbus"\nparity = "even"\nvalues.rh_pct = { at = 3, type = "uint32" }'
    profile_file(tmp_path, clean)
    expected = typed(tmp_path, 'profile = "own.toml"').device
    profile_file(tmp_path, clean.upper())
    assert typed(tmp_path, 'profile = "own.toml"').device == expected


@pytest.mark.parametrize("name", Profile.shipped())
def test_every_shipped_profile_says_what_it_rests_on(name):
    assert Profile.load(name).basis


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('profile = "renke-ym"', 'did you mean "renke-rs-ym"'),
        ('profile = "gone.toml"', "gone.toml: no such file"),
        ('profile = "xy-md02"\naddress = 0', "1 to 247"),
        ('profile = "atmos-14"\naddress = 10', "one digit or letter"),
        ('profile = "xy-md02"\nwet_threshold = 20', "measures no leaf wetness"),
        ('profile = "xy-md02"\ncalibration.leaf_temp_c.offset = 1', 'did you mean "air_temp_c"'),
        ('profile = "xy-md02"\ncalibration.rh_pct.ofset = 1', 'did you mean "offset"'),
        ('profile = "xy-md02"\ncalibration.rh_pct.scale = 0', "scale of 0"),
        ('profile = "xy-md02"\nvalues = ["rh_pct"]', "has its own values"),
        ('profile = "xy-md02"\ncrc = false', "for SDI-12"),
        ('profile = "atmos-41"\ncalibration.rain_mm.offset = 1', "rain on every reading"),
        ('profile = "sdi-12"', "list what it sends"),
        ('profile = "sdi-12"\nvalues = ["-"]', "list what it sends"),
        ('profile = "sdi-12"\nvalues = ["air_temp"]', 'did you mean "air_temp_c"'),
        ('profile = "sdi-12"\nvalues = ["rh_pct", "rh_pct"]', "listed twice"),
        ('profile = "sdi-12"\nvalues = ["rh_pct"]\ncommand = "0M!"', "without the address"),
        ('profile = "lines"\nvalues = ["rain_mm"]', "running rain_total_mm"),
    ],
)
def test_mistakes_in_a_sensor(tmp_path, text, message):
    with pytest.raises(InputError, match=f"node.toml: .*{message}"):
        typed(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "gives no values"),
        ('values.air_temp_c = { at = 0, type = "uint16" }', "would misread frost"),
        ("values.humidity = { at = 0 }", 'unknown quantity "humidity"'),
        ('values.rh_pct = { at = 0, type = "uint8" }', "does not fit"),
        ("values.rh_pct = { at = 9 }\nblocks = [[0, 4]]", "no block holds"),
        ("values.rh_pct = { at = 9 }\nblocks = [[0, 400]]", "count of 1 to 125"),
        ("values.rain_mm = { at = 0 }\nvalues.rain_total_mm = { at = 1 }", "count twice"),
    ],
)
def test_mistakes_in_a_profile(tmp_path, text, message):
    profile_file(tmp_path, f'protocol = "modbus"\n{text}')
    with pytest.raises(InputError, match=f"own.toml: .*{message}"):
        typed(tmp_path, 'profile = "own.toml"')


@pytest.mark.parametrize(
    ("one", "other", "message"),
    [
        ({"profile": "xy-md02"}, {"profile": "seeed-s-ym-01"}, "both have address 1.*set-address"),
        ({"profile": "atmos-14"}, {"profile": "sdi-12", "values": ["rh_pct"]}, "both have address 0"),
        ({"profile": "xy-md02"}, {"profile": "atmos-14"}, "its own adapter"),
        ({"profile": "atmos-14"}, {"profile": "atmos-41", "address": 1, "baud": 19200}, "same baud"),
        (
            {"profile": "xy-md02"},
            {"profile": "xy-md02", "port": "/other", "name": "One"},
            "two sensors are named",
        ),
    ],
)
def test_sensors_that_clash(one, other, message):
    with pytest.raises(ValueError, match=message):
        check_sensors([sensor(name="one", **one), sensor(**other)])


def test_sensors_that_share_ports_in_peace():
    groups = [
        [sensor("xy-md02", "/a", name="a1"), sensor("renke-rs-ym", "/a", name="a2")],
        [sensor("davis-vantage", "/b", name="b1"), sensor("davis-leaf-2", "/b", name="b2")],
        [sensor("sdi-12", "/c", name=each, values=["rh_pct"], command=each) for each in ("M", "M1")],
    ]
    mixed = [group[place] for place in (0, 1) for group in groups]
    check_sensors(mixed)
    assert group_by_port(mixed) == groups
