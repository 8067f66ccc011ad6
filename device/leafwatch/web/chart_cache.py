"""Each block's charts, drawn again only after a new hour, forecast, spray or growth stage.

That runs the models through the whole season, so a thread does it before anyone asks.
"""

import threading
from datetime import datetime, timedelta

from leafwatch.agronomy.block import MEMORY, Site
from leafwatch.charts import draw_season, trace_season
from leafwatch.node.node import Node
from leafwatch.records.hour import HOUR, Hour, hour_start
from leafwatch.records.spray import Spray
from leafwatch.records.stage import StageEntry
from leafwatch.store.entries import block_entries
from leafwatch.store.hours import stored_hours

SPAN_DAYS = {"days": 2, "week": 7, "month": 30, "season": 365}
LOOK_EVERY_S = 15


class ChartCache:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._drawing = threading.Lock()
        self._drawn: dict[str | None, tuple[object, dict[str, str]]] = {}
        self._closing = threading.Event()
        self._ahead = threading.Thread(target=self._draw_ahead, name="web-charts", daemon=True)
        self._ahead.start()

    def drawing(self, site: Site, span: str, now: datetime) -> str:
        store = self._node.store
        with self._drawing:
            basis = (
                hour_start(now, site.zone),
                store.records("hour", last=1, subject=site.block or ""),
                block_entries(store, Spray, site.block),
                block_entries(store, StageEntry, site.block),
                [forecast.issued for forecast in self._node.status.current.forecasts or ()],
            )
            if site.block not in self._drawn or self._drawn[site.block][0] != basis:
                self._drawn[site.block] = basis, self._draw(site, now)
            return self._drawn[site.block][1][span]

    def close(self) -> None:
        self._closing.set()
        self._ahead.join()

    def _draw_ahead(self) -> None:
        while not self._closing.wait(LOOK_EVERY_S):
            for site in self._node.config.sites:
                self.drawing(site, "week", self._node.timeline.now())

    def _draw(self, site: Site, now: datetime) -> dict[str, str]:
        """Even two days need all the hours that the node's own models remember."""
        store, end = self._node.store, hour_start(now, site.zone)
        hours = stored_hours(store, site.block, MEMORY.days, before=end)
        if hours and hours[-1].start < end - HOUR:
            hours.append(Hour(end - HOUR))  # or a record that stopped days ago would seem to reach today
        sprays, stages = block_entries(store, Spray, site.block), block_entries(store, StageEntry, site.block)
        season = trace_season(hours, site, sprays, stages, self._node.status.current.forecasts or (), now)
        return {span: draw_season(season.since(end - timedelta(days))) for span, days in SPAN_DAYS.items()}
