"""From a device's numbers to a reading: calibration, range, spike and stuck checks, rain and the wet call."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel, ConfigDict

from leafwatch.base.psychrometrics import dew_point_c
from leafwatch.base.quantities import QUANTITIES
from leafwatch.sources.rain import LONGEST_RAIN_GAP_S, Gauge, Gauges, RainCounter, heaviest_rain_mm
from leafwatch.sources.sensor import RAIN_TOTAL, Sensor, quantity_of
from leafwatch.text.wording import Wording

_HOUR_S = 3600
_DAY_S = 24 * _HOUR_S

# The largest believable step is the first number, plus the second times the root of the minutes passed.
# Wetness, wind and sunshine really do cross their whole range at once.
_STEPS = {"air_temp_c": (12, 2), "leaf_temp_c": (15, 3), "rh_pct": (45, 6), "pressure_hpa": (5, 2)}
SATURATED_RH_PCT = 95
# A value is called stuck once its time is up, and is dropped after this many times as long.
_STUCK_TIMES_TO_DROP = 3
# No crop lives through more, so such numbers are °F.
_HOTTEST_C = {"air_temp_c": 60, "leaf_temp_c": 65}
# Open air never has a higher dew point. A shut tunnel may, so a sensor whose unit is known gets more room.
_HIGHEST_DEW_POINT_C, _HIGHEST_SURE_DEW_POINT_C = 36, 42
_FAHRENHEIT_WEATHER = (30, 135)
_METRIC = Wording()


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
    seems_fahrenheit: dict[str, Trace] = {}
    gauges: Gauges = Gauges()
    cool_air_s: float | None = None

    def note_air(self, temp_c: float | None, now: float) -> None:
        if temp_c is not None and temp_c < _FAHRENHEIT_WEATHER[0]:
            self.cool_air_s = now

    def was_cool(self, now: float) -> bool:
        """Whether the air lately read too low for °F, as a tunnel does on the night before a hot day."""
        return self.cool_air_s is not None and abs(now - self.cool_air_s) < 3 * _DAY_S


class _DroppedError(Exception):
    """Its text ends a sentence that starts with the quantity."""


def check(
    sensor: Sensor,
    numbers: Mapping[str, float | None],
    time: datetime,
    history: History,
    words: Wording = _METRIC,
    *,
    is_unit_sure: bool = False,
    rain_totals: Mapping[int, float] = {},
) -> Reading:
    """`numbers` are by value name, with None for one that has failed. Updates `history`.

    `is_unit_sure` speaks of the air temperature. `rain_totals` are by gauge, where there may be several.
    """
    reading, now = Reading({}, {}), time.timestamp()
    for name in filter(numbers.__contains__, sensor.value_names):
        quantity, number = quantity_of(name), numbers[name]
        label = QUANTITIES[quantity].label
        try:
            if number is None:
                if not sensor.is_optional[name]:
                    raise _DroppedError(_no_value(quantity))
            elif quantity == "rain_mm":
                by_gauge = rain_totals if rain_totals and name == RAIN_TOTAL else {0: number}
                rain_mm, warning = _rain(sensor, name, by_gauge, now, history.gauges, words)
                if warning:
                    reading.problems[quantity] = f"{label} {warning}."
                if rain_mm is not None:
                    reading.values[quantity] = _tidy(rain_mm)
            else:
                value = _tidy(sensor.calibrated(quantity, number))
                rh_pct = numbers.get("rh_pct", _last_rh(history))
                is_muggy = quantity == "air_temp_c" and is_too_humid(
                    value, rh_pct, is_unit_sure or history.was_cool(now)
                )
                _refuse_fahrenheit(quantity, value, is_muggy, now, history)
                value = _in_range(quantity, value, words)
                if warning := _follow(sensor, quantity, value, now, history, words):
                    reading.problems[quantity] = f"{label} {warning}."
                reading.values[quantity] = value
        except _DroppedError as problem:
            reading.problems[quantity] = f"{label} {problem}."
    history.note_air(reading.values.get("air_temp_c"), now)
    if "leaf_wetness_pct" in reading.values:
        is_wet = reading.values["leaf_wetness_pct"] >= sensor.wet_from_pct
        reading.values.setdefault("leaf_wet_fraction", float(is_wet))
    return reading


def describe_missing(quantity: str) -> str:
    return f"{QUANTITIES[quantity].label} {_no_value(quantity)}."


def is_too_humid(temp_c: float, rh_pct: float | None, is_unit_sure: bool) -> bool:
    """Whether no air holds that much water, so that the temperature must be in °F."""
    scale, (coldest, hottest) = QUANTITIES["rh_pct"], _FAHRENHEIT_WEATHER
    if rh_pct is None or rh_pct > scale.highest + scale.overshoot or not coldest <= temp_c <= hottest:
        return False
    highest_c = _HIGHEST_SURE_DEW_POINT_C if is_unit_sure else _HIGHEST_DEW_POINT_C
    return dew_point_c(temp_c, min(rh_pct, 100)) > highest_c


def _no_value(quantity: str) -> str:
    return f'has no value; mend that part, or set ignore = ["{quantity}"]'


def _refuse_fahrenheit(quantity: str, value: float, is_muggy: bool, now: float, history: History) -> None:
    """A day at 68 °F cools to a night at 45, which could pass for °C. So the doubt follows the value down."""
    if quantity not in _HOTTEST_C:
        return
    last = history.seems_fahrenheit.pop(quantity, None)
    coldest, hottest = _FAHRENHEIT_WEATHER
    if not coldest <= value <= hottest:
        return
    if value > _HOTTEST_C[quantity] or is_muggy or (last and not _is_leap(quantity, last, value, now)):
        history.seems_fahrenheit[quantity] = Trace(value=value, timestamp=now)
        raise _DroppedError(f"reads {value:g}, which looks like °F; if it is, set fahrenheit = true")


def _last_rh(history: History) -> float | None:
    return trace.value if (trace := history.traces.get("rh_pct")) else None


def _is_leap(quantity: str, trace: Trace, value: float, now: float) -> bool:
    at_once, growth = _STEPS[quantity]
    return abs(value - trace.value) > at_once + growth * math.sqrt(max(now - trace.timestamp, 0) / 60)


def _tidy(number: float) -> float:
    """Without the dust that scaling leaves, as in 65.80000000000001."""
    return round(float(number), 4) + 0.0


def _in_range(quantity: str, value: float, words: Wording) -> float:
    scale = QUANTITIES[quantity]
    slack = scale.overshoot
    # No air is perfectly dry: zero is what a dead humidity element gives.
    if not scale.lowest - slack <= value <= scale.highest + slack or (quantity == "rh_pct" and value <= 0):
        raise _DroppedError(
            f"reads {words.amount(value, scale.unit)}, which cannot be; check the sensor and profile"
        )
    if quantity == "rh_pct" and value <= 1:
        raise _DroppedError(f"reads {value:g}, which looks like a fraction; calibrate it with a scale of 100")
    return float(min(max(value, scale.lowest), scale.highest))


def _follow(
    sensor: Sensor, quantity: str, value: float, now: float, history: History, words: Wording
) -> str | None:
    """Drops a spike, and warns of a value that seems stuck."""
    unit = QUANTITIES[quantity].unit
    trace = history.traces.setdefault(quantity, Trace(value=value, timestamp=now))
    passed_s = max(now - trace.timestamp, 0)
    if quantity in _STEPS:
        is_confirmed = trace.unconfirmed is not None and abs(value - trace.unconfirmed) <= _STEPS[quantity][0]
        if _is_leap(quantity, trace, value, now) and not is_confirmed:
            trace.unconfirmed = value
            before, after = words.amount(trace.value, unit), words.amount(value, unit)
            raise _DroppedError(f"leapt from {before} to {after}, and was held back")
    # An outage or a step of the clock is no evidence of standing still.
    unchanged_s = trace.unchanged_s + min(passed_s, _HOUR_S) if value == trace.value else 0
    history.traces[quantity] = Trace(value=value, timestamp=now, unchanged_s=unchanged_s)
    patience_s = _longest_still_s(sensor, quantity, value)
    if unchanged_s < patience_s:
        return None
    warning = (
        f"has stood at {words.amount(value, unit)} for {unchanged_s / _HOUR_S:.0f} hours and seems stuck"
    )
    if unchanged_s >= _STUCK_TIMES_TO_DROP * patience_s:
        raise _DroppedError(f"{warning}, so it is no longer used; clean or replace the sensor")
    return f"{warning}; check the sensor"


def _longest_still_s(sensor: Sensor, quantity: str, value: float) -> float:
    """Fog and rain hold a sound sensor at the top of its scale for days; drought and calm, at the bottom."""
    if quantity == "leaf_wetness_pct":
        return 7 * _DAY_S if value >= sensor.wet_from_pct else math.inf
    if quantity == "rh_pct" and value >= SATURATED_RH_PCT:
        return 7 * _DAY_S
    if quantity in ("leaf_wet_fraction", "wind_direction_deg"):
        return math.inf
    return math.inf if value == 0 and quantity in ("wind_ms", "solar_wm2") else _DAY_S


def _rain(
    sensor: Sensor, name: str, numbers: Mapping[int, float], now: float, gauges: Gauges, words: Wording
) -> tuple[float | None, str | None]:
    """The new rain, and what is wrong with a gauge. One that fails does not stop the others."""
    gains_mm, warning = {}, None
    for key, number in numbers.items():
        try:
            gains_mm[key] = _gain(sensor, name, number, now, gauges.each.setdefault(key, Gauge()), words)
        except _DroppedError as problem:
            warning = str(problem)
    return gauges.merge(gains_mm, now), warning


def _gain(sensor: Sensor, name: str, number: float, now: float, gauge: Gauge, words: Wording) -> float | None:
    """What fell since the last reading; None on the first one, and on the first after a long gap."""
    number = sensor.calibrated("rain_mm", number)
    if not 0 <= number < math.inf:
        raise _DroppedError(f"reads {words.rain(number)}, which cannot be; check the sensor and profile")
    since, gauge.timestamp = gauge.timestamp, now
    passed_s: float | None = None if since is None else max(now - since, 0)
    if passed_s is None or passed_s > LONGEST_RAIN_GAP_S:
        gauge.counter = RainCounter(total=number if name == RAIN_TOTAL else None)
        passed_s = None if name == RAIN_TOTAL else sensor.first_rain_span_s
    if passed_s is None:
        return None
    if name == RAIN_TOTAL:
        wraps_at = sensor.rain_wraps_at_mm
        rain_mm = gauge.counter.advance(number, passed_s, wraps_at and sensor.calibrated("rain_mm", wraps_at))
    else:
        rain_mm = number if number <= heaviest_rain_mm(passed_s) else None
    if rain_mm is None:
        raise _DroppedError(f"went to {words.rain(number)} faster than rain can fall, and was not counted")
    return rain_mm
