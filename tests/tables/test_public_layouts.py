"""One made-up record, written as each public service writes its files, gives the same hours."""

import math
import shlex
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from leafwatch.base.errors import InputError
from leafwatch.base.psychrometrics import dew_point_c
from leafwatch.tables.weather import parse_column, read_weather

UTC, HOUR = timezone.utc, timedelta(hours=1)
START = datetime(2024, 5, 14, 18, tzinfo=UTC)
BERLIN = ZoneInfo("Europe/Berlin")


class Weather:
    """An hour's values, and its time on several clocks, for the templates below."""

    def __init__(self, at):
        self.t = START + at * HOUR
        self.end = self.t + HOUR
        self.c, self.rh, self.mm = 10 + at % 7 / 2, 95 - 5 * (at % 5), 2.54 * (at % 9 == 3)
        self.f, self.inch, self.dew = self.c * 1.8 + 32, self.mm / 25.4, dew_point_c(self.c, self.rh)
        self.total_inch = (at + 6) // 9 / 10
        self.tenths, self.mm_tenths = round(10 * self.c), 10 * self.mm or -1
        self.hour24, self.unix = self.t.hour + 1, int(self.t.timestamp())
        self.east, self.west = self.t + 2 * HOUR, self.t - 8 * HOUR
        self.west24, self.ms = self.west.hour + 1, 1000 * self.unix
        self.comma = f"{self.mm:.2f};{self.c:.1f};{self.c + 1:.1f};{self.rh}".replace(".", ",")


RECORD = [Weather(at) for at in range(40)]
POWER = """-BEGIN HEADER-
NASA/POWER Source Native Resolution Hourly Data
Dates (month/day/year): 05/14/2024 through 05/16/2024 in {}
Location: Latitude  36.5   Longitude -119.8
The value for missing source data, or outside of the range: -999
Parameter(s):
T2M             MERRA-2 Temperature at 2 Meters (C)
QV2M            MERRA-2 Specific Humidity at 2 Meters (g/kg)
RH2M            MERRA-2 Relative Humidity at 2 Meters (%)
PRECTOTCORR     MERRA-2 Precipitation Corrected (mm/hour)
-END HEADER-
YEAR,MO,DY,HR,T2M,QV2M,RH2M,PRECTOTCORR"""
OPEN_METEO = (
    "latitude,longitude,elevation,utc_offset_seconds,timezone,timezone_abbreviation\n50.0,10.0,100.0,{}\n\n"
)
HOURLY = "time,temperature_2m (°C),relative_humidity_2m (%),precipitation_probability (%),precipitation (mm)"
PLAIN, VALUES = "Temp (C),RH (%),Rain (mm)", "{w.c},{w.rh},{w.mm}"

