"""BLASTAM: an unbroken wet period favours rice blast unless the past five days were cool.

It was made for Japan, and ends at 25 °C. In hotter weather it gives way to EPIRICE, made for the tropics, in
which blast slows with heat but goes on.
"""

import math
from collections import deque
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field

from leafwatch.agronomy.infection.machine import Event, Explanation, Machine
from leafwatch.agronomy.infection.wet_period import (
    NEVER,
    NO_INFECTION,
    WetPeriod,
    WetPeriodMachine,
    WetPeriodParameters,
    by_tenths,
    interpolate,
)
from leafwatch.agronomy.place import Place
from leafwatch.base.reason import Reason
from leafwatch.records.hour import Hour


class Blastam(WetPeriodParameters):
    method: Literal["blastam"]
    table: dict[int, int] = Field(description="Wet hours needed, by whole degrees of their mean temperature.")
    five_day_temp_c: tuple[float, float] = Field(
        description="BLASTAM's range of the five-day mean. Only cooler weather holds blast back."
    )
    semi_favourable_h: int = Field(ge=1, description="Wet hours that are semi-favourable at any temperature.")
    washing_rain_mm: float = Field(description="More rain than this in an hour ends the period.")
    drying_wind_ms: float = Field(description="More wind than this ends a period of estimated wetness.")
    heat_response: list[tuple[float, float]] = Field(
        min_length=2, description="Pairs of °C and the rate of infection, from the table's warm end."
    )

    def hours_needed(self, temp_c: float) -> float:
        degrees, warmest = math.floor(temp_c + 0.5), max(self.table)
        if degrees <= warmest:
            return self.table.get(degrees, NEVER)
        rate = interpolate(self.heat_response, temp_c) / interpolate(self.heat_response, warmest)
        return round(self.table[warmest] / rate, 2) if rate else NEVER

    def hours_to_warn(self, temp_c: float) -> float:
        """BLASTAM has warnings of its own."""
        return NEVER

    def worst_weather(self) -> dict[str, Any]:
        return super().worst_weather() | {"rain_mm": self.washing_rain_mm}

    def machine(self, place: Place) -> Machine:
        return BlastamMachine(self, place)


class BlastamMachine(WetPeriodMachine):
    def __init__(self, parameters: Blastam, place: Place) -> None:
        super().__init__(parameters, place)
        self._blastam = parameters
        self._outdoors = place.setting == "field"
        self._when_mild, self._when_cool = self._thresholds, by_tenths(lambda _: NO_INFECTION)
        self._five_days: deque[float | None] = deque(maxlen=5 * 24)

    def step(self, hour: Hour) -> Event | None:
        self._five_days.append(hour.air_temp_c)
        if hour.wet and self._outdoors and self._ends_period(hour):
            hour = replace(hour, wet=False)
        return super().step(hour)

    def _ends_period(self, hour: Hour) -> bool:
        # The wind rule stands in for a wetness sensor, so it never overrules one.
        return (hour.rain_mm or 0) > self._blastam.washing_rain_mm or (
            hour.wetness_source == "estimated" and (hour.wind_ms or 0) > self._blastam.drying_wind_ms
        )

    def _five_day_temp_c(self) -> float | None:
        known = [temp_c for temp_c in self._five_days if temp_c is not None]
        return round(sum(known) / len(known), 1) if len(known) >= 24 else None

    def _judge(self, period: WetPeriod) -> Event | None:
        # Without a day of temperatures to judge by, the wet period decides alone.
        temp_c = self._five_day_temp_c()
        is_too_cool = temp_c is not None and temp_c < self._blastam.five_day_temp_c[0]
        self._thresholds = self._when_cool if is_too_cool else self._when_mild
        if event := super()._judge(period):
            return event
        if len(period.starts) >= self._blastam.semi_favourable_h:
            period.level = "moderate"
            headline = Reason("some-infection-possible", day=period.last_wet)
            return self._raise(period, "moderate", "moderate", headline)
        return self._warn(period, "low") if period.stretch_h >= period.needed_h - 2 else None

    def _explain(self, period: WetPeriod) -> Explanation:
        explanation = super()._explain(period)
        explanation.evidence["five_day_temp_c"] = temp_c = self._five_day_temp_c()
        if self._thresholds is self._when_cool and temp_c is not None:
            explanation.reasons.append(Reason("too-cool-for-blast", temp_c=temp_c))
        return explanation
