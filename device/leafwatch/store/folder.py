"""The node's data folder."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from leafwatch.base.errors import InputError


def make_data_dir(data_dir: Path) -> None:
    try:
        data_dir.mkdir(0o750, parents=True, exist_ok=True)
    except OSError as error:
        cure = "run as the node's user, or " * isinstance(error, PermissionError) + "change `data_dir`"
        raise InputError(f"{data_dir} cannot be made a folder ({error.strerror}); {cure}") from None


@contextmanager
def sole_use_of(data_dir: Path, cure: str = "stop it first") -> Iterator[None]:
    make_data_dir(data_dir)
    with locked(data_dir, f"another node is running on this folder; {cure}"):
        yield


@contextmanager
def locked(path: Path, refusal: str) -> Iterator[None]:
    """Keeps other processes that ask for the same folder out of it."""
    folder = os.open(path, os.O_RDONLY)
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{path}: {refusal}") from None
        yield
    finally:
        os.close(folder)
