"""What a person is told, for the whole node: one message in the morning, if there is something to do.

Only what cannot wait for the next morning interrupts. The notices of the last week are the only memory, so a
restart repeats nothing and forgets nothing.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256

from leafwatch.agronomy.advice import UNKNOWN_REACH
from leafwatch.agronomy.local_time import DAY, next_local_hour
from leafwatch.agronomy.settings import CONDENSATION
from leafwatch.records.advice import Advice, Topic
from leafwatch.records.alert import Alert, record_id
from leafwatch.records.fault import part_title
from leafwatch.records.hour import HOUR
from leafwatch.records.notice import PLATE_FAULT, Notice, waits_for_notice
from leafwatch.records.verdict import DISEASED
from leafwatch.text.wording import Wording, in_sentence, listed

MORNING = range(7, 12)
# Nobody is woken to spray in the dark.
WAKING_HOURS = range(7, 21)
# What the morning's notice leaves less time for than this cannot wait for it.
TIME_TO_ACT = timedelta(hours=3)
REMEMBERED_DAYS = 7
MOST_IN_TITLE = 3


@dataclass(frozen=True)
class _Item:
    topics: Sequence[Topic]
    subject: str  # for the title
    paragraph: str
    deadline: datetime | None = None
    footnotes: Sequence[str] = ()
    is_spray: bool = False
    at_any_hour: bool = False


def due_notice(
    node_id: str,
    words: Wording,
    now: datetime,
    advice: Iterable[Advice],
    alerts: Iterable[Alert],
    told: Iterable[Notice],
    missed_morning: bool = False,
) -> Notice | None:
    """`advice` and `alerts` are those of all blocks. Add the result to `told` before the next call.

    With `missed_morning`, the node was off through the last morning, and makes up for it now.
    """
    local = now.astimezone(words.zone)
    days_ago = [((local.date() - each.time.astimezone(words.zone).date()).days, each) for each in told]
    recent = [(days, notice) for days, notice in days_ago if 0 <= days < REMEMBERED_DAYS]
    known = {topic for _, notice in recent for topic in notice.topics}
    items = _from_advice(advice) + _from_alerts(alerts, now, known)
    next_morning = next_local_hour(now, MORNING.start, words.zone)
    next_chance = now + HOUR if local.hour + 1 in MORNING else next_morning
    new = [item for item in items if any(_is_due(each, known, next_chance) for each in item.topics)]
    if not new:
        return None
    is_first_today = not any(days == 0 and not notice.urgent for days, notice in recent)
    if (
        (missed_morning or local.hour in MORNING)
        and is_first_today
        and not all(item.at_any_hour for item in new)
    ):
        new = [item for item in items if any(topic.key not in known for topic in item.topics)]
        still = [item for item in items if item not in new and item.is_spray]
        footnotes = [note for item in new for note in item.footnotes if note not in known]
        title, message, topics = _compose(new, still, list(dict.fromkeys(footnotes)), words, now)
        notice_id, valid_until, urgent = record_id(node_id, "notice", next_morning - DAY), next_morning, False
    elif pressing := [item for item in new if _cannot_wait(item, local, next_morning)]:
        title, message, topics = _compose(pressing, [], [], words, now)
        digest = sha256(" ".join(topics).encode()).hexdigest()[:8]
        notice_id, urgent = record_id(node_id, "notice", next_morning - DAY, digest), True
        valid_until = max(item.deadline or next_morning for item in pressing)
    else:
        return None
    return Notice(
        id=notice_id,
        time=now,
        node=node_id,
        urgent=urgent,
        title=title,
        message=message,
        valid_until=valid_until,
        topics=topics,
    )


def _is_due(topic: Topic, known: set[str], next_chance: datetime) -> bool:
    is_minor = topic.is_minor or topic.minor_after in known
    is_last_chance = topic.tell_by is not None and topic.tell_by < next_chance
    return topic.key not in known and (is_last_chance or not is_minor)


def _cannot_wait(item: _Item, local: datetime, next_morning: datetime) -> bool:
    is_close = item.deadline is not None and item.deadline < next_morning + TIME_TO_ACT
    return item.at_any_hour or (is_close and local.hour in WAKING_HOURS)


def _from_advice(advice: Iterable[Advice]) -> list[_Item]:
    """Blocks with the same advice share one item."""
    alike: dict[tuple[str, str, str], list[Advice]] = {}
    for each in advice:
        if each.topics:
            alike.setdefault((each.title, each.headline, each.brief), []).append(each)
    items = []
    for (title, headline, brief), group in alike.items():
        blocks = listed([each.block for each in group if each.block])
        subject = f"{title} in {blocks}" if blocks else title
        notes = [UNKNOWN_REACH for each in group if UNKNOWN_REACH in each.reason]
        items.append(
            _Item(
                [topic for each in group for topic in each.topics],
                subject,
                f"{subject}: {in_sentence(headline)}. {brief}",
                group[0].deadline,
                notes + [each.question for each in group if each.question],
                is_spray=group[0].action in ("cure", "protect"),
            )
        )
    return items


def _from_alerts(alerts: Iterable[Alert], now: datetime, known: set[str]) -> list[_Item]:
    """Of each subject and photo the latest, unless that is its end. Infections come as advice instead."""
    own = (alert for alert in alerts if alert.kind != "infection" and waits_for_notice(alert))
    latest = {
        (alert.block, alert.kind, alert.subject, str(alert.evidence.get("photo_id"))): alert
        for alert in sorted(own, key=lambda alert: alert.time)
    }
    return [
        _Item(
            [_topic(alert)],
            _subject(alert),
            f"{alert.block}: {alert.message}" if alert.block else alert.message,
            alert.valid_until if alert.subject == CONDENSATION else None,
            at_any_hour=alert.subject == CONDENSATION,
        )
        for alert in latest.values()
        if alert.level not in ("none", "unknown")
        and now < alert.valid_until
        and alert.id not in known
        and "answer" not in alert.evidence
    ]


def _topic(alert: Alert) -> Topic:
    """A sensor's doubt that comes and goes calls for a notice once a week, and a slight one never."""
    if alert.subject != PLATE_FAULT:
        return Topic(alert.id, is_minor=alert.level == "low")
    kind = f"{alert.block}/{alert.subject}/{alert.evidence.get('fault')}/{alert.level}"
    return Topic(alert.id, (kind,), alert.level == "low", kind)