# The lines down to the header, and the template of a row. All of these name their zone.
LAYOUTS = {
    "DWD": (
        "STATIONS_ID;MESS_DATUM;QN_9;TT_TU;RF_TU;R1;eor",
        "  44444;{w.t:%Y%m%d%H};  3;  {w.c};  {w.rh};{w.mm};eor",
    ),
    "DWD, 12 digits": (
        "STATIONS_ID;MESS_DATUM;  QN;TT_10;TM5_10;RF_10;RWS_10",
        "44;{w.t:%Y%m%d%H%M};2;{w.c};1;{w.rh};{w.mm}",
    ),
    "KNMI": (
        "# 260: 5.18 52.1 DE BILT\n# HH = tijd (HH=uur, UT.12 UT=13 MET, 14 MEZT.\n"
        "# RH = Uursom van de neerslag (in 0.1 mm) (-1 voor <0.05 mm);\n#\n# STN,YYYYMMDD,   HH,    "
        "T,   RH,    U\n#",
        "  260,{w.t:%Y%m%d},{w.hour24:5},{w.tenths:5},{w.mm_tenths:5g},{w.rh:5}",
    ),
    "Météo-France": (
        "NUM_POSTE;NOM_USUEL;LAT;LON;ALTI;AAAAMMJJHH;RR1;QRR1;T;QT;T10;U",
        "20004002;AJACCIO;41.9;8.7;5;{w.end:%Y%m%d%H};{w.mm};1;{w.c};1;3;{w.rh}",
    ),
    "MeteoSwiss": (
        "station_abbr;reference_timestamp;tre200h0;tre200hx;ure200h0;rre150h0",
        "BER;{w.end:%d.%m.%Y %H:%M};{w.c};30;{w.rh};{w.mm}",
    ),
    "POWER": (POWER.format("UTC"), "{w.t:%Y,%m,%d},{w.t.hour},{w.c},7.1,{w.rh},{w.mm}"),
    "POWER, solar time": (POWER.format("LST"), "{w.west:%Y,%m,%d},{w.west.hour},{w.c},7.1,{w.rh},{w.mm}"),
    "Open-Meteo": (
        OPEN_METEO.format("7200,Europe/Berlin,GMT+2") + HOURLY,
        "{w.east:%Y-%m-%dT%H:%M},{w.c},{w.rh},40,{w.mm}",
    ),
    "Open-Meteo, after the current weather": (
        OPEN_METEO.format("0,GMT,GMT") + "time,temperature_2m (°C)\n2024-05-14T19:15,30.0\n\n" + HOURLY,
        "{w.unix},{w.c},{w.rh},40,{w.mm}",
    ),
    "Met Éireann": (
        "Station Name: OAK PARK\nLatitude:52.861  ,Longitude: -6.915\n\ndate:  -  Date and Time (utc)\n"
        "rain:  -  Precipitation Amount (mm)\ntemp:  -  Air Temperature (C)\nwetb:  -  Wet Bulb "
        "Temperature (C)\n"
        "rhum:  -  Relative Humidity (%)\nind:   -  Indicator\n\ndate,ind,rain,ind,wetb,temp,rhum",
        "{w.t:%d-%b-%Y %H:%M},0,{w.mm},0,3.0,{w.c},{w.rh}",
    ),
    "CIMIS": (
        "Stn Id,Stn Name,Date,Hour (PST),Jul,ETo (in),Precip (in),qc,Air Temp (F),qc,Rel Hum (%),"
        "Soil Temp (F)",
        "80,Fresno State,{w.west:%m/%d/%Y},{w.west24:02}00,135,0.01,{w.inch}, ,{w.f}, ,{w.rh},70",
    ),
    "INMET": (
        "REGIAO:;S\nLATITUDE:;-30,05\nDATA DE FUNDACAO:;07/05/00\nData;Hora UTC;PRECIPITAÇÃO TOTAL, "
        "HORÁRIO (mm);"
        "TEMPERATURA DO AR - BULBO SECO, HORARIA (°C);TEMPERATURA MÁXIMA NA HORA ANT. (AUT) (°C);"
        "UMIDADE RELATIVA DO AR, HORARIA (%);",
        "{w.end:%Y/%m/%d;%H%M} UTC;{w.comma};",
    ),
    "INMET's BDMEP": (
        "Nome: EXEMPLO\nLatitude: -32.07\nData Inicial: 2024-05-14\n\nData Medicao;Hora Medicao;"
        "PRECIPITACAO TOTAL, HORARIO(mm);TEMPERATURA DO AR - BULBO SECO, HORARIA(°C);"
        "TEMPERATURA DA CPU DA ESTACAO(°C);UMIDADE RELATIVA DO AR, HORARIA(%);",
        "{w.end:%F;%H%M};{w.comma};",
    ),
    "INMET's station table": (
        '"Data";"Hora (UTC)";"Chuva (mm)";"Temp. Ins. (C)";"Temp. Max. (C)";"Umi. Ins. (%)"',
        "{w.end:%d/%m/%Y;%H%M};{w.comma}",
    ),
    "WeeWX": (
        "dateTime,usUnits,interval,outTemp (C),outHumidity,rain (mm)",
        "{w.end:%F %R}Z,16,60," + VALUES,
    ),
    "a heading that says end": (f"Period end (UTC),{PLAIN}", "{w.end:%F %R}," + VALUES),
    "numbers in a remark": (f"time,{PLAIN},remark", "{w.t:%FT%RZ}," + VALUES + ",RMK 10150 20110 51004 7"),
    "daily columns first": (
        "time,Daily mean temp (C),Daily RH (%),Temp (C),RH (%),Hourly rain (mm),Daily rain (mm)",
        "{w.t:%FT%RZ},11,70," + VALUES + ",{w.t.day}",
    ),
    "NSRDB": (
        "Source,Location ID,Latitude,Time Zone,Local Time Zone,Temperature Units,Precipitation Units\n"
        "NSRDB,44018,33.45,-8,-7,c,mm\nYear,Month,Day,Hour,Minute,Temperature,Relative Humidity,"
        "Precipitation",
        "{w.west:%Y,%m,%d,%H},0," + VALUES,
    ),
    "meteoblue": (
        "location,Basel,Basel,Basel\nlat,47.5,47.5,47.5\nutc_offset,2,2,2\n"
        "variable,Temperature,Relative Humidity,Precipitation Total\nunit,°C,%,mm\nlevel,2 m,2 m,sfc\n"
        "resolution,hourly,hourly,hourly\naggregation,None,None,None\n"
        "timestamp,Basel Temperature [2 m elevation corrected],Basel Relative Humidity [2 m],Basel "
        "Precipitation Total",
        "{w.east:%Y%m%dT%H%M}," + VALUES,
    ),
    "Synoptic": (
        "# STATION: AB123\nStation_ID,Date_Time,air_temp_set_1,relative_humidity_set_1,"
        "precip_set_1\n,,Fahrenheit,%,Inches",
        "AB123,{w.t:%m/%d/%Y %H:%M} UTC,{w.f},{w.rh},{w.inch}",
    ),
    "a zone among the units": (
        "time,AirTemperature,RelativeHumidity,Rain\nUTC,degrees_C,percent,mm",
        "{w.t:%F %R}," + VALUES,
    ),
    "a zone in a column": (f"Year,m,d,Time,Time zone,{PLAIN}", "{w.t:%Y,%m,%d,%R},UTC," + VALUES),
    "a zone in a heading": (f"Date-Time (CEST),{PLAIN}", "{w.east:%m/%d/%Y %T}," + VALUES),
    "a zone's name in a heading": (f"Time (Europe/Berlin),{PLAIN}", "{w.east:%F %R}," + VALUES),
    "UTC beside local time": (f"Local time,Time (UTC),{PLAIN}", "{w.east:%F %R},{w.t:%F %R}," + VALUES),
    "sentences above": (
        "# Exported 2024-06-01 12:00 UTC\n# Time zone: Europe/Berlin\n# Temperature in °F, rain in "
        "inches\ntime,temp,rh,rain",
        "{w.east:%F %R},{w.f},{w.rh},{w.inch}",
    ),
    "a system of units": (
        "Times are UTC-08:00\nUnits;imperial\ntime;temp;rh;rain",
        "{w.west:%F %R};{w.f};{w.rh};{w.inch}",
    ),
    "a zone after each time": (f"Date/Time,{PLAIN}", "{w.west:%m/%d/%Y %R} PST," + VALUES),
    "units in the cells": (
        "All times are Pacific Standard Time\nDate,Time,Temperature,Humidity,Precip.",
        "{w.west:%Y/%m/%d,%I:%M %p},{w.f} °F,{w.rh} %,{w.inch} in",
    ),
    "an offset beside local time": (f"Simple Date,Date,{PLAIN}", "{w.east:%F %R},{w.t:%FT%T%z}," + VALUES),
    "a station's uploads": (
        "dateutc,tempinf,humidityin,tempf,humidity,totalrainin",
        "{w.t:%F %T},70,40,{w.f},{w.rh},{w.total_inch}",
    ),
    "milliseconds": (f"ts,{PLAIN}", "{w.ms}," + VALUES),
}
# These name none, and are in UTC.
WITHOUT_ZONE = {
    "FieldClimate": (
        ",Soil temperature [°C],HC Air temperature [°C],,,HC Relative humidity [%],,Precipitation [mm]\n"
        "Date/Time,avg,max,avg,min,min,avg,sum",
        "{w.t:%F %T},3,30,{w.c},1,20,{w.rh},{w.mm}",
    ),
    "groups above headings": (",Soil,,Air,,\nTime,Temp (C),Moisture," + PLAIN, "{w.t:%F %T},3,30," + VALUES),
    "headings cut in two": (
        "Date,Air,Relative,Rain\nTime,Temp (C),Humidity (%),Total (mm)",
        "{w.t:%F %T}," + VALUES,
    ),
    "WeatherLink": (
        "\t\tTemp\tOut\t\t\nDate\tTime\tOut\tHum\tDew\tRain",
        "{w.end:%m/%d/%y\t%I:%M %p}\t{w.c}\t{w.rh}\t{w.dew:.1f}\t{w.mm:.2f}",
    ),
    "WeatherLink.com": (
        '"Farm"\n"5/14/24 12:00 AM : 1 Week"\n,"Console","ISS","ISS","ISS","ISS","ISS"\n'
        '"Date & Time","Inside Temp - °F","Temp - °F","High Temp - °F","Hum - %","Rain Rate - in/h",'
        '"Rain - in"',
        "{w.end:%m/%d/%y %I:%M %p},70,{w.f},90,{w.rh},--,{w.inch}",
    ),
    "a unit that the dew point shows": (
        "time,Temp,RH,Dew,Rain (mm)",
        "{w.t:%F %R},{w.c},{w.rh},{w.dew:.1f},{w.mm}",
    ),
    "Iowa": ("station,valid,tmpf,relh,sknt,p01i", "SAC,{w.t:%F %R},{w.f},{w.rh},M,{w.inch}"),
    "Canada": (
        '"Climate ID","Date/Time (LST)","Year","Month","Day","Time (LST)","Temp Flag","Temp (°C)",'
        '"Rel Hum (%)","Precip. Amount (mm)"',
        "6106001,{w.t:%F %R,%Y,%m,%d,%R},M," + VALUES,
    ),
    "EasyLog": (
        "Tunnel,Time,Celsius(°C),High Alarm,Humidity(%rh),Dew Point(°C),Rain (mm)",
        "7,{w.t:%F %T},{w.c},30,{w.rh},{w.dew:.1f},{w.mm}",
    ),
    "Ecowitt's portal": (
        ",Indoor,,Outdoor,,Rainfall,\n"
        "Time,Temperature(℉),Humidity(%),Temperature(℉),Humidity(%),Rain Rate(in/hr),Yearly(in)",
        "{w.t:%F %R},70,40,{w.f},{w.rh},0,{w.total_inch}",
    ),
    "a unit that touches its heading": ("Time,Temperature°C,Humidity%,Rain (mm)", "{w.t:%F %R}," + VALUES),
    "%RH in the cells": ("Time,Temperature,Humidity,Rain (mm)", "{w.t:%F %R},{w.c} °C,{w.rh} %RH,{w.mm}"),
    "German words": (f"Datum,Uhrzeit,{PLAIN}", "{w.t:%d}. Mai 2024,{w.t:%R} Uhr," + VALUES),
    "an hour called HR": ("time,HR," + PLAIN.replace("RH (%)", "Hum"), "{w.t:%F %R},{w.t.hour}," + VALUES),
    "humidity called HR": ("Fecha,Hora,Temp (C),HR,Lluvia (mm)", "{w.t:%d/%m/%Y},{w.hour24}," + VALUES),
    "day of the year": (f"Year,DOY,Hour,{PLAIN}", "{w.t:%Y,%j},{w.hour24}00," + VALUES),
    "spaces": ("YYYY MM DD hh mm air_temp_c rh_pct rain_mm", "{w.t:%Y %m %d %H %M}  {w.c}  {w.rh}  {w.mm}"),
    "24:00": (f"Date,Time,{PLAIN}", "{w.t:%F},{w.hour24:02}:00," + VALUES),
    "hours to 24 in one number": (f"time,{PLAIN}", "{w.t:%Y%m%d}{w.hour24:02}," + VALUES),
    "a short year in one number": (f"time,{PLAIN}", "{w.t:%y%m%d%H%M}," + VALUES),
    "a clock with a dot": (f"Aika,{PLAIN}", "{w.t:%d.%m.%Y %H.%M}," + VALUES),
}


