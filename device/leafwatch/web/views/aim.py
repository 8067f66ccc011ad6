"""Aiming a camera: take a photo now, and see whether its leaves are near enough to judge."""

from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from leafwatch.vision.camera_checks import could_judge, framing, why_unjudged
from leafwatch.web.context import context

routes = Blueprint("aim", __name__)


@routes.route("/aim/<name>", methods=["GET", "POST"])
def aim(name: str) -> ResponseReturnValue:
    node = context().node
    camera = next((each for each in node.config.cameras if each.name == name), None) or abort(404)
    is_asleep = g.is_time_trusted and not camera.is_awake(g.now.astimezone(node.config.zone))
    if request.method == "POST":
        last = node.status.current.photos.get(name)
        node.take_photo(name)
        is_new = node.status.current.photos.get(name) is not last
        return redirect(url_for(".aim", name=name, done=None if is_new else "no-photo"), 303)
    status = node.status.current
    photo = status.photos.get(name)
    # Whether the leaves are healthy says nothing of the aim.
    problem = why_unjudged(photo) if photo and not could_judge(photo) else None
    return render_template(
        "aim.html",
        camera=camera,
        is_asleep=is_asleep,
        fault=status.faults.get(f"camera/{name}"),
        photo=photo,
        is_kept=photo and context().labels.file_of(photo),
        problem=problem,
        framing=framing(photo.aim) if photo and photo.aim and photo.aim.judged_pct else None,
    )
