"""The revised Mills table: wet hours by temperature."""

import math
from itertools import pairwise
from typing import Literal

from pydantic import Field, field_validator

from leafwatch.agronomy.infection.wet_period import NEVER, WetPeriodParameters


class Mills(WetPeriodParameters):
    method: Literal["mills"]
    table: list[tuple[float, int]] = Field(min_length=2, description="Pairs of °C and the wet hours needed.")

    @field_validator("table")
    @classmethod
    def _rises(cls, table: list[tuple[float, int]]) -> list[tuple[float, int]]:
        if any(a >= b for (a, _), (b, _) in pairwise(table)) or any(hours < 1 for _, hours in table):
            raise ValueError("list the temperatures from cold to warm, each with at least 1 hour")
        return table

    def hours_needed(self, temp_c: float) -> float:
        """Between two entries, the nearest whole hour on the line that joins them; a tie takes the fewer."""
        for (cold_c, cold_h), (warm_c, warm_h) in pairwise(self.table):
            if cold_c <= temp_c <= warm_c:
                hours = cold_h + (warm_h - cold_h) * (temp_c - cold_c) / (warm_c - cold_c)
                return math.ceil(round(hours, 6) - 0.5)
        return NEVER
