"""A model's weather inputs in a user's units. The model itself takes metric ones."""

from typing import Any

from leafwatch.base.quantities import Units
from leafwatch.inference.prediction.limits import Limits
from leafwatch.inference.prediction.manifest import Input
from leafwatch.text.wording import Wording


class InputUnit:
    """Only what a node measures is converted: any other °C may be a difference or a sum."""

    def __init__(self, wanted: Input, units: Units) -> None:
        words = Wording(units=units if wanted.quantity else "metric")
        self._offset = words.convert(0, wanted.unit)
        self._factor = words.convert(1, wanted.unit) - self._offset
        self._converts = words.unit(wanted.unit) != wanted.unit
        shown = {
            "unit": words.unit(wanted.unit),
            "low": self.show(wanted.low),
            "high": self.show(wanted.high),
        }
        self.shown = wanted.model_copy(update=shown)

    def show(self, value: Any) -> Any:
        return value * self._factor + self._offset if self._converts and value is not None else value

    def show_limits(self, limits: Limits) -> Limits:
        return (
            Limits(*(round(self.show(each), 2) for each in (limits.lowest, limits.highest)))
            if self._converts
            else limits
        )

    def to_metric(self, shown: float) -> float:
        return (shown - self._offset) / self._factor
