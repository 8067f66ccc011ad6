import subprocess
import sys
from datetime import datetime, timedelta, timezone
from itertools import groupby
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafwatch.base.psychrometrics import dew_point_c, transpiration_mm_h, vpd_kpa
from leafwatch.records.hour import Hour, Sample, gather_hour, hour_start
from leafwatch.tables.weather import read_weather
from tests import needs

START = datetime(2024, 5, 1, 3, tzinfo=timezone.utc)


def polled(sensor, quantity, values):
    step = timedelta(hours=1) / len(values)
    return [Sample(START + at * step, sensor, {quantity: value}) for at, value in enumerate(values)]


@pytest.mark.parametrize(("wet_minutes", "wet"), [(29, False), (30, True)])
def test_an_hour_is_wet_when_half_its_samples_are(wet_minutes, wet):
    samples = polled("leaf", "leaf_wet_fraction", [minute < wet_minutes for minute in range(60)])
    assert gather_hour(START, samples).sensor_wet is wet


@pytest.mark.parametrize(("wet_sensors", "dry_sensors", "wet"), [(1, 1, True), (1, 2, False), (2, 2, True)])
def test_leaves_are_wet_when_half_the_sensors_are_however_often_each_is_polled(wet_sensors, dry_sensors, wet):
    samples = [each for n in range(wet_sensors) for each in polled(f"w{n}", "leaf_wet_fraction", [1, 1, 0])]
    samples += [each for n in range(dry_sensors) for each in polled(f"d{n}", "leaf_wet_fraction", [0] * 60)]
    assert gather_hour(START, samples).sensor_wet is wet


def test_each_quantity_is_summed_up_in_its_own_way():
    hour = gather_hour(
        START,
        polled("fast", "air_temp_c", [10, 12] * 30)
        + polled("slow", "air_temp_c", [15])
        + polled("gauge", "rain_mm", [0.2, 0.4])
        + polled("other gauge", "rain_mm", [0.2])
        + polled("vane", "wind_direction_deg", [350, 30])
        + [Sample(START + timedelta(hours=1), "fast", {"air_temp_c": 99})],
    )
    assert (hour.air_temp_c, hour.air_temp_min_c, hour.air_temp_max_c) == (13, 10, 15)
    assert (hour.rain_mm, hour.wind_direction_deg) == (0.6, 10)


def test_silence_is_neither_dry_nor_zero():
    hour = gather_hour(START, polled("air", "rh_pct", [50]))
    assert (hour.sensor_wet, hour.rain_mm) == (None, None)


@given(st.lists(st.floats(0, 100), min_size=1, max_size=60), st.randoms(use_true_random=False))
def test_an_hour_ignores_the_order_of_samples_and_survives_json(values, random):
    samples = polled("air", "rh_pct", values)
    hour = gather_hour(START, samples).judged(True, False, "measured")
    assert Hour.from_json(hour.to_json()) == hour
    random.shuffle(samples)
    assert gather_hour(START, samples).rh_pct == hour.rh_pct


def test_hours_begin_on_the_local_clock():
    time = START + timedelta(minutes=20)
    assert hour_start(time) == hour_start(time, ZoneInfo("Europe/Zurich")) == START
    assert hour_start(time, ZoneInfo("Asia/Kolkata")) == START - timedelta(minutes=30)


def test_live_samples_and_a_file_give_exactly_the_same_hours():
    record = read_weather(needs.real_data("wetness/changins_ch_2023.csv"))
    by_hour = groupby(record.samples(), key=lambda sample: hour_start(sample.time))
    assert [gather_hour(start, samples) for start, samples in by_hour] == record.hours()


def test_moist_air_matches_the_tables():
    assert dew_point_c(20, 50) == pytest.approx(9.3, abs=0.05)
    assert dew_point_c(-5, 100) == pytest.approx(-5)
    assert vpd_kpa(25, 60) == pytest.approx(1.27, abs=0.01)
    assert transpiration_mm_h(400, 1.5) == pytest.approx(0.233, abs=0.001)


def test_the_judge_leaves_numpy_out_of_the_daemon():
    check = "import sys, leafwatch.agronomy.wetness; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
