"""Holds a finished record against what weather can be. A wrong zone, year or column shows here."""

import numpy as np

from leafwatch.tables.weather.record import WeatherRecord
from leafwatch.tables.zones import DAY_S, HOUR_S, utc_time

_LEAST_DAYS = 5
# The least daily swing, either side of the mean, that shows when a quantity peaks.
_LEAST_SWING = {"solar_wm2": 50, "air_temp_c": 1.5, "rh_pct": 5}
_DAYTIME = {"solar_wm2": ("The sun is highest", 9, 16), "air_temp_c": ("The air is warmest", 10, 20)}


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
                f"{what} at about {round(peaks[name]) % 24:02}:00 in {record.zone}, so either the "
                "times are in "
                "another zone or the site is. Days and nights are misplaced until --timezone, or for a file "
                "that names its zone the node's --config, gives the right one."
            )
    if {"air_temp_c", "rh_pct"} <= peaks.keys() and abs(
        (peaks["air_temp_c"] - peaks["rh_pct"] + 12) % 24 - 12
    ) < 3:
        said.append(
            "Its humidity is highest when the air is warmest, which relative humidity never is; "
            'name the right column, as in --column "NAME=rh_pct".'
        )
    return said


def _peak_hour(record: WeatherRecord, name: str) -> float | None:
    """Of the daily wave that fits best, on the record's own clock; None without a clear one."""
    if name not in record.series:
        return None
    stride = len(record.start_s) // 50_000 * 2 + 1
    values, start_s = record.series[name][::stride], record.start_s[::stride]
    values, start_s = values[~np.isnan(values)], start_s[~np.isnan(values)]
    hours = np.unique(start_s // HOUR_S)
    if len(hours) < 24 * _LEAST_DAYS or len(np.unique(hours % 24)) < 24:
        return None
    offset = utc_time(int(start_s[len(start_s) // 2])).astimezone(record.zone).utcoffset()
    angle = 2 * np.pi * ((start_s + (offset.total_seconds() if offset else 0)) % DAY_S) / DAY_S
    wave = 2 * np.mean((values - values.mean()) * np.exp(1j * angle))
    return float(np.angle(wave) / (2 * np.pi) * 24 % 24) if abs(wave) >= _LEAST_SWING[name] else None
