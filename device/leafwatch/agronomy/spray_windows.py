"""When the forecast leaves time to spray."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from itertools import groupby

from leafwatch.records.hour import HOUR, Hour

SPRAYING_HOURS = range(6, 21)
MOST_WIND_MS = 5
SHORTEST_WINDOW_H = 2  # to spray, and for the spray to dry

Window = tuple[datetime, datetime]


@dataclass(frozen=True)
class SprayWindows:
    ahead: Sequence[Hour]
    zone: tzinfo
    now: datetime

    def before(self, deadline: datetime) -> list[Window]:
        """The dry, calm spells of daytime between now and the deadline."""
        hours = [hour for hour in self.ahead if self.now < hour.start + HOUR <= deadline]
        spells = [list(run) for can_spray, run in groupby(hours, self._can_spray) if can_spray]
        return [(run[0].start, run[-1].start + HOUR) for run in spells if len(run) >= SHORTEST_WINDOW_H]

    def next_wet(self, after: datetime, latest: datetime) -> datetime:
        """A protectant belongs on the leaf before it gets wet, or else before the infection is complete."""
        start = next((hour.start for hour in self.ahead if hour.wet and hour.start + HOUR > after), latest)
        return min(start, latest) if start > self.now else latest

    def _can_spray(self, hour: Hour) -> bool:
        is_day = hour.start.astimezone(self.zone).hour in SPRAYING_HOURS
        return is_day and hour.wet is False and (hour.wind_ms or 0) <= MOST_WIND_MS