@pytest.fixture
def write(tmp_path):
    def write(top, row, record=RECORD, below=""):
        path = tmp_path / "weather.csv"
        path.write_text("\n".join([top, *(row.format(w=each) for each in record), below]), encoding="utf-8")
        return path

    return write


def assert_is_the_record(record):
    hours = record.hours()
    assert [hour.start for hour in hours] == [each.t for each in RECORD]
    for name, expected in (("air_temp_c", "c"), ("rh_pct", "rh"), ("rain_mm", "mm")):
        assert [getattr(hour, name) for hour in hours] == pytest.approx(
            [getattr(each, expected) for each in RECORD]
        )


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_file_that_names_its_zone_needs_no_option(write, name):
    assert_is_the_record(read_weather(write(*LAYOUTS[name])))


@pytest.mark.parametrize("name", WITHOUT_ZONE)
def test_any_other_needs_only_the_zone(write, name):
    columns = [parse_column("Rain=rain_mm:mm")] * (name == "WeatherLink")  # its rain is in no gauge's steps
    assert_is_the_record(read_weather(write(*WITHOUT_ZONE[name]), UTC, columns))
    with pytest.raises(InputError, match="--timezone"):
        read_weather(write(*WITHOUT_ZONE[name]), None, columns)


def test_a_layout_is_known_in_full_width_brackets(write):
    label = "（LGR S/N: 1, LBL: daily plot）"
    header = f'"Date Time, GMT+00:00","Temp, °C {label}","RH, % {label}","Rain, mm {label}"'
    assert_is_the_record(read_weather(write(header, "{w.t:%F %T}," + VALUES)))


