"""TOMCAST: each day scores 0 to 4 disease severity values (DSV), and their sum times the sprays."""

from datetime import datetime
from typing import ClassVar, Literal

from pydantic import Field

from leafwatch.agronomy.infection.daily import (
    Band,
    DailyMachine,
    DailyParameters,
    best_severity_value,
    severity_value,
    wet_hour_temps,
)
from leafwatch.agronomy.infection.machine import Event, Explanation, Machine
from leafwatch.agronomy.place import Place
from leafwatch.base.reason import Reason
from leafwatch.records.alert import Level
from leafwatch.records.hour import HOUR, Hour
from leafwatch.records.infection import GRADES


class Tomcast(DailyParameters):
    accumulates: ClassVar[bool] = True

    method: Literal["tomcast"]
    bands: list[Band] = Field(description="Wet hours a day for each DSV, by temperature.")
    mean_temp_of: Literal["wet hours", "day"] = Field(description="The hours whose mean picks the band.")
    warn_at: int = Field(ge=1, description="The sum of DSV that gives an early warning.")
    spray_at: int = Field(ge=5, description="The sum of DSV at which a spray is due.")

    def machine(self, place: Place) -> Machine:
        return TomcastMachine(self, place)


class TomcastMachine(DailyMachine):
    """With no spray logged, every further `spray_at` values are a new period with its own alerts."""

    def __init__(self, parameters: Tomcast, place: Place) -> None:
        super().__init__(parameters, place)
        self._tomcast = parameters
        self._last_value = self._last_wet_h = 0
        self.spray()

    def spray(self) -> None:
        self._day = []
        self._sum = self._worst_value = 0
        self._sum_start: datetime | None = None
        self._period_start: datetime | None = None

    def progress(self) -> float:
        return min(self._sum / self._tomcast.spray_at, 1)

    def level(self) -> Level:
        if self._sum >= self._tomcast.spray_at:
            return "high"
        return "moderate" if self._sum >= self._tomcast.warn_at else "low" if self._sum else "none"

    def _close_day(self, day: list[Hour]) -> Event | None:
        tomcast = self._tomcast
        wet_temps = wet_hour_temps(day)
        self._last_wet_h = len(wet_temps)
        self._last_value = value = self._value(day, wet_temps)
        self._worst_value = max(self._worst_value, value)
        before = self._sum % tomcast.spray_at
        self._sum += value
        if not value:
            return None
        self._sum_start = self._sum_start or day[0].start
        start = self._period_start = self._period_start or day[0].start
        if before + value >= tomcast.spray_at:
            grade = GRADES[min(self._worst_value, len(GRADES)) - 1]
            self._period_start, self._worst_value = None, 0
            return self._call_for_spray(start, day[-1].start + HOUR, grade)
        if before < tomcast.warn_at <= before + value:
            return self._warn(start)
        return None

    def _value(self, day: list[Hour], wet_temps: list[float | None]) -> int:
        bands = self._tomcast.bands
        if self._tomcast.mean_temp_of == "wet hours":
            return best_severity_value(bands, wet_temps, decimals=6)
        temps = [hour.air_temp_c for hour in day if hour.air_temp_c is not None]
        return severity_value(bands, len(wet_temps), round(sum(temps) / len(temps), 6)) if temps else 0

    def explain(self) -> Explanation:
        spray_at = self._tomcast.spray_at
        reasons = [Reason("tomcast-no-points", spray_at=spray_at)]
        if self._sum:
            reasons = [
                Reason("tomcast-points", count=self._sum, since=self._sum_start, spray_at=spray_at),
                Reason("tomcast-last-day", count=self._last_value, wet_h=self._last_wet_h),
            ]
        return Explanation(
            reasons,
            {"severity_sum": self._sum, "day_severity": self._last_value, "wet_hours": self._last_wet_h},
        )
