"""Grey mould. Under cover, Yunis's rule foretells outbreaks from a week of wet leaves and mild nights.

There, a single wetting infects only in a block with a wetness sensor, and a week that was merely humid calls
for scouting. In the field, each wetting is judged by Magarey's curve.
"""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from leafwatch.agronomy.infection.favourable import WEEK, FavourableHours, FavourableHoursMachine, WeekCount
from leafwatch.agronomy.infection.machine import Event, Explanation, InfectionPeriod, Machine
from leafwatch.agronomy.infection.magarey import MagareyCurve
from leafwatch.agronomy.infection.wet_period import WetPeriodMachine
from leafwatch.agronomy.place import Place
from leafwatch.base.reason import Reason
from leafwatch.records.alert import Level
from leafwatch.records.hour import HOUR, Hour

_NIGHT_FROM, _NIGHT_UNTIL = 18, 8


class Yunis(MagareyCurve):
    method: Literal["yunis", "magarey"]  # A configuration for release 0.3.0 may name the latter.
    daily_wet_h: float = Field(description="An outbreak follows a week with more wet hours a day than this,")
    daily_mild_h: float = Field(description="and more mild hours a night than this, from 18:00 to 08:00.")
    mild_c: tuple[float, float] = Field(description="The range of a mild hour.")
    humid_week: FavourableHours = Field(description="The week that calls for scouting.")

    def machine(self, place: Place) -> Machine:
        return YunisMachine(self, place) if place.setting == "greenhouse" else super().machine(place)


class YunisMachine(Machine):
    def __init__(self, parameters: Yunis, place: Place) -> None:
        self._rules, self._zone = parameters, place.zone
        self._wetting = WetPeriodMachine(parameters, place)
        self._humid_week = FavourableHoursMachine(parameters.humid_week)
        self._wet, self._mild = WeekCount(), WeekCount()
        self._outbreak: InfectionPeriod | None = None
        self._is_outbreak = self._has_sensor = False

    def lose_cover(self) -> None:
        self._wetting.lose_cover()

    def step(self, hour: Hour) -> Event | None:
        rules, now, temp_c = self._rules, hour.start + HOUR, hour.air_temp_c
        is_mild = temp_c is not None and rules.mild_c[0] <= temp_c <= rules.mild_c[1]
        self._wet.add(bool(hour.wet))
        self._mild.add(is_mild and not _NIGHT_UNTIL <= hour.start.astimezone(self._zone).hour < _NIGHT_FROM)
        self._is_outbreak = self._outbreak_share() > 1
        if hour.wetness_source != "unknown":
            self._has_sensor = hour.wetness_source == "measured" or hour.leaf_wet_fraction is not None
        is_guessed = hour.wet and not self._has_sensor
        event = self._step_wetting(hour.judged(True, False, "estimated") if is_guessed else hour)
        # The weekly rules wait, so that a wetting stays the latest infection for as long as it can grow.
        is_free = event is None and self._wetting.level() != "high"
        is_told = self._outbreak is not None and now < self._outbreak.time + WEEK
        self._humid_week.count(hour)
        if is_free and self._is_outbreak and not is_told:
            self._outbreak = InfectionPeriod(now - WEEK, now, now, "moderate", "spray-due")
            return replace(self.infect(self._outbreak), headline=Reason("outbreak-weather"))
        if is_free and not is_told and (event := self._humid_week.call_for_scouting(now)):
            self.infection = event.infection
        return event

    def _step_wetting(self, hour: Hour) -> Event | None:
        wetting = self._wetting
        if wetting.level() == "high":
            wetting.infection = self.infection  # with what the watch has added to it
        event = wetting.step(hour)
        if wetting.level() == "high":
            self.infection = wetting.infection
        return event

    def _outbreak_share(self) -> float:
        rules, days = self._rules, WEEK.days
        return min(
            self._wet.hours / (days * rules.daily_wet_h), self._mild.hours / (days * rules.daily_mild_h)
        )

    def level(self) -> Level:
        levels = {self._wetting.level(), self._humid_week.level(), "high" if self._is_outbreak else "none"}
        in_order: tuple[Level, ...] = ("high", "unknown", "moderate", "low", "none")
        return next(level for level in in_order if level in levels)

    def progress(self) -> float:
        return min(max(self._wetting.progress(), self._outbreak_share()), 1)

    def explain(self) -> Explanation:
        if self._wetting.level() != "none":
            return self._wetting.explain()
        rules, humid = self._rules, self._humid_week.explain()
        wet_h, mild_h = (round(each.hours / WEEK.days, 1) for each in (self._wet, self._mild))
        week = Reason(
            "yunis-week",
            wet_h=wet_h,
            mild_h=mild_h,
            most_wet_h=rules.daily_wet_h,
            most_mild_h=rules.daily_mild_h,
        )
        if self._is_outbreak:
            reasons = [week, Reason("yunis-remedy", most_wet_h=rules.daily_wet_h)]
        else:
            reasons = [*humid.reasons, *[week] * (wet_h >= 1)]
        evidence = humid.evidence | {"daily_wet_hours": wet_h, "daily_mild_hours": mild_h}
        return Explanation([*reasons, Reason("wounds-rot")], evidence)
