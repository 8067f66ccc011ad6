"""Settles a column's unit, converts its numbers, and holds them against what weather can be."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from leafwatch.base.psychrometrics import dew_point_c, saturation_kpa
from leafwatch.base.quantities import QUANTITIES
from leafwatch.tables.weather.choosing import place_of
from leafwatch.tables.weather.headings import Column
from leafwatch.tables.weather.profile import FileRequest
from leafwatch.tables.weather.record import WeatherRecord
from leafwatch.tables.weather.units import UNITS, Durations, Values, in_own_unit, own_unit
from leafwatch.tables.weather.weather_table import NEEDED, WeatherTable
from leafwatch.tables.zones import DAY_S, HOUR_S, Seconds, run_starts, utc_time

_TELLING_ROWS = 200_000
# Nights are cooler than this nearly everywhere, and in °F it is frost.
_WARMEST_NIGHTS_C = 33
_DRIEST_PCT = 10.5
_LEAST_DAYS = 5
_HIGHEST_DEW_POINT_C = 34
# The least daily swing, either side of the mean, that shows when a quantity peaks.
_LEAST_SWING = {"solar_wm2": 50, "air_temp_c": 1.5, "rh_pct": 5}
_DAYTIME = {"solar_wm2": ("The sun is highest", 9, 16), "air_temp_c": ("The air is warmest", 10, 20)}


def settle_unit(column: Column, numbers: Values, weather: WeatherTable, likely: str = "") -> Column | None:
    """The column with its unit, or a stand-in while the user is asked. None if it is left out."""
    if not len(known := numbers[~np.isnan(numbers)]):
        return None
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
    usual = "C" if column.quantity == "air_temp_c" and np.median(known) < _WARMEST_NIGHTS_C - 1 else likely
    if usual.removesuffix("/h") in weather.profile.usual_units:
        cure = f'for another give --column "{column.option("UNIT")}"'
        weather.say(f'"{column.name}" names no unit, and is read in {usual}; {cure}.')
        return replace(column, unit=usual)
    span = f"{known.min():g} to {known.max():g}"
    problem = f'the unit of "{column.name}" is not given, and its values run from {span}'
    return ask_for_unit(column, likely, problem, weather.request)


def ask_for_unit(column: Column, likely: str, problem: str, request: FileRequest) -> Column | None:
    """Returns a stand-in to read on with, or None for a column that a replay can do without."""
    units = ", ".join(filter(None, dict.fromkeys([*UNITS[column.quantity], likely])))
    cure = f'give --column "{column.option("UNIT")}" with one of {units}'
    if column.quantity not in NEEDED:
        request.say(f"Left out, because {problem}; {cure}.")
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
        tops = {"fraction": 1.1 * is_fraction, "10%": _DRIEST_PCT, "%": 110, "0.1%": 1100, "0.01%": 11_000}
    elif column.quantity == "air_temp_c":
        tops = {"C": 42 * (low < _WARMEST_NIGHTS_C), "F": 120, "K": 330 * (low > 220), "0.1C": 500}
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
    is_clear = len(fitting) == 1 or min(fitting.values(), default=4) < 4
    return min(fitting, key=fitting.__getitem__) if is_clear else None


def convert(column: Column, numbers: Values, seconds: Durations, request: FileRequest) -> Values:
    """In the node's unit. What no sensor can truly read becomes NaN."""
    values = in_own_unit(column.quantity, str(column.unit), numbers, seconds).round(6)
    quantity = QUANTITIES.get(column.quantity, QUANTITIES["air_temp_c"])
    wrong = (values < quantity.lowest - quantity.overshoot) | (values > quantity.highest + quantity.overshoot)
    is_too_hot = column.quantity == "air_temp_c" and np.sum(values > 55) > 0.2 * len(values)
    # Dry is 0 in every unit, so only the wet rows can show a wrong one.
    too_wet = np.sum(wrong & (values > 0)) if column.quantity == "leaf_wet_fraction" else 0
    if is_too_hot or too_wet > max(np.sum(values > 0) / 2, 1) or 2 * wrong.sum() > np.sum(~np.isnan(values)):
        if column.rank >= 0:  # Otherwise the user is being asked already.
            likely = _likely_unit(column, numbers[~np.isnan(numbers)])
            problem = f'"{column.name}" is mostly beyond belief as {column.unit}'
            ask_for_unit(column, "" if likely == column.unit else likely, problem, request)
        return np.full(len(values), np.nan)
    if column.quantity == "rh_pct":
        wrong |= values <= 0  # This is what a dead sensor reads.
    if wrong.any():
        example = numbers[wrong][0]
        request.say(f'Dropped {wrong.sum()} impossible values of "{column.name}", such as {example:g}.')
    values[wrong] = np.nan
    return values.clip(quantity.lowest, quantity.highest, out=values)


def add_humidity(series: dict[str, Values]) -> None:
    """Where the file holds only what it follows from."""
    saturation = np.vectorize(saturation_kpa, otypes=[np.float64])
    dew_c, vapor_kpa = series.pop("dew_point_c", None), series.pop("vapor_pressure_kpa", None)
    vapor_kpa = vapor_kpa if dew_c is None or "rh_pct" in series else saturation(dew_c)
    if "rh_pct" not in series and "air_temp_c" in series and vapor_kpa is not None:
        rh_pct = np.round(100 * vapor_kpa / saturation(series["air_temp_c"]), 2)
        series["rh_pct"] = np.where((rh_pct > 0) & (rh_pct <= 110), np.minimum(rh_pct, 100), np.nan)


