"""Leafwatch in a notebook: read weather, replay it, classify photos and predict. See docs/python.md.

A table is a path or a pandas data frame. Results are lists of dicts, ready for `pandas.DataFrame`.
"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from datetime import tzinfo
from pathlib import Path
from typing import Any

from leafwatch.base.errors import InputError, LeafwatchError
from leafwatch.inference.prediction.predictor import Predictor
from leafwatch.inference.prediction.result import Prediction
from leafwatch.inference.prediction.rows import Dating, read_inputs
from leafwatch.tables import read_table
from leafwatch.tables.dates import DateOrder
from leafwatch.tables.opening import Source
from leafwatch.tables.weather import Column, WeatherRecord, parse_column, reader
from leafwatch.tables.zones import read_zone

__all__ = ["LeafwatchError", "WeatherRecord", "predict", "read_weather"]

Zone = str | tzinfo | None
# {"Temp": "air_temp_c:F"}, or each as `--column` takes it.
ColumnNames = Mapping[str, str] | Sequence[str | Column]


def read_weather(
    source: Source | WeatherRecord,
    *,
    timezone: Zone = None,
    columns: ColumnNames = (),
    date_order: DateOrder | None = None,
    site_zone: tzinfo | None = None,
) -> WeatherRecord:
    """What was chosen or dropped is printed on standard error, and kept in the record's `notes`."""
    if isinstance(source, WeatherRecord):
        return source
    texts = (
        [f"{name}={meaning}" for name, meaning in columns.items()]
        if isinstance(columns, Mapping)
        else columns
    )
    named = [
        parse_column(each) if isinstance(each, str) else each
        for each in ([texts] if isinstance(texts, str) else texts)
    ]
    record = reader.read_weather(source, _zone(timezone), named, _order(date_order), site_zone)
    for note in record.notes:
        print(note, file=sys.stderr)
    return record


def predict(
    table: Source,
    model: str | Path,
    *,
    weather: Source | WeatherRecord | None = None,
    timezone: Zone = None,
    columns: ColumnNames = (),
    date_order: DateOrder | None = None,
) -> list[dict[str, Any]]:
    """The model's answer for each row: the keys of `leafwatch predict --json`, and `words`."""
    answers = predictions(table, model, weather, timezone, columns, date_order)
    return [place | prediction.to_json() | {"words": prediction.in_words} for place, prediction in answers]


def predictions(
    table: Source,
    model: str | Path,
    weather: Source | WeatherRecord | None,
    timezone: Zone,
    columns: ColumnNames,
    date_order: DateOrder | None,
) -> Iterator[tuple[dict[str, Any], Prediction]]:
    """One at a time, each with its `row` and `line`."""
    predictor = Predictor.load(model, None if weather is None else "severity")
    rows = read_table(table)
    inputs = read_inputs(rows, predictor.manifest, dating(weather, timezone, columns, date_order))
    for row, prediction in enumerate(predictor.predict_columns(inputs)):
        yield {"row": row + 1, "line": rows.line(row)}, prediction


def dating(
    weather: Source | WeatherRecord | None, timezone: Zone, columns: ColumnNames, date_order: DateOrder | None
) -> Dating:
    """How a table's dates are read, and joined to weather. The severity trainer shares this."""
    record = (
        None
        if weather is None
        else read_weather(weather, timezone=timezone, columns=columns, date_order=date_order)
    )
    return Dating.of(record, _zone(timezone), _order(date_order))


def _zone(zone: Zone) -> tzinfo | None:
    return read_zone(zone) if isinstance(zone, str) else zone


def _order(order: DateOrder | None) -> DateOrder | None:
    if order not in (None, "dmy", "mdy", "ymd"):
        raise InputError(f'date_order is "{order}"; give dmy, mdy or ymd')
    return order
