"""Takes a logger's past weather into a block, so that its degree-days and sums do not start from nothing."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from leafwatch.agronomy.block import MEMORY
from leafwatch.agronomy.site import Site
from leafwatch.agronomy.wetness import Estimator, WetnessJudge
from leafwatch.base.errors import InputError, LeafwatchError
from leafwatch.base.times import parse_time
from leafwatch.records.hour import HOUR, Hour, hour_start
from leafwatch.records.record import Record
from leafwatch.store.hours import stored_hours
from leafwatch.store.store import Store


class Imported(NamedTuple):
    hours: list[Hour]
    known: int  # the block had these already
    outside: int  # older than the models look back, or not yet over


def import_hours(
    store: Store, site: Site, hours: Sequence[Hour], estimator: Estimator, now: datetime
) -> Imported:
    """Imported hours are kept apart from the node's own, fill only its gaps, and are not published."""
    if hours[0].start != hour_start(hours[0].start, site.zone):
        raise InputError(f"the file's hours do not begin when those of {site.zone} do; check --timezone")
    judged = [hour for hour, _ in WetnessJudge(site.setting, estimator).judge(hours) if hour.is_recorded]
    usable = [hour for hour in judged if now - MEMORY <= hour.start <= now - HOUR]
    known = {hour.start for hour in stored_hours(store, site.block) if hour.is_recorded}
    new = [hour for hour in usable if hour.start not in known]
    store.add(
        Record(
            site.record_id("imported", hour.start),
            "imported",
            site.block or "",
            json.dumps({**hour.to_json(), "imported": now.isoformat()}),
            site.block,
        )
        for hour in new
    )
    if not store.commit():
        raise LeafwatchError(store.write_error)
    return Imported(new, len(usable) - len(new), len(judged) - len(usable))


def last_import(store: Store) -> datetime | None:
    return next((parse_time(each.fields["imported"]) for each in store.records("imported", last=1)), None)


def undo_import(store: Store) -> int:
    """Takes back the hours of the last import, and returns their number."""
    if not (last := last_import(store)):
        raise InputError("no weather has been imported")
    ids = [each.id for each in store.newest_first("imported") if parse_time(each.fields["imported"]) == last]
    store.remove(*ids)
    return len(ids)
