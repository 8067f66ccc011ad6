"""Runs a weather record through a node's blocks hour by hour, as the node would have."""

from bisect import bisect
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from leafwatch.agronomy.block import Block, Site
from leafwatch.agronomy.condensation import CondensationWatch
from leafwatch.agronomy.correction import LEARNT_FROM
from leafwatch.agronomy.local_time import DAY
from leafwatch.agronomy.notices import MORNING, REMEMBERED_DAYS, WAKING_HOURS, due_notice
from leafwatch.agronomy.wetness import Estimator
from leafwatch.records.alert import Alert
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import HOUR, Hour, Sample
from leafwatch.records.infection import Infection
from leafwatch.records.notice import Notice
from leafwatch.records.outlook import Outlook
from leafwatch.records.spray import Spray
from leafwatch.records.stage import StageEntry


@dataclass(frozen=True)
class Diary:
    """What a node would have been told or would have fetched. `forecasts` are oldest first."""

    sprays: Sequence[Spray] = ()
    stages: Sequence[StageEntry] = ()
    forecasts: Sequence[Forecast] = ()


class BlockReplay:
    """One block's course. `foretold` has each forecast run's expected infections, with its time of issue."""

    def __init__(
        self, site: Site, estimator: Estimator, hours: Sequence[Hour], samples: Iterable[Sample], diary: Diary
    ) -> None:
        self.site = site
        self.block = Block(site, estimator, diary.sprays, diary.stages)
        self.hours: list[Hour] = []
        self.alerts: list[Alert] = []
        self.foretold: list[tuple[datetime, Infection]] = []
        self.outlook: Outlook | None = None
        self._steps = self.block.steps(hours)
        self._to_come = deque(diary.forecasts)
        self._runs: deque[Forecast] = deque()
        self._entry_times = sorted(
            [*(each.time for each in diary.sprays), *(each.issued for each in diary.forecasts)]
        )
        watch = CondensationWatch(site)
        self._dew_alerts = deque(filter(None, map(watch.see, samples)) if watch.is_watched else ())

    def step(self) -> list[Alert]:
        step = next(self._steps)
        now, alerts = step.hour.start + HOUR, step.alerts
        while self._dew_alerts and self._dew_alerts[0].time < now:
            alerts.append(self._dew_alerts.popleft())
        alerts.sort(key=lambda alert: alert.time)
        self.hours.append(step.hour)
        self.alerts += alerts
        self.take_forecasts(now + HOUR)
        return alerts

    def refresh_outlook(self, now: datetime, has_news: bool) -> None:
        """A node does this every hour. Here it waits for something that could change the advice."""
        if not (self._runs or self._to_come):
            return
        last = self.outlook
        if has_news or last is None or bisect(self._entry_times, last.time) != bisect(self._entry_times, now):
            self.outlook = self.block.outlook(self._runs, now)

    def take_forecasts(self, before: datetime) -> None:
        while self._to_come and self._to_come[0].issued < before:
            run = self._to_come.popleft()
            self._runs.append(run)
            while self._runs[0].issued < run.issued - LEARNT_FROM:
                self._runs.popleft()
            if run.issued >= self.hours[0].start:
                self.outlook = self.block.outlook(self._runs, max(run.issued, self.hours[-1].start + HOUR))
                self.foretold += [(run.issued, infection) for infection in self.outlook.infections]


@dataclass(frozen=True)
class Replay:
    blocks: list[BlockReplay]
    diary: Diary
    notices: list[Notice] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # sentences for the user


def replay_blocks(blocks: list[BlockReplay], diary: Diary, hour_count: int) -> Replay:
    replay, site = Replay(blocks, diary), blocks[0].site
    told: deque[Notice] = deque()
    standing: list[Alert] = []
    # Without these no deadline falls before the next morning, so only mornings need a look.
    may_be_urgent = bool(diary.forecasts or site.products)
    for _ in range(hour_count):
        alerts = [alert for each in blocks for alert in each.step()]
        now = blocks[0].hours[-1].start + HOUR
        others = [alert for alert in alerts if alert.kind != "infection"]
        standing += others
        # Condensation is told at once, within the hour.
        for time in [alert.time for alert in others if alert.time < now]:
            due = due_notice(
                site.node_id, site.words, time, [], [each for each in others if each.time == time], told
            )
            _tell(due, told, replay)
        local_hour = now.astimezone(site.zone).hour
        if local_hour in (WAKING_HOURS if may_be_urgent else MORNING):
            standing = [alert for alert in standing if now - alert.time < REMEMBERED_DAYS * DAY]
            for each in blocks:
                each.refresh_outlook(now, bool(alerts) or local_hour == MORNING.start)
            if may_be_urgent or not (told and not told[-1].urgent and now < told[-1].valid_until):
                advice = [
                    one
                    for each in blocks
                    for one in each.block.advice(now, each.outlook, to_tell=True).values()
                ]
                _tell(due_notice(site.node_id, site.words, now, advice, standing, told), told, replay)
    for each in blocks:
        each.take_forecasts(each.hours[-1].start + DAY)
    return replay


def _tell(notice: Notice | None, told: deque[Notice], replay: Replay) -> None:
    if notice:
        told.append(notice)
        replay.notices.append(notice)
        while (notice.time - told[0].time).days > REMEMBERED_DAYS:
            told.popleft()
