"""Finds the heading rows, which stand just above the readings, and reads the remarks above them."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, pairwise, zip_longest
from typing import NamedTuple

from leafwatch.tables import numbers
from leafwatch.tables.dates import has_date, is_compact_time, is_time_number
from leafwatch.tables.sheets import Row, Sheet, filled
from leafwatch.tables.table import find_header
from leafwatch.tables.weather.headings import VOCABULARY, WORDS, heading_words, recognise, says
from leafwatch.tables.weather.time_columns import is_about_time
from leafwatch.tables.weather.units import read_unit

MOST_HEADING_ROWS = 10
_ENDS_IN_UNIT = re.compile(r"(.+?)[\s:=]+[(\[]?((?:deg\w* )?[^\s()\[\]]+?)[)\]]?\.?\s*")


class Header(NamedTuple):
    """`names` are the columns' names. `qualifiers` and `units` have a cell for each, which may be empty."""

    names: list[str]
    qualifiers: list[str]
    units: list[str]
    preamble: list[Row]
    first_data_row: int


class Preamble:
    """What a file says of itself above its header."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.lines = [", ".join(filter(None, map(str.strip, row))).lstrip("#* ") for row in rows]
        pairs = reversed(list(_keys_and_values(rows)))
        self.values = {heading_words(key): value.strip() for key, value in pairs}
        about_time = (line for line in self.lines if says(line, "@time", "*hour*", "*zone"))
        self.about_times = [line for line in about_time if not says(line, "@about_the_export")]

    def legend(self, heading: str) -> str:
        """From a line such as "T2M   Temperature at 2 Meters (C)" or "rain: - Precipitation Amount (mm)"."""
        name = heading.lstrip("# ").lower()
        rests = (line[len(name) :] for line in self.lines if line.lower().startswith(name))
        explained = (rest for rest in rests if rest.lstrip(" ")[:1] in "=:,\t" or rest[:2] in ("  ", " -"))
        return next(explained, "").lstrip("=:,- \t")

    def unit(self, quantity: str) -> str | None:
        """From "Temperature Units" over "c", "Rain: inches", "Temperature in °F" or "Units: metric"."""
        pieces = (piece for line in self.lines for piece in re.split(r"[,;]| and |(?<=\D)\. ", line))
        phrases = [each.groups() for each in map(_ENDS_IN_UNIT.fullmatch, pieces) if each]
        for key, value in [*self.values.items(), *phrases]:
            column = recognise(key, unit_text=value) if read_unit(value) else None
            if column and column.quantity == quantity:
                return column.unit
        said = " ".join(self.values.get(key, "") for key in ("unit", "units", "unit system", "units system"))
        systems = (each for each in VOCABULARY["systems"] if says(said, *each["names"]))
        return next((each["units"].get(quantity) for each in systems), None)


def _keys_and_values(rows: Sequence[Row]) -> Iterator[tuple[str, str]]:
    """A row of keys over a row of values, a key beside its value, or "key: value" in one cell."""
    for keys, values in pairwise(rows):
        if len(keys) > 2 and not _numbers_in(keys) and _numbers_in(values):
            yield from zip(keys, values, strict=False)
    for cells in (list(filter(str.strip, row)) for row in rows):
        yield from pairwise(cells)
        yield from (pair for cell in cells for pair in re.findall(r"^([^:=]*)[:=](.*\S)", cell))


def header_at(sheet: Sheet, at: int, roles: Sequence[str]) -> Header:
    """From this row on, each row holds what its role says."""

    def joined(role: str) -> list[str]:
        rows = (row for row, each in zip(sheet.top[at:], roles, strict=False) if each == role)
        return [" ".join(cells).strip() for cells in zip_longest(*rows, fillvalue="")]

    return Header(joined("name"), joined("statistic"), joined("unit"), sheet.top[:at], at + len(roles))


def find_weather_header(sheet: Sheet) -> Header:
    top, first_data = sheet.top, first_data_row(sheet) or find_header(sheet) + 1
    width = max(map(_extent, top[first_data : first_data + 20]), default=1)
    near = range(max(first_data - MOST_HEADING_ROWS, 0), first_data)
    # A title or a line of the preamble is narrower than the table; the top of two heading rows has gaps.
    wide = [at for at in near if filled(top[at]) >= min(2, width) and 3 * _extent(top[at]) >= 2 * width]
    narrow = [at for at in near if at not in wide and filled(top[at]) >= 3]
    block = [at for at in wide if at > max(narrow, default=-1)]
    timed = [at for at in block if any(map(_names_time, top[at])) and not _is_units(top[at])]
    lowest = (timed or block or near)[-1]
    # What is measured is named in the row that names the time, or in one beside it.
    beside = [at for at in block if not timed or (at >= lowest - 2 and not _numbers_in(top[at]))]
    at = max(beside or [lowest], key=lambda each: (_quantities_in(top[each]), each == lowest, -each))
    if at < lowest and 2 * _quantities_in(top[lowest]) > _quantities_in(top[at]):
        at = lowest
    names = list(top[at])
    for lower in block:
        if lower > at and not _is_units(top[lower]):
            names = _joined(names, top[lower])
    units = next((top[each] for each in reversed(block) if each != at and _is_units(top[each])), ())
    above = top[at - 1] if at and not _numbers_in(top[at - 1]) and filled(top[at - 1]) > 1 else ()
    return Header(names, _qualifiers(above), [cell.strip(" ()[]") for cell in units], top[:at], first_data)


def first_data_row(sheet: Sheet) -> int | None:
    """A short table may come first, such as Open-Meteo's of the current weather."""
    start, length = None, 0
    for is_data, run in groupby(range(len(sheet.top)), lambda at: _is_data(sheet.top[at])):
        rows = list(islice(run, 3))
        if not (is_data and rows[0]):
            continue
        heading = sheet.top[rows[0] - 1]
        is_new_heading = filled(heading) > 1 and _quantities_in(heading) and heading not in sheet.top[:start]
        if start and not (is_new_heading and len(rows) >= length):
            break
        if (length := len(rows)) > 2:
            return rows[0]
        start = rows[0]
    return start


