"""One piece of advice for a disease in a block, which agrees with the block's plan.

In order: spray with the next pass; look for the symptoms of a recent infection that was missed; admit that
nothing is known; look for the symptoms of an older one, or take a count; do nothing.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from leafwatch.agronomy.needs import (
    FAVOURABLE,
    RECENT_FOR,
    SCOUT_FOR,
    Case,
    describe_infection,
    describe_weather,
)
from leafwatch.agronomy.tracker import SPRAY_DUE, RiskTracker
from leafwatch.base.reason import Reason
from leafwatch.records.infection import GRADES, Infection
from leafwatch.records.outlook import Outlook
from leafwatch.records.plan import Action, Advice, Need, SprayPass

# Leaves that have been dry for longer seldom take an infection further.
MAY_RESUME_WITHIN = timedelta(hours=12)


def advise(
    case: Case,
    tracker: RiskTracker,
    passes: Sequence[SprayPass],
    later: Need | None,
    outlook: Outlook | None,
    why_unknown: Sequence[Reason],
) -> Advice:
    """`later` is a need that is in no pass yet."""
    name, now, concern = case.disease.name, case.now, case.concern
    spray = next((each for each in passes if any(need.disease == name for need in each.needs)), None)
    needs = [need for need in spray.needs if need.disease == name] if spray else []
    cure = next((need for need in needs if need.action == "cure"), None)
    missed = [] if concern.has_looked else case.missed(cure.infection if cure else None)
    scouting = _scouting(case, missed) if missed else []
    if case.limits and not spray and not later:
        scouting = [Reason("no-product-left"), *case.limits, *scouting]

    def advice(action: Action, summary: Reason, reasons: Sequence[Reason], **timing: Any) -> Advice:
        return Advice(
            time=now,
            block=tracker.site.block,
            disease=name,
            title=case.disease.title,
            crops=case.disease.crops,
            action=action,
            summary=summary,
            reasons=[*dict.fromkeys([*reasons, *why_unknown, *concern.count_request])],
            protected_until=case.cover.until if case.cover else None,
            last_spray=case.last.spray.time if case.last else None,
            missed=missed,
            scouting=scouting,
            how_to_scout=case.disease.how_to_scout,
            count_request=[*concern.reasons, *concern.count_request] if concern.count_request else [],
            **timing,
        )

    if spray:
        why = [reason for need in needs for reason in need.reasons]
        timing = spray.model_dump(include={"deadline", "window_start", "window_end"})
        action: Action = "cure" if cure else "protect"
        weather = describe_weather(cure.infection) if cure and cure.infection else []
        return advice(action, _order(action, spray.deadline), [*why, *weather, *scouting], **timing)
    ahead = [*concern.reasons, *case.cover_reasons(), *_ahead(case, later, outlook)]
    if scouting:
        worst = _worst(missed)
        summary = _look_for(worst, now) if worst else Reason("scout-without-product")
        return advice(
            "scout",
            summary,
            [*scouting, *(describe_weather(worst) if worst and not concern.awaits_find else ()), *ahead],
        )
    if why_unknown:
        return advice("unknown", Reason("risk-not-known"), [])
    if concern.has_looked:
        return advice("none", Reason("nothing-to-do-yet"), ahead)
    if look := _call_to_look(case):
        summary, why = look
        return advice("scout", summary, [*why, *case.disease.how_to_scout, *ahead])
    if concern.count_request:
        return advice("scout", Reason("take-a-count"), ahead)
    if not case.watch.in_season:
        return advice("none", Reason("nothing-to-do"), case.watch.explain().reasons)
    is_close = case.watch.level() == "moderate" and not case.cover and concern.least_grade is not None
    summary = Reason("nothing-to-do-yet" if is_close else "nothing-to-do")
    return advice("none", summary, [*_lately(case, tracker.start), *ahead])


def _order(action: Action, deadline: datetime | None) -> Reason:
    if deadline is None:
        return Reason("cure-now" if action == "cure" else "protect-now")
    return Reason("cure-before" if action == "cure" else "protect-before", deadline=deadline)


def _worst(infections: Sequence[Infection]) -> Infection | None:
    return max(infections, key=lambda each: (GRADES.index(each.grade), each.time), default=None)


def _scouting(case: Case, missed: Sequence[Infection]) -> list[Reason]:
    worst = _worst(missed) or missed[0]
    if case.concern.awaits_find or worst.kind == FAVOURABLE:
        return [Reason("weather-favours", time=worst.time), *case.disease.how_to_scout, *case.concern.reasons]
    reasons = [describe_infection(worst)]
    if case.last and case.sprayed_since(worst.too_late_from):
        reasons.append(Reason("spray-came-after", spray=case.last.name))
    elif case.is_worth_curing(worst):
        deadline = case.cure_deadline(worst, None)
        reasons.append(Reason("no-curative" if deadline > case.now else "past-curing", deadline=deadline))
    else:
        is_under_way = case.watch.level() == "high" and case.now - worst.end < MAY_RESUME_WITHIN
        reasons.append(
            Reason("may-worsen" if is_under_way and worst.grade != "severe" else "not-worth-curing")
        )
    return [*reasons, Reason("symptoms-from", time=min(each.symptoms_from for each in missed))]


def _call_to_look(case: Case) -> tuple[Reason, list[Reason]] | None:
    """The headline, and why."""
    awaits_find = case.concern.awaits_find
    if showing := _showing(case):
        favoured = Reason("weather-favours", time=case.may_show[0].time)
        return _look_for(showing, case.now), [favoured if awaits_find else describe_infection(showing)]
    # A sum that is due would order a spray, so where only a find does, it calls for a look.
    if awaits_find and case.watch.level() == "high" and not case.cover:
        return Reason("look-for-symptoms"), case.watch.explain().reasons
    return None


def _showing(case: Case) -> Infection | None:
    """The earliest unprotected infection to look for. A count in its first days could still miss it."""
    unmet = [
        each
        for each in case.may_show
        if each.cover == "unprotected"
        and each.kind != SPRAY_DUE
        and case.now < each.symptoms_from + SCOUT_FOR
        and not case.counted_since(each.symptoms_from + SCOUT_FOR / 2)
    ]
    return next(
        (each for each in reversed(unmet) if case.concern.awaits_find or case.concern.matters(each)), None
    )


def _look_for(infection: Infection, now: datetime) -> Reason:
    if infection.symptoms_from <= now or infection.kind == FAVOURABLE:
        return Reason("look-for-symptoms")
    return Reason("look-for-symptoms-from", time=infection.symptoms_from)


def _lately(case: Case, record_start: datetime | None) -> Sequence[Reason]:
    if case.recent and case.now - case.recent[0].end < RECENT_FOR:
        return [describe_infection(case.recent[0])]
    if case.watch.level() != "none":
        return case.watch.explain().reasons
    is_young = record_start is not None and case.now - record_start < RECENT_FOR
    return [Reason("no-infection-since-start" if is_young else "no-infection-lately")]


def _ahead(case: Case, later: Need | None, outlook: Outlook | None) -> list[Reason]:
    if later and later.deadline:
        return [Reason("next-spray-about", time=later.deadline)]
    if outlook is None or case.concern.least_grade is None or case.is_under_cover:
        return []
    if outlook.until is None or (outlook.state == "stale" and not case.expected):
        return outlook.reasons[-1:]
    if not case.expected:
        if case.watch.is_wetting:
            return [Reason("wetting-may-infect")]
        sums_up = case.disease.rules.accumulates
        return [Reason("no-spray-expected" if sums_up else "no-infection-expected", until=outlook.until)]
    first = case.expected[0]
    if first.cover != "unprotected":
        return [Reason("expected-under-cover", time=first.time)]
    if case.sprayed_since(first.too_late_from):
        return [Reason("expected-despite-spray", time=first.time)]
    serious = next(
        (each for each in case.expected if each.cover == "unprotected" and case.concern.matters(each)), None
    )
    return [
        Reason("expected-beyond-cover" if serious else "expected-but-slight", time=(serious or first).time)
    ]
