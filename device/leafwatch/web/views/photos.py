"""Photos with their verdicts, and a grower's corrections."""

from base64 import b64decode
from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

from flask import Blueprint, Response, abort, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from leafwatch.base.errors import LeafwatchError
from leafwatch.records.messages import PhotoMessage
from leafwatch.records.record import Record
from leafwatch.web.context import context
from leafwatch.web.corrections import class_name
from leafwatch.web.pictures import SHOWN_BY_BROWSERS

PHOTOS_A_PAGE = 24
_KEEP = "private, max-age=86400"
_FILTERS: dict[str, Callable[[dict[str, Any]], object]] = {
    "symptoms": lambda fields: fields["symptoms"],
    "unclear": lambda fields: fields["status"] != "ok",
}

routes = Blueprint("photos", __name__)


class Shown(NamedTuple):
    photo: PhotoMessage
    is_kept: bool
    corrected: str | None


def as_shown(record: Record) -> Shown:
    photo, corrections = PhotoMessage.model_validate_json(record.payload), context().corrections
    return Shown(photo, corrections.file_of(photo) is not None, corrections.label_of(photo))


@routes.get("/photos")
def gallery() -> str:
    show = request.args.get("show", "all")
    records = context().node.store.newest_first(
        "trial" if show == "tried" else "photo", request.args.get("before")
    )
    if wanted := _FILTERS.get(show):
        records = (record for record in records if wanted(record.fields))
    found = list(islice(records, PHOTOS_A_PAGE + 1))
    return render_template(
        "photos.html",
        show=show,
        photos=list(map(as_shown, found[:PHOTOS_A_PAGE])),
        has_older=len(found) > PHOTOS_A_PAGE,
    )


@routes.route("/photo", methods=["GET", "POST"])
def photo() -> ResponseReturnValue:
    record = _asked_for("photo", "trial")
    shown, form = as_shown(record), request.form
    classes, error = _classes(record, shown.photo), None
    if request.method == "POST":
        try:
            typed = form.get("other", "").strip() or form.get("label", "")
            label = None if "withdraw" in form else class_name(typed, classes)
            context().corrections.correct(shown.photo, label)
            return redirect(url_for(".photo", id=record.id, done="kept" if label else "withdrawn"), 303)
        except LeafwatchError as refusal:
            error = refusal
    page = render_template("photo.html", shown=shown, classes=classes, error=error)
    return page, 400 if error else 200


@routes.get("/image")
def image() -> Response:
    record, size = _asked_for("photo", "trial", "alert"), request.args.get("size")
    if record.kind == "alert":
        jpeg = b64decode(record.fields["evidence"].get("jpeg_base64", "")) or abort(404)
        return Response(jpeg, mimetype="image/jpeg", headers={"Cache-Control": _KEEP})
    path = context().corrections.file_of(PhotoMessage.model_validate_json(record.payload)) or abort(404)
    try:
        if size != "original" and (shrunk := context().pictures.shrunk(path, is_large=size == "large")):
            return Response(shrunk, mimetype="image/jpeg", headers={"Cache-Control": _KEEP})
        response = send_file(path, SHOWN_BY_BROWSERS.get(path.suffix, "application/octet-stream"))
    except FileNotFoundError:
        abort(404)  # the quota took it meanwhile
    response.headers["Cache-Control"] = _KEEP
    return response


def _asked_for(*kinds: str) -> Record:
    record = context().node.store.record(request.args.get("id", ""))
    if record is None or record.kind not in kinds:
        abort(404, "This node has no such photo.")
    return record


def _classes(record: Record, photo: PhotoMessage) -> list[str]:
    """The model's, then those that the grower has added. A tried photo's subject is its model."""
    cameras = {camera.name: camera.model for camera in context().node.config.cameras}
    model = record.subject if record.kind == "trial" else cameras.get(record.subject)
    manifests = context().manifests.ready([model] if model else [], wait_s=0.1)
    known = [label for manifest in manifests.values() for label in manifest.get("classes", [])]
    return list(dict.fromkeys(filter(None, [*known, photo.label, *context().corrections.classes()])))
