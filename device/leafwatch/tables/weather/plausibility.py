"""Holds a finished record against what weather can be. A wrong scale, zone, year or column shows here."""

import numpy as np

from leafwatch.base.psychrometrics import dew_point_c
from leafwatch.tables.weather.headings import Column
from leafwatch.tables.weather.record import WeatherRecord
from leafwatch.tables.weather.request import FileRequest
from leafwatch.tables.weather.units import Values
from leafwatch.tables.weather.values import DRIEST_DAY_PCT, WARMEST_NIGHTS_C, ask_for_unit
from leafwatch.tables.zones import DAY_S, HOUR_S, Seconds, utc_time

_LEAST_DAYS = 5
_HIGHEST_DEW_POINT_C = 34
# The least daily swing, either side of the mean, that shows when a quantity peaks.
_LEAST_SWING = {"solar_wm2": 50, "air_temp_c": 1.5, "rh_pct": 5}
_DAYTIME = {"solar_wm2": ("The sun is highest", 9, 16), "air_temp_c": ("The air is warmest", 10, 20)}


def check_scales(record: WeatherRecord, columns: list[Column], request: FileRequest) -> None:
    """A tenth of the humidity, or °F, may be a possible number in each row, and is no weather as a whole."""
    for column in (each for each in columns if not each.is_given and each.quantity in record.series):
        if column.quantity == "rh_pct":
            _check_humidity(record, column, request)
        elif column.quantity == "air_temp_c" and column.unit == "C" and (sign := _sign_of_fahrenheit(record)):
            ask_for_unit(column, "F", f'"{column.name}" looks like °F, since in °C {sign}', request)


def _check_humidity(record: WeatherRecord, column: Column, request: FileRequest) -> None:
    rh_pct = record.series["rh_pct"]
    firsts = np.flatnonzero(np.diff(record.start_s // DAY_S, prepend=-(10**9)))
    is_dry_day = np.fmax.reduceat(rh_pct, firsts) <= DRIEST_DAY_PCT
    doubted = is_dry_day & (np.maximum.reduceat(record.start_s, firsts) - record.start_s[firsts] > DAY_S / 2)
    problem = f'"{column.name}" stays under 11 %, as when a sensor sends a tenth of the humidity'
    if np.sum(rh_pct <= DRIEST_DAY_PCT) > 0.9 * np.sum(rh_pct > 0):
        ask_for_unit(column, "10%", f"{problem} (9.6 for 96 %)", request)
    elif doubted.any():
        rh_pct[np.repeat(doubted, np.diff(firsts, append=len(rh_pct)))] = np.nan
        request.notes.append(
            f"On {doubted.sum()} days {problem}, so it counts as missing then. "
            f'If the air was that dry, give --column "{column.option("%")}".'
        )


def _sign_of_fahrenheit(record: WeatherRecord) -> str | None:
    start_s, temp_c = _some(record, "air_temp_c")
    if len(start_s) and np.ptp(start_s) >= 12 * HOUR_S and np.percentile(temp_c, 10) > WARMEST_NIGHTS_C:
        return f"it would hardly ever fall below {WARMEST_NIGHTS_C}"
    if "rh_pct" in record.series and (is_hot := temp_c > _HIGHEST_DEW_POINT_C).any():
        humid_s, rh_pct = _some(record, "rh_pct")
        dew_c = map(
            dew_point_c, temp_c[is_hot], np.interp(start_s[is_hot], humid_s, rh_pct) if len(rh_pct) else ()
        )
        if sum(each > _HIGHEST_DEW_POINT_C for each in dew_c) > 0.15 * len(temp_c):
            return "no air would hold that much water"
    return None


def _some(record: WeatherRecord, name: str) -> tuple[Seconds, Values]:
    """Enough of a series' times and values to judge it by."""
    rows = np.flatnonzero(~np.isnan(record.series[name]))
    rows = rows[:: len(rows) // 50_000 * 2 + 1]
    return record.start_s[rows], record.series[name][rows]


def doubts(record: WeatherRecord) -> list[str]:
    return [*_span(record), *_daily_cycle(record)]


def _span(record: WeatherRecord) -> list[str]:
    gaps = np.diff(record.start_s)
    if not len(gaps) or gaps.max() < 366 * DAY_S:
        return []
    at = int(gaps.argmax())
    before, after = (f"{utc_time(int(seconds)):%Y-%m-%d}" for seconds in record.start_s[at : at + 2])
    return [f"It has nothing between {before} and {after}; check the year of the rows on either side."]


def _daily_cycle(record: WeatherRecord) -> list[str]:
    peaks = {name: peak for name in _LEAST_SWING if (peak := _peak_hour(record, name)) is not None}
    said = []
    if name := next((each for each in _DAYTIME if each in peaks), None):
        what, earliest, latest = _DAYTIME[name]
        if not earliest <= peaks[name] <= latest:
            said.append(
                f"{what} at about {round(peaks[name]) % 24:02}:00 in {record.zone}, so either the times are "
                "in another zone or the site is. Days and nights are misplaced until --timezone, or for a "
                "file that names its zone the node's --config, gives the right one."
            )
    lag_h = peaks.get("air_temp_c", np.nan) - peaks.get("rh_pct", np.nan)
    if abs((lag_h + 12) % 24 - 12) < 3:
        said.append(
            "Its humidity is highest when the air is warmest, which relative humidity never is; "
            'name the right column, as in --column "NAME=rh_pct".'
        )
    return said


def _peak_hour(record: WeatherRecord, name: str) -> float | None:
    """Of the daily wave that fits best, on the record's own clock; None without a clear one."""
    if name not in record.series:
        return None
    start_s, values = _some(record, name)
    hours = np.unique(start_s // HOUR_S)
    if len(hours) < 24 * _LEAST_DAYS or len(np.unique(hours % 24)) < 24:
        return None
    offset = utc_time(int(start_s[len(start_s) // 2])).astimezone(record.zone).utcoffset()
    angle = 2 * np.pi * ((start_s + (offset.total_seconds() if offset else 0)) % DAY_S) / DAY_S
    wave = 2 * np.mean((values - values.mean()) * np.exp(1j * angle))
    return float(np.angle(wave) / (2 * np.pi) * 24 % 24) if abs(wave) >= _LEAST_SWING[name] else None
