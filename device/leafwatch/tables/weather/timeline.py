"""When each row's interval starts, and how long it is."""

from datetime import datetime
from functools import partial, reduce

import numpy as np

from leafwatch.base.errors import InputError
from leafwatch.tables.dates import YEAR_FIRST, TimeCells
from leafwatch.tables.sheets import Rows
from leafwatch.tables.weather.clock import to_utc
from leafwatch.tables.weather.headings import Column, says
from leafwatch.tables.weather.record import SLOT_S
from leafwatch.tables.weather.units import Durations, Values
from leafwatch.tables.weather.weather_table import WeatherTable
from leafwatch.tables.zones import DAY_S, HOUR_S, Seconds, utc_time

LONGEST_STEP_S, LONGEST_RECORD_YEARS = 3 * HOUR_S, 50


class Timeline:
    """The rows in which one of `columns` has a reading, in order of time, and each time once.

    Loggers add rows for events, such as a download, which hold no reading and follow no interval.
    """

    def __init__(self, weather: WeatherTable, cells: TimeCells, columns: list[Column]) -> None:
        self._weather, self.columns = weather, columns
        rows = np.flatnonzero(reduce(np.logical_or, map(weather.rows_of, columns))).astype(np.int32)
        while len(rows) > 1 and not any(map(str.isdigit, cells.days.values[cells.days.codes[rows[-1]]])):
            rows = rows[:-1]  # These are totals under the table.
        ask = partial(weather.request.need, "--date-order")
        stamps = cells.parse(rows, weather.request.date_order, weather.table.refuse, ask)
        stamp_s, self.zone = to_utc(stamps, weather, cells)
        self._check_span(cells, rows, stamp_s)
        stamps_end = self._stamps_end(stamps.counts_to_24, cells)
        order = np.argsort(stamp_s, kind="stable") if (stamp_s[1:] < stamp_s[:-1]).any() else slice(None)
        self._rows, self._is_first = rows[order], np.append(True, np.diff(stamp_s[order]) > 0)
        self.start_s = self.stamp_s = stamp_s[order][self._is_first]
        self._check_repeats(stamps.wall_s)
        self.on_change = weather.profile.on_change or (bool(weather.series) and self._looks_like_changes())
        self.seconds = self._intervals_s(stamps_end)
        if stamps_end and not self.on_change:
            self.start_s = self.stamp_s - self.seconds

    def arrange(self, numbers: Values) -> Values:
        """A column's number at each time. Rows of one time fill each other's empty cells."""
        numbers = numbers[self._rows]
        if self._is_first.all():
            return numbers
        firsts = np.flatnonzero(self._is_first)
        return np.where(np.isnan(numbers[firsts]), np.fmax.reduceat(numbers, firsts), numbers[firsts])

    def local(self, time_s: int) -> datetime:
        return utc_time(int(time_s)).astimezone(self.zone)

    def _check_span(self, cells: TimeCells, rows: Rows, stamp_s: Seconds) -> None:
        table, column = self._weather.table, cells.columns[0]
        if np.ptp(stamp_s) > LONGEST_RECORD_YEARS * 366 * DAY_S:
            problem = f"makes the record longer than {LONGEST_RECORD_YEARS} years; correct or remove the row"
            table.refuse(column, rows[np.argmax(np.abs(stamp_s - np.median(stamp_s)))], problem)
        if cells.reading not in (None, YEAR_FIRST):
            if len(rows) > 2 and np.median(np.abs(np.diff(stamp_s[:1000]))) < 2:
                problem = f"as {cells.reading} puts the rows a second apart; write it as 2024-05-31 14:30"
                table.refuse(column, rows[0], problem)
            span = " to ".join(f"{utc_time(int(end)):%Y-%m-%d}" for end in (stamp_s.min(), stamp_s.max()))
            self._weather.say(f'"{column}" is read as {cells.reading}, which gives {span}.')

    def _stamps_end(self, counts_to_24: bool, cells: TimeCells) -> bool:
        weather = self._weather
        said = next((each.unit for each in weather.roles if each.unit), None)
        if counts_to_24 and said == "start":
            weather.say("Its hours run to 24, as ended hours do, but --column says that they start.")
        elif counts_to_24 and not said:
            weather.say("Its hours run to 24, so each time is taken as the end of its row's interval.")
        if marks := said or weather.profile.times_mark:
            return marks == "end"
        return counts_to_24 or any(says(name, "@time_ends") for name in cells.columns)

    def _check_repeats(self, wall_s: Seconds) -> None:
        """Overlapping downloads repeat rows, but with the same readings."""
        table, places = self._weather.table, np.flatnonzero(~self._is_first)
        repeats, originals = self._rows[places], self._rows[places - 1]
        numbers = map(self._weather.numbers, self.columns)
        differs = np.any([np.abs(values[repeats] - values[originals]) > 0 for values in numbers], axis=0)
        if not (count := differs.sum()):
            return
        repeat, original = table.line(repeats[differs][0]), table.line(originals[differs][0])
        lines = f"line {repeat} has the time of line {original}"
        if count > max(0.1 * len(self._rows), 1):
            cure = "keep one station a file, and write the times in full, with minutes and any AM or PM"
            if not (wall_s % DAY_S).any():
                cure = 'every time is midnight, so name the column with the time of day: --column "NAME=time"'
            raise InputError(f"{table.place}: {lines} with other readings, as do {count - 1} more; {cure}")
        cure = "If the clock went back for winter, give --timezone by name, such as Europe/Madrid"
        self._weather.say(f"Dropped {count} rows that repeat a time with other readings ({lines}). {cure}.")

    def _looks_like_changes(self) -> bool:
        """A series of changes has uneven steps, and hardly ever repeats a value other than a gauge's tip."""
        if not len(steps := np.diff(self.stamp_s)):
            return False
        quantity, values = self.columns[0].quantity, self._weather.numbers(self.columns[0])[self._rows]
        is_rare = quantity in ("rain_mm", "leaf_wet_fraction") and np.median(steps) > LONGEST_STEP_S
        is_tips = quantity == "rain_mm" and 0 < values.min() == values.max()
        is_uneven = steps.max() > 1.5 * np.median(steps)
        return bool(is_rare or (is_uneven and (is_tips or np.mean(np.diff(values) == 0) < 0.1)))

    def _intervals_s(self, stamps_end: bool) -> Durations:
        """The step to the next row where that is regular (a logger may change pace), else the usual step."""
        if self.on_change or not len(steps := np.diff(self.stamp_s).astype(np.int32)):
            return np.full(len(self.stamp_s), SLOT_S if self.on_change else HOUR_S, np.int32)
        usual = int(np.percentile(steps, 50, method="lower"))
        if usual > LONGEST_STEP_S:
            problem = f"the rows are {usual / HOUR_S:.0f} hours apart, and infections take only a few"
            raise InputError(f"{self._weather.table.place}: {problem}; export the record hourly or finer")
        repeats = steps[1:] == steps[:-1]
        is_regular = (np.append(repeats, False) | np.append(False, repeats)) & (steps <= max(usual, HOUR_S))
        steps[~is_regular] = usual
        return np.append(steps[0], steps) if stamps_end else np.append(steps, steps[-1])
