"""From what a clock showed to UTC."""

import re
from bisect import bisect_right
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafwatch.base.errors import InputError
from leafwatch.base.times import EPOCH, named_zone

HOUR_S, DAY_S = 3600, 86_400

_OFFSET = re.compile(r"(?:utc|gmt|z)|(?:utc|gmt)?\s*([-+])(\d\d?)(?::?([0-5]\d))?")

Seconds = NDArray[np.int64]


def parse_offset(text: str) -> int:
    """Seconds east of UTC, from Z, +0100, GMT-07:00 and the like."""
    match = _OFFSET.fullmatch(text.strip().lower())
    if not match or int(match[2] or 0) > 14:
        raise ValueError(text)
    return (int(match[2] or 0) * 3600 + int(match[3] or 0) * 60) * (-1 if match[1] == "-" else 1)


def read_zone(text: str) -> tzinfo:
    """A zone's name in any letter case, or an offset."""
    with suppress(ValueError):
        return fixed_zone(parse_offset(text))
    try:
        return named_zone(text)
    except ValueError as error:
        raise InputError(f"{error} An offset such as UTC+01:00 will also do.") from None


def fixed_zone(offset_s: float) -> tzinfo:
    return timezone(timedelta(seconds=offset_s))


def utc_time(seconds: float) -> datetime:
    return EPOCH + timedelta(seconds=seconds)


def wall_to_utc(wall_s: Seconds, zone: tzinfo) -> tuple[Seconds, NDArray[np.bool_]]:
    """Also marks the times that the zone skips in spring. In autumn, the second pass is the later hour."""

    def offset(seconds: int, fold: int = 0) -> int:
        shift = utc_time(seconds).replace(tzinfo=zone, fold=fold).utcoffset()
        return int(shift.total_seconds()) if shift else 0

    day_of_row = (wall_s // DAY_S).astype(np.int32)
    first_day = int(day_of_row.min())
    day_of_row -= first_day
    at_start, at_end = np.zeros((2, day_of_row.max() + 1), np.int32)
    for day in np.flatnonzero(np.bincount(day_of_row)).tolist():
        at_start[day], at_end[day] = (
            offset((first_day + day) * DAY_S),
            offset((first_day + day + 1) * DAY_S, 1),
        )
    offsets = at_start[day_of_row]
    skipped = np.zeros(len(wall_s), bool)
    rows = np.flatnonzero((at_start != at_end)[day_of_row])
    newest_first = len(wall_s) > 1 and wall_s[0] > wall_s[-1]
    reached: dict[int, int] = {}
    for row in rows[::-1] if newest_first else rows:
        wall = int(wall_s[row])
        first, second = offset(wall), offset(wall, 1)
        offsets[row], skipped[row] = first, first < second
        if first > second and wall <= reached.setdefault(wall // DAY_S, wall - 1):
            offsets[row] = second
        elif first > second:
            reached[wall // DAY_S] = wall
    return wall_s - offsets, skipped


class WrittenZone(tzinfo):
    """The zone of a file whose stamps carry their offsets, which change with daylight saving."""

    def __init__(self, changes_utc_s: list[int], offsets_s: list[int]) -> None:
        self._changes_utc_s, self._offsets_s = changes_utc_s, offsets_s

    def __reduce__(self) -> tuple[type, tuple[list[int], list[int]]]:
        return type(self), (self._changes_utc_s, self._offsets_s)

    def __str__(self) -> str:
        return "the file's own offsets"

    def _period(self, utc_s: float) -> int:
        return bisect_right(self._changes_utc_s, utc_s)

    def fromutc(self, dt: datetime) -> datetime:
        utc_s = dt.replace(tzinfo=timezone.utc).timestamp()
        period = self._period(utc_s)
        offset = self._offsets_s[period]
        went_back_s = self._offsets_s[period - 1] - offset
        is_repeat = period > 0 and utc_s - self._changes_utc_s[period - 1] < went_back_s
        return (dt + timedelta(seconds=offset)).replace(fold=int(is_repeat))

    def utcoffset(self, dt: datetime | None) -> timedelta:
        wall_s = dt.replace(tzinfo=timezone.utc).timestamp() if dt else 0
        ahead_s = min(self._offsets_s) if dt and dt.fold else max(self._offsets_s)
        return timedelta(seconds=self._offsets_s[self._period(wall_s - ahead_s)])

    def dst(self, dt: datetime | None) -> timedelta:
        return self.utcoffset(dt) - timedelta(seconds=min(self._offsets_s))

    def tzname(self, dt: datetime | None) -> str:
        return str(timezone(self.utcoffset(dt)))


def standard_zone(zone: tzinfo, wall_s: int) -> tzinfo:
    """The zone as it is that year without daylight saving."""
    year = utc_time(wall_s).year
    return timezone(min(datetime(year, month, 1, tzinfo=zone).utcoffset() or timedelta() for month in (1, 7)))


def written_zone(utc_s: Seconds, offsets_s: NDArray[np.integer[Any]]) -> tzinfo:
    edges = np.flatnonzero(np.diff(offsets_s))
    telling = np.concatenate([[0, len(utc_s) - 1], edges, edges + 1])
    utc_s, offsets_s = utc_s[telling], offsets_s[telling]
    order = np.argsort(utc_s, kind="stable")
    utc_s, offsets_s = utc_s[order], offsets_s[order]
    changes = np.flatnonzero(np.diff(offsets_s)) + 1
    if not len(changes):
        return fixed_zone(int(offsets_s[0]))
    return WrittenZone(utc_s[changes].tolist(), offsets_s[[0, *changes]].tolist())
