"""What every sink is: a `Job` that empties its own deliveries. `node/wiring.py` lists them."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from leafwatch.base.job import Job
from leafwatch.records.fault import Report
from leafwatch.records.layout import Layout
from leafwatch.records.notice import Notice
from leafwatch.records.record import Record
from leafwatch.records.status import Status
from leafwatch.store.store import Store
from leafwatch.text.wording import Wording

# A sink that has failed for this long raises an alert, which the other sinks deliver.
OUTAGE_PATIENCE = timedelta(minutes=30)


@dataclass(frozen=True)
class SinkContext:
    """All that a sink gets of the node."""

    layout: Layout
    store: Store
    now: Callable[[], datetime]
    report: Report
    send_test_alert: Callable[[], None]
    awaits_network: Callable[[], bool]  # in a round on a timer: it may yet come up
    words: Wording
    is_current: Callable[[Notice], bool]  # whether a person should be sent this notice now


class Sink(Job):
    """It sends `store.unsent(self.outbox, ...)` and calls `store.mark_sent`. A new record wakes it."""

    outbox: str  # names its deliveries in the database, so it must outlast a restart and hold no secret
    keeps_real_time = True
    # A notice that no such sink has taken in time leaves their outboxes, and counts as untold.
    reaches_people = False

    @abstractmethod
    def takes(self, record: Record) -> bool:
        """Asked once, when the record is stored."""

    def show(self, status: Status) -> None:
        """Called with each new status, under the store's lock: it must not wait for the network."""