def _subject(alert: Alert) -> str:
    if alert.kind == "fault":
        return part_title(alert.subject, alert.block)
    name = "Symptoms" if alert.subject == DISEASED else alert.subject.replace("_", " ").capitalize()
    name += " seen on the leaves" * (alert.kind == "symptom")
    return f"{name} in {alert.block}" if alert.block else name


def _compose(
    new: list[_Item], still: list[_Item], footnotes: list[str], words: Wording, now: datetime
) -> tuple[str, str, list[str]]:
    """Title, message and topics. Sprays lead, and those that were advised before share one line."""
    new = sorted(new, key=lambda item: (not item.is_spray, item.deadline or now))
    paragraphs = [item.paragraph for item in new]
    if still:
        sprays = [
            f"{in_sentence(item.subject)} {words.before(item.deadline, now) if item.deadline else 'now'}"
            for item in still
        ]
        paragraphs.append(f"Still to spray: {listed(sprays)}.")
    leading = (item for item in new if item.is_spray or not new[0].is_spray)
    subjects = list(dict.fromkeys(in_sentence(item.subject) for item in leading))
    if len(subjects) > MOST_IN_TITLE:
        subjects[MOST_IN_TITLE - 1 :] = [f"{len(subjects) - MOST_IN_TITLE + 1} more"]
    title = f"Spray for {listed(subjects)}" if new[0].is_spray else listed([new[0].subject, *subjects[1:]])
    keys = (key for item in new + still for topic in item.topics for key in (topic.key, *topic.implies))
    return title, "\n\n".join(paragraphs + footnotes), [*dict.fromkeys(keys), *footnotes]
