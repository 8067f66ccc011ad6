"""Settles a column's unit, and turns its numbers into believable values in the node's own."""

from dataclasses import replace

import numpy as np

from leafwatch.base.psychrometrics import dew_point_c, saturation_kpa
from leafwatch.base.quantities import QUANTITIES
from leafwatch.tables.weather.choosing import place_of
from leafwatch.tables.weather.headings import Column
from leafwatch.tables.weather.request import FileRequest
from leafwatch.tables.weather.units import UNITS, WET_FROM, Durations, Values, in_own_unit, own_unit
from leafwatch.tables.weather.weather_table import NEEDED, WeatherTable

_TELLING_ROWS = 200_000
# Nights are cooler than this nearly everywhere, and in °F it is frost.
WARMEST_NIGHTS_C = 33
DRIEST_DAY_PCT = 10.5


def settle_unit(column: Column, known: Values, weather: WeatherTable, likely: str = "") -> Column | None:
    """The column with its unit, or a stand-in while the user is asked. None if it is left out."""
    if column.quantity == "rh_pct" and column.unit in (None, "%"):
        # No air stays at 1 %, though a dead sensor may stay at 0 or 1.
        return replace(column, unit="fraction" if _likely_unit(column, known) == "fraction" else "%")
    is_yes_or_no = column.quantity == "leaf_wet_fraction" and ((known == 0) | (known == 1)).all()
    is_all_zero = column.quantity in ("rain_mm", "wind_ms") and not known.any()
    if column.unit or is_yes_or_no or is_all_zero or len(UNITS[column.quantity]) == 1:
        return replace(column, unit=column.unit or own_unit(column.quantity))
    if shown := _shown_by_dew_point(column, weather) or _shown_by_profile(column, known, weather):
        return replace(column, unit=shown)
    likely = likely or _likely_unit(column, known)
    usual = "C" if column.quantity == "air_temp_c" and np.median(known) < WARMEST_NIGHTS_C - 1 else likely
    if usual.removesuffix("/h") in weather.profile.usual_units:
        cure = f'for another give --column "{column.option("UNIT")}"'
        weather.request.notes.append(f'"{column.name}" names no unit, and is read in {usual}; {cure}.')
        return replace(column, unit=usual)
    span = f"{known.min():g} to {known.max():g}"
    problem = f'the unit of "{column.name}" is not given, and its values run from {span}'
    return ask_for_unit(column, likely, problem, weather.request)


def ask_for_unit(column: Column, likely: str, problem: str, request: FileRequest) -> Column | None:
    """Returns a stand-in to read on with, or None for a column that a replay can do without."""
    units = ", ".join(filter(None, dict.fromkeys([*UNITS[column.quantity], likely])))
    cure = f'give --column "{column.option("UNIT")}" with one of {units}'
    if column.quantity not in NEEDED:
        request.notes.append(f"Left out, because {problem}; {cure}.")
        return None
    option = column.option(likely) if likely else f"{column.name}=ignore"
    likeliest = f"{likely} is the likeliest" if likely else "none of them fits"
    request.need("--column", option, f"{problem[0].upper()}{problem[1:]}; {cure}; {likeliest}.")
    return replace(column, unit=likely or own_unit(column.quantity), rank=-1, is_given=True)


