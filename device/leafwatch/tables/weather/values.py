"""From a column's numbers to believable values in the node's units, and what follows from those."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from leafwatch.base.psychrometrics import saturation_kpa
from leafwatch.base.quantities import QUANTITIES
from leafwatch.records.hour import EXTREMES
from leafwatch.tables.weather.choosing import ask_for_unit, likely_unit
from leafwatch.tables.weather.headings import Column, plain_name
from leafwatch.tables.weather.layouts import Layout
from leafwatch.tables.weather.record import TRUSTED
from leafwatch.tables.weather.remarks import Remarks
from leafwatch.tables.weather.units import WET_FROM, Durations, Values, converter


def convert(column: Column, numbers: Values, seconds: Durations, remarks: Remarks) -> Values:
    """In the node's unit. What no sensor can truly read becomes NaN."""
    to_own_unit = converter(column.quantity, column.unit or "")
    assert to_own_unit
    values = to_own_unit(numbers, seconds)
    values.round(6, out=values)
    if column.unit in WET_FROM and column.quantity == "leaf_wet_fraction" and column.unit != "%":
        remarks.notes.append(_threshold_note(column.name, column.unit))
    quantity = QUANTITIES.get(column.quantity, QUANTITIES["air_temp_c"])
    wrong = (values < quantity.lowest - quantity.overshoot) | (values > quantity.highest + quantity.overshoot)
    is_too_hot = column.quantity == "air_temp_c" and np.sum(values > 55) > 0.2 * len(values)
    # Dry is 0 in every unit, so only the wet rows can show a wrong one.
    too_wet = np.sum(wrong & (values > 0)) if column.quantity == "leaf_wet_fraction" else 0
    if is_too_hot or too_wet > max(np.sum(values > 0) / 2, 1) or 2 * wrong.sum() > np.sum(~np.isnan(values)):
        if not column.is_guess:
            likely = likely_unit(replace(column, is_guess=True), numbers[~np.isnan(numbers)])
            problem = f'"{column.name}" is mostly beyond belief as {column.unit}'
            ask_for_unit(column, "" if likely == column.unit else likely, problem, remarks)
        return np.full(len(values), np.nan)
    if column.quantity == "rh_pct":
        wrong |= values <= 0  # what a dead sensor reads
    if wrong.any():
        remarks.notes.append(
            f'Dropped {wrong.sum()} impossible values of "{column.name}", such as {numbers[wrong][0]:g}.'
        )
    values[wrong] = np.nan
    return values.clip(quantity.lowest, quantity.highest, out=values)


def _threshold_note(name: str, unit: str) -> str:
    return (
        f'"{name}" counts as wet at {WET_FROM[unit]} ({unit}); '
        f'for another threshold give --column "{name}=leaf_wet_fraction:>=NUMBER".'
    )


def wet_by_threshold(column: Column, wetness_pct: Values, notes: list[str]) -> Values:
    by_threshold = converter("leaf_wet_fraction", WET_FROM["%"])
    assert by_threshold
    notes.append(_threshold_note(column.name, "%"))
    return by_threshold(wetness_pct, np.empty(0, np.int32))


def add_humidity(series: dict[str, Values]) -> None:
    """Where the file holds only what it follows from."""
    saturation = np.vectorize(saturation_kpa, otypes=[np.float64])
    dew_c, vapor_kpa = series.pop("dew_point_c", None), series.pop("vapor_pressure_kpa", None)
    if "rh_pct" not in series and "air_temp_c" in series:
        vapor_kpa = vapor_kpa if dew_c is None else saturation(dew_c)
        if vapor_kpa is not None:
            rh_pct = np.round(100 * vapor_kpa / saturation(series["air_temp_c"]), 2)
            series["rh_pct"] = np.where((rh_pct > 0) & (rh_pct <= 110), np.minimum(rh_pct, 100), np.nan)


def exported_series(layout: Layout) -> Iterator[tuple[str, Values]]:
    """What only the node's own export holds: each hour's extremes, and whether its wetness was measured."""
    table = layout.table
    names = {plain_name(name): name for name in table.columns}
    yield from (
        (name, table.numbers(names[name])) for pair in EXTREMES.values() for name in pair if name in names
    )
    if "wetness_source" in names:
        yield TRUSTED, table.numbers(names["wetness_source"], True, {"measured": 1})
