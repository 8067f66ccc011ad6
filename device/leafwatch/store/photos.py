"""Photos on disk, under a quota. Routine ones make way first, then those of symptoms, then of alerts."""

import logging
import shutil
import threading
from collections import deque
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal, get_args

from leafwatch.base.files import write_durably

# Left for the system and the database, whatever the quota allows.
KEEP_FREE_BYTES = 200_000_000

Shelf = Literal["routine", "symptoms", "evidence"]

log = logging.getLogger(__name__)


class PhotoArchive:
    """Names start with the time, so sorted names are oldest first."""

    def __init__(self, data_dir: Path, quota_mb: float) -> None:
        self._folders = {shelf: data_dir / "photos" / shelf for shelf in get_args(Shelf)}
        self.corrected = data_dir / "corrected"  # a grower's own work, which the quota never takes
        self._quota_bytes = quota_mb * 1e6
        self._data_dir = data_dir
        self._lock = threading.Lock()
        self._oldest: deque[Path] = deque()
        self._used_bytes = 0
        self._is_counted = False

    def save(self, name: str, photo: bytes, shelf: Shelf = "routine") -> bool:
        """Never raises: a verdict and its alert matter more than their photo."""
        path = self._folders[shelf] / name
        if not self.make_room(len(photo), for_evidence=shelf == "evidence"):
            return False
        try:
            write_durably(path, photo)
        except OSError as error:
            log.warning("%s was not kept: %s", path, error.strerror)
            return False
        with self._lock:
            self._used_bytes += len(photo)
            if shelf == "routine" and self._oldest and self._oldest[0].parent != path.parent:
                self._oldest.appendleft(path)
        return True

    def find(self, name: str) -> Path | None:
        paths = (folder / Path(name).name for folder in self._folders.values())
        return next((path for path in paths if path.is_file()), None)

    def all(self) -> list[Path]:
        return [path for folder in self._folders.values() for path in _files(folder)]

    def make_room(self, size: int = 0, for_evidence: bool = False) -> bool:
        with self._lock:
            try:
                return self._prune(size, for_evidence)
            except OSError as error:
                log.warning("No room could be made for photos: %s", error)
                return False

    def _prune(self, size: int, for_evidence: bool) -> bool:
        # Counted afresh before anything goes for a count that may be stale: users delete photos too.
        if not self._is_counted or (self._lacks_room(size) and not self._oldest):
            self._count()
        while self._lacks_room(size):
            if self._oldest:
                doomed = self._oldest.popleft()
            elif for_evidence and self._used_bytes + size <= self._quota_bytes:
                return True  # evidence may use the space that is kept free
            elif for_evidence and (evidence := _files(self._folders["evidence"])):
                doomed = evidence[0]
            else:
                return False
            try:
                self._used_bytes -= doomed.stat().st_size
                doomed.unlink()
            except FileNotFoundError:
                self._oldest.clear()
            if not self._oldest:
                self._count()
        return True

    def _count(self) -> None:
        self._used_bytes = 0
        for path in self.all():
            with suppress(FileNotFoundError):
                self._used_bytes += path.stat().st_size
        # In batches: a season's names would not fit in memory.
        routine = _files(self._folders["routine"])[:200]
        self._oldest = deque(routine or _files(self._folders["symptoms"])[:1])
        self._is_counted = True

    def _lacks_room(self, size: int) -> bool:
        return self._used_bytes + size > self._quota_bytes or self._free() - size < KEEP_FREE_BYTES

    def _free(self) -> int:
        return shutil.disk_usage(self._data_dir).free


def archive_name(time: datetime, camera: str, key: str, original_name: str) -> str:
    return f"{time:%Y%m%dT%H%M%SZ}-{camera}-{key[:8]}{Path(original_name).suffix.lower() or '.jpg'}"


def _files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*"), key=lambda path: path.name)
