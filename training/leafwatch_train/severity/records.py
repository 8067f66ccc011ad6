"""Reads scored weeks, each with everything that was known before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafwatch.base.errors import InputError
from leafwatch.inference.prediction import weeks
from leafwatch.inference.prediction.manifest import Input, SeverityScope
from leafwatch.inference.prediction.rows import Dating, WeeklyRows
from leafwatch.inference.prediction.tensors import Columns, Floats, is_known
from leafwatch.tables import Table
from leafwatch_train.learning.columns import refuse_if_large, unit_of, with_range
from leafwatch_train.severity import headings
from leafwatch_train.severity.question import Question, find_row_keys, possible_inputs, weather_inputs

LEAST_ROWS = 30
LEAST_YEARS = 3
_LONGEST_PAUSE_WEEKS = 4  # a longer time without any record, in any year, is outside the season


@dataclass(frozen=True)
class Records:
    target: str
    unit: str
    y: Floats
    years: NDArray[Any]
    locations: NDArray[Any]
    inputs: list[Input]
    columns: Columns
    scope: SeverityScope
    notes: list[str]


def read_records(table: Table, question: Question, dating: Dating) -> Records:
    weather = dating.weather
    target, layout = table.find(question.target), find_row_keys(table, question, weather is not None)
    rows = WeeklyRows(table, layout, dating)
    y = rows.severity(target)
    quantities = weather_inputs(table, question.inputs, target, weather)
    if weather is None and not layout.lagged:
        _refuse_daily_rows(table, rows)
    inputs = possible_inputs(table, target, layout, quantities, question.site_inputs)
    refuse_if_large(table, int(is_known(y).sum()), len(inputs))
    columns = {each.name: rows.values(each) for each in inputs}
    usable = is_known(y) & np.all([is_known(columns[each.name]) for each in inputs if each.required], axis=0)
    notes = _notes(target, y, usable, quantities)
    if layout.date and not question.date and len(headings.date_columns(table)) > 1:
        notes.append(f'Each score is dated by "{layout.date}". If another column holds its day, use --date.')
    if usable.sum() < LEAST_ROWS:
        cure = (
            "give a weather file that covers them" if weather is not None else "add the rows of those weeks"
        )
        cure += (
            "" if layout.lagged or weather is not None else ", or use --lagged if each row holds that weather"
        )
        raise InputError(
            f'{table.place}: {is_known(y).sum()} rows have a "{target}", and {usable.sum()} of them have the '
            f"weather of the week before; a forecast needs at least {LEAST_ROWS}: "
            f"{cure if is_known(y).sum() >= LEAST_ROWS else 'add more records'}"
        )

    days = [day for day, used in zip(rows.days, usable, strict=True) if used and day]
    season = find_season({weeks.week_of_year(day) for day in days})
    years = np.array(rows.years)[usable] if layout.year else _season_years(days, season)
    y = y[usable]
    _require_enough(table, target, y, years)
    unit = unit_of(target)
    scope = SeverityScope(
        layout=layout,
        season=season,
        ceiling=_ceiling(table, y, unit, question.maximum),
        maximum=question.maximum,
        high_from=float(np.quantile(y[y > 0], 2 / 3)),
    )
    columns = {name: values[usable] for name, values in columns.items() if is_known(values[usable]).any()}
    inputs = [with_range(each, columns[each.name]) for each in inputs if each.name in columns]
    return Records(target, unit, y, years, np.array(rows.locations)[usable], inputs, columns, scope, notes)


def find_season(scored_weeks: set[int]) -> list[int]:
    """From the week after the longest pause, so that a season may run over the new year."""
    ordered = sorted(scored_weeks)
    if not ordered:
        return []
    steps = list(pairwise([ordered[-1] - weeks.WEEKS_IN_YEAR, *ordered]))
    first = max(steps, key=lambda step: step[1] - step[0])[1]
    within = {
        (week - 1) % weeks.WEEKS_IN_YEAR + 1
        for earlier, later in steps
        if later - earlier <= _LONGEST_PAUSE_WEEKS
        for week in range(earlier, later)
    }
    return sorted(scored_weeks | within, key=lambda week: (week - first) % weeks.WEEKS_IN_YEAR)


def _season_years(days: Sequence[date], season: Sequence[int]) -> NDArray[Any]:
    return np.array([str((day - timedelta(weeks=season[0] - 1)).year) for day in days])


def _refuse_daily_rows(table: Table, rows: WeeklyRows) -> None:
    placed = sorted({(place, day) for place, day in zip(rows.locations, rows.days, strict=True) if day})
    gaps = [(later - day).days for (place, day), (other, later) in pairwise(placed) if place == other]
    if gaps and np.median(gaps) < 4:
        raise InputError(
            f"{table.place}: the rows are less than a week apart, so they do not hold weekly weather; "
            "make it a row a week, or give the hourly weather with --weather"
        )


def _require_enough(table: Table, target: str, y: Floats, years: NDArray[Any]) -> None:
    if len(set(years)) < LEAST_YEARS:
        raise InputError(
            f"{table.place}: the scored weeks come from {' and '.join(sorted(set(years)))} only; "
            f"tuning and validation by year need at least {LEAST_YEARS} years, so add more"
        )
    if np.ptp(y) == 0:
        raise InputError(f'{table.place}: "{target}" is {y[0]:g} in every row, so there is nothing to learn')


def _ceiling(table: Table, y: Floats, unit: str, maximum: float | None) -> float:
    """Scores up to 10 are taken for ratings, and those past 100 for counts: neither has a known top."""
    ceiling = maximum or (100 if unit == "%" or 10 < y.max() <= 100 else float(y.max()))
    if y.max() > ceiling:
        raise InputError(
            f"{table.place}: a severity of {y.max():g} is above {ceiling:g}; mend it, or raise --maximum"
        )
    return ceiling


def _notes(target: str, y: Floats, usable: NDArray[np.bool_], quantities: dict[str, str | None]) -> list[str]:
    notes = []
    if skipped := int((is_known(y) & ~usable).sum()):
        notes.append(f"Left out {skipped} scored rows that lack a date or some weather of the week before.")
    if (zeros := (y == 0).sum() / max(is_known(y).sum(), 1)) > 0.5:
        notes.append(
            f'{zeros:.0%} of "{target}" is zero, and zeros count as real observations. '
            "If they mean that nobody scored the crop, use --zeros-missing."
        )
    if unmeasured := [column for column, quantity in quantities.items() if quantity is None]:
        notes.append(
            f"A node cannot measure {', '.join(unmeasured)}, or not in that unit, so this model serves "
            "`leafwatch predict` but no daily forecast."
        )
    return notes
