"""What a person is told, for the whole node: one message in the morning, if the plan or the crop has news.

Only what cannot wait for the next morning interrupts. The notices that were told are the only memory, so a
restart repeats nothing and forgets nothing.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from hashlib import sha256

from leafwatch.base.reason import Reason
from leafwatch.base.times import DAY, next_local_hour
from leafwatch.notices.items import Item, Topic, from_alerts, from_assessment
from leafwatch.records.alert import Alert, record_id
from leafwatch.records.assessment import Assessment
from leafwatch.records.notice import Notice
from leafwatch.text.wording import Wording

MORNING = range(7, 12)
# Nobody is woken to spray in the dark.
WAKING_HOURS = range(7, 21)


def due_notice(
    node_id: str,
    words: Wording,
    now: datetime,
    assessments: Iterable[Assessment],
    alerts: Iterable[Alert],
    told: Sequence[Notice],
    missed_morning: bool = False,
) -> Notice | None:
    """`alerts` are those of all blocks, and `told` is oldest first. Add the result to it for the next call.

    With `missed_morning`, the node was off through the last morning, and makes up for it now.
    """
    zone = words.zone
    local, told = now.astimezone(zone), [each for each in told if each.time <= now]
    parted = ((notice, topic.partition("=")) for notice in told for topic in notice.topics)
    last = {subject: (value, notice.time) for notice, (subject, _, value) in parted}
    values = {subject: value for subject, (value, _) in last.items()}

    def is_news(topic: Topic) -> bool:
        value, time = last.get(topic.subject, (None, now))
        return value != topic.value or local.date() - time.astimezone(zone).date() >= topic.repeats_after

    items = [item for each in assessments for item in from_assessment(each, zone, values)]
    items += from_alerts(alerts, now, values)
    calling = [item for item in items if any(is_news(each) and not each.is_minor for each in item.topics)]
    if not calling:
        return None
    next_morning = next_local_hour(now, MORNING.start, zone)
    notice_id = record_id(node_id, "notice", next_morning - DAY)
    is_first = not any(each.time.astimezone(zone).date() == local.date() for each in told if not each.urgent)
    is_morning = (missed_morning or local.hour in MORNING) and is_first
    if is_morning and not all(item.at_any_hour for item in calling):
        # A pass that was told before stays in every notice, so that the last one is the whole plan.
        chosen, urgent = [item for item in items if item.is_spray or any(map(is_news, item.topics))], False
    else:
        chosen, urgent = [item for item in calling if _cannot_wait(item, local, next_morning)], True
    if not chosen:
        return None
    topics = [*dict.fromkeys(f"{each.subject}={each.value}" for item in chosen for each in item.topics)]
    if urgent:
        notice_id += f"/{sha256(' '.join(topics).encode()).hexdigest()[:8]}"
    title, message = _word(chosen, words, now)
    return Notice(
        id=notice_id,
        time=now,
        node=node_id,
        urgent=urgent,
        title=title,
        message=message,
        actions=[*dict.fromkeys(request for item in chosen for request in item.requests)],
        valid_until=max(item.deadline or next_morning for item in chosen) if urgent else next_morning,
        topics=topics,
    )


def _cannot_wait(item: Item, local: datetime, next_morning: datetime) -> bool:
    is_close = item.act_by is not None and item.act_by < next_morning
    return item.at_any_hour or (is_close and local.hour in WAKING_HOURS)


def _word(items: Sequence[Item], words: Wording, now: datetime) -> tuple[str, str]:
    """The title and the message. The earliest spray leads, and questions come last."""
    in_order = sorted(
        items,
        key=lambda item: (
            not item.is_spray,
            not item.requests or "answer" in item.requests,
            item.deadline or now,
        ),
    )
    alike: list[tuple[Item, list[str]]] = []
    for item in in_order:
        bare = replace(item, block=None, topics=())
        blocks = next((blocks for other, blocks in alike if other == bare), None)
        if blocks is None:
            alike.append((bare, blocks := []))
        blocks += [item.block] if item.block else []

    def placed(text: str, blocks: list[str]) -> str:
        return words.say(Reason("in-blocks", blocks=blocks, text=text)) if blocks else text

    paragraphs = (
        placed("\n".join(words.say(line, now) for line in item.lines), blocks) for item, blocks in alike
    )
    (first, blocks), *rest = alike
    title = placed(words.say(first.title, now), blocks)
    if rest:
        title = words.say(Reason("title-and-more", title=title, count=len(rest)))
    return title, "\n\n".join(paragraphs)
