"""A push service as a sink. Each has its own outbox and thread, so that none waits for another."""

import threading
import time
from base64 import b64decode
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import timedelta

from leafwatch.base.job import Check
from leafwatch.records.alert import Alert
from leafwatch.records.fault import fault_key, part_title
from leafwatch.records.notice import Notice, waits_for_notice
from leafwatch.records.record import Record
from leafwatch.records.status import Status
from leafwatch.sinks.push.message import Push, PushError
from leafwatch.sinks.push.service import PushService, send_test_push
from leafwatch.sinks.push.settings import NotifySettings
from leafwatch.sinks.sink import OUTAGE_PATIENCE, Sink, SinkContext

SHORTEST_RETRY_S = 2
LONGEST_RETRY_S = 120
IDLE_S = 600  # also between tries of a failed service for which nothing waits
BATCH = 10
LATE = timedelta(hours=1)
LONGEST_TURN_S = 5

_sending = threading.Lock()


class PushSink(Sink):
    longest_step_s = 900.0  # a batch in which every message takes all of its time

    def __init__(self, name: str, settings: NotifySettings, context: SinkContext) -> None:
        self.name = self.outbox = f"push/{name}"
        self.faults = (self.name,)
        self._title = f"The push service {name}"
        self._settings = settings
        self._context = context
        self._status: Status | None = None
        self._service: PushService | None = None
        self._is_url_checked = False
        self._error: PushError | None = None
        self._has_failed = False  # and no message has got through since, in this run or the last
        self._tried: set[str] = set()
        self._reached: dict[str | None, frozenset[str]] = {}  # by the id of a message that some refused
        self._retry_s = 0.0
        self._retry_at = 0.0

    def takes(self, record: Record) -> bool:
        if record.kind != "alert":
            return record.kind == "notice"
        return record.subject != self.name and not waits_for_notice(Alert.model_validate_json(record.payload))

    def show(self, status: Status) -> None:
        if self._status is None:
            self._has_failed = self.name in status.faults
        self._status = status

    def step(self) -> float:
        waiting = self._waiting()
        if time.monotonic() >= self._retry_at or not self._tried.issuperset(waiting):
            self._deliver(waiting, lambda: False)
            self._retry_s = (
                min(max(SHORTEST_RETRY_S, 2 * self._retry_s), LONGEST_RETRY_S) if self._error else 0
            )
            self._retry_at = time.monotonic() + (self._retry_s if waiting else IDLE_S)
        self._report()
        return max(0, self._retry_at - time.monotonic())

    def run_once(self, is_stopping: Callable[[], bool]) -> None:
        self._is_url_checked = True  # not worth the battery
        while not is_stopping():
            waiting = self._waiting()
            self._deliver(waiting, is_stopping)
            if self._error and self._error.failure == "unreachable" and self._context.awaits_network():
                time.sleep(SHORTEST_RETRY_S)
            elif self._error or not waiting:
                break
        self._report()

    def check(self) -> Iterator[Check]:
        try:
            send_test_push(self._settings, self._context.layout.node_id)
            yield Check(self.name, "ok", "It took a test message; see that it has arrived.")
        except PushError as error:
            yield Check(self.name, "fault", str(error))

    def close(self) -> None:
        if self._service:
            self._service.close()

    def _waiting(self) -> dict[str, Push]:
        """By id. What has expired leaves the outbox unsent."""
        store = self._context.store
        while True:
            pushes = {record.id: self._as_push(record) for record in store.unsent(self.outbox, BATCH)}
            if not (expired := [record_id for record_id, push in pushes.items() if push is None]):
                return {record_id: push for record_id, push in pushes.items() if push}
            for record_id in expired:
                store.mark_sent(self.outbox, record_id)

    def _deliver(self, waiting: dict[str, Push], is_stopping: Callable[[], bool]) -> None:
        pushes: dict[str | None, Push | None] = dict(waiting.items())
        if not waiting and self._has_failed:
            pushes[None] = self._back_again()
        elif not waiting and not self._is_url_checked:
            pushes[None] = None
        self._tried, self._is_url_checked = set(waiting), True
        self._reached = {each: self._reached.get(each, frozenset()) for each in pushes}
        error = None
        with _turn(LONGEST_TURN_S if pushes else 0), closing(service := PushService(self._settings)):
            self._service = service
            for record_id, push in pushes.items():
                try:
                    service.send(push and push._replace(reached=self._reached[record_id]))
                except PushError as failed:
                    error = failed
                    self._reached[record_id] |= failed.reached
                else:
                    del self._reached[record_id]
                    self._mark_sent(record_id)
                # One message that is refused must not hold up the next.
                if is_stopping() or (error and error.failure != "refused"):
                    break
        self._error, self._has_failed = error, error is not None

    def _mark_sent(self, record_id: str | None) -> None:
        if record_id:
            self._context.store.mark_sent(self.outbox, record_id)
            self._context.store.commit()

    def _report(self) -> None:
        error = self._error
        patience = timedelta() if error and error.failure == "invalid" else OUTAGE_PATIENCE
        self._context.report(self.name, f"{self._title} {error.problem}." if error else None, patience)

    def _back_again(self) -> Push:
        """Only a message that gets through can end the fault, and those that waited have expired."""
        body = "Messages could not be sent here for a while. Look at the node's page for any that you missed."
        return Push(f"{self._context.layout.node_id}: Push works again", body, "success")

    def _as_push(self, record: Record) -> Push | None:
        """None if it has expired."""
        assert self._status
        message: Notice | Alert
        if record.kind == "notice":
            message = Notice.model_validate_json(record.payload)
            push = Push(message.title, message.message, "warning" if message.urgent else "info")
            push, stands = push._replace(jpeg=self._photo(message)), False
        else:
            message = Alert.model_validate_json(record.payload)
            push, stands = _fault_push(message), _stands(message, self._status)
        # A clock that has been set since then has jumped by an unknown time.
        knows_age = message.time_trusted or not self._status.time_trusted
        now = self._context.now()
        if knows_age and now > message.valid_until and not stands:
            return None
        if (hours := (now - message.time) // LATE) > 0:
            age = f"{hours} h ago" if knows_age else "before the node's clock was set, and may be old"
            push = push._replace(body=f"{push.body}\n\nThis was written {age}.")
        return push._replace(title=f"{message.node}: {push.title}")

    def _photo(self, notice: Notice) -> bytes | None:
        """That of the first alert among its topics that has one."""
        for record in filter(None, map(self._context.store.record, notice.topics)):
            if jpeg := record.fields.get("evidence", {}).get("jpeg_base64"):
                return b64decode(jpeg)
        return None


@contextmanager
def _turn(patience_s: float) -> Iterator[None]:
    """Each process with Apprise takes 40 MB, so services send one after another, unless one is slow."""
    has_turn = _sending.acquire(timeout=patience_s)
    try:
        yield
    finally:
        if has_turn:
            _sending.release()


def _fault_push(alert: Alert) -> Push:
    title = part_title(fault_key(alert.subject, alert.block), alert.block)
    return Push(title, alert.message, "success" if alert.level == "none" else "warning")


def _stands(alert: Alert, status: Status) -> bool:
    """A fault is news for as long as it lasts."""
    fault = status.faults.get(fault_key(alert.subject, alert.block))
    return fault is not None and alert.level != "none" and alert.time >= fault.since
