"""Prints the figures on the shipped leaf models' cards, from photos that each never learned from.

python tools/evaluate_leaf_models.py DATA/leaves [olive] [apple] [tomato]
"""

from pathlib import Path

import click
from rebuild_leaf_models import MODELS, START, photos_of

from leafwatch.base.photo_paths import find_photos
from leafwatch.inference.leaf.classifier import LeafClassifier
from leafwatch_train.leaf.photos import Photo
from leafwatch_train.leaf.report import percent
from leafwatch_train.leaf.scores import Outcome, judge_photos, score

CROPS = ("olive", "apple-lab", "apple-web", "apple-field", "tomato-lab", "tomato-web", "coffee-masks")
NO_LEAF = ("no-leaf/scene", "no-leaf/scene_green", "no-leaf/hand")
COLUMNS = {"accuracy": "Right", "ok": "Answered `ok`", "sure_and_wrong": "`ok` and wrong"}
COLUMNS |= {"false_healthy": "Diseased, yet `ok` and healthy"}


def judge(name: str, photos: list[Path]) -> list[Outcome]:
    return judge_photos(name, [Photo(photo, photo.parent.name) for photo in photos])


def row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def evaluate(leaves: Path, name: str) -> list[str]:
    model, manifest = MODELS[name], LeafClassifier(name).manifest
    known = [row("Photos", "Count", *COLUMNS.values(), "Macro F1"), row(*["---"] * (len(COLUMNS) + 3))]
    refused = [row("Photos to refuse", "Trained on that set", "Answered `ok`"), row(*["---"] * 3)]
    lessons = [model] if "--start imagenet" in model.options else [model, START]
    notes = []
    for source in (*CROPS, *NO_LEAF):
        is_seen = any(source in each.own or source in each.others for each in lessons)
        is_whole = not is_seen and not (leaves / source / "test").is_dir()
        outcomes = judge(
            name, find_photos(leaves / source) if is_whole else photos_of(leaves, source, "test")
        )
        if not source.startswith(name):
            passed = sum(each.verdict.status == "ok" for each in outcomes)
            refused.append(row(source, "yes" if is_seen else "no", f"{passed} of {len(outcomes)}"))
            continue
        scores = score(
            [each for each in outcomes if each.photo.label in manifest.classes], manifest.classes, "healthy"
        )
        shares = (percent(scores, key) for key in COLUMNS)
        known.append(row(source, scores["photos"], *shares, f"{scores['macro_f1']:.3f}"))
        if unknown := [each.verdict for each in outcomes if each.photo.label not in manifest.classes]:
            passed = sum((each.status, each.label) == ("ok", "healthy") for each in unknown)
            notes.append(
                f"{source}, diseases that it does not know: {passed} of {len(unknown)} `ok` and healthy"
            )
    return [f"## {name}", "", *known, "", *refused, "", *notes]


@click.command(help=__doc__)
@click.argument("leaves", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice(list(MODELS)))
def main(leaves: Path, names: tuple[str, ...]) -> None:
    for name in names or MODELS:
        click.echo("\n".join(evaluate(leaves, name)))


if __name__ == "__main__":
    main()
