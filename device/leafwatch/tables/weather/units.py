"""The units that a file may give each quantity in, and how they become the node's own."""

import re
import unicodedata
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
Durations = NDArray[np.int32]
# From a column's values, and the length in seconds of each row's interval.
Convert = Callable[[Values, Durations], Values]

_SPELLINGS = {
    "C": "c degc degreec degreesc celsius oc degreecelsius degreescelsius gradcelsius gradencelsius",
    "F": "f degf degreef degreesf fahrenheit of degreefahrenheit degreesfahrenheit",
    "K": "k kelvin",
    "%": "% pct percent %rh rh% percents procenten prozent",
    "fraction": "fraction frac 0-1 0/1",
    "m/s": "m/s ms mps ms-1 m/sec meters/second meter/second metres/second meterspersecond metrespersecond",
    "km/h": "km/h kmh kph km/hr kmph kilometers/hour",
    "mph": "mph mp/h miles/hour mi/h",
    "kn": "kn kt kts knot knots",
    "deg": "deg degree degrees grad graden gr 0-360",
    "W/m2": "w/m2 wm2 wm-2 watts/m2 watts/meter2 w/sq.m w/sqm",
    "kW/m2": "kw/m2",
    "Wh/m2": "wh/m2",
    "J/cm2": "j/cm2",
    "kJ/m2": "kj/m2",
    "MJ/m2": "mj/m2",
    "lux": "lux lx",
    "klux": "klux",
    "hPa": "hpa mb mbar millibar millibars",
    "kPa": "kpa",
    "Pa": "pa",
    "inHg": "inhg",
    "mmHg": "mmhg",
    "mm": "mm millimeters millimetres millimeter millimetre l/m2 kg/m2",
    "cm": "cm",
    "in": "in inch inches",
    "mm/h": "mm/h mm/hr mm/hour mmh",
    "mm/d": "mm/d mm/day",
    "in/h": "in/h in/hr in/hour",
    "mm-total": "mm-total",
    "in-total": "in-total",
    "min": "min mins minute minutes",
    "s": "s sec seconds",
    "h": "h hours hrs",
    "mV": "mv millivolts",
    "counts": "counts count",
    "kOhm": "kohm kohms kilohms",
    "0-15": "0-15",
}
_UNIT_OF = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_THRESHOLD = re.compile(r"(>=|<=|>|<)(-?\d+(?:\.\d+)?)")
_SCALED = re.compile(r"(0\.0?1|10)(\D.*)")  # as in "0.1 mm"
_COMPARISONS = {">=": np.greater_equal, "<=": np.less_equal, ">": np.greater, "<": np.less}

# Where a leaf sensor's raw reading turns wet, unless --column gives another threshold.
WET_FROM = {"mV": ">=284", "counts": ">=450", "kOhm": "<150", "0-15": ">=8", "%": ">=50"}


def read_unit(text: str) -> str | None:
    """The unit that a spelling stands for."""
    text = unicodedata.normalize("NFKC", text).lower().strip()
    if text in ("°", "ø", "º", "o"):
        return "deg"
    text = re.sub(r"[\s°*^_]", "", re.sub(r"^in (?=\S)|(?<=^10)s ", "", text))
    text = re.sub(r"^(tenthsof|tenths|1/10)", "0.1", text).replace("0,1", "0.1")
    if (
        (scaled := _SCALED.fullmatch(text))
        and scaled[2] in _UNIT_OF
        and (scaled[1] != "10" or scaled[2] == "deg")
    ):
        return scaled[1] + _UNIT_OF[scaled[2]]
    return text if _THRESHOLD.fullmatch(text) else _UNIT_OF.get(text)


def converter(quantity: str, unit: str) -> Convert | None:
    """None if the quantity does not come in this unit."""
    threshold = _THRESHOLD.fullmatch(unit)
    if threshold and quantity == "leaf_wet_fraction":
        compare, limit = _COMPARISONS[threshold[1]], float(threshold[2])
        return lambda values, _: np.where(np.isnan(values), np.nan, compare(values, limit))
    if (scaled := _SCALED.fullmatch(unit)) and (whole := UNITS[quantity].get(scaled[2])):
        factor = float(scaled[1])
        return lambda values, seconds: whole(values * factor, seconds)
    return UNITS[quantity].get(unit)


