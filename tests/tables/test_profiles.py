"""Wrong scales, one value a row, mixed kinds of row, and the profiles that users write. All is made up."""

from datetime import datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from leafwatch.base.errors import InputError, MissingOptionsError
from leafwatch.base.settings import read_settings
from leafwatch.tables.weather import parse_column, profile, read_weather

UTC, START = timezone.utc, datetime(2025, 5, 12, tzinfo=timezone.utc)
HISTORY = "entity_id,state,last_changed"
INFLUX = ",result,table,_start,_stop,_time,_value,_field,_measurement"
ANNOTATIONS = (
    "#group,false,false,true,true,false,false,true,true\n#datatype,string,long,,,,{},,\n#default,_result"
)


def at(hours):
    return f"{START + timedelta(hours=hours):%FT%T}Z"


@pytest.fixture
def write(tmp_path):
    def write(*lines, name="weather.csv"):
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / name

    return write


def series(record, name):
    return [getattr(hour, name) for hour in record.hours()]


def offered(path):
    """The record that the options of a refusal give, and the refusal's words."""
    with pytest.raises(MissingOptionsError) as refusal:
        read_weather(path)
    return read_weather(path, columns=list(map(parse_column, refusal.value.options[1::2]))), str(
        refusal.value
    )


@pytest.mark.parametrize(("cell", "words"), [(9.6, "a tenth"), (960, "0.1%"), (9600, "0.01%")])
@pytest.mark.parametrize("heading", ["rh_pct", "Humidity", "RH (%)"])
def test_a_humidity_on_another_scale_is_refused_with_its_cure(write, heading, cell, words):
    record, said = offered(write(f"time,air_temp_c,{heading}", *(f"{at(n)},12,{cell}" for n in range(5))))
    assert words in said
    assert series(record, "rh_pct") == [96] * 5


def test_days_on_a_tenth_of_the_scale_are_unknown_unless_the_user_insists(write):
    path = write("time,rh_pct", *(f"{at(n)},{96 if n < 48 else 9.6}" for n in range(72)))
    assert series(read_weather(path), "rh_pct") == [96] * 48 + [None] * 24
    assert series(read_weather(path, columns=[parse_column("rh_pct=rh_pct:%")]), "rh_pct")[-1] == 9.6


@pytest.mark.parametrize(
    ("coolest", "warmest", "rh"), [(50, 50, ""), (36, 36, 40), (28, 50, 90), (60, 75, 70)]
)
@pytest.mark.parametrize("layout", ["plain", "bare", "history"])
def test_fahrenheit_is_never_believed_to_be_celsius(write, layout, coolest, warmest, rh):
    rows = [(at(n), coolest if n < 12 else warmest) for n in range(24)]
    if layout == "history":
        lines = [f"sensor.temperature,{temp},{time}\nsensor.humidity,{rh},{time}" for time, temp in rows]
    else:
        lines = [f"{time},{temp},{rh}" for time, temp in rows]
    header = {"plain": "time,air_temp_c,rh_pct", "bare": "time,Temp,RH", "history": HISTORY}[layout]
    record, _ = offered(write(header, *lines))
    assert record.hours()[0].air_temp_c == pytest.approx((coolest - 32) / 1.8, abs=0.01)


def test_a_hot_tunnel_and_a_dry_afternoon_are_believed(write):
    rows = (
        f"sensor.temp,{max(4 * n - 8, 18)},{at(n)}\nsensor.humidity,{62 - 4 * n},{at(n)}" for n in range(15)
    )
    last = read_weather(write(HISTORY, *rows)).hours()[-1]
    assert (last.air_temp_c, last.rh_pct) == (48, 6)


@pytest.mark.parametrize(
    ("top", "row"),
    [
        (HISTORY, "sensor.temp_humidity_sensor_{name},{value},{time}"),
        (
            ANNOTATIONS.format("double") + "\n" + INFLUX,
            f",,0,{at(0)},{at(9)},{{time}},{{value}},{{name}},air",
        ),
        (
            INFLUX + ",domain,entity_id",
            f",_result,0,{at(0)},{at(9)},{{time}},{{value}},value,{{unit}},sensor,{{name}}",
        ),
        ("name,tags,time,value", "{name},site=north,{ns},{value}"),
        ("timestamp;parameter;value;unit", "{time};{name};{value};{unit}"),
    ],
)
def test_values_that_come_on_change_stand_until_the_next(write, top, row):
    changes = {
        ("battery", "%"): {0: 80},
        ("temperature", "°C"): {0: 12, 1: 13, 2: 14, 3: 15, 5: 16, 6: 17, 7: 18},
        ("humidity", "%"): {0: 90, 0.5: 96, 1: 100, 6: 80},
    }
    lines = (
        row.format(
            name=name, unit=unit, value=value, time=at(n), ns=int(START.timestamp() + 3600 * n) * 10**9
        )
        for (name, unit), values in changes.items()
        for n, value in values.items()
    )
    record = read_weather(write(top, *lines))
    assert record.hours()[0].start == START
    assert series(record, "air_temp_c") == [12, 13, 14, 15, 15, 16, 17, 18]
    assert series(record, "rh_pct") == [93, 100, 100, 100, 100, 100, 80, 80]


