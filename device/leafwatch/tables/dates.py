"""Dates and times of day as they are typed. A column repeats both, so each spelling is parsed once.

A bare number could be 2024051418, Unix time or a spreadsheet's day. Each reading is tried on the first rows,
and the one that gives real dates at a logger's steady step is taken.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from functools import partial
from itertools import chain, islice, pairwise
from operator import itemgetter
from typing import Literal, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from leafwatch.tables.sheets import Coded, Rows
from leafwatch.tables.zones import DAY_S, Seconds, parse_offset, utc_time

DateOrder = Literal["dmy", "mdy", "ymd"]
Refuse = Callable[[str, int, str], NoReturn]  # It takes a column, a row and what is wrong there.
_Days = dict[str, dict[str, int]]  # Each date has its day number under each order.
Ask = Callable[[str, str], None]  # It takes the likeliest answer and the question.

YEAR_FIRST = "YYYYMMDDHH"
_EPOCH, _SERIAL_OF_1970 = date(1970, 1, 1).toordinal(), 25_569
_ROWS_TRIED = 300
# This is how each month's name starts, in the languages whose headings are known.
_MONTHS = re.compile(
    "(j[aä]n|ene|gen)|(f[eé][bv])|(m[aä]r|mrz|maa|mrt)|(a[pvb]r)|(ma[yi]|mei|mag)|(jun|juin|giu)"
    "|(jul|juil|lug)|(aug|ago|ao[uû])|(se[pt])|(o[cktu]t)|(nov)|(d[eéi][cz])"
)
# These clocks have no colon: 20240514T1800, 20240514:1810, 2024-05-14 18h00, 14.05.2024 18.00, 2024-05-14T18.
_BARE_CLOCK = re.compile(
    r"\s*(\d{8}|\d{1,4}[-/.]\d\d?[-/.]\d{2,4})[tT :_]+(\d\d?)(?:[.h]?(\d\d)(?:\.?(\d\d))?|h)?"
    r"\s*([zZ]|UTC|[-+]\d\d:?\d\d)?\s*"
)
_CLOCK = re.compile(
    r"[t_,]?\s*(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?\s?(?:m\.?)?(?![a-z]))?\s*(.*)"
)
_FRACTION = re.compile(r"[.,](?<=:\d\d:\d\d.)\d+")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
# Abbreviations such as CST and IST stand for several zones, so they settle none.
_NO_OFFSET = re.compile(r"|(?!gmt)[a-z]{2,3}t|uhr|uur|h")
_NAME_AFTER_OFFSET = re.compile(r"(?<=\d) +(?:[a-z]{3,5}|\([a-z ]+\))$")  # One such is "+0000 UTC".


class Stamps(NamedTuple):
    """What the clock showed, in seconds since 1970, and its offset from UTC (NaN where none is written)."""

    wall_s: Seconds
    offset_s: NDArray[np.float32]
    counts_to_24: bool  # The day ends with 24:00, and none starts with 0:00.


class TimeCells(NamedTuple):
    """The first of `columns` is blamed for a bad time. `reading` is how a bare number was read."""

    columns: list[str]
    days: Coded[str]
    clocks: Coded[str]
    reading: str | None = None

    def parse(self, rows: Rows, order: DateOrder | None, refuse: Refuse, ask: Ask | None = None) -> Stamps:
        """Without `ask`, dates that fit several orders are refused."""
        days, clocks = self.days.take(rows), self.clocks.take(rows)

        def blame(cells: Coded[str], cell: str, problem: str) -> NoReturn:
            row = rows[np.argmax(cells.codes == cells.values.index(cell))]
            refuse(self.columns[0], row, f"{problem}; write it as 2024-05-31 14:30")

        orders: list[str] = [order] if order else ["dmy", "mdy", "ymd"]
        readings = {day: _day_readings(day) for day in days.values}
        for day, reading in readings.items():
            if not reading.keys() & orders:
                blame(days, day, "is not a date" + f" in the order {' or '.join(orders)}" * bool(reading))
            orders = [each for each in orders if each in reading]
        orders, doubtful = _likeliest_orders(orders, readings, several_a_day=len(clocks.values) > 1)
        doubt = f"could be in the order {' or '.join(orders)}"
        if doubtful and ask:
            ask(orders[0], f'"{doubtful.strip()}" {doubt}; give --date-order.')
        elif doubtful:
            blame(days, doubtful, f"{doubt}, unless you give --date-order {orders[0]} or {orders[1]}")
        problem = "has no time of day that can be read"
        parsed = [parse_clock(clock) or blame(clocks, clock, problem) for clock in clocks.values]
        seconds, offsets = zip(*parsed, strict=True)
        wall_s = (DAY_S * np.array([each[orders[0]] for each in readings.values()], np.int64))[days.codes]
        wall_s += np.array(seconds, np.int32)[clocks.codes]
        counts_to_24 = DAY_S in seconds and 0 not in seconds
        return Stamps(wall_s, np.array(offsets, np.float32)[clocks.codes], counts_to_24)


def has_date(cell: str) -> bool:
    return bool(_day_readings(_split(None, cell)[0]))


def is_time_number(cell: str) -> bool:
    return any(_seconds(reading, cell) is not None for reading in _READINGS)


def is_compact_time(cell: str) -> bool:
    """Ten digits or more that spell a date and an hour, which no measurement does."""
    return len(cell.strip()) >= 10 and _seconds(YEAR_FIRST, cell) is not None


def split_times(column: str, cells: Callable[[], Iterator[str]]) -> TimeCells:
    """`cells` gives the column anew at each call, since a long one is too large to hold."""
    some = list(dict.fromkeys(filter(str.strip, islice(cells(), 10 * _ROWS_TRIED))))[:_ROWS_TRIED] or [""]
    reading, cut = _likeliest_reading(some), len(_split(None, some[0])[0])
    has_fractions = any(map(_FRACTION.search, some))

    def in_whole_seconds() -> Iterator[str]:
        return map(partial(_FRACTION.sub, ""), cells()) if has_fractions else cells()

    # A logger writes every time alike, so that all can be cut at one place.
    if cut >= 8 and all(cell.find(":") == cut + 2 for cell in some):
        clocks = Coded.of(map(itemgetter(slice(cut, None)), in_whole_seconds()))
        if all(clock.find(":") == 2 for clock in clocks.values):
            return TimeCells([column], Coded.of(map(itemgetter(slice(cut)), cells())), clocks)
    halves = Coded.of(chain.from_iterable(map(partial(_split, reading), in_whole_seconds())))
    return TimeCells([column], halves.take(slice(0, None, 2)), halves.take(slice(1, None, 2)), reading)


def parse_clock(text: str) -> tuple[int, float] | None:
    """The seconds since midnight and the offset from UTC. An empty text is midnight."""
    if not (match := _CLOCK.fullmatch((text or "0:00").strip().lower())):
        return None
    hour, minute, second = (int(part or 0) for part in match.groups()[:3])
    if match[4] and hour <= 12:
        hour = hour % 12 + 12 * (match[4] == "p")
    seconds, zone = hour * 3600 + minute * 60 + second, _NAME_AFTER_OFFSET.sub("", match[5])
    offset_s = np.nan if _NO_OFFSET.fullmatch(zone) else parse_offset(zone)
    return None if seconds > DAY_S or max(minute, second) > 59 or offset_s is None else (seconds, offset_s)


def _day_readings(text: str) -> dict[str, int]:
    """The day number under each order that gives a real date. A spelling that leaves no doubt suits all."""
    text = _WEEKDAY.sub("", text.strip().lower()).removesuffix("t")
    compact = re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text)
    parts = list(compact.groups()) if compact else re.findall(r"\d+|[a-zäçéû]{3,}", text)
    if len(parts) != 3:
        return {}
    spelled = "ymd" if len(parts[0]) == 4 and parts[0].isdigit() else ""
    for at, month in enumerate(map(_MONTHS.match, parts[:2])):
        if month:
            parts[at], spelled = str(month.lastindex), spelled or ("mdy", "dmy")[at]
    readings = {}
    for order in ("dmy", "mdy", "ymd"):
        typed = dict(zip(spelled or order, parts, strict=True))
        with suppress(ValueError, OverflowError):
            year = int(typed["y"]) + (0 if len(typed["y"]) == 4 else 2000 if int(typed["y"]) < 70 else 1900)
            if len(typed["y"]) in (2, 4) and 1900 <= year < 2200:
                readings[order] = date(year, int(typed["m"]), int(typed["d"])).toordinal() - _EPOCH
    return readings


def _likeliest_orders(orders: list[str], readings: _Days, several_a_day: bool) -> tuple[list[str], str]:
    """Of the orders that fit every date. Also a date on which they differ, if the first is not sure."""
    if several_a_day:  # A record that runs through midnight goes on to the next day, not the next month.
        steps = {each: np.diff([day[each] for day in readings.values()]) for each in orders}
        midnights = {each: np.sum(np.abs(steps[each]) == 1) for each in orders}
        orders = [each for each in orders if midnights[each] == max(midnights.values())]
    doubtful = next((day for day, each in readings.items() if len(set(map(each.get, orders))) > 1), "")
    # Nobody writes the month first with dots, nor a short year first with slashes.
    is_dotted = orders[0] == "dmy" and doubtful.count(".") >= 2
    return orders, "" if is_dotted or (orders[1:] == ["ymd"] and "-" not in doubtful) else doubtful


def _from_seconds(seconds: float, suffix: str) -> tuple[str, str]:
    text = utc_time(round(seconds)).isoformat()
    return text[:10], text[11:19] + suffix


def _from_digits(digits: str, century: str = "") -> tuple[str, str]:
    digits = (century + digits.removesuffix(".0")).ljust(14, "0")
    return digits[:8], f"{digits[8:10]}:{digits[10:12]}:{digits[12:]}"


# Each has what such a number looks like, and how it splits. Of readings that fit as well, the first is taken.
_READINGS: dict[str, tuple[re.Pattern[str], Callable[[str], tuple[str, str]]]] = {
    YEAR_FIRST: (re.compile(r"(19|20|21)\d{6}(\d\d){0,3}(\.0)?"), _from_digits),
    "Unix time": (
        re.compile(r"(9\d{8}|[12]\d{9})((\d{3}){1,3}|\.\d+)?"),  # It counts seconds, or down to nanoseconds.
        lambda cell: _from_seconds(float(cell) / 1000 ** (max(len(cell.partition(".")[0]) - 9, 0) // 3), "Z"),
    ),
    "YYMMDDHH": (re.compile(r"\d{8}(\d\d){0,2}"), partial(_from_digits, century="20")),
    "a spreadsheet's day number": (
        re.compile(r"[2-6]\d{4}([.,]\d+)?"),
        lambda cell: _from_seconds((float(cell.replace(",", ".")) - _SERIAL_OF_1970) * DAY_S, ""),
    ),
}


def _split(reading: str | None, cell: str) -> tuple[str, str]:
    """The date, and the time of day with whatever follows it."""
    if reading and _READINGS[reading][0].fullmatch(cell.strip()):
        return _READINGS[reading][1](cell.strip())
    colon = cell.find(":")
    has_clock = colon > 8 and cell[colon - 3] not in "+-"  # Otherwise the colon is an offset's.
    if not has_clock and (bare := _BARE_CLOCK.fullmatch(cell)):
        return bare[1], f"{bare[2]}:{bare[3] or '00'}:{bare[4] or '00'}{bare[5] or ''}"
    cut = len(cell) if colon < 0 else max(colon - 2, 0)
    return cell[:cut], cell[cut:]


def _seconds(reading: str, cell: str) -> int | None:
    if not _READINGS[reading][0].fullmatch(cell.strip()):
        return None
    day_text, clock_text = _split(reading, cell)
    day, clock = _day_readings(day_text), parse_clock(clock_text)
    return day["ymd"] * DAY_S + clock[0] if day and clock else None


def _likeliest_reading(cells: list[str]) -> str | None:
    def is_steady(times: list[int]) -> bool:
        steps = Counter(abs(later - earlier) for earlier, later in pairwise(times))
        step, count = steps.most_common(1)[0] if steps else (0, 0)
        return (step % 60 == 0 or step in (5, 10, 15, 20, 30)) and count >= 0.97 * (len(times) - 1)

    times = {each: [at for cell in cells if (at := _seconds(each, cell)) is not None] for each in _READINGS}
    fitting = [each for each in _READINGS if 2 * len(times[each]) > len(cells)]
    # Weekly dates such as 20120105 are also hours of a day in 2020, but a four-digit year that fits stands.
    if YEAR_FIRST in fitting and len(cells[0].strip()) == 8:
        return YEAR_FIRST
    return max(fitting, key=lambda each: is_steady(times[each]), default=None)
