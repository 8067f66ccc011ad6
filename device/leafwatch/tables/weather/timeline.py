"""When each row's interval starts, and how long it is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timezone, tzinfo
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from leafwatch.base.errors import InputError
from leafwatch.base.times import system_zone
from leafwatch.tables.dates import DateOrder, Stamps, parse_stamps
from leafwatch.tables.stamps import DAY_NUMBER, UNIX_TIME
from leafwatch.tables.weather.headings import Column
from leafwatch.tables.weather.layouts import Layout
from leafwatch.tables.weather.preamble import StatedZone, is_zone_heading, zone_as_value, zone_in
from leafwatch.tables.weather.remarks import Remarks
from leafwatch.tables.weather.time_columns import TimeCells, time_cells
from leafwatch.tables.weather.units import Durations
from leafwatch.tables.zones import DAY_S, HOUR_S, Seconds, standard_zone, utc_time, wall_to_utc, written_zone

LONGEST_STEP_S = 3 * HOUR_S
LONGEST_RECORD_YEARS = 50

Rows = NDArray[np.int32]


@dataclass(frozen=True)
class Options:
    """`zone` overrides one that the file names; `site_zone` serves only a file that names none."""

    zone: tzinfo | None = None
    columns: Sequence[Column] = ()
    date_order: DateOrder | None = None
    site_zone: tzinfo | None = None


@dataclass(frozen=True)
class Timeline:
    """`rows` are the table's rows in order of time, and `stamp_s` follows them."""

    rows: Rows
    stamp_s: Seconds
    zone: tzinfo
    stamps_end: bool
    is_dates_alone: bool


def read_timeline(
    layout: Layout, rows: Rows, readings: set[str], options: Options, remarks: Remarks
) -> Timeline:
    """`rows` hold a reading, in one of the columns called `readings`."""
    table = layout.table
    cells = time_cells(table, int(rows[0]), list(options.columns), readings)
    while len(rows) > 1 and not any(map(str.isdigit, cells.days.values[cells.days.codes[rows[-1]]])):
        rows = rows[:-1]  # totals under the table
    column, reading = cells.columns[0], cells.reading

    def refuse(index: int, problem: str) -> NoReturn:
        table.refuse(column, int(rows[index]), problem)

    stated = _stated_zone(layout, cells)
    stamps = parse_stamps(cells.days.take(rows), cells.clocks.take(rows), options.date_order, refuse)
    del cells
    if doubt := stamps.doubt:
        problem = f'"{doubt.example}" could be in the order {" or ".join(doubt.orders)}; give --date-order.'
        remarks.need("--date-order", doubt.orders[0], problem)
    stamp_s, zone = _to_utc(stamps, stated, options, remarks)
    if np.ptp(stamp_s) > LONGEST_RECORD_YEARS * 366 * DAY_S:
        farthest = int(np.argmax(np.abs(stamp_s - np.median(stamp_s))))
        refuse(
            farthest, f"makes the record longer than {LONGEST_RECORD_YEARS} years; correct or remove the row"
        )
    if reading in (UNIX_TIME, DAY_NUMBER, "YYMMDDHH"):
        if len(rows) > 2 and np.median(np.abs(np.diff(stamp_s[:1000]))) < 2:
            refuse(0, f"as {reading} puts the rows a second apart; write the times as 2024-05-31 14:30")
        span = " to ".join(f"{utc_time(int(end)):%Y-%m-%d}" for end in (stamp_s.min(), stamp_s.max()))
        remarks.notes.append(f'"{column}" is read as {reading}, which gives {span}.')
    if (stamp_s[1:] < stamp_s[:-1]).any():
        order = np.argsort(stamp_s, kind="stable")
        rows, stamp_s = rows[order], stamp_s[order]
    is_dates_alone = not (stamps.wall_s % DAY_S).any()
    return Timeline(rows, stamp_s, zone, _stamps_end(layout, stamps, options, remarks), is_dates_alone)


def intervals_s(place: str, timeline: Timeline) -> Durations:
    """The step to the next row where that is regular (a logger may change pace), else the usual step."""
    steps = np.diff(timeline.stamp_s).astype(np.int32)
    if not len(steps):
        return np.array([HOUR_S], np.int32)
    middle = (len(steps) - 1) // 2
    usual = int(np.partition(steps, middle)[middle])
    if usual > LONGEST_STEP_S:
        raise InputError(
            f"{place}: the rows are {usual / HOUR_S:.0f} hours apart, and infections take only a few; "
            "export the record hourly or finer"
        )
    repeats = steps[1:] == steps[:-1]
    is_regular = (np.append(repeats, False) | np.append(False, repeats)) & (steps <= max(usual, HOUR_S))
    steps[~is_regular] = usual
    return np.append(steps[0], steps) if timeline.stamps_end else np.append(steps, steps[-1])


def _stamps_end(layout: Layout, stamps: Stamps, options: Options, remarks: Remarks) -> bool:
    said = [column.unit for column in options.columns if column.quantity in ("time", "date") and column.unit]
    if stamps.counts_to_24 and said == ["start"]:
        remarks.notes.append(
            "Its hours run to 24, as hours that have ended do, but --column says that they start."
        )
    elif stamps.counts_to_24 and not said:
        remarks.notes.append("Its hours run to 24, so each time is taken as the end of its row's interval.")
    return said[0] == "end" if said else layout.stamps_end or stamps.counts_to_24


