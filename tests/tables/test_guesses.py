"""Headings and remarks that could be read in two ways give the right values, or name the cure."""

import json
from datetime import datetime, timedelta, timezone
from itertools import accumulate
from zoneinfo import ZoneInfo

import pytest

from leafwatch.base.errors import InputError, MissingOptionsError
from leafwatch.tables.weather import parse_column, read_weather

UTC, START = timezone.utc, datetime(2024, 5, 13, tzinfo=timezone.utc)
SHOWERS = [0, 0, 0.2, 1.2, 3, 0.6, 0.6, 0.2, *[0] * 16] * 3
BOTH_PLACES = "Outside temperature (°C),Greenhouse temperature (°C),Greenhouse RH (%),Outside RH (%)"
INSIDE, OUTSIDE = (20, 95), (5, 60)


@pytest.fixture
def write(tmp_path):
    def write(header, rows, time=("time", "{:%FT%RZ}"), minutes=60, order=1):
        times = (START + timedelta(minutes=minutes * at) for at in range(len(rows)))
        lines = [f"{time[1].format(at)},{row}" for at, row in zip(times, rows, strict=True)]
        path = tmp_path / "weather.csv"
        path.write_text("\n".join([f"{time[0]},{header}", *lines[::order]]), encoding="utf-8")
        return path

    return write


@pytest.fixture
def rain(write):
    def rain(heading, cells, **how):
        record = read_weather(write(f"air_temp_c,{heading}", [f"10,{cell}" for cell in cells], **how))
        return [hour.rain_mm or 0 for hour in record.hours()], " ".join(record.notes)

    return rain


@pytest.mark.parametrize("dry", ["0", ""])
@pytest.mark.parametrize(
    ("heading", "is_said"),
    [
        ("Precip accum 1 hr (mm)", False),
        ("precip_accum_one_hour_set_1 (mm)", False),
        ("Cumul précipitations 1h (mm)", False),
        ("Rain since last record (mm)", False),
        ("Precipitación acumulada (mm)", True),
        ("Cumul de pluie (mm)", True),
        ("Pioggia cumulata (mm)", True),
    ],
)
def test_accumulated_rain_may_be_each_rows_own(rain, heading, is_said, dry):
    hours, notes = rain(heading, [each or dry for each in SHOWERS])
    assert hours == pytest.approx(SHOWERS)
    assert ("read as the rain of each row" in notes) == is_said


def test_a_weighing_gauge_that_jitters_is_still_a_counter(rain):
    totals = [f"{20 + total + 0.01 * (at % 2):.2f}" for at, total in enumerate(accumulate(SHOWERS))]
    assert sum(rain("Precipitation accumulated (mm)", totals)[0]) == pytest.approx(sum(SHOWERS), abs=0.5)


def test_a_counter_that_is_headed_hourly_is_not_summed(rain):
    totals = [round(each, 1) for each in accumulate(SHOWERS)]
    assert sum(rain("Rain cumulative 1h (mm)", totals)[0]) == pytest.approx(sum(SHOWERS))


@pytest.mark.parametrize("setting", [None, "field", "greenhouse"])
@pytest.mark.parametrize(
    "heading", ["Greenhouse temp", "Temp ext", "Temp SP-110", "Air temperature with ventilation"]
)
def test_a_files_only_thermometer_is_read(write, heading, setting):
    record = read_weather(write(f"{heading} (°C),RH (%)", ["20,95"] * 3), setting=setting)
    assert (record.hours()[0].air_temp_c, record.hours()[0].rh_pct) == INSIDE


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("day", [SHOWERS[:24], [*[0] * 22, 1, 2]])
def test_accumulated_rain_may_be_a_counter(rain, day, order):
    assert rain("Precip. Accum. (mm)", [*accumulate(day)] * 3, order=order)[0] == pytest.approx(day * 3)


def test_a_total_that_its_numbers_do_not_prove_is_said(rain):
    hours, notes = rain("Rain accum (mm)", [4, 4, 5])
    assert hours == [0, 0, 1]
    assert '--column "Rain accum (mm)=rain_mm:mm"' in notes


