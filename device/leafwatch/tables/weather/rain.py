"""Holds what a heading says of its rain, such as that it adds up, against the rows in order of time."""

from dataclasses import replace
from datetime import tzinfo

import numpy as np

from leafwatch.tables.weather.headings import Column, hours_in
from leafwatch.tables.weather.units import Values
from leafwatch.tables.weather.values import ask_for_unit, settle_unit
from leafwatch.tables.weather.vocabulary import says
from leafwatch.tables.weather.weather_table import WeatherTable
from leafwatch.tables.zones import DAY_S, HOUR_S, Seconds, utc_time

_MOST_FALLS_JUDGED = 2000
_LEAST_EARLY_FALLS = 5


def why_useless(column: Column, amounts: Values, start_s: Seconds, on_change: bool) -> str | None:
    """Why a column cannot give the rain of each hour, if it cannot."""
    if not column.rank:
        return None
    span_h = hours_in(column.heading) if column.rain_form == "amount" and amounts.any() else None
    if span_h and (
        len(start_s) < 2 or np.percentile(np.diff(start_s), 10) <= 0.9 * span_h * HOUR_S or span_h > 3
    ):
        return f"covers {span_h} hours"
    if on_change or not says(column.heading, "@today"):
        return None
    changes_s = np.diff(start_s[1:][np.diff(amounts) != 0])
    changes_daily = len(changes_s) and np.mean(changes_s % DAY_S == 0) > 0.9
    is_daily = changes_daily or len(start_s) < 2 or (np.median(np.diff(start_s)) >= DAY_S - HOUR_S)
    return "holds one sum a day" if is_daily else None


def settle_rain(
    column: Column, amounts: Values, start_s: Seconds, zone: tzinfo, on_change: bool, weather: WeatherTable
) -> Column | None:
    """The column in the unit that its known `amounts` show."""
    is_counter = _is_counter(amounts) or (
        on_change and len(amounts) > 3 and np.mean(np.diff(amounts) > 0) > 0.7
    )
    is_counter = is_counter and not (on_change and column.rain_form == "rate")
    if not column.unit:
        return settle_unit(column, amounts, weather, _likely_unit(column, amounts, bool(is_counter), weather))
    if not column.rank or not amounts.any():
        return column
    if is_counter and column.unit in ("mm/h", "in/h") and says(column.name, "*cum*"):
        return replace(column, unit=column.unit.replace("/h", "-total"))
    if is_counter and column.unit in ("mm", "in"):
        problem = f'"{column.name}" hardly ever falls, so it looks like a running total'
        return ask_for_unit(column, f"{column.unit}-total", problem, weather.request)
    by_row, notes = column.unit.removesuffix("-total"), weather.request.notes
    if by_row == column.unit:
        return column
    totals, fell_s = _falls_within_days(amounts, start_s, zone)
    is_falling = _keeps_falling(totals, len(fell_s))
    if column.rain_form == "total":
        # The heading is believed, unless the total falls sooner than any counter is reset.
        if is_falling and np.sum(np.diff(fell_s) < 12 * HOUR_S) >= _LEAST_EARLY_FALLS:
            problem = f'"{column.name}" is headed as a running total, but falls several times a day'
            return ask_for_unit(column, by_row, problem, weather.request)
    elif is_falling:
        cure = f'if it is a running total, give --column "{column.option(column.unit)}"'
        notes.append(f'"{column.name}" keeps falling, so it is read as the rain of each row; {cure}.')
        return replace(column, unit=by_row)
    elif not is_counter:
        cure = f'if it is the rain of each row, give --column "{column.option(by_row)}"'
        notes.append(f'"{column.name}" is read as a running total; {cure}.')
    return column


def count_hourly_sums_once(
    column: Column, numbers: Values, start_s: Seconds, weather: WeatherTable
) -> Column:
    """Empties the rows of special reports, whose rain the next hourly report holds too."""
    is_told = weather.profile.hourly_reports
    if (
        not (is_told or says(column.heading, "@hourly"))
        or "total" in str(column.unit)
        or np.sum(numbers >= 0) < 2
    ):
        return column
    rows = np.flatnonzero(numbers >= 0)
    steps = np.diff(start_s[rows])
    usual_s = np.median(steps)
    # A logger's "hourly rain" every few minutes is a rate.
    is_uneven = usual_s > 900 and np.mean(np.abs(steps - usual_s) > 120) > 0.2
    if usual_s > 1.1 * HOUR_S or not (is_told or usual_s > 0.9 * HOUR_S or is_uneven):
        return column
    # Each day's hourly reports come at a minute that is common that day, and hold the most rain.
    days, minutes = np.unique(start_s[rows] // DAY_S, return_inverse=True)[1], start_s[rows] // 60 % 60
    counts, sums = np.zeros((2, days[-1] + 1, 60))
    np.add.at(counts, (days, minutes), 1)
    np.add.at(sums, (days, minutes), numbers[rows] + 1e-6)
    is_hourly = minutes == np.argmax(sums * (2 * counts >= counts.max(axis=1, keepdims=True)), axis=1)[days]
    hourly_s = np.append(start_s[rows][is_hourly], start_s[-1] + DAY_S)
    wait_s = hourly_s[np.searchsorted(hourly_s, start_s[rows])] - start_s[rows]
    numbers[rows[~is_hourly & (wait_s < HOUR_S - 60)]] = np.nan
    return replace(column, unit=str(column.unit).removesuffix("/h"))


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


def _falls_within_days(totals: Values, start_s: Seconds, zone: tzinfo) -> tuple[Values, Seconds]:
    """The totals that were judged, and when they fell other than at midnight, when counters start again."""
    falls = np.flatnonzero(totals[1:] < totals[:-1] / 2)  # less is the jitter of a weighing gauge
    if len(falls) > _MOST_FALLS_JUDGED:
        falls, totals = falls[:_MOST_FALLS_JUDGED], totals[: falls[_MOST_FALLS_JUDGED]]

    def days(times_s: Seconds) -> Values:
        return np.array([utc_time(each).astimezone(zone).toordinal() for each in times_s.tolist()])

    return totals, start_s[falls][days(start_s[falls] - 1) == days(start_s[falls + 1])]
