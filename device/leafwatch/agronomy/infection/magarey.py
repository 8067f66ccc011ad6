"""Magarey's generic model: wet hours from a pathogen's three cardinal temperatures."""

from typing import Literal

from pydantic import Field, model_validator

from leafwatch.agronomy.infection.wet_period import NEVER, WetPeriodParameters


class MagareyCurve(WetPeriodParameters):
    temp_min_c: float = Field(ge=-10, description="No infection at or below this temperature.")
    temp_opt_c: float = Field(description="Infection is quickest at this temperature.")
    temp_max_c: float = Field(le=50, description="No infection at or above this temperature.")
    wet_min_h: float = Field(ge=0.1, description="Wet hours needed at the optimum.")
    wet_max_h: float | None = Field(
        None, description="The most wet hours ever needed; 3.8 + 3 × wet_min_h when it is not known."
    )

    @model_validator(mode="after")
    def _in_order(self) -> "MagareyCurve":
        if not self.temp_min_c < self.temp_opt_c < self.temp_max_c:
            raise ValueError("temp_min_c, temp_opt_c and temp_max_c must rise in that order")
        if self.wet_max_h is not None and self.wet_max_h < self.wet_min_h:
            raise ValueError("wet_max_h must be at least wet_min_h")
        return self

    def hours_needed(self, temp_c: float) -> float:
        low, best, high = self.temp_min_c, self.temp_opt_c, self.temp_max_c
        if not low < temp_c < high:
            return NEVER
        shape = (best - low) / (high - best)
        response: float = (high - temp_c) / (high - best) * ((temp_c - low) / (best - low)) ** shape
        most = self.wet_max_h or 3.8 + 3 * self.wet_min_h
        # Records come in whole hours: 2.001 h, just off the optimum, must not turn into 3.
        return most if response * most <= self.wet_min_h else round(self.wet_min_h / response, 2)


class Magarey(MagareyCurve):
    method: Literal["magarey"]
