"""From what the user asked for to the table's layout and the inputs that a model may use."""

from collections.abc import Sequence
from dataclasses import dataclass

from leafwatch.base.errors import InputError, suggest
from leafwatch.inference.prediction import weeks
from leafwatch.inference.prediction.manifest import Input, RowKeys
from leafwatch.inference.prediction.tensors import is_known
from leafwatch.tables import Table
from leafwatch_train.learning.columns import unit_of
from leafwatch_train.severity import headings

WEEKS_BACK = (1, 2, 3)


@dataclass(frozen=True)
class Question:
    """What the user asked for, in the table's own column names or a spelling near them."""

    target: str
    year: str | None = None
    location: str | None = None
    week: str | None = None
    date: str | None = None
    inputs: Sequence[str] = ()
    site_inputs: Sequence[str] = ()
    lagged: bool = False
    zeros_missing: bool = False
    maximum: float | None = None


def find_row_keys(table: Table, question: Question, has_weather_file: bool) -> RowKeys:
    year, location, week, day = (
        name and table.find(name) for name in (question.year, question.location, question.week, question.date)
    )
    if not (week or day):
        week = headings.week_column(table) if year and not has_weather_file else None
        day = None if week else next(iter(headings.date_columns(table)), None)
    if has_weather_file and not day:
        raise InputError(
            f"{table.place}: records need dates to be joined to weather; name their column with --date"
        )
    if not (year or day):
        raise InputError(
            f"{table.place}: validation leaves out a year at a time; name its column with --year"
        )
    if not (week or day or question.lagged):
        raise InputError(
            f"{table.place}: no column tells which week a row is; name one with --week or --date, "
            "or use --lagged if each row already holds the weather of the week before its score"
        )
    return RowKeys(
        year=year,
        location=location,
        week=None if day else week,
        date=day,
        lagged=question.lagged,
        zeros_missing=question.zeros_missing,
    )


def weather_inputs(
    table: Table, named: Sequence[str], target: str, weather: weeks.DailyWeather | None
) -> dict[str, str | None]:
    """Each weather column, and the quantity by which a node measures it."""
    if weather is not None:
        measured = {name for day in weather.values() for name in day}
        for name in named:
            if name not in measured:
                raise InputError(
                    f'--input: the weather file does not give "{name}"; {suggest(name, measured)}'
                )
        found: dict[str, str | None] = {
            name: name for name in named or weeks.SIX_VARIABLES if name in measured
        }
        if not found:
            raise InputError(
                "--weather: no day has 20 hours of temperature, humidity or rain; give an hourly file"
            )
        return found
    found = dict(_named_input(table, each) for each in named) or dict(headings.weather_columns(table))
    if not found:
        raise InputError(
            f"{table.place}: no heading is one of {', '.join(weeks.SIX_VARIABLES)} or like it; "
            "name the weather columns with --input, or give a weather file with --weather"
        )
    if target in found:
        raise InputError(
            f'--input: "{target}" is the target, whose earlier values are used anyway; remove it'
        )
    for column, quantity in found.items():
        if quantity:
            headings.refuse_impossible_weather(table, column, quantity)
    filled = {column: quantity for column, quantity in found.items() if is_known(table.numbers(column)).any()}
    return {
        column: quantity if quantity and headings.is_in_unit(quantity, table.numbers(column)) else None
        for column, quantity in (filled or found).items()
    }


def _named_input(table: Table, text: str) -> tuple[str, str | None]:
    column, equals, quantity = text.rpartition("=")
    if not equals or text in table.columns:
        return table.find(text), headings.quantity_of(table.find(text))
    if quantity not in weeks.WEEKLY:
        raise InputError(f'--input: "{quantity}" is no weekly quantity; {suggest(quantity, weeks.WEEKLY)}')
    return table.find(column), quantity


def possible_inputs(
    table: Table, target: str, layout: RowKeys, quantities: dict[str, str | None], site_inputs: Sequence[str]
) -> list[Input]:
    is_timed = bool(layout.week or layout.date)
    inputs = [
        _earlier(column, back, quantity)
        for back in (WEEKS_BACK if is_timed else (1,))
        for column, quantity in quantities.items()
    ]
    if is_timed:
        inputs.insert(
            0, Input(name="week", label="Week of the year", column="week", role="week", required=True)
        )
        scouted = {"role": "scouting", "required": False}
        inputs += [_earlier(target, back, None).model_copy(update=scouted) for back in WEEKS_BACK]
    for column in dict.fromkeys(map(table.find, site_inputs)):
        if column in (target, layout.year, layout.week, layout.date):
            raise InputError(f'--site-input: "{column}" is the target or its time, not a trait of the site')
        categories: list[str] | None = None if table.is_numeric(column) else []
        inputs.append(
            Input(name=column, label=column, column=column, unit=unit_of(column), categories=categories)
        )
    return inputs


def _earlier(column: str, back: int, quantity: str | None) -> Input:
    label, unit = (
        (weeks.WEEKLY[quantity].label, weeks.WEEKLY[quantity].unit) if quantity else (column, unit_of(column))
    )
    return Input(
        name=f"{column}_{back}w_before",
        label=f"{label}, {'last week' if back == 1 else f'{back} weeks ago'}",
        unit=unit,
        required=back == 1,
        role="weather",
        column=column,
        weeks_before=back,
        quantity=quantity,
    )
