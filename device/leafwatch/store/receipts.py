"""Remembers what was sent while the database could not be written, or each restart would send it again.

The file has a fixed size and is overwritten in place, which works on a full disk.
"""

import json
from collections import deque
from contextlib import suppress
from pathlib import Path

_SIZE = 32_768
_MOST = 100


class Receipts:
    def __init__(self, data_dir: Path) -> None:
        self.sent: deque[tuple[str, str]] = deque(maxlen=_MOST)  # by sink and id
        self._path = data_dir / "leafwatch.sent"
        with suppress(OSError, ValueError):
            self.sent.extend((sink, record_id) for sink, record_id in json.loads(self._path.read_bytes()))

    def add(self, sink: str, record_id: str) -> None:
        self.sent.append((sink, record_id))
        self._write()

    def clear(self) -> None:
        """The database has them now."""
        if self.sent or not self._path.exists():
            self.sent.clear()
            self._write()

    def _write(self) -> None:
        with suppress(OSError):
            self._path.touch()
            with self._path.open("r+b") as file:
                file.write(json.dumps(list(self.sent)).encode().ljust(_SIZE))
