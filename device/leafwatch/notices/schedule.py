"""What a person is told, for the whole node: one message in the morning, if the plan or the crop has news.

Only what cannot wait for the next morning interrupts. The notices that were told are the only memory, so a
restart repeats nothing and forgets nothing.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from functools import lru_cache
from hashlib import sha256

from leafwatch.agronomy.settings import CONDENSATION
from leafwatch.base.reason import Reason
from leafwatch.base.times import DAY, next_local_hour
from leafwatch.notices.greenhouse import climate_first, in_greenhouse
from leafwatch.notices.items import WEEK, Item, Topic, from_alerts, from_assessment, from_suspicions
from leafwatch.notices.settings import DEFAULTS, NoticeSettings
from leafwatch.records.alert import Alert, record_id
from leafwatch.records.assessment import Assessment
from leafwatch.records.notice import Notice
from leafwatch.records.suspicion import Suspicion
from leafwatch.text.wording import Wording

AFTERNOON = range(15, 19)
# The topic that counts a notice toward the weekly limit of a node's greenhouses.
RATIONED = "greenhouse="


def due_notice(
    node_id: str,
    words: Wording,
    now: datetime,
    assessments: Sequence[Assessment],
    alerts: Iterable[Alert],
    told: Sequence[Notice],
    settings: NoticeSettings = DEFAULTS,
    missed_morning: bool = False,
    suspicions: Iterable[Suspicion] = (),
) -> Notice | None:
    """`alerts` are those of all blocks, and `told` is oldest first. Add the result to it for the next call.

    With `missed_morning`, the node was off through the last morning, and makes up for it now.
    """
    zone = words.zone
    local, told = now.astimezone(zone), [each for each in told if each.time <= now]
    values, times = _last_told(told)

    def is_news(topic: Topic) -> bool:
        value, time = values.get(topic.subject), times.get(topic.subject, now)
        return value != topic.value or local.date() - time.astimezone(zone).date() >= topic.repeats_after

    rationed = [local.date() - each.time.astimezone(zone).date() for each in told if RATIONED in each.topics]
    this_week = [age for age in rationed if age < WEEK]

    def calls(item: Item) -> bool:
        """A morning's notices are spread over the week, so that bad news never waits long for its turn."""
        if (limit := item.per_week) is not None:
            is_early = not item.is_for_tonight and any(age * limit < WEEK for age in this_week)
            if len(this_week) >= limit or is_early:
                return False
        return any(is_news(each) and not each.is_minor for each in item.topics)

    alerts = (each for each in alerts if each.subject != CONDENSATION or settings.wake_for_condensation)
    seen = [*from_alerts(alerts, now, values), *from_suspicions(suspicions, now)]
    items = [
        item
        for item in _items(assessments, seen, zone, values)
        if local.hour in AFTERNOON or not item.is_for_tonight
    ]
    calling = list(filter(calls, items))
    if not calling:
        return None
    next_morning = next_local_hour(now, settings.morning.start, zone)
    notice_id = record_id(node_id, "notice", next_morning - DAY)
    routine = (each.time for each in told if not each.urgent and now - each.time < 2 * DAY)
    is_first = not any(time.astimezone(zone).date() == local.date() for time in routine)
    is_morning = (missed_morning or local.hour in settings.morning) and is_first
    if is_morning and not all(item.at_any_hour for item in calling):
        # A pass that was told before stays in every notice, so that the last one is the whole plan.
        chosen, urgent = [item for item in items if item.is_spray or any(map(is_news, item.topics))], False
    else:
        is_awake = local.hour in settings.waking_hours
        pressing = (item for item in calling if is_awake and _cannot_wait(item, next_morning))
        chosen, urgent = [*(item for item in calling if item.at_any_hour), *pressing], True
        if any(item.is_for_tonight for item in chosen):  # it may be the week's last notice
            chosen += [
                item
                for item in items
                if item.per_week and item not in chosen and any(map(is_news, item.topics))
            ]
    if not chosen:
        return None
    topics = [*dict.fromkeys(f"{each.subject}={each.value}" for item in chosen for each in item.topics)]
    topics += [RATIONED] * any(item.per_week is not None for item in chosen)
    chosen += climate_first(chosen, [each.plan.block for each in assessments if each.plan and each.climate])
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


def _last_told(told: Iterable[Notice]) -> tuple[dict[str, str], dict[str, datetime]]:
    """By subject, the value that it was last told with, and when."""
    values: dict[str, str] = {}
    times: dict[str, datetime] = {}
    for notice in told:
        values |= (its_values := _values_by_subject(*notice.topics))
        times |= dict.fromkeys(its_values, notice.time)
    return values, times


@lru_cache(1024)  # every call reads the whole year's notices
def _values_by_subject(*topics: str) -> Mapping[str, str]:
    return {subject: value for subject, _, value in (topic.partition("=") for topic in topics)}


def _items(
    assessments: Iterable[Assessment], seen: Sequence[Item], zone: tzinfo, told: Mapping[str, str]
) -> Iterator[Item]:
    """`seen` are the items of alerts and cameras."""
    for each in assessments:
        plan, climate, own = each.plan, each.climate, from_assessment(each, zone, told)
        if plan and climate:
            of_block = [item for item in seen if item.block == plan.block]
            seen = [item for item in seen if item.block != plan.block]
            own = in_greenhouse([*own, *of_block], each, plan, climate, told)
        yield from own
    yield from seen


def _cannot_wait(item: Item, next_morning: datetime) -> bool:
    return item.is_for_tonight or (item.act_by is not None and item.act_by < next_morning)


def _word(items: Sequence[Item], words: Wording, now: datetime) -> tuple[str, str]:
    """The title and the message. The earliest spray leads, and questions come last."""
    in_order = sorted(
        items,
        key=lambda item: (
            not item.is_spray,
            not item.is_for_tonight,
            "answer" in item.requests or bool(item.fault),
            item.title is None,
            item.deadline or now,
        ),
    )
    paragraphs: dict[str, list[Item]] = {}
    for item in in_order:
        bare = replace(item, block=None, topics=(), per_week=None)
        paragraphs.setdefault(item.paragraph or repr(bare), []).append(item)
    first, *rest = (group for group in paragraphs.values() if group[0].title)
    lead = next((item for item in first if item.title and item.requests), first[0]).title
    title = _placed(words.say([lead], now), _blocks(item for item in first if item.title == lead), words)
    if rest:
        title = words.say(Reason("title-and-more", title=title, count=len(rest)))
    return title, "\n\n".join("\n".join(_lines(group, words, now)) for group in paragraphs.values())


def _lines(items: Sequence[Item], words: Wording, now: datetime) -> Iterator[str]:
    """Each is said once. It names its blocks, unless they are those of the line above."""
    ranked = [
        ((not item.title, at), line, item) for item in items for at, line in enumerate(item.lines) if line
    ]
    tellers: dict[str, list[Item]] = {}
    for _, line, item in sorted(ranked, key=lambda each: each[0]):
        tellers.setdefault(words.say(line, now), []).append(item)
    above: list[str] = []
    for text, own in tellers.items():
        blocks = _blocks(own)
        yield text if blocks == above else _placed(text, blocks, words)
        above = blocks


def _blocks(items: Iterable[Item]) -> list[str]:
    return [*dict.fromkeys(item.block for item in items if item.block)]


def _placed(text: str, blocks: Sequence[str], words: Wording) -> str:
    return words.say(Reason("in-blocks", blocks=blocks, text=text)) if blocks else text
