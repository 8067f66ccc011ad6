"""Which columns hold a row's time: one for all of it, or several that are put together."""

import re
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial
from itertools import product

import numpy as np

from leafwatch.base.errors import InputError
from leafwatch.tables import Table
from leafwatch.tables.cells import Coded
from leafwatch.tables.dates import has_date, parse_clock
from leafwatch.tables.stamps import is_compact_time, is_time_number, split_stamps
from leafwatch.tables.weather.headings import Column
from leafwatch.tables.weather.vocabulary import VOCABULARY, WORDS, heading_words, matching, says

_CLOCK = re.compile(r"\s*\d\d?:\d\d")
_PARTS = VOCABULARY["time_parts"]
_WHOLE = re.compile(r"\s*([0-9]{1,4})(?:[.,]0)?\s*(?:UTC|Z|h)?\s*")
_WITH_OFFSET = re.compile(r":\d\d(\.\d+)? ?(Z|UTC|[-+]\d\d)")
_DOTTED_CLOCK = re.compile(r"^(\d\d?)[.h](\d\d)$")
_HALF_OF_DAY = re.compile(r"(?<![a-z])([ap])\.? ?m\b\.?", re.IGNORECASE)


@dataclass(frozen=True)
class TimeCells:
    """The first of `columns` is blamed for a bad time. `reading` is how a bare number was read."""

    columns: list[str]
    days: Coded
    clocks: Coded
    reading: str | None = None


def is_about_time(heading: str) -> bool:
    return says(heading, "@time") or _names_part(heading, "year") or _names_part(heading, "hour")


def _names_part(heading: str, part: str) -> bool:
    """Only a whole heading does: "hours" and "hourly rain" are amounts."""
    words = heading_words(heading).split()
    bare = [
        word for word in words if word not in WORDS["which_clock"] and word.upper() not in VOCABULARY["zones"]
    ]
    return any(matching(each, [" ".join(bare)]) for each in _PARTS[part]["headings"])


def counts_hours(table: Table, column: str) -> bool:
    """No air stays under 25 % humidity, in whole numbers that go up or down by one."""
    block = next(table.blocks(column))
    hours = list(map(_whole, block.values))
    if not all(hours) or max(map(int, hours)) > 24:
        return False
    steps = np.abs(np.diff(np.array(hours, int)[block.codes]))
    return not len(steps) or bool(np.isin(steps, (0, 1, 3, 21, 23)).mean() > 0.8)


def time_cells(table: Table, row: int, chosen: list[Column], readings: set[str]) -> TimeCells:
    """`row` is the first with a reading, and `readings` are the columns that hold those."""
    cells = _dates_and_clocks(table, row, chosen, readings)
    ignored = {column.name for column in chosen if column.quantity == "ignore"}
    halves = next(
        (name for name in table.columns if name not in ignored and _is_am_pm(table, name, row)), None
    )
    if not halves or any(map(_HALF_OF_DAY.search, cells.clocks.values)):
        return cells
    return replace(cells, clocks=cells.clocks.beside(table.coded(halves), " "))


def _is_am_pm(table: Table, column: str, row: int) -> bool:
    """A column that only ever says AM may be a state's or a station's code."""
    if not _HALF_OF_DAY.fullmatch(table.cell(column, row).strip()):
        return False
    halves = {half.lower() for half in _HALF_OF_DAY.findall(" ".join([column, *table.coded(column).values]))}
    return len(halves) == 2