def test_an_unavailable_or_silent_sensor_is_unknown(write):
    rows = [
        f"sensor.humidity,{state},{at(n)}"
        for n, state in ((0, "unknown"), (1, 95), (3, "unavailable"), (5, 90))
    ]
    rows += [f"sensor.temperature,{10 + n % 2},{at(n)}" for n in [*range(40), 60]]
    rows += [f"binary_sensor.leaf_wetness,{state},{at(n)}" for n, state in ((0, "off"), (2, "on"))]
    record = read_weather(write(HISTORY, *rows))
    assert series(record, "rh_pct") == [None, 95, 95, None, None, 90, *[None] * 55]
    assert series(record, "sensor_wet") == [False] * 2 + [True] * 38 + [None] * 21


@pytest.mark.parametrize(
    ("entity", "states"),
    [
        ("daily_rain", {0: 0, 2: 0.4, 2.5: 1.0, 4: 1.2, 5: 0}),
        ("rain_total", {0: 7, 2: 7.4, 2.5: 8.0, 4: 8.2}),
        ("rain_rate", {0: 0, 2: 1, 3: 0, 4: 0.4, 4.5: 0}),
    ],
)
def test_rain_that_comes_on_change_counts_once(write, entity, states):
    rows = [f"sensor.temperature,{10 + n},{at(n)}" for n in range(6)]
    record, _ = offered(write(HISTORY, *rows, *(f"sensor.{entity},{mm},{at(n)}" for n, mm in states.items())))
    assert series(record, "rain_mm") == pytest.approx([0, 0, 1, 0, 0.2, 0], abs=1e-3)


def test_a_logged_series_keeps_its_gaps_and_its_rain(write):
    lines = []
    for field, kind, value in (
        ("temperature", "double", 12.5),
        ("humidity", "long", 90),
        ("rain_mm", "double", 1),
    ):
        rows = (
            f",,0,{at(0)},{at(9)},{at(n)},{value},{field},weather"
            for n in (0, 1, 2, 5, 6)
            if value != 1 or n < 3
        )
        lines += [ANNOTATIONS.format(kind), INFLUX, *rows, ""]
    record = read_weather(write(*lines))
    assert series(record, "rh_pct") == [90, 90, 90, None, None, 90, 90]
    assert series(record, "rain_mm") == [1, 1, 1, *[None] * 4]


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("DATE,REPORT_TYPE,HourlyDryBulbTemperature,HourlyPrecipitation,DailyPrecipitation", []),
        (
            "DATE,REPORT_TYPE,HourlyDryBulbTemperature,HourlyPrecipitation,x",
            ["HourlyPrecipitation=rain_mm:mm"],
        ),
        ("Date,Kind,Hourly Dry Bulb Temperature,Hourly Precipitation,x\n-,-,-,-,-", []),
        ("valid,station,tmpc,p01m,x", []),
        ("time,kind,Temp (C),Hourly rain (mm),Daily rain (mm)", []),
    ],
)
def test_a_special_reports_rain_is_part_of_the_next_hourly_one(write, header, columns):
    rain = {3: 3.0, 4: 1.5, 30: 2.0}
    rows = [f"{at(n + 0.9)},FM-15,12.5,{rain.get(n, 0)}," for n in range(48)]
    rows += [f"{at(n + part)},FM-16,12.5,{mm * part:.1f}," for n, mm in rain.items() for part in (0.25, 0.6)]
    rows += [f"{at(23.99)},SOD,,,4.5", f"{at(47.99)},SOD,,,2.0"]
    record = read_weather(write(header, *sorted(rows)), columns=list(map(parse_column, columns)))
    assert series(record, "rain_mm") == [rain.get(n, 0) for n in range(48)]


def test_noaas_first_version_shows_its_fahrenheit_and_inches(write):
    header = "DATE,REPORT_TYPE,HourlyDewPointTemperature,HourlyDryBulbTemperature,HourlyPrecipitation"
    rows = (f"2025-05-12T0{n}:53:00,FM-15,15,23,{mm},71" for n, mm in enumerate(["T", "0.10s", "M", "0.20"]))
    record = read_weather(write(f"{header},HourlyRelativeHumidity", *rows), ZoneInfo("America/Chicago"))
    assert record.hours()[0].start == START + timedelta(hours=6)  # in standard time all year
    assert series(record, "air_temp_c") == [-5] * 4
    assert series(record, "rain_mm") == [0, 2.54, None, 5.08]


