"""Photos that something else puts into a folder. The folder is only ever read."""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from leafwatch.base.errors import DeviceError
from leafwatch.base.photo_paths import PHOTO_SUFFIXES, is_clutter
from leafwatch.sources.cameras.encoded import LARGEST_PHOTO_BYTES, TOO_LARGE, is_cut_off
from leafwatch.sources.cameras.settings import FolderCamera

# A file counts as written when it has not changed for this long,
QUIET_S = 1.0
# but one that stops short of its end gets this long before it is handed over as it is.
STALLED_S = 30.0

# A card or disk has these at its top, closed to all but root or full of deleted photos.
_SYSTEM_FOLDERS = ("lost+found/", "System Volume Information/", "#recycle/")


@dataclass(frozen=True)
class NewPhoto:
    """`name` is the file's path within the folder. With a `problem`, there are no bytes in `photo`."""

    name: str
    key: str
    photo: bytes = field(repr=False)
    problem: str | None = None


class _File(NamedTuple):
    modified_ns: int
    name: str
    key: str
    changed_at: float


def new_photos(
    settings: FolderCamera, seen: Callable[[str], bool], skip: Path | None = None
) -> Iterator[NewPhoto]:
    """Each finished file whose key is not `seen`, oldest first, read when its turn comes.

    A key stands for a name, size and modification time. `skip` is the node's own data folder.
    What cannot be read raises DeviceError, after all that can has been yielded.
    """
    if skip and os.path.realpath(skip) == os.path.realpath(settings.path):
        raise DeviceError(f"{skip} is the node's own data_dir; give the camera's `path` another folder")
    errors: list[OSError] = []
    for file in sorted(file for file in _list_photos(settings.path, skip, errors) if not seen(file.key)):
        # abs: a file server's clock, or ours, may be wrong.
        time.sleep(max(QUIET_S - abs(time.time() - file.changed_at), 0))
        try:
            if new := _read_if_finished(settings.path, file):
                yield new
        except FileNotFoundError:
            pass  # renamed or deleted since it was listed
        except OSError as error:
            errors.append(OSError(error.errno, error.strerror, str(settings.path / file.name)))
    if errors:
        more = f" (and {len(errors) - 1} more)" if len(errors) > 1 else ""
        is_absent = isinstance(errors[0], FileNotFoundError | NotADirectoryError)
        cure = "create or mount the folder, or correct `path`" if is_absent else "let the node's user read it"
        raise DeviceError(f"{_printable(errors[0].filename)}: {errors[0].strerror}{more}; {cure}")


def _list_photos(root: Path, skip: Path | None, errors: list[OSError]) -> Iterator[_File]:
    suffixes = tuple(PHOTO_SUFFIXES)
    visited = {os.path.realpath(skip)} if skip else set()
    prefixes = [""]
    while prefixes:
        prefix = prefixes.pop()
        real_path = os.path.realpath(root / prefix)
        if real_path in visited or prefix.endswith(_SYSTEM_FOLDERS):
            continue
        visited.add(real_path)
        for entry in _entries(root / prefix, errors):
            name = prefix + entry.name
            try:
                if entry.is_dir():
                    prefixes.append(f"{name}/")
                elif name.lower().endswith(suffixes) and entry.is_file():
                    status = entry.stat()
                    yield _File(status.st_mtime_ns, name, _key(name, status), status.st_ctime)
            except FileNotFoundError:
                pass
            except OSError as error:
                errors.append(error)


def _entries(folder: Path, errors: list[OSError]) -> Iterator["os.DirEntry[str]"]:
    try:
        with os.scandir(folder) as entries:
            yield from (each for each in entries if not is_clutter(each.name))
    except OSError as error:
        errors.append(OSError(error.errno, error.strerror, str(folder)))


def _read_if_finished(root: Path, file: _File) -> NewPhoto | None:
    with (root / file.name).open("rb") as content:
        is_too_large = os.fstat(content.fileno()).st_size > LARGEST_PHOTO_BYTES
        photo = b"" if is_too_large else content.read()
        status = os.fstat(content.fileno())
    if _key(file.name, status) != file.key:
        return None
    if not is_too_large and is_cut_off(photo) and abs(time.time() - status.st_mtime) < STALLED_S:
        return None
    return NewPhoto(_printable(file.name), file.key, photo, TOO_LARGE if is_too_large else None)


def _key(name: str, status: os.stat_result) -> str:
    # Not the inode or change time: remounting a card or a chmod would make every photo new.
    return blake2b(os.fsencode(f"{name}/{status.st_size}/{status.st_mtime_ns}"), digest_size=12).hexdigest()


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")
