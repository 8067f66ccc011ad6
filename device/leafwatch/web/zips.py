"""A zip that is sent while it is made, since it may be larger than the node's memory and its free space."""

import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from flask import Response

Members = Iterable[tuple[str, Path | Iterable[bytes]]]


class _Pipe(io.RawIOBase):
    """It cannot seek, so ZipFile writes each byte once and for good."""

    def __init__(self) -> None:
        self._waiting: list[bytes] = []

    def write(self, content: Any) -> int:
        self._waiting.append(bytes(content))
        return len(content)

    def drain(self) -> bytes:
        content, self._waiting = b"".join(self._waiting), []
        return content


def zip_download(name: str, members: Members) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}.zip"}
    return Response(filter(None, _zipped(members)), mimetype="application/zip", headers=headers)


def _zipped(members: Members) -> Iterator[bytes]:
    pipe = _Pipe()
    # Some phones cannot open a streamed zip whose members are not compressed.
    with ZipFile(pipe, "w", ZIP_DEFLATED) as archive:
        for name, content in members:
            with suppress(FileNotFoundError):  # withdrawn meanwhile, or taken by the quota
                entry: str | ZipInfo = name
                if isinstance(content, Path):
                    entry = ZipInfo.from_file(content, name, strict_timestamps=False)
                    entry.compress_type, content = ZIP_DEFLATED, _chunks(content)
                with archive.open(entry, "w") as member:
                    for chunk in content:
                        member.write(chunk)
                        yield pipe.drain()
    yield pipe.drain()


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(2**18), b"")
