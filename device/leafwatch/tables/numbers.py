"""Numbers as they are typed: 12.5, 12,5, 1 234, 12 %, NA."""

import math
import re
import unicodedata
from collections.abc import Iterable

_NO_VALUE = {"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "null", "?", "."}
_NO_NUMBER = {"none", "nd", "n.d.", "missing", "inf", "-inf", "#div/0!", "#value!", "#num!", "#ref!"}
_DASHES = re.compile(r"[-–—]+(\.-+)?")
_GROUPING = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_PLAIN = {mark: re.compile(rf" *-?[0-9]{{1,30}}([{mark}][0-9]+)? *") for mark in ".,"}
_NUMBER = {
    mark: re.compile(rf"[-+]?((\d+|[1-9]\d{{0,2}}([{group}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?")
    for mark, group in (".,", ",.")
}


def is_missing(cell: str) -> bool:
    cell = cell.strip().lower()
    return cell in _NO_VALUE or bool(_DASHES.fullmatch(cell))


def lacks_number(cell: str) -> bool:
    """Wider than `is_missing`: "none" is a category in a column of text."""
    return is_missing(cell) or cell.strip().lower() in _NO_NUMBER


def is_number(cell: str) -> bool:
    return any(parse_number(cell, mark) is not None for mark in ".,")


def parse_number(cell: str, decimal_mark: str) -> float | None:
    if _PLAIN[decimal_mark].fullmatch(cell):
        return float(cell.replace(",", "."))
    text = _tidy(cell)
    if not _NUMBER[decimal_mark].fullmatch(text):
        return None
    number = float(text.replace("," if decimal_mark == "." else ".", "").replace(",", "."))
    return number if math.isfinite(number) else None


def reads_either_way(cell: str) -> bool:
    """1,234 is a little over one to some, and over a thousand to others."""
    return bool(_EITHER_WAY.fullmatch(_tidy(cell)))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most of the telling cells use; None if no cell tells."""
    points = commas = 0
    for text in map(_tidy, cells):
        with_point, with_comma = (bool(_NUMBER[mark].fullmatch(text)) for mark in ".,")
        points += with_point and not with_comma
        commas += with_comma and not with_point
    if points == commas == 0:
        return None
    return "," if commas > points else "."


def _tidy(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell).lower().replace("−", "-")
    return _GROUPING.sub("", text.strip().removesuffix("%").rstrip().lstrip("'"))
