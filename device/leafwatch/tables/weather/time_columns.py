"""Which columns hold a row's time: one for all of it, or several that are put together."""

import re
from datetime import date, timedelta
from itertools import islice, product

import numpy as np

from leafwatch.base.errors import InputError
from leafwatch.tables import Table
from leafwatch.tables.dates import TimeCells, has_date, is_compact_time, is_time_number, parse_clock
from leafwatch.tables.sheets import Coded, Row
from leafwatch.tables.weather.headings import VOCABULARY, WORDS, Column, heading_words, matching, says

_CLOCK = re.compile(r"\s*\d\d?:\d\d")
_PARTS = VOCABULARY["time_parts"]
_WHOLE = re.compile(r"\s*([0-9]{1,4})(?:[.,]0)?\s*(?:UTC|Z|h)?\s*")
_WITH_OFFSET = re.compile(r":\d\d(\.\d+)? ?(Z|UTC|[-+]\d\d)")
_DOTTED_CLOCK = re.compile(r"^(\d\d?)[.h](\d\d)$")
_HALF_OF_DAY = re.compile(r"(?<![a-z])([ap])\.? ?m\b\.?", re.IGNORECASE)


def is_about_time(heading: str) -> bool:
    return says(heading, "@time") or _names_part(heading, "year") or _names_part(heading, "hour")


def _names_part(heading: str, part: str) -> bool:
    """Only a whole heading does: "hours" and "hourly rain" are amounts."""
    others = {*WORDS["which_clock"], *map(str.lower, VOCABULARY["zones"])}
    bare = [word for word in heading_words(heading).split() if word not in others]
    return any(matching(each, [" ".join(bare)]) for each in _PARTS[part]["headings"])


def counts_hours(table: Table, column: str) -> bool:
    """No air stays under 25 % humidity, in whole numbers that go up or down by one."""
    hours = list(map(_whole, islice(table.cells(column), 1000)))
    if not all(hours) or max(map(int, hours)) > 24:
        return False
    steps = np.abs(np.diff(np.array(hours, int)))
    return not len(steps) or bool(np.isin(steps, (0, 1, 3, 21, 23)).mean() > 0.8)


def time_cells(table: Table, row: int, roles: list[Column], readings: set[str]) -> TimeCells:
    """`row` is the first with a reading, and `readings` are the columns that hold those."""
    named = [column.name for column in roles if column.quantity in ("date", "time")]
    taken = ({column.name for column in roles} | readings) - set(named)
    # A time in UTC is better than a local one beside it, whose zone may not be given.
    others = sorted(table.columns, key=lambda name: (not is_about_time(name), not says(name, "utc")))
    first = {name: table.cell(name, row) for name in [*named, *others] if name not in taken}
    cells = _dates_and_clocks(table, first, named)
    for name in (name for name, cell in first.items() if _HALF_OF_DAY.fullmatch(cell)):
        # A column that only ever says AM may be a state's or a station's code.
        halves = set(_HALF_OF_DAY.findall(" ".join([name, *table.spellings(name)]).lower()))
        if len(halves) == 2 and not any(map(_HALF_OF_DAY.search, cells.clocks.values)):
            clocks = Coded.of(map(" ".join, zip(cells.clocks, table.cells(name), strict=True)))
            return cells._replace(clocks=clocks)
    return cells


