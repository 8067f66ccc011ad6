"""Favourable hours: for a disease with no tested rule of infection, the weeks in which to scout for it."""

from collections import deque
from datetime import datetime
from typing import ClassVar, Literal

from pydantic import Field

from leafwatch.agronomy.copyable import Copyable
from leafwatch.agronomy.infection.machine import (
    INFECTED,
    Event,
    Explanation,
    InfectionPeriod,
    Machine,
    Parameters,
)
from leafwatch.agronomy.place import Place
from leafwatch.base.reason import Reason
from leafwatch.base.times import DAY
from leafwatch.records.alert import Level
from leafwatch.records.hour import HOUR, Hour

WEEK = 7 * DAY


class WeekCount(Copyable):
    """How many of the last week's hours met a condition."""

    def __init__(self) -> None:
        self._hours = deque([False] * (WEEK // HOUR))
        self.hours = 0

    def add(self, is_met: bool) -> None:
        self._hours.append(is_met)
        self.hours += is_met - self._hours.popleft()


class FavourableHours(Parameters):
    needs: ClassVar[tuple[str, ...]] = ("rh_pct", "air_temp_c")
    favoured_by_dew: ClassVar[bool] = False

    method: Literal["favourable-hours"] = "favourable-hours"
    temp_c: tuple[float, float] = Field(description="An hour is favourable within these temperatures,")
    rh_pct: tuple[float, float] = Field(description="and within these humidities.")
    scout_from_h: int = Field(ge=1, le=168, description="This many in a week call for scouting.")

    def favours(self, hour: Hour) -> bool:
        if hour.air_temp_c is None or hour.rh_pct is None:
            return False
        (coldest, warmest), (driest, dampest) = self.temp_c, self.rh_pct
        return coldest <= hour.air_temp_c <= warmest and driest <= hour.rh_pct <= dampest

    def machine(self, place: Place) -> Machine:
        return FavourableHoursMachine(self)


class FavourableHoursMachine(Machine):
    """It calls for scouting at most once a week. Its risk is never high, since it knows of no infection."""

    def __init__(self, parameters: FavourableHours) -> None:
        self._rules = parameters
        self._week = WeekCount()

    def step(self, hour: Hour) -> Event | None:
        self.count(hour)
        return self.call_for_scouting(hour.start + HOUR)

    def count(self, hour: Hour) -> None:
        self._week.add(self._rules.favours(hour))

    def call_for_scouting(self, now: datetime) -> Event | None:
        if self.level() != "moderate" or (self.infection and now < self.infection.time + WEEK):
            return None
        self.infection = InfectionPeriod(
            now - WEEK, now, now, "light", "favourable", wetness_source="estimated"
        )
        headline = Reason("time-to-scout")
        return Event(now - WEEK, INFECTED, "moderate", headline, self.explain(), WEEK, self.infection)

    def level(self) -> Level:
        hours = self._week.hours
        return "moderate" if hours >= self._rules.scout_from_h else "low" if hours else "none"

    def progress(self) -> float:
        return min(self._week.hours / self._rules.scout_from_h, 0.999)

    def spray_interval_days(self) -> int | None:
        return WEEK.days if self.level() == "moderate" else None

    def explain(self) -> Explanation:
        hours = self._week.hours
        reason = Reason("favourable-hours", count=hours, scout_from_h=self._rules.scout_from_h)
        return Explanation([reason], {"favourable_hours": hours})