def _times(factor: float, plus: float = 0) -> Convert:
    return lambda values, _: values * factor + plus if plus else values * factor


def _per_second(factor: float) -> Convert:
    return lambda values, seconds: values * factor / seconds


def _per_hour(factor: float) -> Convert:
    return lambda values, seconds: values * factor * seconds / 3600


def _wet_from(unit: str) -> Convert:
    def convert(values: Values, seconds: Durations) -> Values:
        by_threshold = converter("leaf_wet_fraction", WET_FROM[unit])
        assert by_threshold
        # No such sensor reads below zero: that is an error code, and not a dry leaf.
        dead = (values < 0) | (values == 0) & (unit in ("mV", "counts")) | (values > 15) & (unit == "0-15")
        return by_threshold(np.where(dead, np.nan, values), seconds)

    return convert


def _running_total(factor: float) -> Convert:
    def convert(totals: Values, _: Durations) -> Values:
        rain = np.full(len(totals), np.nan)
        rows = np.flatnonzero(totals >= 0)
        known = totals[rows]
        # A total that dips for one row and comes back was a glitch, not a reset.
        dips = np.flatnonzero((known[1:-1] < known[:-2]) & (known[2:] >= known[:-2])) + 1
        known[dips] = known[dips - 1]
        rises = np.diff(known, prepend=known[:1])
        # After a reset the new total is rain; a total that was only corrected downward is none.
        rain[rows] = np.where(rises >= 0, rises, np.where(known < -rises, known, 0)) * factor
        return rain

    return convert


_TEMPERATURE = {"C": _times(1), "F": _times(5 / 9, -160 / 9), "K": _times(1, -273.15)}
_LUX_PER_WM2 = 126.7  # in sunlight

UNITS: dict[str, dict[str, Convert]] = {
    "air_temp_c": _TEMPERATURE,
    "rh_pct": {"%": _times(1), "fraction": _times(100)},
    "leaf_temp_c": _TEMPERATURE,
    "leaf_wetness_pct": {"%": _times(1)},
    "leaf_wet_fraction": {
        "fraction": _times(1),
        "%": _times(0.01),
        "min": _per_second(60),
        "s": _per_second(1),
        "h": _per_second(3600),
        **{unit: _wet_from(unit) for unit in WET_FROM if unit != "%"},
    },
    "rain_mm": {
        "mm": _times(1),
        "cm": _times(10),
        "in": _times(25.4),
        "mm/h": _per_hour(1),
        "mm/d": _per_hour(1 / 24),
        "in/h": _per_hour(25.4),
        "mm-total": _running_total(1),
        "in-total": _running_total(25.4),
    },
    "wind_ms": {"m/s": _times(1), "km/h": _times(1 / 3.6), "mph": _times(0.44704), "kn": _times(0.514444)},
    "wind_direction_deg": {"deg": _times(1)},
    "solar_wm2": {
        "W/m2": _times(1),
        "kW/m2": _times(1000),
        "Wh/m2": _per_second(3600),
        "J/cm2": _per_second(1e4),
        "kJ/m2": _per_second(1e3),
        "MJ/m2": _per_second(1e6),
        "lux": _times(1 / _LUX_PER_WM2),
        "klux": _times(1000 / _LUX_PER_WM2),
    },
    "pressure_hpa": {
        "hPa": _times(1),
        "kPa": _times(10),
        "Pa": _times(0.01),
        "inHg": _times(33.8639),
        "mmHg": _times(1.33322),
    },
    # These two give the humidity of a file that has no column for it.
    "dew_point_c": _TEMPERATURE,
    "vapor_pressure_kpa": {"kPa": _times(1), "hPa": _times(0.1)},
}


def own_unit(quantity: str) -> str:
    return next(iter(UNITS[quantity]))
