"""Which columns hold a row's time: one for all of it, or several that are put together."""

import re

from leafwatch.base.errors import InputError
from leafwatch.tables import Table
from leafwatch.tables.dates import from_serial, has_date
from leafwatch.tables.weather.headings import Column, heading_words

_CLOCK = re.compile(r"\s*\d\d?:\d\d")
_TIME_WORDS = re.compile(r"time|dat[eua]|zeit|fecha|hora|heure|\bora\b")
# Whole headings: "hours" and "hourly rain" are amounts, and HR is also relative humidity.
_PARTS = {
    "year": "year|yr|yyyy|jahr|jaar|annee|anno|ano",
    "month": "month|mo|monat|maand|mois|mese?",
    "day": "day|dy|tag|dag|jour|giorno|dia",
    "hour": "(hour|hh|hhmm|time|stunde|uhrzeit|zeit|uur|heure|h?ora)( of day| hhmm| utc| local| [a-z]st)?",
    "minute": "minute|minuut|minuto",
}


def time_cells(table: Table, row: int, chosen: list[Column]) -> tuple[str, list[str]]:
    """The column to blame for a bad time, and each row's date and time. `row` is the first with a reading."""
    named = [column.name for column in chosen if column.quantity in ("date", "time")]
    taken = {column.name for column in chosen} - set(named)
    others = sorted(table.columns, key=lambda name: not _TIME_WORDS.search(heading_words(name)))
    first = {name: table.cell(name, row) for name in [*named, *others] if name not in taken}
    likely = [name for name in first if name in named or _TIME_WORDS.search(heading_words(name))]
    dated = [name for name, cell in first.items() if has_date(cell)]
    parts = _parts(first, named)
    clock = next((table.cells(name) for name, cell in first.items() if _CLOCK.match(cell)), None)
    if clock is None and "hour" in parts:
        clock = _as_clocks(table, parts["hour"], parts.get("minute"))

    if clock and (day := next(iter(dated or [n for n in likely if has_date(from_serial(first[n]))]), None)):
        # A workbook's date cell may bring a midnight along.
        days = [from_serial(cell).removesuffix(" 00:00:00") for cell in table.cells(day)]
        if not any(":" in cell for cell in days):
            return day, _joined(" ", days, clock)
    elif clock and {"year", "month", "day"} <= parts.keys() and len(_whole(first[parts["year"]])) == 4:
        numbers = (list(map(_whole, table.cells(parts[part]))) for part in ("year", "month", "day"))
        return parts["day"], _joined(" ", _joined("-", *numbers), clock)
    # A spreadsheet shows midnight as a bare date. A time that cannot be read is refused with its line.
    if not (dated or likely):
        raise InputError(
            f"{table.place}: no column holds dates and times; it has {', '.join(table.columns)}. "
            "Add a column `time`, written as 2024-05-31 14:30"
        )
    column = (dated or likely)[0]
    return column, table.cells(column)


def _parts(first: dict[str, str], named: list[str]) -> dict[str, str]:
    """The columns that count years, hours and so on. Any other that the user named counts hours."""
    counted = [name for name, cell in first.items() if 0 < len(_whole(cell)) <= 4]
    parts = {
        part: name
        for name in reversed(counted)
        for part, words in _PARTS.items()
        if re.fullmatch(words, heading_words(name))
    }
    if own := [name for name in counted if name in named and name not in parts.values()]:
        parts["hour"] = own[0]
    return parts


def _whole(cell: str) -> str:
    """The digits of a whole number; none for anything else."""
    match = re.fullmatch(r"\s*([0-9]+)([.,]0)?\s*", cell)
    return match[1] if match else ""


def _as_clocks(table: Table, hour: str, minute: str | None) -> list[str]:
    """From 14 or 1430. Any other cell gives a time that cannot be read, and is refused with its line."""
    hours = list(map(_whole, table.cells(hour)))
    minutes = list(map(_whole, table.cells(minute))) if minute else ["0"] * len(hours)
    if max(map(len, hours)) > 2:
        hours, minutes = [cell.zfill(4)[:-2] for cell in hours], [cell[-2:] for cell in hours]
    return [
        f"{whole:0>2}:{past:0>2}" if whole and past else "??:??"
        for whole, past in zip(hours, minutes, strict=True)
    ]


def _joined(between: str, *columns: list[str]) -> list[str]:
    return [between.join(map(str.strip, cells)) for cells in zip(*columns, strict=True)]
