"""The node's data folder."""

import fcntl
import os
import pwd
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from leafwatch.base.errors import InputError
from leafwatch.base.reason import Reason

FILE_NAME, MARKER_NAME, RESERVE_NAME = "leafwatch.db", "leafwatch.since", "leafwatch.reserve"
_OWN_NAMES = (MARKER_NAME, RESERVE_NAME, "photos", "corrected", "models", "sign-ins")


def make_data_dir(data_dir: Path) -> None:
    try:
        data_dir.mkdir(0o750, parents=True, exist_ok=True)
    except OSError as error:
        cure = "run as the node's user, or " * isinstance(error, PermissionError) + "change `data_dir`"
        raise InputError(f"{data_dir} cannot be made a folder ({error.strerror}); {cure}") from None


def hand_over(data_dir: Path) -> None:
    """Gives what root has made to the folder's owner, who could not write it. No link is followed."""
    with suppress(OSError):
        owner = data_dir.stat()
        if os.geteuid() != 0 or owner.st_uid == 0:
            return
        for depth, (_, folders, files, parent) in enumerate(os.fwalk(data_dir.resolve())):
            if depth == 0:
                folders[:], files[:] = filter(_is_own, folders), filter(_is_own, files)
            for name in (*folders, *files):
                found = os.lstat(name, dir_fd=parent)
                if found.st_uid == 0 and (stat.S_ISDIR(found.st_mode) or found.st_nlink == 1):
                    os.chown(name, owner.st_uid, owner.st_gid, dir_fd=parent, follow_symlinks=False)


def _is_own(name: str) -> bool:
    return name in _OWN_NAMES or name.startswith(FILE_NAME)


def wrong_owner(path: Path) -> Reason | None:
    """If a file in this user's own folder cannot be written, since it is another's."""
    with suppress(OSError, KeyError):
        is_anothers = path.stat().st_uid != os.geteuid() == path.parent.stat().st_uid
        if is_anothers and not os.access(path, os.W_OK, effective_ids=True):
            user = pwd.getpwuid(os.geteuid()).pw_name
            return Reason("storage-of-another", path=str(path), user=user, folder=str(path.parent))
    return None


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
