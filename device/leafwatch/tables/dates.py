"""Dates and times of day as they are typed. A column repeats both, so each spelling is parsed once."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from sys import intern
from typing import Literal, NoReturn

import numpy as np
from numpy.typing import NDArray

from leafwatch.tables.zones import DAY_S, parse_offset, utc_time

DateOrder = Literal["dmy", "mdy", "ymd"]
Refuse = Callable[[int, str], NoReturn]

_EPOCH = date(1970, 1, 1).toordinal()
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SERIAL = re.compile(r"[2-6]\d{4}([.,]\d+)?|[12]\d{9}")
_SERIAL_OF_1970 = 25_569
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_NO_OFFSET = re.compile(r"|(?!gmt)[a-z]{2,3}t")
_CLOCK = re.compile(
    r"[t_,]?\s*(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?\s?(?:m\.?)?(?![a-z]))?\s*(.*)"
)


@dataclass(frozen=True)
class Stamps:
    """What the clock showed, in seconds since 1970, and its offset from UTC (NaN where none is written)."""

    wall_s: NDArray[np.int64]
    offset_s: NDArray[np.float64]


def has_date(cell: str) -> bool:
    return bool(_readings(cell[: _clock_at(cell)]))


def parse_stamps(cells: Sequence[str], order: DateOrder | None, refuse: Refuse) -> Stamps:
    """`refuse(index, problem)` raises the error for a cell."""
    if cells and _SERIAL.fullmatch(cells[0]):
        cells = list(map(from_serial, cells))
    cuts = list(map(_clock_at, cells))
    days = [intern(cell[:cut]) for cell, cut in zip(cells, cuts, strict=True)]
    clocks = [intern(cell[cut:]) for cell, cut in zip(cells, cuts, strict=True)]
    day_numbers = _day_numbers(days, order, refuse, several_a_day=len(set(clocks)) > 1)
    seconds, offsets = {}, {}
    for clock in dict.fromkeys(clocks):
        try:
            seconds[clock], offsets[clock] = _parse_clock(clock)
        except ValueError:
            refuse(clocks.index(clock), "has no time of day that can be read; write it as 2024-05-31 14:30")
    wall_s = np.array([day_numbers[day] for day in days], np.int64) * DAY_S
    wall_s += np.array([seconds[clock] for clock in clocks], np.int64)
    return Stamps(wall_s, np.array([offsets[clock] for clock in clocks], np.float64))


def from_serial(cell: str) -> str:
    """A spreadsheet's date that lost its format (days since 1900), or Unix time."""
    if not _SERIAL.fullmatch(cell):
        return cell
    number = float(cell.replace(",", "."))
    if number > 1e9:
        return utc_time(number).isoformat()
    return f"{utc_time(round((number - _SERIAL_OF_1970) * DAY_S)):%Y-%m-%d %H:%M:%S}"


def _clock_at(cell: str) -> int:
    colon = cell.find(":")
    return len(cell) if colon < 0 else max(colon - 2, 0)


def _parse_clock(text: str) -> tuple[int, float]:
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
    return seconds, np.nan if _NO_OFFSET.fullmatch(match[5]) else parse_offset(match[5])


def _readings(text: str) -> dict[str, int]:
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


def _day_numbers(days: list[str], order: str | None, refuse: Refuse, several_a_day: bool) -> dict[str, int]:
    readings = {day: _readings(day) for day in dict.fromkeys(days)}
    orders = [order] if order else ["dmy", "mdy", "ymd"]
    for day, reading in readings.items():
        if not reading:
            refuse(days.index(day), "is not a date; write it as 2024-05-31 14:30")
        possible = [each for each in orders if each in reading or "any" in reading]
        if not possible:
            refuse(days.index(day), f"is no date in the order {' or '.join(orders)}; write it as 2024-05-31")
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
        refuse(
            days.index(doubtful[0]),
            f"could be in the order {' or '.join(orders)}; write the dates as 2024-05-31, "
            f"or for a weather file give --date-order {orders[0]} or {orders[1]}",
        )
    return dict(zip(readings, numbers[orders[0]], strict=True))
