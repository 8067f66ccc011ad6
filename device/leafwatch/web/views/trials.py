"""Trying a photo from the phone. It gets a verdict and may be labelled, but raises no alert."""

from hashlib import sha256
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import FileStorage

from leafwatch.base.errors import InputError, LeafwatchError
from leafwatch.base.photo_paths import PHOTO_SUFFIXES
from leafwatch.base.reason import Reason
from leafwatch.node.node import Node
from leafwatch.records.messages import PhotoMessage
from leafwatch.records.record import Record
from leafwatch.sources.cameras.settings import FolderCamera
from leafwatch.store.photos import Shelf, archive_name
from leafwatch.web.context import context
from leafwatch.web.leaves import how_to_take

CAMERA = "phone"
READ_MODELS_S = 20
SEARCHED = 500

routes = Blueprint("trials", __name__)


@routes.route("/try", methods=["GET", "POST"])
def trial() -> ResponseReturnValue:
    models, error = _leaf_models(), None
    manifests = context().manifests.ready(models.values(), READ_MODELS_S)
    offered = {
        name: manifests[model]
        for name, model in models.items()
        if manifests.get(model, {}).get("task") == "leaf"
    }
    if request.method == "POST":
        node, upload = context().node, request.files.get("photo")
        try:
            name = request.form.get("model", next(iter(offered), ""))
            if not upload or name not in offered:
                raise InputError("choose a model" if upload else "choose a photo first")
            photo_id = context().model_calls.run(lambda: _judge(node, models[name], upload))
            return redirect(url_for("photos.photo", id=photo_id), 303)
        except LeafwatchError as refusal:
            error = refusal
    ways: dict[Reason, list[str]] = {}
    for name, manifest in offered.items():
        ways.setdefault(how_to_take(manifest), []).append(name)
    return render_template("try.html", models=offered, ways=ways, error=error), 400 if error else 200


def _leaf_models() -> dict[str, str]:
    """A tried model stays in memory, so a node with cameras offers theirs, its crops' and the default."""
    manifests, crops = context().manifests, {crop.name for crop in context().node.config.crops}
    of_cameras = manifests.leaf_models()
    spare = [name for name in manifests.spare_models() if name in {*crops, "symptoms"} or not of_cameras]
    return of_cameras | {name: name for name in spare if name not in of_cameras}


def _judge(node: Node, model: str, upload: FileStorage) -> str:
    """Returns the record's id. As a model call, it has one upload in memory at a time."""
    # Not one of the node's cameras, whose regions and tiles fit another view.
    phone = FolderCamera(name=CAMERA, type="folder", model=model, path=Path())
    with TemporaryDirectory() as folder:
        upload.save(path := Path(folder, "upload"))
        judged = node.inference.judge(phone, path)
        photo = path.read_bytes()
    if judged.verdict.status == "unreadable":
        raise InputError(judged.verdict.cause or judged.verdict.reason)
    now, key = node.timeline.now(), sha256(photo).hexdigest()
    file = upload.filename or ""
    new_name = archive_name(now, CAMERA, key, file if Path(file).suffix.lower() in PHOTO_SUFFIXES else "")
    # A photo that is tried again keeps its name, and so its one label.
    earlier = (each.fields["kept_as"] or "" for each in islice(node.store.newest_first("trial"), SEARCHED))
    name = next((each for each in earlier if f"-{key[:8]}." in each), new_name)
    shelf: Shelf = "symptoms" if judged.verdict.symptoms else "routine"
    message = PhotoMessage(
        id=f"trial/{new_name}/{sha256(model.encode()).hexdigest()[:8]}",
        time=now,
        time_trusted=node.timeline.is_trusted,
        camera=CAMERA,
        file=file[-100:],
        model=judged.model,
        kept_as=name if node.photos.find(name) or node.photos.save(name, photo, shelf) else None,
        **dict(judged.verdict),
    )
    node.journal.save([Record(message.id, "trial", model, message.model_dump_json())])
    return message.id
