"""A CSV file or its like, as one sheet."""

import codecs
import csv
import io
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, count, islice, repeat
from typing import BinaryIO

import charset_normalizer

from leafwatch.base.errors import InputError
from leafwatch.tables.numbers import is_number
from leafwatch.tables.sheets import MAX_ROWS, TOP_ROWS, NumberedRow, Sheet, too_large

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_CHUNK = 1 << 18
_ALIGNED_CELL = re.compile(r"\S+(?: [apAP][mM]?\b)?")  # "1:30 pm" is one


def read_text(place: str, file: BinaryIO) -> Sheet:
    found = charset_normalizer.from_bytes(_survey(place, file), cp_isolation=_ENCODINGS, threshold=10).best()
    if found is None or "\0" in str(found)[:1000]:
        raise _not_text(place)
    file.seek(0)
    encoding = "utf-8-sig" if found.encoding == "utf_8" else found.encoding
    return Sheet(place, chain.from_iterable(_runs_of_rows(place, io.TextIOWrapper(file, encoding))))


def _survey(place: str, file: BinaryIO) -> bytes:
    """Refuses too many rows before any is parsed. Returns the first part that shows the encoding."""
    telling, lines = b"", 0
    while chunk := file.read(_CHUNK):
        ends = chunk.count(b"\n") or chunk.count(b"\r")
        lines += ends
        if lines > MAX_ROWS:
            raise too_large(place)
        if not ends and len(chunk) == _CHUNK:
            raise _not_text(place)
        if not chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and telling.isascii():
            rest = file.readline(_CHUNK)  # so that no letter is cut in two
            chunk, lines = chunk + rest, lines + rest.endswith(b"\n")
        if not telling or (telling.isascii() and not chunk.isascii()):
            telling = chunk
    return telling


def _not_text(place: str) -> InputError:
    return InputError(
        f"{place}: this is neither text nor a workbook; unpack it if it is an archive, "
        "or save it as UTF-8 CSV or as xlsx"
    )


@contextmanager
def _explaining(place: str) -> Iterator[None]:
    try:
        yield
    except csv.Error as error:
        raise InputError(f"{place}: not a readable table ({error}); look for an unclosed quote") from None
    except UnicodeError:
        raise InputError(f"{place}: its parts are in different encodings; save it as UTF-8") from None


def _runs_of_rows(place: str, text: io.TextIOWrapper) -> Iterator[Iterable[NumberedRow]]:
    with _explaining(place):
        top = list(islice(text, TOP_ROWS))
        rule = next((at for at, line in enumerate(top[:-1]) if re.fullmatch(r"-{20,}\s*", line)), None)
        if rule is not None and "  " in top[rule + 1] and not re.search("[\t;]|[a-z],", top[rule + 1]):
            yield zip(_split_aligned(top, rule, text), count(1))
            return
        separator, part, done = _separator(top), "".join(top), 0
        # Until a quote or a padded cell comes, splitting is all there is to do, and it is quicker.
        while part and not any(sign in f"\n{part}" for sign in ('"', f"{separator} ", "\n ")):
            lines = part.removesuffix("\n").split("\n")
            yield zip(map(str.split, lines, repeat(separator)), count(done + 1))
            part, done = text.read(_CHUNK) + text.readline(), done + len(lines)
        yield _split_quoted(place, chain(io.StringIO(part), text), separator, done)


def _split_quoted(place: str, lines: Iterable[str], separator: str, done: int) -> Iterator[NumberedRow]:
    reader, row = csv.reader(lines, delimiter=separator, skipinitialspace=True), [""]
    with _explaining(place):
        for row in reader:
            yield row, done + reader.line_num
    if row and row[-1].endswith("\n") and row[-1].count("\n") > 1:
        line = done + reader.line_num - row[-1].count("\n") + 1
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
    yield []
    yield from map(_ALIGNED_CELL.findall, chain(top[rule + 1 :], rest))
