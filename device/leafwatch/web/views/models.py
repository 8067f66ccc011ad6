"""A form for each severity or survey model, made from its manifest."""

from collections.abc import Mapping

from flask import Blueprint, abort, g, render_template, request
from flask.typing import ResponseReturnValue

from leafwatch.base.errors import LeafwatchError
from leafwatch.inference.prediction.weeks import week_of_year
from leafwatch.web.context import context
from leafwatch.web.manifests import Manifest
from leafwatch.web.model_calls import FORM_WAIT_S

_TASKS = ("severity", "survey")

routes = Blueprint("models", __name__)


def has_forms() -> bool:
    return bool(_forms(wait_s=0)[0] or context().node.config.predicted)


@routes.get("/models")
def index() -> str:
    forms, problems = _forms(wait_s=2)
    return render_template("models.html", forms=forms, problems=problems)


@routes.route("/models/<name>", methods=["GET", "POST"])
def form(name: str) -> ResponseReturnValue:
    node, manifests = context().node, context().manifests
    model = manifests.table_models().get(name) or abort(404, "This node has no such model.")
    manifest = manifests.get(model, FORM_WAIT_S)
    if manifest["task"] not in _TASKS:
        abort(404, f"That is a {manifest['task']} model, which has no form.")
    typed, prediction, error = _known_values(name, manifest), None, None
    if request.method == "POST":
        typed = {each["name"]: request.form.get(f"input.{each['name']}", "") for each in manifest["inputs"]}
        try:
            prediction = context().model_calls.run(lambda: node.inference.predict(model, typed))
        except LeafwatchError as refusal:
            error = refusal
    page = render_template(
        "model.html", name=name, manifest=manifest, typed=typed, prediction=prediction, error=error
    )
    return page, 400 if error else 200


def _forms(wait_s: float) -> tuple[dict[str, Manifest], dict[str, LeafwatchError]]:
    manifests = context().manifests
    models, forms, problems = manifests.table_models(), {}, {}
    manifests.ready(models.values(), wait_s)
    for name, model in models.items():
        try:
            if (manifest := manifests.get(model, 0))["task"] in _TASKS:
                forms[name] = manifest
        except LeafwatchError as problem:
            problems[name] = problem
    return forms, problems


def _known_values(name: str, manifest: Manifest) -> Mapping[str, str]:
    """What the configuration says of the site, and the week that it is."""
    config = context().node.config
    values = next((each.values for each in config.predicted if each.name == name), {})
    given = {key.casefold(): value for key, value in values.items()}
    known = {}
    for each in manifest["inputs"]:
        is_week = each["role"] == "week"
        value = (
            week_of_year(g.now.astimezone(config.zone).date())
            if is_week
            else given.get(each["name"].casefold(), "")
        )
        known[each["name"]] = value if isinstance(value, str) else f"{value:.15g}"
    return known
