"""From a layout's columns to believable values: which column is used, in which unit, and what is dropped."""

from dataclasses import replace

import numpy as np

from leafwatch.base.errors import InputError
from leafwatch.base.psychrometrics import saturation_kpa
from leafwatch.base.quantities import QUANTITIES
from leafwatch.records.hour import EXTREMES
from leafwatch.tables.weather.headings import Column, plain_name
from leafwatch.tables.weather.layouts import Layout
from leafwatch.tables.weather.record import TRUSTED
from leafwatch.tables.weather.units import UNITS, WET_FROM, Values, converter, own_unit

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
_NEEDED = ("air_temp_c", "rh_pct", "leaf_wet_fraction", "rain_mm")
_STANDS_IN_FOR = {
    "leaf_wetness_pct": "leaf_wet_fraction",
    "dew_point_c": "rh_pct",
    "vapor_pressure_kpa": "rh_pct",
}
_COMPASS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW"
_DEGREES = {point: index * 22.5 for index, point in enumerate(_COMPASS.split())}
_YES_NO = {"true": 1.0, "yes": 1.0, "wet": 1.0, "false": 0.0, "no": 0.0, "dry": 0.0}


def choose_columns(layout: Layout, chosen: list[Column], notes: list[str]) -> dict[Column, Values]:
    """For each quantity the best column that holds any value, with its numbers as the file has them."""
    named = {column.name for column in chosen}
    found = sorted((each for each in layout.columns if each.name not in named), key=lambda each: each.rank)
    candidates = [*(column for column in chosen if column.quantity in UNITS), *found]
    picked: dict[str, tuple[Column, Values]] = {}
    for column in candidates:
        rivals = (
            picked[each][0]
            for each in (column.quantity, _STANDS_IN_FOR.get(column.quantity))
            if each in picked
        )
        rival = next(rivals, None)
        if rival and not (column.quantity == "leaf_wetness_pct" and column.rank == 0):
            if (rival.quantity, rival.rank) == (column.quantity, column.rank):
                notes.append(f'"{rival.name}" is used, not "{column.name}"; --column chooses another.')
            continue
        if column.quantity == "leaf_wet_fraction" and column.rank and "leaf_wetness_pct" in picked:
            continue
        numbers = _numbers(layout, column)
        if not np.isnan(numbers).all() and (settled := _settle_unit(layout, column, numbers, notes)):
            picked[column.quantity] = settled, numbers
    return dict(picked.values())


def _numbers(layout: Layout, column: Column) -> Values:
    words = {"wind_direction_deg": _DEGREES, "leaf_wet_fraction": _YES_NO}.get(column.quantity)
    if words and not layout.table.is_numeric(column.name):
        meaning = {word.lower(): number for word, number in words.items()}
        cells = layout.table.cells(column.name)
        if any(cell.strip().lower() in meaning for cell in set(cells)):
            return np.array([meaning.get(cell.strip().lower(), np.nan) for cell in cells])
    is_lenient = layout.has_error_words or (column.rank > 0 and column.quantity not in _NEEDED)
    numbers = layout.table.numbers(column.name, words_are_missing=is_lenient)
    return np.where(np.isin(numbers, _ERROR_CODES), np.nan, numbers)


def _settle_unit(layout: Layout, column: Column, numbers: Values, notes: list[str]) -> Column | None:
    known = numbers[~np.isnan(numbers)]
    if column.quantity == "rh_pct" and column.unit != "fraction":
        # No air stays at 1 %, though a dead sensor may stay at 0 or 1.
        is_fraction = np.percentile(known, 95) <= 1.1 and np.any(known % 1)
        return replace(column, unit="fraction" if is_fraction else "%")
    if column.quantity == "rain_mm" and column.unit in ("mm", "in") and column.rank and _only_rises(known):
        problem = f'"{column.name}" never falls, so it looks like a running total'
        raise InputError(f"{layout.table.place}: {problem}; {_cure(column)}")
    if column.unit:
        return column
    is_yes_or_no = column.quantity == "leaf_wet_fraction" and np.isin(known, (0, 1)).all()
    if is_yes_or_no or len(UNITS[column.quantity]) == 1 or (column.quantity == "rain_mm" and not known.any()):
        return replace(column, unit=own_unit(column.quantity))
    problem = f'the unit of "{column.name}" is not given; {_cure(column)}'
    if column.quantity in _NEEDED:
        raise InputError(f"{layout.table.place}: {problem}")
    notes.append(f"Left out, because {problem}.")
    return None


