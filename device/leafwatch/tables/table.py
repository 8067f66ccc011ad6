"""A sheet with its header found: columns by name, as text, numbers or times."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from datetime import datetime, tzinfo
from functools import cache, lru_cache, partial
from itertools import chain, islice, zip_longest
from operator import indexOf
from statistics import median_high
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from leafwatch.base.errors import InputError, suggest
from leafwatch.tables import numbers
from leafwatch.tables.dates import DateOrder, TimeCells, has_date, split_times
from leafwatch.tables.opening import Source, open_sheets
from leafwatch.tables.sheets import NumberedRow, Row, Sheet, filled
from leafwatch.tables.zones import utc_time, wall_to_utc

_ROWS_A_BLOCK = 250  # Larger blocks keep the garbage collector busy.
_MOST_CELLS_UNCOMPRESSED, _MOST_REMEMBERED = 4_000_000, 50_000
_TELLING_ROWS, _TELLING_CELLS = 200_000, 5000  # These are enough to show a decimal mark.
_UNIT = re.compile(r"\s*\D{1,16}(-?[123][)\]]?)?\s*")
_SUMMARY = re.compile(r"(?i)((grand )?totals?|sum|summe|average|mean|mittelwert|moyenne|promedio):?")
_ANNOTATIONS = ("#group", "#datatype", "#default")  # InfluxDB repeats them above each table.
_WIDE_BRACKETS = str.maketrans("（）［］", "()[]")


class Table:
    """Rows count from 0. A column without a heading is "column 3"; a repeated heading becomes "RH (2)"."""

    def __init__(self, sheet: Sheet, header: Row, first_row: int, notes: list[str] | None = None) -> None:
        """With `notes`, a second table under the first is left out and noted there."""
        self.place = sheet.place
        # Each block of a column's cells is one text, which is compressed if the table is large.
        self._compression = int(sheet.size > _MOST_CELLS_UNCOMPRESSED)
        self._blocks: list[list[bytes]] = [[] for _ in header]
        blocks = _in_blocks(_data_rows(sheet, header, first_row, notes))
        if not (lines := [self._add(header, block) for block in blocks if block]):
            raise InputError(f"{self.place}: there are no rows under the header")
        self._lines = np.concatenate(lines)
        seen: Counter[str] = Counter()
        self._indexes: dict[str, int] = {}
        for index, cell in enumerate(header):
            name = " ".join(cell.translate(_WIDE_BRACKETS).split())
            if name or any(map(str.strip, _unpacked(self._blocks[index]))):
                name = name or f"column {index + 1}"
                seen[name] += 1
                self._indexes[name if seen[name] == 1 else f"{name} ({seen[name]})"] = index
        self.columns = list(self._indexes)

    def __len__(self) -> int:
        return len(self._lines)

    def line(self, row: int) -> int:
        """Where the user finds this row in the file."""
        return int(self._lines[row])

    def find(self, name: str) -> str:
        if found := find_name(name, self._indexes):
            return found
        raise InputError(f'{self.place}: there is no column "{name}"; {suggest(name, self.columns)}')

    def position(self, column: str) -> int:
        return self._indexes[self.find(column)]

    def cells(self, column: str) -> Iterator[str]:
        return _unpacked(self._blocks[self.position(column)])

    def cell(self, column: str, row: int) -> str:
        return next(islice(self.cells(column), row, None)).strip()

    def spellings(self, column: str, rows: int | None = None) -> list[str]:
        """The different cells, perhaps of the first rows only."""
        return list(dict.fromkeys(map(str.strip, islice(self.cells(column), rows))))

    def text(self, column: str) -> list[str | None]:
        return [None if numbers.is_missing(cell) else " ".join(cell.split()) for cell in self.cells(column)]

    def is_numeric(self, column: str) -> bool:
        """True despite a typo or two, so that `numbers` names them rather than making categories of all."""
        counts = Counter(self.cells(column))
        present = sum(count for cell, count in counts.items() if not numbers.lacks_number(cell))
        return 2 * sum(count for cell, count in counts.items() if numbers.is_number(cell)) > present

    def numbers(self, column: str, mend: Callable[[str], str] = str) -> NDArray[np.float64]:
        """NaN where missing. `mend` may rewrite a cell that is no number, before it is refused."""

        @cache
        def mark() -> str | None:
            own = self.spellings(column, _TELLING_ROWS)[:_TELLING_CELLS]
            others = chain.from_iterable(self.spellings(each, _TELLING_CELLS)[:200] for each in self.columns)
            return numbers.decimal_mark(own) or numbers.decimal_mark(others)

        @lru_cache(_MOST_REMEMBERED)
        def read(cell: str) -> float:
            # A cell may be typed by another hand, with the other mark.
            found = numbers.readings(cell) or numbers.readings(mend(cell))
            if not found and not numbers.lacks_number(mend(cell)):
                problem = "is not a number; correct it, or leave the cell empty"
                self.refuse(column, indexOf(self.cells(column), cell), problem)
            if len(set(found.values())) < 2:
                return next(iter(found.values()), np.nan)
            if "," in cell and not mark():
                problem = "could have a decimal comma or a thousands comma; write it as 1.234 or 1234"
                self.refuse(column, indexOf(self.cells(column), cell), problem)
            return found[mark() or "."]

        return np.fromiter(map(read, self.cells(column)), float, len(self))

    def time_cells(self, column: str) -> TimeCells:
        return split_times(column, partial(self.cells, column))

    def times(self, column: str, zone: tzinfo, date_order: DateOrder | None = None) -> list[datetime | None]:
        """In UTC. `zone` is that of the cells that name none; a bare date is its midnight there."""
        rows = np.flatnonzero([bool(cell) for cell in self.text(column)])
        if not len(rows):
            return [None] * len(self)
        stamps = self.time_cells(column).parse(rows, date_order, self.refuse)
        in_zone, _ = wall_to_utc(stamps.wall_s, zone)
        utc_s = np.where(np.isnan(stamps.offset_s), in_zone, stamps.wall_s - stamps.offset_s)
        times = dict(zip(rows.tolist(), map(utc_time, utc_s.tolist()), strict=True))
        return [times.get(row) for row in range(len(self))]

    def refuse(self, column: str, row: int, problem: str) -> NoReturn:
        cell = self.cell(column, row)[:60]
        raise InputError(f'{self.place}, line {self.line(row)}, column "{column}": "{cell}" {problem}')

    def _add(self, header: Row, block: list[NumberedRow]) -> NDArray[np.int32]:
        rows, lines = zip(*block, strict=True)
        longer = (line for row, line in block if filled(row[len(header) :]))
        if max(map(len, rows)) > len(header) and (line := next(longer, None)):
            cure = "put quotes around a value that holds the separator, such as a decimal comma"
            raise InputError(f"{self.place}, line {line}: the row has more cells than the header; {cure}")
        for blocks, cells in zip(self._blocks, zip_longest(header, *rows, fillvalue=""), strict=False):
            blocks.append(zlib.compress("\0".join(cells[1:]).encode(), self._compression))
        return np.array(lines, np.int32)


def _unpacked(blocks: list[bytes]) -> Iterator[str]:
    return chain.from_iterable(zlib.decompress(block).decode().split("\0") for block in blocks)


def read_table(source: Source) -> Table:
    """Of a workbook, the sheet with the most cells: the others tend to be notes."""
    with open_sheets(source) as sheets:
        sheet = max(sheets, key=lambda each: each.size)
        header = find_header(sheet)
        return Table(sheet, sheet.top[header], header + 1 + _holds_units(sheet.top[header + 1 : header + 3]))


def _holds_units(rows: list[Row]) -> bool:
    """Whether the first of two rows has no number, and only "mm" or "-" where the second has one."""
    if len(rows) < 2 or any(numbers.is_number(cell) or has_date(cell) for cell in rows[0]):
        return False
    above = [unit for unit, cell in zip(*rows, strict=False) if numbers.is_number(cell)]
    words = [unit for unit in above if not numbers.lacks_number(unit)]
    return all(map(_UNIT.fullmatch, words)) if words else all(map(numbers.is_missing, rows[0]))


def _data_rows(sheet: Sheet, header: Row, first_row: int, notes: list[str] | None) -> Iterator[NumberedRow]:
    """Leaves out empty rows, comments, stray cells, and the heading rows that joining files leaves behind."""
    above = set(sheet.top[:first_row])
    starts, headed = {row[0] for row in above}, [index for index, cell in enumerate(header) if cell.strip()]
    for row, line in sheet.rows_from(first_row):
        first = row[0] if row else ""
        if first in starts or first[:1] in "#` \t":  # No other row needs a closer look.
            is_stray = not first.strip() and not filled([row[index] for index in headed if index < len(row)])
            if (is_stray or first.startswith(("#", "```"))) and filled(row) <= 1:
                continue
            if first in _ANNOTATIONS or tuple(row) in above:
                continue
            is_heading = first.strip() and first == header[0] and not any(map(numbers.is_number, row))
            if is_heading and notes is not None:
                notes.append(f"Another table, with other headings, starts at line {line}; it is left out.")
                return
        yield row, line


def _in_blocks(rows: Iterator[NumberedRow]) -> Iterator[list[NumberedRow]]:
    """Without the totals at the end."""
    last: list[NumberedRow] = []
    while len(block := list(islice(rows, _ROWS_A_BLOCK))) == _ROWS_A_BLOCK:
        yield last
        last = block
    last += block
    while last and _SUMMARY.fullmatch(next(filter(None, map(str.strip, last[-1][0])))):
        last.pop()
    yield last


def find_header(sheet: Sheet) -> int:
    """The first row of words that is as full as the rows below it. Titles and notes above it are shorter."""
    top = sheet.top
    counts = list(map(filled, top))
    usual = median_high(counts[len(counts) // 2 :])
    values = [sum(numbers.is_number(cell) or has_date(cell) for cell in row) for row in top]
    full = [index for index, count in enumerate(counts) if count >= max(min(usual, 2), usual // 2 + 1)]
    first_data = next((index for index in full if values[index] and index > full[0]), len(top))
    # An index column often has no heading.
    return max(
        (index for index in full if index < first_data),
        key=lambda index: (not values[index], min(usual, counts[index] + (not top[index][0].strip()))),
    )


def find_name(name: str, names: Collection[str]) -> str | None:
    """A column's own spelling of a name that is typed in any case, with spaces or underscores."""
    return name if name in names else next((each for each in names if _plain(each) == _plain(name)), None)


def _plain(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())