def check_scales(record: WeatherRecord, columns: list[Column], request: FileRequest) -> None:
    """A tenth of the humidity, or °F, may be a possible number in each row, and is no weather as a whole."""
    for column in (each for each in columns if not each.is_given and each.quantity in record.series):
        if column.quantity == "rh_pct":
            _check_humidity(record, column, request)
        elif column.quantity == "air_temp_c" and column.unit == "C" and (sign := _sign_of_fahrenheit(record)):
            ask_for_unit(column, "F", f'"{column.name}" looks like °F, since in °C {sign}', request)


def _check_humidity(record: WeatherRecord, column: Column, request: FileRequest) -> None:
    rh_pct = record.series["rh_pct"]
    firsts = run_starts(record.start_s // DAY_S)
    is_dry_day = np.fmax.reduceat(rh_pct, firsts) <= _DRIEST_PCT
    doubted = is_dry_day & (np.maximum.reduceat(record.start_s, firsts) - record.start_s[firsts] > DAY_S / 2)
    problem = f'"{column.name}" stays under 11 %, as when a sensor sends a tenth of the humidity'
    if np.sum(rh_pct <= _DRIEST_PCT) > 0.9 * np.sum(rh_pct > 0):
        ask_for_unit(column, "10%", f"{problem} (9.6 for 96 %)", request)
    elif doubted.any():
        rh_pct[np.repeat(doubted, np.diff(firsts, append=len(rh_pct)))] = np.nan
        cure = f'If the air was that dry, give --column "{column.option("%")}"'
        request.say(f"On {doubted.sum()} days {problem}, so it counts as missing then. {cure}.")


def _sign_of_fahrenheit(record: WeatherRecord) -> str | None:
    start_s, temp_c = _some(record, "air_temp_c")
    if len(start_s) and np.ptp(start_s) >= 12 * HOUR_S and np.percentile(temp_c, 10) > _WARMEST_NIGHTS_C:
        return f"it would hardly ever fall below {_WARMEST_NIGHTS_C}"
    if "rh_pct" in record.series and (is_hot := temp_c > _HIGHEST_DEW_POINT_C).any():
        humid_s, rh_pct = _some(record, "rh_pct")
        humid_pct = np.interp(start_s[is_hot], humid_s, rh_pct) if len(rh_pct) else ()
        dew_c = map(dew_point_c, temp_c[is_hot], humid_pct)
        if sum(each > _HIGHEST_DEW_POINT_C for each in dew_c) > 0.15 * len(temp_c):
            return "no air would hold that much water"
    return None


def _some(record: WeatherRecord, name: str) -> tuple[Seconds, Values]:
    """Enough of a series' times and values to judge it by."""
    rows = np.flatnonzero(~np.isnan(record.series[name]))
    rows = rows[:: len(rows) // 50_000 * 2 + 1]
    return record.start_s[rows], record.series[name][rows]


def doubts(record: WeatherRecord) -> Iterator[str]:
    gaps = np.diff(record.start_s)
    if gaps.max(initial=0) >= 366 * DAY_S:
        before, after = (f"{utc_time(int(each)):%Y-%m-%d}" for each in record.start_s[gaps.argmax() :][:2])
        yield f"It has nothing between {before} and {after}; check the year of the rows on either side."
    peaks = {name: _peak_hour(record, name) for name in _LEAST_SWING if name in record.series}
    if name := next((each for each in _DAYTIME if peaks.get(each, np.nan) >= 0), None):
        what, earliest, latest = _DAYTIME[name]
        if not earliest <= peaks[name] <= latest:
            yield (
                f"{what} at about {round(peaks[name]) % 24:02}:00 in {record.zone}, so either the times are "
                "in another zone or the site is. Days and nights are misplaced until --timezone, or for a "
                "file that names its zone the node's --config, gives the right one."
            )
    lag_h = peaks.get("air_temp_c", np.nan) - peaks.get("rh_pct", np.nan)
    if abs((lag_h + 12) % 24 - 12) < 3:
        cure = 'name the right column, as in --column "NAME=rh_pct"'
        yield f"Its humidity is highest when the air is warmest, which relative humidity never is; {cure}."


def _peak_hour(record: WeatherRecord, name: str) -> float:
    """Of the daily wave that fits best, on the record's own clock; NaN without a clear one."""
    start_s, values = _some(record, name)
    hours = np.unique(start_s // HOUR_S)
    if len(hours) < 24 * _LEAST_DAYS or len(np.unique(hours % 24)) < 24:
        return np.nan
    offset = utc_time(int(start_s[len(start_s) // 2])).astimezone(record.zone).utcoffset()
    angle = 2 * np.pi * ((start_s + (offset.total_seconds() if offset else 0)) % DAY_S) / DAY_S
    wave = 2 * np.mean((values - values.mean()) * np.exp(1j * angle))
    return float(np.angle(wave) / (2 * np.pi) * 24 % 24) if abs(wave) >= _LEAST_SWING[name] else np.nan
