"""Leafwatch in a notebook: read weather, replay it, classify photos and predict. See docs/python.md.

A table is a path or a pandas data frame. Results are lists of dicts, ready for `pandas.DataFrame`.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from leafwatch.base.errors import InputError, LeafwatchError
from leafwatch.base.settings import Cultivation
from leafwatch.inference.prediction.result import Prediction
from leafwatch.inference.prediction.rows import Dating, read_inputs
from leafwatch.tables import read_table
from leafwatch.tables.dates import DateOrder
from leafwatch.tables.opening import Source
from leafwatch.tables.weather import Column, WeatherRecord, parse_column, reader
from leafwatch.tables.zones import read_zone
from leafwatch.text.languages import Language
from leafwatch.text.wording import listed

if TYPE_CHECKING:
    from leafwatch.vision.scouting.classify import ScoutingRound

__all__ = ["LeafwatchError", "ReplayResult", "WeatherRecord", "classify", "predict", "read_weather", "replay"]

Zone = str | tzinfo | None
# {"Temp": "air_temp_c:F"}, or each as `--column` takes it.
ColumnNames = Mapping[str, str] | Sequence[str | Column | Path]


Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class ReplayResult:
    """The lines of `leafwatch replay --json`, by their type. `notes` are what it prints on standard error."""

    hours: Rows = field(repr=False)
    infections: Rows = field(repr=False)
    alerts: Rows = field(repr=False)
    outlooks: Rows = field(repr=False)
    notices: Rows = field(repr=False)
    notes: list[str]
    sprays: Rows = field(default_factory=list, repr=False)


def read_weather(
    source: Source | WeatherRecord,
    *,
    timezone: Zone = None,
    columns: ColumnNames = (),
    date_order: DateOrder | None = None,
    site_zone: tzinfo | None = None,
    setting: Cultivation | None = None,
) -> WeatherRecord:
    """What was chosen or dropped is printed on standard error, and kept in the record's `notes`."""
    _require_one_of("setting", setting, "field", "greenhouse")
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
    record = reader.read_weather(source, _zone(timezone), named, _order(date_order), site_zone, setting)
    for note in record.notes:
        print(note, file=sys.stderr)
    return record


def replay(
    weather: Source | WeatherRecord,
    *,
    diseases: str | Sequence[str] = (),
    crops: str | Sequence[str] = (),
    config: str | Path | None = None,
    report: str | Path | None = None,
    timezone: Zone = None,
    columns: ColumnNames = (),
    date_order: DateOrder | None = None,
    **choices: Any,
) -> ReplayResult:
    """Runs weather through the node's logic. `choices` are the command's other options, such as `sprays`."""
    from leafwatch.config.root import load_config
    from leafwatch.replay.lines import json_lines
    from leafwatch.replay.report import write_report
    from leafwatch.replay.setup import Choices, replay_weather, weather_setting

    _require_one_of("units", choices.get("units"), "metric", "us")
    _require_one_of("language", choices.get("language"), *get_args(Language))
    for name, most in (("latitude", 90), ("longitude", 180)):
        if not abs(choices.get(name) or 0) <= most:
            raise InputError(f"{name} is {choices[name]}; give degrees from -{most} to {most}")
    page = _page(report)
    node = load_config(Path(config)) if config else None
    chosen = Choices(
        diseases=_names(diseases), crops=_names(crops), config=node, date_order=date_order, **choices
    )
    record = read_weather(
        weather,
        timezone=timezone,
        columns=columns,
        date_order=date_order,
        site_zone=node.zone if node else None,
        setting=weather_setting(chosen),
    )
    result = replay_weather(record, chosen)
    for note in result.notes:
        print(note, file=sys.stderr)
    notes = record.notes + result.notes
    if page:
        title = Path(weather).name if isinstance(weather, str | Path) else "the weather"
        write_report(page, result, title, notes)
    lines: dict[str, Rows] = defaultdict(list)
    for line in map(json.loads, json_lines(result)):
        lines[line.pop("type")].append(line)
    return ReplayResult(
        lines["hour"],
        lines["infection"],
        lines["alert"],
        lines["outlook"],
        lines["notice"],
        notes,
        lines["spray"],
    )


def classify(
    photos: str | Path | Iterable[str | Path],
    model: str | Path = "symptoms",
    *,
    report: str | Path | None = None,
    **options: Any,
) -> "ScoutingRound":
    """Judges photos, and folders of them. `options` are the command's others, such as `lesion_area`."""
    from leafwatch.vision.scouting.classify import classify_photos, describe_skipped
    from leafwatch.vision.scouting.report import write_report

    page = _page(report)
    scouting = classify_photos(photos, model, **options)
    if scouting.skipped:
        print(describe_skipped(scouting.skipped), file=sys.stderr)
    if page:
        write_report(scouting, page)
    return scouting


def predict(
    table: Source,
    model: str | Path,
    *,
    weather: Source | WeatherRecord | None = None,
    timezone: Zone = None,
    columns: ColumnNames = (),
    date_order: DateOrder | None = None,
) -> Rows:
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
    from leafwatch.inference.prediction.predictor import Predictor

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


def _names(given: str | Sequence[str]) -> Sequence[str]:
    return [given] if isinstance(given, str) else given


def _page(report: str | Path | None) -> Path | None:
    """Keeps a slip of the arguments from writing over the user's data."""
    if report and Path(report).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{report}: a report's name must end in .html")
    return Path(report) if report else None


def _zone(zone: Zone) -> tzinfo | None:
    return read_zone(zone) if isinstance(zone, str) else zone


def _order(order: DateOrder | None) -> DateOrder | None:
    _require_one_of("date_order", order, "dmy", "mdy", "ymd")
    return order


def _require_one_of(keyword: str, given: str | None, *allowed: str) -> None:
    if given not in (None, *allowed):
        raise InputError(f'{keyword} is "{given}"; give {listed(allowed, "or")}')
