"""Grey mould on grape: Magarey's curves for flowers and for berries, graded by Broome's index."""

from typing import Literal

from pydantic import Field, JsonValue

from leafwatch.agronomy.growth import Growth
from leafwatch.agronomy.infection.machine import Machine
from leafwatch.agronomy.infection.magarey import MagareyCurve
from leafwatch.agronomy.infection.wet_period import NEVER, Thresholds, WetPeriodMachine
from leafwatch.agronomy.place import Place


class Broome(MagareyCurve):
    """Its own curve is that of the berries."""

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

    def evidence(self, wet_h: int, temp_c: float) -> dict[str, JsonValue]:
        return {"index": round(self.index(wet_h, temp_c), 2)}

    def machine(self, place: Place) -> Machine:
        return BroomeMachine(self, place)


class BroomeMachine(WetPeriodMachine):
    def __init__(self, parameters: Broome, place: Place) -> None:
        super().__init__(parameters, place)
        self._flowers = parameters.flowers
        self._may_flower = True

    def begin_day(self, growth: Growth) -> None:
        if self._may_flower != ("bloom" in growth.possible):
            self._may_flower = not self._may_flower
            self._known_thresholds.clear()

    def _thresholds(self, temp_c: float) -> Thresholds:
        berries = super()._thresholds(temp_c)
        if not self._may_flower:
            return berries
        return berries._replace(
            warning=min(berries.warning, self._flowers.hours_to_warn(temp_c)),
            infection=min(berries.infection, self._flowers.hours_needed(temp_c)),
        )
