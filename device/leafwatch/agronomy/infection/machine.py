"""What every infection model is: a state machine that is fed each hour in turn, unrecorded ones too.

A model judges what was recorded. What a gap may hide is worked out for all of them alike, in `hidden`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, ClassVar, Literal, NamedTuple

from pydantic import JsonValue

from leafwatch.agronomy.copyable import Copyable
from leafwatch.agronomy.growth import Growth
from leafwatch.agronomy.place import Place
from leafwatch.base.reason import Reason
from leafwatch.base.settings import Settings
from leafwatch.base.times import DAY
from leafwatch.records.alert import Level
from leafwatch.records.diary import LastYear, Resistance
from leafwatch.records.hour import Hour
from leafwatch.records.infection import Grade

# Up to this many unrecorded hours inside a spell are taken to have been part of it.
SHORT_GAP_H = 3
# About as long as a curative spray, or a delayed protective one, is still worth making.
HIGH_VALID_FOR = 2 * DAY

# The stage of every event that brings an infection, which ends the infection's id.
INFECTED = "high"

InfectionKind = Literal["primary", "secondary", "summer", "blossom", "spray-due", "favourable"]
_HEADLINES = {
    None: "infected",
    "primary": "infected-primary",
    "secondary": "infected-secondary",
    "summer": "infected-summer",
    "blossom": "infected-blossom",
    "spray-due": "infection-built-up",
}


class InfectionPeriod(NamedTuple):
    """An infection that began at `start`, was complete at `time`, and has lasted until `end` so far.

    One of the kind "spray-due" is many small infections whose sum has reached a threshold. One of the
    kind "favourable" is only a week in which to scout.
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
    resumes: datetime | None = None  # the start of the infection whose wetting has outlasted a cover
    wetness_source: Literal["measured", "estimated"] | None = None

    @property
    def first_start(self) -> datetime:
        return self.resumes or self.start

    @property
    def symptoms_from(self) -> datetime:
        return self.time + self.incubation


@dataclass(slots=True)
class Explanation:
    """Why a model stands where it does: `reasons` for a grower, and `evidence` for programs."""

    reasons: list[Reason]
    evidence: dict[str, JsonValue] = field(default_factory=dict)


@dataclass(slots=True)
class Event:
    """A cause for an alert. `start` and `stage` tell it from every other event of its disease."""

    start: datetime
    stage: str
    level: Level
    headline: Reason  # follows the disease's title and a colon
    explanation: Explanation
    valid_for: timedelta
    infection: InfectionPeriod | None = None


class Machine(Copyable, ABC):
    """One model's state in one block. `level` and `progress` must be cheap enough to read every hour."""

    # The latest infection, which the model replaces as it grows.
    infection: InfectionPeriod | None = None

    def begin_day(self, growth: Growth) -> None:
        """Tells the model where the crop stands. A model that is never told assumes the worst."""

    def know_crop(self, resistance: Resistance, last_year: LastYear | None) -> None:
        """Tells the model what the grower has said about this disease on the crop."""

    @abstractmethod
    def step(self, hour: Hour) -> Event | None: ...

    @abstractmethod
    def level(self) -> Level: ...

    @abstractmethod
    def progress(self) -> float:
        """The way toward infection, from 0 to 1."""

    @abstractmethod
    def explain(self) -> Explanation: ...

    def spray_interval_days(self) -> int | None:
        """The days between sprays that the model calls for now, if it times them."""
        return None

    def spores_waiting(self) -> float | None:
        """The share of the spring's spores that is ripe and unreleased, if known. 0 once they are spent."""
        return None

    def spray(self) -> None:
        """A model that accumulates starts afresh. Weather that infects does so whatever was sprayed."""

    def lose_cover(self) -> None:
        """What is left of a wetting that has infected counts afresh, since it now meets bare leaves."""

    def infect(self, infection: InfectionPeriod) -> Event:
        """Makes a new infection the latest, and returns the event that `step` should."""
        self.infection = infection
        headline = Reason(_HEADLINES[infection.kind], start=infection.start, time=infection.time)
        return Event(infection.start, INFECTED, "high", headline, self.explain(), HIGH_VALID_FOR, infection)


class Parameters(Settings, ABC):
    """One model's numbers for one disease."""

    # The catalog's entries that a model from another package brings, by name.
    diseases: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    accumulates: ClassVar[bool] = False
    needs: ClassVar[tuple[str, ...]] = ("wet", "air_temp_c")
    favoured_by_dew: ClassVar[bool] = True
    # The hours before its season that count toward the first infection.
    lead_in_h: ClassVar[int] = 0

    @abstractmethod
    def machine(self, place: Place) -> Machine: ...

    def days_to_symptoms(self, temp_c: float) -> float:
        """The incubation at this mean temperature. The disease's `incubation_days` bound it."""
        return 0

    def lacking(self, hour: Hour) -> list[str]:
        """The fields for want of which the model cannot judge this hour."""
        return [need for need in self.needs if getattr(hour, need) is None]

    def worst_weather(self) -> dict[str, Any]:
        """The fields of the hour that favours the disease most, which stand in for unrecorded ones."""
        return {"wet": True, "air_temp_c": 22.0, "rh_pct": 100.0, "rain_mm": 5.0}
