"""A push service as a sink. Each has its own outbox and thread, so that none waits for another."""

import threading
import time
from base64 import b64decode
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from functools import partial

from pydantic import TypeAdapter

from leafwatch.base.errors import DeviceError
from leafwatch.base.job import Check
from leafwatch.base.reason import Reason
from leafwatch.base.state import StateKey
from leafwatch.isolation.process import IsolatedProcess
from leafwatch.records.alert import Alert
from leafwatch.records.fault import fault_key, part_name
from leafwatch.records.hour import hour_start
from leafwatch.records.notice import Notice, waits_for_notice
from leafwatch.records.record import Record
from leafwatch.records.status import Status
from leafwatch.sinks.push import through_apprise
from leafwatch.sinks.push.settings import NotifySettings
from leafwatch.sinks.push.through_apprise import Kind, Push, PushError
from leafwatch.sinks.sink import OUTAGE_PATIENCE, Sink, SinkContext
from leafwatch.text.wording import Wording

SHORTEST_RETRY_S = 2
LONGEST_RETRY_S = 120
IDLE_S = 600  # also between tries of a failed service for which nothing waits
BATCH = 10
LATE = timedelta(hours=1)
LONGEST_TURN_S = 5

# By the id of a message that has arrived in part: see `Push.reached`.
_REACHED = StateKey[dict[str, frozenset[str]]]("reached/{}", TypeAdapter(dict[str, frozenset[str]]), dict)

_sending = threading.Lock()
SEND_WITHIN_S = 300


class PushService:
    """Runs Apprise in a process that lasts as long as there is something to send. Any thread may `close` it.

    So its memory is given back, a service that hangs can be ended, and its log stays out of ours.
    """

    def __init__(self, name: str, settings: NotifySettings) -> None:
        self._name = name
        self._url = settings.url
        self._process = IsolatedProcess()

    def send(self, push: Push | None) -> None:
        """Without `push`, it only checks the URL. Raises PushError."""
        work = partial(through_apprise.send, self._name, self._url.get_secret_value(), push)
        try:
            self._process.call(work, SEND_WITHIN_S, "pushing")
        except DeviceError:
            raise PushError(Reason("push-silent", service=self._name), "unanswered") from None

    def close(self) -> None:
        self._process.close()


def send_test_push(settings: NotifySettings, node_id: str, words: Wording | None = None) -> None:
    """Sends at once, and stores nothing. Raises PushError, which never quotes the URL."""
    say = (words or Wording()).say
    push = Push(f"{node_id}: {say(part_name('test'))}", say(Reason("test-message", node=node_id)))
    with closing(PushService(settings.name or settings.default_name, settings)) as service:
        service.send(push)