def test_a_daily_total_that_keeps_falling_is_refused(rain):
    with pytest.raises(InputError, match="falls several times a day"):
        rain("Daily rain (mm)", SHOWERS)


def test_an_hours_rain_among_finer_rows_counts_once(rain):
    assert rain("Rain 1h (mm)", [2, "", 3, ""], minutes=30)[0] == [2, 3]
    assert rain("Rain 1h (mm)", [2, 2, 3, 3], minutes=30)[0] == [2, 3]


def test_sums_of_several_hours_count_only_if_they_do_not_overlap(rain):
    assert rain("Precip accum 3 hr (mm)", [3, 3], minutes=180)[0] == [1] * 6
    hours, notes = rain("Precip accum 3 hr (mm)", [3, 3, 3])
    assert not any(hours)
    assert "covers 3 hours" in notes


def air(record):
    return record.hours()[0].air_temp_c, record.hours()[0].rh_pct


@pytest.mark.parametrize(
    ("setting", "expected"), [("greenhouse", INSIDE), ("field", OUTSIDE), (None, OUTSIDE)]
)
@pytest.mark.parametrize(
    "header",
    [
        BOTH_PLACES,
        "Outdoor Temperature(℃),Indoor Temperature(℃),Indoor Humidity(%),Outdoor Humidity(%)",
        "Außentemperatur (°C),Innentemperatur (°C),Innenluftfeuchte (%),Außenluftfeuchte (%)",
        "Buitentemperatuur (°C),Kastemperatuur (°C),RV kas (%),RV buiten (%)",
        "Temp ext (°C),Temp serre (°C),HR serre (%),HR ext (%)",
        "Outside temp (C),Temp (C),RH (%),Outside RH (%)",
        "Temp (C),Tunnel temp (C),Tunnel RH (%),RH (%)",
    ],
)
def test_temperature_and_humidity_come_from_the_settings_place(write, header, setting, expected):
    record = read_weather(write(header, ["5,20,95,60"]), setting=setting)
    assert air(record) == expected
    assert setting or f'not from "{header.split(",")[1]}"' in record.notes[0]


@pytest.mark.parametrize(
    ("header", "row", "setting", "expected", "said"),
    [
        ("Outside temp (C),RH (%)", "5,60", "field", OUTSIDE, "Found no leaf wetness"),
        ("Outside temp (C),Outside RH", "5,60", "greenhouse", OUTSIDE, "the only air in the file"),
        ("Outside temp (C),Temp (C),RH", "5,20,95", None, INSIDE, 'not from "Outside temp (C)"'),
        ("Outside temp (C),Tunnel temp (C),Outside RH", "5,20,60", "greenhouse", (20, None), '"Outside RH"'),
        (BOTH_PLACES, "5,--,--,60", "greenhouse", OUTSIDE, "the only air in the file"),
    ],
)
def test_a_place_that_lacks_a_sensor_borrows_none_from_another(write, header, row, setting, expected, said):
    record = read_weather(write(header, [row]), setting=setting)
    assert air(record) == expected
    assert said in record.notes[0]


def test_humidity_follows_the_temperature_that_the_user_names(write):
    path = write(BOTH_PLACES, ["5,20,95,60"])
    assert air(read_weather(path, columns=[parse_column("Greenhouse temp=air_temp_c:C")])) == INSIDE


def test_replay_reads_the_air_of_its_setting(write, leafwatch):
    path = write(BOTH_PLACES, ["5,20,95,60"] * 2)
    printed = leafwatch("replay", path, "--crop", "tomato", "--setting", "greenhouse", "--json").stdout
    hour = json.loads(printed.splitlines()[0])
    assert (hour["air_temp_c"], hour["rh_pct"]) == INSIDE


@pytest.mark.parametrize(
    "heading",
    [
        "Humidity deficit (g/m3)",
        "Humidity (g/m³)",
        "Humidity (g/kg)",
        "RH setpoint (%)",
        "Temperature setpoint (°C)",
        "Lufttemperatur Soll (°C)",
        "Heating temperature (°C)",
    ],
)
def test_a_setpoint_or_a_mass_of_water_is_not_the_air(write, heading):
    assert air(read_weather(write(f"{heading},Temperature (°C),RH (%)", ["3,20,95"]))) == INSIDE


