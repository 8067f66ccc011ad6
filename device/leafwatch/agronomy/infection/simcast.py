"""Simcast: a spray is due when late blight's units have added up, or the last fungicide has weathered."""

from bisect import bisect_left, bisect_right
from datetime import datetime
from itertools import groupby
from typing import ClassVar, Literal

from pydantic import Field

from leafwatch.agronomy.infection.daily import (
    Band,
    DailyMachine,
    DailyParameters,
    best_severity_value,
    bridge_gaps,
)
from leafwatch.agronomy.infection.machine import Event, Explanation, Machine
from leafwatch.agronomy.place import Place
from leafwatch.base.reason import Reason
from leafwatch.base.settings import Settings
from leafwatch.records.alert import Level
from leafwatch.records.diary import LastYear, Resistance
from leafwatch.records.hour import HOUR, Hour

_WARN_FROM = 0.75


class Cultivar(Settings):
    bands: list[Band] = Field(description="Humid hours in a row for each blight unit, by temperature.")
    blight_units: int = Field(ge=1, description="A spray is due at this sum of blight units,")
    fungicide_units: int = Field(ge=1, description="or above this sum of fungicide units.")


class Weathering(Settings):
    from_day: int = Field(description="The row holds from this many days after the spray.")
    units: int = Field(description="The fungicide units of a rainy day,")
    more_above_mm: list[float] = Field(description="which has one more above each of these.")


class Simcast(DailyParameters):
    accumulates: ClassVar[bool] = True
    needs: ClassVar[tuple[str, ...]] = ("rh_pct", "air_temp_c")

    method: Literal["simcast"]
    humid_from_pct: float = Field(description="An hour is humid from this relative humidity.")
    least_interval_days: int = Field(ge=1, description="No spray falls due sooner after the last.")
    rainy_from_mm: float = Field(description="A day with less rain has one fungicide unit.")
    weathering: list[Weathering] = Field(min_length=1, description="The units of other days, in order.")
    cultivars: dict[Resistance, Cultivar] = Field(min_length=3, description="By the crop's `resistance`.")

    def fungicide_units(self, days: int, rain_mm: float) -> int:
        row = self.weathering[max(bisect_right([each.from_day for each in self.weathering], days) - 1, 0)]
        return row.units + bisect_left(row.more_above_mm, rain_mm) if rain_mm >= self.rainy_from_mm else 1

    def machine(self, place: Place) -> Machine:
        return SimcastMachine(self, place)


class SimcastMachine(DailyMachine):
    """With no spray logged, the sums start afresh each time that one falls due."""

    def __init__(self, parameters: Simcast, place: Place) -> None:
        super().__init__(parameters, place)
        self._rules, self._cultivar = parameters, parameters.cultivars["susceptible"]
        self._outdoors = place.setting == "field"
        self._is_due = self._is_sprayed = False
        self._restart()
        self._days = parameters.least_interval_days

    def _restart(self) -> None:
        self._blight_units = self._fungicide_units = self._days = 0
        self._start: datetime | None = None

    def know_crop(self, resistance: Resistance, last_year: LastYear | None) -> None:
        self._cultivar = self._rules.cultivars[resistance]

    def spray(self) -> None:
        self._restart()
        self._day, self._is_due, self._is_sprayed = [], False, True

    def progress(self) -> float:
        return 1 if self._is_due else min(self._share(), 0.999)

    def level(self) -> Level:
        share = self._share()
        return "high" if self._is_due else "moderate" if share >= _WARN_FROM else "low" if share else "none"

    def _share(self) -> float:
        cultivar = self._cultivar
        return max(
            self._blight_units / cultivar.blight_units, self._fungicide_units / (cultivar.fungicide_units + 1)
        )

    def _close_day(self, day: list[Hour]) -> Event | None:
        rules, before = self._rules, self._share()
        self._days += 1
        self._blight_units += self._units(day)
        if self._is_sprayed:
            rain_mm = sum(hour.rain_mm or 0 for hour in day) if self._outdoors else 0
            self._fungicide_units += rules.fungicide_units(self._days, round(rain_mm, 2))
        start = self._start = self._start or day[0].start
        if self._share() >= 1 and self._days >= rules.least_interval_days:
            event = self._call_for_spray(start, day[-1].start + HOUR, "moderate")
            self._restart()
            self._is_due, self._is_sprayed = True, False
            return event
        return self._warn(start) if before < _WARN_FROM <= self._share() and not self._is_due else None

    def _units(self, day: list[Hour]) -> int:
        """Those of the day's best humid spell. The table is in whole degrees."""
        limit = self._rules.humid_from_pct
        flags = bridge_gaps([None if hour.rh_pct is None else hour.rh_pct >= limit for hour in day])
        runs = groupby(zip(flags, day, strict=True), key=lambda pair: pair[0])
        spells = ([hour.air_temp_c for _, hour in run] for is_humid, run in runs if is_humid)
        return max((best_severity_value(self._cultivar.bands, temps, 0) for temps in spells), default=0)

    def explain(self) -> Explanation:
        cultivar = self._cultivar
        if self._is_due and self.infection and self._share() < 1:
            reasons = [Reason("spray-due-since", day=self.infection.time)]
        else:
            reasons = [Reason("simcast-blight", count=self._blight_units, spray_at=cultivar.blight_units)]
        if self._is_sprayed:
            most = cultivar.fungicide_units
            reasons.append(Reason("simcast-fungicide", count=self._fungicide_units, most=most))
        evidence = {"blight_units": self._blight_units, "fungicide_units": self._fungicide_units}
        return Explanation(reasons, dict(evidence))
