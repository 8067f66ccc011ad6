"""BLASTAM: an unbroken wet period favours rice blast when the past five days were neither cool nor hot."""

import math
from collections import deque
from dataclasses import replace
from datetime import tzinfo
from typing import Literal

from pydantic import Field

from leafwatch.agronomy.infection.machine import Event, Explanation, Machine
from leafwatch.agronomy.infection.wet_period import NEVER, Period, WetPeriodMachine, WetPeriodParameters
from leafwatch.base.settings import Cultivation
from leafwatch.records.hour import Hour


class Blastam(WetPeriodParameters):
    method: Literal["blastam"]
    table: dict[int, int] = Field(description="Wet hours needed, by whole degrees of their mean temperature.")
    five_day_temp_c: tuple[float, float] = Field(description="The favourable range of the five-day mean.")
    semi_favourable_h: int = Field(ge=1, description="Wet hours that are semi-favourable at any temperature.")
    washing_rain_mm: float = Field(description="More rain than this in an hour ends the period.")
    drying_wind_ms: float = Field(description="More wind than this ends a period of estimated wetness.")

    def hours_needed(self, temp_c: float) -> float:
        return self.table.get(math.floor(temp_c + 0.5), NEVER)

    def machine(self, zone: tzinfo, setting: Cultivation) -> Machine:
        return BlastamMachine(self, zone, setting)


class BlastamMachine(WetPeriodMachine):
    def __init__(self, parameters: Blastam, zone: tzinfo, setting: Cultivation) -> None:
        super().__init__(parameters, zone)
        self._blastam = parameters
        self._outdoors = setting == "field"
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

    def _five_days_favour(self) -> bool:
        """Without a day of temperatures to judge by, the wet period decides alone."""
        low, high = self._blastam.five_day_temp_c
        temp_c = self._five_day_temp_c()
        return temp_c is None or low <= temp_c <= high

    def _judge(self, period: Period, tenths_c: int) -> Event | None:
        period.temp_c = tenths_c / 10
        period.needed_h = self._blastam.hours_needed(period.temp_c)
        if period.needed_h != NEVER and not self._five_days_favour():
            period.needed_h = NEVER
        if period.wet_h >= period.needed_h:
            period.level = "high"
            return self._raise(period, "high", "high", "infection period")
        if period.wet_h >= self._blastam.semi_favourable_h:
            period.level = "moderate"
            return self._raise(period, "moderate", "moderate", "semi-favourable weather")
        period.level = "none" if period.needed_h == NEVER else "low"
        if period.wet_h >= period.needed_h - 2:
            return self._raise(period, "low", "low", "infection if the leaves stay wet")
        return None

    def _explain(self, period: Period) -> Explanation:
        explanation = super()._explain(period)
        explanation.evidence["five_day_temp_c"] = temp_c = self._five_day_temp_c()
        low, high = self._blastam.five_day_temp_c
        mean = "not known" if temp_c is None else f"{temp_c:g} °C"
        explanation.sentence += f"; the five-day mean is {mean} ({low:g} to {high:g} °C favour blast)"
        return explanation
