"""The SQLite file, and how to tell that it is damaged.

It uses a rollback journal, not a write-ahead log: the file alone is then the whole database, and it can
still be read when the card is full or has gone read-only.
"""

import json
import sqlite3
from pathlib import Path

from leafwatch.base.errors import InputError
from leafwatch.store.schema import JSON_COLUMNS, VERSION, version_of


def connect(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=30, check_same_thread=False)
    database.text_factory = as_text
    try:
        if version_of(database) > VERSION:
            raise InputError(f"{path}: a newer Leafwatch wrote this database; upgrade to open it")
        database.execute("PRAGMA journal_mode = PERSIST")
        database.execute("PRAGMA synchronous = FULL")
        database.execute("PRAGMA cache_size = -512")
        database.execute("PRAGMA secure_delete = ON")  # or a salvage would bring deleted rows back
    except Exception:
        database.close()
        raise
    return database


def check(database: sqlite3.Connection) -> None:
    (finding,) = database.execute("PRAGMA quick_check(1)").fetchone()
    if finding != "ok":
        raise sqlite3.DatabaseError(finding)
    # SQLite checks its own structure, and not what the rows hold.
    for table, column in JSON_COLUMNS.items() if version_of(database) else ():
        doubtful = database.execute(f"SELECT {column} FROM {table} WHERE NOT json_valid({column})").fetchall()
        if not all(is_json(text) for (text,) in doubtful):
            raise sqlite3.DatabaseError(f"a row of {table} is garbled")


def is_damage(error: sqlite3.Error) -> bool:
    # A full, locked or read-only disk raises a subclass.
    return type(error) is sqlite3.DatabaseError


def needs_reopening(error: sqlite3.Error) -> bool:
    """A connection holds on to a file that has gone, and stays read-only if the disk was when it opened."""
    return "readonly" in str(error) or "I/O" in str(error)


def as_text(stored: bytes) -> str:
    return stored.decode(errors="replace")


def is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, TypeError):
        return False
    return True
