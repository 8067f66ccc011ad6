"""Samples, and the hours that they are gathered into."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime, timedelta, timezone, tzinfo
from math import atan2, cos, degrees, fsum, radians, sin
from operator import attrgetter, itemgetter
from typing import Any, Literal

from leafwatch.base.quantities import QUANTITIES
from leafwatch.base.times import parse_time

HOUR = timedelta(hours=1)
# The one value of a sample which says that its gauge has lost count of some rain, if any fell.
RAIN_LOST = "rain_lost"

WetnessSource = Literal["measured", "estimated", "unknown"]


@dataclass(frozen=True, slots=True)
class Sample:
    """One sensor's checked reading, by the names in `QUANTITIES`. Rain is what fell since its last sample."""

    time: datetime
    sensor: str
    values: Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Hour:
    """The hour from `start` (UTC). None is "not known", never zero or dry."""

    start: datetime
    air_temp_c: float | None = None
    air_temp_min_c: float | None = None
    air_temp_max_c: float | None = None
    rh_pct: float | None = None
    rh_min_pct: float | None = None
    rh_max_pct: float | None = None
    leaf_temp_c: float | None = None
    leaf_wetness_pct: float | None = None
    leaf_wet_fraction: float | None = None
    rain_mm: float | None = None
    wind_ms: float | None = None
    wind_direction_deg: float | None = None
    solar_wm2: float | None = None
    pressure_hpa: float | None = None
    estimated_wet: bool | None = None
    wet: bool | None = None
    wetness_source: WetnessSource = "unknown"

    def to_json(self) -> dict[str, Any]:
        return {"time": self.start.isoformat(), **{name: getattr(self, name) for name in _AFTER_START}}

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "Hour":
        start = parse_time(record["time"]).astimezone(timezone.utc)
        return cls(start, *_after_start({**_UNRECORDED, **record}))

    def judged(self, estimated_wet: bool | None, wet: bool | None, source: WetnessSource) -> "Hour":
        return Hour(*_measurements(self), estimated_wet, wet, source)  # type: ignore[call-arg]

    @property
    def is_recorded(self) -> bool:
        return (self.air_temp_c, self.rh_pct, self.leaf_wet_fraction, self.rain_mm) != (None,) * 4

    @property
    def sensor_wet(self) -> bool | None:
        """What the wetness sensors say, trusted or not."""
        return None if self.leaf_wet_fraction is None else self.leaf_wet_fraction >= 0.5


_AFTER_START = [field.name for field in fields(Hour)][1:]
_UNRECORDED = {field.name: field.default for field in fields(Hour)}
_after_start = itemgetter(*_AFTER_START)
_measurements = attrgetter("start", *_AFTER_START[:-3])

EXTREMES = {"air_temp_c": ("air_temp_min_c", "air_temp_max_c"), "rh_pct": ("rh_min_pct", "rh_max_pct")}
# Several times what two sound sensors differ by.
_TOO_FAR_APART = {"rh_pct": 15, "air_temp_c": 5}
# Finer than any sensor, and coarse enough that the order of summing cannot tip a threshold.
_SCALE = 10_000


def hour_start(time: datetime, zone: tzinfo = timezone.utc) -> datetime:
    """In UTC. The zone matters only where its hours begin at half past, as in India."""
    local = time.astimezone(zone)
    standard_offset = (local.utcoffset() or timedelta()) - (local.dst() or timedelta())
    utc = time.astimezone(timezone.utc)
    return utc - (utc - utc.replace(minute=0, second=0, microsecond=0) + standard_offset) % HOUR


def gather_hour(start: datetime, samples: Iterable[Sample]) -> Hour:
    """Each sensor is summed up alone, so one that is polled often has no more say than the others.

    The most humid sensor decides, with its own temperature: a mean would hide the corner that is infected.
    """
    samples = [sample for sample in samples if start <= sample.time < start + HOUR]
    series = _by_quantity(samples)
    unsure = {sample.sensor for sample in samples if RAIN_LOST in sample.values}
    if all(gauge in unsure and not any(rain_mm) for gauge, rain_mm in series.get("rain_mm", {}).items()):
        series.pop("rain_mm", None)
    if len(humidities := series.get("rh_pct", {})) > 1:
        deciding = max(humidities, key=lambda sensor: sum_up("rh_pct", humidities[sensor]))
        for quantity in ("rh_pct", "air_temp_c"):
            if deciding in series.get(quantity, ()):
                series[quantity] = {deciding: series[quantity][deciding]}
    values: dict[str, Any] = {}
    for quantity, by_sensor in series.items():
        each = [sum_up(quantity, readings) for readings in by_sensor.values()]
        if quantity == "leaf_wet_fraction":
            values[quantity] = sorted(each)[len(each) // 2]  # wet when half of the sensors are
        elif quantity == "rain_mm":
            values[quantity] = max(each)  # a gauge that was silent or clogged can only have missed some
        else:
            values[quantity] = each[0] if len(each) == 1 else sum_up(quantity, each)
        if quantity in EXTREMES:
            lowest, highest = EXTREMES[quantity]
            values[lowest] = min(map(min, by_sensor.values()))
            values[highest] = max(map(max, by_sensor.values()))
    return Hour(start, **values)


def disagreement(samples: Iterable[Sample]) -> tuple[str, str] | None:
    """Two sensors whose means over these samples are too far apart for one climate."""
    series = _by_quantity(samples)
    for quantity, too_far in _TOO_FAR_APART.items():
        means = sorted((sum_up(quantity, each), sensor) for sensor, each in series.get(quantity, {}).items())
        if means and means[-1][0] - means[0][0] >= too_far:
            return means[-1][1], means[0][1]
    return None


def _by_quantity(samples: Iterable[Sample]) -> dict[str, dict[str, list[float]]]:
    series: dict[str, dict[str, list[float]]] = {}
    for sample in samples:
        for quantity in sample.values.keys() & QUANTITIES.keys():
            series.setdefault(quantity, {}).setdefault(sample.sensor, []).append(sample.values[quantity])
    return series


def sum_up(quantity: str, readings: Sequence[float]) -> float:
    """One sensor's hour. A test holds the hours of a file to the same results."""
    over_hour = QUANTITIES[quantity].over_hour
    if over_hour == "direction":
        east, north = (fsum(part(radians(each)) for each in readings) for part in (sin, cos))
        return round(degrees(atan2(east, north)), 1) % 360
    total = fsum(readings)
    return round((total if over_hour == "sum" else total / len(readings)) * _SCALE) / _SCALE


def unrecorded_hour_json(start: datetime) -> str:
    """A stored hour of which nothing is known. At a season's start, it makes the lost hours a gap."""
    return json.dumps({"time": start.isoformat(), "time_trusted": True, "follows_previous": False})
