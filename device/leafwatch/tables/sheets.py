"""Rows of text cells, from a file of any kind. What the cells mean is not decided here."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain, count, islice
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from leafwatch.base.errors import InputError

MAX_ROWS, MAX_COLUMNS = 3_000_000, 2_000
TOP_ROWS = 200  # The separator and the header are looked for in these.
_LIKE_THOUSANDS = re.compile(r"-?\d{1,3}\.\d{3}")

Row = Sequence[str]
NumberedRow = tuple[Row, int]  # The number is its line in the file.
Rows = NDArray[np.integer[Any]]  # These are the numbers of some of a table's rows.
Value = TypeVar("Value")


class Sheet:
    """`top` holds the first rows that are not empty. The others are read as they are asked for, and once."""

    def __init__(self, place: str, rows: Iterable[NumberedRow], height: int, name: str = "") -> None:
        self.place, self.name, self._rest = place, name, iter(rows)
        self._top = list(islice((each for each in self._rest if "".join(each[0]).strip()), TOP_ROWS))
        self.top: list[Row] = [tuple(row) for row, _ in self._top]
        check_size(place, max(map(len, self.top), default=0), height)
        # This is about how many cells it holds.
        self.size = sum(map(filled, self.top)) * (height / TOP_ROWS if len(self.top) == TOP_ROWS else 1)

    def rows_from(self, row_of_top: int) -> Iterator[NumberedRow]:
        return chain(self._top[row_of_top:], self._rest)


@dataclass(frozen=True)
class Coded(Generic[Value]):
    """A column whose row i holds `values[codes[i]]`, so that each spelling is read only once."""

    values: list[Value]
    codes: NDArray[np.int32]

    @classmethod
    def of(cls, cells: Iterable[Value]) -> "Coded[Value]":
        numbers: dict[Value, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(numbers.__getitem__, cells), np.int32)
        return cls(list(numbers), codes)

    def __iter__(self) -> Iterator[Value]:
        return map(self.values.__getitem__, self.codes)

    def map(self, change: Callable[[Value], str]) -> "Coded[str]":
        changed = Coded.of(map(change, self.values))
        return Coded(changed.values, changed.codes[self.codes])

    def take(self, rows: Rows | slice) -> "Coded[Value]":
        is_used = np.bincount(self.codes[rows]) > 0
        values = [self.values[code] for code in np.flatnonzero(is_used)]
        return Coded(values, (np.cumsum(is_used, dtype=np.int32) - 1)[self.codes[rows]])


def check_size(place: str, columns: int, rows: int = 0) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        limits = f"{MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns"
        raise InputError(f"{place}: a table may have {limits} at most; split the file")


def filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def cell_text(cell: object) -> str:
    """A workbook's or a data frame's value, as it would be typed."""
    if isinstance(cell, float):
        # A fourth decimal keeps 1.234 from looking like a thousand.
        text = str(cell).removesuffix(".0")
        return f"{text}0" if _LIKE_THOUSANDS.fullmatch(text) else text
    if isinstance(cell, datetime):  # It was stored as a fraction of a day, and is a hair off the second.
        return (cell + timedelta(seconds=0.5)).isoformat(" ", "seconds")
    return "" if cell is None else str(cell).replace("\0", " ")
