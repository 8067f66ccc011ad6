"""Asks whether a person should be told something, when the advice, the alerts or the hour change."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice

from pydantic import TypeAdapter

from leafwatch.base.job import Job
from leafwatch.base.state import StateKey
from leafwatch.base.times import DAY, EPOCH, next_local_hour
from leafwatch.node.hourly import HourJob
from leafwatch.node.services import Services
from leafwatch.node.suspicions import SUSPICIONS
from leafwatch.notices.schedule import due_notice
from leafwatch.records.alert import Alert
from leafwatch.records.hour import HOUR, hour_start
from leafwatch.records.notice import Notice
from leafwatch.records.record import Record
from leafwatch.records.status import Status

# More alerts than a week brings on a node with many blocks, and more notices than a season does.
RECENT_ALERTS, RECENT_NOTICES = 500, 300
WAIT_FOR_BLOCKS = timedelta(minutes=5)
LOOK_AGAIN_S = 5

# When the morning's notice last had its chance, by a clock that was set.
_LAST_CHANCE = StateKey[datetime | None]("notice-chance", TypeAdapter(datetime | None), lambda: None)
_UNTOLD = StateKey[list[str]]("notices-untold", TypeAdapter(list[str]), list)


def is_quiet(node: Services) -> bool:
    """Whether it is surely the quiet hours. A camera alone on a timer may have no other round in the day."""
    config = node.config
    if not node.timeline.is_trusted or (node.on_timer and not config.sensors):
        return False
    return node.timeline.now().astimezone(config.zone).hour not in config.notices.waking_hours


def may_disturb(node: Services, message: Notice | Alert | None) -> bool:
    """Whether a person may be sent this now. None stands for a sink's own news."""
    settings = node.config.notices
    if isinstance(message, Notice):
        is_wanted = settings.wake_for_condensation and message.urgent and "climate" in message.actions
    else:
        is_wanted = settings.wake_for_faults or (message is not None and message.subject == "test")
    return is_wanted or not is_quiet(node)


class NoticeJob(Job):
    name = "notices"

    def __init__(self, node: Services, hours: HourJob | None) -> None:
        self._node = node
        self._hours = hours
        self._waiting_since_s: float | None = None
        self._seen: object = None
        if node.store.get(_LAST_CHANCE) is None:
            first = EPOCH if node.on_timer else node.timeline.now()
            node.store.put(_LAST_CHANCE, node.timeline.last_stamp or first)
        self._withdraw_outlived()  # before a broker takes them as history
        node.status.listen(self._wake_on_change)

    def step(self) -> float:
        node, timeline = self._node, self._node.timeline
        with node.store.lock:
            status, now, is_trusted = node.status.current, timeline.now(), timeline.is_trusted
            if timeline.is_awaited or self._waits_for_blocks():
                return LOOK_AGAIN_S
        self._withdraw_outlived()
        notice = self._due(status, now, is_trusted)
        if is_trusted and (
            node.on_timer or now.astimezone(node.config.zone).hour in node.config.notices.morning
        ):
            node.store.put(_LAST_CHANCE, now)
        if notice and notice.valid_until > now:
            notice_id = notice.id
            while node.store.has(notice_id):  # that one was withdrawn, or came from a wrong clock
                notice_id += "/again"
            marked = notice.model_copy(update={"id": notice_id, "time_trusted": is_trusted})
            node.journal.save([Record(notice_id, "notice", "", marked.model_dump_json())])
        return (hour_start(now, node.config.zone) + HOUR - now).total_seconds()

    def _waits_for_blocks(self) -> bool:
        """There is one message a morning, so it should hold what the last hour has brought to every block."""
        steady_s = self._node.clock.steady_s()
        if self._hours is None or self._hours.is_up_to_date():
            self._waiting_since_s = None
            return False
        if self._waiting_since_s is None:
            self._waiting_since_s = steady_s
        return steady_s - self._waiting_since_s < WAIT_FOR_BLOCKS.total_seconds()

    def _due(self, status: Status, now: datetime, is_trusted: bool) -> Notice | None:
        config, assessments = self._node.config, [block.assessment for block in status.blocks]
        alerts, told = list(self._alerts())[::-1], list(self._told(is_trusted))
        missed_morning = self._missed_morning(now, is_trusted)
        suspicions = self._node.store.get(SUSPICIONS)
        return due_notice(
            config.node.id,
            config.words,
            now,
            assessments,
            alerts,
            told,
            config.notices,
            missed_morning,
            suspicions,
        )

    def _alerts(self) -> Iterator[Alert]:
        """The newest first. One that was raised before the clock was set does not age by that jump."""
        jump = self._node.timeline.now_and_steps()[1]
        for record in islice(self._node.store.newest_first("alert"), RECENT_ALERTS):
            alert = Alert.model_validate_json(record.payload)
            moved = {"time": alert.time + jump, "valid_until": alert.valid_until + jump}
            yield alert if alert.time_trusted else alert.model_copy(update=moved)

    def _told(self, is_trusted: bool) -> Iterator[Notice]:
        """The notices that a service has taken, or still may."""
        untold = self._node.store.get(_UNTOLD)
        for notice in self._recent_notices():
            if notice.id not in untold:
                # Like an urgent notice, one from a wrong clock does not use up the morning.
                is_misdated = is_trusted and not notice.time_trusted
                yield notice.model_copy(update={"urgent": True}) if is_misdated else notice

    def _withdraw_outlived(self) -> None:
        """What a notice asked is told afresh, if it still holds and the notice has reached nobody."""
        node, store = self._node, self._node.store
        to_people = [sink for sink in node.journal.sinks if sink.reaches_people]
        with store.lock:
            waiting = [store.unsent_ids(sink.outbox, "notice") for sink in to_people or node.journal.sinks]
            for record in filter(None, map(store.record, set().union(*waiting))):
                if not node.timeline.has_outlived(Notice.model_validate_json(record.payload)):
                    continue
                is_untold = all(record.id in ids for ids in waiting)
                if is_untold and record.id not in (untold := store.get(_UNTOLD)):
                    recent = {each.id for each in store.records("notice", RECENT_NOTICES)}
                    store.put(_UNTOLD, sorted(recent.intersection([*untold, record.id])))
                for sink in to_people:
                    store.mark_sent(sink.outbox, record.id)

    def _recent_notices(self) -> Iterator[Notice]:
        records = self._node.store.records("notice", RECENT_NOTICES)
        return (Notice.model_validate_json(each.payload) for each in records)

    def _missed_morning(self, now: datetime, is_trusted: bool) -> bool:
        """Whether the node was off through the last morning, or did not know that it was morning."""
        node = self._node
        if not is_trusted:
            return node.on_timer  # its clock stands still between rounds, and might never reach a morning
        morning = next_local_hour(now, node.config.notices.morning.start, node.config.zone) - DAY
        return not is_quiet(node) and (node.store.get(_LAST_CHANCE) or EPOCH) < morning

    def _wake_on_change(self, status: Status) -> None:
        seen = [status.recent_alerts, status.time_trusted, *((b.hour, b.assessment) for b in status.blocks)]
        if seen != self._seen:
            self._seen = seen
            self.wake()
