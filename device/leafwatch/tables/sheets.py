"""Rows of text cells, from a file of any kind. What the cells mean is not decided here."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice
from operator import itemgetter

from leafwatch.base.errors import InputError

MAX_ROWS = 3_000_000
MAX_COLUMNS = 2_000
TOP_ROWS = 200  # the separator and the header are looked for in these

_CELLS_A_BATCH = 60_000
_LIKE_THOUSANDS = re.compile(r"-?\d{1,3}\.\d{3}")

Row = tuple[str, ...]
NumberedRow = tuple[Sequence[str], int]  # with its line in the file


class Sheet:
    """`top` holds the first rows that are not empty. The others are read as they are asked for, and once."""

    def __init__(self, place: str, rows: Iterable[NumberedRow], name: str = "", height: int = 0) -> None:
        self.place, self.name = place, name
        self._rest = iter(rows)
        filled_rows = ((tuple(row), line) for row, line in self._rest if "".join(row).strip())
        self._top: list[NumberedRow] = self._within_limits(list(islice(filled_rows, TOP_ROWS)))
        self.top: list[Row] = [tuple(row) for row, _ in self._top]
        # About how many cells it holds.
        self.size = sum(map(filled, self.top)) * (height / TOP_ROWS if len(self.top) == TOP_ROWS else 1)

    def batches(self, first_row: int) -> Iterator[list[NumberedRow]]:
        """From this row of `top` on."""
        count = max(_CELLS_A_BATCH // max(map(len, self.top)), 1)
        batch = self._top[first_row:] + list(islice(self._rest, count))
        while batch:
            yield self._within_limits(batch)
            batch = list(islice(self._rest, count))

    def _within_limits(self, batch: list[NumberedRow]) -> list[NumberedRow]:
        if batch and (batch[-1][1] > MAX_ROWS or max(map(len, map(itemgetter(0), batch))) > MAX_COLUMNS):
            raise too_large(self.place)
        return batch


def too_large(place: str) -> InputError:
    return InputError(
        f"{place}: a table may have {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns at most; split the file"
    )


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def cell_text(cell: object) -> str:
    """A workbook's or a data frame's value, as it would be typed."""
    if isinstance(cell, float):
        # A fourth decimal keeps 1.234 from looking like a thousand.
        text = str(cell).removesuffix(".0")
        return f"{text}0" if _LIKE_THOUSANDS.fullmatch(text) else text
    if isinstance(cell, datetime):  # stored as a fraction of a day, so a hair off the second
        return (cell + timedelta(seconds=0.5)).isoformat(" ", "seconds")
    return "" if cell is None else str(cell)
