"""From a device's numbers to a reading: calibration, range, spike and stuck checks, rain and the wet call."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel, ConfigDict

from leafwatch.base.quantities import QUANTITIES
from leafwatch.sources.serial.profile import RAIN_TOTAL
from leafwatch.sources.serial.rain import RainCounter, heaviest_rain_mm
from leafwatch.sources.serial.settings import SensorSettings

_HOUR_S = 3600
_DAY_S = 24 * _HOUR_S

# The largest believable step is the first number, plus the second times the root of the minutes passed.
# Wetness, wind and sunshine really do cross their whole range at once.
_STEPS = {"air_temp_c": (12, 2), "leaf_temp_c": (15, 3), "rh_pct": (45, 6), "pressure_hpa": (5, 2)}
_SATURATED_RH_PCT = 95
# A value is called stuck once its time is up, and is dropped after this many times as long.
_STUCK_TIMES_TO_DROP = 3
# Rain gathered over a longer silence cannot be placed in time.
_LONGEST_RAIN_GAP_S = 3 * _HOUR_S


@dataclass(frozen=True)
class Reading:
    """`values` are checked. `problems` has a sentence for each quantity that was dropped or seems stuck."""

    values: dict[str, float]
    problems: dict[str, str]


class Trace(BaseModel):
    """One quantity's recent past."""

    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)

    value: float
    timestamp: float
    unchanged_s: float = 0
    unconfirmed: float | None = None


class History(BaseModel):
    """What the checks need to know of a sensor's earlier readings."""

    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)

    traces: dict[str, Trace] = {}
    rain: RainCounter = RainCounter()
    rain_timestamp: float | None = None


class _DroppedError(Exception):
    """Its text ends a sentence that starts with the quantity."""


def check(
    sensor: SensorSettings, numbers: Mapping[str, float | None], time: datetime, history: History
) -> Reading:
    """Updates `history`."""
    reading = Reading({}, {})
    for quantity, source in sensor.sources.items():
        label, number = QUANTITIES[quantity].label, numbers[source]
        try:
            if number is None:
                if not sensor.device.values[source].optional:
                    raise _DroppedError(f'has no value; mend that part, or set ignore = ["{quantity}"]')
            elif quantity == "rain_mm":
                if (rain_mm := _rain(sensor, number, time.timestamp(), history)) is not None:
                    reading.values[quantity] = _tidy(rain_mm)
            else:
                value = _in_range(quantity, _tidy(sensor.calibrated(quantity, number)))
                if warning := _follow(sensor, quantity, value, time.timestamp(), history):
                    reading.problems[quantity] = f"{label} {warning}."
                reading.values[quantity] = value
        except _DroppedError as problem:
            reading.problems[quantity] = f"{label} {problem}."
    if "leaf_wetness_pct" in reading.values:
        is_wet = reading.values["leaf_wetness_pct"] >= sensor.wet_from_pct
        reading.values.setdefault("leaf_wet_fraction", float(is_wet))
    return reading


def _tidy(number: float) -> float:
    """Without the dust that scaling leaves, as in 65.80000000000001."""
    return round(float(number), 4) + 0.0


def _in_range(quantity: str, value: float) -> float:
    scale = QUANTITIES[quantity]
    slack = scale.overshoot
    # No air is perfectly dry: zero is what a dead humidity element gives.
    if not scale.lowest - slack <= value <= scale.highest + slack or (quantity == "rh_pct" and value <= 0):
        raise _DroppedError(
            f"reads {_amount(quantity, value)}, which cannot be; check the sensor and profile"
        )
    return float(min(max(value, scale.lowest), scale.highest))


def _follow(sensor: SensorSettings, quantity: str, value: float, now: float, history: History) -> str | None:
    """Drops a spike, and warns of a value that seems stuck."""
    trace = history.traces.setdefault(quantity, Trace(value=value, timestamp=now))
    passed_s = max(now - trace.timestamp, 0)
    if quantity in _STEPS:
        at_once, growth = _STEPS[quantity]
        is_leap = abs(value - trace.value) > at_once + growth * math.sqrt(passed_s / 60)
        is_confirmed = trace.unconfirmed is not None and abs(value - trace.unconfirmed) <= at_once
        if is_leap and not is_confirmed:
            trace.unconfirmed = value
            raise _DroppedError(
                f"leapt from {trace.value:g} to {_amount(quantity, value)}, and was held back"
            )
    # An outage or a step of the clock is no evidence of standing still.
    unchanged_s = trace.unchanged_s + min(passed_s, _HOUR_S) if value == trace.value else 0
    history.traces[quantity] = Trace(value=value, timestamp=now, unchanged_s=unchanged_s)
    patience_s = _longest_still_s(sensor, quantity, value)
    if unchanged_s < patience_s:
        return None
    warning = f"has stood at {_amount(quantity, value)} for {unchanged_s / _HOUR_S:.0f} hours and seems stuck"
    if unchanged_s >= _STUCK_TIMES_TO_DROP * patience_s:
        raise _DroppedError(f"{warning}, so it is no longer used; clean or replace the sensor")
    return f"{warning}; check the sensor"


def _longest_still_s(sensor: SensorSettings, quantity: str, value: float) -> float:
    """Fog and rain hold a sound sensor at the top of its scale for days; drought and calm, at the bottom."""
    if quantity == "leaf_wetness_pct":
        return 7 * _DAY_S if value >= sensor.wet_from_pct else math.inf
    if quantity == "rh_pct" and value >= _SATURATED_RH_PCT:
        return 7 * _DAY_S
    if quantity in ("leaf_wet_fraction", "wind_direction_deg"):
        return math.inf
    return math.inf if value == 0 and quantity in ("wind_ms", "solar_wm2") else _DAY_S


def _rain(sensor: SensorSettings, number: float, now: float, history: History) -> float | None:
    """What fell since the last reading; None on the first one, and on the first after a long gap."""
    number = sensor.calibrated("rain_mm", number)
    if not 0 <= number < math.inf:
        raise _DroppedError(f"reads {number:g} mm, which cannot be; check the sensor and profile")
    since, history.rain_timestamp = history.rain_timestamp, now
    if since is None or now - since > _LONGEST_RAIN_GAP_S:
        history.rain = RainCounter(total=number)
        return None
    passed_s = max(now - since, 0)
    if value := sensor.device.values.get(RAIN_TOTAL):
        raw_wrap = value.wraps_at or (2**16 if value.type == "uint16" else None)
        wraps_at = sensor.calibrated("rain_mm", raw_wrap * value.scale) if raw_wrap else None
        rain_mm = history.rain.advance(number, passed_s, wraps_at)
    else:
        rain_mm = number if number <= heaviest_rain_mm(passed_s) else None
    if rain_mm is None:
        raise _DroppedError(f"went to {number:g} mm faster than rain can fall, and was not counted")
    return rain_mm


def _amount(quantity: str, value: float) -> str:
    return f"{value:g} {QUANTITIES[quantity].unit}".strip()
