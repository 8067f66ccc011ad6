"""A form for each severity or survey model, made from its manifest."""

from collections.abc import Callable, Mapping
from functools import partial

from flask import Blueprint, abort, g, render_template, request
from flask.typing import ResponseReturnValue

from leafwatch.base.errors import LeafwatchError
from leafwatch.inference.prediction.form import Form, RiskSettings, answer_form, read_form
from leafwatch.inference.prediction.weeks import week_of_year
from leafwatch.inference.prediction.wording import plain_words
from leafwatch.web.context import context
from leafwatch.web.manifests import Manifest
from leafwatch.web.model_calls import FORM_WAIT_S, Result

_TASKS = ("severity", "survey")

routes = Blueprint("models", __name__)


def has_forms() -> bool:
    return bool(_forms(wait_s=0)[0] or context().node.config.predicted)


@routes.get("/models")
def index() -> str:
    forms, problems = _forms(wait_s=2)
    targets = {name: plain_words(manifest["target"]) for name, manifest in forms.items()}
    return render_template("models.html", forms=forms, targets=targets, problems=problems)


@routes.route("/models/<name>", methods=["GET", "POST"])
def form(name: str) -> ResponseReturnValue:
    config, manifests = context().node.config, context().manifests
    model = manifests.table_models().get(name) or abort(404, "This node has no such model.")
    if manifests.get(model, FORM_WAIT_S)["task"] not in _TASKS:
        abort(404, "That model has no form.")
    settings = next((each for each in config.predicted if each.name == name), None)
    model = config.model_in_service(model)
    form = _in_child(partial(read_form, model, settings, config.node.units))
    typed, prediction = _known_values(form, settings), None
    if request.method == "POST":
        typed = {field.name: request.form.get(f"input.{field.name}", "") for field in form.fields}
        prediction = _in_child(partial(answer_form, model, typed, settings, config.node.units))
    page = render_template("model.html", name=name, form=form, typed=typed, prediction=prediction)
    return page, 400 if prediction and prediction.problems else 200


def _in_child(work: Callable[[], Result]) -> Result:
    child = context().node.inference.child
    return context().model_calls.run(lambda: child.call(work, FORM_WAIT_S, "asking a model"))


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


def _known_values(form: Form, settings: RiskSettings | None) -> Mapping[str, str]:
    """What the configuration says of the site, and the week that it is."""
    given = {key.casefold(): value for key, value in (settings.values if settings else {}).items()}
    week = week_of_year(g.now.astimezone(context().node.config.zone).date())
    known = {}
    for field in form.fields:
        value = week if field.role == "week" else given.get(field.name.casefold(), "")
        known[field.name] = value if isinstance(value, str) else f"{value:.15g}"
    return known
