"""Records, their deliveries and the node's working state.

Every change waits in memory until `commit` writes all that waits in one transaction. That batches writes to
spare the SD card, and it is also all that a full disk needs: the changes go on waiting, and since every
read sees them, alerts still go out. A copy in the reserve carries them over a stop.
"""

import json
import logging
import sqlite3
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from leafwatch.base.errors import InputError
from leafwatch.base.reason import Reason
from leafwatch.base.state import StateKey, Value
from leafwatch.records.record import Record, RecordKind
from leafwatch.store.file import DatabaseFile, Role
from leafwatch.store.reserve import Reserve
from leafwatch.store.schema import FILTERS

MOST_WAITING = 20_000  # about half a year of hours and verdicts

_COLUMNS = ", ".join(Record._fields)
_BATCH = 200
# The number of the last copy in the reserve whose changes the database has.
_RESERVE_TAKEN = StateKey[int]("reserve-taken", TypeAdapter(int), int)

log = logging.getLogger(__name__)


@dataclass
class _Waiting:
    records: dict[str, Record] = field(default_factory=dict)
    deliveries: dict[tuple[str, str], Record] = field(default_factory=dict)  # by sink and id
    sent: set[tuple[str, str]] = field(default_factory=set)
    state: dict[str, str] = field(default_factory=dict)
    samples: list[str] = field(default_factory=list)
    drop_samples: bool = False

    def as_json(self, most_routine: int) -> list[Any]:
        """Of the hours and verdicts, only the newest `most_routine`."""
        routine = [each.id for each in self.records.values() if each.kind in ("hour", "photo")]
        left_out = set(routine[: max(0, len(routine) - most_routine)])
        records = [each for each in self.records.values() if each.id not in left_out]
        deliveries = [key for key in self.deliveries if key[1] not in left_out]
        return [records, deliveries, list(self.sent), self.state, self.samples, self.drop_samples]

    @classmethod
    def from_json(cls, content: list[Any]) -> "_Waiting":
        rows, deliveries, sent, *rest = content
        records = {record.id: record for record in map(Record._make, rows)}
        by_sink = {(sink, record_id): records[record_id] for sink, record_id in deliveries}
        return cls(records, by_sink, set(map(tuple, sent)), *rest)


