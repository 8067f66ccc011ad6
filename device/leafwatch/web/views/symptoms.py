"""The step after symptoms: the grower dismisses them, or confirms one of the crop's diseases."""

from typing import NamedTuple

from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from leafwatch.base.class_names import everyday_name
from leafwatch.base.reason import Reason
from leafwatch.node.suspicions import SUSPICIONS, answer_suspicion, suspects_in, suspicion_of
from leafwatch.records.messages import PhotoMessage
from leafwatch.records.scan import WHOLE_PHOTO
from leafwatch.records.suspicion import Suspicion
from leafwatch.vision.suspects import Suspect
from leafwatch.web.context import context
from leafwatch.web.labels import leaf_px
from leafwatch.web.views.photos import asked_for, jpeg

READ_MODEL_S = 3

routes = Blueprint("symptoms", __name__)


class Listed(NamedTuple):
    block: str | None
    suspect: Suspect
    notes: list[Reason]


@routes.route("/symptoms", methods=["GET", "POST"])
def symptoms() -> ResponseReturnValue:
    node, (photo, suspicion) = context().node, _asked_suspicion()
    listed = _listed(photo)
    if request.method == "POST":
        _answer(photo, suspicion, listed)
        return redirect(url_for(".symptoms", id=photo.id), 303)
    confirmed = next(
        (each for each in listed if (each.block, each.suspect.key) == (suspicion.block, suspicion.suspect)),
        None,
    )
    return render_template(
        "symptoms.html",
        photo=photo,
        suspicion=suspicion,
        question=suspicion.question(g.now),
        boxes=[mark.box for mark in suspicion.marks if mark.box != WHOLE_PHOTO],
        is_kept=context().labels.file_of(photo) is not None,
        is_tried=photo.id.startswith("trial/"),
        listed=listed,
        has_blocks=len({each.block for each in listed}) > 1,
        has_crops=len({each.suspect.crop for each in listed}) > 1,
        confirmed=confirmed,
        outcome=_outcome(suspicion, confirmed),
        advice=confirmed
        and node.status.current.block(confirmed.block).assessment.advice.get(confirmed.suspect.disease),
        naming_models=_naming_models(photo, listed),
    )


@routes.get("/symptoms/close-up")
def close_up() -> ResponseReturnValue:
    photo, suspicion = _asked_suspicion()
    path = context().labels.file_of(photo) or abort(404)
    return jpeg(context().pictures.cut_out(path, suspicion.marks[0].box, leaf_px(photo))[0])


def _asked_suspicion() -> tuple[PhotoMessage, Suspicion]:
    photo = PhotoMessage.model_validate_json(asked_for("photo", "trial").payload)
    suspicion = suspicion_of(context().node.store.get(SUSPICIONS), photo)
    return photo, suspicion or abort(404, "This photo shows no symptoms.")


def _listed(photo: PhotoMessage) -> list[Listed]:
    """The disease that the model named comes first, and then those that are due. A phone may be anywhere."""
    node = context().node
    blocks = node.config.all_blocks
    of_camera = [each for each in blocks if photo.camera in (camera.name for camera in each.cameras)]
    listed = [
        Listed(
            block.name, each, [Reason("suspect-due", infected=each.due_from.time)] if each.due_from else []
        )
        for block in of_camera or blocks
        for each in suspects_in(node, block.name, photo.time)
    ]
    return sorted(
        listed, key=lambda each: (not any(map(each.suspect.is_called, photo.symptoms)), not each.notes)
    )


def _answer(photo: PhotoMessage, suspicion: Suspicion, listed: list[Listed]) -> None:
    node = context().node
    block = suspicion.block if suspicion.block in (each.block for each in listed) else listed[0].block
    if "dismiss" in request.form:
        answer_suspicion(node, photo, "dismissed", block, None)
    elif "reopen" in request.form:
        answer_suspicion(node, photo, None, block, None)
    else:
        choices = {f"{each.block or ''}/{each.suspect.key}": each for each in listed}
        chosen = choices.get(request.form.get("confirm", "")) or abort(
            400, "Choose one of the listed diseases."
        )
        answer_suspicion(node, photo, "confirmed", chosen.block, chosen.suspect)
    node.recompute()


def _outcome(suspicion: Suspicion, confirmed: Listed | None) -> list[Reason]:
    if confirmed:
        suspect = confirmed.suspect
        return [
            Reason("suspect-planned" if suspect.is_watched else "suspect-unplanned", disease=suspect.title)
        ]
    if suspicion.answer != "dismissed":
        return []
    is_fixed = any(mark.box != WHOLE_PHOTO for mark in suspicion.marks)
    return [Reason("spots-dismissed"), *[Reason("spots-passed-over")] * is_fixed]


def _naming_models(photo: PhotoMessage, listed: list[Listed]) -> dict[str, Reason]:
    """The models of these crops that Try a photo offers, but for the one that has had its say."""
    manifests, crops = context().manifests, {each.suspect.crop for each in listed}
    names = [name for name in manifests.spare_models() if name in crops and name != photo.model]
    return {
        name: Reason(
            "model-may-name",
            model=name,
            diseases=[everyday_name(each) for each in manifest["classes"] if each != manifest["healthy"]],
        )
        for name, manifest in manifests.ready(names, READ_MODEL_S).items()
        if manifest["task"] == "leaf"
    }
