"""Writing files, so that nothing is lost and users' text stays text."""

import os
from itertools import count
from pathlib import Path


def write_durably(path: Path, content: bytes) -> None:
    """After a power cut the file is whole or as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def rename_aside(path: Path, mark: str) -> Path:
    """To the first free name of the form NAME-MARK-N."""
    names = (path.with_stem(f"{path.stem}-{mark}-{number}") for number in count(1))
    return path.rename(next(name for name in names if not name.exists()))


def as_text(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula; an apostrophe keeps it text."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