def _dates_and_clocks(table: Table, first: dict[str, str], named: list[str]) -> TimeCells:
    """`first` has the first cell of each column that may be part of the time, the likeliest first."""
    likely = [name for name in first if name in named or says(name, "@time")]
    dated = [name for name, cell in first.items() if has_date(cell) or is_compact_time(cell)]
    dated = [name for name in first if name in dated or (name in likely and is_time_number(first[name]))]
    # Eight digits may be a station's number. Beside a local time, one with its offset leaves no doubt.
    dated.sort(key=lambda name: name not in likely and re.fullmatch(r"\d{8}", first[name]) is not None)
    dated.sort(key=lambda name: (name not in named, not _WITH_OFFSET.search(first[name])))
    # The date in UTC must not be joined to the local hour.
    if own := next(filter(None, map(_which_clock, [*named, *dated[:1]])), None):
        first = {name: first[name] for name in first if name in named or _which_clock(name) in (None, own)}
        dated, likely = ([name for name in names if name in first] for names in (dated, likely))
    parts = _parts(table, first, named)
    clock = [name for name, cell in first.items() if _CLOCK.match(cell)]
    clock += [name for name in likely if _DOTTED_CLOCK.fullmatch(first[name]) and name not in parts.values()]
    of_clock = clock[:1] or [parts[part] for part in ("hour", "minute") if part in parts and "hour" in parts]
    of_day = [parts[part] for part in ("year", "month", "day") if part in parts]
    of_day = of_day if "day" in parts else [parts[part] for part in ("year", "day_of_year") if part in parts]
    if not dated and of_clock and len(of_day) > 1:
        days, used = Coded.of(zip(*map(table.cells, of_day), strict=True)).map(_day_of_parts), of_day[-1]
    elif dated or likely:  # A time that cannot be read is refused with its line.
        cells = table.time_cells(used := (dated or likely)[0])
        # A workbook's date cell may bring a midnight along.
        is_midnight = ((parse_clock(each) or [None])[0] == 0 for each in cells.clocks.values)
        if not (dated and of_clock and all(is_midnight)):
            return cells
        days = cells.days
    else:
        names, cure = ", ".join(table.columns), "Add a column `time`, written as 2024-05-31 14:30"
        raise InputError(f"{table.place}: no column holds dates and times; it has {names}. {cure}")
    if clock:
        clocks = Coded.of(table.cells(clock[0])).map(lambda cell: _DOTTED_CLOCK.sub(r"\1:\2", cell.strip()))
        return TimeCells([used, clock[0]], days, clocks)
    return TimeCells([used, of_clock[0]], days, _clocks_of_parts(table, of_clock))


def _which_clock(heading: str) -> str | None:
    return "utc" if says(heading, "utc", "gmt") else "local" if says(heading, "lst", "local") else None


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
        is_free = name not in parts.values()
        if fits and is_free and int(digits) <= _PARTS[part]["highest"] and _names_part(name, part):
            parts.setdefault(part, name)
    if own := [name for name in counted if name in named and name not in parts.values()]:
        parts["hour"] = own[0]
    return parts


def _whole(cell: str) -> str:
    """The digits of a small whole number; none for anything else."""
    match = _WHOLE.fullmatch(cell)
    return match[1] if match else ""


def _day_of_parts(cells: Row) -> str:
    """From the year, month and day, or from the year and the day of the year."""
    text = "-".join(map(_whole, cells))
    if (match := re.fullmatch(r"([12]\d{3})-(\d{1,3})", text)) and 1 <= int(match[2]) <= 366:
        return str(date(int(match[1]), 1, 1) + timedelta(int(match[2]) - 1))
    return text


def _clocks_of_parts(table: Table, columns: list[str]) -> Coded[str]:
    """From 14, 1430, or 14 beside 30. Any other cell gives a time that is refused with its line."""
    hours = table.spellings(columns[0])
    suffix = "Z" if any(cell.endswith(("UTC", "Z")) for cell in hours) else ""
    has_minutes = max(len(_whole(cell)) for cell in hours) > 2

    def clock(cells: Row) -> str:
        digits = [_whole(cell) for cell in cells[: 1 if has_minutes else 2]]
        hhmm = "".join(each.zfill(4 if has_minutes else 2) for each in digits).ljust(4, "0")
        return f"{hhmm[:2]}:{hhmm[2:]}{suffix}" if all(digits) else "??:??"

    return Coded.of(zip(*map(table.cells, columns), strict=True)).map(clock)
