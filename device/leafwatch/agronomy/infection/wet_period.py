"""Models that ask whether leaves have been wet for long enough at the mean temperature of those hours.

A period begins with a wet hour and ends after `dry_gap_h` dry ones, or when its alert or a spray's cover
expires. Any stretch of it that infects is an infection. Unrecorded hours are never dry: a short gap between
two wet hours counts as wet, and any other gap beside a wet hour is kept as doubt.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from pydantic import Field, JsonValue

from leafwatch.agronomy.copyable import Copyable
from leafwatch.agronomy.infection.machine import (
    GRADES,
    HIGH_VALID_FOR,
    SHORT_GAP_H,
    Event,
    Explanation,
    Grade,
    InfectionKind,
    InfectionPeriod,
    Machine,
    Parameters,
)
from leafwatch.agronomy.local_time import hour_name
from leafwatch.agronomy.place import Place
from leafwatch.records.alert import Level
from leafwatch.records.hour import HOUR, Hour

NEVER = math.inf
# Leaves that were last seen wet hold their period open through this many unrecorded hours, at least.
LONG_GAP_H = 8
# Longer than any pathogen is known to need.
_LONGEST_STRETCH_H = 168


def interpolate(table: Sequence[tuple[float, float]], x: float) -> float:
    """On the lines that join the table's points, and level beyond its ends."""
    for (left, low), (right, high) in pairwise(table):
        if left <= x <= right:
            return low + (high - low) * (x - left) / (right - left)
    return table[0][1] if x < table[0][0] else table[-1][1]


class Thresholds(NamedTuple):
    """The wet hours that each takes, at one temperature."""

    warning: float
    infection: float
    moderate: float
    severe: float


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
        """Two thirds of the way, and at least two hours ahead."""
        needed = self.hours_needed(temp_c)
        return min(needed * 2 / 3, needed - 2)

    def hours_to_grade(self, temp_c: float) -> tuple[float, float]:
        """Moderate and severe, in Mills's proportions. His light infection takes 3 h more than the least."""
        light = self.hours_needed(temp_c) + 3
        return light * 4 / 3, light * 2

    def thresholds(self, temp_c: float) -> Thresholds:
        return Thresholds(self.hours_to_warn(temp_c), self.hours_needed(temp_c), *self.hours_to_grade(temp_c))

    def is_untested(self, wet_h: int, temp_c: float) -> bool:
        """Whether a wetting might infect, though it is outside the range that the model was made for."""
        return False

    def evidence(self, wet_h: int, temp_c: float) -> dict[str, JsonValue]:
        return {}

    def machine(self, place: Place) -> Machine:
        return WetPeriodMachine(self, place)


