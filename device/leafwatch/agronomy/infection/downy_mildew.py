"""Grape downy mildew's life cycle, after Agroscope's model. Wet leaves infect only when spores are on them.

Oospores ripen in the soil, germinate in rain and are splashed up: a primary infection. After its incubation
the leaves bear spots for the rest of the season, which make spores in damp nights: secondary infections. A
step that the record cannot rule out is taken to have happened.
"""

from collections import deque
from datetime import datetime, timedelta
from typing import Literal

from pydantic import Field

from leafwatch.agronomy.growth import Growth, warmest_mean_c
from leafwatch.agronomy.infection.machine import (
    SHORT_GAP_H,
    Event,
    Explanation,
    InfectionKind,
    InfectionPeriod,
    Machine,
)
from leafwatch.agronomy.infection.wet_period import (
    NEVER,
    NO_INFECTION,
    Thresholds,
    WetPeriod,
    WetPeriodMachine,
    WetPeriodParameters,
    by_tenths,
)
from leafwatch.agronomy.place import Place, is_dark
from leafwatch.base.reason import Reason
from leafwatch.records.hour import HOUR, Hour

# With the hours that the next one needs, leaves that stay wet give an infection a day.
_COUNT_AFRESH_AFTER = timedelta(hours=20)


class DownyMildew(WetPeriodParameters):
    method: Literal["agroscope"]
    base_c: float = Field(description="Oospores ripen, germinate and infect above this temperature.")
    ripe_dd: float = Field(description="They are ripe at these degree-days from midwinter.")
    soaking_mm: float = Field(description="They germinate with this much rain")
    soaking_h: int = Field(ge=1, le=240, description="within this many hours.")
    splash_mm: float = Field(description="This much rain in an hour then splashes spores onto the leaves,")
    splash_lasts_h: int = Field(ge=1, description="where they can start an infection for this long.")
    incubation: list[float] = Field(min_length=1, description="Days until spots show: factors of 1, T, T²...")
    sporulation_rh_pct: float = Field(description="Spots make spores when wet, or from this humidity,")
    sporulation_c: float = Field(description="at this temperature or more,")
    sporulation_h: int = Field(ge=1, description="in this many dark hours in a row.")
    spores_live_h: int = Field(ge=1, description="Those spores can start an infection for this long.")
    infection_c: tuple[float, float] = Field(description="The temperatures at which they infect.")
    degree_hours: tuple[float, float, float] = Field(
        description="Wet hours times their temperature for a light, a moderate and a severe infection."
    )

    def hours_needed(self, temp_c: float) -> float:
        low, high = self.infection_c
        return self.degree_hours[0] / temp_c if temp_c > 0 and low <= temp_c <= high else NEVER

    def hours_to_grade(self, temp_c: float) -> tuple[float, float]:
        if self.hours_needed(temp_c) == NEVER:
            return NEVER, NEVER
        return self.degree_hours[1] / temp_c, self.degree_hours[2] / temp_c

    def primary_thresholds(self, temp_c: float) -> Thresholds:
        return self.thresholds(temp_c) if temp_c > self.base_c else NO_INFECTION

    def days_to_symptoms(self, temp_c: float) -> float:
        return max(sum(factor * temp_c**power for power, factor in enumerate(self.incubation)), 1)

    def machine(self, place: Place) -> Machine:
        return DownyMildewMachine(self, place)


class DownyMildewMachine(WetPeriodMachine):
    def __init__(self, parameters: DownyMildew, place: Place) -> None:
        super().__init__(parameters, place)
        self._mildew = parameters
        self._place = place
        self._was_told = False
        self._ripeness = 1.0
        self._incubated: float | None = 1  # the share of the first infection's incubation
        self._rains: deque[float] = deque(maxlen=parameters.soaking_h)
        self._humid_dark_h = 0
        self._splash_left_h = self._spores_left_h = 0
        self._lacks_spores = False
        self._secondary = self._thresholds
        self._thresholds = self._primary = by_tenths(parameters.primary_thresholds)

    def begin_day(self, growth: Growth) -> None:
        if self._was_told and self._ripeness >= 1:
            return
        if not growth.possible <= {"dormant", "bud-break"}:
            self._ripeness = 1
            return
        if not growth.days:
            return
        temps = (
            warmest_mean_c(at) if day.temp_c is None else day.temp_c for at, day in enumerate(growth.days)
        )
        self._ripeness = sum(max(temp_c - self._mildew.base_c, 0) for temp_c in temps) / self._mildew.ripe_dd
        just_in_leaf = growth.stage == "bud-break" and growth.since and growth.since > growth.days[-1].date
        if not self._was_told and (self._ripeness < 1 or just_in_leaf):
            self._incubated = None
        self._was_told = True

    def step(self, hour: Hour) -> Event | None:
        self._splash(hour)
        self._sporulate(hour)
        is_secondary = self._spores_left_h > 0
        goes_on = self._period is not None and not self._has_expired(hour)
        self._lacks_spores = bool(hour.wet) and not (goes_on or is_secondary or self._splash_left_h > 0)
        if is_secondary or not goes_on:
            self._thresholds = self._secondary if is_secondary else self._primary
        if self._lacks_spores:
            self._period, self._gap_h = None, 0
        event = None if self._lacks_spores else super().step(hour)
        if self._incubated is None and (
            self.infection or (self._gap_h > SHORT_GAP_H and self._ripeness >= 1)
        ):
            self._incubated = 0
        return event

    def explain(self) -> Explanation:
        if self._period is None and self._ripeness < 1:
            return Explanation([Reason("oospores-unripe", ripe_pct=int(100 * self._ripeness))])
        return Explanation([Reason("wet-without-spores")]) if self._lacks_spores else super().explain()

    def _splash(self, hour: Hour) -> None:
        mildew = self._mildew
        self._splash_left_h -= 1
        if hour.air_temp_c is not None and hour.air_temp_c <= mildew.base_c:
            self._rains.clear()
            return
        rain_mm = hour.rain_mm if self._place.setting == "field" else None
        if rain_mm is None and hour.wet is not False:
            rain_mm = max(mildew.soaking_mm, mildew.splash_mm)
        self._rains.append(rain_mm or 0)
        is_splashed = self._rains[-1] >= mildew.splash_mm and round(sum(self._rains), 2) >= mildew.soaking_mm
        if is_splashed and self._ripeness >= 1:
            self._splash_left_h = mildew.splash_lasts_h

    def _sporulate(self, hour: Hour) -> None:
        mildew = self._mildew
        self._spores_left_h -= 1
        if self._incubated is None:
            return
        if self._incubated < 1:
            temp_c = 20 if hour.air_temp_c is None else hour.air_temp_c
            self._incubated += 1 / 24 / mildew.days_to_symptoms(temp_c)
            return
        is_humid = hour.wet is not False or (hour.rh_pct or 0) >= mildew.sporulation_rh_pct
        is_mild = hour.air_temp_c is None or hour.air_temp_c >= mildew.sporulation_c
        favours = is_humid and is_mild and is_dark(self._place, hour.start + HOUR / 2)
        self._humid_dark_h = self._humid_dark_h + 1 if favours else 0
        if self._humid_dark_h >= mildew.sporulation_h:
            self._spores_left_h = mildew.spores_live_h

    def _expiry(self, infection: InfectionPeriod) -> datetime:
        return infection.time + _COUNT_AFRESH_AFTER

    def _kind(self, period: WetPeriod) -> InfectionKind | None:
        return "secondary" if self._thresholds is self._secondary else "primary"
