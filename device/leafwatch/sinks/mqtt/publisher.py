"""Keeps the node's connection up and empties the outbox through it. Runs on real time, as the broker does."""

import json
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from queue import Empty, SimpleQueue

from leafwatch.base.errors import DeviceError
from leafwatch.base.reason import Reason
from leafwatch.mqtt.connection import (
    TOO_LARGE,
    Answered,
    BrokerAwayError,
    Connection,
    Ended,
    Event,
    Received,
    connect,
)
from leafwatch.mqtt.settings import MqttSettings
from leafwatch.mqtt.topics import OUTBOX, node_topic, record_topic
from leafwatch.records.record import Record
from leafwatch.sinks.mqtt.extras import Extras, is_extra
from leafwatch.store.store import Store

BURST = 100  # messages that may go out at once, before pacing sets in
ANSWER_TIMEOUT_S = 60
RETRY_REFUSED_S = 60
LONGEST_BACKOFF_S = 30
GOODBYE_WITHIN_S = 3
# A hang-up while a record is in flight counts 1 against it, and a refusal enough to shed its photo.
SETBACKS_TO_SHED_PHOTO = 2
SETBACKS_TO_HOLD_BACK = 3

_REFUSALS = {TOO_LARGE: "topic-too-large", "Not authorized": "topic-forbidden", None: "topic-hung-up"}

log = logging.getLogger(__name__)


