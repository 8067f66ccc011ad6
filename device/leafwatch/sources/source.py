"""What every source is: a `Job` that hands what it gets to an `Intake`. `node/wiring.py` lists them."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime, timedelta
from typing import Protocol

from leafwatch.base.clock import Clock
from leafwatch.base.job import Job
from leafwatch.base.state import State
from leafwatch.records.fault import Report
from leafwatch.records.forecast import Forecast


class Intake(Protocol):
    """Any thread may call."""

    clock: Clock
    state: State
    report: Report

    def now(self) -> datetime: ...

    def is_time_trusted(self) -> bool: ...

    def compare_clock(self, true_time: datetime) -> None:
        """A clock that agrees with a server's is trusted, though nothing keeps it in step."""

    def add_reading(self, sensor: str, values: Mapping[str, float], valid_for: timedelta) -> None:
        """Checked values, as of now. Without a newer reading within `valid_for`, the risk is unknown."""

    def hold_reading(self, sensor: str, values: Mapping[str, float]) -> None:
        """Values that still stand, of a sensor that reports seldom. They count, but are not published."""

    def set_forecasts(self, runs: Sequence[Forecast]) -> None:
        """All the runs that are kept. With none, the outlook says that the forecast is missing."""

    def together(self) -> AbstractContextManager[object]:
        """The readings and state given within it are stored in one transaction."""


class Source(Job):
    def __init__(self, intake: Intake) -> None:
        self.intake = intake
