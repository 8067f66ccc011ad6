"""One field or compartment: hours go in; wetness, alerts, risks, faults, an outlook and a plan come out.

The live node, a restart and a replay all step a `Block`, so they cannot disagree.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from leafwatch.agronomy.assessment import Assessor, Present
from leafwatch.agronomy.block_faults import BlockFaults
from leafwatch.agronomy.climate import ClimateRecord, dew_tonight
from leafwatch.agronomy.condensation import CondensationWatch
from leafwatch.agronomy.correction import LEARNT_FROM
from leafwatch.agronomy.cover import Protection
from leafwatch.agronomy.growth import Growth
from leafwatch.agronomy.hidden import DryPlate, Gaps
from leafwatch.agronomy.identities import BARE, Sent
from leafwatch.agronomy.infection.machine import Event
from leafwatch.agronomy.outlook import STALE_AFTER, look_ahead
from leafwatch.agronomy.sensor_checks import Doubt, GaugeCheck
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.agronomy.site import Site
from leafwatch.agronomy.tracker import MEMORY, SPRAY_DUE, RiskTracker
from leafwatch.agronomy.watch import Watch
from leafwatch.agronomy.wetness import Estimator, WetnessJudge, rule_estimator
from leafwatch.base.reason import Reason
from leafwatch.base.times import EPOCH
from leafwatch.records.alert import Alert, Risk
from leafwatch.records.assessment import Assessment
from leafwatch.records.condensation import Condensation
from leafwatch.records.diary import EMPTY_DIARY, Diary
from leafwatch.records.fault import Fault
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import HOUR, Hour, Sample
from leafwatch.records.infection import Infection
from leafwatch.records.notice import GAP_FAULT, GAUGE_FAULT, PLATE_FAULT
from leafwatch.records.outlook import Outlook

__all__ = ["MEMORY", "Block", "Site", "Step"]

# An alert outlives its two days while its infection goes on, and by this much.
STANDS_AFTER_WETTING = 12 * HOUR


@dataclass(frozen=True, slots=True)
class Step:
    """An hour with its wetness judged, and what it brought."""

    hour: Hour
    alerts: list[Alert]


class Block:
    """Takes hours in order. Absent ones count as unrecorded, and one that is not later is passed over.

    Without an estimator, humidity decides.
    """

    def __init__(self, site: Site, estimator: Estimator | None = None, diary: Diary = EMPTY_DIARY) -> None:
        self.site = site
        self._judge = WetnessJudge(site.setting, estimator or rule_estimator(site.setting))
        self._tracker = RiskTracker(site, diary)
        self._gaps, self._dry_plate = self._hidden = Gaps(site), DryPlate(site)
        self._gauge = GaugeCheck(site)
        self._faults = BlockFaults(site)
        self._recent: deque[Hour] = deque(maxlen=LEARNT_FROM // HOUR)
        self._last_alerts: dict[tuple[str, bool], Alert] = {}  # by disease, and whether it was high
        # In the open, dew falls most nights and nothing can be done about it.
        self.is_under_cover = site.setting == "greenhouse"
        self._dew, self._climate = CondensationWatch(site), ClimateRecord(site)

    @property
    def diary(self) -> Diary:
        return self._tracker.diary

    def can_enter(self, diary: Diary) -> bool:
        """Whether this diary leaves the hours so far as they were stepped, as a spray just made does."""
        old, end = self.diary, self._tracker.end or EPOCH
        changed = set(diary.sprays) ^ set(old.sprays)
        is_added = changed.isdisjoint(old.sprays) and all(each.time > end for each in changed)
        return is_added and (diary.stages, diary.traits) == (old.stages, old.traits)

    def enter(self, diary: Diary) -> None:
        """Replaces the diary. Its earlier sprays, and its stages up to today, must not change."""
        self._tracker.enter(diary)

    def recall(self, sent: Iterable[Sent]) -> None:
        """Gives the infections so far, and those to come, the ids under which they were told."""
        self._tracker.ids.recall(sent, self._tracker.periods)

    def recall_dew(self, last: Alert | None) -> None:
        """After a restart, `last` is the last alert on condensation."""
        self._dew = CondensationWatch(self.site, last)

    def take_samples_of(self, previous: "Block") -> None:
        """Samples are not kept beyond their hour, so a recomputed block goes on from the one before."""
        self._dew = previous._dew

    def see(self, sample: Sample) -> None:
        """Condensation cannot wait for the hour's end. Another thread may call this and the next two."""
        if self.is_under_cover:
            self._dew.see(sample)

    def condensation(self, now: datetime) -> Condensation | None:
        return self._dew.state(now, self._is_empty) if self.is_under_cover else None

    def dew_alert(self) -> Alert | None:
        """Each is given once. Until an hour has been stepped, it is not known whether a crop stands."""
        watched = (each.disease for each in self._tracker.watches if each.in_season and self._tracker.end)
        return self._dew.due_alert([each.name for each in watched if each.rules.favoured_by_dew])

    def untold(self, alerts: Iterable[Alert]) -> list[Alert]:
        """Of the block's alerts, those that say more than the recalled ones."""
        return self._tracker.ids.untold(alerts)

    def fault_ending(self, last: Alert, now: datetime) -> Alert | None:
        return self._faults.ending(last, now)

    def step(self, hour: Hour) -> Step:
        return next(self.steps([hour]))

    def step_all(self, hours: Sequence[Hour]) -> list[Step]:
        return list(self.steps(hours))

    def steps(self, hours: Sequence[Hour]) -> Iterator[Step]:
        """As `step` for each, with one call of the estimator. The block moves on as each step is taken."""
        return (self._step(*judged) for judged in self._judge.judge(hours))

    def restore(self, hour: Hour) -> Step:
        """Steps an hour that was judged before, as a stored one was. The estimator is not called."""
        return self._step(*self._judge.restore(hour))

    def assess(
        self, now: datetime, outlook: Outlook | None = None, present: Present | None = None
    ) -> Assessment:
        """The risks, the plan and the advice at `now`. A live node adds what it knows of the `present`."""
        assessor = self._assessor(now, present)
        standing = (self._standing_alert(watch, now) for watch in self._tracker.watches)
        assessment = assessor.assess(outlook, [self._tracker.ids.renamed(each) for each in standing if each])
        if not self.is_under_cover or self._is_empty:
            return assessment
        dew_expected = outlook.condensation_from if outlook else None
        return replace(assessment, climate=self._climate.report(now, dew_expected))

    def risks(self, now: datetime | None = None) -> dict[str, Risk]:
        """That part of the assessment alone, by default as of the last hour's end."""
        return self._assessor(now or self._tracker.end or EPOCH, None).risks()

    def faults(self) -> dict[str, Fault]:
        """Those that stand after the last hour, by subject."""
        return self._faults.standing(self._tracker.end or EPOCH)

    @property
    def growth(self) -> Mapping[str, Growth]:
        return self._tracker.stages.growth

    @property
    def worsenings(self) -> int:
        """Rises whenever an infection begins or reaches a higher grade."""
        return self._tracker.worsenings

    @property
    def is_in_season(self) -> bool:
        return any(watch.in_season for watch in self._tracker.watches)

    @property
    def _is_empty(self) -> bool:
        return bool(self.site.diseases) and not self.is_in_season

    def protections(self, disease: DiseaseSettings) -> list[Protection]:
        return self._tracker.cover.against(disease)

    def infections(self, now: datetime | None = None) -> list[Infection]:
        """Oldest first, with the grade that each has reached and what the sprays have done about it."""
        return self._tracker.infections(now or (self._tracker.end or EPOCH) + HOUR)

    def outlook(self, forecasts: Iterable[Forecast], now: datetime) -> Outlook:
        """By the newest run that was issued by `now`. The earlier runs show how far it is to be corrected."""
        runs = sorted((run for run in forecasts if run.issued <= now), key=lambda run: run.issued)
        outlook = look_ahead(self._tracker, self._recent, runs, now)
        is_fresh = runs and now - runs[-1].issued <= STALE_AFTER and self.site.date_known
        if not self.is_under_cover or not is_fresh or self._is_empty or self._climate.is_heated():
            return outlook
        time = dew_tonight(self.site, self._recent, runs, now)
        dew = {"condensation_from": time, "reasons": [Reason("dew-tonight", time=time)]}
        return outlook.model_copy(update=dew) if time else outlook

    def _step(self, hour: Hour, doubt: Doubt | None) -> Step:
        alerts: list[Alert] = []
        end = self._tracker.end
        if end is not None and hour.start != end:
            if hour.start < end:
                return Step(hour, alerts)
            for hours_ago in range(min(hour.start - end, MEMORY) // HOUR, 0, -1):
                self._advance(Hour(hour.start - hours_ago * HOUR), alerts)
        self._advance(self._gauge.see(hour), alerts)
        alerts += self._faults.follow(GAUGE_FAULT, self._gauge.doubt, hour.start + HOUR)
        alerts += self._faults.follow(
            PLATE_FAULT, _weightier(doubt, self._dry_plate.doubt), hour.start + HOUR
        )
        return Step(hour, alerts)

    def _advance(self, hour: Hour, alerts: list[Alert]) -> None:
        tracker, end = self._tracker, hour.start + HOUR
        for hidden in self._hidden:
            hidden.before(hour, tracker)
        for disease, event in tracker.step(hour):
            alerts.append(self._alert(disease, event, end))
            self._last_alerts[disease.name, event.level == "high"] = alerts[-1]
        for hidden in self._hidden:
            hidden.after(hour, tracker)
        alerts += self._faults.follow(GAP_FAULT, self._gaps.doubt, end)
        self._recent.append(hour)
        if self.is_under_cover and self._is_empty:
            self._climate.clear()
        elif self.is_under_cover:
            self._climate.see(hour)

    def _assessor(self, now: datetime, present: Present | None) -> Assessor:
        # A spray logged in the open hour shows at once; the next step begins by applying it anyway.
        if self._tracker.end:
            self._tracker.apply_sprays(self._tracker.end)
        return Assessor(self._tracker, self._hidden, now, present)

    def _alert(self, disease: DiseaseSettings, event: Event, time: datetime) -> Alert:
        """Its message says what was on record, and promises no cover that a later entry could take back."""
        site, infection = self.site, event.infection
        since = infection.first_start if infection else event.start
        evidence = event.explanation.evidence | {"model": disease.model, "since": since.isoformat()}
        headline = Reason("disease-news", disease=disease.title, headline=event.headline)
        reasons, alert_id = (
            [headline, *event.explanation.reasons],
            site.record_id(disease.name, since, event.stage),
        )
        if infection and infection.resumes:
            alert_id += BARE
            reasons.append(Reason("cover-outlasted"))
        elif protection := self._tracker.cover.protecting(disease, (infection and infection.settled) or time):
            spray = protection.spray
            evidence |= {"sprayed": spray.time.isoformat(), "protected_until": protection.until.isoformat()}
            code = "product-on-record" if spray.product.name else "cover-on-record"
            reasons.append(Reason(code, sprayed=spray.time, product=spray.product.name))
        return Alert(
            id=alert_id,
            time=time,
            node=site.node_id,
            block=site.block,
            kind="infection",
            subject=disease.name,
            level=event.level,
            reasons=reasons,
            evidence=evidence,
            valid_until=time + event.valid_for,
        )

    def _standing_alert(self, watch: Watch, now: datetime) -> Alert | None:
        name, level = watch.disease.name, watch.level()
        high, warning = self._last_alerts.get((name, True)), self._last_alerts.get((name, False))
        if high:
            period, sprayed = self._tracker.periods[name][-1], self._tracker.cover.last(watch.disease, now)
            if period.kind == SPRAY_DUE:
                is_answered = sprayed and sprayed.spray.time >= high.time
                if not is_answered and (level == "high" or now < high.valid_until):
                    return high
            elif now < max(high.valid_until, period.end + STANDS_AFTER_WETTING):
                return high
        is_live = warning and now < warning.valid_until and level in ("moderate", "unknown")
        return warning if is_live else None


def _weightier(doubt: Doubt | None, dry_night: Doubt | None) -> Doubt | None:
    """While the sensor is still believed, a night that it may have missed says more than a lasting doubt."""
    return doubt if doubt and doubt.fault.startswith("stuck") else dry_night or doubt