def _likely_unit(column: Column, known: Values) -> str:
    """Empty if none fits."""
    low, high = np.percentile(known[:: len(known) // _TELLING_ROWS + 1], [10, 95])
    if column.quantity == "rh_pct":
        is_fraction = high <= 1.1 and np.any(known[:_TELLING_ROWS] % 1)
        tops = {"fraction": 1.1 * is_fraction, "10%": DRIEST_DAY_PCT, "%": 110, "0.1%": 1100, "0.01%": 11_000}
    elif column.quantity == "air_temp_c":
        tops = {"C": 42 * (low < WARMEST_NIGHTS_C), "F": 120, "K": 330 * (low > 220), "0.1C": 500}
    elif column.quantity == "leaf_wet_fraction":
        high = known.max()
        tops = {"fraction": 1, "0-15": 15 * (high not in (5, 10)), "min": 60, "%": 100, "mV": np.inf}
    else:
        return ""
    return next((unit for unit, top in tops.items() if high <= top), "")


def _shown_by_dew_point(column: Column, weather: WeatherTable) -> str | None:
    """The dew point lies nearly twice as many degrees below the air in Fahrenheit as in Celsius."""
    ranked = sorted(weather.found, key=lambda each: each.rank)
    best = {each.quantity: each for each in reversed(ranked) if place_of(each) != "indoors"}
    three = [best[quantity] for quantity in ("air_temp_c", "rh_pct", "dew_point_c") if quantity in best]
    if len(three) < 3 or three[0].unit or own_unit(column.quantity) != "C":
        return None
    temp, rh_pct, dew = (weather.numbers(each, is_lenient=True) for each in three)
    telling = np.flatnonzero((rh_pct > 1) & (rh_pct < 97) & ~np.isnan(temp + dew))[:500]
    for unit in ("C", "F") if len(telling) else ():
        air_c, dew_c = (in_own_unit("air_temp_c", unit, each[telling]) for each in (temp, dew))
        expected_c = np.array(list(map(dew_point_c, air_c, rh_pct[telling])))
        if abs(np.sum(air_c - dew_c) / np.sum(air_c - expected_c) - 1) < 0.15:
            return unit
    return None


def _shown_by_profile(column: Column, known: Values, weather: WeatherTable) -> str | None:
    """The unit in which the numbers lie in their usual range, or are whole steps of the instrument."""
    quantity, numbers = column.quantity, known[known > 0][:_TELLING_ROWS]
    fitting: dict[str, float] = {}
    if quantity not in weather.profile.steps | weather.profile.usual_range or not len(numbers):
        return None
    for unit in ("mm", "in") if quantity == "rain_mm" else UNITS[quantity]:
        values = in_own_unit(quantity, unit, numbers)
        lowest, highest = weather.profile.usual_range.get(quantity, (0, 0))
        if lowest < np.median(values) < highest:
            return unit
        rounding = (0.011 if quantity == "rain_mm" else 0.051) * values[0] / numbers[0]
        for step in weather.profile.steps.get(quantity, []):
            counts = np.maximum(np.round(values / step), 1)
            if np.mean(np.abs(values - counts * step) <= rounding) >= 0.95:
                fitting.setdefault(unit, counts.min())
    # A lone 0.2 is one tip of a gauge; twenty tips in one row and never fewer is not how rain falls.
    return (
        min(fitting, key=fitting.__getitem__)
        if len(fitting) == 1 or min(fitting.values(), default=4) < 4
        else None
    )


def convert(column: Column, numbers: Values, seconds: Durations, request: FileRequest) -> Values:
    """In the node's unit. What no sensor can truly read becomes NaN."""
    values = in_own_unit(column.quantity, str(column.unit), numbers, seconds)
    values.round(6, out=values)
    if column.unit in WET_FROM and column.quantity == "leaf_wet_fraction" and column.unit != "%":
        request.notes.append(_threshold_note(column))
    quantity = QUANTITIES.get(column.quantity, QUANTITIES["air_temp_c"])
    wrong = (values < quantity.lowest - quantity.overshoot) | (values > quantity.highest + quantity.overshoot)
    is_too_hot = column.quantity == "air_temp_c" and np.sum(values > 55) > 0.2 * len(values)
    # Dry is 0 in every unit, so only the wet rows can show a wrong one.
    too_wet = np.sum(wrong & (values > 0)) if column.quantity == "leaf_wet_fraction" else 0
    if is_too_hot or too_wet > max(np.sum(values > 0) / 2, 1) or 2 * wrong.sum() > np.sum(~np.isnan(values)):
        if column.rank >= 0:  # else the user is being asked already
            likely = _likely_unit(column, numbers[~np.isnan(numbers)])
            problem = f'"{column.name}" is mostly beyond belief as {column.unit}'
            ask_for_unit(column, "" if likely == column.unit else likely, problem, request)
        return np.full(len(values), np.nan)
    if column.quantity == "rh_pct":
        wrong |= values <= 0  # what a dead sensor reads
    if wrong.any():
        request.notes.append(
            f'Dropped {wrong.sum()} impossible values of "{column.name}", such as {numbers[wrong][0]:g}.'
        )
    values[wrong] = np.nan
    return values.clip(quantity.lowest, quantity.highest, out=values)


def _threshold_note(column: Column) -> str:
    return (
        f'"{column.name}" counts as wet at {WET_FROM[column.unit or ""]} ({column.unit}); '
        f'for another threshold give --column "{column.name}=leaf_wet_fraction:>=NUMBER".'
    )


def wet_by_threshold(column: Column, wetness_pct: Values, notes: list[str]) -> Values:
    notes.append(_threshold_note(column))
    return in_own_unit("leaf_wet_fraction", WET_FROM["%"], wetness_pct)


def add_humidity(series: dict[str, Values]) -> None:
    """Where the file holds only what it follows from."""
    saturation = np.vectorize(saturation_kpa, otypes=[np.float64])
    dew_c, vapor_kpa = series.pop("dew_point_c", None), series.pop("vapor_pressure_kpa", None)
    if "rh_pct" not in series and "air_temp_c" in series:
        vapor_kpa = vapor_kpa if dew_c is None else saturation(dew_c)
        if vapor_kpa is not None:
            rh_pct = np.round(100 * vapor_kpa / saturation(series["air_temp_c"]), 2)
            series["rh_pct"] = np.where((rh_pct > 0) & (rh_pct <= 110), np.minimum(rh_pct, 100), np.nan)
