"""One piece of advice for a disease in a block, from its infections, its cover and the outlook.

In order: cure an infection that no spray met; protect, before one that is expected or because a spray is due;
admit that nothing is known; look for symptoms; do nothing. It is worded afresh whenever it is shown.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import takewhile
from typing import get_args

from leafwatch.agronomy.cover import Protection
from leafwatch.agronomy.infection.machine import HIGH_VALID_FOR
from leafwatch.agronomy.local_time import DAY
from leafwatch.agronomy.products import works_against
from leafwatch.agronomy.spray_windows import SprayWindows, Window
from leafwatch.agronomy.tracker import SPRAY_DUE, RiskTracker
from leafwatch.agronomy.watch import Watch
from leafwatch.base.times import EPOCH
from leafwatch.records.advice import Action, Advice, Topic
from leafwatch.records.hour import HOUR
from leafwatch.records.infection import Grade, Infection
from leafwatch.records.outlook import Outlook
from leafwatch.text.wording import Wording, as_sentence

GRADES = get_args(Grade)
# An infection is news for this long after its last wet hour.
RECENT_FOR = 2 * DAY
SCOUT_FOR = 7 * DAY
# Leaves that have been dry for longer seldom take an infection further.
MAY_RESUME_WITHIN = 12 * HOUR
# A spray is worth a notice from this long before its deadline.
NOTICE_AHEAD = 2 * DAY
# An infection may be complete this much sooner than the forecast says.
FORECAST_MAY_LAG = 12 * HOUR
# Apple scab after the primary season, which comes from lesions that are already there.
SUMMER = "summer"
_SUMMER_CAVEAT = " It matters only where there are lesions already."
UNKNOWN_REACH = "The deadline is for a curative that reaches back two days; check your product's label."
_FACTS = re.compile(r" \([^()]*\)(?=, unprotected)")


@dataclass
class _Choice:
    action: Action
    headline: str
    sentences: list[str]
    deadline: datetime | None = None
    window: Window | None = None
    topics: list[Topic] = field(default_factory=list)


def advise(
    tracker: RiskTracker,
    watch: Watch,
    now: datetime,
    outlook: Outlook | None,
    why_unknown: str | None,
    to_tell: bool,
) -> Advice | None:
    """With `to_tell`, advice that has no topic gives None."""
    periods = tracker.periods[watch.disease.name]
    is_recent = bool(periods) and now - periods[-1].end < RECENT_FOR
    is_quiet = not (is_recent or watch.level() == "high" or watch.spray_interval_days())
    if to_tell and is_quiet and not (outlook and outlook.infections):
        return None
    case = _Case(tracker, watch, now, outlook)
    cure, protect = case.cure(), case.protect()
    choice = cure or protect or case.infected()
    if cure and protect:
        cure.sentences.append(protect.sentences[0])
        # The curative is the same trip with the sprayer, so what else is due makes no notice of its own.
        is_same_trip = case.awaits_spray()
        cure.topics += [replace(topic, is_minor=is_same_trip) for topic in protect.topics]
    elif protect and case.worst:
        protect.sentences.append(case.describe_unmet())
    if choice:
        choice.topics += case.infection_topics()
    if to_tell and not (choice and choice.topics):
        return None
    sentences = choice.sentences if choice else []
    brief = _FACTS.sub("", _paragraph(each for each in sentences if each != UNKNOWN_REACH))
    if choice is None:
        choice = (
            _Choice("unknown", "The risk is not known", [why_unknown])
            if why_unknown
            else case.scout() or case.rest()
        )
    elif why_unknown:
        choice.sentences.append(why_unknown)
    disease, cover = watch.disease, tracker.cover.protecting(watch.disease, now)
    questions = (
        tracker.stages.growth[crop].question for crop in disease.crops if crop in tracker.stages.growth
    )
    return Advice(
        time=now,
        block=tracker.site.block,
        disease=disease.name,
        title=disease.title,
        action=choice.action,
        headline=choice.headline,
        reason=_paragraph(choice.sentences),
        deadline=choice.deadline,
        window_start=choice.window and choice.window[0],
        window_end=choice.window and choice.window[1],
        protected_until=cover.until if cover else None,
        question=next(map(tracker.site.words.say, filter(None, questions)), None),
        brief=brief,
        topics=choice.topics,
    )


class _Case:
    """The facts about one disease at one time, and each kind of advice that they may support."""

    def __init__(self, tracker: RiskTracker, watch: Watch, now: datetime, outlook: Outlook | None) -> None:
        self._tracker, self._watch, self._now, self._outlook = tracker, watch, now, outlook
        self._disease, self._site, self._words = watch.disease, tracker.site, tracker.site.words
        self._windows = SprayWindows(outlook.hours if outlook else [], self._words, now)
        self._last = tracker.cover.last(watch.disease, now)
        self._recent = self._infections_within(RECENT_FOR)
        self._unmet = [each for each in self._recent if each.cover == "unprotected"]
        self.worst = _worst(self._unmet)

    def _infections_within(self, span: timedelta) -> list[Infection]:
        """Newest first."""
        tracker, now = self._tracker, self._now
        periods = takewhile(
            lambda period: now - period.end < span, reversed(tracker.periods[self._disease.name])
        )
        return [tracker.infection(self._disease, each, now) for each in periods if each.kind != SPRAY_DUE]

    def awaits_spray(self) -> bool:
        return any(_matters(each) and not self._sprayed_since(each.too_late_from) for each in self._unmet)

    def cure(self) -> _Choice | None:
        """A spray of an unlisted product has answered the infections before it, for it may be a curative."""
        products = [each for each in self._site.products if works_against(each.product, self._disease)]
        reach = max((each.curative_hours for each in products), default=0) * HOUR
        within_reach = self._infections_within(reach) if reach > RECENT_FOR else self._recent
        unmet = [each for each in within_reach if each.cover == "unprotected"]
        if not unmet:
            return None
        sprays = self._tracker.cover.against(self._disease)
        used = [(each.spray.time, each.spray.product) for each in sprays]
        unlisted = [
            time for time, each in used if not (each.is_listed and works_against(each, self._disease))
        ]
        answered_until = max((time for time in unlisted if time <= self._now), default=EPOCH)
        unanswered = [each for each in unmet if _matters(each) and each.too_late_from > answered_until]
        deadlines = {
            each.id: each.start + reach if products else each.time + HIGH_VALID_FOR for each in unanswered
        }
        infection = _worst([each for each in unanswered if deadlines[each.id] > self._now])
        if infection is None:
            return None
        deadline = deadlines[infection.id]
        windows = self._windows.before(deadline)
        sentences = [self.describe(infection), self._describe_late_spray(infection)]
        sentences.append(self._describe_latest(unmet, infection))
        sentences += [self._windows.describe(windows[:1]), "" if products else UNKNOWN_REACH]
        headline = f"Spray a curative {self._words.before(deadline, self._now)}"
        return _Choice("cure", headline, sentences, deadline, windows[0] if windows else None)

    def protect(self) -> _Choice | None:
        choices = filter(None, [self._spray_due(), self._before_expected()])
        return min(choices, key=lambda choice: choice.deadline or self._now, default=None)

    def infected(self) -> _Choice | None:
        if self.worst is None:
            return None
        sentences = [self.describe_unmet()]
        if late_spray := self._describe_late_spray(self._unmet[0]):
            sentences.append(late_spray)
        elif _matters(self.worst):
            sentences.append("It is too late for a spray to stop it: protect before the next wet spell.")
        return _Choice("scout", self._look_from(self.worst), [*sentences, self._describe_outlook()])

    def scout(self) -> _Choice | None:
        periods = reversed(self._tracker.periods[self._disease.name])
        showing = takewhile(lambda period: self._now < period.symptoms_from + SCOUT_FOR, periods)
        past = [
            self._tracker.infection(self._disease, each, self._now)
            for each in showing
            if each.kind != SPRAY_DUE
        ]
        unmet = [each for each in past if each.cover == "unprotected"]
        if not unmet:
            return None
        sentences = [self.describe(unmet[-1]), self._describe_cover(), self._describe_outlook()]
        return _Choice("scout", self._look_from(unmet[-1]), sentences)

    def rest(self) -> _Choice:
        watch = self._watch
        if not watch.in_season:
            return _Choice("none", "Nothing to do", [self._words.say(watch.explain().reasons)])
        sentences = [self.describe(each) for each in self._recent[:1]]
        if not sentences and watch.level() != "none":
            sentences.append(self._words.say(watch.explain().reasons))
        start = self._tracker.start
        is_young = start is not None and self._now - start < RECENT_FOR
        span = (
            "since the record began; the weather before it is not known"
            if is_young
            else "in the last two days"
        )
        sentences = sentences or [f"There was no infection {span}."]
        is_close = watch.level() == "moderate" and not self._tracker.cover.protecting(
            self._disease, self._now
        )
        headline = "Nothing to do yet" if is_close else "Nothing to do"
        return _Choice("none", headline, [*sentences, self._describe_cover(), self._describe_outlook()])

    def infection_topics(self) -> list[Topic]:
        """Each severe infection is told, and each that may yet become so.

        The others are told once between sprays: a moderate one for each disease, a light one for the block.
        """
        if not self._unmet:
            return []
        topics, any_told, worse_told = (
            [],
            self._key("any", "infected"),
            self._key(self._disease.name, "infected"),
        )
        for each in self._unmet:
            is_minor = not _matters(each) or self._sprayed_since(each.too_late_from)
            implies = () if is_minor else (any_told,) if each.grade == "light" else (any_told, worse_told)
            tell_by = each.time + DAY if self._goes_on(each) else None
            if each.grade == "severe":
                topics.append(Topic(each.id, implies))
            elif tell_by or not is_minor:
                topics.append(Topic(each.id, implies, is_minor, implies[-1] if implies else None, tell_by))
        return topics

    def _goes_on(self, infection: Infection) -> bool:
        return (
            infection is self._recent[0]
            and self._watch.level() == "high"
            and self._now - infection.end <= MAY_RESUME_WITHIN
        )

    def describe(self, infection: Infection) -> str:
        may_grow = infection.grade != "severe" and bool(self._recent) and self._goes_on(infection)
        return describe_infection(infection, self._words, self._now) + " It may yet worsen." * may_grow

    def describe_unmet(self) -> str:
        worst = self.worst
        return _paragraph([self.describe(worst), self._describe_latest(self._unmet, worst)]) if worst else ""

    def _describe_latest(self, unmet: Sequence[Infection], described: Infection) -> str:
        """The newest of the highest grade among the later ones, since that is what a notice has to tell."""
        later = (each for each in unmet if each.time > described.time)
        latest = max(later, key=lambda each: GRADES.index(each.grade), default=None)
        return f"A {latest.grade} one followed {self._on(latest.time)}." if latest else ""

    def _before_expected(self) -> _Choice | None:
        unmet = (each for each in self._expected() if each.cover == "unprotected" and _matters(each))
        expected = [each for each in unmet if not self._sprayed_since(each.too_late_from)]
        if not expected:
            return None
        infection = expected[0]
        windows = (
            self._windows.before(infection.time - FORECAST_MAY_LAG)[-1:]
            or self._windows.before(infection.time)[:1]
        )
        deadline = self._windows.next_wet(windows[0][1] if windows else self._now, infection.time)
        what = (
            "A spray falls due"
            if infection.kind == SPRAY_DUE
            else f"A {infection.grade} {_noun(infection)} is expected"
        )
        sentences = [
            f"{what} {self._on(infection.time)}.{_caveat(infection)}",
            self._describe_cover(infection.time),
            self._windows.describe(windows),
            self._describe_staleness(),
        ]
        day = (windows[0][0] if windows else self._now).astimezone(self._site.zone).date()
        topics = (
            [Topic(self._key(self._disease.name, "protect", str(day)))]
            if deadline - self._now <= NOTICE_AHEAD
            else []
        )
        headline = f"Protect {self._words.before(deadline, self._now)}"
        return _Choice("protect", headline, sentences, deadline, windows[0] if windows else None, topics)

    def _spray_due(self) -> _Choice | None:
        """By a sum at its threshold, or by the interval between sprays that a model asks for."""
        watch, last, now = self._watch, self._last, self._now
        interval_days, periods = watch.spray_interval_days(), self._tracker.periods[self._disease.name]
        latest = periods[-1] if periods and periods[-1].kind == SPRAY_DUE and watch.in_season else None
        is_reached = latest and watch.level() == "high" and not self._sprayed_since(latest.time)
        if not interval_days and not is_reached:
            return None
        cover = self._tracker.cover.protecting(self._disease, now)
        sprays = filter(None, (last, cover))
        due = (
            [max((_next_spray(each, interval_days) for each in sprays), default=now)] if interval_days else []
        )
        due += [cover.until if cover else now] if is_reached else []
        deadline = min(due)
        if deadline - now > NOTICE_AHEAD:
            return None
        sentences = [self._words.say(watch.explain().reasons)]
        is_overdue = deadline <= now
        windows = (
            self._windows.before(now + NOTICE_AHEAD)[:1]
            if is_overdue
            else self._windows.before(deadline)[-1:]
        )
        sentences += [self._describe_cover(), self._windows.describe(windows)]
        headline = "Protect now" if is_overdue else f"Protect {self._words.before(deadline, self._now)}"
        topics = [Topic(self._key(self._disease.name, "due"))]
        if latest and latest.grade == "severe" and is_reached and not cover and now - latest.end < RECENT_FOR:
            topics.append(Topic(self._site.record_id(self._disease.name, latest.start, "high")))
        window = windows[0] if windows else None
        return _Choice("protect", headline, sentences, None if is_overdue else deadline, window, topics)

    def _expected(self) -> list[Infection]:
        ahead = self._outlook.infections if self._outlook else []
        return [each for each in ahead if each.disease == self._disease.name and each.time > self._now]

    def _sprayed_since(self, time: datetime) -> bool:
        return self._last is not None and self._last.spray.time >= time

    def _key(self, subject: str, *details: str) -> str:
        """A spray makes every topic new again."""
        sprayed = self._last.spray.time if self._last else EPOCH
        return self._site.record_id(subject, sprayed, *details)

    def _describe_cover(self, expected: datetime | None = None) -> str:
        """`expected` is when an infection would find the crop without cover."""
        words, last = self._words, self._last
        cover = self._tracker.cover.protecting(self._disease, self._now)
        if cover and expected and cover.until > expected:
            return f"By then rain will have washed off the {cover.name(words)}."
        if cover:
            return cover.describe(words)
        if last and last.is_washed_off:
            return f"{words.rain(last.rain_mm)} of rain washed off the {last.name(words)}."
        return f"The {last.name(words)} no longer protects." if last else ""

    def _describe_late_spray(self, infection: Infection) -> str:
        if self._last and self._sprayed_since(infection.too_late_from):
            return f"The {self._last.name(self._words)} came after it, and is not known to cure it."
        return ""

    def _describe_outlook(self) -> str:
        outlook = self._outlook
        if outlook is None or self._site.setting == "greenhouse":
            return ""
        if outlook.until is None:
            return outlook.summary
        if expected := self._expected():
            first = expected[0]
            if first.cover != "unprotected":
                remark = "but the spray should hold"
            elif self._sprayed_since(first.too_late_from):
                remark = "and the spray came too late for it"
            else:
                remark = "but it is too slight to spray for"
            sentence = f"An infection is expected {self._on(first.time)}, {remark}."
        else:
            nothing = (
                "No spray should fall due" if self._disease.rules.accumulates else "No infection is expected"
            )
            sentence = f"{nothing} {self._words.before(outlook.until, self._now)}."
        return f"{sentence} {self._describe_staleness()}".strip()

    def _describe_staleness(self) -> str:
        outlook = self._outlook
        is_stale = outlook and outlook.state == "stale"
        return (
            f"The forecast is old, from {self._moment(outlook.issued)}."
            if outlook and is_stale and outlook.issued
            else ""
        )

    def _look_from(self, infection: Infection) -> str:
        if infection.symptoms_from <= self._now:
            return "Look for symptoms"
        return f"Look for symptoms from {self._near_day(infection.symptoms_from)}"

    def _near_day(self, time: datetime) -> str:
        return self._words.near_day(time, self._now)

    def _moment(self, time: datetime) -> str:
        return self._words.moment(time, self._now)

    def _on(self, time: datetime) -> str:
        return self._words.on(time, self._now)


def describe_infection(infection: Infection, words: Wording, now: datetime | None = None) -> str:
    """Without `now`, days are given as dates."""
    facts = []
    if infection.wet_hours and infection.mean_temp_c is not None:
        facts.append(f"{infection.wet_hours:g} h wet at {words.temp(infection.mean_temp_c)}")
    if infection.rain_mm:
        facts.append(f"{words.rain(infection.rain_mm)} of rain")
    what = "a spray fell due" if infection.kind == SPRAY_DUE else f"{infection.grade} {_noun(infection)}"
    sentence = f"{what} {words.on(infection.time, now)}" + (f" ({', '.join(facts)})" if facts else "")
    if infection.sprayed:
        product = f" ({infection.product})" if infection.product else ""
        sentence += f", {infection.cover} by the spray of {words.day(infection.sprayed)}{product}"
    else:
        sentence += ", unprotected"
    return as_sentence(sentence) + _caveat(infection)


def _next_spray(last: Protection, interval_days: int) -> datetime:
    """A model's intervals are for a product that lasts a week. One that lasts longer adds its extra days."""
    return last.until if last.is_washed_off else last.until + (interval_days - 7) * DAY


def _worst(infections: Sequence[Infection]) -> Infection | None:
    """Of the highest grade, the earliest: its deadline comes first."""
    return min(infections, key=lambda each: (-GRADES.index(each.grade), each.time), default=None)


def _matters(infection: Infection) -> bool:
    return infection.kind != SUMMER or infection.grade != "light"


def _noun(infection: Infection) -> str:
    return f"{infection.kind} infection" if infection.kind else "infection"


def _caveat(infection: Infection) -> str:
    return _SUMMER_CAVEAT if infection.kind == SUMMER else ""


def _paragraph(sentences: Iterable[str]) -> str:
    """The caveat is said once, however many infections it holds for."""
    before, caveat, after = " ".join(filter(None, sentences)).partition(_SUMMER_CAVEAT)
    return before + caveat + after.replace(_SUMMER_CAVEAT, "")
