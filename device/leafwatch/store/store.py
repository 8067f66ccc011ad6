"""Records, their outbox and the node's working state.

Every change waits in memory until `commit` writes all that waits in one transaction. That batches writes to
spare the SD card, and it is also all that a full disk needs: the changes go on waiting, and since every
read sees them, alerts still go out.
"""

import json
import logging
import sqlite3
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from leafwatch.base.errors import InputError
from leafwatch.store import database

FILE_NAME = "leafwatch.db"
MOST_WAITING = 20_000  # about half a year of hours and verdicts

RecordKind = Literal["hour", "photo", "alert", "spray", "scouting", "correction", "trial"]

log = logging.getLogger(__name__)


class Record(NamedTuple):
    id: str
    kind: RecordKind
    subject: str
    topic: str | None  # under the node's own; None for what stays on the node
    payload: str

    @property
    def fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = json.loads(self.payload)
        return fields


_COLUMNS = ", ".join(Record._fields)


def make_data_dir(data_dir: Path) -> None:
    try:
        data_dir.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cure = "run as the node's user, or " * isinstance(error, PermissionError) + "change `data_dir`"
        raise InputError(f"{data_dir} cannot be made a folder ({error.strerror}); {cure}") from None


@dataclass
class _Waiting:
    records: dict[str, Record] = field(default_factory=dict)
    sent: set[str] = field(default_factory=set)
    state: dict[str, str] = field(default_factory=dict)
    samples: list[str] = field(default_factory=list)
    drop_samples: bool = False


