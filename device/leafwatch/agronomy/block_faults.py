"""A block's own faults, as a function of its hours, with an alert when each begins and when it ends."""

from datetime import datetime

from leafwatch.agronomy.infection.machine import HIGH_VALID_FOR
from leafwatch.agronomy.sensor_checks import Doubt
from leafwatch.agronomy.site import Site
from leafwatch.base.reason import Reason
from leafwatch.base.times import DAY
from leafwatch.records.alert import Alert, Level
from leafwatch.records.fault import Fault
from leafwatch.records.notice import GAP_FAULT, GAUGE_FAULT, PLATE_FAULT

_VALID_FOR = {PLATE_FAULT: 7 * DAY, GAUGE_FAULT: 7 * DAY, GAP_FAULT: HIGH_VALID_FOR}
SUBJECTS = tuple(_VALID_FOR)
_ENDED = {
    PLATE_FAULT: Reason("plate-trusted-again"),
    GAUGE_FAULT: Reason("gauge-counts-again"),
    GAP_FAULT: Reason("gap-past"),
}


class BlockFaults:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._doubts: dict[str, Doubt | None] = dict.fromkeys(_ENDED)
        self._announced: set[tuple[str, datetime]] = set()

    def follow(self, subject: str, doubt: Doubt | None, time: datetime) -> list[Alert]:
        before = self._doubts[subject]
        if doubt is before:
            return []
        self._doubts[subject] = doubt
        if doubt:
            # A lasting doubt comes back after a passing one has taken its place.
            if (doubt.fault, doubt.since) in self._announced:
                return []
            self._announced.add((doubt.fault, doubt.since))
            return [self._alert(subject, doubt, time, "low" if doubt.is_slight else "moderate", doubt.reason)]
        return [self._alert(subject, before, time, "none", _ENDED[subject])] if before else []

    def standing(self, time: datetime) -> dict[str, Fault]:
        return {
            subject: Fault(since=doubt.since, last_seen=time, reason=doubt.reason, alerted=True)
            for subject, doubt in self._doubts.items()
            if doubt
        }

    def ending(self, last: Alert, now: datetime) -> Alert | None:
        """The end of a fault that was last told as standing, if the hours no longer show it."""
        if last.level == "none" or self._doubts[last.subject]:
            return None
        is_closed = last.subject == GAP_FAULT and now < last.valid_until
        reason = Reason("gap-closed") if is_closed else _ENDED[last.subject]
        ended = {"id": f"{last.id}/ended", "block": self._site.block, "level": "none", "reasons": [reason]}
        return last.model_copy(update={**ended, "time": now, "valid_until": now + DAY})

    def _alert(self, subject: str, doubt: Doubt, time: datetime, level: Level, reason: Reason) -> Alert:
        site, has_ended = self._site, level == "none"
        return Alert(
            id=site.record_id(subject, doubt.since, doubt.fault, *["ended"] * has_ended),
            time=time,
            node=site.node_id,
            block=site.block,
            kind="fault",
            subject=subject,
            level=level,
            reasons=[reason],
            evidence={"fault": doubt.fault, "since": doubt.since.isoformat(), **doubt.evidence},
            valid_until=time + (DAY if has_ended else _VALID_FOR[subject]),
        )
