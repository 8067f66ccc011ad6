"""Synthetic orchard photos for the apple model: healthy cut-outs in foliage, with painted lesions.

On the tree, rust and frog-eye spot look unlike the young lesions on the detached leaves that may be shipped.
The colours and sizes follow how they look in orchard photos; no pixel of such a photo is used.
"""

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from leafwatch.vision.decode import Pixels
from leafwatch.vision.files import find_photos
from leafwatch.vision.manifest import Framing
from leafwatch_train.leaf.augment import retake
from leafwatch_train.leaf.foliage import Foliage
from leafwatch_train.leaf.paint import Floats, blend, clouds, flat
from leafwatch_train.leaf.photos import Photo
from leafwatch_train.leaf.samples import Sample, load_samples

SCENE = Framing(kind="square", width=256, height=256)
PAINTED = {"black_rot": 560, "rust": 360, "scab": 0, "healthy": 0}
# Pasted as they are. Not rust: its small orange dots would claim the orchard's frog-eye spots.
PASTED = {"black_rot": 120, "scab": 110, "healthy": 440}

Ring = tuple[tuple[int, int, int], float, float]
"""A colour, its reach as a share of the lesion's radius, and its opacity."""


def frog_eye(chance: Generator) -> tuple[int, float, list[Ring]]:
    """How many lesions, their radius in pixels, and their rings: a tan eye in a purple-brown margin."""
    margins = [(112, 72, 72), (125, 88, 62), (140, 90, 70), (155, 115, 75), (150, 125, 80), (165, 120, 95)]
    margin = margins[chance.integers(len(margins))]
    eye = [(185, 150, 120), (165, 110, 80), (190, 165, 125)][chance.integers(3)]
    rings = [
        (margin, 1.0, chance.uniform(0.6, 0.95)),
        (eye, chance.uniform(0.2, 0.65), chance.uniform(0.3, 1)),
    ]
    return 1 + int(11 * chance.random() ** 2), 2.2 + 5 * chance.random() ** 2, rings


def rust(chance: Generator) -> tuple[int, float, list[Ring]]:
    """Bright yellow to orange, often with a red rim or a dark heart."""
    rim = [(200, 200, 70), (215, 185, 60), (205, 70, 60)][chance.integers(3)]
    body = [(245, 195, 60), (240, 150, 45), (240, 205, 115), (238, 110, 50)][chance.integers(4)]
    heart = [(215, 100, 35), (120, 60, 35), (225, 130, 70)][chance.integers(3)]
    rings = [(rim, 1.0, chance.uniform(0.5, 0.9)), (body, 0.78, 0.95), (heart, chance.uniform(0.1, 0.5), 0.8)]
    return 1 + int(7 * chance.random() ** 3), 3.8 + 12 * chance.random() ** 2.5, rings


def paint_lesions(scene: Pixels, leaf: Floats, label: str, chance: Generator) -> Pixels:
    count, radius, rings = {"black_rot": frog_eye, "rust": rust}[label](chance)
    rows, columns = np.indices(leaf.shape, np.float32)
    blade = np.argwhere(cv2.erode(leaf, np.ones((7, 7), np.uint8)) > 0.9)
    reach = np.full(leaf.shape, 9, np.float32)
    for row, column in blade[chance.integers(len(blade), size=count)].tolist():
        down, across = radius * chance.uniform(0.6, 1.15) * chance.uniform(0.8, 1.25, 2)
        reach = np.minimum(
            reach, np.hypot((rows - row) / down, (columns - column) / across), dtype=np.float32
        )
    reach *= 1 + 0.16 * clouds(leaf.shape, max(2, radius / 2), chance)
    light = np.clip(scene[..., 1][leaf > 0.9].mean() / 150, 0.7, 1.2)
    for colour, extent, opacity in rings:
        cover = np.clip((extent - reach) * min(radius / 1.5, 4) + 0.5, 0, 1) * opacity * leaf
        paint = flat(leaf.shape, light * np.array(colour) * np.exp(chance.normal(0, 0.04, 3)))
        scene = blend(paint, scene, cover.astype(np.float32))
    return scene


def paint_scenes(detached: Path, plants: list[Path], folder: Path) -> None:
    """From the class folders in `detached`, writes folder/CLASS/painted/.

    Photos of healthy `plants` serve as half the backdrops, or real foliage would itself point to a class.
    """
    chance = np.random.default_rng(0)
    cut_outs = {
        label: [each for each in _load(find_photos(detached / label)) if each.mask is not None]
        for label in PASTED
    }
    foliage = Foliage(cut_outs["healthy"], SCENE, chance)
    backdrops = [each for each in _load(plants) if not each.is_plain]
    for label, painted in PAINTED.items():
        (folder / label / "painted").mkdir(parents=True)
        for number in range(painted + PASTED.get(label, 0)):
            leaves = cut_outs["healthy" if number < painted else label]
            scene, leaf = foliage.paste(leaves[chance.integers(len(leaves))], chance)
            if chance.random() < 0.5:
                backdrop, _ = retake(backdrops[chance.integers(len(backdrops))], SCENE, chance)
                scene = blend(scene, cv2.GaussianBlur(backdrop, (0, 0), chance.uniform(0.3, 2.5)), leaf)
            if np.count_nonzero(leaf > 0.9) > 3000:
                scene = paint_lesions(scene, leaf, label, chance) if number < painted else scene
                Image.fromarray(scene).save(folder / label / "painted" / f"{number}.jpg", quality=85)


def _load(paths: list[Path]) -> list[Sample]:
    return load_samples([Photo(path, "") for path in paths], SCENE, "Reading")[0]
