"""Works out a block afresh from its stored hours and its diary, and finds what is still to be told."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from leafwatch.agronomy.block import MEMORY
from leafwatch.agronomy.block_faults import SUBJECTS
from leafwatch.agronomy.identities import Sent
from leafwatch.agronomy.season import TracedBlock
from leafwatch.agronomy.site import Site
from leafwatch.agronomy.wetness import Estimator
from leafwatch.node.open_hour import OpenHour
from leafwatch.records.alert import Alert, record_id
from leafwatch.records.hour import HOUR, Hour
from leafwatch.store.entries import read_diary
from leafwatch.store.history import last_alerts
from leafwatch.store.hours import StoredHour, dated_hours
from leafwatch.store.store import Store

# Of each subject: more than a month brings. An older infection goes by the id of its own hours.
_ALERTS_RECALLED = 80


class Recomputed(NamedTuple):
    block: TracedBlock
    last_hour: Hour | None
    untold: list[Alert]  # a new disease, a late spray or an import can bring alerts that never went out
    has_moved_hours: bool


def recompute(
    store: Store, site: Site, estimator: Estimator, open_hour: OpenHour, now: datetime
) -> Recomputed:
    block = TracedBlock(site, estimator, read_diary(store, site))
    hours = dated_hours(store, site.block, MEMORY.days, open_hour.start, open_hour.follows_previous)
    current = [
        with_hour(alert, stored.hour, stored.id)
        for stored in hours
        for alert in block.restore(stored.hour).alerts
        if alert.valid_until > now
    ]
    subjects = [*(disease.name for disease in site.diseases), *SUBJECTS]
    sent = [
        each for name in subjects for each in last_alerts(store, name, site.block, _ALERTS_RECALLED)[::-1]
    ]
    block.recall(_on_todays_clock(sent, hours))
    untold = block.untold(current)
    last_faults = {alert.subject: alert for alert in sent + untold if alert.subject in SUBJECTS}
    endings = filter(None, (block.fault_ending(alert, now) for alert in last_faults.values()))
    last_hour = hours[-1].hour if hours else None
    return Recomputed(block, last_hour, [*untold, *endings], any(each.is_moved for each in hours))


def with_hour(alert: Alert, hour: Hour, hour_id: str) -> Alert:
    """The alert, naming the stored hour that raised it if its own time does not."""
    if alert.time != hour.start + HOUR or hour_id == _hour_id(alert):
        return alert
    return alert.model_copy(update={"evidence": alert.evidence | {"hour": hour_id}})


def _hour_id(alert: Alert) -> str:
    owner = f"{alert.node}/{alert.block}" if alert.block else alert.node
    return str(alert.evidence.get("hour") or record_id(owner, "hour", alert.time - HOUR))


def _on_todays_clock(alerts: Iterable[Alert], hours: Iterable[StoredHour]) -> list[Sent]:
    """When the clock is set, stored hours move, and each alert moves with the hour that raised it."""
    starts = {stored.id: stored.hour.start for stored in hours}
    return [
        Sent(alert, start + HOUR - alert.time if (start := starts.get(_hour_id(alert))) else timedelta())
        for alert in alerts
    ]
