import csv
from datetime import datetime, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafwatch.sim.modbus import ModbusBus
from leafwatch.sources import checks
from leafwatch.sources.checks import History, Numbers
from leafwatch.sources.rain import RainCounter
from leafwatch.text.wording import Wording
from tests import needs
from tests.sources.serial.rig import START, minute, profile_file, read_once, sensor

HOUR, DAY = 60, 24 * 60


def check(settings, values, time, history):
    return checks.check(settings, Numbers(values), time, history)


def play(name, numbers, every=1, **keys):
    """The readings of a sensor that gives one value, `every` minutes."""
    settings, history = sensor("sdi-12", values=[name], **keys), History()
    times = every if isinstance(every, list) else range(0, len(numbers) * every, every)
    return [check(settings, {name: n}, minute(at), history) for n, at in zip(numbers, times, strict=True)]


def kept(name, numbers, every=1, **keys):
    quantity = name.replace("_total", "")
    return [reading.values.get(quantity) for reading in play(name, numbers, every, **keys)]


@pytest.mark.parametrize(
    ("name", "number", "value"),
    [
        ("rh_pct", 104.4, 100),
        ("rh_pct", 655.3, None),
        ("rh_pct", 0, None),
        ("rh_pct", 0.93, None),
        ("air_temp_c", 85, None),
        ("air_temp_c", 68, None),
        ("leaf_temp_c", 68, None),
        ("air_temp_c", 50, None),
        ("air_temp_c", 36, None),
        ("rh_pct", 9.6, None),
        ("air_temp_c", 29, 29),
        ("air_temp_c", -127, None),
        ("solar_wm2", -3, 0),
        ("leaf_wetness_pct", -25, None),
        ("leaf_wetness_pct", -9999, None),
    ],
)
def test_range(name, number, value):
    (reading,) = play(name, [number])
    assert reading.values.get(name) == value
    assert (name in reading.problems) == (value is None)
    assert "leaf_wet_fraction" not in reading.values


def test_calibration_and_threshold(keep):
    port = keep(ModbusBus({1: "renke-rs-ym"}, lambda: {"leaf_wetness_pct": 20})).port
    calibration = {"leaf_temp_c": {"offset": -0.4}, "leaf_wetness_pct": {"scale": 1.5}}
    values = read_once("renke-rs-ym", port, calibration=calibration, wet_threshold=30).values
    assert values == {"leaf_wetness_pct": 30, "leaf_temp_c": 17.6, "leaf_wet_fraction": 1}
    assert read_once("renke-rs-ym", port, wet_threshold=30).values["leaf_wet_fraction"] == 0


def test_a_spike_is_dropped_and_a_lasting_step_is_believed():
    assert kept("air_temp_c", [15, 45, 15.1, -20, 45, 15.2]) == [15, None, 15.1, None, None, 15.2]
    assert kept("air_temp_c", [15, 35, 35.2, 35.1]) == [15, None, 35.2, 35.1]
    assert kept("air_temp_c", [5, 35], every=8 * HOUR) == [5, 35]


def test_a_sensor_in_fahrenheit_is_not_believed_when_the_night_cools_it():
    day_and_night = [68, 61, 54, 47, 41, 44]
    readings = play("air_temp_c", day_and_night, every=HOUR)
    assert all(
        not each.values and each.problems["air_temp_c"].code == "value-without-unit" for each in readings
    )
    assert kept("air_temp_c", [68, 50], every=HOUR, fahrenheit=True) == [20, 10]


def test_a_mended_board_a_glitch_and_a_hot_house_are_believed_again():
    assert kept("air_temp_c", [68, 20]) == [None, 20]
    assert kept("air_temp_c", [85, 31], fahrenheit=False) == [None, 31]
    assert kept("air_temp_c", [55, 61, 45, 29, 33], every=HOUR, fahrenheit=False) == [55, None, None, 29, 33]


def test_a_wet_night_in_fahrenheit_is_told_by_its_dew_point():
    air = sensor("lines", values=["air_temp_c", "rh_pct"])
    assert check(air, {"air_temp_c": 50, "rh_pct": 96}, START, History()).values == {"rh_pct": 96}
    for rh_pct, values in [(96, {"rh_pct": 96}), (655, {"air_temp_c": 36})]:
        after_frost = History(cool_air_s=START.timestamp())
        assert check(air, {"air_temp_c": 36, "rh_pct": rh_pct}, START, after_frost).values == values


