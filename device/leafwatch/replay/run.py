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
from leafwatch.records.advice import Advice
from leafwatch.records.alert import Alert
from leafwatch.records.diary import Diary
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import HOUR, Hour, Sample
from leafwatch.records.infection import Infection
from leafwatch.records.notice import Notice
from leafwatch.records.outlook import Outlook


class BlockReplay:
    """One block's season. `foretold` has each forecast run's expected infections, with its time of issue."""

    def __init__(
        self,
        site: Site,
        estimator: Estimator,
        hours: Sequence[Hour],
        samples: Iterable[Sample],
        diary: Diary,
        forecasts: Sequence[Forecast] = (),
    ) -> None:
        self.site = site
        self.diary, self.forecasts = diary, forecasts
        self.block = Block(site, estimator, diary)
        self.hours: list[Hour] = []
        self.alerts: list[Alert] = []
        self.foretold: list[tuple[datetime, Infection]] = []
        self.outlook: Outlook | None = None
        self._steps = self.block.steps(hours)
        self._to_come = deque(forecasts)
        self._runs: deque[Forecast] = deque()
        self._entry_times = sorted(
            [*(each.time for each in diary.sprays), *(each.issued for each in forecasts)]
        )
        watch = CondensationWatch(site)
        self._dew_alerts = deque(filter(None, map(watch.see, samples)) if watch.is_watched else ())

    def step(self) -> list[Alert]:
        step = next(self._steps)
        now, alerts = step.hour.start + HOUR, step.alerts
        while self._dew_alerts and self._dew_alerts[0].time < now:
            alerts.append(self._dew_alerts.popleft())
        alerts = sorted(map(self.site.words.alert, alerts), key=lambda alert: alert.time)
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
    forecasts: Sequence[Forecast]
    notices: list[Notice] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # sentences for the user


def replay_blocks(blocks: list[BlockReplay], hour_count: int) -> Replay:
    phone = _Phone(blocks)
    for _ in range(hour_count):
        phone.step([alert for each in blocks for alert in each.step()])
    for each in blocks:
        each.take_forecasts(each.hours[-1].start + DAY)
    return Replay(blocks, blocks[0].forecasts, phone.notices)


class _Phone:
    """Gathers the notices. A node asks for one all the time; this skips the hours that can bring none."""

    def __init__(self, blocks: list[BlockReplay]) -> None:
        self.notices: list[Notice] = []
        self._blocks, self._site = blocks, blocks[0].site
        self._told: deque[Notice] = deque()
        self._alerts: list[Alert] = []
        self._advice: list[Advice] = []
        self._worsenings = 0
        # Without these, no deadline draws near by itself or falls before the next morning.
        self._has_deadlines = any(
            each.forecasts or each.diary.sprays or each.site.products for each in blocks
        )

    def step(self, alerts: list[Alert]) -> None:
        now = self._blocks[0].hours[-1].start + HOUR
        for alert in (each for each in alerts if each.kind != "infection"):
            self._alerts = [*(each for each in self._alerts if now < each.valid_until), alert]
            if alert.time < now:  # condensation, which is told within the hour
                self._ask(alert.time, [], [each for each in alerts if each.time == alert.time])
        local_hour = now.astimezone(self._site.zone).hour
        has_news = bool(alerts) or local_hour == MORNING.start
        if self._has_deadlines:
            may_bring_one = local_hour in WAKING_HOURS
        else:
            may_bring_one = self._may_bring_one(
                now, local_hour, any(each.kind != "infection" for each in alerts)
            )
        if may_bring_one:
            self._advice = []
            for each in self._blocks:
                each.refresh_outlook(now, has_news)
                self._advice += each.block.advice(now, each.outlook, to_tell=True).values()
            self._ask(now, self._advice, self._alerts)

    def _may_bring_one(self, now: datetime, local_hour: int, has_faults: bool) -> bool:
        if local_hour not in MORNING or any(
            not each.urgent and now < each.valid_until for each in self._told
        ):
            return False
        worsenings, self._worsenings = self._worsenings, sum(each.block.worsenings for each in self._blocks)
        deadlines = (topic.tell_by for each in self._advice for topic in each.topics if topic.tell_by)
        return (
            has_faults
            or local_hour in (MORNING[0], MORNING[-1])
            or worsenings != self._worsenings
            or any(now <= time < now + HOUR for time in deadlines)
        )

    def _ask(self, now: datetime, advice: list[Advice], alerts: list[Alert]) -> None:
        if notice := due_notice(self._site.node_id, self._site.words, now, advice, alerts, self._told):
            self.notices.append(notice)
            self._told.append(notice)
            while (now - self._told[0].time).days > REMEMBERED_DAYS:
                self._told.popleft()
