"""Samples, and the hours that they are gathered into."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

HOUR = timedelta(hours=1)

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
