"""A node's records as CSV files and photos, for a USB stick or a workstation."""

import csv
import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import tzinfo
from functools import partial
from pathlib import Path
from typing import Any

from leafwatch.base.durable_files import rename_aside
from leafwatch.base.spreadsheet import as_text
from leafwatch.base.times import parse_time
from leafwatch.records.record import RecordKind
from leafwatch.store.hours import dated_hours
from leafwatch.store.photos import PhotoArchive
from leafwatch.store.store import Store

_FILES: dict[RecordKind, str] = {
    "photo": "verdicts.csv",
    "alert": "alerts.csv",
    "notice": "notices.csv",
    "spray": "sprays.csv",
    "stage": "stages.csv",
    "scouting": "scouting.csv",
    "correction": "corrections.csv",
}

Rows = Callable[[], Iterable[Mapping[str, Any]]]


def tables(store: Store, blocks: Sequence[str | None]) -> dict[str, Rows]:
    """By file name. Rows are read as they are needed, since years of verdicts would not fit in memory."""
    hours = {
        f"hours-{block}.csv" if block else "hours.csv": partial(_hours, store, block) for block in blocks
    }
    return {**hours, **{name: partial(_fields, store, kind) for kind, name in _FILES.items()}}


def write_csv(path: Path, rows: Rows, zone: tzinfo) -> int:
    """Returns the number of rows. Without any, no file is written."""
    columns = list({"time": None, **{column: None for row in rows() for column in row}})
    fresh, count = path.with_name(f"{path.name}.partial"), 0
    try:
        with fresh.open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(columns)
            for row in rows():
                writer.writerow(_cells(row, columns, zone))
                count += 1
            file.flush()
            os.fsync(file.fileno())
        # After a damaged or a new card, an earlier export may be the only copy of what the node has lost.
        if path.exists() and not _begins_with(fresh, path):
            rename_aside(path, "earlier")
        if count:
            fresh.replace(path)
    finally:
        fresh.unlink(missing_ok=True)
    return count


def export_photos(store: Store, archive: PhotoArchive, folder: Path) -> int:
    """Corrected photos go into the class folders that the trainer reads. Returns the number of photos."""
    corrected = folder / "corrected"
    copies = {folder / "photos" / path.name: path for path in archive.all()}
    copies |= {
        corrected / path.relative_to(archive.corrected): path for path in _files_under(archive.corrected)
    }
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
    return (record.fields for record in store.oldest_first(kind))


def _hours(store: Store, block: str | None) -> Iterator[dict[str, Any]]:
    """On the clock as it now stands, so that a replay of the file finds the node's own wet periods."""
    return ({**each.hour.to_json(), "time_trusted": each.time_trusted} for each in dated_hours(store, block))


def _cells(row: Mapping[str, Any], columns: Iterable[str], zone: tzinfo) -> Iterable[object]:
    for column in columns:
        value = row.get(column)
        if column in ("time", "valid_until") and value:
            value = parse_time(value).astimezone(zone).isoformat()
        elif isinstance(value, dict | list):
            if isinstance(value, dict):
                value.pop("jpeg_base64", None)  # too long for a cell; the photo is exported as a file
            value = json.dumps(value, ensure_ascii=False) if value else None
        yield as_text(value) if isinstance(value, str) else value
