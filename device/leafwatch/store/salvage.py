"""Saves every intact page of a damaged database.

A query reaches rows from the root of their table, so one bad page can hide hundreds of good ones. Here each
page that holds rows is made the root of a table in turn, and a row's shape tells which table it came from.
"""

import json
import logging
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from leafwatch.base.files import rename_aside
from leafwatch.base.times import parse_time
from leafwatch.records.hour import unrecorded_hour_json
from leafwatch.store.database import as_text, is_json
from leafwatch.store.schema import upgrade, upgrade_salvaged_rows

_PAGE_BYTES = 4096
_TABLE_LEAF = b"\x0d"
_PAGE_COUNT_AT = 28
_ALERTS_SENT_AGAIN = 50

log = logging.getLogger(__name__)


class Salvage(NamedTuple):
    kept_as: Path
    had_room: bool  # for the rows that could be read


def salvage(path: Path, first_hour: datetime | None) -> Salvage:
    """Leaves a sound database at `path`. The damaged one stays there until that is whole.

    `first_hour` is when the hours began, if that is known, so that losing the first of them leaves a gap too.
    """
    had_room = _rebuild(path, first_hour, with_rows=True)
    if not had_room:
        _rebuild(path, first_hour, with_rows=False)
    damaged = rename_aside(path, "damaged")
    with suppress(FileNotFoundError):
        Path(f"{path}-journal").rename(f"{damaged}-journal")
    finish_salvage(path)
    log.error("The database was damaged. It is kept as %s", damaged)
    return Salvage(damaged, had_room)


def finish_salvage(path: Path) -> None:
    if not path.exists():
        with suppress(FileNotFoundError):
            path.with_suffix(".salvaged").rename(path)


def _rebuild(damaged: Path, first_hour: datetime | None, with_rows: bool) -> bool:
    rebuilt = damaged.with_suffix(".salvaged")
    try:
        rebuilt.unlink(missing_ok=True)
        with closing(sqlite3.connect(rebuilt)) as fresh:
            fresh.execute("PRAGMA journal_mode = MEMORY")
            upgrade(fresh)
            with fresh:
                if with_rows:
                    for row in _rows(damaged):
                        _restore(fresh, *row)
                    _restore_state_of_format_1(fresh, damaged)
                    upgrade_salvaged_rows(fresh)
                _mark_gaps(fresh, first_hour)
                _send_alerts_again(fresh)
    except (sqlite3.Error, OSError):
        rebuilt.unlink(missing_ok=True)
        return False
    return True


def _rows(damaged: Path) -> Iterator[tuple[Any, ...]]:
    with TemporaryDirectory() as folder:
        scratch = Path(folder, "pages.db")
        for page in _copy_under_new_schema(damaged, scratch):
            with closing(_open_unchecked(scratch)) as pages:
                pages.execute("UPDATE sqlite_master SET rootpage = ?", [page])
            with closing(_open_unchecked(scratch)) as pages, suppress(sqlite3.Error):
                for rowid in pages.execute("SELECT rowid FROM page").fetchall():
                    with suppress(sqlite3.Error):  # a long row goes on in other pages, which may be lost
                        yield from pages.execute("SELECT rowid, * FROM page WHERE rowid = ?", rowid)


def _copy_under_new_schema(damaged: Path, scratch: Path) -> list[int]:
    """Returns the numbers of the pages that hold rows."""
    with closing(_open_unchecked(scratch)) as pages:
        pages.execute(f"PRAGMA page_size = {_PAGE_BYTES}")
        pages.execute("CREATE TABLE page (a, b, c, d, e, f, g)")
    count = max(2, -(-damaged.stat().st_size // _PAGE_BYTES))
    with damaged.open("rb") as old, scratch.open("r+b") as copy:
        old.seek(_PAGE_BYTES)
        copy.seek(_PAGE_BYTES)
        shutil.copyfileobj(old, copy)
        copy.truncate(count * _PAGE_BYTES)
        copy.seek(_PAGE_COUNT_AT)
        copy.write(count.to_bytes(4, "big"))
        old.seek(0)
        blocks = enumerate(iter(lambda: old.read(_PAGE_BYTES), b""), start=1)
        return [number for number, block in blocks if block.startswith(_TABLE_LEAF)]


def _open_unchecked(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, isolation_level=None)
    database.text_factory = as_text
    for pragma in ("writable_schema = ON", "journal_mode = OFF", "synchronous = OFF"):
        database.execute(f"PRAGMA {pragma}")
    return database


def _restore(fresh: sqlite3.Connection, rowid: int, *columns: Any) -> None:
    def insert(table: str, *values: object) -> None:
        fresh.execute(f"INSERT OR IGNORE INTO {table} VALUES ({','.join('?' * len(values))})", values)

    match columns:
        case (None, str(key), str(kind), str(subject), str(payload), block, None) if is_json(payload):
            insert("records", rowid, key, kind, subject, payload, block)
        case (None, str(key), str(kind), str(subject), topic, str(payload), int(sent)) if is_json(payload):
            insert("records", rowid, key, kind, subject, payload, None)  # format 1
            if topic and not sent:
                insert("deliveries", "mqtt", key, kind != "alert")
        case (str(sink), str(key), int(is_routine), None, *_):
            insert("deliveries (rowid, sink, id, is_routine)", rowid, sink, key, is_routine)
        case (str(key), str(value), None, *_) if is_json(value):
            insert("state", key, value)
        case (str(sample), None, *_) if is_json(sample):
            insert("samples (rowid, sample)", rowid, sample)


def _restore_state_of_format_1(fresh: sqlite3.Connection, damaged: Path) -> None:
    """That table had no rowid, and so lay on another kind of page."""
    with suppress(sqlite3.Error), closing(_open_unchecked(damaged)) as old:
        for key, value in old.execute("SELECT key, value FROM state"):
            _restore(fresh, 0, key, value, None)


def _mark_gaps(fresh: sqlite3.Connection, first_hour: datetime | None) -> None:
    """An hour that says it follows the one before would otherwise be joined to the last that was saved."""
    holes = fresh.execute("SELECT seq FROM records WHERE seq - 1 NOT IN (SELECT seq FROM records)").fetchall()
    fresh.executemany(
        "UPDATE records SET payload = json_set(payload, '$.follows_previous', json('false')) WHERE seq IN "
        "(SELECT min(seq) FROM records WHERE kind = 'hour' AND seq >= ? GROUP BY block)",
        holes,
    )
    saved = fresh.execute("SELECT payload FROM records WHERE kind = 'hour' ORDER BY seq LIMIT 1").fetchone()
    if first_hour and (saved is None or parse_time(json.loads(saved[0])["time"]) != first_hour):
        fresh.execute(
            "INSERT OR IGNORE INTO records VALUES (0, 'lost', 'hour', '', ?, NULL)",
            [unrecorded_hour_json(first_hour)],
        )


def _send_alerts_again(fresh: sqlite3.Connection) -> None:
    """Their deliveries may have been on a lost page, and a subscriber drops a repeat by its id."""
    fresh.execute("DELETE FROM deliveries WHERE id NOT IN (SELECT id FROM records)")
    fresh.execute(
        "INSERT OR IGNORE INTO deliveries SELECT 'mqtt', id, 0 FROM "
        "(SELECT seq, id FROM records WHERE kind = 'alert' ORDER BY seq DESC LIMIT ?) ORDER BY seq",
        [_ALERTS_SENT_AGAIN],
    )
