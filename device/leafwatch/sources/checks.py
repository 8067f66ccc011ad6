"""From a device's numbers to a reading: calibration, scale, range, spike and stuck checks, and rain."""

import math
from dataclasses import dataclass, field
from datetime import datetime

from leafwatch.base.psychrometrics import dew_point_c
from leafwatch.base.quantities import QUANTITIES
from leafwatch.base.reason import Reason
from leafwatch.sources.rain import LONGEST_RAIN_GAP_S, Gauge, Gauges, RainCounter, heaviest_rain_mm
from leafwatch.sources.sensor import EITHER_SCALE, RAIN_TOTAL, Remembered, Sensor, quantity_of

_HOUR_S = 3600
_DAY_S = 24 * _HOUR_S

# The largest believable step is the first number, plus the second times the root of the minutes passed.
# Wetness, wind and sunshine really do cross their whole range at once.
_STEPS = {"air_temp_c": (12, 2), "leaf_temp_c": (15, 3), "rh_pct": (45, 6), "pressure_hpa": (5, 2)}
SATURATED_RH_PCT = 95
# Real air, read to 0.1 °C and 1 %, stands still for this long about once a year.
_STILL_BEHIND_GATEWAY_S = {"air_temp_c": 6 * _HOUR_S, "rh_pct": 8 * _HOUR_S}
# No crop lives through more, so such numbers are °F.
_HOTTEST_C = {"air_temp_c": 60, "leaf_temp_c": 65}
# Greenhouses reach a dew point of 30 °C. A shut tunnel may go higher, if the sensor's unit is known.
_HIGHEST_DEW_POINT_C, _HIGHEST_SURE_DEW_POINT_C = 32, 42
# As °F, these are a hard frost, a light one, and more than any weather.
_COOL_C, _HOT_C, _HOTTEST_F = 20, 30, 135
# A tenth of any humidity is below the first. Real air gets there only by way of the second.
_TENTH_RH_PCT, _DRY_RH_PCT = 11, 30


@dataclass(frozen=True)
class Numbers:
    """What a device has sent, by value name, scaled but unchecked. None is a value that has failed."""

    values: dict[str, float | None]
    units: dict[str, str | None] = field(default_factory=dict)  # as the device or its profile named them
    rain_totals: dict[int, float] = field(default_factory=dict)  # by gauge, where there may be several


@dataclass(frozen=True)
class Reading:
    """`values` have passed the checks. `problems` tells, by quantity, why one has not."""

    values: dict[str, float]
    problems: dict[str, Reason]


class Trace(Remembered):
    """One quantity's recent past."""

    value: float
    timestamp: float
    unchanged_s: float = 0
    unconfirmed: float | None = None


class History(Remembered):
    """What the checks need to know of a sensor's earlier readings."""

    traces: dict[str, Trace] = {}
    seems_fahrenheit: dict[str, Trace] = {}
    gauges: Gauges = Gauges()
    # When it last read a temperature that needs no unit, and a humidity on the way down to `_TENTH_RH_PCT`.
    cool_air_s: float = 0
    dry_air_s: float = 0
    has_wetness_in_percent: bool = False


class _DroppedError(Exception):
    """Its argument is the Reason."""


def check(
    sensor: Sensor, numbers: Numbers, time: datetime, history: History, may_freeze: bool = False
) -> Reading:
    """Updates `history`. Where the air `may_freeze`, a mild number may be a light frost in °F."""
    return _Checks(sensor, numbers, time.timestamp(), history, _COOL_C if may_freeze else _HOT_C).run()


def value_missing(quantity: str) -> Reason:
    return Reason("value-missing", quantity=QUANTITIES[quantity].label, key=quantity)


