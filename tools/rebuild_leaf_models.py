"""Rebuilds the shipped leaf models.

    python tools/rebuild_leaf_models.py DATA/leaves [olive] [apple] [tomato]

Each is trained by `leafwatch-train leaf` under build/, where its report stays, and then copied to exports/.
Afterwards, tools/evaluate_leaf_models.py gives the figures for the cards.
"""

import shutil
from dataclasses import dataclass
from pathlib import Path

import click
from paint_apple_scenes import paint_scenes

from leafwatch.vision.files import find_photos
from leafwatch_train.commands import main as leafwatch_train

ROOT = Path(__file__).parents[1]
PLANTVILLAGE = "PlantVillage, Hughes and Salathé 2015 (CC BY 4.0 or CC BY-SA 3.0)"
PLANTDOC = "PlantDoc, Singh et al. 2020 (CC BY 4.0)"
OLIVE = "olive leaves of Uğuz and Uysal (no licence stated)"
COFFEE = "coffee leaves of Esgario, Krohling and Ventura (MIT)"


@dataclass(frozen=True)
class Shipped:
    own: tuple[str, ...]
    others: dict[str, int]
    """Sets that it learns to refuse, taking one photo in so many. The rest test refusal."""
    options: str
    credit: str


MODELS = {
    "olive": Shipped(
        ("olive",),
        {"apple-lab": 3, "apple-web": 1, "coffee-masks": 1, "no-leaf/scene": 1},
        "--epochs 28",
        f"Learned from the {OLIVE}; and what to refuse from {PLANTVILLAGE}, {PLANTDOC} and {COFFEE}.",
    ),
    "apple": Shipped(
        ("apple-lab", "apple-web"),
        {"tomato-lab": 3, "tomato-web": 1, "olive": 16, "coffee-masks": 1, "no-leaf/scene": 1},
        # The bars were chosen on apple-field/train, where rust is seldom wrong.
        "--epochs 20 --min-confidence rust=0.8 --min-confidence scab=0.96 --min-confidence black_rot=0.96",
        f"Learned from {PLANTVILLAGE} and {PLANTDOC}; and what to refuse also from {OLIVE} and {COFFEE}.",
    ),
    "tomato": Shipped(
        ("tomato-lab",),  # with tomato-web's noisy labels too, it answered only 40 % of these
        {"apple-lab": 3, "apple-web": 1, "olive": 16, "coffee-masks": 1, "no-leaf/scene": 1},
        "--epochs 48 --size 256",
        f"Learned from {PLANTVILLAGE}; and what to refuse also from {PLANTDOC}, {OLIVE} and {COFFEE}.",
    ),
}


def photos_of(leaves: Path, name: str, part: str) -> list[Path]:
    """`part` is train or test. A set that comes unsplit gives every fourth photo to test."""
    if (leaves / name / part).is_dir():
        return [photo for photo in find_photos(leaves / name / part) if photo.parent.name != "masks"]
    photos = enumerate(find_photos(leaves / name))
    return [photo for place, photo in photos if (place % 4 == 3) == (part == "test")]


def link(photos: list[Path], folder: Path, source: str) -> None:
    for photo in photos:
        target = folder / photo.parent.name / source.replace("/", "-") / photo.name
        target.parent.mkdir(parents=True, exist_ok=True)
        target.symlink_to(photo.absolute())


def lay_out(leaves: Path, model: Shipped, folder: Path) -> None:
    """Only the first set is scored in the report, since the others' labels are noisy."""
    shutil.rmtree(folder, ignore_errors=True)
    link(photos_of(leaves, model.own[0], "test"), folder / "own" / "test", model.own[0])
    for name in model.own:
        link(photos_of(leaves, name, "train"), folder / "own" / "train", name)
    for name, step in model.others.items():
        link(photos_of(leaves, name, "train")[::step], folder / "others", name)
    if model.own[0] == "apple-lab":
        lab, web, tomatoes = (photos_of(leaves, name, "train") for name in (*model.own, "tomato-web"))
        # The web's few healthy leaves look most like those on a tree, so each counts several times.
        healthy = [photo for photo in web if photo.parent.name == "healthy"]
        paint_scenes(lab + 6 * healthy, 6 * healthy + tomatoes, folder / "own" / "train")


@click.command(help=__doc__)
@click.argument("leaves", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice(list(MODELS)))
def main(leaves: Path, names: tuple[str, ...]) -> None:
    for name in names or MODELS:
        model, folder = MODELS[name], ROOT / "build" / name
        lay_out(leaves, model, folder)
        out = folder / f"{name}.onnx"
        arguments = [
            "leaf",
            folder / "own",
            "--other",
            folder / "others",
            "--out",
            out,
            "--credit",
            model.credit,
        ]
        leafwatch_train([*map(str, arguments), *model.options.split()], standalone_mode=False)
        shutil.copy(out, ROOT / "exports")


if __name__ == "__main__":
    main()
