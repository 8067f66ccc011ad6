"""Where the node stands. The page, the sinks and the commands all read this one value."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from leafwatch.records.advice import Advice
from leafwatch.records.alert import Alert, Risk
from leafwatch.records.condensation import Condensation
from leafwatch.records.fault import Fault
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import Hour
from leafwatch.records.infection import Infection
from leafwatch.records.messages import PhotoMessage
from leafwatch.records.outlook import Outlook
from leafwatch.records.stage import Stage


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
class CropStage:
    stage: Stage
    name: str  # as growers of that crop say, such as "green tip"
    source: Literal["entered", "estimated", "guessed"]
    description: str
    question: str | None  # what to ask the grower, while it is a guess


@dataclass(frozen=True)
class BlockStatus:
    name: str | None  # None on a node without [[blocks]]
    hour: Hour | None = None  # the last whole one
    risks: Mapping[str, Risk] = field(default_factory=dict)
    advice: Mapping[str, Advice] = field(default_factory=dict)  # by disease, the most pressing first
    outlook: Outlook | None = None  # on a node with a weather forecast
    growth: Mapping[str, CropStage] = field(default_factory=dict)  # by crop
    infections: tuple[Infection, ...] = ()  # of the last month, oldest first
    standing_alerts: tuple[Alert, ...] = ()  # of infections
    condensation: Condensation | None = None  # under cover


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
