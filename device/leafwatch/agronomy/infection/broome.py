"""Grey mould on grape: Magarey's curves for flowers and for berries, graded by Broome's index."""

from typing import Literal

from pydantic import Field, JsonValue

from leafwatch.agronomy.growth import Growth
from leafwatch.agronomy.infection.machine import Machine
from leafwatch.agronomy.infection.magarey import MagareyCurve
from leafwatch.agronomy.infection.wet_period import NEVER, Thresholds, WetPeriodMachine, by_tenths
from leafwatch.agronomy.place import Place


class Broome(MagareyCurve):
    """The curve that these parameters inherit is that of the berries."""

    method: Literal["broome"]
    flowers: MagareyCurve = Field(description="The curve that holds in bloom.")
    intercept: float = Field(lt=0, description="The index before any wet hour.")
    per_wet_hour: list[float] = Field(description="What a wet hour adds to it: factors of 1, T, T².")
    fitted_c: tuple[float, float] = Field(description="Temperatures beyond these count as these.")
    graded_from: tuple[float, float] = Field(description="The index of a moderate and of a severe infection.")

    def index(self, wet_h: float, temp_c: float) -> float:
        temp_c = min(max(temp_c, self.fitted_c[0]), self.fitted_c[1])
        return self.intercept + wet_h * sum(
            factor * temp_c**power for power, factor in enumerate(self.per_wet_hour)
        )

    def hours_to_grade(self, temp_c: float) -> tuple[float, float]:
        slope = self.index(1, temp_c) - self.intercept
        moderate, severe = (
            (index - self.intercept) / slope if slope > 0 else NEVER for index in self.graded_from
        )
        return moderate, severe

    def thresholds_in_bloom(self, temp_c: float) -> Thresholds:
        berries = self.thresholds(temp_c)
        return berries._replace(
            warning=min(berries.warning, self.flowers.hours_to_warn(temp_c)),
            infection=min(berries.infection, self.flowers.hours_needed(temp_c)),
        )

    def evidence(self, wet_h: int, temp_c: float) -> dict[str, JsonValue]:
        return {"index": round(self.index(wet_h, temp_c), 2)}

    def machine(self, place: Place) -> Machine:
        return BroomeMachine(self, place)


class BroomeMachine(WetPeriodMachine):
    def __init__(self, parameters: Broome, place: Place) -> None:
        super().__init__(parameters, place)
        self._for_berries = self._thresholds
        self._thresholds = self._in_bloom = by_tenths(parameters.thresholds_in_bloom)

    def begin_day(self, growth: Growth) -> None:
        self._thresholds = self._in_bloom if "bloom" in growth.possible else self._for_berries
