"""Recognises weather and timing columns by their headings. One with a foreign unit is not matched."""

import re

import numpy as np

from leafwatch.inference.prediction.limits import Limits, weekly_limits
from leafwatch.inference.prediction.rows import refuse_impossible
from leafwatch.inference.prediction.tensors import Floats
from leafwatch.inference.prediction.weeks import SIX_VARIABLES, WEEKLY
from leafwatch.tables import Table

_TEMPERATURE = "(air)?(t|temp|temperature)"
_HUMIDITY = "(rh|hum|humidity|relativehumidity)"
_RAIN = "(weekly|total)?(rf|rain|rainfall|precip|precipitation)(total|sum)?"
_CELSIUS, _PERCENT = "(c|oc|degc|celsius)?", "(pct|percent)?"
_MOST, _LEAST, _MEAN = "(max|maximum)", "(min|minimum)", "(mean|avg|average)"


def _either_order(what: str, which: str, unit: str) -> str:
    return f"({what}{which}|{which}{what}){unit}"


# Stations that read humidity twice a day take the morning's as the highest and the afternoon's as the lowest.
_PATTERNS = {
    "tmax_c": _either_order(_TEMPERATURE, _MOST, _CELSIUS),
    "tmin_c": _either_order(_TEMPERATURE, _LEAST, _CELSIUS),
    "rh_max_pct": _either_order(_HUMIDITY, f"({_MOST}|morning|1|i)", _PERCENT),
    "rh_min_pct": _either_order(_HUMIDITY, f"({_LEAST}|afternoon|evening|2|ii)", _PERCENT),
    "rain_mm": f"{_RAIN}(mm)?((per)?week)?",
    "rainy_days": "(rd|rainy?days)((per)?week)?",
    "air_temp_c": f"(?!t$){_either_order(_TEMPERATURE, f'{_MEAN}?', _CELSIUS)}",
    "rh_pct": _either_order(_HUMIDITY, f"{_MEAN}?", _PERCENT),
    "rain_mm_per_day": f"{_RAIN}(mm)?(per)?day",
    "wet_hours_per_day": "(leaf)?wet(ness)?(h|hours)(per)?day",
    "wind_ms": "wind(speed)?ms",
    "solar_wm2": "solar(radiation)?wm2",
}
# What is used in place of those of the six variables that a table lacks.
_STAND_INS = {
    "air_temp_c": {"tmax_c", "tmin_c"},
    "rh_pct": {"rh_max_pct", "rh_min_pct"},
    "rain_mm_per_day": {"rain_mm"},
    "wet_hours_per_day": set(),
}
_WEEK = "(std|standard|met|iso|calendar)?(week|wk|smw)(no|nr|num|number|ofyear)?"


def _squashed(heading: str) -> str:
    return re.sub(r"[^a-z0-9]", "", heading.lower())


def quantity_of(heading: str) -> str | None:
    return next(
        (name for name, pattern in _PATTERNS.items() if re.fullmatch(pattern, _squashed(heading))), None
    )


def is_in_unit(quantity: str, values: Floats) -> bool:
    """Fahrenheit, or humidity as a fraction, under a bare heading would mislead a node."""
    highest = np.nanmax(values, initial=0)
    if WEEKLY[quantity].unit == "°C":
        return bool(highest <= 55)
    return bool(highest > 1.5) if WEEKLY[quantity].unit == "%" else True


def weather_columns(table: Table) -> dict[str, str]:
    """The default inputs, and the quantity of each."""
    found = {column: quantity for column in table.columns if (quantity := quantity_of(column))}
    stand_ins = [name for name, replaced in _STAND_INS.items() if not replaced & set(found.values())]
    return {column: name for column, name in found.items() if name in (*SIX_VARIABLES, *stand_ins)}


def week_column(table: Table) -> str | None:
    return next((column for column in table.columns if re.fullmatch(_WEEK, _squashed(column))), None)


def date_columns(table: Table) -> list[str]:
    """The likeliest day of the score first: the plainest heading, then the one with the most days."""
    words = {column: re.findall("[a-z]+", column.lower()) for column in table.columns}
    dated = [column for column, its in words.items() if "date" in its or its in (["time"], ["day"])]
    return sorted(dated, key=lambda column: (len(words[column]), -len(set(table.text(column))), column))


def refuse_impossible_weather(table: Table, column: str, quantity: str) -> None:
    """The top leaves room for Fahrenheit, which is learned as it is, and for humidity over 100."""
    limits = weekly_limits(quantity)
    highest = {"°C": 160, "%": 110}.get(WEEKLY[quantity].unit, limits.highest)
    refuse_impossible(table, column, Limits(limits.lowest, highest))