@dataclass
class _Checks:
    sensor: Sensor
    numbers: Numbers
    now_s: float
    history: History
    celsius_below: float  # a temperature that needs no unit

    def run(self) -> Reading:
        values, problems = dict[str, float](), dict[str, Reason]()
        for name in filter(self.numbers.values.__contains__, self.sensor.value_names):
            quantity, number = quantity_of(name), self.numbers.values[name]
            if number is None:
                problems |= {} if self.sensor.is_optional[name] else {quantity: value_missing(quantity)}
            elif quantity == "rain_mm":
                values |= self._rain(name, number, problems)
            else:
                try:
                    values[quantity] = self._believed(
                        quantity, _tidy(self.sensor.calibrated(quantity, number))
                    )
                except _DroppedError as dropped:
                    problems[quantity] = dropped.args[0]
        if "leaf_wetness_pct" in values:
            values.setdefault("leaf_wet_fraction", float(self._is_wet(values["leaf_wetness_pct"])))
        # A profile that reads a tenth of the humidity may read a tenth of the temperature too.
        is_tenth = "rh_pct" in problems and problems["rh_pct"].values.get("scale") == 10
        if is_tenth and abs(values.get("air_temp_c", math.inf)) <= _HOTTEST_C["air_temp_c"] / 10:
            del values["air_temp_c"]
        return Reading(values, problems)

    def _believed(self, quantity: str, value: float) -> float:
        unit = self.numbers.units.get(quantity)
        if quantity in _HOTTEST_C:
            self._refuse_fahrenheit(
                quantity, value, bool(unit) or "fahrenheit" in self.sensor.model_fields_set
            )
        value = _in_range(quantity, value)
        if quantity == "rh_pct":
            self._refuse_tenth(value)
        if unit == EITHER_SCALE:
            value = self._on_its_scale(value)
        self._follow(quantity, value)
        if quantity in _HOTTEST_C and value < self.celsius_below:
            self.history.cool_air_s = self.now_s
        return value

    def _refuse_fahrenheit(self, quantity: str, value: float, is_unit_sure: bool) -> None:
        """A day at 68 °F cools to a night at 45, which could pass for °C. So the doubt follows it down."""
        history = self.history
        last = history.seems_fahrenheit.pop(quantity, None)
        if not (_HOT_C if is_unit_sure else _COOL_C) <= value <= _HOTTEST_F:
            return
        is_impossible = value > _HOTTEST_C[quantity] or self._is_too_humid(quantity, value, is_unit_sure)
        if is_impossible or (last and not self._is_leap(quantity, last, value)):
            history.seems_fahrenheit[quantity] = Trace(value=value, timestamp=self.now_s)
        elif is_unit_sure or value < self.celsius_below or abs(self.now_s - history.cool_air_s) <= _DAY_S:
            return  # a hot day follows a cooler night
        code = "value-in-fahrenheit" if is_unit_sure else "value-without-unit"
        raise _DroppedError(Reason(code, quantity=QUANTITIES[quantity].label, number=value))

    def _is_too_humid(self, quantity: str, temp_c: float, is_unit_sure: bool) -> bool:
        last = self.history.traces.get("rh_pct")
        rh_pct = self.numbers.values.get("rh_pct", last.value if last else None)
        if quantity != "air_temp_c" or rh_pct is None or rh_pct > 100 + QUANTITIES["rh_pct"].overshoot:
            return False
        highest_c = _HIGHEST_SURE_DEW_POINT_C if is_unit_sure else _HIGHEST_DEW_POINT_C
        return dew_point_c(temp_c, min(self.sensor.calibrated("rh_pct", rh_pct), 100)) > highest_c

    def _refuse_tenth(self, rh_pct: float) -> None:
        """Air as dry as a tenth of any humidity is believed for one afternoon, after it has dried so far."""
        is_fraction = rh_pct <= _TENTH_RH_PCT / 10
        if is_fraction or (rh_pct <= _TENTH_RH_PCT and abs(self.now_s - self.history.dry_air_s) > _DAY_S / 2):
            raise _DroppedError(Reason("humidity-scale", number=rh_pct, scale=100 if is_fraction else 10))
        if _TENTH_RH_PCT < rh_pct <= _DRY_RH_PCT:
            self.history.dry_air_s = self.now_s

    def _on_its_scale(self, number: float) -> float:
        """Leaf wetness in per cent. Only a number over 15 shows that it came so."""
        self.history.has_wetness_in_percent |= number > 15
        if self.history.has_wetness_in_percent:
            return number
        as_davis = _tidy(number * 100 / 15)
        if (number >= self.sensor.wet_from_pct("%")) != (as_davis >= self.sensor.wet_from_pct("0-15")):
            raise _DroppedError(Reason("wetness-scale", number=number))
        return as_davis

    def _is_wet(self, wetness_pct: float) -> bool:
        unit = self.numbers.units.get("leaf_wetness_pct")
        if unit == EITHER_SCALE and not self.history.has_wetness_in_percent:
            unit = "0-15"
        return wetness_pct >= self.sensor.wet_from_pct(unit)

    def _is_leap(self, quantity: str, trace: Trace, value: float) -> bool:
        at_once, growth = _STEPS[quantity]
        return abs(value - trace.value) > at_once + growth * math.sqrt(
            max(self.now_s - trace.timestamp, 0) / 60
        )

    def _follow(self, quantity: str, value: float) -> None:
        """Drops a spike, and a value that is stuck."""
        label, unit = QUANTITIES[quantity].label, QUANTITIES[quantity].unit
        trace = self.history.traces.setdefault(quantity, Trace(value=value, timestamp=self.now_s))
        is_leap = quantity in _STEPS and self._is_leap(quantity, trace, value)
        if is_leap and (trace.unconfirmed is None or abs(value - trace.unconfirmed) > _STEPS[quantity][0]):
            trace.unconfirmed = value
            before, after = (trace.value, unit), (value, unit)
            raise _DroppedError(Reason("value-leapt", quantity=label, before=before, after=after))
        # An outage or a step of the clock is no evidence of standing still.
        passed_s = min(max(self.now_s - trace.timestamp, 0), max(_HOUR_S, self.sensor.every_s))
        still_s = trace.unchanged_s + passed_s if value == trace.value else 0
        self.history.traces[quantity] = Trace(value=value, timestamp=self.now_s, unchanged_s=still_s)
        if still_s >= self._longest_still_s(quantity, value):
            raise _DroppedError(Reason("value-stuck", quantity=label, value=(value, unit), still_s=still_s))

    def _longest_still_s(self, quantity: str, value: float) -> float:
        """Fog holds a sound sensor at the top of its scale for days, and drought at the bottom."""
        is_wet = quantity == "leaf_wetness_pct" and self._is_wet(value)
        if is_wet or (quantity == "rh_pct" and value >= SATURATED_RH_PCT):
            return 7 * _DAY_S
        is_at_rest = value == 0 and quantity in ("wind_ms", "solar_wm2")
        if is_at_rest or quantity in ("leaf_wetness_pct", "leaf_wet_fraction", "wind_direction_deg"):
            return math.inf
        return _STILL_BEHIND_GATEWAY_S.get(quantity, _DAY_S) if self.sensor.repeats_dead_values else _DAY_S

    def _rain(self, name: str, number: float, problems: dict[str, Reason]) -> dict[str, float]:
        """The new rain, if it is known. A gauge that fails is one of the `problems`, and stops no other."""
        gauges, gains_mm = self.history.gauges, {}
        for key, each in (self.numbers.rain_totals or {0: number}).items():
            try:
                gains_mm[key] = self._gain(name == RAIN_TOTAL, each, gauges.each.setdefault(key, Gauge()))
            except _DroppedError as dropped:
                problems["rain_mm"] = dropped.args[0]
        rain_mm = gauges.merge(gains_mm, self.now_s)
        return {} if rain_mm is None else {"rain_mm": _tidy(rain_mm)}

    def _gain(self, is_total: bool, number: float, gauge: Gauge) -> float | None:
        """The rain since the gauge's last reading; None on its first, and on the first after a long gap."""
        sensor, number = self.sensor, self.sensor.calibrated("rain_mm", number)
        if not 0 <= number < math.inf:
            raise _impossible("rain_mm", number)
        since, gauge.timestamp = gauge.timestamp, self.now_s
        passed_s: float | None = None if since is None else max(self.now_s - since, 0)
        if passed_s is None or passed_s > LONGEST_RAIN_GAP_S:
            gauge.counter = RainCounter(total=number if is_total else None)
            passed_s = None if is_total else sensor.first_rain_span_s
        if passed_s is None:
            return None
        if is_total:
            wraps_at = sensor.rain_wraps_at_mm and sensor.calibrated("rain_mm", sensor.rain_wraps_at_mm)
            rain_mm = gauge.counter.advance(number, passed_s, wraps_at)
        else:
            rain_mm = number if number <= heaviest_rain_mm(passed_s) else None
        if rain_mm is None:
            raise _DroppedError(Reason("rain-too-fast", rain_mm=number))
        return rain_mm


def _tidy(number: float) -> float:
    """The number without the dust that scaling leaves, as in 65.80000000000001."""
    return round(float(number), 4) + 0.0


def _in_range(quantity: str, value: float) -> float:
    scale = QUANTITIES[quantity]
    # No air is perfectly dry: zero is what a dead humidity element gives.
    is_dead = quantity == "rh_pct" and value <= 0
    if is_dead or not scale.lowest - scale.overshoot <= value <= scale.highest + scale.overshoot:
        raise _impossible(quantity, value)
    return float(min(max(value, scale.lowest), scale.highest))


def _impossible(quantity: str, value: float) -> _DroppedError:
    scale, shown = QUANTITIES[quantity], min(max(value, -1e9), 1e9)
    return _DroppedError(Reason("value-impossible", quantity=scale.label, value=(shown, scale.unit)))