def _only_rises(amounts: Values) -> bool:
    steps = np.diff(amounts)
    return bool(len(steps) >= 24 and steps.min() >= 0 and np.count_nonzero(steps) >= 3 and np.median(amounts))


def _cure(column: Column) -> str:
    return (
        f'give --column "{column.name}={column.quantity}:UNIT" with one of '
        f'{", ".join(UNITS[column.quantity])}, or --column "{column.name}=ignore"'
    )


def convert(layout: Layout, column: Column, numbers: Values, seconds: Values, notes: list[str]) -> Values:
    """In the node's unit. What no sensor can truly read becomes NaN."""
    to_own_unit = converter(column.quantity, column.unit or "")
    assert to_own_unit
    values = np.round(to_own_unit(numbers, seconds), 6)
    if column.unit in WET_FROM and column.quantity == "leaf_wet_fraction" and column.unit != "%":
        notes.append(_threshold_note(column.name, column.unit))
    quantity = QUANTITIES.get(column.quantity, QUANTITIES["air_temp_c"])
    wrong = (values < quantity.lowest - quantity.overshoot) | (values > quantity.highest + quantity.overshoot)
    is_too_hot = column.quantity == "air_temp_c" and np.sum(values > 55) > 0.2 * len(values)
    # Dry is 0 in every unit, so only the wet rows can show a wrong one.
    too_wet = np.sum(wrong & (values > 0)) if column.quantity == "leaf_wet_fraction" else 0
    if is_too_hot or too_wet > max(np.sum(values > 0) / 2, 1) or 2 * wrong.sum() > np.sum(~np.isnan(values)):
        problem = f'"{column.name}" is mostly beyond belief as {column.unit}; {_cure(column)}'
        if column.quantity in _NEEDED:
            raise InputError(f"{layout.table.place}: {problem}")
        notes.append(f"Left out, because {problem}.")
        return np.full(len(values), np.nan)
    if column.quantity == "rh_pct":
        wrong |= values <= 0  # what a dead sensor reads
    if wrong.any():
        notes.append(
            f'Dropped {wrong.sum()} impossible values of "{column.name}", such as {numbers[wrong][0]:g}.'
        )
    return np.where(wrong, np.nan, np.clip(values, quantity.lowest, quantity.highest))


def _threshold_note(name: str, unit: str) -> str:
    return (
        f'"{name}" counts as wet at {WET_FROM[unit]} ({unit}); '
        f'for another threshold give --column "{name}=leaf_wet_fraction:>=NUMBER".'
    )


def derive(series: dict[str, Values], names: dict[str, str], notes: list[str]) -> None:
    """Adds humidity and the wet-or-dry call where the file holds only what they follow from."""
    saturation = np.vectorize(saturation_kpa, otypes=[np.float64])
    dew_c, vapor_kpa = series.pop("dew_point_c", None), series.pop("vapor_pressure_kpa", None)
    if "rh_pct" not in series and "air_temp_c" in series:
        vapor_kpa = vapor_kpa if dew_c is None else saturation(dew_c)
        if vapor_kpa is not None:
            rh_pct = np.round(100 * vapor_kpa / saturation(series["air_temp_c"]), 2)
            series["rh_pct"] = np.where((rh_pct > 0) & (rh_pct <= 110), np.minimum(rh_pct, 100), np.nan)
    if "leaf_wet_fraction" not in series and "leaf_wetness_pct" in series:
        by_threshold = converter("leaf_wet_fraction", WET_FROM["%"])
        assert by_threshold
        series["leaf_wet_fraction"] = by_threshold(series["leaf_wetness_pct"], np.empty(0))
        notes.append(_threshold_note(names["leaf_wetness_pct"], "%"))


def exported_series(layout: Layout) -> dict[str, Values]:
    """What only the node's own export holds: each hour's extremes, and whether its wetness was measured."""
    table = layout.table
    names = {plain_name(name): name for name in table.columns}
    series = {
        name: table.numbers(names[name]) for pair in EXTREMES.values() for name in pair if name in names
    }
    if "wetness_source" in names:
        sources = table.cells(names["wetness_source"])
        series[TRUSTED] = np.array([source.strip().lower() == "measured" for source in sources], np.float64)
    return series
