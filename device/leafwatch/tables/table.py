"""A sheet with its header found: columns by name, as text, numbers or times."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime, tzinfo
from functools import cached_property
from pathlib import Path
from statistics import median_high
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from leafwatch.base.errors import InputError, suggest
from leafwatch.tables import numbers
from leafwatch.tables.dates import DateOrder, has_date, parse_stamps
from leafwatch.tables.sheets import TOP_ROWS, Row, Sheet, read_sheets
from leafwatch.tables.zones import utc_time, wall_to_utc

_UNIT = re.compile(r"\s*\D{1,16}(-?[123][)\]]?)?\s*")
_SUMMARY = re.compile(
    r"(grand )?totals?:?|(sum|summe|average|mean|mittelwert|moyenne|promedio):?", re.IGNORECASE
)
_WIDE_BRACKETS = str.maketrans("（）［］", "()[]")


class Table:
    """Rows count from 0. A column without a heading is "column 3"; a repeated heading becomes "RH (2)"."""

    def __init__(self, place: str, header: Sequence[str], rows: list[Row], lines: list[int]) -> None:
        self.place = place
        self._lines = lines
        self._rows = _as_wide_as(len(header), rows, self._refuse_long_row)
        seen: Counter[str] = Counter()
        self._indexes: dict[str, int] = {}
        for index, cell in enumerate(header):
            name = " ".join(cell.translate(_WIDE_BRACKETS).split())
            if name or any(row[index].strip() for row in self._rows):
                name = name or f"column {index + 1}"
                seen[name] += 1
                self._indexes[name if seen[name] == 1 else f"{name} ({seen[name]})"] = index
        self.columns = list(self._indexes)

    def __len__(self) -> int:
        return len(self._rows)

    def line(self, row: int) -> int:
        """Where the user finds this row in the file."""
        return self._lines[row]

    def find(self, name: str) -> str:
        """The column's own spelling of a name typed in any case, with spaces or underscores."""
        if name in self._indexes:
            return name
        for column in self.columns:
            if _plain(column) == _plain(name):
                return column
        raise InputError(f'{self.place}: there is no column "{name}"; {suggest(name, self.columns)}')

    def position(self, column: str) -> int:
        return self._indexes[self.find(column)]

    def cell(self, column: str, row: int) -> str:
        return self._rows[row][self.position(column)].strip()

    def cells(self, column: str) -> list[str]:
        index = self.position(column)
        return [row[index] for row in self._rows]

    def text(self, column: str) -> list[str | None]:
        return [None if numbers.is_missing(cell) else " ".join(cell.split()) for cell in self.cells(column)]

    def is_numeric(self, column: str) -> bool:
        """True despite a typo or two, so that `numbers` names them rather than making categories of all."""
        counts = Counter(self.cells(column))
        present = sum(count for cell, count in counts.items() if not numbers.lacks_number(cell))
        return 2 * sum(count for cell, count in counts.items() if numbers.is_number(cell)) > present

    def numbers(self, column: str, words_are_missing: bool = False) -> NDArray[np.float64]:
        """NaN where the value is missing."""
        cells = self.cells(column)
        distinct = dict.fromkeys(cells)
        mark = numbers.decimal_mark(distinct) or self._decimal_mark
        values = {}
        for cell in distinct:
            if mark is None and "," in cell and numbers.reads_either_way(cell):
                problem = "could have a decimal comma or a thousands comma; write it as 1.234 or 1234"
                self.refuse(column, cells.index(cell), problem)
            value = numbers.parse_number(cell, mark or ".")
            if value is None:  # a cell typed by another hand, with the other mark
                value = numbers.parse_number(cell, "." if mark == "," else ",")
            if value is None and not (words_are_missing or numbers.lacks_number(cell)):
                self.refuse(column, cells.index(cell), "is not a number; correct it, or leave the cell empty")
            values[cell] = np.nan if value is None else value
        return np.array([values[cell] for cell in cells], np.float64)

    def times(self, column: str, zone: tzinfo, date_order: DateOrder | None = None) -> list[datetime | None]:
        """In UTC. `zone` is that of the cells that name none; a bare date is its midnight there."""
        present = {row: cell for row, cell in enumerate(self.text(column)) if cell}
        rows = list(present)
        stamps = parse_stamps(
            list(present.values()), date_order, lambda at, problem: self.refuse(column, rows[at], problem)
        )
        in_zone, _ = wall_to_utc(stamps.wall_s, zone)
        utc_s = np.where(np.isnan(stamps.offset_s), in_zone, stamps.wall_s - stamps.offset_s)
        times = dict(zip(rows, map(utc_time, utc_s.tolist()), strict=True))
        return [times.get(row) for row in range(len(self))]

    def refuse(self, column: str, row: int, problem: str) -> NoReturn:
        cell = self.cell(column, row)[:60]
        raise InputError(f'{self.place}, line {self.line(row)}, column "{column}": "{cell}" {problem}')

    @cached_property
    def _decimal_mark(self) -> str | None:
        return numbers.decimal_mark({cell for row in self._rows[:TOP_ROWS] for cell in row})

    def _refuse_long_row(self, row: int) -> NoReturn:
        raise InputError(
            f"{self.place}, line {self.line(row)}: the row has more cells than the header; "
            "put quotes around a value that holds the separator, such as a decimal comma"
        )


