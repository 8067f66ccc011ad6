"""How each maker lays out a file: its heading rows, its zone, and which end of the interval it stamps."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from leafwatch.tables.sheets import Sheet
from leafwatch.tables.table import Table, table_under
from leafwatch.tables.weather.davis import davis_columns, temperature_unit
from leafwatch.tables.weather.header import find_weather_header, first_data_row
from leafwatch.tables.weather.headings import Column, heading_words, recognise
from leafwatch.tables.weather.preamble import Preamble, StatedZone
from leafwatch.tables.weather.services import find_service
from leafwatch.tables.weather.time_columns import is_about_time
from leafwatch.tables.weather.units import read_unit


@dataclass(frozen=True)
class Layout:
    table: Table
    columns: list[Column]
    stamps_end: bool = False
    zone: StatedZone | None = None
    # A logger writes words such as OVER for a failed reading; in a typed file a word is a mistake.
    has_error_words: bool = False
    units: dict[str, str] = field(default_factory=dict)  # each column's cell in a row of units


def layouts(sheets: list[Sheet], notes: list[str]) -> list[Layout]:
    """One for each sheet of readings; METER's workbooks have one for each configuration of the logger."""
    dated = [sheet for sheet in sheets if first_data_row(sheet) and not _is_beside_the_readings(sheet)]
    zone = Preamble([row for sheet in sheets if dated and sheet not in dated for row in sheet.top]).zone()
    found = [
        _campbell(each) or _davis(each) or _meter(each) or _other(each, notes) for each in dated or sheets[:1]
    ]
    return [replace(layout, zone=layout.zone or zone) for layout in found]


def _is_beside_the_readings(sheet: Sheet) -> bool:
    return sheet.name.lower().startswith(("raw data", "metadata"))


def _row_with(sheet: Sheet, *cells: str) -> int | None:
    rows = (
        index for index, row in enumerate(sheet.top) if any(cell.strip().lower() in cells for cell in row)
    )
    return next(rows, None)


