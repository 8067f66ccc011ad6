"""Rebuilds the shipped models that name diseases.

    python tools/rebuild_leaf_models.py DATA/leaves [olive] [apple] [tomato] [bean] [start]

Each is trained as by `leafwatch-train leaf` under build/, where its report stays, and copied to exports/.
Afterwards, tools/evaluate_leaf_models.py gives the figures for the cards. Those with a teacher take minutes
on a GPU, and hours on a CPU. `start` is the first stage of the network that the others start from;
`leafwatch-train symptoms --small` is its second.
"""

import math
import shutil
from dataclasses import dataclass
from pathlib import Path

import click
from paint_apple_scenes import paint_scenes

from leafwatch_train.leaf import networks, student
from leafwatch_train.leaf.job import Job, load_dataset, run_job
from leafwatch_train.leaf.methods import Recipe
from leafwatch_train.leaf.photos import read_photo_set
from leafwatch_train.leaf.schedule import Schedule
from leafwatch_train.symptoms.open_sets import credit, photos_of

ROOT = Path(__file__).parents[1]
MOST_OF_A_SET = 600  # to refuse
_OTHER_CROPS = (
    "apple-lab",
    "apple-web",
    "olive",
    "coffee-masks",
    "blackgram-field",
    "strawberry-field",
    "crops-web",
)


@dataclass(frozen=True)
class Shipped:
    own: dict[str, float]
    """Sets that it learns, and how many times each photo counts."""
    others: tuple[str, ...]
    """Sets that it learns to refuse."""
    recipe: Recipe


MODELS = {
    "olive": Shipped(
        {"olive": 1},
        ("apple-lab", "apple-web", "coffee-masks", "no-leaf/scene"),
        Recipe("slim", start="imagenet", glance=True, teacher="convnext", epochs=308),
    ),
    "apple": Shipped(
        {"apple-lab": 2, "apple-web": 3},
        ("tomato-lab", "tomato-web", "olive", "coffee-masks", "no-leaf/scene"),
        # The bar was chosen on apple-field/train, as was the look of the painted scenes.
        Recipe(
            start="imagenet", teacher="convnext", size=(256, 256), epochs=53, min_confidence=(("", 0.87),)
        ),
    ),
    "tomato": Shipped(
        {"tomato-lab": 1},  # with tomato-web's noisy labels too, it answered only 40 % of these
        (*_OTHER_CROPS, "bean-field", "no-leaf/scene"),
        # The start has seen many validation photos, so they would set too low a bar.
        Recipe(epochs=40, min_confidence=(("", 0.85),)),
    ),
    "bean": Shipped(
        {"bean-field": 1},
        (*_OTHER_CROPS, "tomato-lab", "tomato-web", "canopy-far", "no-leaf/scene"),
        Recipe(size=(256, 256), epochs=17),
    ),
}
START = Shipped(
    {"apple-lab": 1, "apple-web": 3, "tomato-lab": 1, "tomato-web": 2, "olive": 1 / 4, "coffee-masks": 1},
    ("no-leaf/scene",),
    Recipe(teacher="dinov2-convnext", start="imagenet", size=(256, 256), epochs=19, quantization_aware=False),
)


def link(photos: list[Path], folder: Path, source: str, copies: int = 1) -> list[Path]:
    """Copies are neighbours in name, which keeps them on one side of the split."""
    links = []
    for photo in photos:
        parent = folder / photo.parent.name / source.replace("/", "-")
        parent.mkdir(parents=True, exist_ok=True)
        for copy in range(copies):
            links.append(parent / f"{photo.stem}-{copy}{photo.suffix}")
            links[-1].symlink_to(photo.absolute())
    return links


def lay_out(leaves: Path, model: Shipped, folder: Path) -> set[Path]:
    """Writes folder/CROP/train/ for its own crops, and folder/others/. Returns the validation photos."""
    shutil.rmtree(folder, ignore_errors=True)
    validation = set()
    for name, weight in model.own.items():
        for part in ("train", "validation"):
            photos = photos_of(leaves, name, part)[:: math.ceil(1 / weight)]
            links = link(photos, folder / name.split("-")[0] / "train", name, math.ceil(weight))
            validation.update(links if part == "validation" else ())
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
    return validation


def rebuild_model(leaves: Path, name: str, folder: Path) -> Path:
    model, out = MODELS[name], folder / f"{name}.onnx"
    validation = lay_out(leaves, model, folder)
    scored = next(iter(model.own))  # the other sets' labels are noisy
    link(photos_of(leaves, scored, "test"), folder / name / "test", scored)
    from_start = model.recipe.start == "leaves"
    job = Job(
        folder / name,
        read_photo_set(folder / name, None, None),
        out,
        model.recipe,
        [folder / "others"],
        credit=credit(None if from_start else [*model.own, *model.others]),
        validation=validation if from_start else (),  # the start has seen all the other photos
    )
    run_job(job)
    return out


def rebuild_start(leaves: Path, folder: Path) -> None:
    """One network learns every class of four crops."""
    lay_out(leaves, START, folder)
    (together := folder / "together").mkdir()
    for label in folder.glob("*/train/*"):
        label.rename(together / f"{label.parts[-3]} {label.name}")
    job = Job(
        together, read_photo_set(together, "apple healthy", None), folder, START.recipe, [folder / "others"]
    )
    networks.save_as_start(student.fit(Schedule.plan(load_dataset(job)[0], job.recipe))[0])


@click.command(help=__doc__)
@click.argument("leaves", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice([*MODELS, "start"]))
def main(leaves: Path, names: tuple[str, ...]) -> None:
    for name in names or MODELS:
        if name == "start":
            rebuild_start(leaves, ROOT / "build" / name)
        else:
            shutil.copy(rebuild_model(leaves, name, ROOT / "build" / name), ROOT / "exports")


if __name__ == "__main__":
    main()
