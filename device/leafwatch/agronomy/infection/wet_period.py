"""Models that ask whether leaves have been wet for long enough at the mean temperature of those hours.

A period begins with a wet hour and ends after `dry_gap_h` dry ones, or when its alert or a spray's cover
expires. Any stretch of it that infects is an infection. Unrecorded hours are never dry: a short gap between
two wet hours counts as wet.
"""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache
from itertools import accumulate, count, pairwise
from operator import truediv
from statistics import fmean
from typing import Any, NamedTuple

from pydantic import Field, JsonValue

from leafwatch.agronomy.copyable import Copyable
from leafwatch.agronomy.infection.machine import (
    HIGH_VALID_FOR,
    SHORT_GAP_H,
    Event,
    Explanation,
    InfectionKind,
    InfectionPeriod,
    Machine,
    Parameters,
)
from leafwatch.agronomy.place import Place
from leafwatch.base.reason import Reason
from leafwatch.records.alert import Level
from leafwatch.records.hour import HOUR, Hour
from leafwatch.records.infection import GRADES, Grade

NEVER = math.inf
# Leaves that were last seen wet hold their period open through this many unrecorded hours, at least.
LONG_GAP_H = 8
# Longer than any pathogen is known to need.
_LONGEST_STRETCH_H = 168


def interpolate(table: Sequence[tuple[float, float]], x: float) -> float:
    """The value on the lines that join the table's points, and level beyond its ends."""
    for (left, low), (right, high) in pairwise(table):
        if left <= x <= right:
            return low + (high - low) * (x - left) / (right - left)
    return table[0][1] if x < table[0][0] else table[-1][1]


class Thresholds(NamedTuple):
    """The wet hours that a warning, an infection and its higher grades take, at one temperature."""

    warning: float
    infection: float
    moderate: float
    severe: float


NO_INFECTION = Thresholds(NEVER, NEVER, NEVER, NEVER)


def by_tenths(thresholds: Callable[[float], Thresholds]) -> Callable[[int], Thresholds]:
    """A table of the thresholds by tenths of a degree, which fills as it is read."""
    return cache(lambda tenths_c: thresholds(tenths_c / 10))


class WetPeriodParameters(Parameters):
    dry_gap_h: int = Field(4, ge=1, le=72, description="This many dry hours in a row end a wet period.")
    starts_with_rain: bool = Field(
        False,
        description="Dew only prolongs a period. In a greenhouse or without a gauge, it starts one too.",
    )

    @abstractmethod
    def hours_needed(self, temp_c: float) -> float:
        """The wet hours that infect at this mean temperature, or NEVER."""

    def hours_to_warn(self, temp_c: float) -> float:
        """A warning comes two thirds of the way, and at least two hours ahead."""
        needed = self.hours_needed(temp_c)
        return min(needed * 2 / 3, needed - 2)

    def hours_to_grade(self, temp_c: float) -> tuple[float, float]:
        """The moderate and the severe grade, in Mills's proportions. His light one takes 3 h more."""
        light = self.hours_needed(temp_c) + 3
        return light * 4 / 3, light * 2

    def thresholds(self, temp_c: float) -> Thresholds:
        return Thresholds(self.hours_to_warn(temp_c), self.hours_needed(temp_c), *self.hours_to_grade(temp_c))

    def is_untested(self, wet_h: int, temp_c: float) -> bool:
        """Whether a wetting might infect, though it is outside the range that the model was made for."""
        return False

    def evidence(self, wet_h: int, temp_c: float) -> dict[str, JsonValue]:
        return {}

    def lacking(self, hour: Hour) -> list[str]:
        if hour.wet is None:
            return ["wet"]
        return ["air_temp_c"] if hour.wet and hour.air_temp_c is None and hour.leaf_temp_c is None else []

    def worst_weather(self) -> dict[str, Any]:
        needed = {temp_c: self.hours_needed(temp_c) for temp_c in range(40)}
        quickest = (temp_c for temp_c, hours in needed.items() if hours == min(needed.values()))
        return super().worst_weather() | {"air_temp_c": fmean(quickest)}

    def machine(self, place: Place) -> Machine:
        return WetPeriodMachine(self, place)


