"""Runs a weather record through a node's blocks hour by hour, as the node would have."""

from bisect import bisect
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from leafwatch.agronomy.block import Block
from leafwatch.agronomy.correction import LEARNT_FROM
from leafwatch.agronomy.site import Site
from leafwatch.agronomy.wetness import Estimator
from leafwatch.base.times import DAY
from leafwatch.notices.items import YEAR
from leafwatch.notices.schedule import AFTERNOON, due_notice
from leafwatch.notices.settings import DEFAULTS, NoticeSettings
from leafwatch.records.alert import Alert
from leafwatch.records.assessment import Assessment
from leafwatch.records.diary import Diary, Spray
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import HOUR, Hour, Sample
from leafwatch.records.infection import Infection
from leafwatch.records.notice import Notice
from leafwatch.records.outlook import Outlook
from leafwatch.records.plan import SprayPass
from leafwatch.replay import grower
from leafwatch.text.wording import Wording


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
        self.forecasts = forecasts
        self.block = Block(site, estimator, diary)
        self.hours: list[Hour] = []
        self.alerts: list[Alert] = []
        self.foretold: list[tuple[datetime, Infection]] = []
        self.followed: list[Spray] = []  # the simulated grower's
        self.assessment = Assessment()
        self._steps = self.block.steps(hours)
        self._to_come = deque(forecasts)
        self._runs: deque[Forecast] = deque()
        self._entry_times = sorted(
            [*(each.time for each in diary.entries), *(run.issued for run in forecasts)]
        )
        self._assessed: object = None
        self._rainy_hours = 0  # while there is cover to wash off
        self._samples = iter(samples if self.block.is_under_cover else ())
        self._sample = next(self._samples, None)

    @property
    def now(self) -> datetime:
        return self.hours[-1].start + HOUR

    def step(self) -> list[Alert]:
        step = next(self._steps)
        self.hours.append(step.hour)
        now, alerts = self.now, step.alerts
        self._rainy_hours += bool(step.hour.rain_mm) and self._has_cover()
        while self._sample and self._sample.time < now:
            self.block.see(self._sample)
            alerts += filter(None, [self.block.dew_alert()])
            self._sample = next(self._samples, None)
        alerts.sort(key=lambda alert: alert.time)
        self.alerts += alerts
        self.take_forecasts(now + HOUR)
        return alerts

    def take_forecasts(self, before: datetime) -> None:
        while self._to_come and self._to_come[0].issued < before:
            run = self._to_come.popleft()
            self._runs.append(run)
            while self._runs[0].issued < run.issued - LEARNT_FROM:
                self._runs.popleft()
            if run.issued >= self.hours[0].start:
                outlook = self.block.outlook(self._runs, max(run.issued, self.now))
                self.foretold += [(run.issued, infection) for infection in outlook.infections]

    def assess(self) -> None:
        self.assessment = self.block.assess(self.now, self._outlook())
        self._assessed = self._basis()

    def has_news(self) -> bool:
        """A node assesses every hour. A replay waits for something that could change the plan."""
        plan = self.assessment.plan
        deadlines = (each.deadline for each in plan.passes) if plan else ()
        return self._basis() != self._assessed or any(time and time <= self.now for time in deadlines)

    def follow_plan(self) -> bool:
        """Has the simulated grower spray if it is time, and says whether it was."""
        if not self._is_time_to_spray():
            return False
        self.assess()
        if spray := self._is_time_to_spray():
            sprays = grower.carry_out(spray, self.site, self.now)
            self.followed += sprays
            self.block.enter(self.block.diary.plus(*sprays))
            self.assess()
        return True

    def _is_time_to_spray(self) -> SprayPass | None:
        plan = self.assessment.plan
        spray = grower.next_pass(plan, self.site)
        return (
            spray if plan and spray and grower.is_time_for(spray, plan, self.site, self.hours[-1]) else None
        )

    def _outlook(self) -> Outlook | None:
        return self.block.outlook(self._runs, self.now) if self.forecasts else None

    def _has_cover(self) -> bool:
        return any(each.protected_until for each in self.assessment.advice.values())

    def _basis(self) -> object:
        advice = self.assessment.advice.values()
        has_cover_ended = any(each.protected_until and each.protected_until <= self.now for each in advice)
        return self.block.worsenings, bisect(self._entry_times, self.now), has_cover_ended, self._rainy_hours


@dataclass(frozen=True)
class Replay:
    blocks: list[BlockReplay]
    words: Wording
    is_followed: bool = False
    notices: list[Notice] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # sentences for the user


def replay_blocks(
    blocks: list[BlockReplay],
    hour_count: int,
    words: Wording,
    follow: bool = False,
    settings: NoticeSettings = DEFAULTS,
) -> Replay:
    phone = _Phone(blocks, words, follow, settings)
    for _ in range(hour_count):
        phone.step([alert for each in blocks for alert in each.step()])
    for each in blocks:
        each.assess()
        each.take_forecasts(each.hours[-1].start + DAY)
    return Replay(blocks, words, follow, phone.notices)


class _Phone:
    """Gathers the notices. A node asks for one all the time; this skips the hours that can bring none."""

    def __init__(
        self, blocks: list[BlockReplay], words: Wording, follow: bool, settings: NoticeSettings
    ) -> None:
        self._settings = settings
        self.notices: list[Notice] = []
        self._blocks, self._site, self._words, self._follow = blocks, blocks[0].site, words, follow
        self._told: deque[Notice] = deque()
        self._alerts: list[Alert] = []
        self._has_new_alert = False
        # Without these, no deadline falls before the next morning is over.
        self._may_be_urgent = follow or any(each.forecasts or each.site.products for each in blocks)

    def step(self, alerts: list[Alert]) -> None:
        now = self._blocks[0].now
        for alert in (each for each in alerts if each.kind != "infection"):
            self._alerts = [*(each for each in self._alerts if now < each.valid_until), alert]
            self._has_new_alert = True
            if alert.time < now and self._settings.wake_for_condensation:  # it is told within the hour
                self._ask(alert.time, [], [each for each in alerts if each.time == alert.time])
        local_hour = now.astimezone(self._site.zone).hour
        morning = self._settings.morning
        if local_hour not in (self._settings.waking_hours if self._may_be_urgent else morning):
            return
        self._let_grower_spray()  # what was planned before this hour needs no reminder
        changed = [
            each
            for each in self._blocks
            if local_hour == morning.start
            or (local_hour == AFTERNOON.start and each.block.is_under_cover)
            or each.has_news()
        ]
        for each in changed:
            each.assess()
        if changed or self._has_new_alert:
            self._has_new_alert = False
            self._ask(now, [each.assessment for each in self._blocks], self._alerts)
            self._let_grower_spray()

    def _let_grower_spray(self) -> None:
        for each in self._blocks if self._follow else ():
            each.follow_plan()

    def _ask(self, now: datetime, assessments: list[Assessment], alerts: list[Alert]) -> None:
        if notice := due_notice(
            self._site.node_id, self._words, now, assessments, alerts, self._told, self._settings
        ):
            self.notices.append(notice)
            self._told.append(notice)
            while now - self._told[0].time > YEAR:
                self._told.popleft()
