"""The files written here are made up, in each maker's format."""

import csv
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from leafwatch.base.errors import InputError
from leafwatch.records.hour import HOUR, Hour
from leafwatch.tables.weather import parse_column, read_weather
from tests import needs
from tests.tables.workbooks import write_workbook

UTC = timezone.utc
ZURICH = ZoneInfo("Europe/Zurich")


@pytest.fixture
def read(tmp_path):
    def read(text, *columns, zone=UTC, encoding="utf-8"):
        path = tmp_path / "weather.txt"
        path.write_text(text, encoding=encoding)
        return read_weather(path, zone, list(map(parse_column, columns)))

    return read


def hourly(header, *rows):
    return "\n".join([f"time,{header}", *(f"2024-05-01 {at:02}:00,{row}" for at, row in enumerate(rows))])


def assert_holds(hour, start, **expected):
    assert hour.start == datetime.fromisoformat(start).replace(tzinfo=UTC)
    assert {name: getattr(hour, name) for name in expected} == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize("first_day", ["2024-03-30", "2024-10-26"])
@pytest.mark.parametrize("stamp", ["%Y-%m-%dT%H:%M:%S%z", "%d.%m.%Y %H:%M"])
@pytest.mark.parametrize("newest_first", [False, True])
def test_any_interval_gives_the_same_hours_across_a_clock_change(read, first_day, stamp, newest_first):
    start = datetime.fromisoformat(first_day).replace(tzinfo=UTC)
    expected = [
        Hour(
            start + n * HOUR, *[n / 10] * 3, *[90.1 - n] * 3, leaf_wet_fraction=n % 3 / 2, rain_mm=n % 2 * 0.6
        )
        for n in range(48)
    ]
    for minutes in (60, 10, 1):
        lines = []
        for hour in expected:
            for minute in range(0, 60, minutes):
                time = (hour.start + timedelta(minutes=minute)).astimezone(ZURICH)
                wet = min(1, max(0, (hour.leaf_wet_fraction * 60 - minute) / minutes))
                lines.append(
                    f"{time:{stamp}},{hour.air_temp_c},{hour.rh_pct:.1f},{wet},{hour.rain_mm * minutes / 60}"
                )
        header = "time,air_temp_c,rh_pct,leaf_wet_fraction,rain_mm\n"
        hours = read(header + "\n".join(lines[::-1] if newest_first else lines), zone=ZURICH).hours()
        assert [each.to_json() for each in hours] == [pytest.approx(each.to_json()) for each in expected]


def test_a_logger_that_ignores_daylight_saving_loses_no_hour(read):
    record = read("time,air_temp_c\n" + "\n".join(f"2024-03-31 0{n}:00,{n}" for n in range(5)), zone=ZURICH)
    assert [hour.air_temp_c for hour in record.hours()] == [0, 1, 2, 3, 4]
    assert "ignores daylight saving" in record.notes[0]


def test_a_zone_is_never_guessed_and_the_option_overrides_a_header(read):
    with pytest.raises(InputError, match="give --timezone"):
        read(hourly("air_temp_c", 1), zone=None)
    named = hourly("air_temp_c", 1).replace("time", '"Date Time, GMT-07:00"')
    assert [read(named, zone=zone).hours()[0].start.hour for zone in (None, ZURICH)] == [7, 22]


def test_a_gap_is_unknown_hours(read):
    hours = read(hourly("rh_pct,leaf_wet_fraction", "95,1", "95,1", ",", "-9999,NA", "95,1")).hours()
    assert [hour.sensor_wet for hour in hours] == [True, True, None, None, True]


def test_impossible_values_are_dropped_and_an_overshoot_is_kept(read):
    record = read(hourly("air_temp_c,rh_pct", "6553.5,104", "10,0", "10,250", "10,80", "10,80"))
    assert [(hour.air_temp_c, hour.rh_pct) for hour in record.hours()[:3]] == [
        (None, 100),
        (10, None),
        (10, None),
    ]
    assert sum("Dropped" in note for note in record.notes) == 2


