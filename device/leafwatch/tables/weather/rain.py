"""Holds what a heading says of its rain, such as that it adds up, against the rows in order of time."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from leafwatch.tables.weather.headings import Column, hours_in, says
from leafwatch.tables.weather.record import WeatherRecord
from leafwatch.tables.weather.timeline import Timeline
from leafwatch.tables.weather.units import Values
from leafwatch.tables.weather.values import ask_for_unit, settle_unit
from leafwatch.tables.weather.weather_table import WeatherTable
from leafwatch.tables.zones import DAY_S, HOUR_S, Seconds

_LEAST_EARLY_FALLS = 5
_GAUGE_TIP_MM, _MOST_GAPS_NAMED = 0.2, 3


def is_useless(column: Column, times: Timeline, weather: WeatherTable) -> bool:
    """Whether a column cannot give the rain of each hour. If so, the user is told why."""
    numbers = times.arrange(weather.numbers(column))
    amounts, start_s = numbers[numbers >= 0], times.start_s[numbers >= 0]
    if not column.rank or not len(amounts):
        return False
    steps_s, problem = np.diff(start_s) if len(start_s) > 1 else np.array([DAY_S]), ""
    span_h = hours_in(column.heading) if column.rain_form == "amount" and amounts.any() else None
    if span_h and (len(start_s) < 2 or np.percentile(steps_s, 10) <= 0.9 * span_h * HOUR_S or span_h > 3):
        problem = f"covers {span_h} hours"
    elif says(column.heading, "@today") and not times.on_change:
        changes_s = np.diff(start_s[1:][np.diff(amounts) != 0])
        if (len(changes_s) and np.mean(changes_s % DAY_S == 0) > 0.9) or np.median(steps_s) >= DAY_S - HOUR_S:
            problem = "holds one sum a day"
    if problem:
        weather.say(f'Left out, because "{column.name}" {problem}; {_if_by_row(column, "UNIT")}.')
    return bool(problem)


def settle_rain(column: Column, numbers: Values, times: Timeline, weather: WeatherTable) -> Column | None:
    """The column in the unit that its numbers show. Rain that would count twice is taken out of them."""
    rows = np.flatnonzero(numbers >= 0)
    amounts, start_s = numbers[rows], times.start_s[rows]
    is_rising = times.on_change and len(amounts) > 3 and bool(np.mean(np.diff(amounts) > 0) > 0.7)
    is_counter = (is_rising or _is_counter(amounts)) and not (times.on_change and column.rain_form == "rate")
    if not column.unit or not amounts.any():
        settled = settle_unit(column, amounts, weather, _likely_unit(column, amounts, is_counter, weather))
    elif column.rank and column.unit.endswith("-total"):
        settled = _total_or_not(column, numbers, times, weather)
    elif column.rank and is_counter and column.unit in ("mm/h", "in/h") and says(column.name, "*cum*"):
        settled = replace(column, unit=column.unit.replace("/h", "-total"))
    elif column.rank and is_counter and column.unit in ("mm", "in"):
        problem = f'"{column.name}" hardly ever falls, so it looks like a running total'
        settled = ask_for_unit(column, f"{column.unit}-total", problem, weather.request)
    else:
        settled = column
    is_told = weather.profile.hourly_reports
    is_hourly = (is_told or says(column.heading, "@hourly")) and not times.on_change and len(rows) > 1
    if settled and is_hourly and "total" not in str(settled.unit) and _has_hourly_reports(start_s, is_told):
        numbers[rows[_is_special_report(amounts, start_s)]] = np.nan
        return replace(settled, unit=str(settled.unit).removesuffix("/h"))
    return settled


def spread_over_gaps(rain_mm: Values, times: Timeline, weather: WeatherTable) -> list[WeatherRecord]:
    """Takes what a counter gained over a gap out of `rain_mm`, and gives it to the gap's hours.

    Nobody knows when it fell. It is spread evenly, and where it is too little for that it comes last,
    since leaves that it wetted may then still be wet.
    """
    known, start_s = np.flatnonzero(~np.isnan(rain_mm)), times.start_s
    is_gap = np.diff(start_s[known]) > np.maximum(2 * times.seconds[known[1:]], HOUR_S)
    gaps, parts, said = np.flatnonzero(is_gap & (rain_mm[known[1:]] > 0)), [], []
    for before, after in zip(known[gaps], known[gaps + 1], strict=True):
        gained_mm, rain_mm[after] = rain_mm[after], 0
        hours = np.arange(start_s[before] + HOUR_S, start_s[after], HOUR_S)
        hours = hours[-max(round(gained_mm / _GAUGE_TIP_MM), 1) :]
        spread_mm = np.full(len(hours), gained_mm / len(hours))
        parts.append(WeatherRecord(hours, {"rain_mm": spread_mm}, times.zone, []))
        since, until = times.local(start_s[before]), times.local(start_s[after])
        said.append(f"{gained_mm:.1f} mm from {since:%Y-%m-%d %H:%M} to {until:%Y-%m-%d %H:%M}")
    if said:
        more = f", and in {len(said) - _MOST_GAPS_NAMED} more gaps" * (len(said) > _MOST_GAPS_NAMED)
        weather.say(
            f"The rain counter rose while nothing was logged: {'; '.join(said[:_MOST_GAPS_NAMED])}{more}. "
            "That rain is spread over the gap, which counts as rainy."
        )
    return parts


def _total_or_not(column: Column, numbers: Values, times: Timeline, weather: WeatherTable) -> Column | None:
    """A counter starts again at midnight, so only its falls within a day speak against it."""
    totals, start_s = numbers[numbers >= 0], times.start_s[numbers >= 0]
    falls = np.flatnonzero(totals[1:] < totals[:-1] / 2)  # Less is the jitter of a weighing gauge.
    ends = ((times.local(start_s[at] - 1), times.local(start_s[at + 1])) for at in falls)
    fell_s = start_s[falls][[before.date() == after.date() for before, after in ends]]
    by_row, is_falling = str(column.unit).removesuffix("-total"), _keeps_falling(totals, len(fell_s))
    if column.rain_form == "total":
        # The heading is believed, unless the total falls sooner than any counter is reset.
        if is_falling and np.sum(np.diff(fell_s) < 12 * HOUR_S) >= _LEAST_EARLY_FALLS:
            problem = f'"{column.name}" is headed as a running total, but falls several times a day'
            return ask_for_unit(column, by_row, problem, weather.request)
    elif is_falling:
        cure = f'if it is a running total, give --column "{column.option(column.unit)}"'
        weather.say(f'"{column.name}" keeps falling, so it is read as the rain of each row; {cure}.')
        return replace(column, unit=by_row)
    elif not _is_counter(totals):
        weather.say(f'"{column.name}" is read as a running total; {_if_by_row(column, by_row)}.')
    return column


def _if_by_row(column: Column, unit: str) -> str:
    return f'if it is the rain of each row, give --column "{column.option(unit)}"'


def _has_hourly_reports(start_s: Seconds, is_told: bool) -> bool:
    """A logger's "hourly rain" every few minutes is a rate instead."""
    usual_s = np.median(steps := np.diff(start_s))
    is_uneven = usual_s > 900 and np.mean(np.abs(steps - usual_s) > 120) > 0.2
    return bool(usual_s <= 1.1 * HOUR_S and (is_told or usual_s > 0.9 * HOUR_S or is_uneven))