def test_excels_xml_of_2003(tmp_path):
    def cell(value, kind="Number", more=""):
        return f'<Cell{more}><Data ss:Type="{kind}">{value}</Data></Cell>'

    names = [cell("Air temperature [°C]", "String", ' ss:Index="2" ss:MergeAcross="1"')]
    names += [cell(name, "String") for name in ("Relative humidity [%]", "Precipitation [mm]")]
    rows = [names, [cell(name, "String") for name in ("Date/Time", "max", "avg", "avg", "sum")]]
    rows += [[cell(f"{w.t:%FT%T}.000", "DateTime"), *map(cell, (30, w.c, w.rh, w.mm))] for w in RECORD]
    body = "".join(f"<Row>{''.join(row)}</Row>" for row in rows)
    space = '"urn:schemas-microsoft-com:office:spreadsheet"'
    (tmp_path / "station.xls").write_text(
        f'<?xml version="1.0"?><Workbook xmlns={space} xmlns:ss={space}>'
        f'<Worksheet ss:Name="Data"><Table>{body}</Table></Worksheet></Workbook>',
        encoding="utf-8",
    )
    assert_is_the_record(read_weather(tmp_path / "station.xls", UTC))


def test_a_daily_table_under_the_hourly_one_is_left_out_aloud(write):
    record = read_weather(
        write(*LAYOUTS["Open-Meteo"], below="\ntime,temperature_2m_max (°C)\n2024-05-15,30")
    )
    assert_is_the_record(record)
    assert "Another table" in record.notes[0]


