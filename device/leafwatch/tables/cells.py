"""A column's cells, held small. Readings repeat, so each spelling is kept once, and a row has its number."""

import marshal
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

_ENOUGH_TO_TELL = 1000  # rows that all differ, after which no repeat is looked for

Codes = NDArray[np.integer[Any]]


@dataclass(frozen=True)
class Coded:
    """Row i holds `values[codes[i]]`. Values are in the order in which they first appear."""

    values: list[str]
    codes: Codes

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Coded":
        numbers: dict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(numbers.__getitem__, cells), np.int32, len(cells))
        return cls(list(numbers), codes)

    @classmethod
    def joined(cls, parts: Iterable["Coded"]) -> "Coded":
        numbers: dict[str, int] = defaultdict(count().__next__)
        codes = [_small(np.array([numbers[value] for value in part.values]))[part.codes] for part in parts]
        return cls(list(numbers), np.concatenate(codes))

    def cells(self) -> list[str]:
        return list(map(self.values.__getitem__, self.codes.tolist()))

    def first_row(self, value: str) -> int:
        return int(np.argmax(self.codes == self.values.index(value)))

    def map(self, change: Callable[[str], str]) -> "Coded":
        changed = Coded.of(list(map(change, self.values)))
        return Coded(changed.values, _small(changed.codes)[self.codes])

    def take(self, rows: NDArray[Any]) -> "Coded":
        codes, is_used = self.codes[rows], np.zeros(len(self.values), bool)
        is_used[codes] = True
        values = [value for value, used in zip(self.values, is_used.tolist(), strict=True) if used]
        return Coded(values, _small(np.cumsum(is_used) - is_used)[codes])

    def beside(self, other: "Coded", between: str) -> "Coded":
        """Each row's two cells as one."""
        size = len(other.values)
        pairs = self.codes.astype(np.int64) * size + other.codes
        # Neighbouring rows mostly agree, and are sorted once.
        starts = np.append(0, np.flatnonzero(np.diff(pairs)) + 1)
        kinds, first, of_run = np.unique(pairs[starts], return_index=True, return_inverse=True)
        order = np.argsort(first)
        values = [
            self.values[kind // size] + between + other.values[kind % size] for kind in kinds[order].tolist()
        ]
        codes = np.argsort(order).astype(np.int32)[of_run]
        return Coded(values, np.repeat(codes, np.diff(starts, append=len(pairs))))


class PackedColumn:
    """Blocks of rows. Their spellings are compressed, since every row has its own time."""

    def __init__(self) -> None:
        self._blocks: list[tuple[bytes, Codes]] = []
        self._repeats = True
        self.is_empty = True

    def append(self, cells: Sequence[str]) -> None:
        block = Coded.of(cells) if self._repeats else Coded(list(cells), np.arange(len(cells)))
        self._repeats = len(block.values) < len(cells) or len(cells) < _ENOUGH_TO_TELL
        self.is_empty = self.is_empty and not "".join(block.values).strip()
        self._blocks.append((zlib.compress(marshal.dumps(block.values, 2), 1), _small(block.codes)))

    def blocks(self) -> Iterator[Coded]:
        return (Coded(_unpack(packed), codes) for packed, codes in self._blocks)

    def cell(self, row: int) -> str:
        for packed, codes in self._blocks:
            if row < len(codes):
                return _unpack(packed)[int(codes[row])]
            row -= len(codes)
        raise IndexError(row)


def _small(codes: Codes) -> Codes:
    return codes.astype(np.min_scalar_type(codes.max(initial=0)))


def _unpack(packed: bytes) -> list[str]:
    values: list[str] = marshal.loads(zlib.decompress(packed))
    return values
