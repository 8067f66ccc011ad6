"""Puts a weather file together: layout, columns, times, units."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path

import numpy as np

from leafwatch.base.errors import InputError
from leafwatch.tables import Table
from leafwatch.tables.dates import DateOrder
from leafwatch.tables.sheets import read_sheets
from leafwatch.tables.weather.headings import Column
from leafwatch.tables.weather.layouts import Layout, layouts
from leafwatch.tables.weather.record import WeatherRecord
from leafwatch.tables.weather.timeline import HOUR_S, Timeline, intervals_s, read_timeline
from leafwatch.tables.weather.units import Values
from leafwatch.tables.weather.values import choose_columns, convert, derive, exported_series
from leafwatch.tables.zones import Seconds

_LOOKED_FOR = {"air_temp_c": "air temperature", "rh_pct": "humidity", "leaf_wet_fraction": "leaf wetness"}


def read_weather(
    path: Path,
    zone: tzinfo | None = None,
    columns: Sequence[Column] = (),
    date_order: DateOrder | None = None,
    site_zone: tzinfo | None = None,
) -> WeatherRecord:
    """`zone` overrides one that a header names; a stamp with its own offset keeps its instant.

    Without it, the record is shown in `site_zone`, and read in it only if the file names none.
    """
    sheets = [
        replace(layout, zone=zone or layout.zone or site_zone)
        for layout in layouts(read_sheets(path))
        if len(layout.table)
    ]
    if not sheets:
        raise InputError(f"{path}: there are no rows under the header")
    for column in columns:
        if not any(_find(layout.table, column.name) for layout in sheets):
            sheets[0].table.find(column.name)
    notes: list[str] = []
    parts = [part for layout in sheets if (part := _read_sheet(layout, columns, date_order, notes))]
    found = {quantity for part in parts for quantity in part.series}
    if not found & _LOOKED_FOR.keys():
        raise InputError(
            f"{path}: found no readings of air temperature, humidity or leaf wetness among "
            f'{", ".join(sheets[0].table.columns)}. Name them, as in --column "NAME=air_temp_c:C"'
        )
    for quantity, label in _LOOKED_FOR.items():
        if quantity not in found:
            notes.append(f'Found no {label}; if the file has it, give --column "NAME={quantity}:UNIT".')
    return replace(
        _merge(parts),
        zone=zone or site_zone or parts[0].zone,
        notes=[f"{path}: {note}" for note in dict.fromkeys(notes)],
    )


def _find(table: Table, name: str) -> str | None:
    """A long heading may be named by how it starts, as in "Temp" for "Temp, °C (LGR S/N: 21076832)"."""
    with suppress(InputError):
        return table.find(name)
    starting = [column for column in table.columns if column.casefold().startswith(name.casefold())]
    return starting[0] if len(starting) == 1 else None


def _read_sheet(
    layout: Layout, columns: Sequence[Column], date_order: DateOrder | None, notes: list[str]
) -> WeatherRecord | None:
    table = layout.table
    chosen = [replace(column, name=name) for column in columns if (name := _find(table, column.name))]
    numbers = choose_columns(layout, chosen, notes)
    if all(column.quantity == "rain_mm" for column in numbers):
        return None
    # Loggers add rows for events, such as a download, which hold no reading and follow no interval.
    has_reading = np.any([~np.isnan(values) for values in numbers.values()], axis=0)
    rows = np.flatnonzero(has_reading).tolist()
    timeline = read_timeline(table, rows, chosen, layout.zone, date_order, notes)
    timeline = _without_repeats(table, timeline, list(numbers.values()), notes)
    said = [column.unit for column in chosen if column.quantity in ("time", "date") and column.unit]
    stamps_end = said[0] == "end" if said else layout.stamps_end
    seconds = intervals_s(table.place, timeline.stamp_s, stamps_end)

    series = {name: values[timeline.rows] for name, values in exported_series(layout).items()}
    for column, values in numbers.items():
        values = convert(layout, column, values[timeline.rows], seconds.astype(np.float64), notes)
        if column.unit and column.unit.endswith("-total"):
            # Nobody knows when in a long gap the rain fell.
            values[1:][np.diff(timeline.stamp_s) > np.maximum(2 * seconds[1:], HOUR_S)] = np.nan
        if not np.isnan(values).all():
            series[column.quantity] = values
    derive(series, {column.quantity: column.name for column in numbers}, notes)
    start_s = timeline.stamp_s - seconds if stamps_end else timeline.stamp_s
    return _hour_by_hour(WeatherRecord(start_s, series, timeline.zone, notes), seconds)


def _without_repeats(table: Table, timeline: Timeline, numbers: list[Values], notes: list[str]) -> Timeline:
    """Overlapping downloads repeat rows, whose rain must count once."""
    is_repeat = np.append(False, np.diff(timeline.stamp_s) == 0)
    if not is_repeat.any():
        return timeline
    repeats, originals = timeline.rows[is_repeat], timeline.rows[np.flatnonzero(is_repeat) - 1]
    differs = np.any([np.abs(values[repeats] - values[originals]) > 0 for values in numbers], axis=0)
    if differs.any():
        lines = (
            f"line {table.line(repeats[differs][0])} has the time of line {table.line(originals[differs][0])}"
        )
        if differs.sum() > max(0.1 * len(timeline.rows), 1):
            raise InputError(
                f"{table.place}: {lines} with other readings, as do {differs.sum() - 1} more; "
                "keep one station a file, and write the times in full, with hours and minutes"
            )
        notes.append(
            f"Dropped {differs.sum()} rows that repeat a time with other readings ({lines}). "
            "If the clock went back for winter, give --timezone by name, such as Europe/Madrid."
        )
    return Timeline(timeline.rows[~is_repeat], timeline.stamp_s[~is_repeat], timeline.zone)


def _hour_by_hour(record: WeatherRecord, seconds: Seconds) -> WeatherRecord:
    """A row that covers two or three hours speaks for each of them."""
    copies = np.maximum(seconds // HOUR_S, 1)
    if copies.max() == 1:
        return record
    later_h = np.arange(copies.sum()) - np.repeat(np.cumsum(copies) - copies, copies)
    series = {
        name: np.repeat(values / copies if name == "rain_mm" else values, copies)
        for name, values in record.series.items()
    }
    return replace(record, start_s=np.repeat(record.start_s, copies) + later_h * HOUR_S, series=series)


def _merge(parts: list[WeatherRecord]) -> WeatherRecord:
    """In order of time. Where sheets overlap, the first that has a value gives it."""
    start_s = np.unique(np.concatenate([part.start_s for part in parts]))
    series: dict[str, Values] = {}
    for part in reversed(parts):
        rows = np.searchsorted(start_s, part.start_s)
        for name, values in part.series.items():
            known = ~np.isnan(values)
            series.setdefault(name, np.full(len(start_s), np.nan))[rows[known]] = values[known]
    return replace(parts[0], start_s=start_s, series=series)
