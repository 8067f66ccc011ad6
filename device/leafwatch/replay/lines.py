"""A replay as lines of text: JSON for programs, sentences for people."""

from collections import Counter, deque
from collections.abc import Iterator
from datetime import datetime, tzinfo
from itertools import groupby
from textwrap import indent
from typing import Any

from pydantic_core import to_json

from leafwatch.agronomy.needs import FAVOURABLE
from leafwatch.agronomy.tracker import SPRAY_DUE
from leafwatch.agronomy.watch import NEED_NAMES
from leafwatch.base.times import DAY
from leafwatch.records.diary import Spray
from leafwatch.records.hour import HOUR
from leafwatch.records.infection import Infection
from leafwatch.replay.grower import by_the_calendar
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
            (
                alert.time,
                {"type": "alert", **vars(replay.words.alert(alert)), **alert.model_dump(include={"reasons"})},
            )
            for alert in each.alerts
        )
        yield from ((spray.time, _spray_line(spray, each)) for spray in each.followed)
        yield from ((one.time, {"type": "infection", **vars(one)}) for one in each.block.infections())
        yield from ((at, {"type": "outlook", "issued": at, **vars(one)}) for at, one in each.foretold)
    yield from ((notice.time, {"type": "notice", **vars(notice)}) for notice in replay.notices)


def _spray_line(spray: Spray, replay: BlockReplay) -> Line:
    fields = {"block": replay.site.block, "product": spray.product.name or None, "diseases": spray.diseases}
    return {"type": "spray", "time": spray.time, **fields}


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
            message = replay.words.alert(alert).message
            yield f"{local_time(alert.time, zone)}  {alert.level:<8}  {block}{message}"
    else:
        for notice in replay.notices:
            yield f"{local_time(notice.time, zone)}  {notice.title}"
            yield indent(notice.message.replace("\n\n", "\n"), "    ")
    for each in replay.blocks:
        yield ""
        yield describe_hours(each)
        infections, assessment, say = each.block.infections(), each.assessment, replay.words.say
        if climate := assessment.climate:
            last_week = say([*climate.findings, climate.trend, climate.remedy])
            yield f"climate: {say(climate.summary)}. {last_week}".strip()
        for disease in each.site.diseases:
            count, severe, unprotected = count_infections(infections, disease.name)
            last = assessment.advice[disease.name]
            yield (
                f"{disease.name}: {counted(count, 'infection')}, {severe} severe, {unprotected} unprotected. "
                f"Risk in the last hour: {assessment.risks[disease.name].level}. "
                f"{say(last.summary, last.time)}. {say(last.reasons, last.time)}"
            )
        yield from describe_costs(each) if replay.is_followed else ()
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


def describe_costs(replay: BlockReplay) -> Iterator[str]:
    """What the season would have cost by the plan, and by the calendar."""

    def cover(infections: list[Infection]) -> str:
        serious = [each for each in infections if each.grade != "light" and each.kind != SPRAY_DUE]
        met = Counter(each.disease for each in serious if each.cover != "unprotected")
        counts = Counter(each.disease for each in serious)
        return (
            ", ".join(f"{met[name]} of {count} {name}" for name, count in counts.items()) or "there were none"
        )

    sprays, zone = replay.followed, replay.site.zone
    for time, tank in groupby(sprays, lambda each: each.time):
        products = (f"{each.product.name or 'a protectant'} ({', '.join(each.diseases)})" for each in tank)
        yield f"{local_time(time, zone)}  sprayed {' and '.join(products)}"
    passes, uses = len({each.time for each in sprays}), Counter(each.product.name for each in sprays)
    used = "".join(f", {count} with {name}" for name, count in uses.items() if name)
    weekly, weekly_infections = by_the_calendar(replay.site, replay.hours, replay.block.diary)
    yield f"By the plan: {passes} {'pass' if passes == 1 else 'passes'}{used}."
    yield f"  Moderate or severe infections covered: {cover(replay.block.infections())}."
    yield f"By the calendar: {weekly} weekly {'pass' if weekly == 1 else 'passes'}."
    yield f"  Moderate or severe infections covered: {cover(weekly_infections)}."
    yield "Both growers are simulated. The plan leaves alone the infections that do not matter to the crop."


def count_infections(infections: list[Infection], disease: str) -> tuple[int, int, int]:
    """All of them, the severe ones, and those that no spray met. A week to scout in is none."""
    own = [each for each in infections if each.disease == disease and each.kind != FAVOURABLE]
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
        ("spray", [spray.time for each in replay.blocks for spray in each.block.diary.sprays]),
        ("forecast run", [run.issued for run in replay.blocks[0].forecasts]),
    ]:
        if times and not any(first <= time <= last for time in times):
            yield f"No {what} falls within the weather's dates; check the year, and --date-order."


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
