"""Dates and times of day as they are typed. A column repeats both, so each spelling is parsed once."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import pairwise
from typing import Literal, NoReturn

import numpy as np
from numpy.typing import NDArray

from leafwatch.tables.cells import Coded
from leafwatch.tables.zones import DAY_S, parse_offset

DateOrder = Literal["dmy", "mdy", "ymd"]
Refuse = Callable[[int, str], NoReturn]

_EPOCH = date(1970, 1, 1).toordinal()
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# A clock without a colon: 20240514T1800, 20240514:1810, 2024-05-14 18h00, 14.05.2024 18.00, 2024-05-14T18.
_BARE_CLOCK = re.compile(
    r"\s*(\d{8}|\d{1,4}[-/.]\d\d?[-/.]\d{2,4})[tT :_]+(\d\d?)(?:[.h]?(\d\d)(?:\.?(\d\d))?|h)?"
    r"\s*([zZ]|UTC|[-+]\d\d:?\d\d)?\s*"
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_NO_OFFSET = re.compile(r"|(?!gmt)[a-z]{2,3}t")
_NAME_AFTER_OFFSET = re.compile(r"(?<=\d) +(?:[a-z]{3,5}|\([a-z ]+\))$")  # as in "+0000 UTC"
_CLOCK = re.compile(
    r"[t_,]?\s*(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?\s?(?:m\.?)?(?![a-z]))?\s*(.*)"
)


@dataclass(frozen=True)
class DoubtfulOrder:
    """The dates were read in the first of `orders`, and fit the others as well."""

    orders: list[str]
    example: str
    refuse: Callable[[], NoReturn]


@dataclass(frozen=True)
class Stamps:
    """What the clock showed, in seconds since 1970, and its offset from UTC (NaN where none is written)."""

    wall_s: NDArray[np.int64]
    offset_s: NDArray[np.float32]
    counts_to_24: bool  # the day ends with 24:00, and none starts with 0:00
    doubt: DoubtfulOrder | None


def has_date(cell: str) -> bool:
    return bool(day_readings(split_clock(cell)[0]))


def split_clock(cell: str) -> tuple[str, str]:
    """The date, and the time of day with whatever follows it."""
    colon = cell.find(":")
    has_clock = colon > 8 and cell[colon - 3] not in "+-"  # else the colon is an offset's
    if not has_clock and (bare := _BARE_CLOCK.fullmatch(cell)):
        return bare[1], f"{bare[2]}:{bare[3] or '00'}:{bare[4] or '00'}{bare[5] or ''}"
    cut = len(cell) if colon < 0 else max(colon - 2, 0)
    return cell[:cut], cell[cut:]


def parse_stamps(days: Coded, clocks: Coded, order: DateOrder | None, refuse: Refuse) -> Stamps:
    """`refuse(row, problem)` raises the error for a cell."""
    day_numbers, doubt = _day_numbers(days, order, refuse, several_a_day=len(clocks.values) > 1)
    parsed = []
    for clock in clocks.values:
        try:
            parsed.append(parse_clock(clock))
        except ValueError:
            refuse(
                clocks.first_row(clock), "has no time of day that can be read; write it as 2024-05-31 14:30"
            )
    seconds, offsets = zip(*parsed, strict=True)
    wall_s = (np.array(day_numbers, np.int64) * DAY_S)[days.codes]
    wall_s += np.array(seconds, np.int32)[clocks.codes]
    return Stamps(
        wall_s, np.array(offsets, np.float32)[clocks.codes], DAY_S in seconds and 0 not in seconds, doubt
    )


def parse_clock(text: str) -> tuple[int, float]:
    if not text:
        return 0, np.nan
    match = _CLOCK.fullmatch(text.strip().lower())
    if not match:
        raise ValueError(text)
    hour, minute, second = (int(part or 0) for part in match.groups()[:3])
    if match[4] and hour <= 12:
        hour = hour % 12 + 12 * (match[4] == "p")
    seconds = hour * 3600 + minute * 60 + second
    if seconds > DAY_S or max(minute, second) > 59:
        raise ValueError(text)
    # Abbreviations such as CST and IST stand for several zones, so they settle none.
    zone = _NAME_AFTER_OFFSET.sub("", match[5])
    return seconds, np.nan if _NO_OFFSET.fullmatch(zone) else parse_offset(zone)


def day_readings(text: str) -> dict[str, int]:
    """The day number under each order that gives a real date; under "any" if the spelling leaves no doubt."""
    text = _WEEKDAY.sub("", text.strip().lower()).removesuffix("t")
    compact = re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text)
    parts = list(compact.groups()) if compact else re.findall(r"\d+|[a-z]{3,}", text)
    if len(parts) != 3 or max(map(len, parts)) > 9:
        return {}
    names = [index for index, part in enumerate(parts) if part[:3] in _MONTHS]
    orders = ["ymd"] if len(parts[0]) == 4 and parts[0].isdigit() else ["dmy", "mdy", "ymd"]
    if names:
        parts[names[0]] = str(_MONTHS.index(parts[names[0]][:3]) + 1)
        orders = [order for order in orders if order.index("m") == names[0]][:1]
    readings = {}
    for order in orders:
        year, month, day = (parts[order.index(letter)] for letter in "ymd")
        with suppress(ValueError):
            century = 0 if len(year) == 4 else 2000 if int(year) < 70 else 1900
            if len(year) in (2, 4) and 1900 <= int(year) + century < 2200:
                day_number = date(int(year) + century, int(month), int(day)).toordinal() - _EPOCH
                readings[order if len(orders) > 1 else "any"] = day_number
    return readings


def _day_numbers(
    days: Coded, order: str | None, refuse: Refuse, several_a_day: bool
) -> tuple[list[int], DoubtfulOrder | None]:
    readings = {day: day_readings(day) for day in days.values}
    orders = [order] if order else ["dmy", "mdy", "ymd"]
    for day, reading in readings.items():
        if not reading:
            refuse(days.first_row(day), "is not a date; write it as 2024-05-31 14:30")
        possible = [each for each in orders if each in reading or "any" in reading]
        if not possible:
            refuse(
                days.first_row(day), f"is no date in the order {' or '.join(orders)}; write it as 2024-05-31"
            )
        orders = possible
    numbers = {each: [one.get(each, one.get("any", 0)) for one in readings.values()] for each in orders}
    if several_a_day:
        # A record that runs through midnight goes on to the next day, not the next month or year.
        midnights = {each: sum(abs(b - a) == 1 for a, b in pairwise(numbers[each])) for each in orders}
        orders = [each for each in orders if midnights[each] == max(midnights.values())]
    doubtful = [day for day, reading in readings.items() if len({reading.get(each) for each in orders}) > 1]
    if doubtful and "dmy" in orders and doubtful[0].count(".") >= 2:
        orders = ["dmy"]  # nobody writes the month first with dots
    elif doubtful and len(orders) == 2 and orders[1] == "ymd" and "-" not in doubtful[0]:
        orders = orders[:1]  # nor a short year first with slashes
    elif doubtful:
        problem = (
            f"could be in the order {' or '.join(orders)}; write the dates as 2024-05-31, "
            f"or give --date-order {orders[0]} or {orders[1]}"
        )
        doubt = DoubtfulOrder(
            orders, doubtful[0].strip(), partial(refuse, days.first_row(doubtful[0]), problem)
        )
        return [one.get(orders[0], one.get("any", 0)) for one in readings.values()], doubt
    return [one.get(orders[0], one.get("any", 0)) for one in readings.values()], None
