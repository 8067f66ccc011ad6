"""Turns the blocks' assessments and alerts into the things that a notice might tell."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from typing import NamedTuple

from leafwatch.agronomy.settings import CONDENSATION
from leafwatch.base.class_names import everyday_name
from leafwatch.base.reason import Reason
from leafwatch.base.times import DAY
from leafwatch.records.alert import Alert, id_time
from leafwatch.records.assessment import Assessment
from leafwatch.records.fault import part_name
from leafwatch.records.infection import Infection
from leafwatch.records.notice import PLATE_FAULT, Request, waits_for_notice
from leafwatch.records.plan import Advice, Plan, SprayPass
from leafwatch.records.suspicion import Suspicion
from leafwatch.records.verdict import DISEASED

WEEK, YEAR = 7 * DAY, 300 * DAY
OVERDUE, CALLED_OFF = "now", "off"


class Topic(NamedTuple):
    """News, unless the last notice on `subject` gave this `value`, less than `repeats_after` ago."""

    subject: str
    value: str = ""
    repeats_after: timedelta = WEEK
    is_minor: bool = False  # it rides along with other news, and calls for no notice itself


@dataclass(frozen=True)
class Item:
    """Items share a paragraph if they name the same one, or differ only in their block and topics."""

    block: str | None
    topics: Sequence[Topic]
    title: Reason | None  # None for an addition to another item
    lines: Sequence[Sequence[Reason]]
    requests: Sequence[Request] = ()
    deadline: datetime | None = None
    act_by: datetime | None = None  # if the next morning is later than this, it cannot wait
    at_any_hour: bool = False
    is_for_tonight: bool = False  # it is told in the afternoon, or not at all
    fault: str | None = None
    per_week: int | None = None  # it calls for no notice beyond so many of its kind
    paragraph: str | None = None

    @property
    def is_spray(self) -> bool:
        return "protect" in self.requests or "cure" in self.requests


def from_assessment(assessment: Assessment, zone: tzinfo, told: Mapping[str, str]) -> Iterator[Item]:
    """`told` has the value that each subject was last told with."""
    plan = assessment.plan
    if plan is None:
        return
    tomorrow = plan.time.astimezone(zone).date() + DAY
    due = [each for each in plan.passes if _day_of(each, plan, zone) <= tomorrow or each.action == "cure"]
    yield from (_pass(plan, each, assessment.advice, zone, told) for each in due)
    in_a_pass = {need.disease for each in due for need in each.needs}
    # An order is not called off while the wetting that it was for may be under way.
    infected = {each.disease for each in assessment.infections if plan.time - each.end < DAY}
    spared = (each for name, each in assessment.advice.items() if name not in in_a_pass | infected)
    others = [
        each for each in spared if not each.scouting and Reason("wetting-may-infect") not in each.reasons
    ]
    if item := _called_off(plan, others, zone, told, assessment.climate is not None):
        yield item
    for advice in assessment.advice.values():
        if not (assessment.climate and _is_only_favoured(advice)):
            yield from _scouting(plan, advice)
    for crop, stage in assessment.growth.items():
        if asked := stage.question:
            topic = Topic(subject_of(plan.block, crop, asked.code, asked.values.get("stage")), "", YEAR)
            lines = [[asked], [Reason("how-to-answer-stage")]]
            yield Item(plan.block, [topic], Reason("title-question"), lines, ["answer"], paragraph="stages")


def _is_only_favoured(advice: Advice) -> bool:
    """Under cover, infections that no sensor saw are told weekly, with the climate."""
    is_guessed = bool(advice.missed) and all(each.wetness_source != "measured" for each in advice.missed)
    return is_guessed and Reason("no-product-left") not in advice.scouting


def _day_of(spray: SprayPass, plan: Plan, zone: tzinfo) -> date:
    return (spray.window_start or spray.deadline or plan.time).astimezone(zone).date()


def subject_of(*parts: object) -> str:
    return "/".join(str(each or "") for each in parts)


def _since_spray(facts: Plan | Advice, subject: str) -> str:
    """A spray makes the subject new again."""
    disease = facts.disease if isinstance(facts, Advice) else ""
    return subject_of(facts.block, disease, facts.last_spray and id_time(facts.last_spray), subject)


def _pass(
    plan: Plan, spray: SprayPass, advice: Mapping[str, Advice], zone: tzinfo, told: Mapping[str, str]
) -> Item:
    day = str(_day_of(spray, plan, zone)) if spray.deadline else OVERDUE
    today = str(plan.time.astimezone(zone).date())
    topics: list[Topic] = []
    for need in spray.needs:
        if need.action == "cure" and need.infection:
            topics += _infection_topics(plan, advice[need.disease], need.infection, "cure")
        else:
            subject = _since_spray(advice[need.disease], "protect")
            # A spray that was told as overdue stays so, unless an infection is expected.
            stays_overdue = told.get(subject) == OVERDUE and not need.infection
            # Nor is it news, in the evening, that today's window has gone by.
            stays_today = told.get(subject) == today and spray.deadline and not spray.window_start
            # What only joins an overdue pass is still to be told when it falls due itself.
            own_day = "" if need.joins and day == OVERDUE else day
            value = OVERDUE if stays_overdue else today if stays_today else own_day
            topics.append(Topic(subject, value, is_minor=need.joins))
    # A cure is a race, and is better made this afternoon than in tomorrow's last hours.
    margin = timedelta(hours=12 if spray.action == "cure" else 3)
    last_chance = spray.window_end or spray.deadline
    return Item(
        plan.block,
        topics,
        spray.summary,
        [[Reason("full-stop", text=spray.summary), *spray.reasons], *([each] for each in spray.causes)],
        list(dict.fromkeys(need.action for need in spray.needs)),
        spray.deadline,
        last_chance - margin if last_chance else None,
    )


def _infection_topics(plan: Plan, advice: Advice, infection: Infection, action: str) -> Iterator[Topic]:
    """Each severe one is told. Between sprays, so is weekly a disease's cure, and a block's missed one."""
    if infection.grade == "severe":
        yield Topic(infection.id, repeats_after=YEAR)
    if action == "cure":
        yield Topic(_since_spray(advice, action))
    elif infection.grade != "light":
        yield Topic(_since_spray(plan, action))
    else:
        # It adds little to a pass that is due, and a plan that is being followed lets it pass on purpose.
        is_followed = plan.last_spray is not None and plan.time - plan.last_spray < 3 * WEEK
        is_minor = bool(plan.passes) or (is_followed and infection.kind == "primary")
        yield Topic(_since_spray(plan, "infected"), is_minor=is_minor)


def _called_off(
    plan: Plan, advice: Sequence[Advice], zone: tzinfo, told: Mapping[str, str], is_under_cover: bool
) -> Item | None:
    """A spray that was announced for a day still to come, and is no longer due."""
    today = str(plan.time.astimezone(zone).date())
    subjects = {_since_spray(each, "protect"): each for each in advice if each.action != "unknown"}
    off = {
        subject: each
        for subject, each in subjects.items()
        if (day := told.get(subject, OVERDUE)) not in (OVERDUE, CALLED_OFF) and day >= today
    }
    if not off:
        return None
    line = [Reason("spray-called-off", diseases=[each.title for each in off.values()])]
    line += [Reason("keep-leaves-dry")] * is_under_cover
    return Item(
        plan.block, [Topic(subject, CALLED_OFF) for subject in off], Reason("title-called-off"), [line]
    )


def _scouting(plan: Plan, advice: Advice) -> Iterator[Item]:
    def item(topics: list[Topic], title: Reason, reasons: list[Reason]) -> Item:
        line = [Reason("of-disease", disease=advice.title, reasons=reasons)]
        return Item(plan.block, topics, title, [line], ["scout"], paragraph="missed")

    if advice.scouting:
        topics = [topic for each in advice.missed for topic in _infection_topics(plan, advice, each, "scout")]
        topics = topics or [Topic(_since_spray(advice, "no-product"))]
        yield item(topics, Reason("title-look-for", disease=advice.title), advice.scouting)
    if advice.count_request:
        # Each cause for a count calls for one notice. Its reminders ride along with other news.
        subject, cause = subject_of(plan.block, advice.disease, "count"), advice.count_request[0]
        asked = Topic(subject, subject_of(cause.code, cause.values.get("time"), plan.time.year), YEAR)
        reminder = Topic(subject_of(subject, "reminder"), repeats_after=3 * WEEK, is_minor=True)
        yield item([asked, reminder], Reason("title-count", disease=advice.title), advice.count_request)


def from_alerts(alerts: Iterable[Alert], now: datetime, told: Mapping[str, str]) -> Iterator[Item]:
    """Of each subject and photo the latest, unless that is its end. Infections come by the plan instead."""
    own = (alert for alert in alerts if alert.kind != "infection" and waits_for_notice(alert))
    latest = {
        (alert.block, alert.kind, alert.subject, str(alert.evidence.get("photo_id"))): alert
        for alert in sorted(own, key=lambda alert: alert.time)
    }
    for alert in latest.values():
        is_open = alert.level not in ("none", "unknown") and "answer" not in alert.evidence
        if is_open and now < alert.valid_until and alert.id not in told:
            is_dew = alert.subject == CONDENSATION
            yield Item(
                alert.block,
                _alert_topics(alert),
                _alert_title(alert),
                [alert.reasons or [Reason("quoted", text=alert.message)]],
                ["climate"] if is_dew else [] if alert.kind == "fault" else ["scout"],
                alert.valid_until if is_dew else None,
                at_any_hour=is_dew,
                fault=alert.subject if alert.kind == "fault" else None,
            )


def from_suspicions(suspicions: Iterable[Suspicion], now: datetime) -> Iterator[Item]:
    """A camera's question is asked once."""
    for each in suspicions:
        if question := each.question(now):
            topic, lines = Topic(each.photo_id, repeats_after=YEAR), [[question, Reason("how-to-answer")]]
            yield Item(each.block, [topic], Reason("is-it-a-disease"), lines, ["answer"])


def _alert_topics(alert: Alert) -> list[Topic]:
    """A sensor's doubt that comes and goes calls for a notice once a week, and a slight one never."""
    is_slight = alert.level == "low"
    if alert.subject != PLATE_FAULT:
        return [Topic(alert.id, repeats_after=YEAR, is_minor=is_slight)]
    kind = subject_of(alert.block, alert.subject, alert.evidence.get("fault"), alert.level)
    return [Topic(alert.id, is_minor=True), Topic(kind, is_minor=is_slight)]


def _alert_title(alert: Alert) -> Reason:
    if alert.kind == "fault":
        return part_name(alert.subject)
    if alert.kind != "symptom":
        return Reason("title-risk", name=alert.subject.replace("_", " "))
    if alert.subject == DISEASED:
        return Reason("title-symptoms")
    return Reason("title-disease-seen", disease=everyday_name(alert.subject))
