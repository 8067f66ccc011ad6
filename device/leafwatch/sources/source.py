"""A source is a `Job` that hands what it gets to an `Intake`. Its settings class is registered by type."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime, timedelta
from typing import Any, Protocol, TypeVar

from leafwatch.base.clock import Clock
from leafwatch.base.errors import suggest
from leafwatch.base.job import Job
from leafwatch.base.plugins import Registry
from leafwatch.base.state import State
from leafwatch.records.fault import Report
from leafwatch.records.forecast import Forecast

CAMERA_TYPES = ("folder", "usb", "rpicam", "jetson", "rtsp", "http", "command")
SOURCES = Registry[type](
    "leafwatch.sources",
    {
        "serial": "leafwatch.sources.serial.settings:SensorSettings",
        "network": "leafwatch.sources.network.settings:NetworkSensor",
        **{name: f"leafwatch.sources.cameras.settings:{name.title()}Camera" for name in CAMERA_TYPES},
    },
)

Kind = TypeVar("Kind")


def settings_class(type_name: Any, kind: type[Kind]) -> type[Kind]:
    """The registered class of a table's `type`, which must be a `kind`. Raises ValueError."""
    name = str(type_name).strip().lower()
    if name not in SOURCES:
        shown = f' "{name}"' if name.isalpha() else ""  # a URL in the wrong place may hold a password
        raise ValueError(f"unknown type{shown}; {suggest(name, SOURCES.names)}")
    if not issubclass(found := SOURCES.load(name), kind):
        raise ValueError(
            f'"{name}" is no type of {kind.__name__.lower()}; move this table to its own section'
        )
    return found


class Intake(Protocol):
    """The node, as a source sees it. Any thread may call."""

    clock: Clock
    state: State
    report: Report

    def now(self) -> datetime: ...

    def is_time_trusted(self) -> bool: ...

    def may_freeze(self, sensor: str) -> bool:
        """Whether the sensor is in the open, in the season of frosts."""

    def compare_clock(self, true_time: datetime) -> None:
        """A clock that agrees with a server's is trusted, though nothing keeps it in step."""

    def add_reading(self, sensor: str, values: Mapping[str, float], valid_for: timedelta) -> None:
        """Takes checked values, as of now. Without newer ones within `valid_for`, the risk is unknown."""

    def hold_reading(self, sensor: str, values: Mapping[str, float]) -> None:
        """Takes values that count in their hour but are not published, as those that still stand."""

    def set_forecasts(self, runs: Sequence[Forecast]) -> None:
        """Takes all the runs that are kept. With none, the outlook says that the forecast is missing."""

    def together(self) -> AbstractContextManager[object]:
        """The readings and state given within it are stored in one transaction."""


class Source(Job):
    def __init__(self, intake: Intake) -> None:
        self.intake = intake
