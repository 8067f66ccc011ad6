"""A model's inputs, from the rows of a table. Training and `predict` both read through here."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta, timezone, tzinfo
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafwatch.base.errors import InputError
from leafwatch.inference.prediction import weeks
from leafwatch.inference.prediction.limits import Limits, input_limits
from leafwatch.inference.prediction.manifest import Input, RowKeys, TableManifest
from leafwatch.inference.prediction.tensors import Columns, Floats, category_key
from leafwatch.tables import Table
from leafwatch.tables.dates import DateOrder
from leafwatch.tables.weather import WeatherRecord

Series = Mapping[date, float]


@dataclass(frozen=True)
class Dating:
    """How a table's dates are read, and the weather that they are joined to, if any."""

    zone: tzinfo
    order: DateOrder | None
    weather: weeks.DailyWeather | None

    @classmethod
    def of(
        cls, record: WeatherRecord | None = None, zone: tzinfo | None = None, order: DateOrder | None = None
    ) -> "Dating":
        if record is None:
            return cls(zone or timezone.utc, order, None)
        return cls(record.zone, order, weeks.daily_weather(record.hours(), record.zone))


def read_column(table: Table, name: str, numeric: bool) -> NDArray[Any]:
    if numeric:
        return table.numbers(name)
    return np.array([text or "" for text in table.text(name)], dtype=object)


def has_column(table: Table, name: str) -> bool:
    try:
        table.find(name)
    except InputError:
        return False
    return True


def refuse_impossible(table: Table, column: str, limits: Limits) -> None:
    """Weather services write a gap as -99 or the like."""
    impossible = limits.broken_by(table.numbers(column))
    if impossible.any():
        problem = f"is impossible; give {limits}, or leave a value that is not known empty"
        table.refuse(table.find(column), int(impossible.argmax()), problem)


def read_inputs(table: Table, manifest: TableManifest, dating: Dating) -> Columns:
    """The table is shaped like the one that the model learned from, or has a column for each input."""
    earlier = [each for each in manifest.inputs if each.weeks_before]
    if manifest.scope and not any(has_column(table, each.name) for each in earlier):
        # One place's rows need no column to tell places apart, and a date holds its year.
        layout = manifest.scope.layout
        optional = {"location": layout.location, "year": None if layout.week else layout.year}
        absent = {key: None for key, name in optional.items() if name and not has_column(table, name)}
        rows = WeeklyRows(table, layout.model_copy(update=absent), dating)
        columns = {each.name: rows.values(each) for each in manifest.inputs}
        for each in manifest.inputs:
            is_elsewhere = each.role == "week" or (each.role == "weather" and dating.weather is not None)
            if each.categories is None and not is_elsewhere and has_column(table, each.column):
                refuse_impossible(table, each.column, input_limits(manifest, each))
        return columns
    for each in manifest.inputs:
        if each.categories is None and has_column(table, each.name):
            refuse_impossible(table, each.name, input_limits(manifest, each))
    return {
        each.name: np.full(len(table), np.nan)
        if each in earlier and not each.required and not has_column(table, each.name)
        else read_column(table, each.name, each.categories is None)
        for each in manifest.inputs
    }