def test_overlapping_downloads_count_their_rain_once(read):
    text = hourly("air_temp_c,rain_mm", "10,1", "10,2")
    assert [hour.rain_mm for hour in read(f"{text}\n{text}").hours()] == [1, 2]


def test_a_two_hour_row_speaks_for_both_hours(read):
    hours = read("time,air_temp_c,rain_mm\n2024-05-01 00:00,10,3\n2024-05-01 02:00,12,0").hours()
    assert [(hour.air_temp_c, hour.rain_mm) for hour in hours] == [(10, 1.5), (10, 1.5), (12, 0), (12, 0)]


@pytest.mark.parametrize(
    ("totals", "rain"),
    [
        ([1588, 0, 1588], [0, 0, 0]),
        ([12, 0, 0.2, 0.4], [0, 0, 0.2, 0.2]),
        ([5, 6, 0.4, 0.4], [0, 1, 0.4, 0]),
        ([90, 88], [0, 0]),
    ],
)
def test_a_running_total_survives_glitches_and_resets(read, totals, rain):
    record = read(hourly("air_temp_c,Daily Rain(mm)", *(f"10,{total}" for total in totals)))
    assert [hour.rain_mm for hour in record.hours()] == rain


def test_columns_can_be_named_with_their_units(read):
    record = read(
        hourly("A,B,C,D,Temp (C)", "50,0.9,31,0.1,0", "50,0.9,29,0,0"),
        *("a=air_temp_c:degF", "B=rh:fraction", "C=leaf_wet_fraction:>=30", "D=rain_mm:in", "time=time:end"),
    )
    first, second = record.hours()
    assert_holds(first, "2024-04-30 23:00", air_temp_c=10, rh_pct=90, leaf_wet_fraction=1, rain_mm=2.54)
    assert second.sensor_wet is False


@pytest.mark.parametrize(
    "header",
    [
        "In Hum,Temp Out [°C],Out Hum,Wind Speed km/h",
        "Inside Temp - °C,Temp - °C,Hum - %,Wind Speed - km/h",
        "PTemp_C,AirTC_Avg,RH_pct,WS_kph",
        "Point de rosée (°C),Température (°C),Humidité (%),Vent (km/h)",
        "x,AIR TEMP C,RH PCT,wind_kmh",
        "Innentemperatur(℃),Außentemperatur(℃),Außenluftfeuchtigkeit(%),Wind(km/h)",
        "Binnen luchtvochtigheid(%),Buitentemperatuur(℃),Buiten luchtvochtigheid(%),Wind(km/h)",
        "Ponto de orvalho (°C),Temperatura (°C),Umidade (%),Vento (km/h)",
        'x,"Temperature (S-THB 1:2-1), *C, High Tunnel","RH (S-THB 1:2-2), %, High Tunnel",Wind (km/h)',
    ],
)
def test_headings_are_known_in_many_spellings(read, header):
    hour = read(hourly(header, "5,20,80,36")).hours()[0]
    assert (hour.air_temp_c, hour.rh_pct, hour.wind_ms) == (20, 80, 10)


@pytest.mark.parametrize(
    "heading", ["Blattfeuchte (%)", "Nässe (%)", "Humedad foliar (%)", "Leaf humidity (%)", "WH35 CH1hum(%)"]
)
def test_a_leafs_moisture_is_wetness_and_never_the_airs_humidity(read, heading):
    hour = read(hourly(f"{heading},HR (%)", "70,95")).hours()[0]
    assert (hour.sensor_wet, hour.rh_pct) == (True, 95)


def test_a_wetness_column_that_is_not_recognised_does_not_go_unsaid(read):
    assert "Found no leaf wetness" in read(hourly("air_temp_c,rh_pct,Grid", "10,80,1")).notes[0]


