"""What the phone hears of a greenhouse: its climate, and what to look for, together and seldom."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from leafwatch.base.reason import Reason
from leafwatch.base.times import DAY
from leafwatch.notices.items import WEEK, YEAR, Item, Topic, subject_of
from leafwatch.records.assessment import Assessment
from leafwatch.records.climate import Climate
from leafwatch.records.notice import GAP_FAULT
from leafwatch.records.plan import Plan

TOO_HUMID = "too-humid"
# These change nothing that the grower would do.
_LEFT_TO_THE_PAGE = ("least-deficit", "week-the-same")


def in_greenhouse(
    items: Iterable[Item], assessment: Assessment, plan: Plan, climate: Climate, told: Mapping[str, str]
) -> Iterator[Item]:
    """The block's `items` with those of its climate. What can wait gets a weekly limit."""
    # The first notice waits for the climate's pattern, or it would use up the week.
    per_week = 0 if climate.is_young and climate.pattern != "dew" else 1 if climate.is_heated else 2
    for item in items:
        can_wait = "answer" in item.requests or item.fault == GAP_FAULT
        yield replace(item, per_week=per_week) if can_wait else item
    for item in _climate(plan, climate, told):
        yield replace(item, per_week=per_week, paragraph="climate")
    for item in _scouting(plan, assessment, climate, told):
        yield replace(item, per_week=per_week, paragraph="scouting")


def _climate(plan: Plan, climate: Climate, told: Mapping[str, str]) -> Iterator[Item]:
    if climate.dew_expected:
        topic = Topic(subject_of(plan.block, "dew-tonight"), repeats_after=3 * DAY)
        lines = [[Reason("vent-all-night")], [Reason("dew-tonight", time=climate.dew_expected)]]
        title = Reason("title-dew-tonight")
        yield Item(plan.block, [topic], title, lines, ["climate"], climate.dew_expected, is_for_tonight=True)
    subject = subject_of(plan.block, "climate")
    if climate.pattern in ("humid", "dew"):
        topics = [Topic(subject, TOO_HUMID, is_minor=climate.is_mending)]
        topics.append(Topic(subject_of(subject, "with-other-news"), "", 3 * DAY, is_minor=True))
        if climate.pattern == "dew":
            topics.append(Topic(subject_of(subject, "dew"), is_minor=climate.is_mending))
    elif climate.pattern == "near" or (climate.pattern == "dry" and told.get(subject) == TOO_HUMID):
        topics = [Topic(subject, climate.pattern, YEAR)]
    else:
        return
    remedy = [climate.remedy] if climate.remedy else []
    why = [each for each in (*climate.findings, climate.trend) if each and each.code not in _LEFT_TO_THE_PAGE]
    yield Item(plan.block, topics, climate.summary, [remedy, why], ["climate"] if remedy else [])


def _scouting(
    plan: Plan, assessment: Assessment, climate: Climate, told: Mapping[str, str]
) -> Iterator[Item]:
    """One item for all that the week's air has favoured. How to look is said once, and stays on the page."""
    sprayed_for = {need.disease for each in plan.passes for need in each.needs}
    week = [
        each
        for each in assessment.infections
        if plan.time - each.time <= WEEK
        and each.cover == "unprotected"
        and each.wetness_source != "measured"
        and each.disease not in sprayed_for
        and assessment.advice[each.disease].action != "none"
    ]
    favoured = [assessment.advice[name] for name in sorted({each.disease for each in week})]
    if not favoured:
        return
    # A humid house hears weekly anyway.
    is_minor = climate.pattern in ("humid", "dew") and not climate.is_mending
    subjects = {subject_of(plan.block, each.disease, "favoured"): each for each in favoured}
    topics = [Topic(subject, "", 2 * WEEK, is_minor) for subject in subjects]
    title = Reason("title-look-for-any", diseases=[each.title for each in favoured])
    line = [Reason("full-stop", text=title)]
    serious = {each.disease for each in week if each.grade != "light"}
    if likely := [each for each in favoured if each.disease in serious]:
        topics += [Topic(subject_of(plan.block, each.disease, "likely"), "", 2 * WEEK) for each in likely]
        line.append(Reason("week-may-have-infected", diseases=[each.title for each in likely]))
    yield Item(plan.block, topics, title, [line, [Reason("week-favoured")]], ["scout"])
    for subject, advice in subjects.items():
        if advice.how_to_scout and subject not in told:
            how = [Reason("of-disease", disease=advice.title, reasons=advice.how_to_scout)]
            yield Item(None, [Topic(subject, is_minor=True)], None, [how], ["scout"])


def climate_first(items: Sequence[Item], blocks: Iterable[str | None]) -> list[Item]:
    """A reminder of the climate, for each of these `blocks` whose `items` speak only of disease."""
    asked = {
        block: {each for item in items if item.block == block for each in item.requests} for block in blocks
    }
    return [
        Item(block, [], None, [[Reason("keep-leaves-dry")]], ["climate"], paragraph="climate")
        for block, requests in asked.items()
        if requests & {"protect", "cure", "scout"} and "climate" not in requests
    ]
