"""How each maker lays out a file: its heading rows, its zone, and which end of the interval it stamps."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import tzinfo
from itertools import takewhile, zip_longest

from leafwatch.tables.dates import has_date
from leafwatch.tables.sheets import TOP_ROWS, Row, Sheet
from leafwatch.tables.table import Table, find_header, table_under
from leafwatch.tables.weather.davis import davis_columns
from leafwatch.tables.weather.headings import Column, recognise
from leafwatch.tables.weather.units import read_unit
from leafwatch.tables.zones import fixed_zone, parse_offset

MOST_HEADING_ROWS = 6


@dataclass(frozen=True)
class Layout:
    table: Table
    columns: list[Column]
    stamps_end: bool = False
    zone: tzinfo | None = None
    # A logger writes words such as OVER for a failed reading; in a typed file a word is a mistake.
    has_error_words: bool = False


def layouts(sheets: list[Sheet]) -> list[Layout]:
    """One for each sheet of readings; METER's workbooks have one for each configuration of the logger."""
    dated = [sheet for sheet in sheets if _first_dated_row(sheet) and not _is_beside_the_readings(sheet)]
    metadata = (row for sheet in sheets if sheet.name.lower() == "metadata" for row in sheet.rows)
    zone = _zone_in(cell for row in metadata if "time zone" in " ".join(row).lower() for cell in row)
    return [
        _campbell(each) or _davis(each) or _meter(each, zone) or _other(each) for each in dated or sheets[:1]
    ]


def _is_beside_the_readings(sheet: Sheet) -> bool:
    return sheet.name.lower().startswith(("raw data", "metadata"))


def _first_dated_row(sheet: Sheet) -> int | None:
    dated = (index for index, row in enumerate(sheet.rows[:TOP_ROWS]) if index and any(map(has_date, row)))
    return next(dated, None)


def _row_with(sheet: Sheet, *cells: str) -> int | None:
    rows = (
        index
        for index, row in enumerate(sheet.rows[:TOP_ROWS])
        if any(cell.strip().lower() in cells for cell in row)
    )
    return next(rows, None)


def _under(table: Table, *rows: Row) -> Iterator[tuple[str, ...]]:
    """Each column's name, with its cell in each of the other heading rows."""
    for name in table.columns:
        at = table.position(name)
        yield name, *(row[at].strip() if at < len(row) else "" for row in rows)


def _campbell(sheet: Sheet) -> Layout | None:
    """TOA5: rows of names, units and processing (Avg, Tot, Max...). The names are the programmer's."""
    at = _row_with(sheet, "ts")
    if not at or _row_with(sheet, "timestamp") != at - 1 or at + 1 >= len(sheet.rows):
        return None
    table = table_under(sheet, sheet.rows[at - 1], at + 2)
    columns = []
    for name, unit, processing in _under(table, sheet.rows[at], sheet.rows[at + 1]):
        column = recognise(name, unit_text=unit)
        # With no unit, a name is too little to go on: "Temp" may be the soil's, the panel's or the air's.
        if column and (column.unit or column.quantity != "air_temp_c" or "air" in name.lower()):
            is_spot = processing.lower() == "smp"
            if processing.lower() in ("", "smp", "avg", "tot", "wvc"):
                columns.append(Column(name, column.quantity, column.unit, 2 * column.rank + is_spot))
    return Layout(table, columns, stamps_end=True, has_error_words=True)


def _davis(sheet: Sheet) -> Layout | None:
    """WeatherLink: each heading runs over two rows, and none has a unit."""
    at = _row_with(sheet, "date")
    if not at:
        return None
    pairs = zip_longest(sheet.rows[at - 1], sheet.rows[at], fillvalue="")
    header = [" ".join(f"{upper} {lower}".split()) for upper, lower in pairs]
    if "temp out" not in map(str.lower, header):
        return None
    table = table_under(sheet, header, at + 1)
    return Layout(table, davis_columns(table), stamps_end=True, has_error_words=True)


def _meter(sheet: Sheet, zone: tzinfo | None) -> Layout | None:
    """ZENTRA: rows of ports and sensors, then headings that begin with their unit ("°C Air Temperature")."""
    at = _row_with(sheet, "timestamp", "timestamps", "measurement time")
    if not at or not any(re.match(r"\s*port ?\d", cell.lower()) for row in sheet.rows[:at] for cell in row):
        return None
    if at + 1 == len(sheet.rows):
        return Layout(Table(sheet.place, sheet.rows[at], [], []), [])
    table = table_under(sheet, sheet.rows[at], at + 1)
    columns = []
    for name in table.columns:
        unit, _, heading = name.partition(" ")
        column = recognise(name, heading, unit) if read_unit(unit) else recognise(name)
        if column and (
            column.quantity != "air_temp_c" or "air" in name.lower()
        ):  # soil probes say just "Temp"
            columns.append(column)
    return Layout(table, columns, stamps_end=True, zone=zone, has_error_words=True)


def _other(sheet: Sheet) -> Layout:
    """One row of headings, and perhaps one of units: the plain form, HOBO, Agrometeo, Ecowitt."""
    at = _telling_header(sheet)
    below = sheet.rows[at + 1] if at + 1 < len(sheet.rows) else ()
    units = tuple(cell.strip(" ()[]") for cell in below)
    has_units = any(map(read_unit, units)) and not any(map(has_date, below))
    table = table_under(sheet, sheet.rows[at], at + 1 + has_units)
    columns = [
        recognise(name, _without_origin(name), unit)
        for name, unit in _under(table, units if has_units else ())
    ]
    return Layout(table, list(filter(None, columns)), zone=_zone_in(table.columns))


def _telling_header(sheet: Sheet) -> int:
    """Rows that name each column's station or sensor may stand above the one that names its quantity."""
    first = find_header(sheet)
    below = range(first + 1, min(first + MOST_HEADING_ROWS, len(sheet.rows)))
    rows = [first, *takewhile(lambda at: not any(map(has_date, sheet.rows[at])), below)]
    return max(rows, key=lambda at: len({each.quantity for each in map(recognise, sheet.rows[at]) if each}))


def _without_origin(heading: str) -> str:
    """Agrometeo puts the station first. HOBO adds serial numbers and a free label, which may say soil."""
    heading = re.sub(r"^[^a-z]+ - (?=\w{5})", "", heading)
    hobo = re.search(r"\(LGR S/N.*|\([\w-]+ \d+:\d+-\d+\)(,[^,]*).*", heading, re.IGNORECASE)
    if not hobo:
        return heading
    return heading[: hobo.start()] + (hobo[1] or "") + "(soil)" * ("soil" in hobo[0].lower())


def _zone_in(cells: Iterable[str]) -> tzinfo | None:
    for cell in cells:
        named = re.search(r"(?<![a-z])(?:gmt|utc)(?![a-z])(?:\s*[-+][\d:]+)?", cell.lower())
        if named and "offset" not in cell.lower():
            with suppress(ValueError):
                return fixed_zone(parse_offset(named[0]))
    return None
