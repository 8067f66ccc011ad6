"""A workbook's visible sheets. Calamine reads every binary kind; Excel's XML of 2003 is a text format."""

import io
import re
from collections.abc import Iterator
from inspect import signature
from itertools import count, dropwhile
from sys import intern
from xml.etree import ElementTree
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from leafwatch.base.errors import InputError
from leafwatch.tables.sheets import NumberedRow, Sheet, cell_text, check_size

MAX_UNPACKED_MB = 500
XML_NAMESPACE = "urn:schemas-microsoft-com:office:spreadsheet"

_SS, _STYLES = f"{{{XML_NAMESPACE}}}", "xl/styles.xml"
_LITERAL = re.compile(r'"[^"]*"|\\.')  # A quoted sign is only shown, and multiplies nothing.
_COLUMN, _ROW = re.compile(rb' r="([A-Z]+)'), re.compile(rb'row [^>]*?\br="(\d+)"')
_PLACE = re.compile(rb' r="([A-Z]*)(\d+)"')
_STYLED_NUMBER = rb'<c( r="\w+"|)(?: t="n")? s="(?:%b)"(?: t="n")?>(?:<f[ >/][^<]*(?:</f>)?)?<v>([^<]+)</v>'
_ROOMY_BOX, _CALAMINE_BYTES_A_CELL = 1_000_000, 100
# New releases of calamine warn without this option, and those for Python 3.10 do not know it.
_KNOWN_OPTIONS = signature(CalamineWorkbook.get_sheet_by_name).parameters
_SHEET_OPTIONS = {"load_merged_cells": False} if "load_merged_cells" in _KNOWN_OPTIONS else {}


def read_workbook(place: str, content: bytes, is_xml: bool) -> list[Sheet]:
    try:
        return list((_xml_sheets if is_xml else _binary_sheets)(place, content))
    except InputError:
        raise
    except (CalamineError, BadZipFile, ElementTree.ParseError, ValueError, OSError) as error:
        cure = "save it again as xlsx or CSV, or unpack it if it is an archive"
        raise InputError(f"{place}: not a readable workbook ({error}); {cure}") from None


def _binary_sheets(place: str, content: bytes) -> Iterator[Sheet]:
    content, lines = _prepared(place, content) if content.startswith(b"PK") else (content, [])
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    for name in (each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible):
        if (cells := book.get_sheet_by_name(name, **_SHEET_OPTIONS)).start:
            texts = (list(map(cell_text, row)) for row in cells.iter_rows())
            # Some releases of calamine give the empty rows above the first cell, and some do not.
            rows = dropwhile(lambda row: not any(row), texts)
            numbered = zip(rows, lines[cells.start[0] :] or count(cells.start[0] + 1), strict=False)
            yield Sheet(f'{place}, sheet "{name}"', numbered, cells.height, name)


