"""A weather file's readings, in the node's own units."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import timezone, tzinfo
from itertools import pairwise, repeat
from typing import Any

import numpy as np

from leafwatch.base.quantities import QUANTITIES
from leafwatch.records.hour import EXTREMES, Hour, Sample, hour_start, sum_up
from leafwatch.tables.weather.units import Values
from leafwatch.tables.zones import HOUR_S, Seconds, WrittenZone, utc_time

# In the node's own export: 1 where the node believed its wetness sensor.
TRUSTED = "trusted"
_ROWS_AT_ONCE, _HOURS_AT_ONCE = 10_000, 1_000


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
        names = self.quantities
        for first in range(0, len(self.start_s), _ROWS_AT_ONCE):
            some = slice(first, first + _ROWS_AT_ONCE)
            rows = zip(*(self.series[name][some].tolist() for name in names), strict=True)
            for start_s, row in zip(self.start_s[some].tolist(), rows, strict=True):
                values = {name: value for name, value in zip(names, row, strict=True) if value == value}
                yield Sample(utc_time(start_s), "file", values)

    def hours(self, trusted_wetness_only: bool = False) -> list[Hour]:
        """Every hour from the first row to the last; in a gap, nothing is known about them."""
        first_s = int(hour_start(utc_time(int(self.start_s[0])), self.zone).timestamp())
        edges_s = np.arange(first_s, self.start_s[-1] + HOUR_S + 1, HOUR_S)
        series = dict(self.series)
        if trusted_wetness_only and {TRUSTED, "leaf_wet_fraction"} <= series.keys():
            series["leaf_wet_fraction"] = np.where(series[TRUSTED] == 1, series["leaf_wet_fraction"], np.nan)
        parts = (
            edges_s[first : first + _HOURS_AT_ONCE + 1]
            for first in range(0, len(edges_s) - 1, _HOURS_AT_ONCE)
        )
        return [hour for part in parts for hour in self._hours_between(series, part)]

    def rows(self) -> list[dict[str, Any]]:
        """A dict for each hour, for a data frame. pandas knows no zone made of offsets, and gets UTC."""
        zone = timezone.utc if isinstance(self.zone, WrittenZone) else self.zone
        return [
            {"time": hour.start.astimezone(zone)} | {name: getattr(hour, name) for name in self.quantities}
            for hour in self.hours()
        ]

    def _hours_between(self, series: dict[str, Values], edges_s: Seconds) -> list[Hour]:
        values: dict[str, list[Any]] = {"start": list(map(utc_time, edges_s[:-1].tolist()))}
        for quantity in self.quantities:
            by_hour = self._by_hour(series[quantity], edges_s)
            values[quantity] = [sum_up(quantity, readings) if readings else None for readings in by_hour]
            for name, pick in zip(EXTREMES.get(quantity, ()), (min, max), strict=False):
                extremes = self._by_hour(series[name], edges_s) if name in series else by_hour
                values[name] = [pick(readings) if readings else None for readings in extremes]
        columns = (values.get(each.name, repeat(each.default)) for each in fields(Hour))
        return list(map(Hour, *columns))

    def _by_hour(self, values: Values, edges_s: Seconds) -> list[list[float]]:
        rows = slice(*np.searchsorted(self.start_s, edges_s[[0, -1]]).tolist())
        known = ~np.isnan(values[rows])
        readings = values[rows][known].tolist()
        return [
            readings[a:b] for a, b in pairwise(np.searchsorted(self.start_s[rows][known], edges_s).tolist())
        ]
