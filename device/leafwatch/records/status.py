"""Where the node stands. The page, the sinks and the commands all read this one value."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from leafwatch.records.alert import Alert, Risk
from leafwatch.records.assessment import Assessment
from leafwatch.records.condensation import Condensation
from leafwatch.records.fault import Fault
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import Hour
from leafwatch.records.messages import PhotoMessage


@dataclass(frozen=True)
class Reading:
    """A sensor's last. After `valid_until` the sensor has missed its turn, and the values tell nothing."""

    time: datetime
    time_trusted: bool
    values: Mapping[str, float]
    valid_until: datetime

    def is_fresh(self, now: datetime) -> bool:
        return abs(now - self.time) <= self.valid_until - self.time


@dataclass(frozen=True)
class BlockStatus:
    name: str | None  # None on a node without [[blocks]]
    hour: Hour | None = None  # the last whole one
    assessment: Assessment = field(default_factory=Assessment)
    predictions: Mapping[str, Risk] = field(default_factory=dict)  # of severity and survey models, by name
    condensation: Condensation | None = None  # under cover

    @property
    def risks(self) -> dict[str, Risk]:
        return {**self.assessment.risks, **self.predictions}


@dataclass(frozen=True)
class Status:
    """A part that has not changed stays the same object, so `is` tells what is new."""

    time: datetime
    time_trusted: bool
    blocks: tuple[BlockStatus, ...]
    readings: Mapping[str, Reading] = field(default_factory=dict)  # by sensor
    photos: Mapping[str, PhotoMessage] = field(default_factory=dict)  # each camera's last
    thumbnails: Mapping[str, bytes] = field(default_factory=dict)
    faults: Mapping[str, Fault] = field(default_factory=dict)  # all that is wrong now, by `fault_key`
    forecasts: tuple[Forecast, ...] | None = None  # the runs that are kept; None if there is no service
    recent_alerts: tuple[Alert, ...] = ()  # oldest first, without their evidence

    def block(self, name: str | None = None) -> BlockStatus:
        return next(block for block in self.blocks if block.name == name)