def _prepared(place: str, content: bytes) -> tuple[bytes, list[int]]:
    """Calamine shows no formats, and fills the whole box around the cells of an xlsx sheet.

    So a cell that shows 12 % gets that text, and the empty rows and columns before a stray cell are taken
    out. If they are, each row's true line is returned too.
    """
    book = ZipFile(io.BytesIO(content))
    if sum(part.file_size for part in book.infolist()) > MAX_UNPACKED_MB * 1e6:
        raise InputError(f"{place}: unpacked, it is over the limit of {MAX_UNPACKED_MB} MB; save it as CSV")
    sheets = [name for name in book.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)]
    (columns, lines), percent_styles = _places_to_close_up(book, sheets), _percent_styles(book)
    if not (lines or percent_styles):
        return content, []
    moved = {letters: _column_letters(at) for at, letters in enumerate([b"", *columns])}
    moved |= {b"%d" % line: b"%d" % at for at, line in enumerate(lines, 1)}
    with ZipFile(prepared := io.BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as copy:
        for name in book.namelist():
            part = book.read(name)
            if name in sheets and percent_styles:
                part = re.sub(_STYLED_NUMBER % percent_styles, _as_percentage, part)
            if name in sheets and lines:
                part = _PLACE.sub(lambda old: b' r="%b%b"' % (moved[old[1]], moved.get(old[2], old[2])), part)
            copy.writestr(name, part)
    return prepared.getvalue(), lines


def _places_to_close_up(book: ZipFile, sheets: list[str]) -> tuple[list[bytes], list[int]]:
    """The columns and lines that any sheet uses, if some sheet's box is mostly empty."""
    parts = map(book.read, sheets)
    used = [(set(_COLUMN.findall(part)), set(map(int, _ROW.findall(part)))) for part in parts]
    needed = [len(columns) * len(lines) for columns, lines in used]
    # Calamine aborts the process when memory runs out. This raises MemoryError first, and touches none.
    np.empty(sum(needed) * _CALAMINE_BYTES_A_CELL, np.uint8)
    boxes = (max(map(_column_number, columns), default=0) * max(lines, default=0) for columns, lines in used)
    if all(box <= max(2 * cells, _ROOMY_BOX) for box, cells in zip(boxes, needed, strict=True)):
        return [], []
    columns, lines = (set().union(*each) for each in zip(*used, strict=True))
    return sorted(columns, key=_column_number), sorted(lines)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _column_letters(number: int) -> bytes:
    return _column_letters((number - 1) // 26) + bytes([65 + (number - 1) % 26]) if number else b""


def _percent_styles(book: ZipFile) -> bytes:
    """Their numbers, as the alternatives of a regular expression. The formats 9 and 10 are built in."""
    styles = ElementTree.fromstring(book.read(_STYLES) if _STYLES in book.namelist() else "<none/>")
    codes = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    formats = {"9", "10", *(key for key, code in codes.items() if "%" in _LITERAL.sub("", code))}
    numbered = enumerate(styles.iterfind("{*}cellXfs/*"))
    return b"|".join(b"%d" % at for at, style in numbered if style.get("numFmtId") in formats)


def _as_percentage(cell: re.Match[bytes]) -> bytes:
    return b'<c%b t="str"><v>%.12f %%</v>' % (cell[1], 100 * float(cell[2]))


def _xml_sheets(place: str, content: bytes) -> Iterator[Sheet]:
    """Station portals still save this, under the name .xls."""
    rows: list[NumberedRow] = []
    for _, element in ElementTree.iterparse(io.BytesIO(content)):
        if element.tag == f"{_SS}Row":
            line = int(element.get(f"{_SS}Index") or (rows[-1][1] + 1 if rows else 1))
            rows.append((_xml_cells(place, element), line))
            element.clear()
        elif element.tag == f"{_SS}Worksheet":
            name, width = element.get(f"{_SS}Name", ""), max((len(row) for row, _ in rows), default=0)
            if "Hidden" not in element.findtext("{*}WorksheetOptions/{*}Visible", ""):
                padded = [([*row, *[""] * (width - len(row))], line) for row, line in rows]
                yield Sheet(f'{place}, sheet "{name}"', padded, len(rows), name)
            rows = []


def _xml_cells(place: str, row: ElementTree.Element) -> list[str]:
    cells: list[str] = []
    for cell in row.iterfind(f"{_SS}Cell"):
        column = int(cell.get(f"{_SS}Index") or len(cells) + 1)
        merged = int(cell.get(f"{_SS}MergeAcross") or 0)
        check_size(place, column + merged)
        data = next(cell.iterfind(f"{_SS}Data"), ElementTree.Element("empty"))
        text = "".join(data.itertext())
        if data.get(f"{_SS}Type") == "DateTime":  # A bare time of day has Excel's first day before it.
            text = text.removeprefix("1899-12-31T").removesuffix(".000").replace("T", " ")
        cells += [""] * (column - 1 - len(cells)) + [intern(text)] + [""] * merged
    return cells