@dataclass
class WetPeriod(Copyable):
    first_wet: datetime
    resumes: datetime | None = None  # as in InfectionPeriod
    # Of its wet hours. Once it has infected, they begin with the stretch that did.
    starts: list[datetime] = field(default_factory=list)
    rains: list[float | None] = field(default_factory=list)
    tenths_c: list[float] = field(default_factory=list)  # empty until an hour has had a temperature
    assumed_h: int = 0  # of the wet hours: short gaps
    estimated_h: int = 0  # of the wet hours: no sensor measured them
    dry_h: int = 0  # since the leaves last dried
    stretch_h: int = 0  # the last so many wet hours are the nearest to infection,
    needed_h: float = NEVER  # and need this many
    level: Level = "none"
    has_outlasted_cover: bool = False
    raised: set[str] = field(default_factory=set)

    @property
    def start(self) -> datetime:
        return self.starts[0] if self.level == "high" else self.first_wet

    @property
    def last_wet(self) -> datetime:
        return self.starts[-1]

    @property
    def temp_c(self) -> float:
        return round(sum(self.tenths_c[-self.stretch_h :]) / self.stretch_h) / 10

    @property
    def rain_mm(self) -> float | None:
        known = [mm for mm in self.rains[-self.stretch_h :] if mm is not None]
        return round(sum(known), 1) if known else None

    def add(self, start: datetime, temp_c: float | None, rain_mm: float | None) -> None:
        """An hour without a temperature takes that of the hour before it, or else of the next."""
        self.starts.append(start)
        self.rains.append(rain_mm)
        if temp_c is not None or self.tenths_c:
            tenths = self.tenths_c[-1] if temp_c is None else temp_c * 10
            self.tenths_c += [tenths] * (len(self.starts) - len(self.tenths_c))
        if self.level != "high" and len(self.starts) > _LONGEST_STRETCH_H:
            self.keep_last(_LONGEST_STRETCH_H)

    def keep_last(self, hours: int) -> None:
        del self.starts[:-hours], self.rains[:-hours], self.tenths_c[:-hours]


