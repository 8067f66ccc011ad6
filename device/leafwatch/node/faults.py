"""The node's one list of faults. A fault that lasts raises one alert, and its end one more."""

import logging
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from pydantic import TypeAdapter

from leafwatch.base.reason import Reason
from leafwatch.base.state import StateKey
from leafwatch.node.journal import Journal, StatusBoard
from leafwatch.node.timeline import NodeTime
from leafwatch.records.alert import Alert, Level, record_id
from leafwatch.records.fault import Fault, fault_key, part_name
from leafwatch.store.store import Store

VALID_FOR = timedelta(days=1)
# A part that fails every other poll is one fault, not a stream of them.
STEADY_FOR = timedelta(minutes=30)

log = logging.getLogger(__name__)


class _Tracked(Fault):
    is_mended: bool = False  # it has left the status, but has not worked for long enough to be called ended


_FAULTS = StateKey[dict[str, _Tracked]]("faults", TypeAdapter(dict[str, _Tracked]), dict)


class FaultList:
    """Safe to share between threads."""

    def __init__(
        self, node_id: str, store: Store, timeline: NodeTime, journal: Journal, status: StatusBoard
    ) -> None:
        self.is_stopping = False
        self._node_id = node_id
        self._store = store
        self._timeline = timeline
        self._journal = journal
        self._status = status
        self._tracked = store.get(_FAULTS)
        self._clock_steps = timeline.now_and_steps()[1]
        self._of_blocks: dict[str | None, dict[str, Fault]] = {}

    def keep_only(self, owned: Collection[str]) -> None:
        """The fault of a part that has left the configuration would otherwise never end."""
        with self._store.lock:
            for key in self._tracked.keys() - set(owned):
                self._end(key)
            self._keep()

    def report(
        self,
        part: str,
        problem: Reason | None,
        patience: timedelta | None = timedelta(),
        *,
        block: str | None = None,
        since: datetime | None = None,
        steady_for: timedelta = STEADY_FOR,
    ) -> None:
        """See `Report`; with `patience` None there is never an alert. `since` dates a new fault back."""
        with self._store.lock:
            if self.is_stopping:  # a call that the stop cut short is no fault
                return
            key, now = fault_key(part, block), self._now()
            old = self._tracked.get(key)
            if problem:
                new = _Tracked(since=since or now, last_seen=now, reason=problem, block=block)
                self._fail(key, new, patience)
            elif old:
                if not old.alerted or abs(now - old.last_seen) >= steady_for:
                    self._end(key)
                elif not old.is_mended:
                    self._tracked[key] = old.model_copy(update={"is_mended": True})
                    self._keep()

    def follow(self, block: str | None, faults: Mapping[str, Fault]) -> None:
        """The faults that a block finds in its hours. Their alerts come with the hours too."""
        with self._store.lock:
            self._of_blocks[block] = {
                fault_key(part, block): fault.model_copy(update={"block": block, "alerted": True})
                for part, fault in faults.items()
            }
            self._keep()

    def _now(self) -> datetime:
        """A jump of the clock is no time that a fault has lasted."""
        now, steps = self._timeline.now_and_steps()
        jump, self._clock_steps = steps - self._clock_steps, steps
        for key, fault in self._tracked.items() if jump else ():
            if not fault.alerted:
                self._tracked[key] = fault.model_copy(update={"since": fault.since + jump})
        return now.replace(microsecond=0)

    def _fail(self, key: str, fault: _Tracked, patience: timedelta | None) -> None:
        old = self._tracked.get(key)
        # The clock may have gone back.
        since = fault.since if old is None else old.since if old.alerted else min(old.since, fault.since)
        was_alerted = old is not None and old.alerted
        has_lasted = patience is not None and fault.last_seen - since >= patience
        fault = fault.model_copy(update={"since": since, "alerted": was_alerted or has_lasted})
        self._tracked[key] = fault
        if old is None and not has_lasted and patience is not None:
            log.warning("%s", fault.reason)
        self._keep(
            self._alert(key, fault, "moderate", fault.reason) if has_lasted and not was_alerted else None
        )

    def _end(self, key: str) -> None:
        fault = self._tracked.pop(key)
        ended = Reason("fault-ended", part=part_name(key, fault.block))
        self._keep(self._alert(key, fault, "none", ended) if fault.alerted else None)

    def _keep(self, alert: Alert | None = None) -> None:
        self._store.put(_FAULTS, self._tracked)
        if alert:
            self._journal.save(alerts=[alert])
        faults: dict[str, Fault] = {key: each for key, each in self._tracked.items() if not each.is_mended}
        for of_block in self._of_blocks.values():
            faults |= of_block
        if faults != (old := self._status.current.faults):
            self._status.update(faults=faults)
            if faults.keys() != old.keys():
                self._journal.save()  # for `leafwatch status`

    def _alert(self, key: str, fault: Fault, level: Level, reason: Reason) -> Alert:
        now, part = self._timeline.now(), key.removesuffix(f"/{fault.block}") if fault.block else key
        return Alert(
            id=record_id(self._node_id, part, fault.since, "fault", level),
            time=now,
            node=self._node_id,
            kind="fault",
            subject=part,
            level=level,
            reasons=[reason],
            evidence={"since": fault.since.isoformat(timespec="seconds")},
            valid_until=now + VALID_FOR,
        ).in_block(fault.block)
