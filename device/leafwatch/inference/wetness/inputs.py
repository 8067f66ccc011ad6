"""What wetness models are given, computed once for training and for the node.

An input depends on its own hour and at most `HISTORY_HOURS` before it, never on a later one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from numpy.typing import NDArray

from leafwatch.agronomy.wetness import HISTORY_HOURS
from leafwatch.base.psychrometrics import dew_point_c, saturation_kpa, transpiration_mm_h, vpd_kpa
from leafwatch.records.hour import Hour

Series = NDArray[np.float64]

_MEMORY_HOURS = 48


class Weather:
    """Hours as arrays on an unbroken grid, with NaN for what is not known."""

    def __init__(self, hours: Sequence[Hour]) -> None:
        starts_h = np.array([hour.start.timestamp() for hour in hours]) / 3600
        steps = np.rint(np.diff(starts_h)).astype(np.intp)
        # No input remembers across a longer gap, or a clock that went back.
        steps[(steps < 1) | (steps > HISTORY_HOURS)] = HISTORY_HOURS + 1
        self.rows = np.append(0, np.cumsum(steps))[: len(hours)]
        self._hours = hours
        self._length = int(steps.sum()) + 1
        # By UTC, which like the sun knows no daylight saving. A model learns its own site's dawn.
        self.day_angle = np.zeros(self._length)
        self.day_angle[self.rows] = starts_h % 24 * np.pi / 12
        self.temp, self.rh, self.rain, self.wind, self.solar = map(
            self._series, ("air_temp_c", "rh_pct", "rain_mm", "wind_ms", "solar_wm2")
        )

    def _series(self, quantity: str) -> Series:
        series = np.full(self._length, np.nan)
        series[self.rows] = np.array([getattr(hour, quantity) for hour in self._hours], np.float64)
        return series

    @cached_property
    def dew_point(self) -> Series:
        return _each(dew_point_c, self.temp, self.rh)

    @cached_property
    def depression(self) -> Series:
        return self.temp - self.dew_point

    @cached_property
    def vpd(self) -> Series:
        return _each(vpd_kpa, self.temp, self.rh)


def _each(formula: Callable[..., float], *series: Series) -> Series:
    return np.array(list(map(formula, *(each.tolist() for each in series))))


def _ago(series: Series, hours: int, unknown: float = np.nan) -> Series:
    return np.append(np.full(hours, unknown), series)[: len(series)]


def _change(series: Series, hours: int) -> Series:
    return np.nan_to_num(series - _ago(series, hours))


def _squeezed(amount: Series) -> Series:
    """The first tenth of a millimetre matters more than the tenth millimetre."""
    return np.log1p(5 * amount)


def _spent_since(happened: NDArray[np.bool_], spent: Series, most: float) -> Series:
    """The sum of `spent` over the hours since something last happened."""
    kept = np.where(happened, 0.0, 1.0)
    spent = np.nan_to_num(spent)
    total = np.full(len(spent), most)
    for hours in range(_MEMORY_HOURS, -1, -1):
        total = np.minimum(total + _ago(spent, hours, 0), most) * _ago(kept, hours, 1)
    return _squeezed(total)


def _water_balance(weather: Weather, holds_mm: float, dew_from_rh_pct: float) -> Series:
    """How full a leaf is that catches rain, gathers dew above a humidity and dries below it."""
    dew = _each(saturation_kpa, weather.temp) * (weather.rh - dew_from_rh_pct) / 100
    gained = np.nan_to_num(weather.rain) + np.nan_to_num(dew)
    held = np.zeros(len(gained))
    for hours in range(_MEMORY_HOURS, -1, -1):
        held = np.clip(held + _ago(gained, hours, 0), 0, holds_mm)
    return held / holds_mm


def _highest(series: Series, hours: int) -> Series:
    return reduce(np.fmax, (_ago(series, back) for back in range(hours)))


def _total(series: Series, hours: int) -> Series:
    known = np.nan_to_num(series)
    return reduce(np.add, (_ago(known, back, 0) for back in range(hours)))


def _mean(series: Series, hours: int) -> Series:
    return _total(series, hours) / np.maximum(_total(np.isfinite(series) * 1.0, hours), 1)


def _below_recent_peak(rh: Series, hours: int) -> Series:
    """Tells a saturated night even after the sensor has drifted. With little history, the peak is 100 %."""
    return np.where(_total(np.isfinite(rh) * 1.0, hours) >= 12, _highest(rh, hours), 100) - rh


def _cart_calm(weather: Weather) -> Series:
    t, rh, wind = weather.temp, weather.rh, np.nan_to_num(weather.wind)
    root = np.sqrt(np.maximum(t, 0))
    return 1.6064 * root + 0.0036 * t**2 + 0.1531 * rh - 0.4599 * wind * weather.depression - 0.0035 * t * rh


def _cart_windy(weather: Weather) -> Series:
    t, rh, wind = weather.temp, weather.rh, np.nan_to_num(weather.wind)
    root = np.sqrt(np.maximum(t, 0))
    return (
        0.7921 * root + 0.0046 * rh**2 - 2.3889 * wind - 0.039 * t * wind + 1.0613 * wind * weather.depression
    )


@dataclass(frozen=True)
class Input:
    """`needs` is what a record must have for it, beyond temperature and humidity."""

    unit: str
    compute: Callable[[Weather], Series]
    needs: str | None = None


# Model files refer to these by name: never change what a name means, add another.
THIS_HOUR = {
    "air_temp_c": Input("°C", lambda w: w.temp),
    "rh_pct": Input("%", lambda w: w.rh),
    "dew_point_c": Input("°C", lambda w: w.dew_point),
    "dew_point_depression_c": Input("°C", lambda w: w.depression),
    "vpd_kpa": Input("kPa", lambda w: w.vpd),
    "transpiration_mm_h": Input("mm/h", lambda w: _each(transpiration_mm_h, w.solar, w.vpd), "solar_wm2"),
    "solar_wm2": Input("W/m²", lambda w: w.solar, "solar_wm2"),
    "wind_ms": Input("m/s", lambda w: w.wind, "wind_ms"),
    "rain_mm": Input("mm", lambda w: w.rain, "rain_mm"),
}
# Gleason's two discriminants (1994). Where wind is not measured, the air counts as calm.
CART = {"cart_calm": Input("", _cart_calm), "cart_windy": Input("", _cart_windy)}
WITH_HISTORY = {
    **{name: THIS_HOUR[name] for name in ("air_temp_c", "rh_pct", "dew_point_depression_c")},
    **{name: THIS_HOUR[name] for name in ("wind_ms", "solar_wm2")},
    "day_sine": Input("", lambda w: np.sin(w.day_angle), "time"),
    "day_cosine": Input("", lambda w: np.cos(w.day_angle), "time"),
    "vpd_root": Input("", lambda w: np.sqrt(w.vpd)),
    "rh_change_1h": Input("%", lambda w: _change(w.rh, 1)),
    "rh_change_2h": Input("%", lambda w: _change(w.rh, 2)),
    "rh_change_3h": Input("%", lambda w: _change(w.rh, 3)),
    "temp_change_1h": Input("°C", lambda w: _change(w.temp, 1)),
    "temp_change_3h": Input("°C", lambda w: _change(w.temp, 3)),
    "dew_point_change_1h": Input("°C", lambda w: _change(w.dew_point, 1)),
    "dew_point_change_3h": Input("°C", lambda w: _change(w.dew_point, 3)),
    "rh_below_peak_24h": Input("%", lambda w: _below_recent_peak(w.rh, 24)),
    "rh_below_peak_72h": Input("%", lambda w: _below_recent_peak(w.rh, HISTORY_HOURS)),
    "rh_mean_3h": Input("%", lambda w: _mean(w.rh, 3)),
    "rh_mean_6h": Input("%", lambda w: _mean(w.rh, 6)),
    "rh_mean_12h": Input("%", lambda w: _mean(w.rh, 12)),
    "temp_above_low_24h": Input("°C", lambda w: w.temp + _highest(-w.temp, 24)),
    "temp_range_24h": Input("°C", lambda w: _highest(w.temp, 24) + _highest(-w.temp, 24)),
    "humid_spell": Input("", lambda w: _spent_since(~(w.rh >= 85), np.ones(len(w.rh)), 24)),
    "drying_since_saturated": Input("", lambda w: _spent_since((w.rh >= 95) | (w.rain > 0), w.vpd, 10)),
    "film_from_80": Input("", lambda w: _water_balance(w, 0.2, 80)),
    "film_from_90": Input("", lambda w: _water_balance(w, 0.2, 90)),
    "drops_from_80": Input("", lambda w: _water_balance(w, 0.8, 80)),
    "drops_from_90": Input("", lambda w: _water_balance(w, 0.8, 90)),
    "film_from_rain": Input("", lambda w: _water_balance(w, 0.2, 100), "rain_mm"),
    "drops_from_rain": Input("", lambda w: _water_balance(w, 0.8, 100), "rain_mm"),
    "is_raining": Input("", lambda w: np.sign(w.rain), "rain_mm"),
    "rain_now": Input("", lambda w: _squeezed(w.rain), "rain_mm"),
    "rain_1h_ago": Input("", lambda w: _squeezed(np.nan_to_num(_ago(w.rain, 1))), "rain_mm"),
    "rain_2h_ago": Input("", lambda w: _squeezed(np.nan_to_num(_ago(w.rain, 2))), "rain_mm"),
    "rain_24h": Input("", lambda w: _squeezed(_total(w.rain, 24)), "rain_mm"),
    "time_since_rain": Input("", lambda w: _spent_since(w.rain > 0, np.ones(len(w.rh)), 48), "rain_mm"),
    "drying_since_rain": Input("", lambda w: _spent_since(w.rain > 0, w.vpd, 10), "rain_mm"),
    "drying_since_soaked": Input("", lambda w: _spent_since(w.rain >= 0.5, w.vpd, 10), "rain_mm"),
    "dryness_since_rain": Input("", lambda w: _spent_since(w.rain > 0, 1 - w.rh / 100, 8), "rain_mm"),
}  # fmt: skip
INPUTS = {**THIS_HOUR, **CART, **WITH_HISTORY}


def model_inputs(hours: Sequence[Hour], names: Sequence[str], sheltered: bool = False) -> NDArray[np.float32]:
    """A row an hour, with NaN where the hour itself lacks what an input needs."""
    weather = Weather(hours)
    if sheltered:  # under a roof, the gauge's rain never reaches the leaves
        weather.rain = np.zeros_like(weather.rain)
    return np.stack(
        [INPUTS[name].compute(weather)[weather.rows].astype(np.float32) for name in names], axis=1
    )
