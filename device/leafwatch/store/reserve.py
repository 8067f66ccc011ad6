"""Room on the disk, set aside beforehand, for the changes that a full database cannot take.

The file is overwritten in place, which needs no free space. Its two halves take turns, so a power cut spoils
only the copy that was being written.
"""

import json
import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from leafwatch.store.folder import RESERVE_NAME

HALF_BYTES = 2**21


class Reserve:
    """Each copy has a `number`, one higher than the last."""

    def __init__(self, data_dir: Path) -> None:
        self.number = 0
        self.content: Any = None  # of the newest whole copy that was found at the start
        self._path = data_dir / RESERVE_NAME
        self._is_blank = False
        with suppress(OSError):
            halves = self._path.read_bytes()
            for start in (0, HALF_BYTES):
                with suppress(zlib.error):
                    number, content = json.loads(zlib.decompress(halves[start:]))
                    if number > self.number:
                        self.number, self.content = number, content
            self._is_blank = halves == bytes(2 * HALF_BYTES)

    def keep(self, content: object) -> bool:
        """False if the content is too large."""
        packed = zlib.compress(json.dumps([self.number + 1, content]).encode(), 1)
        if len(packed) > HALF_BYTES:
            return False
        self.number, self._is_blank = self.number + 1, False
        self._write(self.number % 2 * HALF_BYTES, packed)
        return True

    def clear(self) -> None:
        """This also sets the room aside in the first place."""
        if not self._is_blank:
            self.content, self._is_blank = None, self._write(0, bytes(2 * HALF_BYTES))

    def _write(self, start: int, data: bytes) -> bool:
        with suppress(OSError):
            self._path.touch()
            with self._path.open("r+b") as file:
                file.seek(start)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            return True
        return False
