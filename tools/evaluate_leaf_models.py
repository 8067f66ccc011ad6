"""Prints the figures on the shipped leaf models' cards, from photos that each never learned from.

python tools/evaluate_leaf_models.py DATA/leaves [olive] [apple] [tomato] [bean]
"""

from pathlib import Path

import click
from rebuild_leaf_models import MODELS

from leafwatch.records.verdict import DISEASED
from leafwatch_train.leaf.photos import Photo
from leafwatch_train.leaf.scores import Outcome, judge_photos
from leafwatch_train.symptoms.open_sets import photos_of

CROPS = ["olive", "apple-lab", "apple-web", "apple-field", "tomato-lab", "tomato-web", "coffee-masks"]
CROPS += ["bean-field", "blackgram-field", "strawberry-field", "crops-web"]
NO_LEAF = ["no-leaf", "canopy-far"]
COLUMNS = ("Right", "Named", "Of those, wrong", "Symptoms seen", "Of those, healthy", "False healthy")


def judge(name: str, photos: list[Path]) -> list[Outcome]:
    return judge_photos(name, [Photo(photo, photo.parent.name) for photo in photos])


def row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def own_row(source: str, outcomes: list[Outcome]) -> str:
    """A disease that the model does not know counts too: any name for it is wrong."""
    pairs = [(each.photo.label, each.verdict.label) for each in outcomes if each.verdict.status == "ok"]
    named = [truth != label for truth, label in pairs if label != DISEASED]
    unnamed = [truth == "healthy" for truth, label in pairs if label == DISEASED]
    right = sum(each.photo.label == each.verdict.label for each in outcomes)
    missed = sum(truth != label == "healthy" for truth, label in pairs)
    return row(source, len(outcomes), right, len(named), sum(named), len(unnamed), sum(unnamed), missed)


def evaluate(leaves: Path, name: str) -> list[str]:
    own = [row("Photos", "Count", *COLUMNS), row(*["---"] * (len(COLUMNS) + 2))]
    refused = [row("Photos to refuse", "Count", "Named", "Symptoms seen"), row(*["---"] * 4)]
    for source in (*CROPS, *NO_LEAF):
        outcomes = judge(name, photos_of(leaves, source, "test"))
        if source.startswith(name):
            own.append(own_row(source, outcomes))
            continue
        unnamed = [each.verdict.label == DISEASED for each in outcomes if each.verdict.status == "ok"]
        refused.append(row(source, len(outcomes), unnamed.count(False), unnamed.count(True)))
    return [f"## {name}", "", *own, "", *refused, ""]


@click.command(help=__doc__)
@click.argument("leaves", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice(list(MODELS)))
def main(leaves: Path, names: tuple[str, ...]) -> None:
    for name in names or MODELS:
        click.echo("\n".join(evaluate(leaves, name)))


if __name__ == "__main__":
    main()