class WetPeriodMachine(Machine):
    """A subclass may change `_thresholds` between two hours."""

    def __init__(self, parameters: WetPeriodParameters, place: Place) -> None:
        self._parameters = parameters
        self._needs_rain = parameters.starts_with_rain and place.setting == "field"
        self._thresholds = by_tenths(parameters.thresholds)
        self._period: WetPeriod | None = None
        self._gap_h = 0
        self._is_dew = False

    def step(self, hour: Hour) -> Event | None:
        period = self._period
        if period and self._has_expired(hour):
            period = self._period = WetPeriod(hour.start) if hour.wet and not period.dry_h else None
        self._is_dew = False
        if hour.wet:
            return self._step_wet(hour)
        self._gap_h = self._gap_h + 1 if hour.wet is None else 0
        if period and self._has_dried(period):
            self._period = None
        return None

    def lose_cover(self) -> None:
        if self._period and self._period.level == "high":
            self._period.has_outlasted_cover = True

    def level(self) -> Level:
        return self._period.level if self._period else "none"

    def progress(self) -> float:
        period = self._period
        if period is None:
            return 0
        return 1 if period.level == "high" else min(period.stretch_h / period.needed_h, 0.999)

    def explain(self) -> Explanation:
        if self._period is None:
            return Explanation([Reason("dew-without-rain" if self._is_dew else "leaves-dry")])
        return self._explain(self._period)

    def _has_expired(self, hour: Hour) -> bool:
        period, infection = self._period, self.infection
        return bool(period and period.level == "high" and infection and hour.start >= self._expiry(infection))

    def _expiry(self, infection: InfectionPeriod) -> datetime:
        return infection.time + HIGH_VALID_FOR

    def _has_dried(self, period: WetPeriod) -> bool:
        """Counts an hour that was not wet. An unrecorded one is dry only after a dry one."""
        dry_gap_h = self._parameters.dry_gap_h
        if self._gap_h and not period.dry_h:
            return self._gap_h >= max(LONG_GAP_H, dry_gap_h)
        period.dry_h += 1
        return period.dry_h >= dry_gap_h and not 0 < self._gap_h <= SHORT_GAP_H

    def _kind(self, period: WetPeriod) -> InfectionKind | None:
        return None

    def _worst_grade(self, period: WetPeriod) -> Grade:
        """The highest grade that the spores at hand allow."""
        return "severe"

    def _step_wet(self, hour: Hour) -> Event | None:
        period = self._period
        if period is None:
            # Rain may have fallen in a gap.
            if self._needs_rain and hour.rain_mm == 0 and not self._gap_h:
                self._is_dew = True
                return None
            period = self._period = WetPeriod(hour.start)
        elif period.has_outlasted_cover and self.infection:
            period = self._period = WetPeriod(hour.start, resumes=self.infection.start)
        elif 0 < self._gap_h <= SHORT_GAP_H and not period.dry_h:
            period.assumed_h += self._gap_h
            for hours_ago in range(self._gap_h, 0, -1):
                period.add(max(hour.start - hours_ago * HOUR, period.first_wet), None, None)
        self._gap_h = period.dry_h = 0
        period.estimated_h += hour.wetness_source == "estimated"
        period.add(hour.start, hour.leaf_temp_c if hour.air_temp_c is None else hour.air_temp_c, hour.rain_mm)
        if not period.tenths_c:
            period.level = "unknown"
            return None
        if period.level == "high" and self.infection:
            self.infection = self._prolonged(period, self.infection)
            return None
        return self._judge(period)

    def _stretches(self, period: WetPeriod) -> Iterator[tuple[int, Thresholds]]:
        """The stretches that end now, shortest first. The others were judged when they ended."""
        means = map(truediv, accumulate(reversed(period.tenths_c)), count(1))
        return enumerate(map(self._thresholds, map(round, means)), 1)

    def _judge(self, period: WetPeriod) -> Event | None:
        nearest, warns = 0.0, False
        for hours, (warning_h, needed_h, _, _) in self._stretches(period):
            share = 1 if hours >= needed_h else hours / needed_h
            if share >= nearest:
                nearest, period.stretch_h, period.needed_h = share, hours, needed_h
            warns = warns or hours >= warning_h
        if period.stretch_h >= period.needed_h:
            period.keep_last(period.stretch_h)
            period.level, now = "high", period.last_wet + HOUR
            begun = InfectionPeriod(
                period.start, now, now, "light", self._kind(period), resumes=period.resumes
            )
            return self.infect(self._prolonged(period, begun))
        if warns:
            period.level = "moderate"
            return self._warn(period, "moderate")
        if period.needed_h == NEVER and self._parameters.is_untested(period.stretch_h, period.temp_c):
            period.level = "unknown"
            headline = Reason("infection-not-ruled-out", day=period.last_wet)
            return self._raise(period, "untested", "moderate", headline)
        period.level = "none" if period.needed_h == NEVER else "low"
        return None

    def _prolonged(self, period: WetPeriod, infection: InfectionPeriod) -> InfectionPeriod:
        """An infection stands, and its grade never falls, whatever becomes of the temperature."""
        period.stretch_h = len(period.starts)
        rank = GRADES.index(infection.grade)
        if infection.grade != "severe" and rank < (most := GRADES.index(self._worst_grade(period))):
            ranks = [
                (hours >= needs.moderate) + (hours >= needs.severe)
                for hours, needs in self._stretches(period)
            ]
            rank = min(max(rank, *ranks), most)
        return infection._replace(
            end=period.last_wet + HOUR,
            grade=GRADES[rank],
            wet_h=period.stretch_h,
            temp_c=period.temp_c,
            rain_mm=period.rain_mm,
        )

    def _warn(self, period: WetPeriod, level: Level) -> Event | None:
        if level in period.raised or period.resumes:
            return None
        hours_left = math.ceil(period.needed_h - period.stretch_h)
        headline = Reason("infection-if-wet", time=period.last_wet + (1 + hours_left) * HOUR)
        valid_for = HOUR * (min(hours_left, 24) + self._parameters.dry_gap_h)
        return self._raise(period, level, level, headline, valid_for)

    def _raise(
        self,
        period: WetPeriod,
        stage: str,
        level: Level,
        headline: Reason,
        valid_for: timedelta = HIGH_VALID_FOR,
    ) -> Event | None:
        if stage in period.raised:
            return None
        period.raised.add(stage)
        return Event(period.start, stage, level, headline, self._explain(period), valid_for)

    def _explain(self, period: WetPeriod) -> Explanation:
        wet_h = period.stretch_h or len(period.starts)
        since, estimated_h = period.starts[-wet_h], min(period.estimated_h, wet_h)
        if not period.stretch_h:
            return Explanation([Reason("wet-without-temperature", wet_h=wet_h, since=since)])
        temp_c, needed_h = period.temp_c, None if period.needed_h == NEVER else math.ceil(period.needed_h)
        reasons = [Reason("wet-spell", wet_h=wet_h, temp_c=temp_c, since=since)]
        if estimated_h:
            reasons.append(Reason("wet-hours-estimated", estimated_h=estimated_h))
        if period.assumed_h:
            reasons.append(Reason("wet-hours-assumed", assumed_h=period.assumed_h))
        if period.level == "unknown":
            reasons.append(Reason("wet-spell-untested"))
        elif period.level != "high" and needed_h:
            reasons.append(Reason("wet-hours-needed", needed_h=needed_h))
        elif period.level == "none":
            reasons.append(Reason("wet-spell-harmless"))
        if period.dry_h and not self._gap_h:
            reasons.append(Reason("leaves-have-dried", dry_h=period.dry_h))
        evidence: dict[str, JsonValue] = {
            "wet_hours": wet_h,
            "mean_temp_c": temp_c,
            "hours_needed": needed_h,
            "estimated_hours": estimated_h,
            "assumed_hours": period.assumed_h,
            **self._parameters.evidence(wet_h, temp_c),
        }
        return Explanation(reasons, evidence)
