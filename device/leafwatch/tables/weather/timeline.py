"""When each row's interval starts, and how long it is."""

from dataclasses import dataclass
from datetime import tzinfo
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from leafwatch.base.errors import InputError
from leafwatch.tables import Table
from leafwatch.tables.dates import DateOrder, Stamps, parse_stamps
from leafwatch.tables.weather.headings import Column
from leafwatch.tables.weather.time_columns import time_cells
from leafwatch.tables.zones import DAY_S, Seconds, utc_time, wall_to_utc, written_zone

HOUR_S = 3600
LONGEST_STEP_S = 3 * HOUR_S
LONGEST_RECORD_YEARS = 50


class NoZoneError(InputError):
    """Neither the file nor the user names the zone of its times."""


@dataclass(frozen=True)
class Timeline:
    """`rows` are the table's rows in order of time, and the arrays follow them."""

    rows: NDArray[np.intp]
    stamp_s: Seconds
    zone: tzinfo


def read_timeline(
    table: Table,
    rows: list[int],
    chosen: list[Column],
    zone: tzinfo | None,
    date_order: DateOrder | None,
    notes: list[str],
) -> Timeline:
    """`zone` is for the stamps that carry no offset."""
    column, cells = time_cells(table, rows[0], chosen)
    while len(rows) > 1 and not any(map(str.isdigit, cells[rows[-1]])):
        rows = rows[:-1]  # totals under the table

    def refuse(index: int, problem: str) -> NoReturn:
        table.refuse(column, rows[index], problem)

    stamps = parse_stamps([cells[row] for row in rows], date_order, refuse)
    stamp_s, zone = _to_utc(table.place, stamps, zone, notes)
    if np.ptp(stamp_s) > LONGEST_RECORD_YEARS * 366 * DAY_S:
        farthest = int(np.argmax(np.abs(stamp_s - np.median(stamp_s))))
        refuse(
            farthest, f"makes the record longer than {LONGEST_RECORD_YEARS} years; correct or remove the row"
        )
    order = np.argsort(stamp_s, kind="stable")
    return Timeline(np.array(rows)[order], stamp_s[order], zone)


def intervals_s(place: str, stamp_s: Seconds, stamps_end: bool) -> Seconds:
    """The step to the next row where that is regular (a logger may change pace), else the usual step."""
    steps = np.diff(stamp_s)
    if not len(steps):
        return np.array([HOUR_S])
    usual = int(np.sort(steps)[(len(steps) - 1) // 2])
    if usual > LONGEST_STEP_S:
        raise InputError(
            f"{place}: the rows are {usual / HOUR_S:.0f} hours apart, and infections take only a few; "
            "export the record hourly or finer"
        )
    repeats = steps[1:] == steps[:-1]
    is_regular = (np.append(repeats, False) | np.append(False, repeats)) & (steps <= max(usual, HOUR_S))
    steps = np.where(is_regular, steps, usual)
    return np.append(steps[0], steps) if stamps_end else np.append(steps, steps[-1])


def _to_utc(place: str, stamps: Stamps, zone: tzinfo | None, notes: list[str]) -> tuple[Seconds, tzinfo]:
    is_bare = np.isnan(stamps.offset_s)
    offsets_s = np.nan_to_num(stamps.offset_s).astype(np.int64)
    utc_s = stamps.wall_s - offsets_s
    if not is_bare.any():
        return utc_s, zone or written_zone(utc_s, offsets_s)
    if zone is None:
        raise NoZoneError(
            f"{place}: the file does not say which zone its times are in; give --timezone, as a name "
            "(Europe/Madrid) or, for a logger that ignores daylight saving, as an offset (UTC+01:00)"
        )
    wall_s = stamps.wall_s[is_bare]
    in_zone, skipped = wall_to_utc(wall_s, zone)
    # Some loggers stamp the last interval before the change with the time that the clock then jumps from.
    if skipped.any() and len(np.unique(in_zone)) < len(np.unique(wall_s)):
        shown = utc_time(int(wall_s[skipped][0])).replace(tzinfo=None)
        standard = shown.replace(tzinfo=zone).utcoffset()
        assert standard is not None
        in_zone = wall_s - int(standard.total_seconds())
        notes.append(
            f"{shown:%Y-%m-%d %H:%M} does not exist in {zone}, so the logger ignores daylight saving, "
            "and its times are read as standard time. If not so, give its offset as --timezone."
        )
    utc_s[is_bare] = in_zone
    return utc_s, zone
