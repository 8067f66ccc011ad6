"""A table's cells: rounded on the page, and in full in its CSV file."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from leafwatch.base.files import as_text

Rows = Sequence[Mapping[str, object]]

_LEAST_SHOWN = 0.001


class PValue(float):
    """No test proves that a chance is nil, so none is rounded to zero."""

    def __str__(self) -> str:
        return f"< {_LEAST_SHOWN}" if self < _LEAST_SHOWN else f"{float(self):.3f}"

    @property
    def in_words(self) -> str:
        return f"p {self}" if self < _LEAST_SHOWN else f"p = {self}"


@dataclass(frozen=True)
class Estimate:
    """A figure with its interval, or a median with its quartiles. In CSV it is three columns."""

    value: float
    low: float
    high: float
    format: str = ".3f"

    def __str__(self) -> str:
        return f"{self.value:{self.format}} ({self.low:{self.format}} to {self.high:{self.format}})"


def shown(value: object) -> str:
    if value is None:
        return "–"
    if isinstance(value, float) and not isinstance(value, PValue):
        return f"{value:.2g}" if 0 < abs(value) < _LEAST_SHOWN else f"{value:.3f}"
    return str(value)


def columns_of(rows: Rows) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row))


def as_csv(rows: Rows) -> str:
    flat = [dict(pair for column, value in row.items() for pair in _in_full(column, value)) for row in rows]
    text = io.StringIO()
    writer = csv.DictWriter(text, columns_of(flat))
    writer.writeheader()
    writer.writerows(flat)
    return text.getvalue()


def _in_full(column: str, value: object) -> list[tuple[str, object]]:
    column = as_text(column)
    if isinstance(value, Estimate):
        return [(column, value.value), (f"{column} low", value.low), (f"{column} high", value.high)]
    if isinstance(value, PValue):
        return [(column, float(value) or "< 1e-300")]
    return [(column, as_text(value) if isinstance(value, str) else value)]