@pytest.mark.parametrize(
    "header",
    [
        "Pioggia oraria(mm),Pioggia settimanale(mm),Pioggia mensile(mm),Pioggia giornaliera(mm)",
        "Lluvia por hora(mm),Lluvia semanal(mm),Lluvia anual(mm),Lluvia diaria(mm)",
        "Regen per uur(mm),Regen per week(mm),Regen per jaar(mm),Regen per dag(mm)",
        "Rain last hour (mm),Rain 24 hours (mm),Rain this year (mm),Rain today (mm)",
    ],
)
def test_rain_over_a_longer_time_is_not_added_up_row_by_row(read, header):
    hours = read(hourly(f"air_temp_c,{header}", "10,3,9,20,1", "10,3,9,20,1.5")).hours()
    assert [hour.rain_mm for hour in hours] == [0, 0.5]


def test_units_within_a_heading(read):
    hour = read(hourly("air_temp_c,Précipitations (mm ou L/m2),LWmV_Avg", "10,0.4,300")).hours()[0]
    assert (hour.rain_mm, hour.sensor_wet) == (0.4, True)


def test_rows_of_station_and_sensor_names_may_stand_above_the_header(read):
    hour = read(",Farm,Farm\n,ISS,ISS\n" + hourly("Temp - °F,Hum - %", "50,90", "50,90")).hours()[0]
    assert (hour.air_temp_c, hour.rh_pct) == (10, 90)


@pytest.mark.parametrize("clock", ["14:00 CST", "14:00 IST", "2:00 PM AST"])
def test_an_abbreviation_of_several_zones_leaves_the_zone_to_the_option(read, clock):
    text = f"time,air_temp_c\n2024-05-01 {clock},10"
    assert read(text, zone=ZURICH).hours()[0].start.hour == 12
    with pytest.raises(InputError, match="give --timezone"):
        read(text, zone=None)


def test_of_two_like_sensors_the_first_is_used_and_named(read):
    record = read(hourly("Soil temp (C),Max temp (C),Temp A (C),Temp B (C),RH", "1,2,3,4,50"))
    assert record.hours()[0].air_temp_c == 3
    assert '"Temp A (C)" is used, not "Temp B (C)"' in record.notes[0]


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        (hourly("Temperature,RH", "50,90"), [], '--column "Temperature=air_temp_c:UNIT"'),
        (hourly("air_temp_c,Leaf wetness", "5,7"), [], 'unit of "Leaf wetness" is not given'),
        (hourly("air_temp_c", 58, 64, 69), [], "beyond belief as C"),
        (hourly("air_temp_c,leaf_wet_fraction", "5,60", "5,45"), [], "beyond belief as fraction"),
        (hourly("leaf_wet_fraction", 0, 0, 0, 100, 100), [], "beyond belief as fraction"),
        (hourly("air_temp_c", 5, "warm"), [], 'line 3, column "air_temp_c": "warm"'),
        (
            hourly("air_temp_c,Rain (mm)", *(f"5,{n // 4}" for n in range(24))) + "\n2024-05-02 00:00,5,6",
            [],
            "running total",
        ),
        (hourly("x", 5), [], "found no readings"),
        (hourly("x", 5), ["y=air_temp_c:C"], 'no column "y"'),
        (hourly("x", 5), ["x=air_tmp_c:C"], 'did you mean "air_temp_c"'),
        (hourly("x", 5), ["x=air_temp_c:mph"], "comes in C, F, K"),
        (hourly("x", 5), ["x"], "write NAME=QUANTITY:UNIT"),
        ("time,air_temp_c\n01/02/2024 10:00,5\n01/02/2024 11:00,5", [], "--date-order"),
        ("time,air_temp_c\n2024-05-01,5\n2024-05-02,5", [], "24 hours apart"),
        ("n,air_temp_c\n1,5", [], "no column holds dates"),
        (hourly("air_temp_c", 1, 2) + "\n1924-05-01 02:00,3", [], "line 4.*longer than 50 years"),
        (hourly("air_temp_c", 1, 2) + "\n" + hourly("air_temp_c", 3, 4), [], "one station a file"),
    ],
)
def test_what_is_ambiguous_or_wrong_gets_its_cure(read, text, columns, message):
    with pytest.raises(InputError, match=message):
        read(text, *columns)