def test_a_tenth_of_the_humidity_is_never_believed_but_a_desert_afternoon_is():
    assert kept("rh_pct", [9.6, 7.2, 10, 5.5] * 60, every=HOUR) == [None] * 240
    assert kept("rh_pct", [96, 9.6, 9.6, 9.5], every=HOUR) == [96, None, None, None]
    assert kept("rh_pct", [40, 19, 9, 5, 14], every=2 * HOUR) == [40, 19, 9, 5, 14]
    assert kept("rh_pct", [19, 9, 8, 7], every=5 * HOUR) == [19, 9, 8, None]


def test_a_profile_that_reads_a_tenth_of_both_values_gives_neither(keep):
    reading = read_once("md02-hundredths", keep(ModbusBus({1: "xy-md02"})).port)
    assert not reading.values and reading.problems["rh_pct"].code == "humidity-scale"


def test_a_steaming_tunnel_is_believed_of_a_device_with_its_own_profile(keep):
    tunnel = {"air_temp_c": 40, "rh_pct": 90}
    assert read_once("xy-md02", keep(ModbusBus({1: "xy-md02"}, tunnel.copy)).port).values == tunnel


def test_problems_are_worded_in_the_nodes_units():
    station, history = sensor("lines", values=["air_temp_c", "rain_total_mm"]), History()
    check(station, {"air_temp_c": 5, "rain_total_mm": 0}, minute(0), history)
    leap = check(station, {"air_temp_c": 25, "rain_total_mm": 254}, minute(1), history)
    said = Wording(units="us").say(leap.problems.values())
    assert "from 41 °F to 77 °F" in said and "10 in " in said


def test_wetness_may_jump():
    assert kept("leaf_wetness_pct", [0, 100, 0, 100]) == [0, 100, 0, 100]


def test_a_stuck_value_is_dropped_and_comes_back_when_it_moves():
    readings = play("air_temp_c", [17.3] * 80 + [17.4], every=HOUR)
    assert [hour for hour, reading in enumerate(readings) if reading.problems] == list(range(24, 80))
    assert [hour for hour, reading in enumerate(readings) if not reading.values] == list(range(24, 80))
    assert "17.3 °C for 24 hours" in str(readings[24].problems["air_temp_c"])


@pytest.mark.parametrize(
    ("name", "value", "days"),
    [
        ("rh_pct", 100, 6),
        ("rh_pct", 96, 6),
        ("leaf_wetness_pct", 100, 6),
        ("leaf_wetness_pct", 1.2, 60),
        ("wind_ms", 0, 60),
    ],
)
def test_fog_drought_and_calm_are_not_a_stuck_sensor(name, value, days):
    assert not any(reading.problems for reading in play(name, [value] * days * 24, every=HOUR))


@pytest.mark.parametrize("name", ["rh_pct", "leaf_wetness_pct"])
def test_more_than_a_week_of_saturation_is_reported(name):
    assert play(name, [100] * 8 * 24, every=HOUR)[-1].problems[name].code == "value-stuck"


def test_steps_of_the_clock_make_no_problem_and_lose_no_later_rain():
    times = [0, 1, 3 * DAY, 3 * DAY + 1, 2 * DAY, 2 * DAY + 1]
    assert kept("air_temp_c", [15] * 6, times) == [15] * 6
    assert not any(reading.problems for reading in play("air_temp_c", [15] * 6, times))
    assert kept("rain_total_mm", [1, 2, 3, 4, 5, 6], times) == [None, 1, None, 1, 1, 1]


@pytest.mark.parametrize(
    ("totals", "rain"),
    [
        ([12, 0, 0, 0, 12.2], [0, 0, 0, 0.2]),
        ([12, 0.2, 0.2, 0.6], [0, 0.2, 0.4]),
        ([0.4, 0, 0.2, 0.4, 0.6], [0, 0.2, 0.2, 0.2]),
        ([12, 6553.5, 12, 12.2], [None, 0, 0.2]),
        ([12, 0, 6553.5, 12], [0, None, 0]),
        ([12, 900, 900.2], [None, 0.2]),
        ([0, 1588, 1588], [None, 0]),
        ([12, 11.8, 12, 12.2], [0, 0, 0.2]),
        ([12, 11, 11, 11.2], [0, 0, 0.2]),
        ([12, -9999, None, 12.2], [None, None, 0.2]),
    ],
)
def test_rain_totals(totals, rain):
    assert kept("rain_total_mm", totals) == [None, *rain]


