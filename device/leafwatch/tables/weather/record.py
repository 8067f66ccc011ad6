"""A weather file's readings in the node's own units, and how they move between intervals."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from datetime import timezone, tzinfo
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafwatch.base.quantities import QUANTITIES
from leafwatch.records.hour import EXTREMES, Hour, Sample, hour_start
from leafwatch.tables.weather.units import Durations, Values
from leafwatch.tables.zones import DAY_S, HOUR_S, Seconds, WrittenZone, run_starts, utc_time

# In the node's own export, this series is 1 where the node believed its wetness sensor.
TRUSTED = "trusted"
# A record of more rows is kept in slots, so that its memory follows its hours.
MOST_ROWS_KEPT, SLOT_S = 300_000, 300


@dataclass(frozen=True)
class WeatherRecord:
    """`series` holds a value or NaN for each time in `start_s`. `notes` are sentences for the user."""

    start_s: Seconds
    series: dict[str, Values]
    zone: tzinfo
    notes: list[str]

    @property
    def quantities(self) -> list[str]:
        return [quantity for quantity in QUANTITIES if quantity in self.series]

    def samples(self) -> Iterator[Sample]:
        columns = {name: map(float, self.series[name]) for name in self.quantities}
        for start_s, *row in zip(self.start_s, *columns.values(), strict=True):
            values = {name: value for name, value in zip(columns, row, strict=True) if value == value}
            yield Sample(utc_time(int(start_s)), "file", values)

    def hours(self, trusted_wetness_only: bool = False) -> list[Hour]:
        """Every hour from the first row to the last; in a gap, nothing is known about them."""
        first_s = int(hour_start(utc_time(int(self.start_s[0])), self.zone).timestamp())
        hour_of_row, series = (self.start_s - first_s) // HOUR_S, dict(self.series)
        if trusted_wetness_only and {TRUSTED, "leaf_wet_fraction"} <= series.keys():
            series["leaf_wet_fraction"] = np.where(series[TRUSTED] == 1, series["leaf_wet_fraction"], np.nan)
        firsts, columns = run_starts(hour_of_row), {}
        for name, values in _summed_up(series, firsts).items():
            if name in QUANTITIES:  # They are rounded as live samples are, and adding 0 turns -0.0 into 0.0.
                values = values.round(1) % 360 if name == "wind_direction_deg" else values.round(4) + 0
            columns[name], is_known = np.full(hour_of_row[-1] + 1, None), ~np.isnan(values)
            columns[name][hour_of_row[firsts][is_known]] = values[is_known]
        starts = map(utc_time, range(first_s, self.start_s[-1] + 1, HOUR_S))
        by_field = (columns.get(each.name, repeat(each.default)) for each in fields(Hour)[1:])
        return list(map(Hour, starts, *by_field))

    def rows(self) -> list[dict[str, Any]]:
        """A dict for each hour, for a data frame. pandas knows no zone made of offsets, and gets UTC."""
        zone, names = timezone.utc if isinstance(self.zone, WrittenZone) else self.zone, self.quantities
        return [
            {"time": hour.start.astimezone(zone)} | {name: getattr(hour, name) for name in names}
            for hour in self.hours()
        ]

    def kept_small(self) -> "WeatherRecord":
        if len(self.start_s) <= MOST_ROWS_KEPT or np.diff(self.start_s).min() >= SLOT_S:
            return self
        firsts = run_starts(self.start_s // SLOT_S)
        return replace(self, start_s=self.start_s[firsts], series=_summed_up(self.series, firsts))

    def hour_by_hour(self, seconds: Durations) -> "WeatherRecord":
        """A row that covers two or three hours speaks for each of them."""
        if seconds.max() < 2 * HOUR_S:
            return self
        copies = np.maximum(seconds // HOUR_S, 1)
        rows = np.repeat(np.arange(len(copies)), copies)
        shares = {name: each / copies if name == "rain_mm" else each for name, each in self.series.items()}
        series = {name: each[rows] for name, each in shares.items()}
        later_h = np.arange(len(rows)) - run_starts(rows)[rows]
        return replace(self, start_s=self.start_s[rows] + later_h * HOUR_S, series=series)

    def held(self, file_s: Seconds, silence_s: int, is_amount: bool) -> "WeatherRecord":
        """In slots, for a record of changes. `file_s` are the times of all the file's readings, in order.

        A value stands until the next. It stands for an hour only, if the whole file then falls silent for
        longer than `silence_s`, or if a temperature or humidity does for a day, since the sensor may be dead.
        """
        start_s, next_s = self.start_s, np.append(self.start_s[1:], file_s[-1] + SLOT_S)
        silences_s = np.append(file_s[:-1][np.diff(file_s) > silence_s] + HOUR_S, next_s[-1])
        until_s = np.minimum(next_s, silences_s[np.searchsorted(silences_s[:-1], start_s + HOUR_S)])
        if self.series.keys() & {"air_temp_c", "rh_pct", "dew_point_c"}:
            until_s = np.where(until_s - start_s > DAY_S, start_s + HOUR_S, until_s)
        firsts = start_s // SLOT_S
        slots = np.arange(firsts[0], max(until_s[-1] // SLOT_S, firsts[-1] + 1))
        latest = np.searchsorted(firsts, slots, "right") - 1
        stands = (slots == firsts[latest]) | (slots < until_s[latest] // SLOT_S)
        series = {name: values[latest][stands] for name, values in self.series.items()}
        if is_amount and "rain_mm" in series:
            fallen = np.bincount(firsts - firsts[0], np.nan_to_num(self.series["rain_mm"]), len(slots))
            series["rain_mm"] = np.where(fallen[stands] > 0, fallen[stands], 0 * series["rain_mm"])
        return replace(self, start_s=slots[stands] * SLOT_S, series=series)


def merge(parts: list[WeatherRecord]) -> WeatherRecord:
    """In order of time. Where sheets overlap, the first that has a value gives it."""
    if len(parts) == 1 and (np.diff(parts[0].start_s) > 0).all():
        return parts[0]
    start_s = np.unique(np.concatenate([part.start_s for part in parts]))
    series: dict[str, Values] = {}
    for part in reversed(parts):
        rows = np.searchsorted(start_s, part.start_s)
        for name, values in part.series.items():
            known = ~np.isnan(values)
            series.setdefault(name, np.full(len(start_s), np.nan))[rows[known]] = values[known]
    return replace(parts[0], start_s=start_s, series=series)


def _summed_up(series: dict[str, Values], firsts: NDArray[np.intp]) -> dict[str, Values]:
    """For each run of rows from one of `firsts` to the next, with the extremes that its means would lose."""

    def total(values: Values) -> Values:
        # The wider numbers make it as exact as the sum of live samples.
        return np.add.reduceat(np.nan_to_num(values), firsts, dtype=np.longdouble).astype(float)

    summed = {}
    for name in series.keys() & {*QUANTITIES, TRUSTED}:
        values, counts = series[name], np.add.reduceat(~np.isnan(series[name]), firsts)
        if name == "wind_direction_deg":
            east, north = (total(part(np.radians(values))) for part in (np.sin, np.cos))
            summed[name] = np.degrees(np.arctan2(east, north)) % 360
        else:
            summed[name] = total(values) / (1 if name == "rain_mm" else np.maximum(counts, 1))
        summed[name][counts == 0] = np.nan
        for extreme, pick in zip(EXTREMES.get(name, ()), (np.fmin, np.fmax), strict=False):
            summed[extreme] = pick.reduceat(series.get(extreme, values), firsts)
    return summed