@pytest.mark.parametrize(
    "remark",
    [
        "All times are local (not UTC)",
        "Timestamps: local standard time (UTC = LST + 5 h)",
        "Add 5 hours to each time to get UTC",
        "Times are 5 hours behind GMT",
        "Zeit: Ortszeit statt UTC",
        "Local times, never given in UTC",
    ],
)
def test_a_remark_that_only_mentions_utc_does_not_set_the_zone(write, remark):
    path = write("air_temp_c", [1, 2], (f"# {remark}\ntime", "{:%F %R}"))
    with pytest.raises(MissingOptionsError, match="does not settle the zone") as refusal:
        read_weather(path)
    assert "UTC" not in refusal.value.options[1]
    assert read_weather(path, site_zone=ZoneInfo("America/Bogota")).hours()[0].start.hour == 5


@pytest.mark.parametrize(
    ("remark", "hour"),
    [
        ("Times are in UTC rather than local time", 0),
        ("Times are not local but UTC", 0),
        ("Local time (UTC-5)", 5),
        ("Times are EST (add 5 h for UTC)", 5),
    ],
)
def test_a_zone_that_is_taken_from_a_remark_is_said(write, remark, hour):
    record = read_weather(write("air_temp_c", [1, 2], (f"# {remark}\ntime", "{:%F %R}")))
    assert record.hours()[0].start.hour == hour
    assert "its times" in record.notes[0].lower()


@pytest.mark.parametrize(
    ("time", "header", "row", "option"),
    [
        ("Date-Time (CDT)", "Temp (F)", "50", "UTC-05:00"),
        ("Time (CST/CDT)", "Temp (F)", "50", "America/Chicago"),
        ("Time (UTC)", "precip,Temp (F)", "0.10,50", "precip=rain_mm:in"),
        ("Time (UTC)", "precip,Temp (C)", "0.10,10", "precip=rain_mm:mm"),
    ],
)
def test_the_option_to_paste_follows_what_the_file_shows(write, time, header, row, option):
    with pytest.raises(MissingOptionsError) as refusal:
        read_weather(write(header, [row] * 2, (time, "{:%F %R}")))
    assert refusal.value.options[1] == option


@pytest.mark.parametrize(
    "time",
    [
        ("Fecha,Año,HoraMin", "{0:%d/%m/%Y,%Y,%H%M}"),
        ("LST_DATE,LST_TIME,UTC_DATE,UTC_TIME", "20240101,0700,{:%Y%m%d,%H%M}"),
        ("Date,Time,AM/PM", "{:%F,%I:%M,%p}"),
        ("Date,Hour,Period", "{:%F,%I,%p}"),
        ("Date Time,AM/PM", "{:%F %I:%M,%p}"),
        ("Date,Time,State", "{:%F,%R},AM"),
        ("dt_iso", "{:%F %T} +0000 UTC"),
    ],
)
def test_the_time_of_day_is_found_in_each_form(write, time):
    hours = read_weather(write("air_temp_c", range(30), time), UTC).hours()
    assert [(hour.start, hour.air_temp_c) for hour in hours] == [
        (START + timedelta(hours=at), at) for at in range(30)
    ]


def test_uscrn_stamps_the_end_of_its_hours(write):
    time = ("WBANNO,UTC_DATE,UTC_TIME", "64758,{:%Y%m%d,%H%M}")
    path = write("T_CALC,T_HR_AVG,P_CALC,SUR_TEMP,RH_HR_AVG", ["21,20,0.4,30,95"] * 2, time)
    hour = read_weather(path).hours()[1]
    assert (hour.start, hour.air_temp_c, hour.rh_pct, hour.rain_mm) == (START, *INSIDE, 0.4)


def test_dates_without_a_known_time_of_day_ask_for_its_column(write):
    path = write("air_temp_c", range(30), ("Date,Slot", "{:%F,%H%M}"))
    with pytest.raises(InputError, match=r'every time is midnight.*--column "NAME=time"'):
        read_weather(path, UTC)
    assert len(read_weather(path, UTC, [parse_column("Slot=time")]).hours()) == 30
