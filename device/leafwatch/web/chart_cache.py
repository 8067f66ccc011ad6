"""Each block's charts, drawn again only after a new hour, forecast, spray or growth stage.

A month or a season runs the models through the whole year, so a thread draws those before anyone asks.
"""

import threading
from dataclasses import replace
from datetime import datetime, timedelta

from leafwatch.agronomy.block import Site
from leafwatch.agronomy.wetness import rule_estimator
from leafwatch.charts import draw_season, trace_season
from leafwatch.node.checkpoint import AGE, Replay
from leafwatch.node.node import Node
from leafwatch.records.hour import HOUR, Hour, hour_start
from leafwatch.store.entries import read_diary

SPAN_DAYS = {"days": 2, "week": 7, "month": 30, "season": 365}
LOOK_EVERY_S = 15


class ChartCache:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._short = _Drawings(node, [span for span, days in SPAN_DAYS.items() if days < AGE.days])
        self._long = _Drawings(node, [span for span in SPAN_DAYS if span not in self._short.spans])
        self._closing = threading.Event()
        self._ahead = threading.Thread(target=self._draw_ahead, name="web-charts", daemon=True)
        self._ahead.start()

    def drawing(self, site: Site, span: str, now: datetime) -> str:
        return (self._short if span in self._short.spans else self._long).of(site, now)[span]

    def close(self) -> None:
        self._closing.set()
        self._ahead.join()

    def _draw_ahead(self) -> None:
        while not self._closing.wait(LOOK_EVERY_S):
            for site in self._node.config.sites:
                self._long.of(site, self._node.timeline.now())


class _Drawings:
    """Spans that are drawn together, from one replay."""

    def __init__(self, node: Node, spans: list[str]) -> None:
        self.spans = spans
        self._node = node
        self._drawing = threading.Lock()
        self._drawn: dict[str | None, tuple[object, dict[str, str]]] = {}

    def of(self, site: Site, now: datetime) -> dict[str, str]:
        store, site = self._node.store, replace(site, date_known=self._node.timeline.is_trusted)
        with self._drawing:
            basis = (
                site.date_known,
                hour_start(now, site.zone),
                store.records("hour", last=1, subject=site.block or ""),
                store.records("imported", last=1),
                read_diary(store, site),
                [forecast.issued for forecast in self._node.status.current.forecasts or ()],
            )
            if site.block not in self._drawn or self._drawn[site.block][0] != basis:
                self._drawn[site.block] = basis, self._draw(site, now)
            return self._drawn[site.block][1]

    def _draw(self, site: Site, now: datetime) -> dict[str, str]:
        end = hour_start(now, site.zone)
        starts = {span: end - timedelta(SPAN_DAYS[span]) for span in self.spans}
        replay = Replay(self._node.store, site, rule_estimator(site.setting), end, since=min(starts.values()))
        hours = replay.hours
        if hours and hours[-1].start < end - HOUR:
            hours.append(Hour(end - HOUR))  # or a record that stopped days ago would seem to reach today
        season = trace_season(replay.block, hours, self._node.status.current.forecasts or (), now)
        return {span: draw_season(season.since(start)) for span, start in starts.items()}
