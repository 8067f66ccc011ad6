"""Turns a part's repeated failures into one alert when they last, and one more when they end."""

from datetime import datetime, timedelta

from leafwatch.records.alert import Alert, Level, record_id
from leafwatch.records.fault import Fault

VALID_FOR = timedelta(days=1)
# A part that fails every other poll is one fault, not a stream of them.
STEADY_FOR = timedelta(minutes=30)


class Faults:
    def __init__(self, node_id: str, open_faults: dict[str, Fault]) -> None:
        self._node_id = node_id
        self.open = open_faults

    def failed(self, part: str, now: datetime, message: str, patience: timedelta) -> Alert | None:
        old = self.open.get(part) or Fault(since=now, last_seen=now, message=message)
        since = old.since if old.alerted else min(old.since, now)  # the clock may have gone back
        has_lasted = old.alerted or now - since >= patience
        fault = self.open[part] = Fault(since=since, last_seen=now, message=message, alerted=has_lasted)
        return self._alert(part, fault, now, "moderate", message) if has_lasted and not old.alerted else None

    def worked(self, part: str, now: datetime) -> Alert | None:
        fault = self.open.get(part)
        if fault is None or (fault.alerted and abs(now - fault.last_seen) < STEADY_FOR):
            return None
        del self.open[part]
        ended = f"The fault in {part} has ended."
        return self._alert(part, fault, now, "none", ended) if fault.alerted else None

    def _alert(self, part: str, fault: Fault, now: datetime, level: Level, message: str) -> Alert:
        return Alert(
            id=record_id(self._node_id, part, fault.since, "fault", level),
            time=now,
            node=self._node_id,
            kind="fault",
            subject=part,
            level=level,
            message=message,
            evidence={"since": fault.since.isoformat(timespec="seconds")},
            valid_until=now + VALID_FOR,
        )