def _is_data(row: Row) -> bool:
    if row[0].startswith("#"):
        return False
    count = _numbers_in(row)
    if any(has_date(cell) and (count or (":" in "".join(row) and has_date(row[0]))) for cell in row):
        return True
    has_year = count > 3 and any(re.fullmatch(r"\s*(19|20)\d\d(\.0)?\s*", cell) for cell in row[:8])
    is_mostly_numbers = 2 * count > sum(not numbers.lacks_number(cell) for cell in row)
    is_time = is_time_number if is_mostly_numbers else is_compact_time
    return (has_year and is_mostly_numbers) or (count > 1 and any(map(is_time, row[:8])))


def _numbers_in(row: Row) -> int:
    return sum(map(numbers.is_number, row))


def _extent(row: Row) -> int:
    return max((at + 1 for at, cell in enumerate(row) if cell.strip()), default=0)


def _names_time(cell: str) -> bool:
    return len(cell) < 40 and is_about_time(cell) and not recognise(cell)


def _quantities_in(row: Row) -> int:
    return len({column.quantity for column in map(recognise, row) if column})


def _is_units(row: Row) -> bool:
    """Beside "avg" and "max", "min" is no unit."""
    cells = [cell.strip(" ()[]") for cell in row]
    units = sum(bool(read_unit(cell)) for cell in cells)
    is_other = any(cell.lower() in WORDS["statistics"] or numbers.is_number(cell) for cell in cells)
    return units > _quantities_in(row) * 2 and not is_other


def _joined(upper: list[str], lower: Row) -> list[str]:
    """A merged cell has its text in its first column only."""
    names, group = [], ""
    for top, bottom in zip_longest(upper, lower, fillvalue=""):
        is_statistic = bottom.strip().lower() in (*WORDS["statistics"], "min", "minimum")
        group = top.strip() or (group if is_statistic else "")
        names.append(group if numbers.is_missing(bottom) else f"{group} {bottom}".strip())
    return names


def _qualifiers(row: Row) -> list[str]:
    qualifiers: list[str] = []
    for words in map(heading_words, row):
        if not words and qualifiers and qualifiers[-1] in WORDS["groups"]:
            words = qualifiers[-1]
        qualifiers.append(words if words in WORDS["groups"] + WORDS["qualifiers"] else "")
    return qualifiers