def test_local_standard_time_has_no_summer_time(write):
    record = read_weather(write(*WITHOUT_ZONE["Canada"]), ZoneInfo("Europe/London"))
    assert_is_the_record(record)


@pytest.mark.parametrize("keeps_summer_time", [False, True])
def test_the_times_show_whether_a_zone_has_summer_time(write, keeps_summer_time):
    times = [datetime(2024, 3, 30, tzinfo=UTC) + at * HOUR for at in range(60)]
    clock = BERLIN if keeps_summer_time else timezone(HOUR)
    path = write("Time (CET),air_temp_c", "{w:%F %R},5", [time.astimezone(clock) for time in times])
    assert [hour.start for hour in read_weather(path).hours()] == times


@pytest.mark.parametrize(
    ("name", "zone", "column", "words"),
    [
        ("DWD", BERLIN, None, "times are in UTC, as all of DWD's are, but --timezone"),
        ("Open-Meteo", UTC, None, "moves them by up to 2 h"),
        ("Open-Meteo", None, "temperature_2m=air_temp_c:F", "is air_temp_c in C, but --column"),
        ("CIMIS", None, "Hour (PST)=time:start", "but --column says that they start"),
    ],
)
def test_an_option_that_contradicts_the_file_is_said(write, name, zone, column, words):
    path = write(*LAYOUTS[name])
    assert words in " ".join(read_weather(path, zone, [parse_column(column)] if column else []).notes)
    assert ", but --" not in " ".join(read_weather(path, BERLIN if name == "Open-Meteo" else None).notes)


