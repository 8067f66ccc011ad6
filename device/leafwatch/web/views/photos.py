"""Photos with their verdicts, and labelling their leaves one after another."""

import json
from base64 import b64decode
from collections.abc import Iterator
from itertools import islice
from secrets import token_hex
from typing import Any, NamedTuple

from flask import Blueprint, Response, abort, g, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from leafwatch.base.errors import InputError, LeafwatchError
from leafwatch.node.suspicions import SUSPICIONS, answer_suspicion, as_answered, suspicion_of
from leafwatch.records.messages import PhotoMessage
from leafwatch.records.record import Record
from leafwatch.records.suspicion import Suspicion
from leafwatch.web.context import context
from leafwatch.web.labels import WHOLE, LabelledSet, class_name, leaf_px
from leafwatch.web.leaves import Leaf, first_to_label, how_to_take, leaves_of, next_step
from leafwatch.web.manifests import Manifest
from leafwatch.web.pictures import SHOWN_BY_BROWSERS

PHOTOS_A_PAGE = 24
SEARCHED_FOR_NEXT = 2000
_KEEP = "private, max-age=86400"

routes = Blueprint("photos", __name__)


class Shown(NamedTuple):
    photo: PhotoMessage
    is_kept: bool
    labels: dict[int, str]  # by the leaf's number


def as_shown(record: Record) -> Shown:
    photo = as_answered(_suspicions(), PhotoMessage.model_validate_json(record.payload))
    photo = photo.worded(context().words.say)
    labels = {leaf: file.parent.name for leaf, file in _labelled(photo).of(photo).items()}
    return Shown(photo, context().labels.file_of(photo) is not None, labels)


@routes.get("/photos")
def gallery() -> str:
    show = request.args.get("show", "all")
    found = list(islice(_photos(show, request.args.get("before")), PHOTOS_A_PAGE + 1))
    return render_template(
        "photos.html",
        show=show,
        photos=list(map(as_shown, found[:PHOTOS_A_PAGE])),
        has_older=len(found) > PHOTOS_A_PAGE,
    )


@routes.route("/photo", methods=["GET", "POST"])
def photo() -> ResponseReturnValue:
    record = asked_for("photo", "trial")
    shown, is_tried = as_shown(record), record.kind == "trial"
    show = "tried" if is_tried else request.args.get("show", "all")
    manifest = _manifest(record, shown.photo)
    leaves, error = _leaves(record, shown.photo, manifest), None
    asked = (leaf for leaf in leaves if leaf.number == request.args.get("leaf", type=int))
    # Whoever comes back to a labelled frame means to correct that label, and not to add one beside it.
    labelled = (leaf for leaf in leaves if leaf.label and leaf_px(shown.photo))
    leaf = next(asked, None) or next(labelled, None) or first_to_label(leaves) or leaves[0]
    classes = _classes(shown.photo, manifest)
    if request.method == "POST":
        try:
            if "withdraw" in request.form:
                _change(shown.photo, leaves, leaf, None)
                here = url_for(".photo", id=record.id, leaf=leaf.number, show=show, done="withdrawn")
                return redirect(f"{here}#leaf", 303)
            _change(shown.photo, leaves, leaf, class_name(_typed_class(), classes))
            _answer_by_labels(record, manifest)
            return redirect(_following(record, shown.photo, manifest, leaf, show), 303)
        except LeafwatchError as refusal:
            error = refusal
    needs_help = is_tried and shown.photo.status != "ok" and not shown.photo.next_step
    page = render_template(
        "photo.html",
        shown=shown,
        show=show,
        leaves=leaves,
        chosen=leaf,
        whole_label=shown.labels.get(WHOLE) if leaf.number != WHOLE else None,
        classes=classes,
        counts=_labelled(shown.photo).counts,
        next_step=next_step(shown.photo, is_tried),
        how_to_take=how_to_take(manifest) if manifest and needs_help else None,
        saved=just_saved(),
        suspicion=suspicion_of(_suspicions(), PhotoMessage.model_validate_json(record.payload)),
        error=error,
    )
    return page, 400 if error else 200


@routes.get("/photo/next")
def following() -> ResponseReturnValue:
    """Without an id, the newest photo that has no label."""
    show = request.args.get("show", "all")
    return redirect(_next_photo(show, request.args.get("id")))


@routes.get("/image")
def image() -> Response:
    record, size = asked_for("photo", "trial", "alert"), request.args.get("size")
    if record.kind == "alert":
        return jpeg(b64decode(record.fields["evidence"].get("jpeg_base64", "")) or abort(404))
    photo, pictures = PhotoMessage.model_validate_json(record.payload), context().pictures
    path = context().labels.file_of(photo) or abort(404)
    try:
        if number := request.args.get("leaf", type=int):
            boxes = {leaf.number: leaf.cut_out for leaf in leaves_of(photo, "", {}, is_region=True)}
            return jpeg(pictures.cut_out(path, boxes.get(number) or abort(404), leaf_px(photo))[0])
        if size != "original" and (shrunk := pictures.shrunk(path, is_large=size == "large")):
            return jpeg(shrunk)
        response = send_file(path, SHOWN_BY_BROWSERS.get(path.suffix, "application/octet-stream"))
    except FileNotFoundError:
        abort(404)  # the quota took it meanwhile
    response.headers["Cache-Control"] = _KEEP
    return response


