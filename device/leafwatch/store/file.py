"""The open database: migrated, opened again after a failure, and salvaged when it is damaged."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Literal

from leafwatch.base.errors import InputError
from leafwatch.base.reason import Reason
from leafwatch.base.times import parse_time
from leafwatch.store import database, schema
from leafwatch.store.folder import FILE_NAME, MARKER_NAME, hand_over, make_data_dir, sole_use_of, wrong_owner
from leafwatch.store.salvage import Salvage, finish_salvage, salvage

# Only the node salvages a damaged file. A command may add to it, and a reader stores nothing.
Role = Literal["node", "command", "reader"]


class DatabaseFile:
    def __init__(self, data_dir: Path, role: Role) -> None:
        self.path = data_dir / FILE_NAME
        self.role = role
        self.set_aside: list[Salvage] = []
        # An emptied database looks like a new one. This file tells them apart, and when the hours began.
        self._marker = data_dir / MARKER_NAME
        self._has_marked_hour = self._is_copy = False
        if role != "reader":
            make_data_dir(data_dir)
        try:
            self._open()
        except sqlite3.Error as error:
            self._recover(error)

    def check(self) -> None:
        """Reads the whole file, for damage that a query would meet only later."""
        try:
            database.check(self._database)
        except sqlite3.Error as error:
            self._recover(error)

    def read(self, query: str, *parameters: object) -> list[Any]:
        try:
            if schema.version_of(self._database) == 0:
                return []
            return self._database.execute(query, parameters).fetchall()
        except sqlite3.Error as error:
            self._reopen_after(error)
            self._recover(error)
            return self.read(query, *parameters)

    def write(self, changes: Iterable[tuple[str, Iterable[Any]]]) -> None:
        """Each statement with each of its rows, all in one transaction."""
        try:
            if self._is_copy:
                self._migrate_file()
            schema.upgrade(self._database)
            with self._database as transaction:
                for statement, rows in changes:
                    transaction.executemany(statement, rows)
        except sqlite3.Error as error:
            if database.is_damage(error):
                self._recover(error)
            self._reopen_after(error)
            raise
        self._mark()

    def close(self) -> None:
        self._database.close()
        if self.role != "reader":
            hand_over(self.path.parent)

    def why_unwritten(self, error: sqlite3.Error) -> Reason:
        return wrong_owner(self.path) or Reason("storage-failed", path=str(self.path), error=str(error))

    def _open(self) -> None:
        if self.role == "node":
            finish_salvage(self.path)
        # Release 0.2.0 left no marker, but a journal that has held a page tells the same.
        journal = Path(f"{self.path}-journal")
        was_used = self._marker.exists() or (journal.exists() and journal.stat().st_size > 4096)
        is_absent = self.role == "reader" and not self.path.exists()
        self._database = database.connect(":memory:" if is_absent else self.path)
        version = schema.version_of(self._database)
        if version == 0 and was_used:
            raise sqlite3.DatabaseError("it is empty, though records were stored in it")
        if self.role == "node":
            database.check(self._database)
        if not 0 < version < schema.VERSION:
            return
        if self.role == "command":
            # A node of the old release may still be writing to it.
            with sole_use_of(self.path.parent, "restart it, so that it upgrades its database"):
                schema.upgrade(self._database)
        elif self.role == "node":
            with suppress(sqlite3.OperationalError):  # a full disk, which the next write reports
                schema.upgrade(self._database)
        if schema.version_of(self._database) == version:
            self._use_migrated_copy()

    def _use_migrated_copy(self) -> None:
        with closing(self._database) as old:
            self._database, self._is_copy = database.connect(":memory:"), True
            old.backup(self._database)
        schema.upgrade(self._database)

    def _migrate_file(self) -> None:
        with closing(database.connect(self.path)) as file:
            schema.upgrade(file)
        self._database, self._is_copy = database.connect(self.path), False

    def _mark(self) -> None:
        if self.role != "node" or self._has_marked_hour:
            return
        with suppress(OSError):
            self._marker.touch()
            query = (
                "SELECT json_extract(payload, '$.time') FROM records WHERE kind = 'hour' ORDER BY seq LIMIT 1"
            )
            for (first_hour,) in self.read(query):
                self._marker.write_text(str(first_hour), "ascii")
                self._has_marked_hour = True

    def _reopen_after(self, error: sqlite3.Error) -> None:
        if database.needs_reopening(error) and not self._is_copy:
            with suppress(sqlite3.Error):
                stale, self._database = self._database, database.connect(self.path)
                stale.close()

    def _recover(self, error: sqlite3.Error) -> None:
        if not database.is_damage(error):
            general = f"{self.path}: {error}; check `data_dir`, its space, and who may write there"
            raise InputError(wrong_owner(self.path) or general) from None
        if self.role != "node":
            raise InputError(f"{self.path}: {error}; `leafwatch run` sets it aside and saves what it can")
        first_hour = None
        with suppress(OSError, ValueError):
            first_hour = parse_time(self._marker.read_text("ascii"))
        self.set_aside.append(salvage(self.path, first_hour))
        self._database = database.connect(self.path)
