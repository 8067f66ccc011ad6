"""The Irish Rules: a long mild, humid spell makes late blight's spores, and its further hours infect."""

from datetime import datetime
from typing import ClassVar, Literal

from pydantic import Field

from leafwatch.agronomy.infection.machine import (
    HIGH_VALID_FOR,
    SHORT_GAP_H,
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
from leafwatch.records.hour import HOUR, Hour

_INTERVAL_DAYS = 7


class IrishRules(Parameters):
    needs: ClassVar[tuple[str, ...]] = ("rh_pct", "air_temp_c")

    method: Literal["irish-rules"]
    temp_min_c: float = Field(description="An hour counts from this temperature,")
    humid_from_pct: float = Field(description="and from this relative humidity.")
    sporulation_h: int = Field(ge=1, description="The last of this many in a row is the first blight hour,")
    rain_within_h: int = Field(ge=0, description="if rain falls within this many hours of it,")
    dew_h: int = Field(ge=0, description="or else the one that comes this much later.")
    break_h: int = Field(ge=0, description="Blight hours go on adding up after a break no longer than this.")
    blight_h: tuple[int, int] = Field(description="The blight hours of an infection, and of a severe one.")

    def machine(self, place: Place) -> Machine:
        return IrishRulesMachine(self, place)


class IrishRulesMachine(Machine):
    """A spell infects afresh when its alert has expired, and when a spray's cover ends."""

    def __init__(self, parameters: IrishRules, place: Place) -> None:
        self._rules = parameters
        self._outdoors = place.setting == "field"
        self._now = self._rained = EPOCH
        self._gap_h = self._break_h = self._run_h = 0
        self._blight_h = 0
        self._start: datetime | None = None  # of the blight hours
        self._resumes: datetime | None = None
        self._has_infected = False

    def lose_cover(self) -> None:
        self._count_afresh(resumes=self._start)

    def _count_afresh(self, resumes: datetime | None = None) -> None:
        if self._has_infected:
            self._resumes = resumes
            self._blight_h, self._start, self._has_infected = 0, self._now, False

    def step(self, hour: Hour) -> Event | None:
        rules, self._now = self._rules, hour.start + HOUR
        if hour.rain_mm and self._outdoors:
            self._rained = hour.start
        if self.infection and hour.start >= self.infection.time + HIGH_VALID_FOR:
            self._count_afresh()
        if not self._counts(hour):
            self._run_h, self._break_h = 0, self._break_h + 1
            if self._break_h > rules.break_h:
                self._blight_h, self._start, self._has_infected = 0, None, False
                self._resumes = None
            return None
        self._run_h, self._break_h = self._run_h + 1, 0
        self._blight_h = self._blight_h + 1 if self._start else self._first_blight_hours(hour.start)
        if not self._blight_h:
            return self._warn() if self._run_h == rules.sporulation_h - 2 else None
        self._start = self._start or self._now - self._blight_h * HOUR
        if self._blight_h < rules.blight_h[0]:
            return None
        grade: Literal["moderate", "severe"] = "severe" if self._blight_h >= rules.blight_h[1] else "moderate"
        if self._has_infected and self.infection:
            self.infection = self.infection._replace(end=self._now, grade=grade)
            return None
        self._has_infected = True
        return self.infect(InfectionPeriod(self._start, self._now, self._now, grade, resumes=self._resumes))

    def _counts(self, hour: Hour) -> bool:
        if hour.rh_pct is None or hour.air_temp_c is None:
            self._gap_h += 1
            return self._run_h > 0 and self._gap_h <= SHORT_GAP_H
        self._gap_h = 0
        return hour.rh_pct >= self._rules.humid_from_pct and hour.air_temp_c >= self._rules.temp_min_c

    def _first_blight_hours(self, start: datetime) -> int:
        rules = self._rules
        since_spores_h = self._run_h - rules.sporulation_h
        if since_spores_h < 0:
            return 0
        if abs((self._rained - start) / HOUR + since_spores_h) <= rules.rain_within_h:
            return since_spores_h + 1
        return int(since_spores_h >= rules.dew_h)

    def _warn(self) -> Event:
        start, headline = self._now - self._run_h * HOUR, Reason("infection-if-humid")
        return Event(start, "moderate", "moderate", headline, self.explain(), DAY / 2)

    def level(self) -> Level:
        if self._has_infected:
            return "high"
        is_near = self._start or self._run_h >= self._rules.sporulation_h - 2
        return "moderate" if is_near else "low" if self._run_h else "none"

    def progress(self) -> float:
        rules = self._rules
        hours = (
            rules.sporulation_h - 1 + self._blight_h if self._start else min(self._run_h, rules.sporulation_h)
        )
        return min(hours / (rules.sporulation_h - 1 + rules.blight_h[0]), 1 if self._has_infected else 0.999)

    def spray_interval_days(self) -> int | None:
        is_recent = self.infection and self._now - self.infection.end < _INTERVAL_DAYS * DAY
        return _INTERVAL_DAYS if is_recent else None

    def explain(self) -> Explanation:
        rules = self._rules
        if self._blight_h:
            reasons = [Reason("blight-hours", count=self._blight_h)]
        elif self.infection and self.spray_interval_days():
            reasons = [Reason("blight-weather-was", day=self.infection.end)]
        else:
            reasons = [
                Reason(
                    "blight-spell",
                    spell_h=self._run_h,
                    needed_h=rules.sporulation_h,
                    rh_pct=rules.humid_from_pct,
                    temp_c=rules.temp_min_c,
                )
            ]
        return Explanation(reasons, {"humid_hours": self._run_h, "blight_hours": self._blight_h})
