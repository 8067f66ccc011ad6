"""CougarBlight: fire blight's bacteria multiply in warm flowers, and infect when those get wet."""

import math
from collections import deque
from datetime import datetime
from typing import Any, ClassVar, Literal

from pydantic import Field

from leafwatch.agronomy.infection.machine import (
    HIGH_VALID_FOR,
    Event,
    Explanation,
    InfectionPeriod,
    Machine,
    Parameters,
)
from leafwatch.agronomy.place import Place
from leafwatch.base.reason import Reason
from leafwatch.base.times import DAY, EPOCH
from leafwatch.records.alert import Level
from leafwatch.records.diary import LastYear, Resistance
from leafwatch.records.hour import HOUR, Hour
from leafwatch.records.infection import Grade

History = Literal["none", "last year", "active"]
_HISTORY: dict[LastYear, History] = {"none": "none", "some": "last year", "much": "active"}
_WARMTH_H = 96
# Maryblyt's 103 °F·days above 55 °F. Even a cool week has warm afternoons, and spring gets warmer.
_SYMPTOMS_DD, _SYMPTOMS_BASE_C, _LEAST_DD_A_DAY = 57.2, 12.8, 3


class CougarBlight(Parameters):
    lead_in_h: ClassVar[int] = _WARMTH_H

    method: Literal["cougarblight"]
    blight_nearby: History = Field(description="Fire blight in the neighbourhood, unless `last_year` says.")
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

    def worst_weather(self) -> dict[str, Any]:
        return super().worst_weather() | {"air_temp_c": float(max(range(40), key=self.score))}

    def machine(self, place: Place) -> Machine:
        return CougarBlightMachine(self, place)


class CougarBlightMachine(Machine):
    """A wetting begins with a wet hour after 96 warm ones. It lasts a day, or until a spray's cover ends."""

    def __init__(self, parameters: CougarBlight, place: Place) -> None:
        self._parameters = parameters
        self._high, self._extreme = parameters.thresholds[parameters.blight_nearby]
        self._outdoors = place.setting == "field"
        self._scores: deque[float] = deque(maxlen=_WARMTH_H)
        self._warmth = 0.0
        self._warned_until = EPOCH
        self._clear_wetting()

    def know_crop(self, resistance: Resistance, last_year: LastYear | None) -> None:
        history = _HISTORY[last_year] if last_year else self._parameters.blight_nearby
        self._high, self._extreme = self._parameters.thresholds[history]

    def _clear_wetting(self, warmth: float = 0, resumes: datetime | None = None) -> None:
        self._resumes = resumes
        self._first_wet: datetime | None = None
        self._wetting_warmth = warmth  # the most that one of its wet hours has met
        self._wet_h = 0
        self._rain_mm: float | None = None
        self._has_infected = False

    def lose_cover(self) -> None:
        self._clear_wetting(self._wetting_warmth, self._first_wet if self._has_infected else None)

    def step(self, hour: Hour) -> Event | None:
        before = self._warmth
        self._scores.append(0 if hour.air_temp_c is None else self._parameters.score(hour.air_temp_c))
        self._warmth = round(sum(self._scores), 2)
        rain_mm = hour.rain_mm if self._outdoors else None
        is_wet = hour.wet or rain_mm
        if hour.start >= self._first_wet + DAY if self._first_wet else not is_wet:
            self._clear_wetting()
        warmth = max(before, self._warmth, self._wetting_warmth)
        if is_wet and warmth >= self._high:
            self._first_wet, self._wetting_warmth = self._first_wet or hour.start, warmth
            self._wet_h += 1
            if rain_mm is not None:
                self._rain_mm = round((self._rain_mm or 0) + rain_mm, 2)
            if (
                self._wet_h >= self._parameters.wetting_h
                or (self._rain_mm or 0) >= self._parameters.wetting_mm
            ):
                return self._infect(self._first_wet, hour.start + HOUR)
        return self._warn(hour.start + HOUR) if self._warmth >= self._high else None

    def level(self) -> Level:
        if self._has_infected:
            return "high"
        return "moderate" if self._warmth >= self._high else "low" if self._warmth else "none"

    def progress(self) -> float:
        """Warmth goes most of the way, and a wetting the rest."""
        return 1 if self._has_infected else 0.9 * min(self._warmth / self._high, 1)

    def _warn(self, now: datetime) -> Event | None:
        if now < self._warned_until:
            return None
        self._warned_until = now + DAY
        headline = Reason("infection-if-flowers-wet", until=self._warned_until)
        return Event(now - HOUR, "moderate", "moderate", headline, self.explain(), DAY)

    def _infect(self, start: datetime, now: datetime) -> Event | None:
        grade: Grade = "severe" if self._wetting_warmth >= self._extreme else "moderate"
        if self._has_infected and self.infection:
            self.infection = self.infection._replace(
                end=now, grade=grade, wet_h=self._wet_h, rain_mm=self._rain_mm
            )
            return None
        self._has_infected, self._warned_until = True, now + HIGH_VALID_FOR
        return self.infect(
            InfectionPeriod(
                start, now, now, grade, "blossom", self._wet_h, None, self._rain_mm, resumes=self._resumes
            )
        )

    def explain(self) -> Explanation:
        warmth = self._wetting_warmth if self._has_infected else self._warmth
        reasons = [Reason("blossom-warmth", share_pct=int(100 * warmth / self._high))]
        if self._first_wet:
            reasons.append(Reason("flowers-wet", wet_h=self._wet_h, since=self._first_wet))
        return Explanation(
            reasons, {"four_day_sum": warmth, "high_from": self._high, "wet_hours": self._wet_h}
        )
