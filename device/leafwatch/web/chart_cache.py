"""The charts, drawn again only when an hour has closed or a spray has been logged.

That runs the models through the whole season, so a thread does it before anyone asks.
"""

import threading
from datetime import datetime, timedelta

from leafwatch.agronomy.block import MEMORY
from leafwatch.charts import draw_season, trace_season
from leafwatch.node.node import Node
from leafwatch.records.hour import HOUR, Hour, hour_start
from leafwatch.records.spray import Spray
from leafwatch.store.entries import stored_entries
from leafwatch.store.hours import stored_hours

SPAN_DAYS = {"days": 2, "week": 7, "month": 30, "season": 365}
LOOK_EVERY_S = 15


class ChartCache:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._drawing = threading.Lock()
        self._basis: object = None
        self._drawn: dict[str, str] = {}
        self._closing = threading.Event()
        self._ahead = threading.Thread(target=self._draw_ahead, name="web-charts", daemon=True)
        self._ahead.start()

    def drawing(self, span: str, now: datetime) -> str:
        store, end = self._node.store, hour_start(now, self._node.config.zone)
        with self._drawing:
            basis = end, store.records("hour", last=1), store.records("spray")
            if basis != self._basis:
                self._drawn, self._basis = self._draw(end), basis
            return self._drawn[span]

    def close(self) -> None:
        self._closing.set()
        self._ahead.join()

    def _draw_ahead(self) -> None:
        while not self._closing.wait(LOOK_EVERY_S):
            self.drawing("week", self._node.timeline.now())

    def _draw(self, end: datetime) -> dict[str, str]:
        """Even two days need all the hours that the node's own models remember."""
        config, store = self._node.config, self._node.store
        hours = stored_hours(store, config.sites[0].block, MEMORY.days, before=end)
        if hours and hours[-1].start < end - HOUR:
            hours.append(Hour(end - HOUR))  # or a record that stopped days ago would seem to reach today
        site = config.sites[0]
        season = trace_season(hours, site, stored_entries(store, Spray))
        return {span: draw_season(season.since(end - timedelta(days))) for span, days in SPAN_DAYS.items()}
