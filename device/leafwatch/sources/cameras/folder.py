"""Photos that something else puts into a folder. The folder is only ever read."""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timezone
from hashlib import blake2b
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from leafwatch.base.errors import DeviceError
from leafwatch.base.photo_paths import PHOTO_SUFFIXES, is_clutter
from leafwatch.base.reason import Reason
from leafwatch.sources.cameras.encoded import LARGEST_PHOTO_BYTES, TOO_LARGE, is_cut_off
from leafwatch.sources.cameras.settings import FolderCamera

# A file counts as written when it has not changed for this long,
QUIET_S = 1.0
# but one that stops short of its end gets this long before it is handed over as it is.
STALLED_S = 30.0

_SUFFIXES = tuple(PHOTO_SUFFIXES)
# A card or disk has these at its top, closed to all but root or full of deleted photos.
_SYSTEM_FOLDERS = ("lost+found", "System Volume Information", "#recycle")


@dataclass(frozen=True)
class NewPhoto:
    """`name` is the file's path within the folder. A file that is too large has a `problem`."""

    name: str
    key: str
    photo: bytes = field(repr=False)
    problem: Reason | None = None
    modified: datetime | None = None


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
        raise DeviceError(Reason("folder-is-data-dir", path=str(skip)))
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
        is_absent = isinstance(errors[0], FileNotFoundError | NotADirectoryError)
        code = "folder-absent" if is_absent else "folder-unreadable"
        raise DeviceError(Reason(code, path=_printable(errors[0].filename), count=len(errors)))


def _list_photos(root: Path, skip: Path | None, errors: list[OSError]) -> Iterator[_File]:
    visited = {os.path.realpath(skip)} if skip else set()
    for folder, subfolders, names in os.walk(root, onerror=errors.append, followlinks=True):
        if (real_path := os.path.realpath(folder)) in visited:
            subfolders.clear()
            continue
        visited.add(real_path)
        subfolders[:] = [each for each in subfolders if not (is_clutter(each) or each in _SYSTEM_FOLDERS)]
        prefix = "" if folder == str(root) else f"{os.path.relpath(folder, root)}/"
        for name in names:
            try:
                if name.lower().endswith(_SUFFIXES) and not is_clutter(name):
                    status, name = os.stat(f"{folder}/{name}"), prefix + name  # noqa: PTH116 - a Path costs more
                    if S_ISREG(status.st_mode):
                        yield _File(status.st_mtime_ns, name, _key(name, status), status.st_ctime)
            except FileNotFoundError:
                pass
            except OSError as error:
                errors.append(error)


def _read_if_finished(root: Path, file: _File) -> NewPhoto | None:
    with (root / file.name).open("rb") as content:
        is_too_large = os.fstat(content.fileno()).st_size > LARGEST_PHOTO_BYTES
        photo = b"" if is_too_large else content.read()
        status = os.fstat(content.fileno())
    if _key(file.name, status) != file.key:
        return None
    if not is_too_large and is_cut_off(photo) and abs(time.time() - status.st_mtime) < STALLED_S:
        return None
    modified = datetime.fromtimestamp(min(max(status.st_mtime, 0), 2**33), timezone.utc)
    return NewPhoto(_printable(file.name), file.key, photo, TOO_LARGE if is_too_large else None, modified)


def _key(name: str, status: os.stat_result) -> str:
    # Not the inode or change time: remounting a card or a chmod would make every photo new.
    return blake2b(os.fsencode(f"{name}/{status.st_size}/{status.st_mtime_ns}"), digest_size=12).hexdigest()


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")