def test_temperature_and_humidity_come_from_one_device(write):
    states = {"b_temperature": 21, "a_temperature": 12, "a_humidity": 90, "b_humidity": 40}
    record = read_weather(write(HISTORY, *(f"sensor.{name},{each},{at(0)}" for name, each in states.items())))
    assert (series(record, "air_temp_c"), series(record, "rh_pct")) == ([12], [90])


def test_a_thermostat_in_the_history_is_passed_over(write):
    rows = [f"climate.house,heat,{at(0)},19,heating,,,21", f"sensor.tunnel_temperature,12.5,{at(0)}"]
    header = f"{HISTORY},current_temperature,hvac_action,target_temp_high,target_temp_low,temperature"
    assert series(read_weather(write(header, *rows)), "air_temp_c") == [12.5]


def test_rows_of_one_time_fill_each_others_cells(write):
    record = read_weather(write("time,air_temp_c,rh_pct", *(f"{at(n)},12,\n{at(n)},,90" for n in range(3))))
    assert (series(record, "air_temp_c"), series(record, "rh_pct")) == ([12] * 3, [90] * 3)


def test_a_series_is_one_however_its_name_is_typed(write):
    names = ["Humidity", "humidity", "HUMIDITY.", " Ｈumidity"]
    record = read_weather(
        write("time,variable,value", *(f"{at(n)},{name},90" for n, name in enumerate(names)))
    )
    assert series(record, "rh_pct") == [90] * 4


@pytest.mark.parametrize("flag", ["s", "*", " E", " (V)"])
def test_a_flagged_value_is_said_and_only_rain_is_used(write, flag):
    record = read_weather(write("time,air_temp_c,rain_mm", f"{at(0)},12,0", f"{at(1)},45{flag},1.2{flag}"))
    assert (series(record, "air_temp_c"), series(record, "rain_mm")) == ([12, None], [0, 1.2])
    assert sum("are flagged" in note for note in record.notes) == 2


def test_answers_are_saved_and_serve_the_next_file(write, leafwatch, tmp_path):
    def file(day):
        rows = (f"0{day}/06/2025 0{n}:00,{what}" for n in range(3) for what in ("A,50", "B,9.5"))
        return write('Stamp,Kanal,"Wert ""roh"""', *rows)

    saved, replay = tmp_path / "station.toml", ("--disease", "apple-scab", "--json")
    columns = ['Wert "roh"=value', "Kanal=name", "A=air_temp_c:F", "B=rh_pct:10%"]
    answers = ["--timezone", "UTC+02:00", "--date-order", "dmy", *(f"--column={each}" for each in columns)]
    assert leafwatch("replay", file(1), *replay, *answers, "--save-profile", saved).exit_code == 0
    assert leafwatch("replay", file(1), *replay, "--save-profile", saved).exit_code == 1
    assert '"rh_pct":95' in leafwatch("replay", file(2), *replay, "--profile", saved).stdout
    hour = read_weather(file(2), columns=[saved]).hours()[0]
    assert (hour.start, hour.air_temp_c) == (datetime(2025, 6, 1, 22, tzinfo=UTC), 10)


def test_a_users_profile_picks_rows_and_says_which_end_a_time_marks(write):
    path = write("time,site,T1", *(f"{at(n)},{site}" for n in (1, 2) for site in ("north,5", "south,9")))
    own = write(
        'times_mark = "end"', "[rows]", 'site = ["south"]', "[columns]", 'T1 = "temp"', name="own.toml"
    )
    record = read_weather(path, columns=[own])
    assert (record.hours()[0].start, series(record, "air_temp_c")) == (START, [9, 9])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('time_mark = "end"', 'did you mean "times_mark"'),
        ('timezone = "Europe/Madird"', "Europe/Madrid"),
        ('columns = "T1"', r"write \[columns\]"),
        ('[columns]\nT1 = "temp:mph"', "comes in C, F, K"),
        ('[columns]\nT9 = "temp"', 'no column "T9"'),
        ("remove = ['(']", "regular expression"),
        ("[steps]\nrain_m = [0.2]", "rain_mm"),
    ],
)
def test_a_mistake_in_a_profile_is_named(write, text, message):
    with pytest.raises(InputError, match=message):
        read_weather(write("time,T1", f"{at(0)},5"), columns=[write(text, name="own.toml")])


def test_every_shipped_profile_is_one_that_a_user_could_write():
    paths = list(Path(profile.__file__).with_name("profiles").glob("*.toml"))
    assert paths
    assert all(read_settings(path, profile.FileProfile).signs for path in paths)
