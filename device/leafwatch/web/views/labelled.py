"""How many leaves of each class have been labelled, and the download of a model's set."""

from flask import Blueprint, Response, abort, render_template

from leafwatch.web.context import context
from leafwatch.web.labels import LabelledSet
from leafwatch.web.views.photos import just_saved
from leafwatch.web.zips import Members, zip_download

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
    return zip_download(model, _in_class_folders(context().labels.set_of(model)))


def _in_class_folders(labelled: LabelledSet) -> Members:
    for name, file in sorted(labelled.files.items()):
        label = file.parent.name
        hidden = ".too-few/" if labelled.counts[label] < FEWEST_A_CLASS else ""
        yield f"{hidden}{label}/{name}", file
