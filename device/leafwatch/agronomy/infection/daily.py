"""Models that score the weather a local day at a time. A day has 23 or 25 hours when the clocks change."""

from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import accumulate, groupby

from pydantic import Field

from leafwatch.agronomy.infection.machine import (
    SHORT_GAP_H,
    Event,
    InfectionPeriod,
    Machine,
    Parameters,
)
from leafwatch.agronomy.place import Place
from leafwatch.base.reason import Reason
from leafwatch.base.settings import Settings
from leafwatch.base.times import DAY, EPOCH, next_local_hour
from leafwatch.records.hour import HOUR, Hour
from leafwatch.records.infection import Grade


class DailyParameters(Parameters):
    day_starts_at: int = Field(ge=0, le=23, description="The local hour at which the model's day begins.")


class Band(Settings):
    from_c: float = Field(description="The band reaches from this temperature up to the next band's.")
    hours: list[int] = Field(description="The hours that score 1, 2, 3 and 4.")


def severity_value(bands: Sequence[Band], hours: int, temp_c: float) -> int:
    """A day's value. The bands leave no temperature between them, and one without hours closes the table."""
    reached = [band for band in bands if band.from_c <= temp_c]
    return bisect_right(max(reached, key=lambda band: band.from_c).hours, hours) if reached else 0


def stretches(temps: Sequence[float | None], shortest_h: int = 1) -> Iterator[tuple[int, float]]:
    """The length and mean temperature of every stretch of these hours, so that cold ones hide no mild ones.

    An hour without a temperature takes the mean of the others.
    """
    known = [temp_c for temp_c in temps if temp_c is not None]
    if not known or len(temps) < shortest_h:
        return
    mean_c = sum(known) / len(known)
    sums = [0, *accumulate(mean_c if temp_c is None else temp_c for temp_c in temps)]
    for hours in range(shortest_h, len(sums)):
        for first in range(len(sums) - hours):
            yield hours, (sums[first + hours] - sums[first]) / hours


def best_severity_value(bands: Sequence[Band], temps: Sequence[float | None], decimals: int) -> int:
    """The value of the stretch that scores most."""
    in_order = sorted(bands, key=lambda band: band.from_c)
    edges = [band.from_c - 0.5 / 10**decimals for band in in_order]
    steps = [[], *(band.hours for band in in_order)]
    shortest_h = min((hours for band in bands for hours in band.hours), default=1)
    values = (
        bisect_right(steps[bisect_right(edges, temp_c)], hours)
        for hours, temp_c in stretches(temps, max(shortest_h, 1))
    )
    return max(values, default=0)


def bridge_gaps(flags: list[bool | None]) -> list[bool | None]:
    """A short gap with no False beside it becomes True. A day's edge counts as True: a spell may cross it."""
    if None not in flags:
        return flags
    runs = [(flag, len(list(run))) for flag, run in groupby(flags)]
    bridged: list[bool | None] = []
    for at, (flag, length) in enumerate(runs):
        around = {flag for flag, _ in runs[max(at - 1, 0) : at + 2]}
        bridged += [
            True if around == {True, None} and flag is None and length <= SHORT_GAP_H else flag
        ] * length
    return bridged


def wet_hour_temps(day: list[Hour]) -> list[float | None]:
    flags = bridge_gaps([hour.wet for hour in day])
    return [hour.air_temp_c for hour, is_wet in zip(day, flags, strict=True) if is_wet]


def lowest_temp_c(day: list[Hour]) -> float | None:
    """The lowest hourly mean, so that one cold minute in a fine record cannot call off an infection."""
    return min((hour.air_temp_c for hour in day if hour.air_temp_c is not None), default=None)


class DailyMachine(Machine):
    """Gathers each day's hours for `_close_day`."""

    def __init__(self, parameters: DailyParameters, place: Place) -> None:
        self._zone, self._day_starts_at = place.zone, parameters.day_starts_at
        self._day: list[Hour] = []
        self._last_hour_from = EPOCH

    @abstractmethod
    def _close_day(self, day: list[Hour]) -> Event | None: ...

    def step(self, hour: Hour) -> Event | None:
        if not self._day:
            self._last_hour_from = next_local_hour(hour.start, self._day_starts_at, self._zone) - HOUR
        self._day.append(hour)
        if hour.start < self._last_hour_from:
            return None
        day, self._day = self._day, []
        return self._close_day(day)

    def _warn(self, start: datetime, headline: Reason | None = None) -> Event:
        return Event(
            start, "moderate", "moderate", headline or Reason("infection-building"), self.explain(), DAY
        )

    def _call_for_spray(self, start: datetime, now: datetime, grade: Grade) -> Event:
        return self.infect(InfectionPeriod(start, now, now, grade, "spray-due"))
