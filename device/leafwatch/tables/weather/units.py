"""Reads the units in `units.toml`, and turns numbers in them into the node's own."""

import re
import unicodedata
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafwatch.base.settings import read_toml

Values = NDArray[np.float64]
Durations = NDArray[np.int32]

_TABLES = read_toml(Path(__file__).with_name("units.toml"))
_UNIT_OF = {spelling: unit for unit, spellings in _TABLES["spellings"].items() for spelling in spellings}
_THRESHOLD = re.compile(r"(>=|<=|>|<)(-?\d+(?:\.\d+)?)")
_SCALED = re.compile(r"(0\.0?1|10(?=deg|%)|)(.*)", re.DOTALL)  # One such is "0.1 mm".
_COMPARISONS = {">=": np.greater_equal, "<=": np.less_equal, ">": np.greater, "<": np.less}

UNITS: dict[str, dict[str, dict[str, Any]]] = _TABLES["quantities"]
# Where a leaf sensor's raw reading turns wet, unless --column gives another threshold.
WET_FROM = {unit: how["wet"] for unit, how in UNITS["leaf_wet_fraction"].items() if "wet" in how}
WET_FROM["%"] = ">=50"


def read_unit(text: str) -> str | None:
    """The unit that a spelling stands for."""
    text = unicodedata.normalize("NFKC", text).lower().strip()
    if text in ("°", "ø", "º", "o"):
        return "deg"
    text = re.sub(r"[\s°*^_]", "", re.sub(r"^in (?=\S)(?!hg)|(?<=^10)s ", "", text))
    text = re.sub(r"^(tenthsof|tenths|1/10)", "0.1", text).replace("0,1", "0.1")
    scale, spelling = _SCALED.findall(text)[0]
    known = scale + _UNIT_OF[spelling] if spelling in _UNIT_OF else None
    return text if _THRESHOLD.fullmatch(text) else known


def own_unit(quantity: str) -> str:
    return next(iter(UNITS[quantity]))


def comes_in(quantity: str, unit: str) -> bool:
    is_threshold = quantity == "leaf_wet_fraction" and _THRESHOLD.fullmatch(unit)
    return bool(is_threshold) or _SCALED.findall(unit)[0][1] in UNITS[quantity]


def in_own_unit(quantity: str, unit: str, values: Values, seconds: Durations | int = 3600) -> Values:
    """`seconds` is the length of each row's interval."""
    if threshold := _THRESHOLD.fullmatch(unit):
        return np.where(np.isnan(values), np.nan, _COMPARISONS[threshold[1]](values, float(threshold[2])))
    scale, whole = _SCALED.findall(unit)[0]
    how = UNITS[quantity][whole]
    values = _rises(values) if "running_total" in how else values
    values = values * (float(scale or 1) * float(how.get("times", 1)))
    if "wet" in how:
        values[(values < how["range"][0]) | (values > how["range"][1])] = np.nan
        return in_own_unit(quantity, how["wet"], values)
    if "seconds" in how:
        values = values * seconds if how["seconds"] > 0 else values / seconds
    values += float(how.get("plus", 0))
    return values


def _rises(totals: Values) -> Values:
    rain = np.full(len(totals), np.nan)
    rows = np.flatnonzero(totals >= 0)
    known = totals[rows]
    # A total that dips for one row and comes back was a glitch, not a reset.
    dips = np.flatnonzero((known[1:-1] < known[:-2]) & (known[2:] >= known[:-2])) + 1
    known[dips] = known[dips - 1]
    rises = np.diff(known, prepend=known[:1])
    # After a reset the new total is rain; a total that was only corrected downward is none.
    rain[rows] = np.where(rises >= 0, rises, np.where(known < -rises, known, 0))
    return rain