def test_rain_long_after_a_midnight_reset_counts_whole():
    assert sum(kept("rain_total_mm", [0.2] + [0] * 12 + [0.2], every=10)[1:]) == 0.2


def test_rain_from_an_outage_is_not_put_into_one_hour():
    assert kept("rain_total_mm", [10, 40, 40.2], [0, 2 * DAY, 2 * DAY + 1]) == [None, None, 0.2]
    assert kept("rain_mm", [5, 30, 0.2, 300], [0, 2 * DAY, 2 * DAY + 1, 2 * DAY + 2]) == [
        None,
        None,
        0.2,
        None,
    ]


@pytest.mark.parametrize(("raw", "rain_mm"), [([65533, 2, 3], 1.2), ([65533, 0, 0, 65533], 0)])
def test_a_counter_that_rolls_over(tmp_path, raw, rain_mm):
    own = profile_file(tmp_path, 'protocol="modbus"\nvalues.rain_total_mm={at=0, type="uint16", scale=0.1}')
    gauge, history = sensor(own, calibration={"rain_mm": {"scale": 2}}), History()
    readings = [check(gauge, {"rain_total_mm": n * 0.1}, minute(at), history) for at, n in enumerate(raw)]
    assert sum(reading.values["rain_mm"] for reading in readings[1:]) == pytest.approx(rain_mm)


@given(st.integers(1, 5000), st.lists(st.tuples(st.integers(0, 5), st.sampled_from([None, 0, 65535]))))
def test_glitches_neither_add_nor_lose_rain(total, steps):
    counter, start, counted = RainCounter(total=total), total, 0
    for fallen, glitch in steps:
        if glitch is not None:
            counted += counter.advance(glitch, 60) or 0
        total += fallen
        counted += counter.advance(total, 60)
    assert counted == total - start


@pytest.mark.parametrize(
    "stored", [None, 7, {"port": 1}, {"port": "x", "device": "y", "history": {"rain": 1}}]
)
def test_damaged_memory_is_a_fresh_start(keep, open_bus, stored):
    air = sensor("xy-md02", keep(ModbusBus({1: "xy-md02"})).port)
    assert open_bus(air, memory={air.name: stored}).read(air, START).values["rh_pct"] == 60


def test_another_gauge_does_not_inherit_the_counter(keep, open_bus):
    devices = keep(ModbusBus({20: "sensecap-s700", 21: "sensecap-s700"}))
    old, new = (sensor("sensecap-s700", devices.port, address=address) for address in (20, 21))
    bus = open_bus(old)
    bus.read(old, START)
    bus.close()
    assert "rain_mm" not in open_bus(new, memory={old.name: bus.memory(old)}).read(new, minute(1)).values


@pytest.mark.parametrize(
    "site",
    [
        "changins_ch_2023",
        "changins_ch_2024",
        "freeville_ny_us",
        "lambsburg_va_us",
        "lowgap_nc_us",
        "oregon_site12_us",
    ],
)
def test_real_weather_passes_unchanged(site):
    names = ["air_temp_c", "rh_pct", "wind_ms", "solar_wm2", "leaf_wetness_pct", "rain_total_mm"]
    station, history, total, last_rain = sensor("sdi-12", values=names), History(), 0, None
    with needs.real_data(f"wetness/{site}.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) > 3000
    for row in rows:
        time = datetime.fromisoformat(row.pop("time"))
        time = time.replace(tzinfo=time.tzinfo or timezone.utc)
        given = {name: float(cell) for name, cell in row.items() if cell}
        if "leaf_wet_fraction" in given:
            given["leaf_wetness_pct"] = 100 * given.pop("leaf_wet_fraction")
        numbers = {name: given.get(name) for name in names}
        if "rain_mm" in given:
            numbers["rain_total_mm"] = total = total + given["rain_mm"]
            if last_rain is None or (time - last_rain).total_seconds() > 3 * 3600:
                del given["rain_mm"]
            last_rain = time
        if "rh_pct" in given:
            given["rh_pct"] = min(given["rh_pct"], 100)
        reading = check(station, numbers, time, history)
        assert not reading.problems.keys() & given.keys(), time
        assert all(abs(reading.values[name] - value) < 1e-4 for name, value in given.items()), time
