"""What every infection model is: a state machine that is fed each hour in turn, unrecorded ones too."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from datetime import datetime, timedelta, tzinfo
from typing import ClassVar

from pydantic import JsonValue

from leafwatch.base.settings import Cultivation, Settings
from leafwatch.records.alert import Level
from leafwatch.records.hour import Hour

DAY = timedelta(days=1)
# Up to this many unrecorded hours inside a spell are taken to have been part of it.
SHORT_GAP_H = 3
# About as long as a curative spray, or a delayed protective one, is still worth making.
HIGH_VALID_FOR = 2 * DAY
NEEDS_IN_WORDS = {"wet": "leaf wetness", "air_temp_c": "temperature", "rh_pct": "humidity"}


@dataclass(slots=True)
class Explanation:
    sentence: str
    evidence: dict[str, JsonValue] = field(default_factory=dict)


@dataclass(slots=True)
class Event:
    """A reason to alert. `start` and `stage` tell it from every other event of its disease."""

    start: datetime
    stage: str
    level: Level
    headline: str
    explanation: Explanation
    valid_for: timedelta


class Machine(ABC):
    """`level` and `progress` are cheap to read every hour; sentences are made only on demand."""

    @abstractmethod
    def step(self, hour: Hour) -> Event | None: ...

    @abstractmethod
    def level(self) -> Level: ...

    @abstractmethod
    def progress(self) -> float:
        """From 0 to 1, by what was recorded."""

    @abstractmethod
    def explain(self) -> Explanation: ...

    def spray(self) -> None:  # noqa: B027
        """Models that accumulate start afresh. Weather that infects does so whatever was sprayed."""


class Parameters(Settings, ABC):
    """One model's numbers for one disease."""

    accumulates: ClassVar[bool] = False
    needs: ClassVar[tuple[str, ...]] = ("wet", "air_temp_c")
    favoured_by_dew: ClassVar[bool] = True

    @abstractmethod
    def machine(self, zone: tzinfo, setting: Cultivation) -> Machine: ...


def day_name(time: datetime, zone: tzinfo) -> str:
    local = time.astimezone(zone)
    return f"{local.day} {local:%b}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