def test_the_nodes_export_reads_back_and_only_trusted_wetness_may_teach(tmp_path):
    base = Hour(
        datetime(2024, 5, 1, tzinfo=UTC), 10, 9, 11, 95, 93, 97, leaf_wetness_pct=80, leaf_wet_fraction=1
    )
    measured = [
        base,
        replace(base, start=base.start + HOUR),
        replace(base, start=base.start + 2 * HOUR, leaf_wet_fraction=None),
    ]
    sources = ["measured", "estimated", "estimated"]
    rows = [hour.judged(True, True, source).to_json() for hour, source in zip(measured, sources, strict=True)]
    with (tmp_path / "hours.csv").open("w") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    record = read_weather(tmp_path / "hours.csv", setting="greenhouse")
    assert (record.hours(), record.notes) == (measured, [])
    assert [hour.sensor_wet for hour in record.hours(trusted_wetness_only=True)] == [True, None, None]


def test_campbell_with_short_cuts_names(read):
    record = read(
        '"TOA5","Farm","CR300","1","Std","CPU:a.CR300","1","Hourly"\n'
        '" TIMESTAMP ","RECORD","PTemp_C_Avg","T107_C","AirTF_Max","AirTF_Avg","RH",'
        '"Rain_in_Tot","WS_mph_Avg","SlrkW_Avg","LWmV"\n'
        '"TS","RN","Deg C","Deg C","Deg F","Deg F","%","inch","miles/hour","kW/m^2","mV"\n'
        '"","","Avg","Smp","Max","Avg","Smp","Tot","Avg","Avg","Smp"\n'
        '"2024-05-01 01:00:00",0,30,31,60,50,91,0.1,10,0.2,290\n'
        '"2024-05-01 02:00:00",1,30,31,60,"NAN",-7999,"INF",10,0.2,0\n'
    )
    first, second = record.hours()
    expected = {"air_temp_c": 10, "rh_pct": 91, "rain_mm": 2.54, "wind_ms": 4.47, "solar_wm2": 200}
    assert_holds(first, "2024-05-01 00:00", leaf_wet_fraction=1, **expected)
    assert (second.air_temp_c, second.rh_pct, second.rain_mm, second.sensor_wet) == (None,) * 4


def test_hobo_in_fahrenheit_with_event_rows(read):
    record = read(
        '"Plot Title: 1"\n'
        '"#","Date Time, GMT-05:00","Temp, °F (LGR S/N: 1, LBL: soil)","Temp, °F (LGR S/N: 1, SEN S/N: 2)",'
        '"RH, % (LGR S/N: 1)","DewPt, °F (LGR S/N: 1)","Wetness, % (LGR S/N: 1)",'
        '"Host Connected (LGR S/N: 1)"\n'
        "1,05/01/24 11:30:00 PM,40,59,80,52,60,\n2,05/01/24 11:41:07 PM,,,,,,Logged\n"
        "3,05/02/24 12:00:00 AM,40,-888.88,80,52,-888.88,\n",
        zone=None,
        encoding="cp1252",
    )
    first, second = record.hours()
    assert_holds(first, "2024-05-02 04:00", air_temp_c=15, rh_pct=80, leaf_wet_fraction=1)
    assert (second.air_temp_c, second.sensor_wet) == (None, None)


def test_davis_in_us_units_shows_them_in_its_numbers(read):
    record = read(
        "\t\tTemp\tOut\tDew\tWind\tWind\tHi\t\t\tIn \tLeaf\n"
        "Date\tTime\tOut\tHum\tPt.\tSpeed\tDir\tSpeed\tBar  \tRain\tTemp\tWet 1\n"
        "5/1/24\t11:30p\t41.0\t80\t35.3\t3.0\tNE\t7.0\t29.921\t0.01\t70.0\t15\n"
        "5/2/24\t12:00a\t41.0\t80\t35.3\t5.0\tSE\t11.0\t29.921\t0.02\t70.0\t7\n"
        "5/2/24\t12:30a\t---\t---\t---\t0.0\t---\t0.0\t29.921\t0.00\t70.0\t---\n"
    )
    expected = {"air_temp_c": 5, "wind_ms": 1.788, "wind_direction_deg": 90, "pressure_hpa": 1013.24}
    assert_holds(record.hours()[0], "2024-05-01 23:00", rain_mm=0.762, leaf_wet_fraction=0.5, **expected)


