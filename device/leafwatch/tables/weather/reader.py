"""Puts a weather file together: layout, columns, times, units."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import tzinfo

import numpy as np

from leafwatch.base.errors import InputError
from leafwatch.base.settings import Cultivation
from leafwatch.tables import Table
from leafwatch.tables.dates import DateOrder
from leafwatch.tables.opening import Source, open_sheets, source_name
from leafwatch.tables.weather.choosing import choose_columns, column_numbers
from leafwatch.tables.weather.headings import Column
from leafwatch.tables.weather.intervals import Slots, hour_by_hour, merge, rain_in_gaps
from leafwatch.tables.weather.layouts import Layout, layouts
from leafwatch.tables.weather.plausibility import doubts
from leafwatch.tables.weather.rain import checked_rain
from leafwatch.tables.weather.record import WeatherRecord
from leafwatch.tables.weather.remarks import Remarks
from leafwatch.tables.weather.timeline import Options, Timeline, intervals_s, read_timeline
from leafwatch.tables.weather.values import add_humidity, convert, exported_series, wet_by_threshold

_LOOKED_FOR = {"air_temp_c": "air temperature", "rh_pct": "humidity", "leaf_wet_fraction": "leaf wetness"}


def read_weather(
    source: Source,
    zone: tzinfo | None = None,
    columns: Sequence[Column] = (),
    date_order: DateOrder | None = None,
    site_zone: tzinfo | None = None,
    setting: Cultivation | None = None,
) -> WeatherRecord:
    """`zone` overrides one that the file names; a stamp with its own offset keeps its instant.

    Without it, the record is shown in `site_zone`, and read in it only if the file names none.
    `setting` chooses between the air inside and outside, in a file that has both.
    """
    place, remarks, options = source_name(source), Remarks(), Options(zone, columns, date_order, site_zone)
    with open_sheets(source) as sheets:
        found = [layout for layout in layouts(sheets, remarks.notes) if len(layout.table)]
        if not found:
            raise InputError(f"{place}: there are no rows under the header")
        for column in columns:
            if not any(_find(layout.table, column.name) for layout in found):
                found[0].table.find(column.name)
        try:
            parts = [part for layout in found for part in _read_sheet(layout, options, setting, remarks)]
        finally:  # a stand-in may be what went wrong
            remarks.refuse_if_missing(place)
        quantities = {quantity for part in parts for quantity in part.series}
        if not quantities & _LOOKED_FOR.keys():
            raise InputError(
                f"{place}: found no readings of air temperature, humidity or leaf wetness among "
                f'{", ".join(found[0].table.columns)}. Name them, as in --column "NAME=air_temp_c:C"'
            )
        record = merge(parts)
    for quantity, label in _LOOKED_FOR.items():
        if quantity not in quantities:
            remarks.notes.append(
                f'Found no {label}; if the file has it, give --column "NAME={quantity}:UNIT".'
            )
    return replace(
        record, notes=[f"{place}: {note}" for note in dict.fromkeys(remarks.notes + doubts(record))]
    )


def _find(table: Table, name: str) -> str | None:
    """A long heading may be named by how it starts, as in "Temp" for "Temp, °C (LGR S/N: 21076832)"."""
    with suppress(InputError):
        return table.find(name)
    starting = [column for column in table.columns if column.casefold().startswith(name.casefold())]
    return starting[0] if len(starting) == 1 else None


def _read_sheet(
    layout: Layout, options: Options, setting: Cultivation | None, remarks: Remarks
) -> list[WeatherRecord]:
    """One column is in memory at a time, and is made small before the next."""
    table = layout.table
    chosen = {
        name: replace(column, name=name) for column in options.columns if (name := _find(table, column.name))
    }
    # Loggers add rows for events, such as a download, which hold no reading and follow no interval.
    columns, has_reading = choose_columns(layout, list(chosen.values()), setting, remarks)
    if all(column.quantity == "rain_mm" for column in columns):
        return []
    rows, names = np.flatnonzero(has_reading).astype(np.int32), {column.name for column in columns}
    timeline = read_timeline(layout, rows, names, replace(options, columns=list(chosen.values())), remarks)
    timeline = _without_repeats(layout, timeline, columns, remarks.notes)
    rows, seconds, zone = timeline.rows, intervals_s(table.place, timeline), timeline.zone
    start_s = timeline.stamp_s - seconds if timeline.stamps_end else timeline.stamp_s
    del timeline

    slots, parts = Slots(start_s, seconds), []
    # Most files have all their rows in order, and need no copy.
    order = slice(None) if len(rows) == len(table) and (np.diff(rows) == 1).all() else rows
    del rows, has_reading
    series = {name: slots.gather(name, values[order])[name] for name, values in exported_series(layout)}
    for picked in columns:
        values = column_numbers(layout, picked)[order]
        is_rain = picked.quantity == "rain_mm"
        column = checked_rain(picked, values, start_s, seconds, zone, remarks) if is_rain else picked
        if not column:
            continue
        values = convert(column, values, seconds, remarks)
        if np.isnan(values).all():
            continue
        if column.unit and column.unit.endswith("-total"):
            parts += rain_in_gaps(values, start_s, seconds, zone, remarks.notes)
        series = slots.gather(column.quantity, values) | series
        if column.quantity == "leaf_wetness_pct" and all(
            each.quantity != "leaf_wet_fraction" for each in columns
        ):
            series |= slots.gather("leaf_wet_fraction", wet_by_threshold(column, values, remarks.notes))
        del values
    add_humidity(series)
    return [hour_by_hour(WeatherRecord(slots.start_s, series, zone, []), slots.seconds), *parts]


def _without_repeats(layout: Layout, timeline: Timeline, columns: list[Column], notes: list[str]) -> Timeline:
    """Overlapping downloads repeat rows, whose rain must count once."""
    table, is_repeat = layout.table, np.append(False, timeline.stamp_s[1:] == timeline.stamp_s[:-1])
    if not is_repeat.any():
        return timeline
    repeats, originals = timeline.rows[is_repeat], timeline.rows[np.flatnonzero(is_repeat) - 1]
    numbers = (column_numbers(layout, column) for column in columns)
    differs = np.any([np.abs(values[repeats] - values[originals]) > 0 for values in numbers], axis=0)
    if differs.any():
        lines = (
            f"line {table.line(repeats[differs][0])} has the time of line {table.line(originals[differs][0])}"
        )
        if differs.sum() > max(0.1 * len(timeline.rows), 1):
            cure = (
                'every time is midnight, so name the column with the time of day, as in --column "NAME=time"'
                if timeline.is_dates_alone
                else "keep one station a file, and write the times in full, with minutes and any AM or PM"
            )
            raise InputError(
                f"{table.place}: {lines} with other readings, as do {differs.sum() - 1} more; {cure}"
            )
        notes.append(
            f"Dropped {differs.sum()} rows that repeat a time with other readings ({lines}). "
            "If the clock went back for winter, give --timezone by name, such as Europe/Madrid."
        )
    return replace(timeline, rows=timeline.rows[~is_repeat], stamp_s=timeline.stamp_s[~is_repeat])