@dataclass
class Period(Copyable):
    first_wet: datetime
    # Of its wet hours. Once it has infected, they begin with the stretch that did.
    starts: list[datetime] = field(default_factory=list)
    rains: list[float | None] = field(default_factory=list)
    tenths_c: list[float] = field(default_factory=list)  # empty until an hour has had a temperature
    assumed_h: int = 0  # of the wet hours: short gaps
    estimated_h: int = 0  # of the wet hours: no sensor measured them
    doubtful_h: int = 0  # not among the wet hours, though they may have been wet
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
    def may_have_infected(self) -> bool:
        return self.level != "high" and self.stretch_h + self.doubtful_h >= self.needed_h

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
    def __init__(self, parameters: WetPeriodParameters, place: Place) -> None:
        self._parameters = parameters
        self._zone, self._words = place.zone, place.words
        self._needs_rain = parameters.starts_with_rain and place.setting == "field"
        self._known_thresholds: dict[int, Thresholds] = {}
        self._period: Period | None = None
        self._gap_h = 0
        self._lacks_temperature = self._is_dew = False

    def step(self, hour: Hour) -> Event | None:
        if self._period and self._has_expired(hour):
            stays_wet = hour.wet and not self._period.dry_h
            self._period = Period(hour.start) if stays_wet else None
        self._is_dew = False
        if hour.wet:
            return self._step_wet(hour)
        if hour.wet is None:
            return self._step_unrecorded()
        if self._period is None:
            self._gap_h = 0
            return None
        return self._step_dry(self._period)

    def lose_cover(self) -> None:
        if self._period and self._period.level == "high":
            self._period.has_outlasted_cover = True

    def level(self) -> Level:
        period = self._period
        if period is None:
            return "unknown" if self._gap_h else "none"
        if period.level == "high":
            return "unknown" if self._gap_h > SHORT_GAP_H else "high"
        in_doubt = period.may_have_infected and period.level != "moderate"
        return "unknown" if self._gap_h or self._lacks_temperature or in_doubt else period.level

    def progress(self) -> float:
        period = self._period
        if period is None:
            return 0
        return 1 if period.level == "high" else min(period.stretch_h / period.needed_h, 0.999)

    def explain(self) -> Explanation:
        gap, period = f"no record of leaf wetness for {self._gap_h} h", self._period
        if period is None:
            state = (
                "there was dew in the last full hour, but infection starts with rain"
                if self._is_dew
                else "the leaves were dry in the last full hour"
            )
            sentence = gap if self._gap_h else state
            if self.infection:
                sentence += f"; the last infection was on {self._words.day(self.infection.time)}"
            return Explanation(sentence)
        explanation = self._explain(period)
        if period.level == "high" and self.infection:
            explanation.sentence = f"{self.infection.describe(self._words)}: {explanation.sentence}"
        if self._gap_h:
            explanation.sentence = f"{gap}; before that, {explanation.sentence}"
        elif period.dry_h:
            explanation.sentence += f"; they have been dry for {period.dry_h} h"
        return explanation

    def _has_expired(self, hour: Hour) -> bool:
        period, infection = self._period, self.infection
        if not (period and period.level == "high" and infection):
            return False
        return period.has_outlasted_cover or hour.start >= self._expiry(infection)

    def _expiry(self, infection: InfectionPeriod) -> datetime:
        return infection.time + HIGH_VALID_FOR

    def _thresholds(self, temp_c: float) -> Thresholds:
        """A machine whose answer changes must clear `_known_thresholds`."""
        return self._parameters.thresholds(temp_c)

    def _kind(self, period: Period) -> InfectionKind | None:
        return None

    def _worst_grade(self, period: Period) -> Grade:
        """The most that the spores at hand allow."""
        return "severe"

    def _step_wet(self, hour: Hour) -> Event | None:
        period = self._period
        if period is None:
            # Rain may have fallen in a gap.
            if self._needs_rain and hour.rain_mm == 0 and not self._gap_h:
                self._is_dew = True
                return None
            period = self._period = Period(hour.start, doubtful_h=self._gap_h)
        elif period.dry_h or self._gap_h > SHORT_GAP_H:
            period.doubtful_h += self._gap_h
        elif self._gap_h:
            period.assumed_h += self._gap_h
            for hours_ago in range(self._gap_h, 0, -1):
                period.add(max(hour.start - hours_ago * HOUR, period.first_wet), None, None)
        self._gap_h = period.dry_h = 0
        period.estimated_h += hour.wetness_source == "estimated"
        temp_c = hour.leaf_temp_c if hour.air_temp_c is None else hour.air_temp_c
        self._lacks_temperature = temp_c is None
        period.add(hour.start, temp_c, hour.rain_mm)
        if not period.tenths_c:
            return None
        if period.level == "high" and self.infection:
            self._prolong(period, self.infection)
            return None
        return self._judge(period)

    def _stretches(self, period: Period) -> list[tuple[int, Thresholds]]:
        """Those that end now, shortest first. The others were judged when they ended."""
        known, total, stretches = self._known_thresholds, 0.0, []
        for hours, tenths in enumerate(reversed(period.tenths_c), 1):
            total += tenths
            mean = round(total / hours)
            if mean not in known:
                known[mean] = self._thresholds(mean / 10)
            stretches.append((hours, known[mean]))
        return stretches

    def _judge(self, period: Period) -> Event | None:
        nearest, warns = 0.0, False
        for hours, (warning_h, needed_h, _, _) in self._stretches(period):
            share = 1 if hours >= needed_h else hours / needed_h
            if share >= nearest:
                nearest, period.stretch_h, period.needed_h = share, hours, needed_h
            warns = warns or hours >= warning_h
        if period.stretch_h >= period.needed_h:
            return self._infect(period)
        if warns:
            period.level = "moderate"
            return self._warn(period, "moderate")
        if self._parameters.is_untested(period.stretch_h, period.temp_c):
            period.level = "unknown"
            headline = f"infection cannot be ruled out on {self._words.day(period.last_wet)}"
            return self._raise(period, "untested", "moderate", headline)
        period.level = "none" if period.needed_h == NEVER else "low"
        return None

    def _infect(self, period: Period) -> Event | None:
        period.keep_last(period.stretch_h)
        period.level = "high"
        now, kind = period.last_wet + HOUR, self._kind(period)
        self._prolong(period, InfectionPeriod(period.start, now, now, "light", kind))
        headline = f"{f'{kind} ' if kind else ''}infection at {hour_name(now, self._words)}"
        return self._raise(period, "high", "high", headline)

    def _prolong(self, period: Period, infection: InfectionPeriod) -> None:
        """An infection stands, and its grade never falls, whatever becomes of the temperature."""
        period.stretch_h = len(period.starts)
        rank, most = GRADES.index(infection.grade), GRADES.index(self._worst_grade(period))
        if rank < most:
            ranks = [
                (hours >= needs.moderate) + (hours >= needs.severe)
                for hours, needs in self._stretches(period)
            ]
            rank = min(max(rank, *ranks), most)
        self.infection = infection._replace(
            end=period.last_wet + HOUR,
            grade=GRADES[rank],
            wet_h=period.stretch_h,
            temp_c=period.temp_c,
            rain_mm=period.rain_mm,
        )

    def _step_dry(self, period: Period) -> Event | None:
        if not period.dry_h:
            period.doubtful_h += self._gap_h
        self._gap_h = 0
        period.dry_h += 1
        if period.dry_h >= self._parameters.dry_gap_h:
            self._period = None
        return self._raise_doubt(period) if period.doubtful_h else None

    def _step_unrecorded(self) -> Event | None:
        self._gap_h += 1
        period = self._period
        if period is None:
            return None
        if period.dry_h:
            period.dry_h += 1
            if self._gap_h > SHORT_GAP_H and period.dry_h >= self._parameters.dry_gap_h:
                self._period = None
        elif self._gap_h >= max(LONG_GAP_H, self._parameters.dry_gap_h):
            self._period = None
            period.doubtful_h += self._gap_h
            return self._raise_doubt(period)
        return None

    def _raise_doubt(self, period: Period) -> Event | None:
        if not period.may_have_infected:
            return None
        return self._raise(period, "gap", "moderate", "a gap in the record may hide an infection")

    def _warn(self, period: Period, level: Level) -> Event | None:
        if level in period.raised:
            return None
        hours_left = math.ceil(period.needed_h - period.stretch_h)
        expected = hour_name(period.last_wet + (1 + hours_left) * HOUR, self._words)
        valid_for = HOUR * (min(hours_left, 24) + self._parameters.dry_gap_h)
        return self._raise(
            period, level, level, f"infection at about {expected} if the leaves stay wet", valid_for
        )

    def _raise(
        self, period: Period, stage: str, level: Level, headline: str, valid_for: timedelta = HIGH_VALID_FOR
    ) -> Event | None:
        if stage in period.raised:
            return None
        period.raised.add(stage)
        return Event(period.start, stage, level, headline, self._explain(period), valid_for)

    def _explain(self, period: Period) -> Explanation:
        wet_h = period.stretch_h or len(period.starts)
        since = hour_name(period.starts[-wet_h], self._words)
        if not period.stretch_h:
            return Explanation(
                f"the leaves were wet for {wet_h} h from {since}, but no temperature was recorded"
            )
        needed_h = None if period.needed_h == NEVER else math.ceil(period.needed_h)
        sentence = f"the leaves were wet for {wet_h} h at {self._words.temp(period.temp_c)} from {since}"
        if period.level == "unknown":
            sentence += "; the risk of infection is not known at that temperature"
        elif period.level != "high" and needed_h:
            sentence += f"; infection takes {needed_h} h"
        elif period.level == "none":
            sentence += "; that does not infect"
        evidence: dict[str, JsonValue] = {
            "wet_hours": wet_h,
            "mean_temp_c": period.temp_c,
            "hours_needed": needed_h,
            "estimated_hours": min(period.estimated_h, wet_h),
            "assumed_hours": period.assumed_h,
            "doubtful_hours": period.doubtful_h,
            **self._parameters.evidence(wet_h, period.temp_c),
        }
        return Explanation(sentence + _caveats(period), evidence)


def _caveats(period: Period) -> str:
    caveats = []
    if period.estimated_h:
        caveats.append(f"{min(period.estimated_h, period.stretch_h)} h estimated, not measured")
    if period.assumed_h:
        caveats.append(f"{period.assumed_h} h unrecorded and taken as wet")
    if period.doubtful_h:
        caveats.append(f"another {period.doubtful_h} h unrecorded")
    return f" ({'; '.join(caveats)})" if caveats else ""