def read_table(path: Path) -> Table:
    """Of a workbook, the sheet with the most cells: the others tend to be notes."""
    sheet = max(read_sheets(path), key=lambda each: sum(map(_filled, each.rows)))
    header = find_header(sheet)
    return table_under(
        sheet, sheet.rows[header], header + 1 + _holds_units(sheet.rows[header + 1 : header + 3])
    )


def _holds_units(rows: list[Row]) -> bool:
    """Whether the first of two rows has no number, and only "mm" or "-" where the second has one."""
    if len(rows) < 2 or any(numbers.is_number(cell) or has_date(cell) for cell in rows[0]):
        return False
    above = [unit for unit, cell in zip(*rows, strict=False) if numbers.is_number(cell)]
    words = [unit for unit in above if not numbers.lacks_number(unit)]
    return all(map(_UNIT.fullmatch, words)) if words else all(map(numbers.is_missing, rows[0]))


def table_under(sheet: Sheet, header: Sequence[str], first_row: int) -> Table:
    """Leaves out comments, totals, and the copies of the heading rows that joining files leaves behind."""
    above = set(sheet.rows[:first_row])
    kept = [
        index
        for index, row in enumerate(sheet.rows[first_row:], first_row)
        if row not in above and not (row[0].startswith(("#", "```")) and _filled(row) == 1)
    ]
    while kept and _SUMMARY.fullmatch(next(filter(None, map(str.strip, sheet.rows[kept[-1]])))):
        kept.pop()
    if not kept:
        raise InputError(f"{sheet.place}: there are no rows under the header")
    return Table(sheet.place, header, [sheet.rows[at] for at in kept], [sheet.lines[at] for at in kept])


def find_header(sheet: Sheet) -> int:
    """The first row of words that is as full as the rows below it. Titles and notes above it are shorter."""
    top = sheet.rows[:TOP_ROWS]
    filled = list(map(_filled, top))
    usual = median_high(filled[len(filled) // 2 :])
    values = [sum(numbers.is_number(cell) or has_date(cell) for cell in row) for row in top]
    full = [index for index, count in enumerate(filled) if count >= max(min(usual, 2), usual // 2 + 1)]
    first_data = next((index for index in full if values[index] and index > full[0]), len(top))
    # An index column often has no heading.
    return max(
        (index for index in full if index < first_data),
        key=lambda index: (not values[index], min(usual, filled[index] + (not top[index][0].strip()))),
    )


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _plain(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())


def _as_wide_as(width: int, rows: list[Row], refuse_long: Callable[[int], NoReturn]) -> list[Row]:
    if set(map(len, rows)) == {width}:
        return rows
    for index, row in enumerate(rows):
        if "".join(row[width:]).strip():
            refuse_long(index)
    return [(row + ("",) * width)[:width] for row in rows]
