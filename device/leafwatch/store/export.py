"""A node's records as CSV files and photos, for a USB stick or a workstation."""

import csv
import io
import json
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from datetime import tzinfo
from pathlib import Path
from typing import Any

from leafwatch.base.durable_files import rename_aside, write_durably
from leafwatch.base.spreadsheet import as_text
from leafwatch.base.times import parse_time
from leafwatch.store.history import stored_hours
from leafwatch.store.photos import PhotoArchive
from leafwatch.store.store import RecordKind, Store

_FILES: dict[RecordKind, str] = {
    "photo": "verdicts.csv",
    "alert": "alerts.csv",
    "spray": "sprays.csv",
    "scouting": "scouting.csv",
    "correction": "corrections.csv",
}
FILE_NAMES = ("hours.csv", *_FILES.values())


def export_records(store: Store, folder: Path, zone: tzinfo) -> dict[str, int]:
    """Returns the number of rows in each file."""
    folder.mkdir(parents=True, exist_ok=True)
    counts = {"hours.csv": write_csv(folder / "hours.csv", _hours(store), zone)}
    for kind, name in _FILES.items():
        counts[name] = write_csv(folder / name, [record.fields for record in store.records(kind)], zone)
    return {name: rows for name, rows in counts.items() if rows}


def export_photos(store: Store, archive: PhotoArchive, folder: Path) -> int:
    """Corrected photos go into the class folders that the trainer reads. Returns the number of photos."""
    copies = {folder / "photos" / path.name: path for path in archive.all()}
    copies |= {
        folder / "corrected" / path.parent.name / path.name: path for path in archive.corrected.glob("*/*")
    }
    for target, source in copies.items():
        try:
            if not (target.exists() and target.stat().st_size == source.stat().st_size):
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
        except FileNotFoundError:
            continue  # the quota took it meanwhile
    # An earlier export must not leave a photo in the class that it has since been taken out of.
    corrected = {record.fields["kept_as"] for record in store.records("correction")}
    for stale in (folder / "corrected").glob("*/*"):
        if stale.name in corrected and stale not in copies:
            stale.unlink()
    os.sync()  # the stick may be pulled as soon as the command ends
    return len(copies)


def write_csv(path: Path, rows: Sequence[Mapping[str, Any]], zone: tzinfo) -> int:
    text = io.StringIO()
    columns = list(dict.fromkeys(["time", *(column for row in rows for column in row)]))
    csv.writer(text).writerows([columns, *(_cells(row, columns, zone) for row in rows)])
    content = text.getvalue().encode("utf-8-sig")
    # After a damaged card, an earlier export may be the only copy of what the node has lost.
    if path.exists() and path.stat().st_size > len(content):
        rename_aside(path, "earlier")
    if rows:
        write_durably(path, content)
    return len(rows)


def _hours(store: Store) -> list[dict[str, Any]]:
    """On the clock as it now stands, so that a replay of the file finds the node's own wet periods."""
    with store.lock:
        hours, records = stored_hours(store), store.records("hour")
    return [
        {**hour.to_json(), "time_trusted": record.fields["time_trusted"]}
        for hour, record in zip(hours, records, strict=False)
    ]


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