def _is_special_report(amounts: Values, start_s: Seconds) -> NDArray[np.bool_]:
    """The next hourly report holds its rain too. Those come at a common minute, and hold the most rain."""
    days, minutes = np.unique(start_s // DAY_S, return_inverse=True)[1], start_s // 60 % 60
    counts, sums = np.zeros((2, days[-1] + 1, 60))
    np.add.at(counts, (days, minutes), 1)
    np.add.at(sums, (days, minutes), amounts + 1e-6)
    is_hourly = minutes == np.argmax(sums * (2 * counts >= counts.max(axis=1, keepdims=True)), axis=1)[days]
    hourly_s = np.append(start_s[is_hourly], start_s[-1] + DAY_S)
    return np.where(is_hourly, False, hourly_s[np.searchsorted(hourly_s, start_s)] - start_s < HOUR_S - 60)


def _likely_unit(column: Column, amounts: Values, is_counter: bool, weather: WeatherTable) -> str:
    # No gauge counts in less than 0.1 mm, and none beside a Fahrenheit thermometer in whole inches.
    is_american = any(each.unit == "F" for each in weather.settled)
    unit = "in" if amounts[amounts > 0].min(initial=1) < (1 if is_american else 0.095) else "mm"
    if is_counter:
        return f"{unit}-total"
    if column.rain_form == "accumulated" and _keeps_falling(amounts, int(np.sum(np.diff(amounts) < 0))):
        return unit
    return column.in_unit(unit).unit or unit


def _keeps_falling(amounts: Values, falls: int) -> bool:
    """Rain by the row falls back after a row or two, where a counter stands until it is reset."""
    return bool(falls > np.count_nonzero(amounts > 0) / 4)


def _is_counter(amounts: Values) -> bool:
    """Once it has risen it stays up, or rises on, until it is reset. Rain by the row keeps falling back."""
    steps = np.diff(amounts[:200_000])
    after_rain = steps[amounts[: len(steps)] > 0]
    is_held = len(after_rain) >= 18 and np.mean(after_rain >= 0) > 0.9 and np.sum(after_rain > 0) >= 3
    # A counter falls only to start again.
    falls = np.flatnonzero(steps < 0)
    return bool(is_held and np.sum(amounts[falls + 1] > amounts[falls] / 2) <= len(falls) / 5)