def _under(table: Table, *rows: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Each column's name, with its cell in each of the other heading rows."""
    for name in table.columns:
        at = table.position(name)
        yield name, *(row[at].strip() if at < len(row) else "" for row in rows)


def _campbell(sheet: Sheet) -> Layout | None:
    """TOA5: rows of names, units and processing (Avg, Tot, Max...). The names are the programmer's."""
    at = _row_with(sheet, "ts")
    if not at or _row_with(sheet, "timestamp") != at - 1 or at + 1 >= len(sheet.top):
        return None
    table = table_under(sheet, sheet.top[at - 1], at + 2)
    columns = []
    for name, unit, processing in _under(table, sheet.top[at], sheet.top[at + 1]):
        column = recognise(name, unit_text=unit)
        # With no unit, a name is too little to go on: "Temp" may be the soil's, the panel's or the air's.
        if column and (column.unit or column.quantity != "air_temp_c" or "air" in name.lower()):
            is_spot = processing.lower() == "smp"
            if processing.lower() in ("", "smp", "avg", "tot", "wvc"):
                columns.append(replace(column, rank=2 * column.rank + is_spot))
    return Layout(table, columns, stamps_end=True, has_error_words=True)


def _davis(sheet: Sheet) -> Layout | None:
    """WeatherLink: each heading may run over two rows, and none has a unit."""
    at = _row_with(sheet, "date")
    if at is None:
        return None
    pairs = zip_longest(sheet.top[at - 1] if at else (), sheet.top[at], fillvalue="")
    headers = [list(sheet.top[at]), [" ".join(f"{upper} {lower}".split()) for upper, lower in pairs]]
    header = next(
        (each for each in headers if {"temp out", "out hum"} & {cell.strip().lower() for cell in each}), None
    )
    if not header or "temp out" not in (cell.strip().lower() for cell in header):
        return None
    table = table_under(sheet, header, at + 1)
    return Layout(table, davis_columns(table), stamps_end=True, has_error_words=True)


def _meter(sheet: Sheet) -> Layout | None:
    """ZENTRA: rows of ports and sensors, then headings that begin with their unit ("°C Air Temperature")."""
    at = _row_with(sheet, "timestamp", "timestamps", "measurement time")
    if not at or not any(re.match(r"\s*port ?\d", cell.lower()) for row in sheet.top[:at] for cell in row):
        return None
    if at + 1 == len(sheet.top):
        return Layout(Table(sheet.place, sheet.top[at], []), [])
    table = table_under(sheet, sheet.top[at], at + 1)
    columns = []
    for name in table.columns:
        unit, _, heading = name.partition(" ")
        column = recognise(name, heading, unit) if read_unit(unit) else recognise(name)
        if column and (
            column.quantity != "air_temp_c" or "air" in name.lower()
        ):  # soil probes say just "Temp"
            columns.append(column)
    return Layout(table, columns, stamps_end=True, has_error_words=True)


def _other(sheet: Sheet, notes: list[str]) -> Layout:
    """The plain form, HOBO, Agrometeo, Ecowitt, FieldClimate, and the downloads of weather services."""
    header = find_weather_header(sheet)
    preamble, table = (
        Preamble(header.preamble),
        table_under(sheet, header.names, header.first_data_row, notes),
    )
    service = find_service(table.columns)
    columns, units = [], {}
    for name, qualifier, unit in _under(table, header.qualifiers, header.units):
        units[name] = unit
        legend = "" if is_about_time(name) else preamble.legend(name)
        code = service and service.codes.get(heading_words(name))
        column = recognise(name, legend) if legend else None
        if service and code:
            rank = list(service.codes).index(heading_words(name)) / 100
            stated = column.unit if column and column.quantity == code[0] else None
            column = Column(name, code[0], stated or code[1], 1 + rank)
        elif not column or (service and service.zone):
            heading = f"{qualifier} {_without_origin(name)}".strip()
            column = (
                None
                if service and service.zone
                else recognise(name, heading, unit or _unit_in(legend) or unit_in_cells(table, name))
            )
        if column:
            said = None if column.unit else preamble.unit(column.quantity)
            columns.append(column.in_unit(said) if said else column)
    zone = preamble.zone()
    if service and service.zone and not (zone and zone.is_certain):
        zone = StatedZone(f"{service.zone}, as all of {service.name}'s are", (service.zone,))
    stamps_end = bool(service and service.stamps_end)
    return Layout(table, _with_shown_unit(table, columns), stamps_end, zone, units=units)


def unit_in_cells(table: Table, name: str) -> str:
    """Pages that are copied from a browser have "55.0 °F" in each cell."""
    written = (
        re.fullmatch(r"\s*-?[\d.,]+\s*([^\d\s%].*?)\s*", cell) for cell in next(table.blocks(name)).values[:5]
    )
    return next((each[1] for each in written if each and read_unit(each[1]) and len(each[1]) > 1), "")


def _unit_in(legend: str) -> str:
    return next((part for part in re.split(r"[(\[,\])]", legend) if read_unit(part)), "")


def _with_shown_unit(table: Table, columns: list[Column]) -> list[Column]:
    """A temperature without a unit shows it, where the file also has humidity and the dew point."""
    ranked = sorted(columns, key=lambda each: -each.rank)
    best = {column.quantity: column for column in ranked if column.place != "indoors"}
    three = [best[quantity] for quantity in ("air_temp_c", "rh_pct", "dew_point_c") if quantity in best]
    if len(three) < 3 or three[0].unit:
        return columns
    unit = temperature_unit(*(table.numbers(column.name, words_are_missing=True) for column in three))
    return [replace(column, unit=unit) if column == three[0] else column for column in columns]


def _without_origin(heading: str) -> str:
    """Agrometeo puts the station first. HOBO adds serial numbers and a free label, which may say soil."""
    without_station = re.sub(r"^[^a-z]+ - (?=\w{5})", "", heading)
    heading = (
        without_station if re.search(r"[a-z]{4}", without_station) or recognise(without_station) else heading
    )
    hobo = re.search(r"\(LGR S/N.*|\([\w-]+ \d+:\d+-\d+\)(,[^,]*).*", heading, re.IGNORECASE)
    if not hobo:
        return heading
    return heading[: hobo.start()] + (hobo[1] or "") + "(soil)" * ("soil" in hobo[0].lower())
