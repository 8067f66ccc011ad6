"""Which column is used for each quantity, and in which unit."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from leafwatch.base.settings import Cultivation
from leafwatch.tables.weather.headings import Column
from leafwatch.tables.weather.layouts import Layout, unit_in_cells
from leafwatch.tables.weather.places import of_one_place
from leafwatch.tables.weather.remarks import Remarks
from leafwatch.tables.weather.time_columns import counts_hours
from leafwatch.tables.weather.timeline import LONGEST_STEP_S
from leafwatch.tables.weather.units import UNITS, Values, own_unit
from leafwatch.tables.zones import HOUR_S

_ERROR_CODES = (
    -99999,
    -9999,
    -7999,
    -6999,
    -999.9,
    -999,
    -888.88,
    -888.8,
    -99.9,
    -99,
    6999,
    7999,
    9999,
    65535,
)
# Without these a replay is wrong, not just poorer.
NEEDED = ("air_temp_c", "rh_pct", "leaf_wet_fraction", "rain_mm")
_STANDS_IN_FOR = {
    "leaf_wetness_pct": "leaf_wet_fraction",
    "dew_point_c": "rh_pct",
    "vapor_pressure_kpa": "rh_pct",
}
_COMPASS = "n nne ne ene e ese se sse s ssw sw wsw w wnw nw nnw"
_WORDS = {
    "wind_direction_deg": {point: index * 22.5 for index, point in enumerate(_COMPASS.split())},
    "leaf_wet_fraction": {"true": 1.0, "yes": 1.0, "wet": 1.0, "false": 0.0, "no": 0.0, "dry": 0.0},
    "rain_mm": {"t": 0.0, "tr": 0.0, "trace": 0.0},
}
_TELLING_ROWS = 200_000


def choose_columns(
    layout: Layout, chosen: list[Column], setting: Cultivation | None, remarks: Remarks
) -> tuple[list[Column], NDArray[np.bool_]]:
    """For each quantity the best column that holds any value; and which rows have a value in one of them."""
    named = {column.name for column in chosen}
    _say_contradictions(layout, chosen, remarks.notes)
    found = sorted(
        (each for each in layout.columns if each.name not in named),
        key=lambda each: (_STANDS_IN_FOR.get(each.quantity) == "rh_pct", each.rank),
    )
    lenient = replace(layout, has_error_words=True)
    found = of_one_place(
        found, chosen, setting, lambda each: not np.isnan(column_numbers(lenient, each)).all(), remarks.notes
    )
    picked: dict[str, Column] = {}
    has_reading = np.zeros(len(layout.table), bool)
    for column in [*(column for column in chosen if column.quantity in UNITS), *found]:
        if _has_better_rival(column, picked, remarks.notes):
            continue
        if (
            column.quantity == "rh_pct"
            and column.rank
            and counts_hours(layout.table, column.name)
            and not column.unit
        ):
            continue
        numbers = column_numbers(layout, column)
        is_known = ~np.isnan(numbers)
        is_american = any(each.unit == "F" for each in picked.values())
        if is_known.any() and (settled := _settle_unit(column, numbers[is_known], is_american, remarks)):
            picked[column.quantity] = settled
            has_reading |= is_known
    return list(picked.values()), has_reading


def _has_better_rival(column: Column, picked: dict[str, Column], notes: list[str]) -> bool:
    rival = picked.get(column.quantity) or picked.get(_STANDS_IN_FOR.get(column.quantity, ""))
    if rival and not (column.quantity == "leaf_wetness_pct" and column.rank == 0):
        if (rival.quantity, rival.rank) == (column.quantity, column.rank):
            notes.append(f'"{rival.name}" is used, not "{column.name}"; --column chooses another.')
        return True
    return column.quantity == "leaf_wet_fraction" and column.rank > 0 and "leaf_wetness_pct" in picked


def _say_contradictions(layout: Layout, chosen: list[Column], notes: list[str]) -> None:
    own = {column.name: column for column in layout.columns if column.unit}
    for given in chosen:
        stated = own.get(given.name)
        if not (stated and given.unit and given.quantity in UNITS) or given.unit[0] in "<>":
            continue
        # A heading seldom settles whether its rain is a running total.
        bare = given.unit.removesuffix("-total")
        agreeing = (given.unit, bare, f"{bare}-total" if stated.rain_form == "accumulated" else bare)
        if stated.quantity != given.quantity or stated.unit not in agreeing:
            notes.append(
                f'By the file "{given.name}" is {stated.quantity} in {stated.unit}, '
                f"but --column has it read as {given.quantity} in {given.unit}."
            )


def column_numbers(layout: Layout, column: Column) -> Values:
    """As the file has them, with NaN for a failed reading."""
    is_lenient = layout.has_error_words or (column.rank > 0 and column.quantity not in NEEDED)
    words = {"m": np.nan, **_WORDS.get(column.quantity, {})}
    numbers = layout.table.numbers(column.name, is_lenient, words, unit_in_cells(layout.table, column.name))
    for code in _ERROR_CODES:
        if code < 0 or column.quantity != "pressure_hpa":  # 9999 is a pressure, in tenths of a hectopascal
            numbers[numbers == code] = np.nan
    if column.unit and column.unit.startswith("0.1mm"):
        numbers[numbers == -1] = 0  # a trace
    return numbers


def _settle_unit(column: Column, known: Values, is_american: bool, remarks: Remarks) -> Column | None:
    if column.quantity == "rh_pct" and column.unit in (None, "%"):
        return replace(column, unit=likely_unit(column, known))
    if column.span_h and (column.unit or column.span_h > LONGEST_STEP_S / HOUR_S):
        return column if column.unit else None  # no row is that long, so its unit is not worth a refusal
    if column.unit in ("mm/h", "in/h") and column.rank and "cum" in column.name.lower() and is_counter(known):
        return replace(column, rain_form="total").in_unit(column.unit.removesuffix("/h"))
    if column.quantity == "rain_mm" and column.unit in ("mm", "in") and column.rank and is_counter(known):
        problem = f'"{column.name}" hardly ever falls, so it looks like a running total'
        return ask_for_unit(column, f"{column.unit}-total", problem, remarks)
    if column.unit:
        return column
    is_yes_or_no = column.quantity == "leaf_wet_fraction" and ((known == 0) | (known == 1)).all()
    if is_yes_or_no or len(UNITS[column.quantity]) == 1 or (column.quantity == "rain_mm" and not known.any()):
        return replace(column, unit=own_unit(column.quantity))
    problem = (
        f'the unit of "{column.name}" is not given, and its values run from {known.min():g} to '
        f"{known.max():g}"
    )
    return ask_for_unit(column, likely_unit(column, known, is_american), problem, remarks)


def ask_for_unit(column: Column, likely: str, problem: str, remarks: Remarks) -> Column | None:
    """Returns a stand-in to read on with, or None for a column that a replay can do without."""
    units = ", ".join(UNITS[column.quantity])
    cure = f'give --column "{column.name}={column.quantity}:UNIT" with one of {units}'
    if column.quantity not in NEEDED:
        remarks.notes.append(f"Left out, because {problem}; {cure}.")
        return None
    option = f"{column.name}={column.quantity}:{likely}" if likely else f"{column.name}=ignore"
    likeliest = f"; {likely} is the likeliest" if likely else "; none of them fits"
    remarks.need("--column", option, f"{problem[0].upper()}{problem[1:]}; {cure}{likeliest}.")
    return replace(column, unit=likely or own_unit(column.quantity), is_guess=True)


def likely_unit(column: Column, known: Values, is_american: bool = False) -> str:
    """To suggest, and never to use unasked, but for humidity. Empty if none fits."""
    high = np.percentile(known[:: len(known) // _TELLING_ROWS + 1], 95)
    if column.quantity == "rh_pct":
        # No air stays at 1 %, though a dead sensor may stay at 0 or 1.
        return (
            "fraction"
            if high <= 1.1 and np.any(known[:_TELLING_ROWS] % 1)
            else "%"
            if high <= 110 or not column.is_guess
            else ""
        )
    if column.quantity == "air_temp_c":
        is_kelvin = known.min() > 220 and high < 330
        return (
            "C" if high <= 42 else "F" if high <= 120 else "K" if is_kelvin else "0.1C" if high < 500 else ""
        )
    if column.quantity == "rain_mm":
        return _likely_rain_unit(column, known, is_american)
    if column.quantity == "leaf_wet_fraction":
        tops = {"fraction": 1, "0-15": 15, "min": 60, "%": 100, "mV": np.inf}
        return (
            "min"
            if known.max() in (5, 10)
            else next(unit for unit, top in tops.items() if known.max() <= top)
        )
    return ""


def _likely_rain_unit(column: Column, known: Values, is_american: bool) -> str:
    # No gauge counts in less than 0.1 mm, and none beside a Fahrenheit thermometer in whole inches.
    unit = "in" if known[known > 0].min(initial=1) < (1 if is_american else 0.095) else "mm"
    if is_counter(known):
        return f"{unit}-total"
    if column.rain_form == "accumulated" and keeps_falling(known, int(np.sum(np.diff(known) < 0))):
        return unit
    return column.in_unit(unit).unit or unit


def keeps_falling(amounts: Values, falls: int) -> bool:
    """Rain by the row falls back after a row or two, where a counter stands until it is reset."""
    return bool(falls > np.count_nonzero(amounts > 0) / 4)


def is_counter(amounts: Values) -> bool:
    """Once it has risen it stays up, or rises on, until it is reset. Rain by the row keeps falling back."""
    steps = np.diff(amounts[:_TELLING_ROWS])
    after_rain = steps[amounts[: len(steps)] > 0]
    is_held = (
        len(after_rain) >= 18 and np.mean(after_rain >= 0) > 0.9 and np.count_nonzero(after_rain > 0) >= 3
    )
    # A counter falls only to start again.
    falls = np.flatnonzero(steps < 0)
    return bool(is_held and np.sum(amounts[falls + 1] > amounts[falls] / 2) <= len(falls) / 5)
