"""The units that a message may give each value in."""

from leafwatch.sources.sensor import RAIN_TOTAL

# Each unit's factor and offset.
_Lines = dict[str, tuple[float, float]]
_TEMPERATURE: _Lines = {"C": (1, 0), "F": (1 / 1.8, -32 / 1.8), "K": (1, -273.15)}
_PERCENT: _Lines = {"%": (1, 0), "fraction": (100, 0)}
_RAIN: _Lines = {"mm": (1, 0), "cm": (10, 0), "in": (25.4, 0)}
_UNITS: dict[str, _Lines] = {
    "air_temp_c": _TEMPERATURE,
    "leaf_temp_c": _TEMPERATURE,
    "rh_pct": _PERCENT,
    "leaf_wetness_pct": {**_PERCENT, "0-15": (100 / 15, 0)},
    "leaf_wet_fraction": {"fraction": (1, 0), "%": (0.01, 0)},
    "rain_mm": _RAIN,
    RAIN_TOTAL: _RAIN,
    "wind_ms": {"m/s": (1, 0), "km/h": (1 / 3.6, 0), "mph": (0.44704, 0), "kn": (0.514444, 0)},
    "wind_direction_deg": {"deg": (1, 0), "": (1, 0)},
    "solar_wm2": {"W/m2": (1, 0)},
    "pressure_hpa": {"hPa": (1, 0), "mbar": (1, 0), "kPa": (10, 0), "Pa": (0.01, 0), "inHg": (33.8639, 0)},
}
_BY_SPELLING = {name: {unit.lower(): line for unit, line in units.items()} for name, units in _UNITS.items()}


def in_own_unit(value_name: str, number: float, unit: str) -> float:
    """Raises ValueError for a unit that is not one of that value's."""
    line = _BY_SPELLING[value_name].get(unit.strip().lower().replace("°", "").replace("²", "2"))
    if line is None:
        raise ValueError(f"the unit of {value_name} must be {' or '.join(filter(None, _UNITS[value_name]))}")
    return number * line[0] + line[1]
