"""WeatherLink writes no units, but its numbers show them. Where they do not, the unit is left open."""

import re

import numpy as np

from leafwatch.base.psychrometrics import dew_point_c
from leafwatch.tables import Table
from leafwatch.tables.weather.headings import Column, place_in
from leafwatch.tables.weather.units import UNITS, Values

# A Davis anemometer counts whole miles an hour, and its rain gauge tips at 0.01 in, 0.2 mm or 0.1 mm.
_WIND_STEPS = {"mph": 1, "km/h": 1.609344, "m/s": 0.44704, "kn": 0.868976}
_RAIN_STEPS_MM = (0.2, 0.254, 0.1)
_SEA_LEVEL_PRESSURES = {"inHg": (25, 33), "mmHg": (640, 830), "hPa": (860, 1100)}


def davis_columns(table: Table) -> list[Column]:
    names = {name.lower(): name for name in table.columns}

    def numbers(heading: str) -> Values:
        if heading not in names:
            return np.full(len(table), np.nan)
        return table.numbers(names[heading], words_are_missing=True)

    dew = next((heading for heading in names if re.fullmatch(r"(out )?dew( ?p(oin)?t\.?)?", heading)), "")
    degrees = temperature_unit(numbers("temp out"), numbers("out hum"), numbers(dew))
    known = {
        "temp out": ("air_temp_c", degrees),
        "out hum": ("rh_pct", "%"),
        "in temp": ("air_temp_c", degrees),
        "in hum": ("rh_pct", "%"),
        "wind speed": ("wind_ms", _wind_unit(np.append(numbers("wind speed"), numbers("hi speed")))),
        "wind dir": ("wind_direction_deg", "deg"),
        "bar": ("pressure_hpa", _pressure_unit(numbers("bar"))),
        "rain": ("rain_mm", _rain_unit(numbers("rain"))),
        "solar rad.": ("solar_wm2", "W/m2"),
        **{f"leaf wet{number}": ("leaf_wet_fraction", "0-15") for number in ("", " 1", " 2")},
        **{f"leaf temp{number}": ("leaf_temp_c", degrees) for number in ("", " 1", " 2")},
    }
    return [
        Column(names[heading], *known[heading], rank=1, place=place_in(heading))
        for heading in names
        if heading in known
    ]


def temperature_unit(temp: Values, rh_pct: Values, dew: Values) -> str | None:
    """The dew point lies nearly twice as many degrees below the air in Fahrenheit as in Celsius."""
    telling = np.flatnonzero((rh_pct > 1) & (rh_pct < 97) & ~np.isnan(temp + dew))[:500]
    for unit in ("C", "F"):
        air_c, dew_c = (
            UNITS["air_temp_c"][unit](each[telling], np.empty(0, np.int32)) for each in (temp, dew)
        )
        expected_c = np.array(list(map(dew_point_c, air_c, rh_pct[telling])))
        if len(telling) and abs(np.sum(air_c - dew_c) / np.sum(air_c - expected_c) - 1) < 0.15:
            return unit
    return None


def _in_steps_of(values: Values, step: float, within: float) -> bool:
    values = values[values > 0]
    return bool(np.sum(np.abs(values - np.round(values / step) * step) <= within) >= 0.95 * len(values))


def _wind_unit(speeds: Values) -> str | None:
    if not np.any(speeds > 0):
        return "m/s"
    fitting = [unit for unit, step in _WIND_STEPS.items() if _in_steps_of(speeds, step, 0.051)]
    return fitting[0] if len(fitting) == 1 else None


def _rain_unit(amounts: Values) -> str | None:
    if not np.any(amounts > 0):
        return "mm"
    if np.any((amounts > 0) & (amounts < 0.095)):
        return "in"
    # A lone 0.2 is one tip; twenty tips in one row and never fewer in any other is not how rain falls.
    is_metric = amounts[amounts > 0].min() < 0.6
    return "mm" if is_metric and any(_in_steps_of(amounts, step, 0.011) for step in _RAIN_STEPS_MM) else None


def _pressure_unit(pressures: Values) -> str | None:
    usual = np.median(pressures[pressures > 0]) if np.any(pressures > 0) else 0
    return next((unit for unit, (low, high) in _SEA_LEVEL_PRESSURES.items() if low < usual < high), None)
