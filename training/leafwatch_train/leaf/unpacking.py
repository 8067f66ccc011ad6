"""A ZIP of photos stands for its folder."""

import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from leafwatch.base.errors import InputError


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    if path.is_dir():
        yield path
        return
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, path.stem)
        try:
            with zipfile.ZipFile(path) as archive:
                for member in archive.infolist():
                    member.filename = member.filename.replace("\\", "/")  # as Windows PowerShell writes them
                    archive.extract(member, folder)
        except OSError as error:
            raise InputError(f"{path} was not unpacked into {scratch}: {error.strerror}") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
            raise InputError(f"{path} is no folder, and no whole ZIP file without a password") from None
        yield folder
