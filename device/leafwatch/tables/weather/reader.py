"""Puts a weather file together: profile, columns, times, units."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import tzinfo
from functools import reduce
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from leafwatch.base.errors import InputError, suggest
from leafwatch.base.settings import Cultivation, read_settings
from leafwatch.records.hour import EXTREMES
from leafwatch.tables.dates import DateOrder
from leafwatch.tables.opening import Source, open_sheets, source_name
from leafwatch.tables.sheets import Sheet
from leafwatch.tables.weather import rain
from leafwatch.tables.weather.choosing import choose_columns
from leafwatch.tables.weather.header import first_data_row
from leafwatch.tables.weather.headings import Column
from leafwatch.tables.weather.intervals import SLOT_S, Slots, held, hour_by_hour, merge, rain_in_gaps
from leafwatch.tables.weather.plausibility import check_scales, doubts
from leafwatch.tables.weather.profile import FileProfile
from leafwatch.tables.weather.record import TRUSTED, WeatherRecord
from leafwatch.tables.weather.request import FileRequest
from leafwatch.tables.weather.row_times import LONGEST_STEP_S, RowTimes, intervals_s, read_times
from leafwatch.tables.weather.time_columns import time_cells
from leafwatch.tables.weather.units import Values
from leafwatch.tables.weather.values import add_humidity, convert, settle_unit, wet_by_threshold
from leafwatch.tables.weather.vocabulary import plain_name
from leafwatch.tables.weather.weather_table import WeatherTable
from leafwatch.tables.zones import HOUR_S, Seconds

_LOOKED_FOR = {"air_temp_c": "air temperature", "rh_pct": "humidity", "leaf_wet_fraction": "leaf wetness"}


def read_weather(
    source: Source,
    zone: tzinfo | None = None,
    columns: Sequence[Column | Path] = (),
    date_order: DateOrder | None = None,
    site_zone: tzinfo | None = None,
    setting: Cultivation | None = None,
) -> WeatherRecord:
    """`zone` overrides one that the file names; a stamp with its own offset keeps its instant.

    Without it, the record is shown in `site_zone`, and read in it only if the file names none. A path among
    `columns` is a profile. `setting` chooses between the air inside and outside, in a file that has both.
    """
    own = next((read_settings(each, FileProfile) for each in columns if isinstance(each, Path)), None)
    given = [each for each in columns if isinstance(each, Column)]
    if own:
        zone, date_order = zone or own.timezone, date_order or own.date_order
        given += [each for each in own.columns if all(each.name != other.name for other in given)]
    request = FileRequest(source_name(source), zone, given, date_order, site_zone, setting)
    with open_sheets(source) as sheets:
        tables = _weather_tables(sheets, own, request)
    names = tables[0].names
    if lacking := next(
        (each.name for each in given if not any(table.has(each.name) for table in tables)), None
    ):
        raise InputError(
            f'{tables[0].table.place}: there is no column "{lacking}"; {suggest(lacking, names)}'
        )
    try:
        parts = [part for table in tables for part in _read_table(table)]
        if record := merge(parts) if parts else None:
            check_scales(record, [column for table in tables for column in table.settled], request)
    finally:  # a stand-in may be what went wrong
        request.refuse_if_missing()
    if not record or not record.series.keys() & _LOOKED_FOR.keys():
        raise InputError(
            f"{request.place}: found no readings of air temperature, humidity or leaf wetness among "
            f'{", ".join(names)}. Name them, as in --column "NAME=air_temp_c:C"; or, if each row has one '
            'value, as --column "NAME=value" --column "NAME=name"'
        )
    for quantity in (each for each in _LOOKED_FOR if each not in record.series):
        cure = f'if the file has it, give --column "NAME={quantity}:UNIT"'
        request.notes.append(f"Found no {_LOOKED_FOR[quantity]}; {cure}.")
    notes = dict.fromkeys(request.notes + doubts(record))
    return replace(record, notes=[f"{request.place}: {note}" for note in notes])


def _weather_tables(sheets: list[Sheet], own: FileProfile | None, request: FileRequest) -> list[WeatherTable]:
    """One for each sheet of readings; METER's workbooks have one for each configuration of the logger."""
    beside = ("raw data", "metadata")
    dated = [each for each in sheets if not each.name.lower().startswith(beside) and first_data_row(each)]
    others = [row for sheet in sheets if dated and sheet not in dated for row in sheet.top]
    return [WeatherTable(sheet, others, own, request) for sheet in dated or sheets[:1]]


