"""What every infection model is: a state machine that is fed each hour in turn, unrecorded ones too."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import ClassVar, Literal, NamedTuple, get_args

from pydantic import JsonValue

from leafwatch.agronomy.copyable import Copyable
from leafwatch.agronomy.growth import Growth
from leafwatch.agronomy.local_time import DAY, hour_name
from leafwatch.agronomy.place import Place
from leafwatch.base.settings import Settings
from leafwatch.records.alert import Level
from leafwatch.records.hour import Hour
from leafwatch.text.wording import Wording

# Up to this many unrecorded hours inside a spell are taken to have been part of it.
SHORT_GAP_H = 3
# About as long as a curative spray, or a delayed protective one, is still worth making.
HIGH_VALID_FOR = 2 * DAY
NEEDS_IN_WORDS = {"wet": "leaf wetness", "air_temp_c": "temperature", "rh_pct": "humidity"}

Grade = Literal["light", "moderate", "severe"]
GRADES: tuple[Grade, ...] = get_args(Grade)
InfectionKind = Literal["primary", "secondary", "summer", "blossom", "spray-due"]


class InfectionPeriod(NamedTuple):
    """It was complete at `time`, and has lasted until `end` so far. `start` tells it from the others.

    Of kind "spray-due", it is many small infections whose sum has reached a threshold.
    """

    start: datetime
    time: datetime
    end: datetime
    grade: Grade
    kind: InfectionKind | None = None
    wet_h: int | None = None
    temp_c: float | None = None
    rain_mm: float | None = None
    incubation: timedelta = timedelta()
    settled: datetime | None = None  # when its weather had come, for a model that waits for the day's end

    @property
    def symptoms_from(self) -> datetime:
        return self.time + self.incubation

    def describe(self, words: Wording) -> str:
        if self.kind == "spray-due":
            return f"{self.grade} infection pressure on {words.day(self.time)}"
        kind = f"{self.kind} " if self.kind else ""
        return f"{self.grade} {kind}infection at {hour_name(self.time, words)}"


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
    infection: InfectionPeriod | None = None


class Machine(Copyable, ABC):
    """`level` and `progress` are cheap to read every hour; sentences are made only on demand."""

    # The latest. A `high` event sets it, and it is replaced as it grows.
    infection: InfectionPeriod | None = None

    def begin_day(self, growth: Growth) -> None:
        """Tells where the crop stands. A machine that is never told assumes the worst."""

    @abstractmethod
    def step(self, hour: Hour) -> Event | None: ...

    @abstractmethod
    def level(self) -> Level: ...

    @abstractmethod
    def progress(self) -> float:
        """From 0 to 1, by what was recorded."""

    @abstractmethod
    def explain(self) -> Explanation: ...

    def spray_interval_days(self) -> int | None:
        """The days between sprays that the model calls for now, if it times them."""
        return None

    def spray(self) -> None:
        """Models that accumulate start afresh. Weather that infects does so whatever was sprayed."""

    def lose_cover(self) -> None:
        """What is left of a wetting that has infected counts afresh, since it now meets bare leaves."""


class Parameters(Settings, ABC):
    """One model's numbers for one disease."""

    accumulates: ClassVar[bool] = False
    needs: ClassVar[tuple[str, ...]] = ("wet", "air_temp_c")
    favoured_by_dew: ClassVar[bool] = True
    # The hours before its season that count toward the first infection.
    lead_in_h: ClassVar[int] = 0

    @abstractmethod
    def machine(self, place: Place) -> Machine: ...

    def days_to_symptoms(self, temp_c: float) -> float:
        """At this mean temperature. The disease's `incubation_days` bound it."""
        return 0


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
