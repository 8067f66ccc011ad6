"""Splits a column of times into dates and times of day.

A bare number could be 2024051418, Unix time or a spreadsheet's day. Each reading is tried on the first rows,
and the one that gives real dates at a logger's steady step is taken.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from itertools import chain, pairwise
from sys import intern

import numpy as np

from leafwatch.tables.cells import Coded
from leafwatch.tables.dates import day_readings, parse_clock, split_clock
from leafwatch.tables.zones import DAY_S, utc_time

Split = Callable[[str], tuple[str, str]]

UNIX_TIME, DAY_NUMBER = "Unix time", "a spreadsheet's day number"

_SERIAL_OF_1970 = 25_569
_ROWS_TRIED = 300
_FRACTION = re.compile(r"(?<=:\d\d:\d\d)[.,]\d+")


@lru_cache(maxsize=4096)
def _day_text(day: int) -> str:
    return f"{utc_time(day * DAY_S):%Y-%m-%d}"


def _from_seconds(seconds: float, suffix: str) -> tuple[str, str]:
    day, second = divmod(round(seconds), DAY_S)
    return _day_text(day), f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}{suffix}"


def _from_digits(digits: str, century: str = "") -> tuple[str, str]:
    digits = (century + digits.removesuffix(".0")).ljust(14, "0")
    return digits[:8], f"{digits[8:10]}:{digits[10:12]}:{digits[12:]}"


# By name: what such a number looks like, and how it splits. Of readings that fit as well, the first is taken.
_READINGS: dict[str, tuple[re.Pattern[str], Split]] = {
    "YYYYMMDDHH": (re.compile(r"(19|20|21)\d{6}(\d\d){0,3}(\.0)?"), _from_digits),
    UNIX_TIME: (
        re.compile(r"(9\d{8}|[12]\d{9})((\d{3}){1,3}|\.\d+)?"),  # to the second, or up to the nanosecond
        lambda cell: _from_seconds(float(cell) / 1000 ** (max(len(cell.partition(".")[0]) - 9, 0) // 3), "Z"),
    ),
    "YYMMDDHH": (re.compile(r"\d{8}(\d\d){0,2}"), partial(_from_digits, century="20")),
    DAY_NUMBER: (
        re.compile(r"[2-6]\d{4}([.,]\d+)?"),
        lambda cell: _from_seconds((float(cell.replace(",", ".")) - _SERIAL_OF_1970) * DAY_S, ""),
    ),
}


def is_time_number(cell: str) -> bool:
    return any(_seconds(name, cell) is not None for name in _READINGS)


def is_compact_time(cell: str) -> bool:
    """Ten digits or more that spell a date and an hour, which no measurement does."""
    return len(cell.strip()) >= 10 and _seconds("YYYYMMDDHH", cell) is not None


def split_stamps(blocks: Iterable[Coded]) -> tuple[Coded, Coded, str | None]:
    """Dates, times of day, and the name of the reading if the cells are numbers."""
    blocks = iter(blocks)
    first = next(blocks)
    reading = _likeliest_reading([cell for cell in first.values[:_ROWS_TRIED] if cell.strip()])
    halves = [_split_block(block, reading) for block in chain([first], blocks)]
    days, clocks = (Coded.joined(half) for half in zip(*halves, strict=True))
    return days, clocks, reading


def _split_block(block: Coded, reading: str | None) -> list[Coded]:
    cells = block.values
    if _FRACTION.search(cells[-1]):  # else every row has a time of day of its own
        cells = [_FRACTION.sub("", cell) for cell in cells]
    halves = None if reading else _split_aligned(cells)
    halves = halves or [Coded.of(half) for half in zip(*map(partial(_split, reading), cells), strict=True)]
    # The blocks of a long file repeat each other's times of day.
    return [
        Coded(list(map(intern, each.values)), each.codes.astype(np.uint16)[block.codes]) for each in halves
    ]


def _split_aligned(cells: list[str]) -> list[Coded] | None:
    """A logger writes every time alike, so all can be cut at once."""
    cut, text = cells[0].find(":") - 2, "".join(cells)
    if cut < 8 or not text.isascii() or len(set(map(len, cells))) > 1:
        return None
    letters = np.frombuffer(text.encode(), np.uint8).reshape(len(cells), -1)
    if (letters[:, cut + 2] != ord(":")).any() or cells[0][cut - 1] in "+-":
        return None
    starts = np.flatnonzero(np.append(True, (letters[1:, :cut] != letters[:-1, :cut]).any(axis=1)))
    days = Coded.of([cells[row][:cut] for row in starts.tolist()])
    day_codes = np.repeat(days.codes, np.diff(starts, append=len(cells)))
    return [Coded(days.values, day_codes), Coded.of([cell[cut:] for cell in cells])]


def _split(reading: str | None, cell: str) -> tuple[str, str]:
    if reading and _READINGS[reading][0].fullmatch(cell.strip()):
        return _READINGS[reading][1](cell.strip())
    return split_clock(cell)


def _seconds(reading: str, cell: str) -> int | None:
    if not _READINGS[reading][0].fullmatch(cell.strip()):
        return None
    day, clock = _split(reading, cell)
    try:
        return day_readings(day)["any"] * DAY_S + parse_clock(clock)[0]
    except (KeyError, ValueError):
        return None


def _likeliest_reading(cells: list[str]) -> str | None:
    def fit(reading: str) -> tuple[bool, bool]:
        times = [seconds for cell in cells if (seconds := _seconds(reading, cell)) is not None]
        steps = Counter(abs(later - earlier) for earlier, later in pairwise(times))
        step, count = steps.most_common(1)[0] if steps else (0, 0)
        is_steady = (step % 60 == 0 or step in (5, 10, 15, 20, 30)) and count >= 0.97 * (len(times) - 1)
        return 2 * len(times) > len(cells), is_steady

    fits = {reading: fit(reading) for reading in _READINGS}
    best = max(fits, key=fits.__getitem__)
    # Weekly dates such as 20120105 are also hours of a day in 2020; a four-digit year that fits stands.
    if fits["YYYYMMDDHH"][0] and len(cells[0].strip()) == 8:
        return "YYYYMMDDHH"
    return best if fits[best][0] else None
