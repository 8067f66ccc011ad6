"""How many leaves of each class have been labelled, and the download of a model's set."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote
from zipfile import ZipFile

from flask import Blueprint, Response, abort, render_template

from leafwatch.web.context import context
from leafwatch.web.labels import LabelledSet
from leafwatch.web.views.photos import just_saved

FEWEST_A_CLASS = 5  # the trainer refuses a set with a smaller class
GOOD_START = 30

routes = Blueprint("labelled", __name__)


@routes.get("/labels")
def counts() -> str:
    labels, sets = context().labels, []
    for model in labels.models():
        labelled, manifest = labels.set_of(model), context().manifests.named(model)
        classes = dict.fromkeys(manifest["classes"] if manifest else [], 0) | dict(labelled.counts)
        healthy = manifest["healthy"] if manifest else "healthy"
        sets.append((model, classes, healthy, bool(manifest and manifest["input"] == "frame")))
    return render_template(
        "labels.html", sets=sets, fewest=FEWEST_A_CLASS, good=GOOD_START, saved=just_saved()
    )


@routes.get("/labels/<model>.zip")
def download(model: str) -> Response:
    if model not in context().labels.models():
        abort(404, "No leaf has been labelled for that model.")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(model)}.zip"}
    return Response(_zipped(context().labels.set_of(model)), mimetype="application/zip", headers=headers)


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


def _zipped(labelled: LabelledSet) -> Iterator[bytes]:
    """One photo at a time, since the set may be larger than the node's memory."""
    pipe = _Pipe()
    with ZipFile(pipe, "w", strict_timestamps=False) as archive:
        for name, file in sorted(labelled.files.items()):
            label = file.parent.name
            hidden = ".too-few/" if labelled.counts[label] < FEWEST_A_CLASS else ""
            with suppress(FileNotFoundError):  # withdrawn meanwhile
                archive.write(file, f"{hidden}{label}/{name}")
            yield pipe.drain()
    yield pipe.drain()