class Store:
    """Safe to share between threads."""

    def __init__(self, data_dir: Path, role: Role = "command") -> None:
        self.file = DatabaseFile(data_dir, role)
        self.write_error: Reason | None = None
        # Held around several changes, it keeps another thread's commit from parting them.
        self.lock = threading.RLock()
        self._waiting = _Waiting()
        self._read = self.file.read
        self._reserve = reserve = Reserve(data_dir) if role == "node" else None
        if reserve:
            taken = self.get(_RESERVE_TAKEN)
            if reserve.number > taken:
                self._waiting = _Waiting.from_json(reserve.content)
            reserve.number = max(reserve.number, taken)

    def check(self) -> None:
        with self.lock:
            self.file.check()

    def add(
        self, records: Iterable[Record], sinks_of: Callable[[Record], Iterable[str]] = lambda _: ()
    ) -> list[Record]:
        """Returns the records that are new; one whose id is known is dropped."""
        with self.lock:
            new = list(records)
            with suppress(InputError):  # if the file cannot be read, a repeat is better than a loss
                new = [record for record in new if not self.has(record.id)]
            for record in new:
                self._waiting.records[record.id] = record
                self._waiting.deliveries.update({(sink, record.id): record for sink in sinks_of(record)})
                if len(self._waiting.records) > MOST_WAITING:
                    self._shed_oldest()
            return new

    def remove(self, *record_ids: str) -> None:
        """For a grower's mistaken entry. It takes effect at once, or raises."""
        with self.lock:
            if stored := [[each] for each in record_ids if not self._waiting.records.pop(each, None)]:
                try:
                    self.file.write([("DELETE FROM records WHERE id = ?", stored)])
                except sqlite3.Error as error:
                    raise InputError(self.file.why_unwritten(error)) from None

    def commit(self) -> bool:
        """False, with the cause in `write_error`, when the changes have to go on waiting."""
        with self.lock:
            if self._waiting == _Waiting() or self.file.role == "reader":
                return True
            try:
                self._write()
            except sqlite3.Error as error:
                self.write_error = self.file.why_unwritten(error)
                self._keep_in_reserve()
                return False
            self._waiting, self.write_error = _Waiting(), None
            if self._reserve:
                self._reserve.clear()
            return True

    def copy_to(self, folder: Path) -> None:
        """Writes the database there, with the changes that still wait. Raises sqlite3.Error."""
        with self.lock:
            path = self.file.path
            with closing(sqlite3.connect(path)) as file, closing(sqlite3.connect(folder / path.name)) as copy:
                file.backup(copy)
            with closing(Store(folder)) as store:
                store._waiting = self._waiting
                store._write()
                store._waiting = _Waiting()

    def close(self) -> None:
        with self.lock:
            if not self.commit():
                log.error("%s", self.write_error)
            self.file.close()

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
            of_subject = "?2 IS NULL" if subject is None else "subject = ?2"
            rows = self._read(
                f"SELECT {_COLUMNS} FROM records WHERE kind = ?1 AND {of_subject} ORDER BY seq DESC LIMIT ?3",
                *(kind, subject, last or -1),
            )
            waiting = self._waiting.records.values()
            found = [Record(*row) for row in reversed(rows)]
            found += [each for each in waiting if each.kind == kind and subject in (None, each.subject)]
            return found[-last:] if last else found

    def newest_first(
        self, kind: RecordKind, before: str | None = None, subjects: Sequence[str] = (), only: str = ""
    ) -> Iterator[Record]:
        """Those older than the record `before`. In batches, so that a long search keeps nobody waiting.

        `only` may name one of the schema's `FILTERS`.
        """
        passes = FILTERS.get(only, "TRUE")
        # The + keeps SQLite on the index that is in order.
        of_subject = [
            "?3 = '[]'",
            "subject = json_extract(?3, '$[0]')",
            "+subject IN (SELECT value FROM json_each(?3))",
        ][min(len(subjects), 2)]
        while True:
            with self.lock:
                waiting = [
                    each
                    for each in self._waiting.records.values()
                    if each.kind == kind and (not subjects or each.subject in subjects)
                ]
                if before:
                    ids = [each.id for each in waiting]
                    waiting = waiting[: ids.index(before)] if before in ids else []
                if only in FILTERS:
                    query = f"SELECT 1 FROM (SELECT ? AS payload) WHERE {passes}"
                    waiting = [each for each in waiting if self._read(query, each.payload)]
                rows = self._read(
                    f"SELECT {_COLUMNS} FROM records WHERE kind = ?1 AND {of_subject} AND {passes} "
                    "AND seq < coalesce((SELECT seq FROM records WHERE id = ?2), 1 << 62) "
                    f"ORDER BY seq DESC LIMIT {_BATCH}",
                    *(kind, before, json.dumps(list(subjects))),
                )
            batch = [*reversed(waiting), *(Record(*row) for row in rows)]
            if not batch:
                return
            yield from batch
            before = batch[-1].id

    def oldest_first(self, kind: RecordKind) -> Iterator[Record]:
        """Of those that are committed, in batches."""
        query = f"SELECT seq, {_COLUMNS} FROM records WHERE kind = ? AND seq > ? ORDER BY seq LIMIT {_BATCH}"
        last = -1
        while True:
            with self.lock:
                rows = self._read(query, kind, last)
            if not rows:
                return
            yield from (Record(*row[1:]) for row in rows)
            last = rows[-1][0]

    def unsent(self, sink: str, most: int, skip: Collection[str] = ()) -> list[Record]:
        """Urgent records first, and otherwise oldest first. `skip` holds ids and series to pass over."""
        with self.lock:
            passed_over = {*skip, *(record_id for to, record_id in self._waiting.sent if to == sink)}
            rows = []
            with suppress(InputError):  # what waits in memory can still go out
                rows = self._read(
                    f"SELECT {_COLUMNS} FROM deliveries CROSS JOIN records USING (id) WHERE sink = ?1 "
                    "AND id NOT IN (SELECT value FROM json_each(?2)) "
                    "AND kind || '/' || subject NOT IN (SELECT value FROM json_each(?2)) "
                    "ORDER BY is_routine, deliveries.rowid LIMIT ?3",
                    *(sink, json.dumps(list(passed_over)), most),
                )
            found = [Record(*row) for row in rows] + [
                each
                for (to, _), each in self._waiting.deliveries.items()
                if to == sink and passed_over.isdisjoint((each.id, each.series))
            ]
            return sorted(found, key=lambda record: not record.is_urgent)[:most]

    def mark_sent(self, sink: str, record_id: str) -> None:
        with self.lock:
            if not self._waiting.deliveries.pop((sink, record_id), None):
                self._waiting.sent.add((sink, record_id))

    def unsent_ids(self, sink: str, kind: RecordKind) -> set[str]:
        """For a kind that is urgent, of which few wait."""
        query = "SELECT id FROM deliveries CROSS JOIN records USING (id) WHERE sink = ? AND is_routine = 0"
        with self.lock:
            waiting = self._waiting
            ids = {
                each.id for (to, _), each in waiting.deliveries.items() if to == sink and each.kind == kind
            }
            with suppress(InputError):
                ids.update(each for (each,) in self._read(f"{query} AND kind = ?", sink, kind))
            return {each for each in ids if (sink, each) not in waiting.sent}

    def get(self, key: StateKey[Value]) -> Value:
        """A value that no longer fits its key is as good as none."""
        with self.lock:
            waiting = self._waiting.state.get(key.name)
            rows = [(waiting,)] if waiting else self._read("SELECT value FROM state WHERE key = ?", key.name)
        with suppress(ValidationError, IndexError):
            return key.kind.validate_json(rows[0][0])
        return key.default()

    def put(self, key: StateKey[Value], value: Value) -> None:
        with self.lock:
            self._waiting.state[key.name] = key.kind.dump_json(value).decode()

    def samples(self) -> list[str]:
        with self.lock:
            query = "SELECT sample FROM samples ORDER BY rowid"
            rows = [] if self._waiting.drop_samples else self._read(query)
            return [sample for (sample,) in rows] + self._waiting.samples

    def add_sample(self, sample: str) -> None:
        with self.lock:
            self._waiting.samples.append(sample)

    def drop_samples(self) -> None:
        with self.lock:
            self._waiting.samples.clear()
            self._waiting.drop_samples = True

    def _write(self) -> None:
        waiting = self._waiting
        deliveries = [(*key, not record.is_urgent) for key, record in waiting.deliveries.items()]
        changes: list[tuple[str, Iterable[Any]]] = [
            (f"INSERT OR IGNORE INTO records ({_COLUMNS}) VALUES (?, ?, ?, ?, ?)", waiting.records.values()),
            ("INSERT OR IGNORE INTO deliveries VALUES (?, ?, ?)", deliveries),
            ("DELETE FROM deliveries WHERE sink = ? AND id = ?", waiting.sent),
            (
                "INSERT INTO state VALUES (?1, ?2) ON CONFLICT (key) DO UPDATE SET value = ?2",
                waiting.state.items(),
            ),
            ("DELETE FROM samples", [()] * waiting.drop_samples),
            ("INSERT INTO samples VALUES (?)", zip(waiting.samples)),
        ]
        self.file.write(changes)

    def _keep_in_reserve(self) -> None:
        if reserve := self._reserve:
            self.put(_RESERVE_TAKEN, reserve.number + 1)
            most = len(self._waiting.records)
            while not reserve.keep(self._waiting.as_json(most)) and most:
                most //= 2

    def _shed_oldest(self) -> None:
        """Memory is the last resort, and running out of it would end the alerts too."""
        waiting = self._waiting
        unsent_urgent = {record.id for record in waiting.deliveries.values() if record.is_urgent}
        if oldest := next((each for each in waiting.records if each not in unsent_urgent), None):
            del waiting.records[oldest]
            waiting.deliveries = {key: each for key, each in waiting.deliveries.items() if each.id != oldest}