class WeeklyRows:
    """Each row has a place and a day, by which it finds the weeks before it. Their order does not matter."""

    def __init__(self, table: Table, layout: RowKeys, dating: Dating) -> None:
        self._table, self._layout, self._weather = table, layout, dating.weather
        self.locations, self.years = self._labels(layout.location), self._labels(layout.year)
        self.days: list[date | None] = [None] * len(table)
        if layout.date:
            times = table.times(layout.date, dating.zone, dating.order)
            self.days = [time and time.astimezone(dating.zone).date() for time in times]
        elif layout.week:
            self.days = self._days_of_weeks(layout.week)

    def values(self, wanted: Input) -> NDArray[Any]:
        if wanted.role == "week":
            return np.array([day and weeks.week_of_year(day) for day in self.days], float)
        if wanted.role == "weather":
            return self._earlier_weather(wanted)
        if wanted.role == "site":
            return read_column(self._table, wanted.column, wanted.categories is None)
        if not has_column(self._table, wanted.column):
            return np.full(len(self._table), np.nan)
        return self._look_up(
            self.severity(wanted.column),
            lambda seen, day: weeks.record_before(seen, day, wanted.weeks_before),
        )

    def severity(self, column: str) -> Floats:
        values = self._table.numbers(column)
        if (values < 0).any():
            row = int((values < 0).argmax())
            raise self._mistake(
                row, f'"{column}" is {values[row]:g}; leave a severity that is not known empty'
            )
        return np.where(values == 0, np.nan, values) if self._layout.zeros_missing else values

    def _earlier_weather(self, wanted: Input) -> Floats:
        if self._weather is not None:
            if wanted.quantity is None:
                raise InputError(
                    f'A weather file cannot give "{wanted.column}"; put the weather in the table'
                )
            weather, name = self._weather, wanted.quantity
            known = [
                day and weeks.weather_before(weather, name, day, wanted.weeks_before) for day in self.days
            ]
            return np.array(known, float)
        values = self._table.numbers(wanted.column)
        rows_back = wanted.weeks_before - self._layout.lagged
        if rows_back == 0:
            return values
        self._require_one_value_a_day(wanted.column, values)
        return self._look_up(values, lambda series, day: _near(series, day - timedelta(weeks=rows_back)))

    def _look_up(self, values: Floats, find: Callable[[Series, date], float | None]) -> Floats:
        records: dict[str, list[tuple[date, float]]] = {place: [] for place in self.locations}
        for place, day, value in zip(self.locations, self.days, values, strict=True):
            if day and not np.isnan(value):
                records[place].append((day, value))
        series = {place: weeks.mean_by_day(its_records) for place, its_records in records.items()}
        found = [
            day and find(series[place], day) for place, day in zip(self.locations, self.days, strict=True)
        ]
        return np.array(found, float)

    def _require_one_value_a_day(self, column: str, values: Floats) -> None:
        first: dict[tuple[str, date], int] = {}
        for row, (place, day) in enumerate(zip(self.locations, self.days, strict=True)):
            if day and not np.isnan(values[row]):
                other = first.setdefault((place, day), row)
                if values[other] != values[row]:
                    raise self._mistake(
                        row,
                        f'this is the same week as line {self._table.line(other)}, with another "{column}"; '
                        "tell places apart by a column that training is given as --location, or remove one",
                    )

    def _labels(self, column: str | None) -> list[str]:
        if column is None:
            return [""] * len(self._table)
        texts = self._table.text(column)
        if None in texts:
            raise self._mistake(texts.index(None), f'"{column}" is empty; fill it in on every row')
        spellings: dict[str, str] = {}
        return [spellings.setdefault(category_key(text), text) for text in texts if text is not None]

    def _days_of_weeks(self, column: str) -> list[date | None]:
        numbers = self._table.numbers(column)
        seasons: dict[tuple[str, str], list[int]] = {}
        for row, week in enumerate(numbers):
            if week not in range(1, 54):
                raise self._mistake(row, f'"{column}" must be a week of the year, from 1 to 53')
            seasons.setdefault((self.locations[row], self.years[row]), []).append(row)
        days: list[date | None] = [None] * len(numbers)
        for (_, label), rows in seasons.items():
            year = re.match(r"\D*([12]\d{3})", label)
            if year is None:
                raise self._mistake(
                    rows[0], f'"{self._layout.year}" is "{label}"; write the year in four digits'
                )
            wraps = _runs_over_new_year(numbers[rows])
            for row in rows:
                is_next_year = wraps and numbers[row] < numbers[rows[0]]
                days[row] = weeks.first_day(int(year[1]) + bool(is_next_year), int(numbers[row]))
        return days

    def _mistake(self, row: int, problem: str) -> InputError:
        return InputError(f"{self._table.place}, line {self._table.line(row)}: {problem}")


def _runs_over_new_year(numbers: Floats) -> bool:
    """A southern season is listed under one year, as weeks 48, 50, 52, 2, 4."""
    falls = [earlier - later for earlier, later in pairwise(numbers) if later < earlier]
    return len(falls) == 1 and falls[0] > 44 and numbers[-1] < numbers[0]


def _near(series: Series, day: date) -> float | None:
    days = (day + timedelta(days=shift) for shift in (0, -1, 1, -2, 2, -3, 3))
    return next((series[each] for each in days if each in series), None)
