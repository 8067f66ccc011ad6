"""Puts a weather file together: profile, columns, times, units."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path

import numpy as np

from leafwatch.base.errors import InputError, suggest
from leafwatch.base.settings import Cultivation, read_settings
from leafwatch.tables.dates import DateOrder
from leafwatch.tables.opening import Source, open_sheets, source_name
from leafwatch.tables.weather import rain
from leafwatch.tables.weather.choosing import choose_columns
from leafwatch.tables.weather.header import first_data_row
from leafwatch.tables.weather.headings import Column
from leafwatch.tables.weather.profile import FileProfile, FileRequest
from leafwatch.tables.weather.record import WeatherRecord, merge
from leafwatch.tables.weather.time_columns import time_cells
from leafwatch.tables.weather.timeline import LONGEST_STEP_S, Timeline
from leafwatch.tables.weather.units import WET_FROM, in_own_unit
from leafwatch.tables.weather.values import add_humidity, check_scales, convert, doubts, settle_unit
from leafwatch.tables.weather.weather_table import WeatherTable
from leafwatch.tables.zones import HOUR_S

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
    paths = [each for each in columns if isinstance(each, Path)]
    given = [each for each in columns if isinstance(each, Column)]
    own = read_settings(paths[0], FileProfile) if paths else FileProfile.model_construct()
    given += [each for each in own.columns if all(each.name != other.name for other in given)]
    zone, date_order = zone or own.timezone, date_order or own.date_order
    request = FileRequest(source_name(source), own, zone, given, date_order, site_zone, setting)
    tables = _weather_tables(source, request)
    names = tables[0].names
    if name := next((each.name for each in given if not any(table.has(each.name) for table in tables)), None):
        raise InputError(f'{tables[0].table.place}: there is no column "{name}"; {suggest(name, names)}')
    try:
        parts = [part for table in tables for part in _read_table(table)]
        if record := merge(parts).kept_small() if parts else None:
            check_scales(record, [column for table in tables for column in table.settled], request)
    finally:  # A stand-in may be what went wrong.
        request.refuse_if_missing()
    if not record or not record.series.keys() & _LOOKED_FOR.keys():
        raise InputError(
            f"{request.place}: found no readings of air temperature, humidity or leaf wetness among "
            f'{", ".join(names)}. Name them, as in --column "NAME=air_temp_c:C"; or, if each row has one '
            'value, as --column "NAME=value" --column "NAME=name"'
        )
    # In the open, rain wets the leaves and washes off sprays, whatever the disease.
    outdoors = {} if setting == "greenhouse" else {"rain_mm": "rain, so infections may be missed"}
    for quantity, words in (_LOOKED_FOR | outdoors).items():
        if quantity not in record.series:
            request.say(f'Found no {words}; if the file has it, give --column "NAME={quantity}:UNIT".')
    notes = dict.fromkeys([*request.notes, *doubts(record)])
    return replace(record, notes=[f"{request.place}: {note}" for note in notes])


def _weather_tables(source: Source, request: FileRequest) -> list[WeatherTable]:
    """One for each sheet of readings; METER's workbooks have one for each configuration of the logger."""
    beside = ("raw data", "metadata")
    with open_sheets(source) as sheets:
        dated = [each for each in sheets if not each.name.lower().startswith(beside) and first_data_row(each)]
        others = [row for sheet in sheets if dated and sheet not in dated for row in sheet.top]
        return [WeatherTable(sheet, others, request) for sheet in dated or sheets[:1]]


def _read_table(weather: WeatherTable) -> list[WeatherRecord]:
    # Rain comes last, since the thermometer's unit hints at the gauge's.
    chosen = sorted(choose_columns(weather), key=lambda column: column.quantity == "rain_mm")
    if all(column.quantity == "rain_mm" for column in chosen):
        return []
    first_row = min(int(weather.rows_of(column).argmax()) for column in chosen)
    cells = time_cells(weather.table, first_row, weather.roles, {column.name for column in chosen})
    # The columns of a table share their times, but each series and each record of changes has its own.
    groups = [[column] for column in chosen] if weather.series or weather.profile.on_change else [chosen]
    timelines = [Timeline(weather, cells, columns) for columns in groups]
    if chosen[-1].quantity == "rain_mm" and rain.is_useless(chosen[-1], timelines[-1], weather):
        weather.found.remove(chosen[-1])
        return _read_table(weather)  # The next best column then gives the rain.
    record = merge([part for each in timelines for part in _read_rows(weather, each, timelines)])
    add_humidity(record.series)
    return [record]


def _read_rows(weather: WeatherTable, times: Timeline, of_file: list[Timeline]) -> Iterator[WeatherRecord]:
    """The readings of columns that share their times, and then the rain that fell in their gaps."""
    series = {name: times.arrange(numbers) for name, numbers in weather.exported_series()}
    quantities, gaps = {column.quantity for column in times.columns}, []
    for chosen in times.columns:
        numbers = times.arrange(weather.numbers(chosen, keep=False))
        if chosen.quantity == "rain_mm":
            column = rain.settle_rain(chosen, numbers, times, weather)
        else:
            column = settle_unit(chosen, numbers, weather)
        if not column or np.isnan(numbers := convert(column, numbers, times.seconds, weather.request)).all():
            continue
        weather.settled.append(column)
        series[column.quantity] = numbers
        if str(column.unit).endswith("-total") and not times.on_change:
            gaps += rain.spread_over_gaps(numbers, times, weather)
        is_level = column.quantity == "leaf_wetness_pct" and "leaf_wet_fraction" not in quantities
        if is_level:
            series["leaf_wet_fraction"] = in_own_unit("leaf_wet_fraction", WET_FROM["%"], numbers)
        if column.unit in WET_FROM and (is_level or column.unit != "%"):
            cure = f'for another threshold give --column "{column.name}=leaf_wet_fraction:>=NUMBER"'
            weather.say(f'"{column.name}" counts as wet at {WET_FROM[column.unit]} ({column.unit}); {cure}.')
    record = WeatherRecord(times.start_s, series, times.zone, [])
    if times.on_change and series:
        file_s = np.unique(np.concatenate([each.stamp_s for each in of_file]))
        is_rate = str(weather.settled[-1].unit).endswith(("/h", "/d"))
        yield record.held(file_s, 12 * HOUR_S if weather.profile.on_change else LONGEST_STEP_S, not is_rate)
    else:
        yield from (record.hour_by_hour(times.seconds), *gaps)
