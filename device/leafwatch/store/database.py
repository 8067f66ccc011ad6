"""The SQLite file: its schema and version, and what happens to a damaged one.

It uses a rollback journal, not a write-ahead log: the file alone is then the whole database, and it can
still be read when the card is full or has gone read-only.
"""

import json
import logging
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from leafwatch.base.durable_files import rename_aside
from leafwatch.base.errors import InputError

VERSION = 1

# An unsent record with a topic is the outbox, so a record and its message cannot part.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS records (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    topic TEXT,
    payload TEXT NOT NULL,
    sent INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX IF NOT EXISTS records_by_kind ON records (kind);
CREATE INDEX IF NOT EXISTS outbox ON records (kind != 'alert') WHERE topic IS NOT NULL AND NOT sent;
CREATE TABLE IF NOT EXISTS state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS samples (sample TEXT NOT NULL);
PRAGMA user_version = {VERSION};
COMMIT;
"""
_JSON_COLUMNS = {"records": "payload", "state": "value", "samples": "sample"}

log = logging.getLogger(__name__)


def connect(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=30, check_same_thread=False)
    database.text_factory = _as_text
    try:
        if version_of(database) > VERSION:
            raise InputError(f"{path}: a newer Leafwatch wrote this database; upgrade to open it")
        database.execute("PRAGMA journal_mode = PERSIST")
        database.execute("PRAGMA synchronous = FULL")
        database.execute("PRAGMA cache_size = -512")
    except Exception:
        database.close()
        raise
    return database


def version_of(database: sqlite3.Connection) -> int:
    """0 until the tables exist."""
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    return version


def create_tables(database: sqlite3.Connection) -> None:
    if version_of(database) == 0:
        with database:
            database.executescript(_SCHEMA)


def check(database: sqlite3.Connection) -> None:
    (finding,) = database.execute("PRAGMA quick_check(1)").fetchone()
    if finding != "ok":
        raise sqlite3.DatabaseError(finding)
    # SQLite checks its own structure, and not what the rows hold.
    for table, column in _JSON_COLUMNS.items() if version_of(database) else ():
        doubtful = database.execute(f"SELECT {column} FROM {table} WHERE NOT json_valid({column})").fetchall()
        if not all(_is_json(text) for (text,) in doubtful):
            raise sqlite3.DatabaseError(f"a row of {table} is garbled")


def is_damage(error: sqlite3.Error) -> bool:
    # A full, locked or read-only disk raises a subclass.
    return type(error) is sqlite3.DatabaseError


def needs_reopening(error: sqlite3.Error) -> bool:
    """A connection holds on to a file that has gone, and stays read-only if the disk was when it opened."""
    return "readonly" in str(error) or "I/O" in str(error)


def set_aside(path: Path) -> Path:
    """Renames a damaged database, and copies what can still be read of it into a new one."""
    damaged = rename_aside(path, "damaged")
    with suppress(FileNotFoundError):
        Path(f"{path}-journal").rename(f"{damaged}-journal")
    with closing(connect(path)) as fresh, closing(sqlite3.connect(damaged)) as old:
        old.text_factory, old.row_factory = _as_text, sqlite3.Row
        with suppress(sqlite3.Error):
            create_tables(fresh)
            old.execute("PRAGMA writable_schema = ON")  # or SQLite will not read a cut-off file at all
        # From both ends, since damage ends a scan, and the newest records matter most.
        for table, order in [
            ("records", "seq DESC"),
            ("records", "seq"),
            ("state", "key"),
            ("samples", "rowid"),
        ]:
            with suppress(sqlite3.Error), fresh, suppress(sqlite3.DatabaseError):
                for row in old.execute(f"SELECT * FROM {table} ORDER BY {order}"):
                    if _is_json(row[_JSON_COLUMNS[table]]):
                        marks = ",".join("?" * len(row))
                        fresh.execute(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", tuple(row))
    log.error("The database was damaged. It is kept as %s", damaged)
    return damaged


def _as_text(stored: bytes) -> str:
    return stored.decode(errors="replace")


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, TypeError):
        return False
    return True
