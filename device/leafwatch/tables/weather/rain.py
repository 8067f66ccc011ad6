"""Holds what a heading says of its rain, such as that it adds up, against the rows in order of time."""

from dataclasses import replace
from datetime import tzinfo

import numpy as np

from leafwatch.tables.weather.choosing import ask_for_unit, is_counter, keeps_falling
from leafwatch.tables.weather.headings import Column
from leafwatch.tables.weather.remarks import Remarks
from leafwatch.tables.weather.units import Durations, Values
from leafwatch.tables.zones import HOUR_S, Seconds, utc_time

_MOST_FALLS_JUDGED = 2000
_LEAST_EARLY_FALLS = 5


def checked_rain(
    column: Column, numbers: Values, start_s: Seconds, seconds: Durations, zone: tzinfo, remarks: Remarks
) -> Column | None:
    """The column as its numbers show it to be; None if it is of no use."""
    if column.is_guess or not column.rank or not column.unit or not (numbers > 0).any():
        return column
    by_row = column.unit.removesuffix("-total")
    as_amounts = f'if it is the rain of each row, give --column "{column.name}=rain_mm:{by_row}"'
    is_known = numbers >= 0
    if column.span_h and not _are_apart(start_s[is_known], column.span_h):
        problem = f'"{column.name}" covers {column.span_h} hours, and so its rows overlap'
        remarks.notes.append(f"Left out, because {problem}; {as_amounts}.")
        return None
    if column.unit.endswith("/h") and np.median(seconds) < HOUR_S and _are_apart(start_s[is_known], 1):
        return replace(column, unit=column.unit.removesuffix("/h"))  # given on the hour, among finer rows
    if by_row == column.unit:
        return column
    totals, fell_s = _falls_within_days(numbers[is_known], start_s[is_known], zone)
    is_falling = keeps_falling(totals, len(fell_s))
    if column.rain_form == "total":
        # The heading is believed, unless the total falls sooner than any counter is reset.
        if is_falling and np.sum(np.diff(fell_s) < 12 * HOUR_S) >= _LEAST_EARLY_FALLS:
            problem = f'"{column.name}" is headed as a running total, but falls several times a day'
            return ask_for_unit(column, by_row, problem, remarks)
    elif is_falling:
        remarks.notes.append(
            f'"{column.name}" keeps falling, so it is read as the rain of each row; '
            f'if it is a running total, give --column "{column.name}=rain_mm:{column.unit}".'
        )
        return replace(column, unit=by_row)
    elif not is_counter(totals):
        remarks.notes.append(f'"{column.name}" is read as a running total; {as_amounts}.')
    return column


def _are_apart(start_s: Seconds, hours: int) -> bool:
    return len(start_s) > 1 and bool(np.percentile(np.diff(start_s), 10) > 0.9 * hours * HOUR_S)


def _falls_within_days(totals: Values, start_s: Seconds, zone: tzinfo) -> tuple[Values, Seconds]:
    """The totals that were judged, and when they fell other than at midnight, when counters start again."""
    falls = np.flatnonzero(totals[1:] < totals[:-1] / 2)  # less is the jitter of a weighing gauge
    if len(falls) > _MOST_FALLS_JUDGED:
        falls, totals = falls[:_MOST_FALLS_JUDGED], totals[: falls[_MOST_FALLS_JUDGED]]

    def days(times_s: Seconds) -> Values:
        return np.array([utc_time(each).astimezone(zone).toordinal() for each in times_s.tolist()])

    return totals, start_s[falls][days(start_s[falls] - 1) == days(start_s[falls + 1])]