class Publisher:
    """`step` belongs to one thread; `send_live`, `retain` and `wake` may be called from any."""

    def __init__(self, node_id: str, settings: MqttSettings, store: Store) -> None:
        self.problem: Reason | None = None
        self.listeners: dict[str, Callable[[Received], None]] = {}
        self.after_announcing: Callable[[], None] = lambda: None
        self._node_id = node_id
        self._settings = settings
        self._store = store
        self._status_topic = node_topic(node_id, "status")
        self._connection: Connection | None = None
        self._events: SimpleQueue[Event | None] = SimpleQueue()
        self.retained: dict[str, str | bytes] = {}
        self._retained_lock = threading.RLock()
        self._extras = Extras()
        self._in_flight: dict[int, tuple[Record, float]] = {}
        self._refused: dict[str, float] = {}  # an alert's id or another record's series, and when to retry
        self._setbacks: Counter[str] = Counter()  # by id
        self._unsaved_marks = 0
        self._paced_until = 0.0
        self._backoff_s = 0.0
        self._connect_at = 0.0
        self._is_away = False

    def send_live(self, topic: str, payload: str) -> None:
        if connection := self._connection:
            connection.send_live(topic, payload)

    def retain(self, messages: Mapping[str, str | bytes]) -> None:
        """Sent now, and again after every reconnect: the broker may have lost them."""
        with self._retained_lock:
            self.retained.update(messages)
            for topic, payload in messages.items():
                if is_extra(self._node_id, topic):
                    self._extras.add(topic, payload)
                    self.wake()
                elif connection := self._connection:
                    self._extras.send_now(connection, topic, payload)

    def announce(self) -> None:
        with self._retained_lock:
            self.retain({**self.retained, self._status_topic: "online"})
        self.after_announcing()

    def wake(self) -> None:
        self._events.put(None)

    def step(self, longest_wait_s: float = 30) -> None:
        if self._connection is None and time.monotonic() >= self._connect_at:
            self._connect()
        wait_s = self._send_due(self._connection) if self._connection else self._connect_at - time.monotonic()
        with suppress(Empty):
            self._handle(self._events.get(timeout=max(0, min(wait_s, longest_wait_s))))
            while True:
                self._handle(self._events.get_nowait())

    def drain(
        self, timeout_s: float, is_stopping: Callable[[], bool], awaits_network: Callable[[], bool]
    ) -> None:
        """Sends what it can. A broker that is away is tried again for as long as `awaits_network`."""
        self.step(0)
        while self._is_away and awaits_network() and not is_stopping():
            self._connect_at = min(self._connect_at, time.monotonic() + 1)
            self.step(0.1)
        deadline = time.monotonic() + timeout_s
        while self._connection and self._store.unsent(OUTBOX, 1, self._refused):
            if is_stopping() or time.monotonic() > deadline:
                return
            self.step(0.1)
        if self._connection:
            self._send_due(self._connection)  # the extras, which waited for the outbox
        deadline = min(deadline, time.monotonic() + ANSWER_TIMEOUT_S / 2)
        while self._connection and self._extras.awaits_answers:
            if is_stopping() or time.monotonic() > deadline:
                return
            self.step(0.1)

    def close(self) -> None:
        if connection := self._connection:
            self._connection = None
            # A clean goodbye cancels the last will.
            limits = connection.limits
            goodbye = connection.publish(self._status_topic, "offline", limits.qos, limits.retains)
            with suppress(RuntimeError, ValueError):
                goodbye.wait_for_publish(GOODBYE_WITHIN_S)
            connection.close()

    def _connect(self) -> None:
        # A new queue, so that nothing left over from the last connection is taken for this one's.
        self._events = SimpleQueue()
        will = (self._status_topic, "offline")
        self._backoff_s = min(max(1, self._backoff_s * 2), LONGEST_BACKOFF_S)
        self._connect_at = time.monotonic() + self._backoff_s
        try:
            self._connection = connect(self._settings, f"leafwatch-{self._node_id}", self._events.put, will)
        except DeviceError as error:
            self._is_away = isinstance(error, BrokerAwayError)
            self._report(error.reason)
            return
        log.info("Connected to the broker at %s:%s", *self._settings.address)
        self._is_away = False
        if not self._store.unsent(OUTBOX, 1):  # or only a delivery shows that it works
            self.problem = None
        self._refused = {
            key: at for key, at in self._refused.items() if self._setbacks[key] >= SETBACKS_TO_HOLD_BACK
        }
        self._extras.connected(self.listeners)
        self.announce()

    def _send_due(self, connection: Connection) -> float:
        """Returns how long nothing more will be due."""
        now = time.monotonic()
        if any(now - sent_at > ANSWER_TIMEOUT_S for _, sent_at in self._in_flight.values()):
            self._handle(Ended())
            return 0
        self._refused = {key: retry_at for key, retry_at in self._refused.items() if retry_at > now}
        skip = [*self._refused, *(record.id for record, _ in self._in_flight.values())]
        interval_s = 1 / self._settings.backlog_per_s
        for record in self._store.unsent(OUTBOX, connection.limits.in_flight - len(self._in_flight), skip):
            if self._paced_until > now:
                return self._paced_until - now
            self._paced_until = max(self._paced_until, now - BURST * interval_s) + interval_s
            topic = record_topic(self._node_id, record)
            sheds_photo = self._setbacks[record.id] >= SETBACKS_TO_SHED_PHOTO
            sheds_photo |= not connection.limits.fits(topic, record.payload)
            payload = _without_photo(record) if sheds_photo else record.payload
            self._in_flight[connection.send(topic, payload)] = record, now
        if not self._in_flight:
            with self._retained_lock:
                self._extras.send(connection)
        return ANSWER_TIMEOUT_S

    def _handle(self, event: Event | None) -> None:
        match event:
            case Answered(mid, refusal) if mid in self._in_flight:
                record, _ = self._in_flight.pop(mid)
                if refusal:
                    self._setbacks[record.id] = SETBACKS_TO_SHED_PHOTO
                    self._hold_back(record, refusal)
                else:
                    self._delivered(record)
            case Answered(mid, refusal):
                with self._retained_lock:
                    self._extras.answered(mid, refusal)
            case Received(topic) if topic in self.listeners:
                self.listeners[topic](event)
            case Ended() if connection := self._connection:
                self._connection = None
                unanswered = [record for record, _ in self._in_flight.values()]
                self._in_flight.clear()
                with self._retained_lock:
                    self._extras.ended()
                connection.close()
                self._report(_loss(connection.end_reason))
                self._suspect(unanswered[:1])

    def _suspect(self, records: list[Record]) -> None:
        """Some brokers hang up on a message that they will not take. It must not block the outbox."""
        for record in records:
            self._setbacks[record.id] += 1
            if self._setbacks[record.id] >= SETBACKS_TO_HOLD_BACK:
                self._hold_back(record, None)

    def _delivered(self, record: Record) -> None:
        self._backoff_s = 0
        del self._setbacks[record.id]
        if not self._refused:
            self.problem = None
        self._store.mark_sent(OUTBOX, record.id)
        # Other marks ride with the next commit: losing them costs only a repeat under the same id.
        self._unsaved_marks += 1
        if record.is_urgent or self._unsaved_marks >= 200:
            self._unsaved_marks = 0
            self._store.commit()

    def _hold_back(self, record: Record, refusal: str | None) -> None:
        """Without a `refusal`, the broker has hung up on it."""
        # One refused alert, too large perhaps, must not hold up the next.
        key = record.id if record.is_urgent else record.series
        self._refused[key] = time.monotonic() + RETRY_REFUSED_S
        topic = record_topic(self._node_id, record)
        self._report(Reason(_REFUSALS.get(refusal, "topic-refused"), topic=topic, answer=refusal))

    def _report(self, cause: Reason) -> None:
        problem = Reason("messages-wait", cause=cause)
        if problem != self.problem:
            log.warning("%s", problem)
        self.problem = problem


def _loss(answer: str | None) -> Reason:
    if answer == "Session taken over":
        return Reason("broker-has-twin")
    return Reason("broker-ended", answer=answer) if answer else Reason("broker-lost")


def _without_photo(record: Record) -> str:
    """An alert matters more than the photo that may have made it too large for the broker."""
    fields = record.fields
    return json.dumps(fields) if fields.get("evidence", {}).pop("jpeg_base64", None) else record.payload
