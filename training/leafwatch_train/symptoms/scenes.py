"""Whole scenes, as fixed cameras see them: leaves among soil, pots, fruit and walls.

What is leaf is told by its colour. The dates and places of symptoms are model-labelled.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from leafwatch.base.photo_paths import find_photos
from leafwatch.records.scan import WHOLE_PHOTO, Box
from leafwatch.vision.decode import Pixels
from leafwatch.vision.preprocess import crop
from leafwatch_train.symptoms.open_sets import photos_of
from leafwatch_train.symptoms.sources import Source, nothing_known, read_pixels

SURE_LESION = 254
"""In a source's fourth plane: the region holds a lesion, though it is not known just where."""


@dataclass(frozen=True)
class Camera:
    leaf_px: int
    """The length of its usual leaf; 0 if they differ much."""
    sick: Box = WHOLE_PHOTO
    faint_from: str = "9"
    """The first day with symptoms in `sick`, as the frames' names begin."""
    plain_from: str = "9"
    withered: Box | None = None
    """Where the foliage is plainly dead by then, if that is not all of `sick`."""
    green_things: tuple[Box, ...] = ()
    """Where something green is no leaf."""


CAMERAS = {
    "basil-coriander": Camera(
        76,
        (0.48, 0, 0.52, 0.9),
        "20210610",
        "20210615",
        (0.56, 0.06, 0.26, 0.42),
        green_things=((0.8, 0.55, 0.2, 0.45), (0, 0.65, 0.25, 0.35)),
    ),
    "bean-seedlings": Camera(0),
    "cat-grass": Camera(150, (0.1, 0, 0.9, 0.6), "20220522", green_things=((0.72, 0, 0.28, 0.75),)),
    "cucumber-pot": Camera(100, (0.27, 0.5, 0.14, 0.25), "20240516", "20240519"),
}
SCENES = (*CAMERAS, "greenhouse-rows")


def load_scenes(data: Path) -> list[Source]:
    """Each camera counts as a crop, so that it can be left out as one."""
    scenes = [
        _scene(name, camera, path)
        for name, camera in CAMERAS.items()
        for path in find_photos(data / "cameras" / name)
    ]
    rows = photos_of(data / "leaves", "greenhouse-rows", "train")
    return scenes + [
        _scene("greenhouse-rows", Camera(0), path) for path in rows if path.parent.name == "tomato"
    ]


def _scene(name: str, camera: Camera, path: Path) -> Source:
    pixels = read_pixels(path)
    known = nothing_known(pixels)
    leaf, maybe_leaf = _foliage(pixels)
    known[..., 0], known[..., 1], known[..., 2] = 255 * leaf, 255 * (1 - maybe_leaf), camera.leaf_px // 2
    for box in camera.green_things:
        crop(known, box)[..., 0] = 0
    if camera.faint_from <= path.name < "9":
        sick = crop(known, camera.sick)
        sick[..., 1] *= camera.plain_from > path.name  # a dead leaf is not green
        sick[..., 3] = np.where(sick[..., 1], 0, 255)
        if camera.plain_from <= path.name and camera.withered:
            crop(known, camera.withered)[crop(pixels, camera.withered)[..., 1] > 70] = (
                255,
                0,
                camera.leaf_px // 2,
                SURE_LESION,
            )
        elif camera.plain_from <= path.name:
            sick[..., 3][sick[..., 0] > 0] = SURE_LESION
    return Source(name, name, "", pixels, known)


def _foliage(pixels: Pixels) -> tuple[Pixels, Pixels]:
    """1 on what surely is leaf, and on what may be."""
    red, green, blue = cv2.split(cv2.blur(pixels, (3, 3)).astype(np.float32) + 12)
    excess = (2 * green - red - blue) / (red + green + blue)
    sure = (excess > 0.08) & (green > 1.02 * red) & (green > 1.13 * blue) & (green > 60)
    maybe = (excess > 0.04) & (green > 0.92 * red) & (green > 1.04 * blue) & (green > 40)
    speck = np.ones((3, 3), np.uint8)
    leaf, maybe_leaf = (
        cv2.morphologyEx(each.astype(np.uint8), cv2.MORPH_OPEN, speck) for each in (sure, maybe)
    )
    return np.asarray(leaf), np.asarray(cv2.dilate(maybe_leaf, np.ones((7, 7), np.uint8)))