def test_davis_without_a_dew_point_asks_for_its_unit(read):
    text = "\t\tTemp\tOut\nDate\tTime\tOut\tHum\n5/21/24\t11:30p\t41.0\t80\n"
    with pytest.raises(InputError, match='--column "Temp Out=air_temp_c:UNIT"'):
        read(text)
    assert read(text, "Temp Out=air_temp_c:F").hours()[0].air_temp_c == 5


def test_ecowitt_in_english(read):
    record = read(
        "Time,Indoor Temperature(℉),Indoor Humidity(%),Outdoor Temperature(℉),Outdoor Humidity(%),"
        "Dew Point(℉),Feels Like(℉),Wind(mph),Gust(mph),ABS Pressure(inHg),"
        "Hourly Rain(in),Event Rain(in),Daily Rain(in)\n"
        "2024-05-01 23:50,70,40,50,90,47,45,10,20,29.92,0.1,1.0,0.5\n"
        "2024-05-01 23:55,70,40,50,--,47,45,10,20,29.92,0.2,1.1,0.6\n"
        "2024-05-02 00:00,70,40,50,90,47,45,10,20,29.92,0.3,1.2,0.1\n"
    )
    first, second = record.hours()
    assert_holds(first, "2024-05-01 23:00", air_temp_c=10, rh_pct=90, wind_ms=4.47, rain_mm=2.54)
    assert second.rain_mm == 2.54


def test_agrometeo_in_german(read):
    record = read(
        "Datum;SION - Temperatur Boden -10 cm (°C);SION - Temperatur Durchschnitt +2 m (°C);"
        "SION - Luftfeuchtigkeit (%);SION - Niederschlag (mm);SION - Blattnässe (min)\n"
        "01.05.2024 03:00;8,0;12,5;93;0,4;45\n01.05.2024 04:00;8,0;12,5;93;0,0;?\n"
    )
    assert_holds(record.hours()[0], "2024-05-01 03:00", air_temp_c=12.5, rain_mm=0.4, leaf_wet_fraction=0.75)


def test_zentras_configurations_are_merged(tmp_path):
    def sheet(headings, *rows):
        ports = ["z6-1", *(f"Port {n + 1}" for n in range(len(headings)))]
        stamped = [[datetime(2024, 5, 1, 10) + timedelta(minutes=at), *row] for at, *row in rows]  # noqa: DTZ001
        return [ports, ["Records: 2", *["ATMOS"] * len(headings)], ["Timestamp", *headings], *stamped]

    old = [" °C Soil Temperature", " °C Air Temperature", " kPa Vapor Pressure"]
    new = [" °C Air Temperature", " RH Relative Humidity", " °C Air Temperature", " min Leaf Wetness"]
    book = {
        "Processed Data Config 2": sheet(new, (75, 12, 0.9, 30, 15), (90, "#N/A", 0.8, 30, 0)),
        "Raw Data Config 2": sheet(new, (75, 7000, 1700, 7000, 480)),
        "Processed Data Config 1": sheet(old, (30, 5, 20, 1.1667), (60, 5, 20, 1.1667)),
        "Processed Data Config 3": sheet(new),
        "Metadata": [["Location", "Logger Time", "05/01/24 12:00:00"], [None, "Time Zone", "UTC+03"]],
    }
    record = read_weather(write_workbook(tmp_path / "z6.xlsx", book))
    first, second = record.hours()
    assert_holds(first, "2024-05-01 07:00", air_temp_c=20, rh_pct=50)
    assert_holds(second, "2024-05-01 08:00", air_temp_c=12, rh_pct=85, leaf_wet_fraction=0.5)
    assert any("is used, not" in note for note in record.notes)


