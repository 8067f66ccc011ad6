"""Typing 12 % into a spreadsheet stores 0.12 and a format, which calamine does not show and openpyxl does."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import closing

WORKBOOK_ERRORS = (zipfile.BadZipFile, KeyError, ValueError, OSError, SyntaxError)

_STYLES = "xl/styles.xml"
_PERCENT_STYLE = re.compile(rb'numFmtId="(9|10)"|formatCode="[^"]*%')
_LITERAL = re.compile(r'"[^"]*"|\\.')  # a quoted sign is only shown, and multiplies nothing


def percentages(workbook: bytes, sheet: str) -> Iterator[tuple[int, int, float]]:
    """The row and column, from 0, and the shown number of each such cell of an xlsx file."""
    if not _has_percent_style(workbook):
        return
    from openpyxl import load_workbook  # slow to import, and few workbooks need it

    with closing(load_workbook(io.BytesIO(workbook), read_only=True, data_only=True)) as book:
        cells = book[sheet]
        cells.reset_dimensions()  # some programs write wrong ones
        for row, its_cells in enumerate(cells.iter_rows()):
            for column, cell in enumerate(its_cells):
                if isinstance(cell.value, int | float) and "%" in _LITERAL.sub("", cell.number_format):
                    yield row, column, float(f"{100 * cell.value:.15g}")


def _has_percent_style(workbook: bytes) -> bool:
    if not workbook.startswith(b"PK"):
        return False
    with zipfile.ZipFile(io.BytesIO(workbook)) as parts:
        return _STYLES in parts.namelist() and bool(_PERCENT_STYLE.search(parts.read(_STYLES)))