class PushSink(Sink):
    longest_step_s = (BATCH + 1.0) * SEND_WITHIN_S
    reaches_people = True

    def __init__(self, name: str, settings: NotifySettings, context: SinkContext) -> None:
        super().__init__(name, context)
        self._settings = settings
        self._status: Status | None = None
        self._service: PushService | None = None
        self._is_url_checked = False
        self._error: PushError | None = None
        self._has_failed = False  # and no message has got through since, in this run or the last
        self._tried: set[str] = set()
        self._retry_s = 0.0
        self._retry_at = 0.0

    def takes(self, record: Record) -> bool:
        if record.kind != "alert":
            return record.kind == "notice"
        return record.subject != self.name and not waits_for_notice(Alert.model_validate_json(record.payload))

    def show(self, status: Status) -> None:
        old, self._status = self._status, status
        if old is None:
            self._has_failed = self.name in status.faults
        elif status.time_trusted != old.time_trusted or hour_start(status.time) != hour_start(old.time):
            self.wake()  # a message may have waited for the clock, or for the quiet hours to end

    def step(self) -> float:
        waiting = self._waiting()
        if time.monotonic() >= self._retry_at or not self._tried.issuperset(waiting):
            self._deliver(waiting, lambda: False)
            self._retry_s = (
                min(max(SHORTEST_RETRY_S, 2 * self._retry_s), LONGEST_RETRY_S) if self._error else 0
            )
            # Each try of a service that does not answer may put another copy on the phone.
            is_unanswered = self._error is not None and self._error.failure == "unanswered"
            self._retry_at = time.monotonic() + (self._retry_s if waiting and not is_unanswered else IDLE_S)
        self._report()
        return max(0, self._retry_at - time.monotonic())

    def run_once(self, is_stopping: Callable[[], bool]) -> None:
        self._is_url_checked = True  # not worth the battery
        while not is_stopping():
            waiting = self._waiting()
            self._deliver(waiting, is_stopping)
            if self._error and self._error.failure == "unreachable" and self.context.awaits_network():
                time.sleep(SHORTEST_RETRY_S)
            elif self._error or not waiting:
                break
        self._report()

    def check(self) -> Iterator[Check]:
        try:
            send_test_push(self._settings, self.context.layout.node_id, self.context.words)
            yield Check(self.name, "ok", "It took a test message; see that it has arrived.")
        except PushError as error:
            yield Check(self.name, "fault", error.reason)

    def close(self) -> None:
        if self._service:
            self._service.close()

    def _waiting(self) -> dict[str, Push]:
        """By id. An alert that has expired leaves the outbox unsent; a notice is for the node to withdraw."""
        store = self.context.store
        pushes: dict[str, Push] = {}
        passed_over: list[str] = []
        while records := store.unsent(self.outbox, BATCH - len(pushes), [*pushes, *passed_over]):
            for record in records:
                message = (Notice if record.kind == "notice" else Alert).model_validate_json(record.payload)
                if not self.context.may_disturb(message):
                    passed_over.append(record.id)
                elif push := self._as_push(message):
                    pushes[record.id] = push
                elif record.kind == "notice":
                    passed_over.append(record.id)
                else:
                    store.mark_sent(self.outbox, record.id)
        return pushes

    def _deliver(self, waiting: dict[str, Push], is_stopping: Callable[[], bool]) -> None:
        pushes: dict[str, Push | None] = dict(waiting)
        if not waiting and self._has_failed and self.context.may_disturb(None):
            pushes[""] = self._back_again()
        elif not waiting and not self._is_url_checked:
            pushes[""] = None
        self._tried, self._is_url_checked = set(waiting), True
        store, error = self.context.store, None
        before = store.get(_REACHED.of(self.name))
        reached = {each: before[each] for each in pushes if each in before}
        self._service = service = PushService(self.name.removeprefix("push/"), self._settings)
        with _turn(LONGEST_TURN_S if pushes else 0), closing(service):
            for record_id, push in pushes.items():
                arrived = reached.pop(record_id, frozenset())
                try:
                    service.send(push and push._replace(reached=arrived))
                except PushError as failed:
                    error = failed
                    if arrived := arrived | failed.reached:
                        reached[record_id] = arrived
                else:
                    self._mark_sent(record_id)
                # One message that is refused must not hold up the next.
                if is_stopping() or (error and error.failure != "refused"):
                    break
        if reached != before:
            store.put(_REACHED.of(self.name), reached)
            store.commit()
        if pushes:  # otherwise nothing was learnt, as in the quiet hours
            self._error, self._has_failed = error, error is not None

    def _mark_sent(self, record_id: str) -> None:
        if record_id:
            self.context.store.mark_sent(self.outbox, record_id)
            self.context.store.commit()

    def _report(self) -> None:
        error = self._error
        patience = timedelta() if error and error.failure == "invalid" else OUTAGE_PATIENCE
        self.context.report(self.name, error.reason if error else None, patience)

    def _back_again(self) -> Push:
        """Only a message that gets through can end the fault, and those that waited have expired."""
        say = self.context.words.say
        title = f"{self.context.layout.node_id}: {say(Reason('push-back-title'))}"
        return Push(title, say(Reason("push-back")), "success")

    def _as_push(self, message: Notice | Alert) -> Push | None:
        """None if the message is not to be sent now."""
        assert self._status
        context, now, is_trusted = self.context, self.context.now(), self._status.time_trusted
        remarks = []
        if isinstance(message, Notice):
            if not context.is_current(message):
                return None
            kind: Kind = "warning" if message.urgent else "info"
            title, jpeg = message.title, self._photo(message)
            remarks += [] if message.time_trusted else [Reason("written-without-date")]
        else:
            kind, jpeg = "success" if message.level == "none" else "warning", None
            title = context.words.say(part_name(fault_key(message.subject, message.block), message.block))
        # A clock that has been set since then has jumped by an unknown time.
        knows_age = message.time_trusted or not is_trusted
        is_expired = knows_age and now > message.valid_until
        if isinstance(message, Alert) and is_expired and not _stands(message, self._status):
            return None
        if (hours := (now - message.time) // LATE) > 0:
            remarks.append(
                Reason("written-ago", age_h=hours) if knows_age else Reason("written-before-clock")
            )
        body = "\n\n".join(filter(None, [message.message, context.words.say(remarks)]))
        return Push(f"{message.node}: {title}", body, kind, jpeg)

    def _photo(self, notice: Notice) -> bytes | None:
        """That of the first alert among its topics that has one."""
        for record in filter(None, map(self.context.store.record, notice.topics)):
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


def _stands(alert: Alert, status: Status) -> bool:
    """A fault is news for as long as it lasts."""
    fault = status.faults.get(fault_key(alert.subject, alert.block))
    return fault is not None and alert.level != "none" and alert.time >= fault.since
