"""A block's stored hours, on the clock as it now stands.

Records keep the time that they were stamped with. Hours that followed one another make a run, which is dated
by its last hour: when the clock was set meanwhile, a wet period is then neither split nor lengthened. A run
whose dates do not fit between the others, as after a boot with a wrong clock, moves to just before the next.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from pydantic_core import from_json

from leafwatch.records.hour import HOUR, Hour
from leafwatch.store.blocks import names_of
from leafwatch.store.store import Store


class StoredHour(NamedTuple):
    hour: Hour
    time_trusted: bool
    id: str
    is_moved: bool = False  # it is not where its stamp says


@dataclass
class _Run:
    end: datetime
    hours: list[StoredHour]  # newest first

    @property
    def start(self) -> datetime:
        return self.end - len(self.hours) * HOUR


def stored_hours(
    store: Store,
    block: str | None = None,
    days: int = 0,
    before: datetime | None = None,
    follows: bool = False,
) -> list[Hour]:
    """The hours of the last `days`, or all, in order.

    `before` is the start of the open hour, and `follows` says that it began as the last stored one ended.
    """
    return [each.hour for each in dated_hours(store, block, days, before, follows)]


def dated_hours(
    store: Store, block: str | None, days: int = 0, before: datetime | None = None, follows: bool = False
) -> list[StoredHour]:
    return _with_imported(store, block, _own_hours(store, block, days, before, follows), before)[-days * 24 :]


def _with_imported(
    store: Store, block: str | None, own: list[StoredHour], before: datetime | None
) -> list[StoredHour]:
    """Imported hours stand in for those that the node has not recorded."""
    records = (each for name in names_of(store, block) for each in store.records("imported", subject=name))
    imported = [StoredHour(Hour.from_json(from_json(each.payload)), True, each.id) for each in records]
    if not imported:
        return own
    by_start = {each.hour.start: each for each in imported if not before or each.hour.start < before}
    by_start |= {
        each.hour.start: each for each in own if each.hour.is_recorded or each.hour.start not in by_start
    }
    return [by_start[start] for start in sorted(by_start)]


def _own_hours(
    store: Store, block: str | None, days: int, before: datetime | None, follows: bool
) -> list[StoredHour]:
    runs = list(_runs(store, block, days * 24 or None, before if follows else None))
    if not runs:
        return []
    before = before or runs[0].end
    well_dated = _most_hours_in_order(runs, before)
    dated = []
    for number, run in enumerate(runs):
        is_anchored = number in well_dated or (follows and number == 0)
        before = min(before, run.end) if is_anchored else before
        for stored in run.hours:
            before -= HOUR
            if stored.hour.start != before:
                stored = stored._replace(hour=replace(stored.hour, start=before), is_moved=True)
            dated.append(stored)
    return dated[::-1]


def _runs(store: Store, block: str | None, most: int | None, first_end: datetime | None) -> Iterator[_Run]:
    """The runs, newest first."""
    records = store.newest_first("hour", subjects=names_of(store, block))
    run = _Run(first_end, []) if first_end else None
    follows = run is not None
    for record in islice(records, most):
        fields = from_json(record.payload)  # twice as fast as `record.fields`
        hour = Hour.from_json(fields)
        if run is None or not (follows or hour.start + HOUR == run.start):
            if run:
                yield run
            run = _Run(hour.start + HOUR, [])
        run.hours.append(StoredHour(hour, fields["time_trusted"], record.id))
        follows = fields["follows_previous"]
    if run:
        yield run


def _most_hours_in_order(runs: list[_Run], before: datetime) -> set[int]:
    """The numbers of the runs that keep their dates: those in order that hold the most hours."""
    # The best chain of runs that ends by each time; both `ends` and the chains' hours rise.
    ends: list[datetime] = []
    chains: list[tuple[int, int]] = []  # its hours, and its newest run
    previous: dict[int, int] = {}
    for number, run in reversed(list(enumerate(runs))):
        if run.end > before:
            continue
        fits = bisect_right(ends, run.start)
        hours, previous[number] = chains[fits - 1] if fits else (0, -1)
        hours += len(run.hours)
        first = last = bisect_right(ends, run.end)
        if first and chains[first - 1][0] >= hours:
            continue
        while last < len(chains) and chains[last][0] <= hours:
            last += 1
        ends[first:last], chains[first:last] = [run.end], [(hours, number)]
    kept, number = set(), chains[-1][1] if chains else -1
    while number >= 0:
        kept.add(number)
        number = previous[number]
    return kept
