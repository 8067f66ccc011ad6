"""Models that score the weather a local day at a time. A day has 23 or 25 hours when the clocks change."""

from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Sequence
from datetime import datetime, time, timedelta, timezone, tzinfo
from itertools import groupby

from pydantic import Field

from leafwatch.agronomy.infection.machine import (
    DAY,
    HIGH_VALID_FOR,
    NEEDS_IN_WORDS,
    SHORT_GAP_H,
    Event,
    Explanation,
    Machine,
    Parameters,
)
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
    reached = [band for band in bands if band.from_c <= round(temp_c, 6)]
    return bisect_right(max(reached, key=lambda band: band.from_c).hours, hours) if reached else 0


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


def lowest_temp_c(day: list[Hour]) -> float | None:
    """Of the hourly means, so that one cold minute in a fine record cannot call off an infection."""
    return min((hour.air_temp_c for hour in day if hour.air_temp_c is not None), default=None)


def next_local_hour(after: datetime, hour: int, zone: tzinfo) -> datetime:
    """The first moment later than `after` at which the local clock shows `hour`, in UTC."""
    today = after.astimezone(zone).date()
    moment = datetime.combine(today, time(hour), zone).astimezone(timezone.utc)
    if moment > after:
        return moment
    return datetime.combine(today + DAY, time(hour), zone).astimezone(timezone.utc)


class DailyMachine(Machine):
    """Gathers each day's hours. Says `unknown` during a gap, or while one leaves a low score in doubt."""

    def __init__(self, parameters: DailyParameters, zone: tzinfo) -> None:
        self._zone = zone
        self._day_starts_at = parameters.day_starts_at
        self._needs = " or ".join(NEEDS_IN_WORDS[need] for need in parameters.needs)
        self._day: list[Hour] = []
        self._last_hour_from = datetime.min.replace(tzinfo=timezone.utc)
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

    def _event(self, start: datetime, level: Level, headline: str) -> Event:
        valid_for = HIGH_VALID_FOR if level == "high" else DAY
        return Event(start, level, level, headline, self.explain(), valid_for)


class Doubt:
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
