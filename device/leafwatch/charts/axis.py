"""The time axis that all panels share: hours gathered into columns, and the dates to label."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from itertools import pairwise

from leafwatch.agronomy.season import Season
from leafwatch.base.times import EPOCH
from leafwatch.records.hour import HOUR
from leafwatch.text.wording import Wording

MOST_COLUMNS = 400
CLOCK_TIMES_UP_TO_H = 100
PHONE_WIDTH_LETTERS = 42


class TimeAxis:
    def __init__(self, season: Season, words: Wording) -> None:
        starts_h = season.weather("start_h")
        self.words = words
        self.zone = words.zone
        self.start = EPOCH + starts_h[0] * HOUR
        self.forecast_from = season.forecast_from and max(season.forecast_from, self.start)
        offsets = [int(start_h - starts_h[0]) for start_h in starts_h]
        span_h = offsets[-1] + 1
        least_h = span_h / MOST_COLUMNS
        # Beyond a few hours a column takes whole days, or day and night would beat against it.
        self.column_h = next((each for each in (1, 3, 6) if each >= least_h), 24 * math.ceil(least_h / 24))
        self.columns = math.ceil(span_h / self.column_h)
        self.end = self.start + self.columns * self.column_h * HOUR
        edges = [bisect_left(offsets, column * self.column_h) for column in range(self.columns + 1)]
        self._slices = [slice(*pair) for pair in pairwise(edges)]
        self.labels = [(self.percent(moment), text) for moment, text in self._labels()]

    @property
    def column_name(self) -> str:
        days, hours = divmod(self.column_h, 24)
        if days:
            return self.words.text("day") if days == 1 else self.words.text("{days} days", days=days)
        return self.words.text("hour") if hours == 1 else self.words.text("{hours} hours", hours=hours)

    def gather(self, values: Sequence[float]) -> list[list[float]]:
        """Each column's known values, from one value an hour."""
        return [[value for value in values[column] if not math.isnan(value)] for column in self._slices]

    def percent(self, moment: datetime) -> float:
        return round(100 * ((moment - self.start) / (self.end - self.start)), 2)

    def _labels(self) -> Iterator[tuple[datetime, str]]:
        if self.end - self.start <= CLOCK_TIMES_UP_TO_H * HOUR:
            moments = (self.start + offset * HOUR for offset in range(self.columns))
            local = (moment.astimezone(self.zone) for moment in moments)
            step = 12 if self.columns > 50 else 6 if self.columns > 7 else 1
            for moment in local:
                if moment.hour % step == 0:
                    yield moment, self.words.clock(moment) if moment.hour else self.words.short(moment, "EEE")
            return
        first, last = self.start.astimezone(self.zone).date(), self.end.astimezone(self.zone).date()
        days = [first + timedelta(days=offset) for offset in range((last - first).days + 1)]
        for day, text in _thinned(days, self.words):
            if self.start <= (midnight := datetime.combine(day, time(), self.zone)) < self.end:
                yield midnight, text


def _thinned(days: list[date], words: Wording) -> list[tuple[date, str]]:
    if len(days) > 3 * 365:
        labels = [(day, str(day.year)) for day in days if (day.month, day.day) == (1, 1)]
    elif len(days) > 90:
        spelling = "MMM ’yy" if len(days) > 370 else "MMM"
        labels = [(day, words.short(day, spelling)) for day in days if day.day == 1]
    elif len(days) > 9:
        labels = [(day, words.day(datetime.combine(day, time(), words.zone))) for day in days[1:]]
    else:
        labels = [(day, words.short(day, "EEE")) for day in days]
    widest = max((len(text) for _, text in labels), default=0)
    return labels[:: math.ceil(len(labels) * (widest + 1.5) / PHONE_WIDTH_LETTERS) or 1]
