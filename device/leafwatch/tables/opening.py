"""Opens a file by what it holds, whatever its name ends in; or a data frame."""

import csv
import gzip
import io
import re
import zlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, count, islice, repeat
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

import charset_normalizer

from leafwatch.base.errors import InputError
from leafwatch.tables.numbers import is_number
from leafwatch.tables.sheets import TOP_ROWS, NumberedRow, Sheet, cell_text
from leafwatch.tables.workbooks import XML_NAMESPACE, read_workbook

MAX_TEXT_MB, MAX_WORKBOOK_MB = 200, 50

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_ALIGNED_CELL = re.compile(r"\S+(?: [apAP][mM]?\b)?")  # "1:30 pm" is one cell.


class DataFrame(Protocol):
    """As pandas has it. The node does not need pandas."""

    def __getattr__(self, name: str) -> Any: ...


Source = str | PathLike[str] | DataFrame


def source_name(source: Source) -> str:
    return str(source) if isinstance(source, str | PathLike) else "the data frame"


@contextmanager
def open_sheets(source: Source) -> Iterator[list[Sheet]]:
    """A text file is one sheet. Empty and hidden sheets are left out."""
    place = source_name(source)
    try:
        sheets = _read_file(place) if isinstance(source, str | PathLike) else [_read_frame(place, source)]
        if not any(sheet.top for sheet in sheets):
            raise InputError(f"{place}: the file is empty")
        yield [sheet for sheet in sheets if sheet.top]
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{place}: the packed file is damaged or cut short; fetch it again") from None
    except csv.Error as error:
        raise InputError(f"{place}: not a readable table ({error}); look for an unclosed quote") from None
    except OSError as error:
        raise InputError(f"{place}: {error.strerror}") from None
    except MemoryError:
        raise InputError(f"{place}: this computer has too little memory for it; split the file") from None


def _read_file(place: str) -> list[Sheet]:
    with Path(place).open("rb") as file:
        unpacked = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        is_workbook = unpacked.peek(4).startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0"))
        limit_mb = MAX_WORKBOOK_MB if is_workbook else MAX_TEXT_MB
        content = unpacked.read(limit_mb * 10**6 + 1)
    if len(content) > limit_mb * 10**6:
        raise InputError(f"{place}: the file is over the limit of {limit_mb} MB; split it")
    start = content[:4096].replace(b"\0", b"").lower()
    if is_workbook or XML_NAMESPACE.encode() in start:
        return read_workbook(place, content, is_xml=not is_workbook)
    if b"<html" in start or b"<table" in start:
        raise InputError(f"{place}: this is a web page; open it in a spreadsheet, and save it as xlsx or CSV")
    found = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=10).best()
    if found is None or len(re.findall("\0+", str(found)[:1000])) > 3:
        cure = "unpack it if it is an archive, or save it as UTF-8 CSV or as xlsx"
        raise InputError(f"{place}: this is neither text nor a workbook; {cure}")
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig" if found.encoding == "utf_8" else found.encoding)
    # A logger that loses power leaves NUL bytes on its card.
    lines = map(str.replace, text, repeat("\0"), repeat(" "))
    return [Sheet(place, _split_lines(place, lines), content.count(b"\n") or content.count(b"\r"))]


def _split_lines(place: str, lines: Iterator[str]) -> Iterator[NumberedRow]:
    top = list(islice(lines, TOP_ROWS))
    rule = next((at for at, line in enumerate(top[:-1]) if re.fullmatch(r"-{20,}\s*", line)), None)
    if rule is not None and "  " in top[rule + 1] and not re.search("[\t;]|[a-z],", top[rule + 1]):
        yield from zip(_split_aligned(top, rule, lines), count(1))
        return
    reader, row = csv.reader(chain(top, lines), delimiter=_separator(top), skipinitialspace=True), [""]
    for row in reader:
        yield row, reader.line_num
    if row and row[-1].endswith("\n") and (swallowed := row[-1].count("\n") - 1):
        line = reader.line_num - swallowed
        raise InputError(f"{place}, line {line}: a quote opens here and never closes; remove it")


def _separator(lines: list[str]) -> str:
    """The one that gives most rows the same width. A comma loses ties, since it may be a decimal mark."""

    def even_rows(separator: str) -> int:
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
        return max(widths.values(), default=0)

    last = next((line for line in reversed(lines) if line.strip()), "")
    is_spaced = sum(map(is_number, last.split())) >= 3 and not any(sign in last for sign in "\t;|")
    # Between spaces, a comma is a decimal mark. One beside a letter, as in a header, parts cells.
    like_last = (line for line in lines if line.count(",") == last.count(","))
    is_spaced = is_spaced and not any(re.search(r"\D,|,\D", line) for line in like_last)
    return " " if is_spaced else max("\t;|,", key=even_rows)


def _split_aligned(top: list[str], rule: int, rest: Iterable[str]) -> Iterator[list[str]]:
    """Columns lined up with spaces under a rule of dashes. A heading belongs to the column below it."""
    ends = [word.end() for word in _ALIGNED_CELL.finditer(top[rule + 1])]
    for line in top[:rule]:
        cells = [""] * len(ends)
        for word in re.finditer(r"\S+", line):
            cells[min(bisect_right(ends, word.start()), len(ends) - 1)] += f" {word[0]}"
        yield cells
    yield from map(_ALIGNED_CELL.findall, chain([""], top[rule + 1 :], rest))


def _read_frame(place: str, frame: DataFrame) -> Sheet:
    """An index of times, or one with a name, is a column. Lines count as in the frame's CSV file."""
    has_own_index = frame.index.dtype.kind == "M" or any(frame.index.names)
    frame = frame.reset_index(drop=not has_own_index, allow_duplicates=True)
    # Days are held as their midnights, which a diary must not take for the hour of a spray.
    for name, times in frame.select_dtypes("datetime").items():
        if times.equals(times.dt.normalize()):
            frame[name] = times.dt.date
    cells = frame.astype(object).where(frame.notna(), None).itertuples(index=False)
    rows = (list(map(cell_text, row)) for row in chain([frame.columns], cells))
    return Sheet(place, zip(rows, count(1)), len(frame.index))
