"""Synthetic orchard photos for the apple model: healthy cut-outs in foliage, with painted lesions.

On the tree, lesions look unlike the young ones on the detached leaves that may be shipped.
The colours and sizes follow how they look in orchard photos; no pixel of such a photo is used.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from leafwatch.vision.decode import Pixels
from leafwatch.vision.manifest import Framing
from leafwatch_train.leaf.augment import random_view
from leafwatch_train.leaf.foliage import Foliage, dapple
from leafwatch_train.leaf.paint import Floats, blend, clouds, flat
from leafwatch_train.leaf.photos import Photo
from leafwatch_train.leaf.samples import Sample, load_samples

SCENE = Framing(kind="square", width=256, height=256)
PAINTED = {"black_rot": 1100, "rust": 1000, "scab": 500, "healthy": 1100}
# Pasted as they are. Not rust: its small orange dots would claim the orchard's frog-eye spots.
PASTED = {"black_rot": 100, "scab": 300}
# Yellowed and dead leaves, fruit and a finger.
BYSTANDERS = ((240, 220, 70), (235, 190, 60), (150, 105, 65), (190, 70, 80), (235, 185, 165))

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Spots:
    count: int
    radius: float
    rings: list[tuple[Colour, float, float]]
    """A colour, its reach as a share of the radius, and its opacity."""
    raggedness: float = 0.16
    softness: float = 1.0


def one_of(rng: Generator, *colours: Colour) -> Colour:
    """Somewhere between two of them."""
    return tuple(np.average(rng.choice(colours, 2), axis=0, weights=rng.dirichlet((0.6, 0.6))))


def frog_eye(rng: Generator) -> Spots:
    """A tan eye in a purple-brown margin."""
    margin = one_of(rng, (112, 72, 72), (125, 88, 62), (150, 90, 70), (155, 115, 75), (165, 120, 95))
    eye = one_of(rng, (185, 150, 120), (165, 110, 80), (190, 165, 125), (205, 185, 160), (185, 120, 85))
    rings = [
        (margin, 1.0, rng.uniform(0.55, 0.95)),
        (eye, rng.uniform(0.2, 0.7), rng.uniform(0.3, 1)),
    ]
    return Spots(1 + int(14 * rng.random() ** 2.2), 2 + 5 * rng.random() ** 2, rings)


def rust(rng: Generator) -> Spots:
    """Bright yellow to orange, often with a red rim or a dark heart."""
    rim = one_of(rng, (200, 200, 70), (215, 185, 60), (205, 70, 60), (170, 45, 60), (190, 205, 100))
    body = one_of(rng, (245, 195, 60), (240, 150, 45), (240, 215, 115), (238, 110, 50), (225, 205, 70))
    heart = one_of(rng, (215, 100, 35), (120, 60, 35), (225, 130, 70))
    rings = [
        (rim, 1.0, rng.uniform(0.5, 0.9)),
        (body, rng.uniform(0.55, 0.85), rng.uniform(0.75, 1)),
        (heart, rng.uniform(0.05, 0.5), rng.uniform(0.3, 0.9)),
    ]
    return Spots(1 + int(10 * rng.random() ** 3), 3.3 + 12 * rng.random() ** 2.5, rings)


def scab(rng: Generator) -> Spots:
    """Faint olive or sooty patches with feathered edges, at times in a pale halo."""
    velvet = one_of(rng, (85, 90, 60), (110, 105, 75), (120, 115, 100), (70, 65, 55), (135, 130, 70))
    rings = [((175, 195, 85), 1.3, rng.uniform(0, 0.3)), (velvet, 0.9, rng.uniform(0.35, 0.8))]
    count, radius = 2 + int(24 * rng.random() ** 2), 3.5 + 13 * rng.random() ** 2
    return Spots(count, radius, rings, raggedness=0.45, softness=rng.uniform(2, 5))


LESIONS = {"black_rot": frog_eye, "rust": rust, "scab": scab}


def paint_spots(scene: Pixels, leaf: Floats, spots: Spots, rng: Generator) -> Pixels:
    rows, columns = np.indices(leaf.shape, np.float32)
    blade = np.argwhere(cv2.erode(leaf, np.ones((7, 7), np.uint8)) > 0.9)
    reach = np.full(leaf.shape, 9, np.float32)
    for row, column in blade[rng.integers(len(blade), size=spots.count)].tolist():
        down, across = spots.radius * rng.uniform(0.55, 1.15) * rng.uniform((0.85, 0.65), (1.3, 1.15))
        reach = np.minimum(
            reach, np.hypot((rows - row) / down, (columns - column) / across), dtype=np.float32
        )
    reach *= np.exp(spots.raggedness * clouds(leaf.shape, max(2, spots.radius / 2), rng))
    grain = 1 + 0.5 * spots.raggedness * clouds(leaf.shape, 2, rng)
    light = np.clip(scene[..., 1][leaf > 0.9].mean() / 150, 0.7, 1.2)
    for colour, extent, opacity in spots.rings:
        cover = np.clip((extent - reach) * min(spots.radius / 1.5, 4) / spots.softness + 0.5, 0, 1)
        paint = flat(leaf.shape, light * np.array(colour) * np.exp(rng.normal(0, 0.04, 3)))
        scene = blend(paint, scene, np.clip(cover * opacity * leaf * grain, 0, 1).astype(np.float32))
    return scene


def add_bystander(scene: Pixels, leaf: Floats, rng: Generator) -> Pixels:
    """Lesion colours behind the leaf, which say nothing about it."""
    shape = np.zeros(leaf.shape, np.float32)
    box = (rng.uniform(0, 256, 2).tolist(), rng.uniform(6, 50, 2).tolist(), rng.uniform(0, 180))
    shape = cv2.GaussianBlur(cv2.ellipse(shape, box, (1,), -1), (0, 0), rng.uniform(1, 4))
    return blend(flat(leaf.shape, one_of(rng, *BYSTANDERS)), scene, shape * (1 - leaf))


def paint_scenes(apples: list[Path], plants: list[Path], folder: Path) -> None:
    """From `apples` in class folders, writes folder/CLASS/painted/.

    Photos of `plants` serve as half the backdrops, or real foliage would itself point to a class.
    """
    rng = np.random.default_rng(0)
    cut_outs = [each for each in _load(apples) if each.mask is not None]
    leaves = {label: [each for each in cut_outs if each.label == label] for label in ("healthy", *PASTED)}
    foliage = Foliage(leaves["healthy"], SCENE, rng)
    backdrops = [each for each in _load(plants) if not each.is_plain]
    for label, painted in PAINTED.items():
        (folder / label / "painted").mkdir(parents=True)
        for number in range(painted + PASTED.get(label, 0)):
            choice = leaves["healthy" if number < painted else label]
            scene, leaf = foliage.paste(choice[rng.integers(len(choice))], rng)
            if np.count_nonzero(leaf > 0.9) < 3000:
                continue
            if rng.random() < 0.5:
                plant = backdrops[rng.integers(len(backdrops))]
                blur = rng.uniform(0.3, 2.5) if plant.label == "healthy" else rng.uniform(2, 5)
                scene = blend(scene, cv2.GaussianBlur(random_view(plant, SCENE, rng)[0], (0, 0), blur), leaf)
            for _ in range(rng.poisson(0.7)):
                scene = add_bystander(scene, leaf, rng)
            if number < painted and label in LESIONS:
                scene = paint_spots(scene, leaf, LESIONS[label](rng), rng)
            path = folder / label / "painted" / f"{number}.jpg"
            Image.fromarray(dapple(scene, rng)).save(path, quality=85)


def _load(paths: list[Path]) -> list[Sample]:
    return load_samples([Photo(path, path.parent.name) for path in paths], SCENE, "Reading")[0]
