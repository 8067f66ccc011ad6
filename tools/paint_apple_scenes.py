"""Synthetic orchard photos for the apple model: healthy cut-outs in foliage, with painted lesions.

On the tree, lesions look unlike the young ones on the detached leaves that may be shipped.
The colours and sizes follow how they look in orchard photos; no pixel of such a photo is used.
"""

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
from leafwatch_train.symptoms.lesions import Spots, add_bystander, frog_eye, rust, scab

SCENE = Framing(kind="square", width=256, height=256)
PAINTED = {"black_rot": 1100, "rust": 1000, "scab": 500, "healthy": 1100}
# Pasted as they are. Not rust: its small orange dots would claim the orchard's frog-eye spots.
PASTED = {"black_rot": 100, "scab": 300}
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
