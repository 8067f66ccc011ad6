"""From what a clock showed to UTC."""

import io
import re
import struct
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from leafwatch.base.errors import InputError
from leafwatch.base.times import EPOCH, named_zone

HOUR_S, DAY_S = 3600, 86_400
_LONG_AGO_S = -(2**35)
_OFFSET = re.compile(r"(?:utc|gmt|z)|(?:utc|gmt)?\s*([-+])(\d\d?)(?::?([0-5]\d))?")

Seconds = NDArray[np.int64]


def parse_offset(text: str) -> int | None:
    """Seconds east of UTC, from Z, +0100, GMT-07:00 and the like."""
    match = _OFFSET.fullmatch(text.strip().lower())
    if not match or int(match[2] or 0) > 14:
        return None
    return (int(match[2] or 0) * 3600 + int(match[3] or 0) * 60) * (-1 if match[1] == "-" else 1)


def read_zone(text: str) -> tzinfo:
    """A zone's name in any letter case, or an offset."""
    try:
        return named_zone(text) if (offset_s := parse_offset(text)) is None else fixed_zone(offset_s)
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

    starts = run_starts(wall_s // DAY_S)
    days, run_lengths = (wall_s[starts] // DAY_S).tolist(), np.diff(starts, append=len(wall_s))
    offsets = {day: (offset(day * DAY_S), offset((day + 1) * DAY_S, 1)) for day in set(days)}
    at_start, at_end = np.repeat(np.array([offsets[day] for day in days], np.int32), run_lengths, axis=0).T
    utc_s, skipped, rows = wall_s - at_start, np.zeros(len(wall_s), bool), np.flatnonzero(at_start != at_end)
    reached: dict[int, int] = {}
    for row in rows[::-1] if wall_s[0] > wall_s[-1] else rows:
        wall = int(wall_s[row])
        first, second = offset(wall), offset(wall, 1)
        utc_s[row], skipped[row] = wall - first, first < second
        if first > second and wall <= reached.setdefault(wall // DAY_S, wall - 1):
            utc_s[row] = wall - second
        elif first > second:
            reached[wall // DAY_S] = wall
    return utc_s, skipped


def run_starts(values: NDArray[Any]) -> NDArray[np.intp]:
    """The first row of each run of equal values."""
    return np.flatnonzero(np.append(True, values[1:] != values[:-1]))


class WrittenZone(ZoneInfo):
    """The zone of a file whose stamps carry their offsets, which change with daylight saving."""

    changes: tuple[Seconds, NDArray[np.int32]]

    def __reduce__(self) -> tuple[Any, ...]:
        return written_zone, self.changes


def written_zone(utc_s: Seconds, offsets_s: NDArray[np.int32]) -> tzinfo:
    """The changes of offset are handed to zoneinfo in the form of its own files (RFC 8536)."""
    if offsets_s.min() == offsets_s.max():
        return fixed_zone(int(offsets_s[0]))
    order = np.argsort(utc_s, kind="stable")
    changes = order[run_starts(offsets_s[order])]
    kinds, kind_of = np.unique(offsets_s[changes], return_inverse=True)
    header = struct.Struct(">5s27x3l")
    content = header.pack(b"TZif2", 0, 0, 0) + header.pack(b"TZif2", len(changes), len(kinds), 1)
    content += struct.pack(f">{len(changes)}q{len(changes)}B", _LONG_AGO_S, *utc_s[changes[1:]], *kind_of)
    content += b"".join(struct.pack(">l?x", offset, offset > kinds[0]) for offset in kinds) + b"\0\n\n"
    zone = WrittenZone.from_file(io.BytesIO(content), "the file's own offsets")
    zone.changes = utc_s[changes], offsets_s[changes]
    return zone
