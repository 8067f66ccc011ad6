"""Numbers as they are typed: 12.5, 12,5, 1 234, 12 %, NA."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

_NO_VALUE = {"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "null", "?", "."}
_NO_NUMBER = {"none", "nd", "n.d.", "missing", "inf", "-inf", "#div/0!", "#value!", "#num!", "#ref!"}
_DASHES = re.compile(r"[-–—]+(\.-+)?")
_GROUPING = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_PLAIN = re.compile(r" *-?[0-9]{1,30}([.,])([0-9]{1,2}|[0-9]{4,}) *")  # This one groups no thousands.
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


def readings(cell: str) -> dict[str, float]:
    """The number that the cell is with each decimal mark that fits it."""
    if plain := _PLAIN.fullmatch(cell):
        return {plain[1]: float(cell.replace(",", "."))}
    text = unicodedata.normalize("NFKC", cell).lower().replace("−", "-")
    text = _GROUPING.sub("", text.strip().removesuffix("%").rstrip().lstrip("'"))
    fitting = ((mark, group) for mark, group in (".,", ",.") if _NUMBER[mark].fullmatch(text))
    found = {mark: float(text.replace(group, "").replace(",", ".")) for mark, group in fitting}
    return found if all(map(math.isfinite, found.values())) else {}


def is_number(cell: str) -> bool:
    return bool(readings(cell))


def reads_either_way(cell: str) -> bool:
    """1,234 is a little over one to some, and over a thousand to others."""
    return len(set(readings(cell).values())) > 1


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most of the telling cells use; None if no cell tells."""
    marks = Counter(mark for each in map(readings, cells) if len(each) == 1 for mark in each)
    return max(".,", key=marks.__getitem__) if marks else None
