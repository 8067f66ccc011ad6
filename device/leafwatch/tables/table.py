"""A sheet with its header found: columns by name, as text, numbers or times."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime, tzinfo
from functools import cached_property
from itertools import chain, filterfalse, islice, zip_longest
from operator import itemgetter
from statistics import median_high
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from leafwatch.base.errors import InputError, suggest
from leafwatch.tables import numbers
from leafwatch.tables.cells import Coded, PackedColumn
from leafwatch.tables.dates import DateOrder, has_date, parse_stamps
from leafwatch.tables.opening import Source, open_sheets
from leafwatch.tables.sheets import TOP_ROWS, NumberedRow, Row, Sheet, filled
from leafwatch.tables.stamps import split_stamps
from leafwatch.tables.zones import utc_time, wall_to_utc

_MOST_REMEMBERED = 50_000
_TELLING_CELLS = 5000  # enough to show a column's decimal mark
_UNIT = re.compile(r"\s*\D{1,16}(-?[123][)\]]?)?\s*")
_SUMMARY = re.compile(
    r"(grand )?totals?:?|(sum|summe|average|mean|mittelwert|moyenne|promedio):?", re.IGNORECASE
)
_ANNOTATIONS = (("#group",), ("#datatype",), ("#default",))  # InfluxDB repeats them above each table
_WIDE_BRACKETS = str.maketrans("（）［］", "()[]")


class Table:
    """Rows count from 0. A column without a heading is "column 3"; a repeated heading becomes "RH (2)"."""

    def __init__(self, place: str, header: Sequence[str], batches: Iterable[list[NumberedRow]]) -> None:
        self.place = place
        self._columns = [PackedColumn() for _ in header]
        self._lines = np.concatenate([np.empty(0, np.int32), *map(self._add, batches)])
        seen: Counter[str] = Counter()
        self._indexes: dict[str, int] = {}
        for index, cell in enumerate(header):
            name = " ".join(cell.translate(_WIDE_BRACKETS).split())
            if name or not self._columns[index].is_empty:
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

    def blocks(self, column: str) -> Iterator[Coded]:
        """The column, some thousand rows at a time."""
        return self._columns[self.position(column)].blocks()

    def coded(self, column: str) -> Coded:
        return Coded.joined(self.blocks(column)).map(str.strip)

    def cell(self, column: str, row: int) -> str:
        return self._columns[self.position(column)].cell(row).strip()

    def cells(self, column: str) -> list[str]:
        return [cell for block in self.blocks(column) for cell in block.cells()]

    def text(self, column: str) -> list[str | None]:
        return [None if numbers.is_missing(cell) else " ".join(cell.split()) for cell in self.cells(column)]

    def is_numeric(self, column: str) -> bool:
        """True despite a typo or two, so that `numbers` names them rather than making categories of all."""
        counts = Counter(self.cells(column))
        present = sum(count for cell, count in counts.items() if not numbers.lacks_number(cell))
        return 2 * sum(count for cell, count in counts.items() if numbers.is_number(cell)) > present

    def numbers(self, column: str, mend: Callable[[str], str] = str) -> NDArray[np.float64]:
        """NaN where missing. `mend` may rewrite a cell that is no number, before it is refused."""
        spellings = chain.from_iterable(block.values for block in self.blocks(column))
        mark = numbers.decimal_mark(dict.fromkeys(islice(spellings, _TELLING_CELLS))) or self._decimal_mark

        def read(cell: str, block: Coded, start: int) -> float:
            if mark is None and "," in cell and numbers.reads_either_way(cell):
                problem = "could have a decimal comma or a thousands comma; write it as 1.234 or 1234"
                self.refuse(column, start + block.first_row(cell), problem)
            text, value = cell, numbers.parse_number(cell, mark or ".")
            if value is None:
                text = cell if numbers.is_number(cell) else mend(cell)
                # A cell may be typed by another hand, with the other mark.
                readings = (numbers.parse_number(text, each) for each in (",." if mark == "," else ".,"))
                value = next((each for each in readings if each is not None), None)
            if value is None and not numbers.lacks_number(text):
                problem = "is not a number; correct it, or leave the cell empty"
                self.refuse(column, start + block.first_row(cell), problem)
            return np.nan if value is None else value

        values, start = np.empty(len(self)), 0
        known: dict[str, float] = {}
        for block in self.blocks(column):
            known = known if len(known) < _MOST_REMEMBERED else {}
            known.update(
                (cell, read(cell, block, start)) for cell in filterfalse(known.__contains__, block.values)
            )
            end = start + len(block.codes)
            values[start:end] = np.fromiter(map(known.__getitem__, block.values), float)[block.codes]
            start = end
        return values

    def times(self, column: str, zone: tzinfo, date_order: DateOrder | None = None) -> list[datetime | None]:
        """In UTC. `zone` is that of the cells that name none; a bare date is its midnight there."""
        rows = np.flatnonzero([bool(cell) for cell in self.text(column)])
        if not len(rows):
            return [None] * len(self)
        days, clocks, _ = split_stamps(self.blocks(column))
        stamps = parse_stamps(
            days.take(rows),
            clocks.take(rows),
            date_order,
            lambda at, problem: self.refuse(column, rows[at], problem),
        )
        if stamps.doubt:
            stamps.doubt.refuse()
        in_zone, _ = wall_to_utc(stamps.wall_s, zone)
        utc_s = np.where(np.isnan(stamps.offset_s), in_zone, stamps.wall_s - stamps.offset_s)
        times = dict(zip(rows.tolist(), map(utc_time, utc_s.tolist()), strict=True))
        return [times.get(row) for row in range(len(self))]

    def refuse(self, column: str, row: int, problem: str) -> NoReturn:
        cell = self.cell(column, row)[:60]
        raise InputError(f'{self.place}, line {self.line(row)}, column "{column}": "{cell}" {problem}')

    @cached_property
    def _decimal_mark(self) -> str | None:
        first_blocks = (block for column in self._columns for block in islice(column.blocks(), 1))
        return numbers.decimal_mark({cell for block in first_blocks for cell in block.values[:TOP_ROWS]})

    def _add(self, batch: list[NumberedRow]) -> NDArray[np.int32]:
        rows, lines = (list(map(itemgetter(part), batch)) for part in (0, 1))
        by_column = zip_longest(*rows, fillvalue="")
        for column in self._columns:
            column.append(next(by_column, ()) or [""] * len(rows))
        if any("".join(cells).strip() for cells in by_column):
            line = next(line for row, line in batch if filled(row[len(self._columns) :]))
            raise InputError(
                f"{self.place}, line {line}: the row has more cells than the header; "
                "put quotes around a value that holds the separator, such as a decimal comma"
            )
        return np.array(lines, np.int32)


def read_table(source: Source) -> Table:
    """Of a workbook, the sheet with the most cells: the others tend to be notes."""
    with open_sheets(source) as sheets:
        sheet = max(sheets, key=lambda each: each.size)
        header = find_header(sheet)
        return table_under(
            sheet, sheet.top[header], header + 1 + _holds_units(sheet.top[header + 1 : header + 3])
        )


def _holds_units(rows: list[Row]) -> bool:
    """Whether the first of two rows has no number, and only "mm" or "-" where the second has one."""
    if len(rows) < 2 or any(numbers.is_number(cell) or has_date(cell) for cell in rows[0]):
        return False
    above = [unit for unit, cell in zip(*rows, strict=False) if numbers.is_number(cell)]
    words = [unit for unit in above if not numbers.lacks_number(unit)]
    return all(map(_UNIT.fullmatch, words)) if words else all(map(numbers.is_missing, rows[0]))


def table_under(sheet: Sheet, header: Sequence[str], first_row: int, notes: list[str] | None = None) -> Table:
    """With `notes`, a second table under the first is left out and noted there."""
    table = Table(
        sheet.place, header, filter(None, _without_totals(_data_rows(sheet, header, first_row, notes)))
    )
    if not len(table):
        raise InputError(f"{sheet.place}: there are no rows under the header")
    return table


def _data_rows(
    sheet: Sheet, header: Sequence[str], first_row: int, notes: list[str] | None
) -> Iterator[list[NumberedRow]]:
    """Leaves out empty rows, comments, stray cells, and the heading rows that joining files leaves behind."""
    above = set(sheet.top[:first_row])
    starts = {row[0] for row in above}
    headed = [index for index, cell in enumerate(header) if cell.strip()]
    for batch in sheet.batches(first_row):
        odd = _odd_rows(list(map(itemgetter(0), batch)), starts)
        dropped = set()
        for at in odd:
            row, line = batch[at]
            is_remark = filled(row) == 1 and (
                row[0].startswith(("#", "```")) or (not row[0].strip() and not _any_at(row, headed))
            )
            if is_remark or tuple(row[:1]) in _ANNOTATIONS or not filled(row) or tuple(row) in above:
                dropped.add(at)
            elif (
                notes is not None
                and row[0].strip()
                and row[0] == header[0]
                and not any(map(numbers.is_number, row))
            ):
                notes.append(f"Another table, with other headings, starts at line {line}; it is left out.")
                yield [each for index, each in enumerate(batch[:at]) if index not in dropped]
                return
        yield [each for at, each in enumerate(batch) if at not in dropped] if dropped else batch


def _odd_rows(rows: list[Sequence[str]], starts: set[str]) -> list[int]:
    """Those that may be no data, going by their first cell. In most batches all start with a digit."""
    firsts = list(map(itemgetter(0), rows)) if all(rows) else [row[0] if row else "" for row in rows]
    least, greatest = min(firsts), max(firsts)
    if least >= "0" and greatest < "A" and not any(least <= start <= greatest for start in starts):
        return []
    return [at for at, cell in enumerate(firsts) if cell in starts or cell[:1] in "#` \t"]


def _any_at(row: Sequence[str], indexes: list[int]) -> bool:
    return any(row[index].strip() for index in indexes if index < len(row))


def _without_totals(batches: Iterator[list[NumberedRow]]) -> Iterator[list[NumberedRow]]:
    last: list[NumberedRow] = []
    for batch in filter(None, batches):
        yield last
        last = batch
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
