"""CougarBlight: fire blight's bacteria multiply in warm flowers, and infect when those get wet."""

import math
from collections import deque
from datetime import datetime
from typing import ClassVar, Literal

from pydantic import Field

from leafwatch.agronomy.infection.machine import (
    HIGH_VALID_FOR,
    SHORT_GAP_H,
    Event,
    Explanation,
    Grade,
    InfectionPeriod,
    Machine,
    Parameters,
)
from leafwatch.agronomy.local_time import DAY, hour_name, next_local_hour
from leafwatch.agronomy.place import Place
from leafwatch.base.times import EPOCH
from leafwatch.records.alert import Level
from leafwatch.records.hour import HOUR, Hour

History = Literal["none", "last year", "active"]
_DAYS = 4
# Maryblyt's 103 °F·days above 55 °F. Even a cool week has warm afternoons, and spring gets warmer.
_SYMPTOMS_DD, _SYMPTOMS_BASE_C, _LEAST_DD_A_DAY = 57.2, 12.8, 3


class CougarBlight(Parameters):
    lead_in_h: ClassVar[int] = (_DAYS - 1) * 24

    method: Literal["cougarblight"]
    blight_nearby: History = Field(description="Whether there is or was fire blight in the neighbourhood.")
    thresholds: dict[History, tuple[float, float]] = Field(
        min_length=3, description="Four days' sums of high and of extreme risk, for each `blight_nearby`."
    )
    scores_from_f: int = Field(description="The temperature of the first score, in °F.")
    scores: list[float] = Field(description="What an hour adds to the sum, for each °F from there up.")
    wetting_mm: float = Field(gt=0, description="This much rain in a day wets the flowers,")
    wetting_h: int = Field(ge=1, description="and so do this many wet hours.")

    def score(self, temp_c: float) -> float:
        at = math.floor(round(temp_c * 1.8 + 32, 6) + 0.5) - self.scores_from_f
        return self.scores[at] if 0 <= at < len(self.scores) else 0

    def days_to_symptoms(self, temp_c: float) -> float:
        return _SYMPTOMS_DD / max(temp_c - _SYMPTOMS_BASE_C, _LEAST_DD_A_DAY)

    def machine(self, place: Place) -> Machine:
        return CougarBlightMachine(self, place)


class CougarBlightMachine(Machine):
    """Each local day has one infection at most."""

    def __init__(self, parameters: CougarBlight, place: Place) -> None:
        self._parameters = parameters
        self._high, self._extreme = parameters.thresholds[parameters.blight_nearby]
        self._zone, self._words = place.zone, place.words
        self._outdoors = place.setting == "field"
        self._scores: deque[float] = deque([0], maxlen=_DAYS)
        self._unrecorded_h: deque[int] = deque([0], maxlen=_DAYS)
        self._midnight = self._warned_until = EPOCH
        self._gap_h = 0
        self._clear_wetting()

    def _clear_wetting(self) -> None:
        self._first_wet: datetime | None = None
        self._wet_h = 0
        self._rain_mm: float | None = None
        self._has_infected = False

    def step(self, hour: Hour) -> Event | None:
        if hour.start >= self._midnight:
            self._midnight = next_local_hour(hour.start, 0, self._zone)
            self._scores.append(0)
            self._unrecorded_h.append(0)
            self._clear_wetting()
        self._gap_h = self._gap_h + 1 if hour.air_temp_c is None or hour.wet is None else 0
        if hour.air_temp_c is None:
            self._unrecorded_h[-1] += 1
        else:
            self._scores[-1] += self._parameters.score(hour.air_temp_c)
        if self._outdoors and hour.rain_mm is not None:
            self._rain_mm = round((self._rain_mm or 0) + hour.rain_mm, 2)
        is_wet = bool(hour.wet or (self._outdoors and hour.rain_mm))
        if is_wet:
            self._wet_h += 1
            self._first_wet = self._first_wet or hour.start
        return self._judge(hour.start + HOUR, is_wet) if self._sum() >= self._high else None

    def level(self) -> Level:
        if self._has_infected:
            return "unknown" if self._gap_h > SHORT_GAP_H else "high"
        if self._gap_h:
            return "unknown"
        if self._sum() >= self._high:
            return "moderate"
        return "unknown" if sum(self._unrecorded_h) > SHORT_GAP_H else "low" if self._sum() else "none"

    def progress(self) -> float:
        """Warmth goes most of the way, and a wetting the rest."""
        return 1 if self._has_infected else 0.9 * min(self._sum() / self._high, 1)

    def explain(self) -> Explanation:
        explanation = self._explain()
        if self._has_infected and self.infection:
            explanation.sentence = f"{self.infection.describe(self._words)}: {explanation.sentence}"
        if unrecorded_h := max(self._gap_h, sum(self._unrecorded_h)):
            explanation.sentence += f" ({unrecorded_h} h were not recorded)"
        return explanation

    def _sum(self) -> float:
        return round(sum(self._scores), 2)

    def _judge(self, now: datetime, is_wet: bool) -> Event | None:
        parameters = self._parameters
        is_wetted = self._wet_h >= parameters.wetting_h or (self._rain_mm or 0) >= parameters.wetting_mm
        if not (is_wetted and self._first_wet):
            if now < self._warned_until:
                return None
            self._warned_until = now + DAY
            headline = f"infection if open flowers get wet by {hour_name(self._warned_until, self._words)}"
            return Event(now - HOUR, "moderate", "moderate", headline, self._explain(), DAY)
        grade: Grade = "severe" if self._sum() >= self._extreme else "moderate"
        if self._has_infected and self.infection:
            end = now if is_wet else self.infection.end
            self.infection = self.infection._replace(
                end=end, grade=grade, wet_h=self._wet_h, rain_mm=self._rain_mm
            )
            return None
        self._has_infected, self._warned_until = True, now + HIGH_VALID_FOR
        self.infection = InfectionPeriod(
            self._first_wet, now, now, grade, "blossom", self._wet_h, None, self._rain_mm
        )
        headline = f"infection of open flowers at {hour_name(now, self._words)}"
        return Event(self._first_wet, "high", "high", headline, self._explain(), HIGH_VALID_FOR)

    def _explain(self) -> Explanation:
        share_pct = int(100 * self._sum() / self._high)
        sentence = f"the last four days gave {share_pct} % of the warmth that an infection needs"
        if self._first_wet:
            since = hour_name(self._first_wet, self._words)
            sentence += f", and the flowers were wet for {self._wet_h} h from {since}"
        return Explanation(
            sentence, {"four_day_sum": self._sum(), "high_from": self._high, "wet_hours": self._wet_h}
        )