def _read_table(weather: WeatherTable) -> list[WeatherRecord]:
    # Rain comes last, since the thermometer's unit hints at the gauge's.
    chosen = dict(sorted(choose_columns(weather).items(), key=lambda each: each[0].quantity == "rain_mm"))
    if all(column.quantity == "rain_mm" for column in chosen):
        return []
    # Loggers add rows for events, such as a download, which hold no reading and follow no interval.
    has_reading = reduce(np.logical_or, chosen.values())
    cells = time_cells(
        weather.table, int(has_reading.argmax()), weather.roles, {each.name for each in chosen}
    )
    is_apart = weather.series or weather.profile.on_change
    groups = (
        [([column], rows) for column, rows in chosen.items()] if is_apart else [(list(chosen), has_reading)]
    )
    timed = [
        (columns, read_times(weather, cells, np.flatnonzero(rows).astype(np.int32)))
        for columns, rows in groups
    ]
    del chosen, has_reading, cells, groups
    file_s = np.unique(np.concatenate([times.stamp_s for _, times in timed])) if is_apart else None
    try:
        parts = [part for columns, times in timed for part in _read_rows(weather, columns, times, file_s)]
    except _UselessRainError as error:
        weather.found.remove(error.args[0])
        return _read_table(weather)
    record = merge(parts)
    add_humidity(record.series)
    return [record]


class _UselessRainError(Exception):
    """The table is read again without this column, so that the next best gives the rain."""


def _read_rows(
    weather: WeatherTable, columns: list[Column], times: RowTimes, file_s: Seconds | None
) -> Iterator[WeatherRecord]:
    """One column is in memory at a time, and is made small before the next."""
    request, firsts = weather.request, _without_repeats(weather, times, columns)
    stamp_s = times.stamp_s[firsts]
    # Most files have all their rows in order, and need no copy.
    is_in_order = len(times.rows) == len(weather.table) and (np.diff(times.rows) == 1).all()

    def in_order(numbers: Values) -> Values:
        """Rows of one time fill each other's empty cells."""
        numbers = numbers if is_in_order else numbers[times.rows]
        if isinstance(firsts, slice):
            return numbers
        return np.where(np.isnan(numbers[firsts]), np.fmax.reduceat(numbers, firsts), numbers[firsts])

    on_change = file_s is not None and _comes_on_change(weather, columns[0], times)
    if on_change:
        seconds = np.full(len(stamp_s), SLOT_S, np.int32)
    else:
        seconds = intervals_s(weather.table.place, stamp_s, times.stamps_end)
    start_s = stamp_s - seconds if times.stamps_end and not on_change else stamp_s
    slots, gaps = Slots(start_s, seconds), []
    series = {name: slots.gather(name, in_order(values))[name] for name, values in _exported_series(weather)}
    for picked in columns:
        values = in_order(weather.numbers(picked))
        column = _settled(picked, values, start_s, times.zone, on_change, weather)
        if not column or np.isnan(values := convert(column, values, seconds, request)).all():
            continue
        weather.settled.append(column)
        if str(column.unit).endswith("-total") and not on_change:
            gaps += rain_in_gaps(values, start_s, seconds, times.zone, request.notes)
        series = slots.gather(column.quantity, values) | series
        if column.quantity == "leaf_wetness_pct" and all(
            each.quantity != "leaf_wet_fraction" for each in columns
        ):
            series |= slots.gather("leaf_wet_fraction", wet_by_threshold(column, values, request.notes))
        del values
    record = WeatherRecord(slots.start_s, series, times.zone, [])
    if on_change and file_s is not None and series:
        is_amount = "rain_mm" in series and not str(weather.settled[-1].unit).endswith(("/h", "/d"))
        record = held(record, file_s, 12 * HOUR_S if weather.profile.on_change else LONGEST_STEP_S, is_amount)
    yield from (record if on_change else hour_by_hour(record, slots.seconds), *gaps)


