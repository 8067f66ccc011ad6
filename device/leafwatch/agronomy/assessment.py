"""Draws a block's one assessment from its models, its diary and its outlook.

This is the only place that decides that a risk is unknown.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import get_args

from leafwatch.agronomy.advice import advise
from leafwatch.agronomy.hidden import HiddenInfections
from leafwatch.agronomy.needs import Case
from leafwatch.agronomy.plan import plan_passes
from leafwatch.agronomy.product_book import may_enter_from, may_pick_from, waiting_times
from leafwatch.agronomy.tracker import RiskTracker
from leafwatch.agronomy.watch import Watch
from leafwatch.base.quantities import QUANTITIES
from leafwatch.base.reason import Reason
from leafwatch.base.times import DAY
from leafwatch.records.alert import Alert, Risk
from leafwatch.records.assessment import Assessment, CropStage
from leafwatch.records.diary import Diary
from leafwatch.records.hour import HOUR
from leafwatch.records.outlook import Outlook
from leafwatch.records.plan import Action, Advice, Plan, SprayPass

# By then the next hour should have been stepped.
STALE_AFTER = HOUR + timedelta(minutes=10)


@dataclass(frozen=True)
class Present:
    """What a live node knows of this moment. The models know only the last whole hour."""

    measured: Collection[str]  # the quantities that have a current reading
    is_first_hour: bool = False
    why_blind: Reason | None = None  # what keeps the node from trusting the block's whole record


def lacking(needs: Collection[str], measured: Collection[str]) -> list[str]:
    """The names of the missing quantities. Humidity can stand in for a wetness sensor."""
    is_wetness_known = "leaf_wet_fraction" in measured or "rh_pct" in measured
    missing = [need for need in needs if not (is_wetness_known if need == "wet" else need in measured)]
    return [QUANTITIES[need].label if need in QUANTITIES else "Leaf wetness" for need in missing]


@dataclass(frozen=True)
class Assessor:
    tracker: RiskTracker
    hidden: Sequence[HiddenInfections]
    now: datetime
    present: Present | None

    def assess(self, outlook: Outlook | None, alerts: Sequence[Alert]) -> Assessment:
        """`alerts` are the models' last ones that still hold, whatever was sprayed."""
        tracker, now = self.tracker, self.now
        diary = tracker.diary.until(now)
        cases = {each.disease.name: Case(tracker, each, diary, now, outlook) for each in tracker.watches}
        needs = [need for case in cases.values() for need in case.needs()]
        passes = plan_passes(cases, needs, diary, now, may_enter_from(diary, now))
        later = {need.disease: need for need in needs if cases[need.disease].will_fall_due(need)}
        every = [
            advise(case, tracker, passes, later.get(name), outlook, self._why_no_all_clear(case.watch))
            for name, case in cases.items()
        ]
        advice = {each.disease: each for each in sorted(every, key=lambda each: _rank(each.action))}
        recent = (each for case in cases.values() for each in case.may_show)
        infections = tuple(sorted(recent, key=lambda each: each.time))
        next_due = min(filter(None, (each.deadline for each in later.values())), default=None)
        return Assessment(
            self._plan(passes, advice, next_due, diary, outlook) if advice else None,
            self.risks(),
            advice,
            outlook,
            {
                crop: CropStage(
                    each.stage,
                    each.name,
                    each.source,
                    each.reason,
                    each.question if tracker.site.date_known else None,
                )
                for crop, each in tracker.stages.growth.items()
            },
            infections,
            tuple(each for each in alerts if _is_open(each, cases[each.subject])),
        )

    def risks(self) -> dict[str, Risk]:
        return {watch.disease.name: self._risk(watch) for watch in self.tracker.watches}

    def _risk(self, watch: Watch) -> Risk:
        """A risk that has risen stays so, though the node has gone blind since."""
        tracker, level = self.tracker, watch.level()
        why = self._why_stale(watch) if level in ("moderate", "high") else self._why_unknown(watch)
        if why:
            return Risk(
                time=self.now, block=tracker.site.block, level="unknown", progress=None, reasons=[why]
            )
        cover = tracker.cover.protecting(watch.disease, self.now)
        return Risk(
            time=tracker.end or self.now,
            block=tracker.site.block,
            level=level,
            progress=None if level == "unknown" else round(watch.progress(), 3),
            reasons=[*watch.explain().reasons, *([cover.reason] if cover else [])],
        )

    def _why_stale(self, watch: Watch) -> Reason | None:
        end = self.tracker.end
        is_stale = end is None or self.now - end > (STALE_AFTER if watch.in_season else DAY)
        return Reason("hour-not-recorded") if is_stale else None

    def _why_unknown(self, watch: Watch) -> Reason | None:
        """Why the model's word cannot be taken for an all-clear, if it cannot."""
        present = self.present
        if present and present.why_blind:
            return present.why_blind
        if present and (missing := lacking(watch.disease.needs, present.measured)):
            return Reason("no-current-reading", quantities=missing)
        if present and present.is_first_hour and watch.level() == "unknown":
            return Reason("first-hour")
        if stale := self._why_stale(watch):
            return stale
        if not self.tracker.site.date_known and watch.rests_on_date:
            return Reason("date-not-known")
        return next((each.reason for each in self.hidden if watch.disease.name in each.suspected), None)

    def _why_no_all_clear(self, watch: Watch) -> Sequence[Reason]:
        """Why "nothing to do" cannot be said: the risk is unknown now, or was in the last two days."""
        if reason := self._why_unknown(watch):
            return [reason]
        if watch.level() == "unknown":
            return watch.explain().reasons
        doubts = (each.doubt for each in self.hidden if each.may_hide(watch.disease.name, self.now))
        return [doubt.reason for doubt in doubts if doubt][:1]

    def _plan(
        self,
        passes: Sequence[SprayPass],
        advice: Mapping[str, Advice],
        next_due: datetime | None,
        diary: Diary,
        outlook: Outlook | None,
    ) -> Plan:
        site, now, first = self.tracker.site, self.now, next(iter(passes), None)
        unknown, scout = (
            [each.title for each in advice.values() if each.action == kind] for kind in ("unknown", "scout")
        )
        reasons = [Reason("unknown-for", diseases=unknown)] * bool(unknown)
        if first:
            action: Action = first.action
            summary, reasons = first.summary, [*first.reasons, *reasons]
        else:
            action = "unknown" if unknown else "scout" if scout else "none"
            summary = Reason("risk-not-known" if unknown else "no-spray-due" if scout else "nothing-to-do")
            reasons += [Reason("scout-for", diseases=scout)] * bool(scout)
            reasons = reasons or [Reason("no-disease-calls")]
            if next_due:
                reasons.append(Reason("next-spray-about", time=next_due))
            if outlook is None and site.setting == "field":
                reasons.append(Reason("no-forecast"))
        return Plan(
            time=now,
            block=site.block,
            action=action,
            summary=summary,
            reasons=[*dict.fromkeys([*reasons, *waiting_times(diary, now)])],
            **(first.model_dump(include={"deadline", "window_start", "window_end"}) if first else {}),
            passes=passes,
            last_spray=next((each.time for each in reversed(diary.sprays) if each.diseases), None),
            enter_from=may_enter_from(diary, now),
            pick_from=may_pick_from(diary, now),
        )


def _rank(action: Action) -> int:
    return get_args(Action).index(action)


def _is_open(alert: Alert, case: Case) -> bool:
    """Whether no spray has met what the alert is about."""
    if alert.level != "high":
        return case.cover is None
    return not case.recent or case.recent[0].cover == "unprotected"
