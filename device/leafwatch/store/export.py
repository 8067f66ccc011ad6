"""A node's records as CSV files and photos, for a USB stick or a workstation."""

import csv
import io
import json
import os
import re
import shutil
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import tzinfo
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from leafwatch.base.files import as_text, rename_aside
from leafwatch.base.times import parse_time
from leafwatch.records.record import RecordKind
from leafwatch.store.hours import dated_hours
from leafwatch.store.photos import PhotoArchive
from leafwatch.store.store import Store

_FILES: dict[RecordKind, str] = {
    "photo": "verdicts.csv",
    "alert": "alerts.csv",
    "notice": "notices.csv",
    "correction": "corrections.csv",
}
_ENTRY_FILES: dict[RecordKind, str] = {
    "stage": "stages.csv",
    "count": "counts.csv",
    "scouting": "scouting.csv",
    "sighting": "sightings.csv",
}
_TIMES = ("time", "valid_until", "sprayed")

Row = Mapping[str, Any]
Rows = Callable[[], Iterable[Row]]


def tables(store: Store, blocks: Sequence[str | None]) -> dict[str, Rows]:
    """By file name. Rows are read as they are needed, since years of verdicts would not fit in memory."""
    hours = {
        f"hours-{block}.csv" if block else "hours.csv": partial(_hours, store, block) for block in blocks
    }
    entries = {name: partial(_entries, store, kind) for kind, name in _ENTRY_FILES.items()}
    return {**hours, **entries, **{name: partial(_fields, store, kind) for kind, name in _FILES.items()}}


def write_csv(path: Path, rows: Rows, zone: tzinfo) -> int:
    """Returns the number of rows. Without any, no file is written."""
    fresh, columns = path.with_name(f"{path.name}.partial"), {"time": None}
    try:
        count = None
        while count is None:
            count = _write_rows(fresh, rows(), columns, zone)
        # After a damaged or a new card, an earlier export may be the only copy of what the node has lost.
        if path.exists() and not _begins_with(fresh, path):
            rename_aside(path, "earlier")
        if count:
            fresh.replace(path)
    finally:
        fresh.unlink(missing_ok=True)
    return count


def as_csv(rows: Sequence[Row], columns: Sequence[str], zone: tzinfo) -> bytes:
    return b"".join(csv_lines(rows, columns, zone))


def columns_of(rows: Iterable[Row]) -> list[str]:
    """Empty without any rows."""
    columns = dict.fromkeys(chain.from_iterable(rows))
    return list({"time": None} | columns) if columns else []


def csv_lines(rows: Iterable[Row], columns: Sequence[str], zone: tzinfo) -> Iterator[bytes]:
    yield BOM_UTF8
    for cells in chain([columns], (_cells(row, columns, zone) for row in rows)):
        csv.writer(line := io.StringIO()).writerow(cells)
        yield line.getvalue().encode()


def _write_rows(path: Path, rows: Iterable[Row], columns: dict[str, None], zone: tzinfo) -> int | None:
    """None if the rows had more columns, which are then added. Most files have all in their first row."""
    rows, count = iter(rows), 0
    first = list(islice(rows, 1))
    columns.update(dict.fromkeys(chain(*first)))
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        for row in chain(first, rows):
            if not row.keys() <= columns.keys():
                columns.update(dict.fromkeys(chain(row, chain.from_iterable(rows))))
                return None
            writer.writerow(_cells(row, columns, zone))
            count += 1
        file.flush()
        os.fsync(file.fileno())
    return count


def photo_files(archive: PhotoArchive) -> dict[str, Path]:
    """By their names in an export. Corrected photos go into the class folders that the trainer reads."""
    corrected = {
        f"corrected/{path.relative_to(archive.corrected)}": path for path in _files_under(archive.corrected)
    }
    return {f"photos/{path.name}": path for path in archive.all()} | corrected


def export_photos(store: Store, archive: PhotoArchive, folder: Path) -> int:
    """Returns the number of photos."""
    corrected = folder / "corrected"
    copies = {folder / name: path for name, path in photo_files(archive).items()}
    for target, source in copies.items():
        try:
            if not (target.exists() and target.stat().st_size == source.stat().st_size):
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
        except FileNotFoundError:
            continue  # the quota took it meanwhile
    # An earlier export must not leave a photo in the class that it has since been taken out of.
    labelled = {Path(record.fields["kept_as"]).stem for record in store.oldest_first("correction")}
    for stale in _files_under(corrected):
        if re.sub(r"-leaf-\d+$", "", stale.stem) in labelled and stale not in copies:
            (folder / "photos").mkdir(exist_ok=True)
            stale.replace(folder / "photos" / stale.name)  # it may be the only copy
    os.sync()  # the stick may be pulled as soon as the command ends
    return len(copies)


def _files_under(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]


def _begins_with(whole: Path, beginning: Path) -> bool:
    with whole.open("rb") as new, beginning.open("rb") as old:
        return all(line == new.readline() for line in old)


def _fields(store: Store, kind: RecordKind) -> Iterator[dict[str, Any]]:
    return (from_json(record.payload) for record in store.oldest_first(kind))


def _entries(store: Store, kind: RecordKind) -> Iterator[dict[str, Any]]:
    return (record.fields | {"block": record.block} for record in store.oldest_first(kind))


def _hours(store: Store, block: str | None) -> Iterator[dict[str, Any]]:
    """On the clock as it now stands, so that a replay of the file finds the node's own wet periods."""
    return ({**each.hour.to_json(), "time_trusted": each.time_trusted} for each in dated_hours(store, block))


def _cells(row: Row, columns: Iterable[str], zone: tzinfo) -> list[object]:
    times = {name: parse_time(row[name]).astimezone(zone).isoformat() for name in _TIMES if row.get(name)}
    values = map({**row, **times}.get, columns)
    return [_cell(value) if isinstance(value, (str, dict, list)) else value for value in values]


def _cell(value: str | dict[str, Any] | list[Any]) -> str:
    if isinstance(value, str):
        return as_text(value)
    if isinstance(value, dict):
        value.pop("jpeg_base64", None)  # too long for a cell; the photo is exported as a file
    return json.dumps(value, ensure_ascii=False) if value else ""
