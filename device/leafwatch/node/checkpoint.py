"""A block and its stored hours."""

from collections.abc import Iterator
from datetime import datetime

from leafwatch.agronomy.block import MEMORY, Block, Site
from leafwatch.agronomy.wetness import Estimator
from leafwatch.records.alert import Alert
from leafwatch.store.entries import read_diary
from leafwatch.store.hours import stored_hours
from leafwatch.store.store import Store


class Replay:
    def __init__(
        self, store: Store, site: Site, estimator: Estimator, before: datetime, follows: bool
    ) -> None:
        self.diary = read_diary(store, site)
        self.block = Block(site, estimator, self.diary)
        self.hours = stored_hours(store, site.block, MEMORY.days, before, follows)

    def alerts(self) -> Iterator[Alert]:
        return (alert for hour in self.hours for alert in self.block.restore(hour).alerts)
