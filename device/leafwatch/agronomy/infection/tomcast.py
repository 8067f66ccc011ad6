"""TOMCAST: each day scores 0 to 4 disease severity values (DSV), and their sum times the sprays."""

from datetime import datetime, tzinfo
from typing import ClassVar, Literal

from pydantic import Field

from leafwatch.agronomy.infection.daily import (
    Band,
    DailyMachine,
    DailyParameters,
    Doubt,
    bridge_gaps,
    severity_value,
)
from leafwatch.agronomy.infection.machine import Event, Explanation, Machine, counted, day_name
from leafwatch.base.settings import Cultivation
from leafwatch.records.alert import Level
from leafwatch.records.hour import Hour


class Tomcast(DailyParameters):
    accumulates: ClassVar[bool] = True

    method: Literal["tomcast"]
    bands: list[Band] = Field(description="Wet hours a day for each DSV, by temperature.")
    mean_temp_of: Literal["wet hours", "day"] = Field(description="The hours whose mean picks the band.")
    warn_at: int = Field(ge=1, description="The sum of DSV that gives an early warning.")
    spray_at: int = Field(ge=5, description="The sum of DSV at which a spray is due.")

    def machine(self, zone: tzinfo, setting: Cultivation) -> Machine:
        return TomcastMachine(self, zone)


class TomcastMachine(DailyMachine):
    """With no spray logged, every further `spray_at` values are a new period with its own alerts."""

    def __init__(self, parameters: Tomcast, zone: tzinfo) -> None:
        super().__init__(parameters, zone)
        self._tomcast = parameters
        self._last_value = self._last_wet_h = 0
        self.spray()

    def spray(self) -> None:
        self._day = []
        self._sum = 0
        self._sum_start: datetime | None = None
        self._period_start: datetime | None = None
        self._doubt = Doubt()
        self._in_doubt = False

    def progress(self) -> float:
        return min(self._sum / self._tomcast.spray_at, 1)

    def _is_recorded(self, hour: Hour) -> bool:
        return hour.wet is not None and hour.air_temp_c is not None

    def _recorded_level(self) -> Level:
        if self._sum >= self._tomcast.spray_at:
            return "high"
        return "moderate" if self._sum >= self._tomcast.warn_at else "low" if self._sum else "none"

    def _close_day(self, day: list[Hour]) -> Event | None:
        tomcast = self._tomcast
        self._last_wet_h = bridge_gaps([hour.wet for hour in day]).count(True)
        averaged = day if tomcast.mean_temp_of == "day" else [hour for hour in day if hour.wet]
        temps = [hour.air_temp_c for hour in averaged if hour.air_temp_c is not None]
        value = severity_value(tomcast.bands, self._last_wet_h, sum(temps) / len(temps)) if temps else 0
        self._last_value = value
        before = self._sum % tomcast.spray_at
        self._sum += value
        hidden = self._doubt.most_hidden(day, sum(not self._is_recorded(hour) for hour in day))
        self._in_doubt = hidden > 0 and (self._sum + hidden >= tomcast.warn_at or not self._sum)
        if not value:
            return None
        self._sum_start = self._sum_start or day[0].start
        start = self._period_start = self._period_start or day[0].start
        if before + value >= tomcast.spray_at:
            self._period_start = None
            return self._event(start, "high", "a spray is due")
        if before < tomcast.warn_at <= before + value:
            return self._event(start, "moderate", "a spray will soon be due")
        return None

    def _explain(self) -> Explanation:
        since = f" since {day_name(self._sum_start, self._zone)}" if self._sum_start else ""
        sentence = f"{counted(self._sum, 'severity value')}{since}; {self._tomcast.spray_at} call for a spray"
        if self._sum:
            sentence += f"; the last day added {self._last_value}, with {self._last_wet_h} h wet"
        return Explanation(
            sentence,
            {"severity_sum": self._sum, "day_severity": self._last_value, "wet_hours": self._last_wet_h},
        )
