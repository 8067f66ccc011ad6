"""Spares a start the check of the whole database, when the file is just as a node closed it."""

import os
import time
from contextlib import suppress
from pathlib import Path

# A card can also decay unnoticed, so a node on a timer is still checked about once a day.
MOST_STARTS_UNCHECKED = 100


class CleanStop:
    def __init__(self, database: Path) -> None:
        self._database, self._note = database, database.with_suffix(".closed")
        self._starts_unchecked = 0

    def spares_check(self) -> bool:
        """Ask once, at the start."""
        with suppress(OSError, ValueError):
            *closed_as, starts = map(int, self._note.read_text("ascii").split())
            self._note.unlink()
            if closed_as == self._stamp() and starts < MOST_STARTS_UNCHECKED:
                self._starts_unchecked = starts + 1
        return self._starts_unchecked > 0

    def note(self) -> None:
        with suppress(OSError):
            # The kernel's own stamps are too coarse to show a change that follows at once.
            os.utime(self._database, ns=(time.time_ns(),) * 2)
            self._note.write_text(" ".join(map(str, [*self._stamp(), self._starts_unchecked])), "ascii")

    def _stamp(self) -> list[int]:
        stat = self._database.stat()
        return [stat.st_ino, stat.st_size, stat.st_mtime_ns]
