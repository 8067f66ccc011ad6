"""Each block's charts, drawn again only after a new hour, forecast or diary entry.

They run the models through the whole year, so a thread draws them before anyone asks.
"""

import threading
from dataclasses import replace
from datetime import datetime, timedelta

from leafwatch.agronomy.block import MEMORY, Block, Site
from leafwatch.charts import draw_season, trace_season
from leafwatch.node.node import Node
from leafwatch.records.diary import Diary
from leafwatch.records.hour import HOUR, Hour, hour_start
from leafwatch.store.blocks import names_of
from leafwatch.store.entries import read_diary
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
        return self._drawings(site, now)[span]

    def close(self) -> None:
        self._closing.set()
        self._ahead.join()

    def _draw_ahead(self) -> None:
        while not self._closing.wait(LOOK_EVERY_S):
            for site in self._node.config.sites:
                self._drawings(site, self._node.timeline.now())

    def _drawings(self, site: Site, now: datetime) -> dict[str, str]:
        store, site = self._node.store, replace(site, date_known=self._node.timeline.is_trusted)
        with self._drawing:
            diary = read_diary(store, site)
            basis = (
                site.date_known,
                hour_start(now, site.zone),
                store.records("hour", last=1, subject=site.block or ""),
                store.records("imported", last=1),
                diary,
                names_of(store, site.block),
                [forecast.issued for forecast in self._node.status.current.forecasts or ()],
            )
            if site.block not in self._drawn or self._drawn[site.block][0] != basis:
                self._drawn[site.block] = basis, self._draw(site, diary, now)
            return self._drawn[site.block][1]

    def _draw(self, site: Site, diary: Diary, now: datetime) -> dict[str, str]:
        end = hour_start(now, site.zone)
        hours = stored_hours(self._node.store, site.block, MEMORY.days, end)
        if hours and hours[-1].start < end - HOUR:
            hours.append(Hour(end - HOUR))  # or a record that stopped days ago would seem to reach today
        season = trace_season(Block(site, diary=diary), hours, self._node.status.current.forecasts or (), now)
        words = self._node.config.words
        return {
            span: draw_season(season.since(end - timedelta(days)), words) for span, days in SPAN_DAYS.items()
        }
