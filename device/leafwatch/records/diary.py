"""One block's diary: what was sprayed, seen and counted there, and what grows there.

An entry keeps the numbers that held when it was made, so that new settings never change the past.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, TypeVar

from leafwatch.records.stage import Stage

Resistance = Literal["susceptible", "moderate", "resistant"]
LastYear = Literal["none", "some", "much"]


@dataclass(frozen=True)
class Product:
    """A product's numbers on one day. A spray that names no product has an empty `id` and `name`.

    `diseases` is None for one that works against all but bacteria. `is_listed` says whether the numbers
    are from the settings. If not, they are the defaults, and `is_answered` says whether the grower has
    given its `diseases`.
    """

    id: str = ""
    name: str = ""
    protects_days: float = 7
    washed_off_by_mm: float = 25
    curative_hours: float = 0
    diseases: tuple[str, ...] | None = None
    groups: tuple[str, ...] = ()
    max_uses: int | None = None
    harvest_interval_days: float | None = None
    reentry_hours: float | None = None
    authorisation: str | None = None
    dose: str | None = None
    is_listed: bool = False
    is_answered: bool = False


@dataclass(frozen=True)
class Entry:
    """An entry that was never stored, as in a replay, has an empty `id`."""

    time: datetime
    id: str = field(default="", kw_only=True)


@dataclass(frozen=True)
class Spray(Entry):
    """One product on one block. A tank mix is several sprays with the same `time`.

    `diseases` names those that it covers. Without a `crop`, every crop of the block was sprayed.
    """

    product: Product
    diseases: tuple[str, ...]
    crop: str | None = None
    in_greenhouse: bool = False
    bbch: int | None = None
    time_by_node: datetime | None = None
    """What the node's clock showed at `time`, if it was wrong. Until it is set, the hours go by it too."""


@dataclass(frozen=True)
class StageEntry(Entry):
    """The stage began on the local day of `time`. Without a `crop`, it is for each one with that stage."""

    stage: Stage
    crop: str | None = None
    may_be_older: bool = False
    """It was entered without a date, so the stage may have begun before."""


@dataclass(frozen=True)
class Count(Entry):
    """The share of leaves that showed a disease. It is None if the disease was found, but not counted."""

    disease: str
    leaves_pct: float | None


@dataclass(frozen=True)
class Sighting(Entry):
    """Symptoms that a camera saw, and what the grower has said about them. It may not know their disease."""

    camera: str
    disease: str | None = None
    answer: Literal["confirmed", "dismissed"] | None = None


@dataclass(frozen=True)
class Traits(Entry):
    """What the settings said about a crop, from `time` on. The keys are names of watched diseases."""

    crop: str
    cultivar: str | None = None
    area_ha: float | None = None
    parcel: str | None = None
    resistance: Mapping[str, Resistance] = field(default_factory=dict)
    last_year: Mapping[str, LastYear] = field(default_factory=dict)
    expected_harvest: str | None = None
    """The day of each year on which picking should begin, as MM-DD."""


EntryT = TypeVar("EntryT", bound=Entry)


@dataclass(frozen=True)
class Diary:
    """Each kind of entry is in order of time. Make one with `Diary.of`."""

    sprays: tuple[Spray, ...] = ()
    stages: tuple[StageEntry, ...] = ()
    counts: tuple[Count, ...] = ()
    sightings: tuple[Sighting, ...] = ()
    traits: tuple[Traits, ...] = ()

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> "Diary":
        in_order = sorted(entries, key=lambda entry: entry.time)

        def only(kind: type[EntryT]) -> tuple[EntryT, ...]:
            return tuple(each for each in in_order if isinstance(each, kind))

        return cls(only(Spray), only(StageEntry), only(Count), only(Sighting), only(Traits))

    @property
    def entries(self) -> tuple[Entry, ...]:
        return (*self.sprays, *self.stages, *self.counts, *self.sightings, *self.traits)

    def plus(self, *entries: Entry) -> "Diary":
        return Diary.of([*self.entries, *entries])

    def until(self, time: datetime) -> "Diary":
        """The entries up to and including `time`."""
        if all(each[-1].time <= time for each in vars(self).values() if each):
            return self
        return Diary.of(each for each in self.entries if each.time <= time)

    def traits_at(self, time: datetime) -> dict[str, Traits]:
        """By crop. A crop of which nothing had been said by then is left out."""
        return {each.crop: each for each in self.traits if each.time <= time}


EMPTY_DIARY = Diary()