def test_one_refusal_lists_all_that_is_missing_and_can_be_pasted(write, leafwatch):
    path = write("date_time,leaf wet,RH,precip,temp", "5/6/2024 {w.t:%R},45,{w.rh},{w.mm},{w.f}", RECORD[:6])
    refusal = leafwatch("replay", path, "--disease", "apple-scab")
    pasted = shlex.split(refusal.stderr.splitlines()[-1])
    options = pasted[pasted.index("--column") :]
    assert refusal.exit_code == 1
    assert options[::2] == ["--column"] * 3 + ["--date-order", "--timezone"]
    assert set(options[1:6:2]) == {"leaf wet=leaf_wet_fraction:min", "precip=rain_mm:mm", "temp=air_temp_c:F"}
    assert leafwatch(*pasted[1:]).exit_code == 0


def test_rain_that_a_counter_gained_in_a_gap_is_said_and_kept(write):
    rows = [(0, 0), (1, 0), (2, 0), (12, 18), (13, 18.5)]
    path = write("time,air_temp_c,Daily Rain (mm)", "2024-05-14 {w[0]:02}:00,9,{w[1]}", rows)
    record = read_weather(path, UTC)
    assert [hour.rain_mm for hour in record.hours()] == [0, 0, 0, *[2] * 9, 0, 0.5]
    assert "18.0 mm from 2024-05-14 02:00 to 2024-05-14 12:00" in record.notes[0]


def test_a_daily_counter_under_a_plain_heading_is_not_added_up(write):
    rows = [(START + at * HOUR, (18 + at) % 24 // 4) for at in range(72)]
    with pytest.raises(InputError, match="rain_mm:mm-total"):
        read_weather(write("time,air_temp_c,Rain (mm)", "{w[0]:%F %R},9,{w[1]}", rows), UTC)


@pytest.mark.parametrize(
    ("warmest", "most_humid", "doubt"),
    [(15, 3, None), (3, 15, "warmest at about 03:00"), (15, 15, "never is")],
)
def test_a_daily_cycle_that_weather_cannot_have_is_said(write, warmest, most_humid, doubt):
    def wave(time, peak):
        return math.cos((time.hour - peak) * math.pi / 12)

    times = [START + at * HOUR for at in range(24 * 7)]
    rows = [(time, 15 + 5 * wave(time, warmest), 70 + 20 * wave(time, most_humid)) for time in times]
    path = write("time,air_temp_c,rh_pct,leaf_wet_fraction", "{w[0]:%F %R},{w[1]:.1f},{w[2]:.0f},0", rows)
    notes = read_weather(path, UTC, setting="greenhouse").notes
    assert [doubt in note for note in notes] == [True] * bool(doubt)


def test_a_long_record_is_kept_in_slots_and_gives_the_same_hours(write, monkeypatch):
    rows = [
        (START + timedelta(minutes=at), at % 13, 50 + at % 41, at % 7 / 10, at % 100, (350 + at % 20) % 360)
        for at in range(600)
    ]
    header = "time,air_temp_c,rh_pct,rain_mm,leaf_wetness_pct,wind_direction_deg"
    path = write(header, "{w[0]:%F %R},{w[1]},{w[2]},{w[3]},{w[4]},{w[5]}", rows)
    by_row = read_weather(path, UTC).hours()
    monkeypatch.setattr("leafwatch.tables.weather.record.MOST_ROWS_KEPT", 100)
    record = read_weather(path, UTC)
    assert len(record.start_s) == 120
    assert [hour.to_json() for hour in record.hours()] == [pytest.approx(hour.to_json()) for hour in by_row]