def just_saved() -> tuple[str, str] | None:
    """The class that the last tap gave, and the way back to that leaf."""
    record = context().node.store.record(request.args.get("saved", ""))
    if record is None or record.kind not in ("photo", "trial"):
        return None
    leaf = request.args.get("saved_leaf", WHOLE, int)
    back = url_for("photos.photo", id=record.id, leaf=leaf, show=request.args.get("show"), _anchor="leaf")
    label = as_shown(record).labels.get(leaf)
    return (label, back) if label else None


def _photos(show: str, before: str | None, searched: int | None = None) -> Iterator[Record]:
    records = context().node.store.newest_first("trial" if show == "tried" else "photo", before, only=show)
    return islice(records, searched)


def _classes(photo: PhotoMessage, manifest: Manifest | None) -> list[str]:
    """The model's, and then the grower's in the order of their first use, so that no button moves."""
    known, counts = manifest["classes"] if manifest else ["healthy", photo.label], _labelled(photo).counts
    corrections = context().node.store.records("correction") if counts.keys() - set(known) else []
    used = [label for each in corrections if (label := each.fields["label"]) in counts]
    return list(dict.fromkeys(filter(None, [*known, *used, *sorted(counts)])))


def _typed_class() -> str:
    typed = {request.form.get(field, "").strip() for field in ("label", "other")} - {""}
    if len(typed) > 1:
        raise InputError("one class was tapped and another typed; give only one")
    return "".join(typed)


def _change(photo: PhotoMessage, leaves: list[Leaf], leaf: Leaf, label: str | None) -> None:
    labels, boxes = context().labels, {each.number: each.cut_out for each in leaves}
    if labels.label(photo, leaf.number, boxes, label) if label else labels.withdraw(photo, leaf.number):
        g.pop("labelled")
        fields = {
            "time": g.now.isoformat(),
            "photo_id": photo.id,
            "kept_as": photo.kept_as,
            "leaf": leaf.number or None,
            "label": label,
            "model": photo.model,
            "model_status": leaf.finding.status,
            "model_label": leaf.finding.label,
        }
        record = Record(f"correction/{token_hex(8)}", "correction", "", json.dumps(fields))
        context().node.journal.save([record])


def _answer_by_labels(record: Record, manifest: Manifest | None) -> None:
    """To label every suspect leaf healthy is to dismiss the photo, and to correct that takes it back."""
    photo, healthy = (
        PhotoMessage.model_validate_json(record.payload),
        manifest["healthy"] if manifest else "healthy",
    )
    labels = {leaf.label for leaf in _leaves(record, photo, manifest) if leaf.tone == "high"}
    suspicion = suspicion_of(_suspicions(), photo)
    if record.kind == "photo" and labels == {healthy}:
        answer_suspicion(context().node, photo, "dismissed", photo.block, None)
    elif suspicion and suspicion.answer == "dismissed" and labels - {healthy, None}:
        answer_suspicion(context().node, photo, None, photo.block, None)


def _suspicions() -> list[Suspicion]:
    """Read once for a request."""
    if "suspicions" not in g:
        g.suspicions = context().node.store.get(SUSPICIONS)
    suspicions: list[Suspicion] = g.suspicions
    return suspicions


def _following(record: Record, photo: PhotoMessage, manifest: Manifest | None, done: Leaf, show: str) -> str:
    saved: dict[str, Any] = {"saved": record.id, "saved_leaf": done.number}
    # A frame's other spots are often on the same leaf.
    if not leaf_px(photo) and (leaf := first_to_label(_leaves(record, photo, manifest))):
        return url_for(".photo", id=record.id, leaf=leaf.number, show=show, **saved, _anchor="leaf")
    return _next_photo(show, record.id, **saved)


def _next_photo(show: str, before: str | None, **saved: Any) -> str:
    for each in map(as_shown, _photos(show, before, SEARCHED_FOR_NEXT)):
        if each.is_kept and not each.labels and each.photo.status != "unreadable":
            return url_for(".photo", id=each.photo.id, show=show, **saved, _anchor="leaf")
    return url_for("labelled.counts", done="last", show=show, **saved)


def _leaves(record: Record, photo: PhotoMessage, manifest: Manifest | None) -> list[Leaf]:
    cameras = context().node.config.cameras if record.kind == "photo" else []
    is_region = any(camera.scan.regions for camera in cameras if camera.name == photo.camera)
    healthy = manifest["healthy"] if manifest else "healthy"
    return leaves_of(photo, healthy, _labelled(photo).of(photo), is_region)


def _labelled(photo: PhotoMessage) -> LabelledSet:
    """Read once for a request."""
    sets: dict[str, LabelledSet] = g.setdefault("labelled", {})
    if photo.model not in sets:
        sets[photo.model] = context().labels.set_of(photo.model)
    return sets[photo.model]


def _manifest(record: Record, photo: PhotoMessage) -> Manifest | None:
    """Of the model that judged the photo, if the node still has it. A tried photo's subject is its model."""
    return context().manifests.named(photo.model, [record.subject] if record.kind == "trial" else [])


def asked_for(*kinds: str) -> Record:
    record = context().node.store.record(request.args.get("id", ""))
    if record is None or record.kind not in kinds:
        abort(404, "This node has no such photo.")
    return record


def jpeg(content: bytes) -> Response:
    return Response(content, mimetype="image/jpeg", headers={"Cache-Control": _KEEP})
