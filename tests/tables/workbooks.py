"""Writes the least of an xlsx file, so that the tests need no spreadsheet library."""

import zipfile
from datetime import datetime, timedelta
from xml.sax.saxutils import escape

MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
PACKAGE = 'xmlns="http://schemas.openxmlformats.org/package/2006/relationships"'
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def _cell(place, value):
    if value is None:
        return ""
    if isinstance(value, datetime):
        return (
            f'<c r="{place}" s="1"><v>{(value - value.replace(1899, 12, 30, 0, 0, 0)) / timedelta(1)}</v></c>'
        )
    if isinstance(value, str):
        return f'<c r="{place}" t="inlineStr"><is><t xml:space="preserve">{escape(value)}</t></is></c>'
    return f'<c r="{place}"><v>{value}</v></c>'


def _row(line, values):
    cells = "".join(_cell(f"{chr(65 + at)}{line}", value) for at, value in enumerate(values))
    return f'<row r="{line}">{cells}</row>'


def _relations(targets):
    lines = "".join(
        f'<Relationship Id="r{at}" Type="{RELATIONS}/{kind}" Target="{target}"/>'
        for at, (kind, target) in enumerate(targets)
    )
    return f"<Relationships {PACKAGE}>{lines}</Relationships>"


def write_workbook(path, sheets):
    """`sheets` maps each name to its rows."""
    with zipfile.ZipFile(path, "w") as book:
        names = "".join(
            f'<sheet name="{name}" sheetId="{at + 1}" r:id="r{at}"/>' for at, name in enumerate(sheets)
        )
        book.writestr(
            "xl/workbook.xml", f'<workbook {MAIN} xmlns:r="{RELATIONS}"><sheets>{names}</sheets></workbook>'
        )
        book.writestr("_rels/.rels", _relations([("officeDocument", "xl/workbook.xml")]))
        targets = [("worksheet", f"worksheets/sheet{at}.xml") for at in range(len(sheets))]
        book.writestr("xl/_rels/workbook.xml.rels", _relations(targets))
        styles = '<cellXfs count="2"><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs>'
        book.writestr("xl/styles.xml", f"<styleSheet {MAIN}>{styles}</styleSheet>")
        for at, rows in enumerate(sheets.values()):
            body = "".join(_row(line, row) for line, row in enumerate(rows, 1))
            book.writestr(
                f"xl/worksheets/sheet{at}.xml", f"<worksheet {MAIN}><sheetData>{body}</sheetData></worksheet>"
            )
    return path
