"""Models that ask whether leaves have been wet for long enough at the mean temperature of those hours.

A period begins with a wet hour and ends after `dry_gap_h` dry ones. It raises each stage at most once.
Unrecorded hours are never dry: a short gap between two wet hours counts as wet, and any other gap beside a
wet hour is kept as doubt.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass, field
from datetime import datetime, tzinfo

from pydantic import Field, JsonValue

from leafwatch.agronomy.infection.machine import (
    DAY,
    HIGH_VALID_FOR,
    SHORT_GAP_H,
    Event,
    Explanation,
    Machine,
    Parameters,
    day_name,
)
from leafwatch.base.settings import Cultivation
from leafwatch.records.alert import Level
from leafwatch.records.hour import HOUR, Hour

NEVER = math.inf
# Leaves that were last seen wet hold their period open through this many unrecorded hours, at least.
LONG_GAP_H = 8


class WetPeriodParameters(Parameters):
    dry_gap_h: int = Field(4, ge=1, le=72, description="This many dry hours in a row end a wet period.")

    @abstractmethod
    def hours_needed(self, temp_c: float) -> float:
        """The wet hours that infect at this mean temperature, or NEVER."""

    def hours_to_warn(self, temp_c: float) -> float:
        """Two thirds of the way, and at least two hours ahead."""
        needed = self.hours_needed(temp_c)
        return min(needed * 2 / 3, needed - 2)

    def evidence(self, wet_h: int, temp_c: float) -> dict[str, JsonValue]:
        return {}

    def machine(self, zone: tzinfo, setting: Cultivation) -> Machine:
        return WetPeriodMachine(self, zone)


@dataclass(slots=True)
class Period:
    start: datetime
    last_wet: datetime
    wet_h: int = 0
    assumed_h: int = 0  # of `wet_h`: short gaps
    estimated_h: int = 0  # of `wet_h`: no sensor measured them
    doubtful_h: int = 0  # not in `wet_h`, though they may have been wet
    dry_h: int = 0  # since the leaves last dried
    temp_sum: float = 0
    temp_count: int = 0
    temp_c: float | None = None
    needed_h: float = NEVER
    level: Level = "none"
    raised: set[str] = field(default_factory=set)

    @property
    def may_have_infected(self) -> bool:
        return self.level != "high" and self.wet_h + self.doubtful_h >= self.needed_h


class WetPeriodMachine(Machine):
    def __init__(self, parameters: WetPeriodParameters, zone: tzinfo) -> None:
        self._parameters = parameters
        self._zone = zone
        self._thresholds: dict[int, tuple[float, float]] = {}
        self._period: Period | None = None
        self._gap_h = 0
        self._lacks_temperature = False
        self._last_infection: datetime | None = None

    def step(self, hour: Hour) -> Event | None:
        if hour.wet:
            return self._step_wet(hour)
        if hour.wet is None:
            return self._step_unrecorded()
        if self._period is None:
            self._gap_h = 0
            return None
        return self._step_dry(self._period)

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
        return 1 if period.level == "high" else period.wet_h / period.needed_h

    def explain(self) -> Explanation:
        gap = f"No record of leaf wetness for {self._gap_h} h"
        if self._period is None:
            sentence = gap if self._gap_h else "The leaves are dry"
            if self._last_infection:
                sentence += f"; the last infection was on {day_name(self._last_infection, self._zone)}"
            return Explanation(sentence)
        explanation = self._explain(self._period)
        if self._gap_h:
            explanation.sentence = f"{gap}; before that, {explanation.sentence}"
        elif self._period.dry_h:
            explanation.sentence += (
                f"; dry for {self._period.dry_h} h, and {self._parameters.dry_gap_h} h end the period"
            )
        return explanation

    def _step_wet(self, hour: Hour) -> Event | None:
        period = self._period
        if period is None:
            period = self._period = Period(hour.start, hour.start, doubtful_h=self._gap_h)
        elif period.dry_h or self._gap_h > SHORT_GAP_H:
            period.doubtful_h += self._gap_h
        elif self._gap_h:
            period.wet_h += self._gap_h
            period.assumed_h += self._gap_h
        self._gap_h = period.dry_h = 0
        period.last_wet = hour.start
        period.wet_h += 1
        if hour.wetness_source == "estimated":
            period.estimated_h += 1
        temp_c = hour.leaf_temp_c if hour.air_temp_c is None else hour.air_temp_c
        self._lacks_temperature = temp_c is None
        if temp_c is not None:
            period.temp_sum += temp_c
            period.temp_count += 1
        # An infection stands, whatever becomes of the mean temperature afterwards.
        if period.level == "high" or not period.temp_count:
            return None
        return self._judge(period, round(period.temp_sum * 10 / period.temp_count))

    def _judge(self, period: Period, tenths_c: int) -> Event | None:
        period.temp_c = temp_c = tenths_c / 10
        if tenths_c not in self._thresholds:
            self._thresholds[tenths_c] = (
                self._parameters.hours_needed(temp_c),
                self._parameters.hours_to_warn(temp_c),
            )
        period.needed_h, warn_h = self._thresholds[tenths_c]
        if period.wet_h >= period.needed_h:
            period.level = "high"
            return self._raise(period, "high", "high", "infection period")
        if period.wet_h >= warn_h:
            period.level = "moderate"
            return self._raise(period, "moderate", "moderate", "infection if the leaves stay wet")
        period.level = "none" if period.needed_h == NEVER else "low"
        return None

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

    def _raise(self, period: Period, stage: str, level: Level, headline: str) -> Event | None:
        if stage in period.raised:
            return None
        period.raised.add(stage)
        valid_for = HIGH_VALID_FOR
        if stage == "high":
            self._last_infection = period.last_wet
        elif stage != "gap":
            hours_left = min(period.needed_h - period.wet_h, 24)
            valid_for = HOUR * (math.ceil(hours_left) + self._parameters.dry_gap_h)
        return Event(period.start, stage, level, headline, self._explain(period), valid_for)

    def _explain(self, period: Period) -> Explanation:
        local = period.start.astimezone(self._zone)
        since = f"since {local.hour:02}:{local.minute:02}"
        if period.last_wet - period.start >= DAY:
            since += f" on {day_name(period.start, self._zone)}"
        if period.temp_c is None:
            return Explanation(f"{period.wet_h} h wet {since}, but no temperature was recorded")
        needed_h = None if period.needed_h == NEVER else math.ceil(period.needed_h)
        temp_c = round(period.temp_sum * 10 / period.temp_count) / 10
        sentence = f"{period.wet_h} h wet at {temp_c:g} °C {since}; "
        if needed_h is None:
            sentence += "that does not infect"
        else:
            sentence += f"{needed_h} h suffice"
            if temp_c != period.temp_c:
                sentence += f"d while the mean was {period.temp_c:g} °C"
        evidence: dict[str, JsonValue] = {
            "wet_hours": period.wet_h,
            "mean_temp_c": temp_c,
            "hours_needed": needed_h,
            "estimated_hours": period.estimated_h,
            "assumed_hours": period.assumed_h,
            "doubtful_hours": period.doubtful_h,
            **self._parameters.evidence(period.wet_h, temp_c),
        }
        return Explanation(sentence + _caveats(period), evidence)


def _caveats(period: Period) -> str:
    caveats = []
    if period.estimated_h:
        caveats.append(f"{period.estimated_h} h estimated, not measured")
    if period.assumed_h:
        caveats.append(f"{period.assumed_h} h unrecorded and taken as wet")
    if period.doubtful_h:
        caveats.append(f"another {period.doubtful_h} h unrecorded")
    return f" ({'; '.join(caveats)})" if caveats else ""