def _stated_zone(layout: Layout, cells: TimeCells) -> StatedZone | None:
    """After the times, in their heading, in a column for it, or above the header."""
    table = layout.table
    in_heading = zone_in(" ".join(f"{name} {layout.units.get(name, '')}" for name in cells.columns))
    zone_columns = (table.coded(name).values for name in table.columns if is_zone_heading(name))
    in_column = (
        zone_as_value("/".join(names))
        for values in zone_columns
        if (names := list(filter(None, values))) and (len(names) == 1 or names[0].isalpha())
    )
    in_cells = zone_in(" ".join(dict.fromkeys(re.findall(r"\b[A-Z]{3,4}\b", " ".join(cells.clocks.values)))))
    stated = list(filter(None, [in_cells, in_heading, *in_column, layout.zone]))
    found = max(stated, key=lambda each: 2 if each.readings else each.is_standard_time, default=None)
    if found and in_heading and in_heading.is_standard_time:
        return replace(found, is_standard_time=True)
    return found


def _to_utc(
    stamps: Stamps, stated: StatedZone | None, options: Options, remarks: Remarks
) -> tuple[Seconds, tzinfo]:
    """Also the zone in which the record is shown."""
    is_bare, given = np.isnan(stamps.offset_s), options.zone or options.site_zone
    offsets_s = np.nan_to_num(stamps.offset_s).astype(np.int32)
    if not is_bare.any():
        utc_s = stamps.wall_s - offsets_s
        return utc_s, given or written_zone(utc_s, offsets_s)
    wall_s = stamps.wall_s if is_bare.all() else stamps.wall_s[is_bare]
    zone = _zone_of_clock(wall_s, stated, options, remarks)
    in_zone = _in_zone(wall_s, zone, remarks)
    if is_bare.all():
        return in_zone, given or zone
    utc_s = stamps.wall_s - offsets_s
    utc_s[is_bare] = in_zone
    return utc_s, given or zone


def _zone_of_clock(wall_s: Seconds, stated: StatedZone | None, options: Options, remarks: Remarks) -> tzinfo:
    def as_kept(zone: tzinfo) -> tzinfo:
        return standard_zone(zone, int(wall_s[0])) if stated and stated.is_standard_time else zone

    if stated and stated.readings:
        zone = as_kept(min(stated.readings, key=lambda each: _uneven_steps(wall_s, each)))
        if options.zone and (options.zone not in stated.readings or not stated.is_certain):
            _say_if_contradicted(wall_s, stated, zone, as_kept(options.zone), remarks)
            return as_kept(options.zone)
        if not stated.is_certain:
            remarks.notes.append(f"The file gives its times in {stated.words}, which is read as {zone}.")
        elif stated.sentence and not options.zone:
            remarks.notes.append(
                f'Its times are read in {zone}, since it says "{stated.sentence}"; --timezone overrules that.'
            )
        return zone
    if given := options.zone or options.site_zone:
        if stated and not stated.is_certain and not options.zone:
            remarks.notes.append(
                f'"{stated.words}" does not settle the zone of its times, so they are read in the node\'s, '
                f"{given}; --timezone gives another."
            )
        return as_kept(given)
    _ask_for_zone(wall_s, stated, remarks)
    return timezone.utc


def _ask_for_zone(wall_s: Seconds, stated: StatedZone | None, remarks: Remarks) -> None:
    likely = system_zone()
    problem, hint = "The zone of its times is not named", f" This computer's is {likely}."
    if stated and stated.likely:
        likely = str(min(stated.likely, key=lambda each: _uneven_steps(wall_s, each)))
        problem, hint = f"{stated.words} stands for several zones", f" {likely} is the likeliest."
    elif stated:
        problem = f'"{stated.sentence or stated.words}" does not settle the zone of its times'
        if likely.endswith("UTC"):  # a server's zone, and not the local time that the file speaks of
            likely, hint = "ZONE", ""
    remarks.need(
        "--timezone",
        likely,
        f"{problem}; give --timezone, as a name (Europe/Madrid) or, for a logger that ignores daylight "
        f"saving, as an offset (UTC+01:00).{hint}",
    )


def _uneven_steps(wall_s: Seconds, zone: tzinfo) -> int:
    """A clock read in the wrong one of two zones jumps or stalls when summer time starts."""
    return int(np.count_nonzero(np.diff(wall_to_utc(wall_s, zone)[0], 2)))


def _say_if_contradicted(
    wall_s: Seconds, stated: StatedZone, own: tzinfo, given: tzinfo, remarks: Remarks
) -> None:
    some = wall_s[:: max(len(wall_s) // 1000, 1)]
    if shift_s := np.abs(wall_to_utc(some, own)[0] - wall_to_utc(some, given)[0]).max():
        remarks.notes.append(
            f"The file says that its times are in {stated.words}, but --timezone has them read in {given}, "
            f"which moves them by up to {shift_s / HOUR_S:g} h. Leave --timezone out to believe the file."
        )


def _in_zone(wall_s: Seconds, zone: tzinfo, remarks: Remarks) -> Seconds:
    in_zone, skipped = wall_to_utc(wall_s, zone)
    # Some loggers stamp the last interval before the change with the time that the clock then jumps from.
    near = np.abs(wall_s - wall_s[skipped.argmax()]) < DAY_S if skipped.any() else skipped
    if len(np.unique(in_zone[near])) == len(np.unique(wall_s[near])):
        return in_zone
    shown = utc_time(int(wall_s[skipped][0])).replace(tzinfo=None)
    remarks.notes.append(
        f"{shown:%Y-%m-%d %H:%M} does not exist in {zone}, so the logger ignores daylight saving, "
        "and its times are read as standard time. If not so, give its offset as --timezone."
    )
    return wall_to_utc(wall_s, standard_zone(zone, int(wall_s[skipped][0])))[0]
