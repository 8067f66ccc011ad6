"""Finds the heading rows of a weather table: those that stand just above its readings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from leafwatch.tables import numbers
from leafwatch.tables.dates import has_date
from leafwatch.tables.sheets import Row, Sheet, filled
from leafwatch.tables.stamps import is_compact_time, is_time_number
from leafwatch.tables.table import find_header
from leafwatch.tables.weather.headings import recognise
from leafwatch.tables.weather.time_columns import is_about_time
from leafwatch.tables.weather.units import read_unit
from leafwatch.tables.weather.vocabulary import WORDS, heading_words

MOST_HEADING_ROWS = 10


@dataclass(frozen=True)
class Header:
    """`names` are the columns' names. `qualifiers` and `units` have a cell for each, which may be empty."""

    names: list[str]
    qualifiers: list[str]
    units: list[str]
    preamble: list[Row]
    first_data_row: int


def header_at(sheet: Sheet, at: int, roles: Sequence[str]) -> Header:
    """From this row on, each row holds what its role says."""

    def joined(role: str) -> list[str]:
        rows = (row for row, each in zip(sheet.top[at:], roles, strict=False) if each == role)
        return [" ".join(cells).strip() for cells in zip_longest(*rows, fillvalue="")]

    return Header(joined("name"), joined("statistic"), joined("unit"), sheet.top[:at], at + len(roles))


def find_weather_header(sheet: Sheet) -> Header:
    top, first_data = sheet.top, first_data_row(sheet) or find_header(sheet) + 1
    data = top[first_data : first_data + 20]
    width = max(map(_extent, data), default=1)
    near = range(max(first_data - MOST_HEADING_ROWS, 0), first_data)
    # A title or a line of the preamble is narrower than the table; the top of two heading rows has gaps.
    wide = [at for at in near if filled(top[at]) >= min(2, width) and 3 * _extent(top[at]) >= 2 * width]
    block = [
        at for at in wide if all(below in wide or filled(top[below]) < 3 for below in range(at, first_data))
    ]
    timed = [at for at in block if any(map(_names_time, top[at])) and not _is_units(top[at])]
    lowest = timed[-1] if timed else next(iter(reversed(block)), near[-1])
    # What is measured is named in the row that names the time, or in one beside it.
    near_time = [at for at in block if at >= lowest - 2 and not any(map(numbers.is_number, top[at]))]
    beside = near_time if timed else block
    at = max(beside or [lowest], key=lambda each: (_quantities_in(top[each]), each == lowest, -each))
    if at < lowest and 2 * _quantities_in(top[lowest]) > _quantities_in(top[at]):
        at = lowest
    names = list(top[at])
    for lower in block:
        if lower > at and not _is_units(top[lower]):
            names = _joined(names, top[lower])
    units = next((top[each] for each in reversed(block) if each != at and _is_units(top[each])), ())
    has_groups = at and not any(map(numbers.is_number, top[at - 1])) and filled(top[at - 1]) > 1
    above = top[at - 1] if has_groups else ()
    return Header(names, _qualifiers(above), [cell.strip(" ()[]") for cell in units], top[:at], first_data)


def first_data_row(sheet: Sheet) -> int | None:
    """A short table may come first, such as Open-Meteo's of the current weather."""
    runs: list[list[int]] = []  # where each run of rows with readings starts, and its length
    for at, row in enumerate(sheet.top):
        if not _is_data(row):
            continue
        if not runs or sum(runs[-1]) < at:
            runs.append([at, 0])
        runs[-1][1] += 1
        if runs[-1][0] and runs[-1][1] > 2:
            break
    runs = [run for run in runs if run[0]]
    for (start, length), (next_start, next_length) in pairwise(runs):
        heading = sheet.top[next_start - 1]
        is_another_table = (
            filled(heading) > 1 and _quantities_in(heading) and heading not in sheet.top[:start]
        )
        if length > 2 or not is_another_table or next_length < length:
            return start
    return runs[-1][0] if runs else None


def _is_data(row: Row) -> bool:
    if row[0].startswith("#"):
        return False
    count = sum(map(numbers.is_number, row))
    if any(has_date(cell) and (count or (":" in "".join(row) and has_date(row[0]))) for cell in row):
        return True
    is_year = any(re.fullmatch(r"\s*(19|20)\d\d(\.0)?\s*", cell) for cell in row[:8])
    is_mostly_numbers = 2 * count > sum(not numbers.lacks_number(cell) for cell in row)
    if is_mostly_numbers and count > 1 and any(map(is_time_number, row[:8])):
        return True
    return (is_year and count > 3 and is_mostly_numbers) or (count > 1 and any(map(is_compact_time, row[:8])))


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
