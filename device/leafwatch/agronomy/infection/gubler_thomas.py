"""The Gubler-Thomas index of grape powdery mildew, from 0 to 100, which needs temperature alone."""

from datetime import datetime
from itertools import groupby
from typing import ClassVar, Literal

from pydantic import Field

from leafwatch.agronomy.infection.daily import DailyMachine, DailyParameters, bridge_gaps
from leafwatch.agronomy.infection.machine import SHORT_GAP_H, Event, Explanation, Machine
from leafwatch.agronomy.place import Place
from leafwatch.base.reason import Reason
from leafwatch.records.alert import Level
from leafwatch.records.hour import HOUR, Hour


class GublerThomas(DailyParameters):
    accumulates: ClassVar[bool] = True
    needs: ClassVar[tuple[str, ...]] = ("air_temp_c",)
    favoured_by_dew: ClassVar[bool] = False

    method: Literal["gubler-thomas"]
    favourable_c: tuple[float, float] = Field(description="The range of a favourable hour's mean.")
    favourable_h: int = Field(ge=1, le=24, description="This many such hours in a row qualify a day.")
    heat_c: float = Field(description="A day is hot when an hour's mean reaches this.")
    gain: int = Field(ge=1, description="What a qualifying day adds.")
    loss: int = Field(ge=1, description="What another day, or heat on a qualifying one, takes off.")
    moderate_from: int = Field(ge=1, le=100, description="The index at which risk is moderate.")
    high_from: int = Field(
        ge=1, le=100, description="The index at which risk is high, and the epidemic starts."
    )
    severe_from: int = Field(ge=1, le=100, description="The index at which infection is graded severe.")
    interval_days: tuple[int, int, int] = Field(description="Between sprays, at low, moderate and high risk.")

    def machine(self, place: Place) -> Machine:
        return GublerThomasMachine(self, place)


class GublerThomasMachine(DailyMachine):
    """While the index is high, a spray falls due one interval after the last spray or alert."""

    def __init__(self, parameters: GublerThomas, place: Place) -> None:
        super().__init__(parameters, place)
        self._rules = parameters
        self._has_started = False
        self._index = self._run_h = 0
        self.spray()
        self._days_to_wait = 0

    def spray(self) -> None:
        """The index tells how well the fungus can grow, which a spray does not change."""
        self._period_start: datetime | None = None
        self._has_warned = False
        self._days_to_wait = self._rules.interval_days[-1]

    def spray_interval_days(self) -> int | None:
        low, moderate, high = self._rules.interval_days
        by_level = {"moderate": moderate, "high": high}
        return by_level.get(self.level(), low) if self._has_started and self._index else None

    def progress(self) -> float:
        return min(self._index / self._rules.high_from, 1)

    def level(self) -> Level:
        if self._index >= self._rules.high_from:
            return "high"
        return "moderate" if self._index >= self._rules.moderate_from else "low" if self._index else "none"

    def _close_day(self, day: list[Hour]) -> Event | None:
        rules = self._rules
        low, high = rules.favourable_c
        flags = bridge_gaps(
            [None if hour.air_temp_c is None else low <= round(hour.air_temp_c, 1) <= high for hour in day]
        )
        self._run_h = max((len(list(run)) for flag, run in groupby(flags) if flag), default=0)
        self._days_to_wait -= 1
        qualifies = self._run_h >= rules.favourable_h
        # A day that was not seen is no evidence that the fungus has slowed.
        if not qualifies and flags.count(None) > SHORT_GAP_H:
            return None
        self._index = self._next_index(qualifies, day)
        self._has_started |= self._index >= rules.high_from
        level = self.level()
        if level in ("none", "low"):
            self._period_start, self._has_warned = None, False
            return None
        start = self._period_start = self._period_start or day[0].start
        if level == "high" and self._days_to_wait <= 0:
            self._period_start, self._has_warned = None, True
            self._days_to_wait = rules.interval_days[-1]
            return self._call_for_spray(
                start, day[-1].start + HOUR, "severe" if self._index >= rules.severe_from else "moderate"
            )
        if self._has_warned or self._days_to_wait > 1:
            return None
        self._has_warned = True
        return self._warn(start)

    def _next_index(self, qualifies: bool, day: list[Hour]) -> int:
        rules = self._rules
        if not qualifies:
            return max(self._index - rules.loss, 0) if self._has_started else 0
        hottest_c = max(hour.air_temp_c or 0 for hour in day)
        is_checked = self._has_started and hottest_c >= rules.heat_c
        return min(self._index + rules.gain - (rules.loss if is_checked else 0), 100)

    def explain(self) -> Explanation:
        low_c, high_c = map(round, self._rules.favourable_c)
        reasons = [Reason("powdery-mildew-index", index=self._index, low_c=low_c, high_c=high_c)]
        if days := self.spray_interval_days():
            reasons.append(Reason("spray-interval", count=days))
        return Explanation(
            reasons, {"index": self._index, "favourable_hours": self._run_h, "spray_interval_days": days}
        )
