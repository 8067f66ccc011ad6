"""Rebuilds the shipped leaf models, and `start`, the network that a user's training begins with.

    python tools/rebuild_leaf_models.py DATA/leaves [olive] [apple] [tomato] [start]

Each model is trained by `leafwatch-train leaf` under build/, where its report stays, and then copied to
exports/. Afterwards, tools/evaluate_leaf_models.py gives the figures for the cards.
Those with a teacher take minutes on a GPU, and hours on a CPU.
"""

import math
import shutil
from dataclasses import dataclass
from pathlib import Path

import click
from paint_apple_scenes import paint_scenes

from leafwatch.base.photo_paths import find_photos
from leafwatch_train.commands import main as leafwatch_train
from leafwatch_train.leaf.course import Course
from leafwatch_train.leaf.job import Job, load_lesson
from leafwatch_train.leaf.methods import Recipe
from leafwatch_train.leaf.networks import save_as_start
from leafwatch_train.leaf.photos import read_album
from leafwatch_train.leaf.student import fit

ROOT = Path(__file__).parents[1]
PLANTVILLAGE = "PlantVillage, Hughes and Salathé 2015 (CC BY 4.0 or CC BY-SA 3.0)"
PLANTDOC = "PlantDoc, Singh et al. 2020 (CC BY 4.0)"
OLIVE = "olive leaves of Uğuz and Uysal (no licence stated)"
COFFEE = "coffee leaves of Esgario, Krohling and Ventura (MIT)"


@dataclass(frozen=True)
class Shipped:
    own: dict[str, float]
    """Sets that it learns, and how many times each photo counts."""
    others: tuple[str, ...]
    """Sets that it learns to refuse."""
    options: str = ""
    credit: str = ""


MODELS = {
    "olive": Shipped(
        {"olive": 1},
        ("apple-lab", "apple-web", "coffee-masks", "no-leaf/scene"),
        "--start imagenet --method slim --glance --teacher convnext --epochs 308",
        f"Learned from the {OLIVE}; and what to refuse from {PLANTVILLAGE}, {PLANTDOC} and {COFFEE}.",
    ),
    "apple": Shipped(
        {"apple-lab": 2, "apple-web": 3},
        ("tomato-lab", "tomato-web", "olive", "coffee-masks", "no-leaf/scene"),
        # The bar was chosen on apple-field/train, as was the look of the painted scenes.
        "--start imagenet --teacher convnext --size 256 --epochs 53 --min-confidence 0.87",
        f"Learned from {PLANTVILLAGE} and {PLANTDOC}; and what to refuse also from {OLIVE} and {COFFEE}.",
    ),
    "tomato": Shipped(
        {"tomato-lab": 1},  # with tomato-web's noisy labels too, it answered only 40 % of these
        ("apple-lab", "apple-web", "olive", "coffee-masks", "no-leaf/scene"),
        # `start` has seen most validation photos, so the bar comes from a run on those that it left out.
        "--epochs 45 --min-confidence 0.94",
        f"Learned from {PLANTVILLAGE}; "
        f"its start, and what to refuse, also from {PLANTDOC}, {OLIVE} and {COFFEE}.",
    ),
}
START = Shipped(
    {"apple-lab": 1, "apple-web": 3, "tomato-lab": 1, "tomato-web": 2, "olive": 1 / 4, "coffee-masks": 1},
    ("no-leaf/scene",),
)
START_RECIPE = Recipe(
    teacher="dinov2-convnext", start="imagenet", size=(256, 256), epochs=19, quantization_aware=False
)
MOST_OF_A_SET = 600  # to refuse


def photos_of(leaves: Path, name: str, part: str) -> list[Path]:
    """`part` is train or test. A set that comes unsplit gives every fourth photo to test."""
    if (leaves / name / part).is_dir():
        return [photo for photo in find_photos(leaves / name / part) if photo.parent.name != "masks"]
    photos = enumerate(find_photos(leaves / name))
    return [photo for place, photo in photos if (place % 4 == 3) == (part == "test")]


def link(photos: list[Path], folder: Path, source: str, copies: int = 1) -> None:
    """Copies are neighbours in name, which keeps them on one side of the split."""
    for photo in photos:
        parent = folder / photo.parent.name / source.replace("/", "-")
        parent.mkdir(parents=True, exist_ok=True)
        for copy in range(copies):
            (parent / f"{photo.stem}-{copy}{photo.suffix}").symlink_to(photo.absolute())


def lay_out(leaves: Path, model: Shipped, folder: Path) -> None:
    """Writes folder/CROP/train/ for each of its own crops, and folder/others/."""
    shutil.rmtree(folder, ignore_errors=True)
    for name, weight in model.own.items():
        photos = photos_of(leaves, name, "train")[:: math.ceil(1 / weight)]
        link(photos, folder / name.split("-")[0] / "train", name, math.ceil(weight))
    for name in model.others:
        photos = photos_of(leaves, name, "train")
        link(photos[:: 1 + len(photos) // MOST_OF_A_SET], folder / "others", name)
    if "apple-lab" in model.own:
        lab, web, tomatoes = (
            photos_of(leaves, name, "train") for name in ("apple-lab", "apple-web", "tomato-web")
        )
        # The web's few healthy leaves look most like those on a tree, so each counts several times.
        healthy = [photo for photo in web if photo.parent.name == "healthy"]
        paint_scenes(lab + 6 * healthy, 6 * healthy + tomatoes, folder / "apple" / "train")


def rebuild_model(leaves: Path, name: str, folder: Path) -> None:
    model, out = MODELS[name], folder / f"{name}.onnx"
    lay_out(leaves, model, folder)
    scored = next(iter(model.own))  # the other sets' labels are noisy
    link(photos_of(leaves, scored, "test"), folder / name / "test", scored)
    arguments = ["leaf", folder / name, "--other", folder / "others", "--out", out, "--credit", model.credit]
    leafwatch_train([*map(str, arguments), *model.options.split()], standalone_mode=False)
    shutil.copy(out, ROOT / "exports")


def rebuild_start(leaves: Path, folder: Path) -> None:
    """One network learns every class of every crop."""
    lay_out(leaves, START, folder)
    (together := folder / "together").mkdir()
    for label in folder.glob("*/train/*"):
        label.rename(together / f"{label.parts[-3]} {label.name}")
    job = Job(
        together, read_album(together, "apple healthy", None), folder, START_RECIPE, [folder / "others"]
    )
    save_as_start(fit(Course.plan(load_lesson(job)[0], START_RECIPE))[0])


@click.command(help=__doc__)
@click.argument("leaves", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice([*MODELS, "start"]))
def main(leaves: Path, names: tuple[str, ...]) -> None:
    for name in names or ("start", *MODELS):
        if name == "start":
            rebuild_start(leaves, ROOT / "build" / name)
        else:
            rebuild_model(leaves, name, ROOT / "build" / name)


if __name__ == "__main__":
    main()
