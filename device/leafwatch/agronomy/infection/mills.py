"""A table of wet hours by temperature, such as Mills's for apple scab or Spotts's for black rot."""

import math
from itertools import pairwise
from typing import Literal

from pydantic import Field, field_validator

from leafwatch.agronomy.infection.ascospores import Ascospores, ScabMachine
from leafwatch.agronomy.infection.machine import Machine
from leafwatch.agronomy.infection.magarey import MagareyCurve
from leafwatch.agronomy.infection.wet_period import NEVER, WetPeriodParameters, interpolate
from leafwatch.agronomy.place import Place


class Mills(WetPeriodParameters):
    method: Literal["mills"]
    table: list[tuple[float, int]] = Field(min_length=2, description="Pairs of °C and the wet hours needed.")
    beyond_table: MagareyCurve | None = Field(None, description="The curve that holds where the table ends.")
    untested_c: tuple[float, float] | None = Field(
        None, description="Beyond the table but within this range, a long wetting is of unknown risk."
    )
    ascospores: Ascospores | None = Field(None, description="How apple scab's spores ripen and are released.")
    symptom_days: list[tuple[float, float]] = Field(
        [], description="Pairs of °C and the days until symptoms."
    )

    @field_validator("table")
    @classmethod
    def _rises(cls, table: list[tuple[float, int]]) -> list[tuple[float, int]]:
        if any(a >= b for (a, _), (b, _) in pairwise(table)) or any(hours < 1 for _, hours in table):
            raise ValueError("list the temperatures from cold to warm, each with at least 1 hour")
        return table

    def hours_needed(self, temp_c: float) -> float:
        """Between two entries, it takes the nearest whole hour on their line, and in a tie the fewer."""
        hours = math.ceil(round(interpolate(self.table, temp_c), 6) - 0.5)
        if self._covers(temp_c):
            return hours
        return max(hours, self.beyond_table.hours_needed(temp_c)) if self.beyond_table else NEVER

    def is_untested(self, wet_h: int, temp_c: float) -> bool:
        if self.untested_c is None or self._covers(temp_c):
            return False
        return self.untested_c[0] < temp_c < self.untested_c[1] and wet_h >= interpolate(self.table, temp_c)

    def days_to_symptoms(self, temp_c: float) -> float:
        return interpolate(self.symptom_days, temp_c) if self.symptom_days else 0

    def machine(self, place: Place) -> Machine:
        return ScabMachine(self, self.ascospores, place) if self.ascospores else super().machine(place)

    def _covers(self, temp_c: float) -> bool:
        return self.table[0][0] <= temp_c <= self.table[-1][0]
