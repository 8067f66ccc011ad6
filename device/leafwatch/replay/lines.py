"""A replay as lines of text: JSON for programs, sentences for people."""

from collections import Counter, deque
from collections.abc import Iterator
from datetime import datetime, tzinfo
from textwrap import indent
from typing import Any

from pydantic_core import to_json

from leafwatch.agronomy.local_time import DAY
from leafwatch.agronomy.watch import NEED_NAMES
from leafwatch.records.hour import HOUR
from leafwatch.records.infection import Infection
from leafwatch.replay.run import BlockReplay, Replay

Line = dict[str, Any]


def json_lines(replay: Replay) -> Iterator[str]:
    return (to_json(line).decode() for line in records(replay))


def records(replay: Replay) -> Iterator[Line]:
    """Each hour, followed by what it brought. Times are text, in the local zone."""
    blocks = replay.blocks
    zone, waiting = blocks[0].site.zone, deque(sorted(_events(replay), key=lambda event: event[0]))
    for hours in zip(*(each.hours for each in blocks), strict=True):
        for each, hour in zip(blocks, hours, strict=True):
            line: Line = {
                "type": "hour",
                "time": hour.start.astimezone(zone).isoformat(),
                "air_temp_c": hour.air_temp_c,
                "rh_pct": hour.rh_pct,
                "rain_mm": hour.rain_mm,
                "wet": hour.wet,
                "wetness_source": hour.wetness_source,
            }
            yield line | {"block": each.site.block} if each.site.block else line
        while waiting and (waiting[0][0] <= hours[0].start + HOUR or hours[0] is blocks[0].hours[-1]):
            yield _in_zone(waiting.popleft()[1], zone)


def _events(replay: Replay) -> Iterator[tuple[datetime, Line]]:
    for each in replay.blocks:
        yield from (
            (alert.time, {"type": "alert", **vars(alert), **alert.model_dump(include={"reasons"})})
            for alert in each.alerts
        )
        yield from ((one.time, {"type": "infection", **vars(one)}) for one in each.block.infections())
        yield from ((at, {"type": "outlook", "issued": at, **vars(one)}) for at, one in each.foretold)
    yield from ((notice.time, {"type": "notice", **vars(notice)}) for notice in replay.notices)


def _in_zone(line: Line, zone: tzinfo) -> Line:
    times = {
        key: value.astimezone(zone).isoformat() for key, value in line.items() if isinstance(value, datetime)
    }
    return line | times


def text_lines(replay: Replay, as_notices: bool) -> Iterator[str]:
    """Every alert, or the notices, and then a summary of each block."""
    zone = replay.blocks[0].site.zone
    if not as_notices:
        for alert in sorted((one for each in replay.blocks for one in each.alerts), key=lambda one: one.time):
            block = f"{alert.block}: " if alert.block else ""
            yield f"{local_time(alert.time, zone)}  {alert.level:<8}  {block}{alert.message}"
    else:
        for notice in replay.notices:
            yield f"{local_time(notice.time, zone)}  {notice.title}"
            yield indent(notice.message.replace("\n\n", "\n"), "    ")
    for each in replay.blocks:
        yield ""
        yield describe_hours(each)
        infections, now = each.block.infections(), each.hours[-1].start + HOUR
        each.refresh_outlook(now, has_news=True)
        risks, advice = each.block.risks(), each.block.advice(now, each.outlook)
        for disease in each.site.diseases:
            count, severe, unprotected = count_infections(infections, disease.name)
            last = advice[disease.name]
            yield (
                f"{disease.name}: {counted(count, 'infection')}, {severe} severe, {unprotected} unprotected. "
                f"Risk in the last hour: {risks[disease.name].level}. {last.headline}. {last.reason}"
            )
    more = "" if as_notices else "; --notices prints them"
    yield f"{counted(len(replay.notices), 'notice')} would have reached a phone{more}."


def local_time(time: datetime, zone: tzinfo) -> str:
    return time.astimezone(zone).isoformat(" ", "minutes")[:16]


def describe_hours(replay: BlockReplay) -> str:
    hours, site = replay.hours, replay.site
    first, last = (hour.start.astimezone(site.zone).date() for hour in (hours[0], hours[-1]))
    sources = Counter(hour.wetness_source for hour in hours)
    return (f"{site.block}: " if site.block else "") + (
        f"{counted(len(hours), 'hour')} from {first} to {last} ({site.zone}, {site.setting}), "
        f"{sum(hour.wet is True for hour in hours)} of them wet. "
        f"Wetness was measured in {sources['measured']}, estimated in {sources['estimated']} "
        f"and unknown in {sources['unknown']}."
    )


def count_infections(infections: list[Infection], disease: str) -> tuple[int, int, int]:
    """All of them, the severe ones, and those that no spray met."""
    own = [each for each in infections if each.disease == disease]
    return (
        len(own),
        sum(each.grade == "severe" for each in own),
        sum(each.cover == "unprotected" for each in own),
    )


def blind_spots(replay: Replay) -> Iterator[str]:
    """No alerts from a file that lacks a model's inputs must not pass for a safe season."""
    hours = replay.blocks[0].hours
    for need, words in NEED_NAMES.items():
        blind = {one.name: None for each in replay.blocks for one in each.site.diseases if need in one.needs}
        if blind and all(getattr(hour, need) is None for hour in hours):
            yield f"The file gives no {words}, which {', '.join(blind)} cannot do without; see --column."
    first, last = hours[0].start, hours[-1].start + DAY
    for what, times in [
        ("spray", [spray.time for each in replay.blocks for spray in each.diary.sprays]),
        ("forecast run", [run.issued for run in replay.forecasts]),
    ]:
        if times and not any(first <= time <= last for time in times):
            yield f"No {what} falls within the weather's dates; check the year, and --date-order."


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
