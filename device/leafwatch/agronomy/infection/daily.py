"""Models that score the weather a local day at a time. A day has 23 or 25 hours when the clocks change."""

from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, timezone
from itertools import accumulate, groupby

from pydantic import Field

from leafwatch.agronomy.copyable import Copyable
from leafwatch.agronomy.infection.machine import (
    HIGH_VALID_FOR,
    NEEDS_IN_WORDS,
    SHORT_GAP_H,
    Event,
    Explanation,
    Grade,
    InfectionKind,
    InfectionPeriod,
    Machine,
    Parameters,
)
from leafwatch.agronomy.local_time import DAY, next_local_hour
from leafwatch.agronomy.place import Place
from leafwatch.base.settings import Settings
from leafwatch.records.alert import Level
from leafwatch.records.hour import HOUR, Hour


class DailyParameters(Parameters):
    day_starts_at: int = Field(ge=0, le=23, description="The local hour at which the model's day begins.")


class Band(Settings):
    from_c: float = Field(description="The band reaches from this temperature up to the next band's.")
    hours: list[int] = Field(description="The hours that score 1, 2, 3 and 4.")


def severity_value(bands: Sequence[Band], hours: int, temp_c: float) -> int:
    """Bands leave no temperature between them; one without hours closes the table."""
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
    """Of the hourly means, so that one cold minute in a fine record cannot call off an infection."""
    return min((hour.air_temp_c for hour in day if hour.air_temp_c is not None), default=None)


class DailyMachine(Machine):
    """Gathers each day's hours. Says `unknown` during a gap, or while one leaves a low score in doubt."""

    def __init__(self, parameters: DailyParameters, place: Place) -> None:
        self._zone, self._words = place.zone, place.words
        self._day_starts_at = parameters.day_starts_at
        self._needs = " or ".join(NEEDS_IN_WORDS[need] for need in parameters.needs)
        self._day: list[Hour] = []
        self._last_start = self._last_hour_from = datetime.min.replace(tzinfo=timezone.utc)
        self._gap_h = 0
        self._in_doubt = False

    @abstractmethod
    def _is_recorded(self, hour: Hour) -> bool: ...

    @abstractmethod
    def _close_day(self, day: list[Hour]) -> Event | None: ...

    @abstractmethod
    def _recorded_level(self) -> Level: ...

    @abstractmethod
    def _explain(self) -> Explanation: ...

    def step(self, hour: Hour) -> Event | None:
        if not self._day:
            self._last_hour_from = next_local_hour(hour.start, self._day_starts_at, self._zone) - HOUR
        self._day.append(hour)
        self._last_start = hour.start
        self._gap_h = 0 if self._is_recorded(hour) else self._gap_h + 1
        if hour.start < self._last_hour_from:
            return None
        day, self._day = self._day, []
        return self._close_day(day)

    def level(self) -> Level:
        level = self._recorded_level()
        if level == "high":
            return "unknown" if self._gap_h > SHORT_GAP_H else level
        return "unknown" if self._gap_h or (self._in_doubt and level != "moderate") else level

    def explain(self) -> Explanation:
        explanation = self._explain()
        if self._gap_h:
            explanation.sentence = (
                f"No record of {self._needs} for {self._gap_h} h; before that, {explanation.sentence}"
            )
        elif self._in_doubt:
            explanation.sentence += "; gaps in the record may hide more"
        return explanation

    def _warn(
        self, start: datetime, headline: str = "infection is building, and a spray will soon be due"
    ) -> Event:
        return Event(start, "moderate", "moderate", headline, self.explain(), DAY)

    def _infect(
        self,
        start: datetime,
        grade: Grade,
        kind: InfectionKind | None = "spray-due",
        settled: datetime | None = None,
    ) -> Event:
        now = self._last_start + HOUR
        self.infection = InfectionPeriod(start, now, now, grade, kind, settled=settled)
        days = f"from {self._words.day(start)} to {self._words.day(self._last_start)}"
        headline = (
            f"infection has built up {days}, and a spray is due" if kind else f"infection weather {days}"
        )
        return Event(start, "high", "high", headline, self.explain(), HIGH_VALID_FOR)


class Doubt(Copyable):
    """The most that days with long gaps could have added to a sum. It is forgotten after a month."""

    def __init__(self) -> None:
        self._days: list[datetime] = []

    def most_hidden(self, day: list[Hour], unrecorded_h: int) -> int:
        self._days = [start for start in self._days if day[0].start - start < 30 * DAY]
        if unrecorded_h > SHORT_GAP_H:
            self._days.append(day[0].start)
        return 4 * len(self._days)

    def within(self, span: timedelta, day: list[Hour]) -> bool:
        return bool(self._days) and day[0].start - self._days[-1] < span
