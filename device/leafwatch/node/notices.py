"""Asks whether a person should be told something, when the advice, the alerts or the hour change."""

from datetime import datetime, timedelta
from itertools import islice

from leafwatch.agronomy.local_time import DAY, next_local_hour
from leafwatch.agronomy.notices import MORNING, WAKING_HOURS, due_notice
from leafwatch.base.job import Job
from leafwatch.node.services import Services
from leafwatch.records.alert import Alert
from leafwatch.records.hour import HOUR, hour_start
from leafwatch.records.notice import Notice
from leafwatch.records.record import Record
from leafwatch.records.status import Status

# More than a week brings, on a node with many blocks.
RECENT_ALERTS, RECENT_NOTICES = 500, 100
WAIT_FOR_BLOCKS = timedelta(minutes=5)


class NoticeJob(Job):
    name = "notices"

    def __init__(self, node: Services) -> None:
        self._node = node
        self._advised = [block.name for block in node.config.all_blocks if block.site.diseases]
        self._started = node.timeline.now()
        self._seen: object = None
        node.status.listen(self._wake_on_change)

    def step(self) -> float:
        node = self._node
        with node.store.lock:
            status, now = node.status.current, node.timeline.now()
        this_hour = hour_start(now, node.config.zone)
        # There is one message a morning, so it should hold what the last hour has brought to every block.
        if self._blocks_lag(status, this_hour) and abs(now - max(this_hour, self._started)) < WAIT_FOR_BLOCKS:
            return WAIT_FOR_BLOCKS.total_seconds()
        if notice := self._due(status, now):
            marked = notice.model_copy(update={"time_trusted": node.timeline.is_trusted})
            node.journal.save([Record(notice.id, "notice", "", marked.model_dump_json())])
        return (this_hour + HOUR - now).total_seconds()

    def _due(self, status: Status, now: datetime) -> Notice | None:
        store, site = self._node.store, self._node.config.sites[0]
        records = islice(store.newest_first("alert"), RECENT_ALERTS)
        alerts = [Alert.model_validate_json(each.payload) for each in records]
        told = [Notice.model_validate_json(each.payload) for each in store.records("notice", RECENT_NOTICES)]
        advice = [each for block in status.blocks for each in block.advice.values()]
        return due_notice(
            site.node_id, site.words, now, advice, alerts[::-1], told, self._missed_morning(now)
        )

    def _missed_morning(self, now: datetime) -> bool:
        """As after a power cut. A timer may never wake the node in the morning, or have no clock to tell."""
        node, last_round = self._node, self._node.timeline.last_stamp
        morning = next_local_hour(now, MORNING.start, node.config.zone) - DAY
        if node.on_timer:
            return last_round is None or last_round < morning or not node.timeline.is_trusted
        was_off = (
            last_round is not None and last_round < morning and self._started >= morning + len(MORNING) * HOUR
        )
        return was_off and now.astimezone(node.config.zone).hour in WAKING_HOURS

    def _blocks_lag(self, status: Status, this_hour: datetime) -> bool:
        hours = (status.block(name).hour for name in self._advised)
        return any(hour is None or hour.start < this_hour - HOUR for hour in hours)

    def _wake_on_change(self, status: Status) -> None:
        seen = [status.recent_alerts, *((block.hour, block.advice) for block in status.blocks)]
        if seen != self._seen:
            self._seen = seen
            self.wake()
