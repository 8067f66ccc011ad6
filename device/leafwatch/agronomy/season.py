"""A block's past as the charts and the record show it: a few numbers an hour, infections and covers."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from datetime import datetime
from math import nan

from leafwatch.agronomy.block import Block, Step
from leafwatch.agronomy.cover import Protection
from leafwatch.agronomy.sensor_checks import Doubt
from leafwatch.agronomy.site import Site
from leafwatch.agronomy.wetness import Estimator
from leafwatch.base.times import EPOCH
from leafwatch.records.diary import EMPTY_DIARY, Diary
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import HOUR, Hour
from leafwatch.records.infection import Infection
from leafwatch.records.outlook import Outlook

# An hour's row has these, and then each disease's progress. As `Hour`s, a year would take megabytes.
# Its start is in hours since 1970, which 32 bits hold to the quarter.
_WEATHER = ("start_h", "air_temp_c", "rh_pct", "rain_mm", "wet", "measured_wet")


@dataclass(frozen=True)
class Season:
    """The hours are in order and may have gaps. A value that is not known is NaN."""

    site: Site
    rows: Sequence[float]  # one after another
    infections: Sequence[Infection]
    covers: Mapping[str, Sequence[Protection]]
    forecast_from: datetime | None = None  # the hours after this are expected ones
    expected: Sequence[Infection] = ()

    def weather(self, name: str) -> Sequence[float]:
        return self.rows[_WEATHER.index(name) :: self._width]

    def progress(self, disease: str) -> Sequence[float]:
        names = [each.name for each in self.site.diseases]
        return self.rows[len(_WEATHER) + names.index(disease) :: self._width]

    def since(self, start: datetime) -> "Season":
        """The forecast takes half of the width at most."""
        ahead = self.forecast_from
        last = self._position(ahead + max(ahead - start, HOUR)) if ahead else None
        return replace(self, rows=self.rows[self._position(start) : last])

    def _position(self, time: datetime) -> int:
        return self._width * bisect_left(self.weather("start_h"), (time - EPOCH) / HOUR)

    @property
    def _width(self) -> int:
        return len(_WEATHER) + len(self.site.diseases)


class TracedBlock(Block):
    """A block that remembers its season."""

    def __init__(self, site: Site, estimator: Estimator | None = None, diary: Diary = EMPTY_DIARY) -> None:
        super().__init__(site, estimator, diary)
        self._rows = array("f")

    def season(self, now: datetime | None, outlook: Outlook | None) -> Season:
        """It shares nothing that changes, so another thread may read it."""
        covers = {each.name: [*map(copy, self.protections(each))] for each in self.site.diseases}
        rows = copy(self._rows)
        past = Season(self.site, rows, self.infections(now), covers)
        if not (rows and outlook and outlook.hours):
            return past
        for hour, *progress in zip(outlook.hours, *outlook.progress.values(), strict=True):
            rows.fromlist(_row(hour, progress))
        return replace(past, forecast_from=outlook.hours[0].start, expected=outlook.infections)

    def _step(self, hour: Hour, doubt: Doubt | None) -> Step:
        end, step = self._tracker.end, super()._step(hour, doubt)
        if self._tracker.end is not end and (self._rows or hour.is_recorded):
            self._rows.fromlist(_row(hour, self._tracker.progress().values()))
        return step


def trace_season(site: Site, diary: Diary, hours: Sequence[Hour], forecasts: Sequence[Forecast]) -> Season:
    """Steps a block over judged `hours`, and on over the forecast that stands at their end."""
    block = TracedBlock(site, None, diary)
    for hour in hours:
        block.restore(hour)
    return block.season(None, block.outlook(forecasts, hours[-1].start + HOUR) if hours else None)


def _row(hour: Hour, progress: Iterable[float | None]) -> list[float]:
    measured = hour.wet and hour.wetness_source == "measured"
    row = (
        (hour.start - EPOCH) / HOUR,
        hour.air_temp_c,
        hour.rh_pct,
        hour.rain_mm,
        hour.wet,
        measured,
        *progress,
    )
    return [nan if value is None else value for value in row]
