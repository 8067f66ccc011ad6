"""A workbook's visible sheets. Calamine reads every binary kind; Excel's XML of 2003 is a text format."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from itertools import dropwhile
from sys import intern
from typing import BinaryIO
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from leafwatch.base.errors import InputError
from leafwatch.tables.sheets import MAX_COLUMNS, NumberedRow, Sheet, cell_text, too_large
from leafwatch.tables.xlsx import prepare

XML_NAMESPACE = "urn:schemas-microsoft-com:office:spreadsheet"
_SS = f"{{{XML_NAMESPACE}}}"


def read_workbook(place: str, file: BinaryIO) -> list[Sheet]:
    sheets = []
    try:
        content, lines = prepare(place, file.read())
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for name in (each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible):
            cells = book.get_sheet_by_name(name)
            if cells.start:
                sheets.append(Sheet(f'{place}, sheet "{name}"', _rows(cells, lines), name, cells.height))
    except InputError:
        raise
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError, ValueError, OSError) as error:
        raise _unreadable(place, error) from None
    return sheets


def _rows(cells: CalamineSheet, lines: Sequence[int]) -> Iterator[NumberedRow]:
    # Some releases of calamine give the empty rows above the first cell, and some do not.
    rows = dropwhile(lambda row: all(cell == "" for cell in row), cells.iter_rows())
    for at, row in enumerate(rows, cells.start[0] if cells.start else 0):
        yield list(map(cell_text, row)), lines[at] if lines else at + 1


def read_xml_workbook(place: str, file: BinaryIO) -> list[Sheet]:
    """Station portals still save this, under the name .xls."""
    sheets = []
    rows: list[NumberedRow] = []
    try:
        for _, element in ElementTree.iterparse(file):
            if element.tag == f"{_SS}Row":
                line = int(element.get(f"{_SS}Index") or (rows[-1][1] + 1 if rows else 1))
                rows.append((_xml_cells(place, element), line))
                element.clear()
            elif element.tag == f"{_SS}Worksheet":
                name, width = element.get(f"{_SS}Name", ""), max((len(row) for row, _ in rows), default=0)
                if "Hidden" not in element.findtext("{*}WorksheetOptions/{*}Visible", ""):
                    sheets.append(Sheet(f'{place}, sheet "{name}"', _padded(rows, width), name, len(rows)))
                rows = []
    except InputError:
        raise
    except (ElementTree.ParseError, ValueError) as error:
        raise _unreadable(place, error) from None
    return sheets


def _xml_cells(place: str, row: ElementTree.Element) -> list[str]:
    cells: list[str] = []
    for cell in row.iterfind(f"{_SS}Cell"):
        column, merged = (
            int(cell.get(f"{_SS}Index") or len(cells) + 1),
            int(cell.get(f"{_SS}MergeAcross") or 0),
        )
        if column + merged > MAX_COLUMNS:
            raise too_large(place)
        data = cell.find(f"{_SS}Data")
        text = "" if data is None else "".join(data.itertext())
        if data is not None and data.get(f"{_SS}Type") == "DateTime":
            text = (
                text.removeprefix("1899-12-31T").removesuffix(".000").replace("T", " ")
            )  # that day: a bare time
        cells += [""] * (column - 1 - len(cells)) + [intern(text)] + [""] * merged
    return cells


def _padded(rows: list[NumberedRow], width: int) -> Iterator[NumberedRow]:
    return (([*row, *[""] * (width - len(row))], line) for row, line in rows)


def _unreadable(place: str, error: Exception) -> InputError:
    return InputError(
        f"{place}: not a readable workbook ({error}); save it again as xlsx or CSV, "
        "or unpack it if it is an archive"
    )
