"""Opens a file by what it holds, whatever its name ends in; or a data frame."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, count
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from leafwatch.base.errors import InputError
from leafwatch.tables.sheets import Sheet, cell_text
from leafwatch.tables.text_files import read_text
from leafwatch.tables.workbooks import XML_NAMESPACE, read_workbook, read_xml_workbook

MAX_TEXT_MB = 200
MAX_WORKBOOK_MB = 50

_GZIP_SIGNATURE = b"\x1f\x8b"
_WORKBOOK_SIGNATURES = (b"PK\3\4", b"\xd0\xcf\x11\xe0")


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
        if isinstance(source, str | PathLike):
            with Path(source).open("rb") as file:
                yield _with_rows(place, _read_file(place, _unpacked(file)))
        else:
            yield _with_rows(place, [_read_frame(place, source)])
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{place}: the gzipped file is damaged or cut short; fetch it again") from None
    except OSError as error:
        raise InputError(f"{place}: {error.strerror}") from None
    except MemoryError:
        raise InputError(f"{place}: this computer has too little memory for it; split the file") from None


def _with_rows(place: str, sheets: list[Sheet]) -> list[Sheet]:
    if not any(sheet.top for sheet in sheets):
        raise InputError(f"{place}: the file is empty")
    return [sheet for sheet in sheets if sheet.top]


def _unpacked(file: io.BufferedReader) -> BinaryIO:
    """A pipe or a gzipped file is read into memory, up to a byte past the limit."""
    if file.peek(2).startswith(_GZIP_SIGNATURE):
        return io.BytesIO(gzip.GzipFile(fileobj=file).read(MAX_TEXT_MB * 10**6 + 1))
    return file if file.seekable() else io.BytesIO(file.read(MAX_TEXT_MB * 10**6 + 1))


def _read_file(place: str, file: BinaryIO) -> list[Sheet]:
    start, size = file.read(4096), file.seek(0, io.SEEK_END)
    file.seek(0)
    is_workbook = start.startswith(_WORKBOOK_SIGNATURES)
    limit_mb = MAX_WORKBOOK_MB if is_workbook else MAX_TEXT_MB
    if size > limit_mb * 1e6:
        raise InputError(f"{place}: the file is over the limit of {limit_mb} MB; split it")
    if is_workbook:
        return read_workbook(place, file)
    if XML_NAMESPACE.encode() in start.replace(b"\0", b""):
        return read_xml_workbook(place, file)
    if b"<html" in start.lower() or b"<table" in start.lower():
        raise InputError(f"{place}: this is a web page; open it in a spreadsheet, and save it as xlsx or CSV")
    return [read_text(place, file)]


def _read_frame(place: str, frame: DataFrame) -> Sheet:
    """An index of times, or one with a name, is a column. Lines count as in the frame's CSV file."""
    if frame.index.dtype.kind == "M" or any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    # Days are held as their midnights, which a diary must not take for the hour of a spray.
    frame = frame.copy()
    for name, times in frame.select_dtypes("datetime").items():
        if times.equals(times.dt.normalize()):
            frame[name] = times.dt.date
    cells = frame.astype(object).where(frame.notna(), None).itertuples(index=False)
    rows = (list(map(cell_text, row)) for row in chain([frame.columns], cells))
    return Sheet(place, zip(rows, count(1)))
