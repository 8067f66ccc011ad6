"""How humid a greenhouse has been, night by night, and what would keep it drier."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from leafwatch.base.reason import Reason

# The driest first. "near" is just inside the limits, and "dew" is condensation on the crop.
Dampness = Literal["dry", "near", "humid", "dew"]


@dataclass(frozen=True)
class Night:
    """From noon on `day` to the next noon, so that a night and its dawn stay together."""

    day: date
    hours: tuple[tuple[int, Dampness], ...]  # those that were recorded, by the local clock
    humid_h: int  # with those of condensation
    dew_h: int
    least_deficit_kpa: float


@dataclass(frozen=True)
class Climate:
    pattern: Dampness | Literal["unknown"]  # of the last week
    summary: Reason
    findings: tuple[Reason, ...] = ()
    remedy: Reason | None = None
    trend: Reason | None = None  # whether a change has worked
    nights: tuple[Night, ...] = ()  # those of the last two weeks, oldest first
    last_night: Night | None = None  # unless too little of it was recorded
    is_heated: bool = True
    is_mending: bool = False  # the pattern stands, but the last nights were inside the limits
    is_young: bool = False  # the record is too short to show a pattern
    dew_expected: datetime | None = None  # tonight, by the forecast