class Store:
    """Safe to share between threads. Only the daemon passes `repair`, which sets a damaged file aside."""

    def __init__(self, data_dir: Path, repair: bool = False) -> None:
        self.path = data_dir / FILE_NAME
        self.write_error: str | None = None
        self.set_aside: Path | None = None
        # Held around several changes, it keeps another thread's commit from parting them.
        self.lock = threading.RLock()
        self._repair = repair
        self._waiting = _Waiting()
        make_data_dir(data_dir)
        try:
            self._database = database.connect(self.path)
        except sqlite3.Error as error:
            self._recover(error)
        if repair:
            self.check()

    def check(self) -> None:
        """Reads the whole file, for damage that a query would meet only later."""
        with self.lock:
            try:
                database.check(self._database)
            except sqlite3.Error as error:
                self._recover(error)

    def add(self, records: Iterable[Record] = (), state: Mapping[str, object] = {}) -> list[Record]:
        """Returns the records that are new; one whose id is known is dropped."""
        with self.lock:
            new = list(records)
            with suppress(InputError):  # if the file cannot be read, a repeat is better than a loss
                new = [record for record in new if not self.has(record.id)]
            self._waiting.records.update((record.id, record) for record in new)
            self._waiting.state.update((key, json.dumps(value)) for key, value in state.items())
            if len(self._waiting.records) > MOST_WAITING:
                self._shed_oldest()
            return new

    def remove(self, record_id: str) -> None:
        """For a grower's mistaken entry. It takes effect at once, or raises."""
        with self.lock:
            if self._waiting.records.pop(record_id, None) or not self.has(record_id):
                return
            try:
                with self._database as transaction:
                    transaction.execute("DELETE FROM records WHERE id = ?", [record_id])
            except sqlite3.Error as error:
                raise InputError(f"{self.path} cannot be written: {error}") from None

    def add_sample(self, sample: str) -> None:
        with self.lock:
            self._waiting.samples.append(sample)

    def drop_samples(self) -> None:
        with self.lock:
            self._waiting.samples.clear()
            self._waiting.drop_samples = True

    def mark_sent(self, record_id: str) -> None:
        with self.lock:
            self._waiting.sent.add(record_id)

    def commit(self) -> bool:
        """False, with the cause in `write_error`, when the changes have to go on waiting."""
        with self.lock:
            if self._waiting == _Waiting():
                return True
            try:
                self._write()
            except sqlite3.Error as error:
                self.write_error = f"{self.path} cannot be written: {error}"
                if database.is_damage(error):
                    self._recover(error)
                self._reopen_after(error)
                return False
            self._waiting, self.write_error = _Waiting(), None
            return True

    def close(self) -> None:
        with self.lock:
            if not self.commit():
                log.error("%s", self.write_error)
            self._database.close()

    def has(self, record_id: str) -> bool:
        with self.lock:
            is_waiting = record_id in self._waiting.records
            return is_waiting or bool(self._read("SELECT 1 FROM records WHERE id = ?", record_id))

    def record(self, record_id: str) -> Record | None:
        with self.lock:
            rows = self._read(f"SELECT {_COLUMNS} FROM records WHERE id = ?", record_id)
            return Record(*rows[0]) if rows else self._waiting.records.get(record_id)

    def records(self, kind: RecordKind, last: int | None = None, subject: str | None = None) -> list[Record]:
        """In the order in which they were made, whatever the clock said."""
        with self.lock:
            rows = self._read(
                f"SELECT {_COLUMNS} FROM records WHERE kind = ?1 AND (?2 IS NULL OR subject = ?2) "
                "ORDER BY seq DESC LIMIT ?3",
                *(kind, subject, last or -1),
            )
            waiting = self._waiting.records.values()
            found = [Record(*row) for row in reversed(rows)]
            found += [each for each in waiting if each.kind == kind and subject in (None, each.subject)]
            return found[-last:] if last else found

    def newest_first(self, kind: RecordKind, before: str | None = None) -> Iterator[Record]:
        """Those older than the record `before`. In batches, so that a long search keeps nobody waiting."""
        while True:
            with self.lock:
                waiting = [each for each in self._waiting.records.values() if each.kind == kind]
                if before:
                    ids = [each.id for each in waiting]
                    waiting = waiting[: ids.index(before)] if before in ids else []
                rows = self._read(
                    f"SELECT {_COLUMNS} FROM records WHERE kind = ?1 "
                    "AND seq < coalesce((SELECT seq FROM records WHERE id = ?2), 1 << 62) "
                    "ORDER BY seq DESC LIMIT 200",
                    *(kind, before),
                )
            batch = [*reversed(waiting), *(Record(*row) for row in rows)]
            if not batch:
                return
            yield from batch
            before = batch[-1].id

    def unsent(self, most: int, skip: Collection[str] = ()) -> list[Record]:
        """Alerts first, and otherwise oldest first. `skip` holds ids and topics to pass over."""
        with self.lock:
            passed_over = {*skip, *self._waiting.sent}
            rows = []
            with suppress(InputError):  # what waits in memory can still go out
                rows = self._read(
                    f"SELECT {_COLUMNS} FROM records WHERE topic IS NOT NULL AND NOT sent "
                    "AND id NOT IN (SELECT value FROM json_each(?1)) "
                    "AND topic NOT IN (SELECT value FROM json_each(?1)) "
                    "ORDER BY kind != 'alert', seq LIMIT ?2",
                    *(json.dumps(list(passed_over)), most),
                )
            waiting = self._waiting.records.values()
            found = [Record(*row) for row in rows]
            found += [
                each for each in waiting if each.topic and passed_over.isdisjoint((each.id, each.topic))
            ]
            return sorted(found, key=lambda record: record.kind != "alert")[:most]

    def state(self, key: str, default: Any = None) -> Any:
        with self.lock:
            if key in self._waiting.state:
                return json.loads(self._waiting.state[key])
            rows = self._read("SELECT value FROM state WHERE key = ?", key)
            return json.loads(rows[0][0]) if rows else default

    def samples(self) -> list[str]:
        with self.lock:
            rows = (
                [] if self._waiting.drop_samples else self._read("SELECT sample FROM samples ORDER BY rowid")
            )
            return [sample for (sample,) in rows] + self._waiting.samples

    def _write(self) -> None:
        waiting = self._waiting
        database.create_tables(self._database)
        with self._database as transaction:
            if waiting.drop_samples:
                transaction.execute("DELETE FROM samples")
            for statement, rows in [
                (
                    f"INSERT OR IGNORE INTO records ({_COLUMNS}) VALUES (?, ?, ?, ?, ?)",
                    waiting.records.values(),
                ),
                ("UPDATE records SET sent = 1 WHERE id = ?", zip(waiting.sent)),
                ("INSERT OR REPLACE INTO state VALUES (?, ?)", waiting.state.items()),
                ("INSERT INTO samples VALUES (?)", zip(waiting.samples)),
            ]:
                transaction.executemany(statement, rows)

    def _read(self, query: str, *parameters: object) -> list[Any]:
        try:
            if database.version_of(self._database) == 0:
                return []
            return self._database.execute(query, parameters).fetchall()
        except sqlite3.Error as error:
            self._reopen_after(error)
            self._recover(error)
            return self._read(query, *parameters)

    def _reopen_after(self, error: sqlite3.Error) -> None:
        if database.needs_reopening(error):
            with suppress(sqlite3.Error):
                stale, self._database = self._database, database.connect(self.path)
                stale.close()

    def _recover(self, error: sqlite3.Error) -> None:
        if not database.is_damage(error):
            raise InputError(f"{self.path}: {error}; check `data_dir`, and who may write there") from None
        if not self._repair:
            raise InputError(f"{self.path}: {error}; `leafwatch run` sets it aside and saves what it can")
        self.set_aside = database.set_aside(self.path)
        self._database = database.connect(self.path)

    def _shed_oldest(self) -> None:
        """Memory is the last resort, and running out of it would end the alerts too."""
        for record in self._waiting.records.values():
            if record.kind != "alert" or record.id in self._waiting.sent:
                del self._waiting.records[record.id]
                self._waiting.sent.discard(record.id)
                return