def _dates_and_clocks(table: Table, row: int, chosen: list[Column], readings: set[str]) -> TimeCells:
    named = [column.name for column in chosen if column.quantity in ("date", "time")]
    taken = ({column.name for column in chosen} | readings) - set(named)
    # A time in UTC is better than a local one beside it, whose zone may not be given.
    others = sorted(
        table.columns, key=lambda name: (not is_about_time(name), "utc" not in heading_words(name).split())
    )
    first = {name: table.cell(name, row) for name in [*named, *others] if name not in taken}
    likely = [name for name in first if name in named or says(name, "@time")]
    dated = [
        name
        for name, cell in first.items()
        if (has_date(cell) and (name in likely or not cell.isdigit()))
        or is_compact_time(cell)
        or (name in likely and is_time_number(cell))
    ]
    dated += [name for name, cell in first.items() if has_date(cell) and name not in dated]
    # Beside a local time, one with its offset leaves no doubt.
    dated.sort(key=lambda name: (name not in named, not _WITH_OFFSET.search(first[name])))
    # The date in UTC must not be joined to the local hour.
    if own := next(filter(None, map(_which_clock, [*named, *dated[:1]])), None):
        first = {
            name: cell for name, cell in first.items() if name in named or _which_clock(name) in (None, own)
        }
        dated, likely = ([name for name in names if name in first] for names in (dated, likely))
    parts = _parts(table, first, named)
    clock = next((name for name, cell in first.items() if _CLOCK.match(cell)), None)
    clock = clock or next(
        (name for name in likely if _DOTTED_CLOCK.fullmatch(first[name]) and name not in parts.values()), None
    )
    if dated:
        days, clocks, reading = split_stamps(table.blocks(dated[0]))
        # A workbook's date cell may bring a midnight along.
        if not (clock or "hour" in parts) or not all(map(_is_midnight, clocks.values)):
            return TimeCells(dated[:1], days, clocks, reading)
        used = dated[:1]
    elif (clock or "hour" in parts) and "year" in parts and ("day" in parts or "day_of_year" in parts):
        days, used = _days_of_parts(table, parts)
    elif likely:  # a time that cannot be read is refused with its line
        return TimeCells(likely[:1], *split_stamps(table.blocks(likely[0])))
    else:
        raise InputError(
            f"{table.place}: no column holds dates and times; it has {', '.join(table.columns)}. "
            "Add a column `time`, written as 2024-05-31 14:30"
        )
    if clock:
        return TimeCells([*used, clock], days, table.coded(clock).map(partial(_DOTTED_CLOCK.sub, r"\1:\2")))
    return TimeCells(
        [*used, parts["hour"]], days, _clocks_of_parts(table, parts["hour"], parts.get("minute"))
    )


def _which_clock(heading: str) -> str | None:
    return "utc" if says(heading, "utc", "gmt") else "local" if says(heading, "lst", "local") else None


def _is_midnight(clock: str) -> bool:
    try:
        return parse_clock(clock)[0] == 0
    except ValueError:
        return False


def _parts(table: Table, first: dict[str, str], named: list[str]) -> dict[str, str]:
    """The columns that count years, hours and so on. Any other that the user named counts hours."""
    counted = [name for name in table.columns if _whole(first.get(name, ""))]
    parts: dict[str, str] = {}
    for part, name in product(_PARTS, counted):
        digits = _whole(first[name])
        # MM is the month after a year, and the minute after an hour.
        follows_hour = "hour" in parts and table.position(name) == table.position(parts["hour"]) + 1
        in_place = {"year": len(digits) == 4, "month": "year" in parts, "day": "month" in parts}
        fits = (follows_hour or len(name) > 3) if part == "minute" else in_place.get(part, True)
        if (
            fits
            and int(digits) <= _PARTS[part]["highest"]
            and name not in parts.values()
            and _names_part(name, part)
        ):
            parts.setdefault(part, name)
    if own := [name for name in counted if name in named and name not in parts.values()]:
        parts["hour"] = own[0]
    return parts


def _whole(cell: str) -> str:
    """The digits of a small whole number; none for anything else."""
    match = _WHOLE.fullmatch(cell)
    return match[1] if match else ""


def _days_of_parts(table: Table, parts: dict[str, str]) -> tuple[Coded, list[str]]:
    numbers = {
        part: table.coded(name).map(_whole) for part, name in parts.items() if part not in ("hour", "minute")
    }
    if "day" in parts:
        return numbers["year"].beside(numbers["month"], "-").beside(numbers["day"], "-"), [parts["day"]]
    return numbers["year"].beside(numbers["day_of_year"], " ").map(_from_day_of_year), [parts["day_of_year"]]


def _from_day_of_year(text: str) -> str:
    match = re.fullmatch(r"([12]\d{3}) (\d{1,3})", text)
    if not match or not 1 <= int(match[2]) <= 366:
        return ""
    return str(date(int(match[1]), 1, 1) + timedelta(int(match[2]) - 1))


def _clocks_of_parts(table: Table, hour: str, minute: str | None) -> Coded:
    """From 14 or 1430. Any other cell gives a time that cannot be read, and is refused with its line."""
    cells = table.coded(hour)
    suffix = "Z" if any(cell.endswith(("UTC", "Z")) for cell in cells.values) else ""
    hours = cells.map(_whole)
    if max(map(len, hours.values)) > 2:
        clocks = hours.map(lambda cell: cell and f"{cell.zfill(4)[:-2]}:{cell.zfill(4)[-2:]}")
    elif minute:
        clocks = hours.beside(
            table.coded(minute).map(lambda cell: _whole(cell) and _whole(cell).zfill(2)), ":"
        )
    else:
        clocks = hours.map(lambda cell: f"{cell}:00")
    return clocks.map(lambda clock: clock + suffix if _CLOCK.match(clock) else "??:??")
