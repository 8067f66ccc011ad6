"""Prints the figures on the card of `symptoms`, through the node's own code.

python tools/evaluate_symptoms.py DATA/leaves [--part validation]
"""

import math
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import click

from leafwatch.base.photo_paths import find_photos
from leafwatch.vision.classifier import LeafClassifier
from leafwatch.vision.manifest import SecondLook
from leafwatch_train.symptoms.frames import frames
from leafwatch_train.symptoms.open_sets import Part, photos_of

SETS = [
    "apple-field",
    "bean-field",
    "blackgram-field",
    "strawberry-field",
    "crops-web",
    "apple-web",
    "tomato-web",
]
SETS += ["apple-lab", "tomato-lab", "olive"]
OUTCOMES = ("Flagged", "Passed as healthy", "Uncertain", "Refused")
FRAMES, FRAME_SIZE = 100, (4608, 2592)


def row(title: str, classifier: LeafClassifier, photos: Iterable[bytes]) -> None:
    counts: Counter[str] = Counter()
    for verdict in map(classifier.judge, photos):
        place = (0 if verdict.symptoms else 1) if verdict.status == "ok" else 2 if verdict.label else 3
        counts[OUTCOMES[place]] += 1
    if total := counts.total():
        shares = " | ".join(f"{100 * counts[each] / total:.1f} %" for each in OUTCOMES)
        click.echo(f"| {title} | {total} | {shares} |")


def both_rows(name: str, classifier: LeafClassifier, photos: list[Path]) -> None:
    for title, side in (("diseased", False), ("healthy", True)):
        chosen = [photo for photo in photos if photo.parent.name.endswith("healthy") == side]
        row(f"{name}, {title}", classifier, map(Path.read_bytes, chosen))


def _large_alone(model: str, large: Path) -> LeafClassifier:
    """The small network has seen every open crop, so here it only says where to look."""
    classifier = LeafClassifier(model, large=large)
    always = SecondLook(least=-math.inf, most=math.inf, share=1)
    classifier.manifest = classifier.manifest.model_copy(update={"second_look": always})
    return classifier


@click.command(help=__doc__)
@click.argument("leaves", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", default="symptoms")
@click.option("--part", default="test", type=click.Choice(["test", "validation"]))
@click.option("--without-black-gram", type=Path, help="A large network that was trained --without blackgram.")
def main(leaves: Path, model: str, part: Part, without_black_gram: Path | None) -> None:
    classifier = LeafClassifier(model)
    click.echo(f"| Photos | Count | {' | '.join(OUTCOMES)} |\n{'|---' * 6}|")
    for name in SETS:
        both_rows(name, classifier, photos_of(leaves, name, part))
    apples = photos_of(leaves, "apple-field", part)
    for label in sorted({photo.parent.name for photo in apples} - {"healthy"}):
        row(
            f"apple-field, {label}",
            classifier,
            (each.read_bytes() for each in apples if each.parent.name == label),
        )
    for diseased in (2, 1, 0):
        row(
            f"Synthetic frames, {diseased} of 12 diseased",
            classifier,
            frames(apples, diseased, FRAMES, FRAME_SIZE),
        )
    for name in ("canopy-far", "no-leaf"):
        row(name, classifier, map(Path.read_bytes, photos_of(leaves, name, part)))
    if without_black_gram:
        both_rows(
            "black gram, by the large network that left it out",
            _large_alone(model, without_black_gram),
            find_photos(leaves / "blackgram-field"),
        )


if __name__ == "__main__":
    main()
