"""The Strawberry Advisory System: a logistic index of wet hours and their mean temperature."""

import math
from typing import Literal

from pydantic import Field, JsonValue

from leafwatch.agronomy.infection.wet_period import NEVER, WetPeriodParameters


class Strawberry(WetPeriodParameters):
    method: Literal["strawberry"]
    intercept: float = Field(lt=0, description="The logit of the index before any wet hour.")
    per_wet_hour: list[float] = Field(
        description="What a wet hour adds to the logit: factors of 1, T, T², T³."
    )
    temp_min_c: float = Field(description="No infection below this, where the fitted curve turns up again.")
    moderate_from: float = Field(gt=0.05, lt=1, description="The index at which infection calls for a spray.")
    high_from: float = Field(gt=0.05, lt=1, description="The index at which it is severe.")

    def index(self, wet_h: float, temp_c: float) -> float:
        return (1 + math.tanh((self.intercept + wet_h * self._slope(temp_c)) / 2)) / 2

    def hours_needed(self, temp_c: float) -> float:
        return self._hours_to_reach(self.moderate_from, temp_c)

    def hours_to_grade(self, temp_c: float) -> tuple[float, float]:
        """The system sprays from its first threshold, so no infection is light."""
        return self.hours_needed(temp_c), self._hours_to_reach(self.high_from, temp_c)

    def evidence(self, wet_h: int, temp_c: float) -> dict[str, JsonValue]:
        return {"index": round(self.index(wet_h, temp_c), 2)}

    def _slope(self, temp_c: float) -> float:
        if temp_c < self.temp_min_c:
            return 0
        return sum(factor * temp_c**power for power, factor in enumerate(self.per_wet_hour))

    def _hours_to_reach(self, index: float, temp_c: float) -> float:
        slope = self._slope(temp_c)
        return (math.log(index / (1 - index)) - self.intercept) / slope if slope > 0 else NEVER
