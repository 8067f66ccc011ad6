"""Prepares an xlsx file for calamine, which shows no formats, and fills the whole box around a sheet's cells.

So a cell that shows 12 % gets that text, and the empty rows and columns before a stray cell are taken out.
"""

import io
import re
import zipfile
from xml.etree import ElementTree

import numpy as np

from leafwatch.base.errors import InputError

MAX_UNPACKED_MB = 500

_STYLES = "xl/styles.xml"
_BUILT_IN_PERCENT = {"9", "10"}
_LITERAL = re.compile(r'"[^"]*"|\\.')  # a quoted sign is only shown, and multiplies nothing
_COLUMN, _ROW = re.compile(rb' r="([A-Z]+)'), re.compile(rb'row [^>]*?\br="(\d+)"')
_PLACE = re.compile(rb' r="([A-Z]*)(\d+)"')
_STYLED_NUMBER = re.compile(
    rb'<c( r="\w+"|)(?: t="n")? s="(\d+)"(?: t="n")?>(?:<f[ >/][^<]*(?:</f>)?)?<v>([^<]+)</v>'
)
_ROOMY_BOX = 1_000_000
_CALAMINE_BYTES_A_CELL = 100


def prepare(place: str, content: bytes) -> tuple[bytes, list[int]]:
    """Also returns each row's true line, if rows were taken out. Other kinds of workbook pass unchanged."""
    if not content.startswith(b"PK"):
        return content, []
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        if sum(part.file_size for part in book.infolist()) > MAX_UNPACKED_MB * 1e6:
            raise InputError(
                f"{place}: unpacked, it is over the limit of {MAX_UNPACKED_MB} MB; save it as CSV"
            )
        sheets = [name for name in book.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)]
        columns, lines, is_sparse = _extent(book, sheets)
        percent_styles = _percent_styles(book)
        if not (is_sparse or percent_styles):
            return content, []
        prepared = io.BytesIO()
        with zipfile.ZipFile(prepared, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
            for name in book.namelist():
                part = book.read(name)
                if name in sheets and percent_styles:
                    part = _with_percentages(part, percent_styles)
                copy.writestr(
                    name, _closed_up(part, columns, lines) if name in sheets and is_sparse else part
                )
    return prepared.getvalue(), lines if is_sparse else []


def _extent(book: zipfile.ZipFile, sheets: list[str]) -> tuple[list[bytes], list[int], bool]:
    """The columns and lines that any sheet uses, and whether some sheet's box is mostly empty."""
    all_columns: set[bytes] = set()
    all_lines: set[int] = set()
    is_sparse, cells = False, 0
    for name in sheets:
        part = book.read(name)
        columns, lines = {match[1] for match in _COLUMN.finditer(part)}, set(map(int, _ROW.findall(part)))
        box = max(map(_column_number, columns), default=0) * max(lines, default=0)
        is_sparse |= box > max(2 * len(columns) * len(lines), _ROOMY_BOX)
        cells += len(columns) * len(lines)
        all_columns |= columns
        all_lines |= lines
    # Calamine aborts the process when memory runs out; this raises MemoryError first, and touches none.
    np.empty(cells * _CALAMINE_BYTES_A_CELL, np.uint8)
    return sorted(all_columns, key=_column_number), sorted(all_lines), is_sparse


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _column_letters(number: int) -> bytes:
    return _column_letters((number - 1) // 26) + bytes([65 + (number - 1) % 26]) if number else b""


def _closed_up(sheet: bytes, columns: list[bytes], lines: list[int]) -> bytes:
    new_columns = {letters: _column_letters(at) for at, letters in enumerate([b"", *columns])}
    new_lines = {b"%d" % line: b"%d" % at for at, line in enumerate(lines, 1)}
    return _PLACE.sub(lambda old: b' r="%b%b"' % (new_columns[old[1]], new_lines.get(old[2], old[2])), sheet)


def _percent_styles(book: zipfile.ZipFile) -> set[int]:
    if _STYLES not in book.namelist():
        return set()
    styles = ElementTree.fromstring(book.read(_STYLES))
    formats = _BUILT_IN_PERCENT | {
        each.get("numFmtId", "")
        for each in styles.iterfind("{*}numFmts/*")
        if "%" in _LITERAL.sub("", each.get("formatCode", ""))
    }
    return {
        at for at, style in enumerate(styles.iterfind("{*}cellXfs/*")) if style.get("numFmtId") in formats
    }


def _with_percentages(sheet: bytes, styles: set[int]) -> bytes:
    def as_shown(cell: re.Match[bytes]) -> bytes:
        if int(cell[2]) not in styles:
            return cell[0]
        return b'<c%b t="str"><v>%.12f %%</v>' % (cell[1], 100 * float(cell[3]))

    return _STYLED_NUMBER.sub(as_shown, sheet)
