"""From a file's bytes to rows of text cells. What the cells mean is not decided here."""

import csv
import io
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from sys import intern

import charset_normalizer
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from leafwatch.base.errors import InputError
from leafwatch.tables.percentages import WORKBOOK_ERRORS, percentages

MAX_TEXT_MB = 200
MAX_WORKBOOK_MB = 50
MAX_ROWS = 3_000_000
MAX_COLUMNS = 2_000
TOP_ROWS = 200  # the separator and the header are looked for in these

_WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_ALIGNED_CELL = re.compile(r"\S+(?: [apAP][mM]?\b)?")  # "1:30 pm" is one

Row = tuple[str, ...]


@dataclass
class Sheet:
    """The rows that are not empty, each with its line in the file."""

    place: str
    name: str = ""
    rows: list[Row] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)

    def fill(self, numbered_rows: Iterable[tuple[int, Sequence[str]]]) -> "Sheet":
        for line, row in numbered_rows:
            if "".join(row).strip():
                self.rows.append(tuple(map(intern, row)))  # readings repeat, and need be held only once
                self.lines.append(line)
            if line > MAX_ROWS or len(row) > MAX_COLUMNS:
                raise InputError(
                    f"{self.place}, line {line}: a table may have {MAX_ROWS:,} rows "
                    f"and {MAX_COLUMNS:,} columns at most; split the file"
                )
        return self


def read_sheets(path: Path) -> list[Sheet]:
    """A text file is one sheet. Empty and hidden sheets are left out."""
    is_workbook = path.suffix.lower() in _WORKBOOK_SUFFIXES
    limit_mb = MAX_WORKBOOK_MB if is_workbook else MAX_TEXT_MB
    try:
        if path.stat().st_size > limit_mb * 1e6:
            raise InputError(f"{path}: the file is over the limit of {limit_mb} MB; split it")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    sheets = _read_workbook(path, content) if is_workbook else [_read_text(path, content)]
    if not any(sheet.rows for sheet in sheets):
        raise InputError(f"{path}: the file is empty")
    return [sheet for sheet in sheets if sheet.rows]


def _read_workbook(path: Path, content: bytes) -> list[Sheet]:
    sheets = []
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for name in (each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible):
            cells = book.get_sheet_by_name(name)
            top, left = cells.start or (0, 0)
            rows = cells.to_python()
            for row, column, percent in percentages(content, name) if rows else ():
                rows[row - top][column - left] = f"{_cell_text(percent)} %"
            as_text = (list(map(_cell_text, row)) for row in rows)
            sheets.append(Sheet(f'{path}, sheet "{name}"', name).fill(enumerate(as_text, top + 1)))
    except (CalamineError, *WORKBOOK_ERRORS) as error:
        raise InputError(f"{path}: not a readable workbook ({error}); save it again as xlsx or CSV") from None
    return sheets


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        # A fourth decimal keeps 1.234 from looking like a thousand.
        text = repr(cell).removesuffix(".0")
        return f"{text}0" if re.fullmatch(r"-?\d{1,3}\.\d{3}", text) else text
    if isinstance(cell, datetime):  # stored as a fraction of a day, so a hair off the second
        return (cell + timedelta(seconds=0.5)).isoformat(" ", "seconds")
    return str(cell)


def _read_text(path: Path, content: bytes) -> Sheet:
    decoded = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=10).best()
    if decoded is None or "\0" in str(decoded)[:1000]:
        raise InputError(f"{path}: this is neither text nor a workbook; save it as UTF-8 CSV or as xlsx")
    text = io.TextIOWrapper(io.BytesIO(decoded.output()), "utf-8-sig")
    del decoded
    top = list(islice(text, TOP_ROWS))
    text.seek(0)
    sheet = Sheet(str(path))
    rule = next((index for index, line in enumerate(top[:-1]) if re.fullmatch(r"-{20,}\s*", line)), None)
    if rule is not None and "  " in top[rule + 1]:
        return sheet.fill(enumerate(_split_aligned(list(text), rule), 1))
    try:
        reader = csv.reader(text, delimiter=_separator(top), skipinitialspace=True)
        sheet.fill((reader.line_num, row) for row in reader)
    except csv.Error as error:
        raise InputError(f"{path}: not a readable table ({error}); look for an unclosed quote") from None
    if sheet.rows and sheet.rows[-1][-1].endswith("\n") and sheet.rows[-1][-1].count("\n") > 1:
        line = sheet.lines[-1] - sheet.rows[-1][-1].count("\n") + 1
        raise InputError(f"{path}, line {line}: a quote opens here and never closes; remove it")
    return sheet


def _separator(lines: list[str]) -> str:
    """The one that gives most rows the same width. A comma loses ties, since it may be a decimal mark."""

    def even_rows(separator: str) -> int:
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
        return max(widths.values(), default=0)

    return max("\t;|,", key=even_rows)


def _split_aligned(lines: list[str], rule: int) -> Iterable[list[str]]:
    """Columns lined up with spaces under a rule of dashes. A heading belongs to the column below it."""
    ends = [word.end() for word in _ALIGNED_CELL.finditer(lines[rule + 1])]
    for line in lines[:rule]:
        cells = [""] * len(ends)
        for word in re.finditer(r"\S+", line):
            cells[min(bisect_right(ends, word.start()), len(ends) - 1)] += f" {word[0]}"
        yield cells
    yield []
    yield from map(_ALIGNED_CELL.findall, lines[rule + 1 :])
