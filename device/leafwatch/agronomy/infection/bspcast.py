"""BSPcast: each day's wetness gives a risk of pear brown spot, and three days' sum times a spray."""

from collections import deque
from datetime import datetime
from typing import Literal

from pydantic import Field

from leafwatch.agronomy.infection.daily import DailyMachine, DailyParameters, stretches, wet_hour_temps
from leafwatch.agronomy.infection.machine import (
    HIGH_VALID_FOR,
    Event,
    Explanation,
    Machine,
)
from leafwatch.agronomy.place import Place
from leafwatch.base.reason import Reason
from leafwatch.records.alert import Level
from leafwatch.records.hour import HOUR, Hour
from leafwatch.records.infection import GRADES

_DAYS = 3


class Bspcast(DailyParameters):
    method: Literal["bspcast"]
    factors: tuple[float, float, float, float, float, float] = Field(
        description="The logarithm of a day's severity: factors of 1, T, W, W·T, W² and T²·W."
    )
    most_severity: float = Field(gt=0, description="The severity that is a risk of 1.")
    warn_at: float = Field(gt=0, description="The sum of risks that gives an early warning.")
    graded_from: tuple[float, float, float] = Field(
        description="The sum at which a spray is due, and those of a moderate and a severe infection."
    )

    def risk(self, wet_h: int, temp_c: float) -> float:
        one, t, w, wt, ww, ttw = self.factors
        return (
            10 ** (one + t * temp_c + wet_h * (w + wt * temp_c + ww * wet_h + ttw * temp_c**2))
            / self.most_severity
        )

    def machine(self, place: Place) -> Machine:
        return BspcastMachine(self, place)


class BspcastMachine(DailyMachine):
    """Days that have called for a spray count toward no other."""

    def __init__(self, parameters: Bspcast, place: Place) -> None:
        super().__init__(parameters, place)
        self._bspcast = parameters
        self._risks: deque[tuple[datetime, float]] = deque(maxlen=_DAYS)
        self._sum = 0.0
        self._is_due = False

    def progress(self) -> float:
        return 1 if self._is_due else min(self._sum / self._bspcast.graded_from[0], 0.999)

    def level(self) -> Level:
        if self._is_due:
            return "high"
        return "moderate" if self._sum >= self._bspcast.warn_at else "low" if self._sum else "none"

    def _close_day(self, day: list[Hour]) -> Event | None:
        bspcast, before = self._bspcast, self.level()
        risk = max((bspcast.risk(*stretch) for stretch in stretches(wet_hour_temps(day))), default=0)
        self._risks.append((day[0].start, risk))
        self._sum = round(sum(risk for _, risk in self._risks), 3)
        start = next((start for start, risk in self._risks if risk), day[0].start)
        if reached := sum(self._sum >= threshold for threshold in bspcast.graded_from):
            self._is_due = True
            self._risks.clear()
            return self._call_for_spray(start, day[-1].start + HOUR, GRADES[reached - 1])
        self._is_due = self.infection is not None and day[-1].start < self.infection.time + HIGH_VALID_FOR / 2
        return self._warn(day[0].start) if self.level() == "moderate" != before else None

    def explain(self) -> Explanation:
        if self._is_due and self.infection and self._risks:
            reason = Reason("spray-due-since", day=self.infection.time)
        else:
            reason = Reason("bspcast-share", share_pct=int(100 * self._sum / self._bspcast.graded_from[0]))
        return Explanation([reason], {"three_day_risk": self._sum})