def _settled(
    column: Column, numbers: Values, start_s: Seconds, zone: tzinfo, on_change: bool, weather: WeatherTable
) -> Column | None:
    is_known = numbers >= 0 if column.quantity == "rain_mm" else ~np.isnan(numbers)
    if not is_known.any():
        return None
    known = slice(None) if is_known.all() else is_known  # which needs no copy
    if column.quantity != "rain_mm":
        return settle_unit(column, numbers[known], weather)
    amounts, known_s = numbers[known], start_s[known]
    if problem := rain.why_useless(column, amounts, known_s, on_change):
        cure = f'if it is the rain of each row, give --column "{column.option("UNIT")}"'
        weather.request.notes.append(f'Left out, because "{column.name}" {problem}; {cure}.')
        raise _UselessRainError(column)
    settled = rain.settle_rain(column, amounts, known_s, zone, on_change, weather)
    return (
        rain.count_hourly_sums_once(settled, numbers, start_s, weather)
        if settled and not on_change
        else settled
    )


def _comes_on_change(weather: WeatherTable, column: Column, times: RowTimes) -> bool:
    """A series of changes has uneven steps, and hardly ever repeats a value other than a gauge's tip."""
    steps, values = np.diff(np.unique(times.stamp_s)), weather.numbers(column)[times.rows]
    if weather.profile.on_change or not len(steps):
        return weather.profile.on_change
    is_rare = column.quantity in ("rain_mm", "leaf_wet_fraction") and np.median(steps) > LONGEST_STEP_S
    is_tips = column.quantity == "rain_mm" and 0 < values.min() == values.max()
    is_uneven = steps.max() > 1.5 * np.median(steps)
    return bool(is_rare or (is_uneven and (is_tips or np.mean(np.diff(values) == 0) < 0.1)))


def _exported_series(weather: WeatherTable) -> Iterator[tuple[str, Values]]:
    """What only the node's own export holds: each hour's extremes, and whether its wetness was measured."""
    table, names = weather.table, {plain_name(name): name for name in weather.table.columns}
    yield from (
        (name, table.numbers(names[name])) for pair in EXTREMES.values() for name in pair if name in names
    )
    if "wetness_source" in names:
        yield TRUSTED, table.numbers(names["wetness_source"], lambda cell: "1" if cell == "measured" else "")


def _without_repeats(
    weather: WeatherTable, times: RowTimes, columns: list[Column]
) -> slice | NDArray[np.intp]:
    """The first row of each time. Overlapping downloads repeat rows, whose rain must count once."""
    table, is_repeat = weather.table, np.append(False, times.stamp_s[1:] == times.stamp_s[:-1])
    if not is_repeat.any():
        return slice(None)
    repeats, originals = times.rows[is_repeat], times.rows[np.flatnonzero(is_repeat) - 1]
    numbers = map(weather.numbers, columns)
    differs = np.any([np.abs(values[repeats] - values[originals]) > 0 for values in numbers], axis=0)
    if count := differs.sum():
        lines = (
            f"line {table.line(repeats[differs][0])} has the time of line {table.line(originals[differs][0])}"
        )
        if count > max(0.1 * len(times.rows), 1):
            cure = (
                'every time is midnight, so name the column with the time of day, as in --column "NAME=time"'
                if times.is_dates_alone
                else "keep one station a file, and write the times in full, with minutes and any AM or PM"
            )
            raise InputError(f"{table.place}: {lines} with other readings, as do {count - 1} more; {cure}")
        weather.request.notes.append(
            f"Dropped {count} rows that repeat a time with other readings ({lines}). "
            "If the clock went back for winter, give --timezone by name, such as Europe/Madrid."
        )
    return np.flatnonzero(~is_repeat)
