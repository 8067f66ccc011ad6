"""What the jobs write to: the node's one `Status`, and the records that are stored and then sent."""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any

from leafwatch.base.errors import InputError
from leafwatch.base.reason import Reason
from leafwatch.config.root import Config
from leafwatch.mqtt import topics
from leafwatch.node.timeline import NodeTime
from leafwatch.records.alert import Alert, record_id
from leafwatch.records.record import Record
from leafwatch.records.status import BlockStatus, Status
from leafwatch.sinks.sink import Sink
from leafwatch.store.history import stored_alerts
from leafwatch.store.photos import PhotoArchive
from leafwatch.store.status import store_status, stored_status
from leafwatch.store.store import Store

RECENT_ALERTS = 20

log = logging.getLogger(__name__)


class StatusBoard:
    """Any thread may read `current`. To change a part of it from its old value, hold the store's lock."""

    def __init__(self, config: Config, store: Store, timeline: NodeTime) -> None:
        self._lock = store.lock
        self._timeline = timeline
        self._listeners: list[Callable[[Status], None]] = []
        # A sensor that reports every 20 minutes is not dead because the node has restarted.
        last, sensors = stored_status(store), {sensor.name for sensor in config.sensors}
        is_timed = last is not None and last.time_trusted and timeline.is_trusted
        readings = last.readings if last and is_timed else {}
        self.current = Status(
            timeline.now(),
            timeline.is_trusted,
            tuple(BlockStatus(block.name) for block in config.all_blocks),
            {name: reading for name, reading in readings.items() if name in sensors},
        )

    def listen(self, listener: Callable[[Status], None]) -> None:
        with self._lock:
            self._listeners.append(listener)
            listener(self.current)

    def update(self, **changes: Any) -> None:
        with self._lock:
            timeline = self._timeline
            self.current = replace(
                self.current, time=timeline.now(), time_trusted=timeline.is_trusted, **changes
            )
            for listener in self._listeners:
                listener(self.current)

    def update_block(self, name: str | None, **changes: Any) -> None:
        """`predictions` are added to those that the block has."""
        with self._lock:
            old = self.current.block(name)
            new = replace(
                old, **{**changes, "predictions": {**old.predictions, **changes.get("predictions", {})}}
            )
            if new != old:
                self.update(blocks=tuple(new if each is old else each for each in self.current.blocks))


class Journal:
    """Stores each record with a delivery for each sink that takes it. Any thread may call."""

    def __init__(
        self, config: Config, store: Store, photos: PhotoArchive, timeline: NodeTime, status: StatusBoard
    ) -> None:
        self.sinks: Sequence[Sink] = ()
        self._node_id, self._words = config.node.id, config.words
        self._store = store
        self._photos = photos
        self._timeline = timeline
        self._status = status
        self._show_recent_alerts()

    def save(self, records: Iterable[Record] = (), alerts: Iterable[Alert] = ()) -> None:
        """In one transaction with all else that waits. Records and alerts whose id is known are dropped."""
        store = self._store
        with store.lock:
            new = store.add([*records, *map(self._as_record, alerts)], self._outboxes)
            self._timeline.remember()
            store_status(store, self._status.current)
            # Photos are what fills a card, and the first thing to give up.
            if not store.commit():
                self._photos.make_room()
                store.commit()
        for sink in self.sinks if new else ():
            sink.wake()
        for record in new:
            if record.is_urgent:
                log.warning("%s: %s", record.kind.capitalize(), record.fields["message"])
        if any(record.kind == "alert" for record in new):
            self._show_recent_alerts()

    def send_test_alert(self) -> None:
        now, node_id = self._timeline.now(), self._node_id
        faults = [fault.reason for fault in self._status.current.faults.values()]
        finding = Reason("test-finds-faults", count=len(faults)) if faults else Reason("test-finds-no-fault")
        alert = Alert(
            id=record_id(node_id, "test", now),
            time=now,
            node=node_id,
            kind="fault",
            subject="test",
            level="moderate",
            reasons=[Reason("test-message", node=node_id), finding, *faults],
            valid_until=now + timedelta(hours=1),
        )
        self.save(alerts=[alert])

    def _outboxes(self, record: Record) -> set[str]:
        # Even with no [mqtt]: an offline node sends its backlog once it has a broker.
        waiting_for_broker = {topics.OUTBOX} if topics.is_published(record) else set()
        return waiting_for_broker | {sink.outbox for sink in self.sinks if sink.takes(record)}

    def _show_recent_alerts(self) -> None:
        with self._store.lock, suppress(InputError):
            alerts = stored_alerts(self._store, RECENT_ALERTS)
            self._status.update(
                recent_alerts=tuple(each.model_copy(update={"evidence": {}}) for each in alerts)
            )

    def _as_record(self, alert: Alert) -> Record:
        marked = self._words.alert(alert).model_copy(update={"time_trusted": self._timeline.is_trusted})
        return Record(alert.id, "alert", alert.subject, marked.model_dump_json(), alert.block)