@pytest.mark.parametrize(
    ("name", "first_hour", "hours", "rain_mm", "wet_hours", "temp_c", "rh_pct"),
    [
        ("agrometeo_changins_leafwet.csv", "2024-01-01 00", 1035, 125.8, 303, 4, 95),
        ("davis_downld02_a.txt", "2014-09-04 00", 47, 13.4, 0, 12, 92),
        ("ecowitt_sdcard_de_sample.csv", "2025-01-01 00", 1, 0, 0, 14, 99),
        ("hobo_station_leafwet.csv", "2022-08-04 09", 75, 0, 3, 17, 71),
        ("toa5_cr1000x_leafwet.dat", "2020-01-07 14", 17, 2.794, 17, 12, 77),
        ("zentra_z6_one_config.xlsx", "2025-01-25 11", 213, 49.8, 0, 22, 68),
    ],
)
def test_real_logger_files(name, first_hour, hours, rain_mm, wet_hours, temp_c, rh_pct):
    read = read_weather(needs.real_data(f"loggers/{name}"), UTC).hours()
    assert (f"{read[0].start:%Y-%m-%d %H}", len(read)) == (first_hour, hours)
    assert sum(hour.rain_mm or 0 for hour in read) == pytest.approx(rain_mm)
    assert sum(bool(hour.sensor_wet) for hour in read) == wet_hours
    assert (read[0].air_temp_c, read[0].rh_pct) == pytest.approx((temp_c, rh_pct), abs=1)


def test_a_soil_loggers_temperatures_are_not_taken_for_the_airs():
    with pytest.raises(InputError, match=r"found no readings.*Temp1.*--column"):
        read_weather(needs.real_data("loggers/toa5_cr1000_soil.dat"), UTC)


def test_agrometeos_export_equals_the_plain_form_of_the_same_weeks():
    exported = read_weather(needs.real_data("loggers/agrometeo_changins_leafwet.csv"), ZURICH).hours()
    assert exported == read_weather(needs.real_data("wetness/changins_ch_2024.csv")).hours()[: len(exported)]


@pytest.mark.parametrize(
    ("header", "stamp", "columns"),
    [
        ("Date,Hour", "{0:%Y-%m-%d},{0.hour}", ()),
        ("Fecha,Hora (UTC)", "{0:%d/%m/%Y} 00:00:00,{0:%H}", ()),
        ("Date,Hour", "{0:%Y-%m-%d},{0.hour}.0", ()),
        ("Date,Hour", "{2},{0.hour}", ()),
        ("Date,Time", "{0:%Y-%m-%d},{1}", ()),
        ("Date,Hour,Minute", "{0:%Y-%m-%d},{0.hour},{0.minute}", ()),
        ("Year,Month,Day,Hour", "{0.year},{0.month},{0.day},{0.hour}", ()),
        ("Year,Month,Day,Time", "{0.year},{0.month},{0.day},{0:%H:%M}", ()),
        ("YEAR,MO,DY,HR", "{0.year},{0.month},{0.day},{0.hour}", ("HR=time",)),
    ],
)
def test_a_time_may_be_spread_over_several_columns(read, header, stamp, columns):
    times = [datetime(2024, 5, 20, tzinfo=UTC) + n * HOUR for n in range(30)]
    rows = [f"{stamp.format(time, 100 * time.hour, 45412 + time.day)},{n}" for n, time in enumerate(times)]
    hours = read("\n".join([f"{header},air_temp_c", *rows]), *columns).hours()
    assert [(hour.start, hour.air_temp_c) for hour in hours] == list(zip(times, range(30), strict=True))


@pytest.mark.parametrize("hour", ["", "x", "25"])
def test_a_bad_hour_number_is_not_taken_for_midnight(read, hour):
    with pytest.raises(InputError, match=r"line 3, .* has no time of day"):
        read(f"Date,Hour,air_temp_c\n2024-05-01,1,10\n2024-05-01,{hour},11\n2024-05-01,3,12")


def test_hours_counted_to_24_can_end_their_interval(read):
    rows = [f"2024-05-01,{hour},{hour}" for hour in range(1, 25)]
    hours = read("\n".join(["Date,Hour,air_temp_c", *rows]), "Hour=time:end").hours()
    assert [(hour.start.hour, hour.air_temp_c) for hour in hours] == [(n, n + 1) for n in range(24)]
