"""The open photos that the model learns from, and what is known of each part of them."""

import csv
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from leafwatch.vision.decode import Pixels
from leafwatch_train.leaf.photos import Photo
from leafwatch_train.leaf.samples import SQUARE, Sample, load_samples
from leafwatch_train.symptoms.open_sets import photos_of

PICKED = ("apple-lab", "tomato-lab", "olive", "coffee-masks")
ON_THE_PLANT = ("bean-field", "blackgram-field", "strawberry-field", "crops-web", "apple-web", "tomato-web")
_ONE_LEAF = {"bean-field": 0.62, "blackgram-field": 0.7}  # its length, as a share of the photo's side
NO_LEAF = (0, 255, 0, 0)
_FAR_LEAF_PX = 22
_CLEAR_COFFEE_PCT = 1.0  # of lesion; a leaf with less is neither healthy nor plainly diseased


@dataclass(frozen=True, eq=False)
class Source:
    set_name: str
    crop: str
    label: str
    pixels: Pixels
    known: Pixels
    """Four planes: 255 on what is surely leaf; 255 on what surely is not; half the leaf's length; and 255
    where a lesion may be."""
    cut_out: Sample | None = None

    @property
    def is_healthy(self) -> bool:
        return self.label == "healthy"


def load_sources(leaves: Path) -> list[Source]:
    sources = [source for name in PICKED for source in _picked(leaves, name)]
    boxes = defaultdict(list)
    for row in _rows(leaves / "crops-web" / "boxes.csv"):
        boxes[leaves / "crops-web" / row["file"]].append([float(row[key]) for key in ("cx", "cy", "w", "h")])
    for name in ON_THE_PLANT:
        sources += [_on_the_plant(name, path, boxes[path]) for path in photos_of(leaves, name, "train")]
    for name, known in (("canopy-far", (255, 0, _FAR_LEAF_PX // 2, 255)), ("no-leaf", NO_LEAF)):
        for pixels in map(read_pixels, photos_of(leaves, name, "train")):
            planes = np.full((*pixels.shape[:2], 4), known, np.uint8)
            planes[pixels.min(axis=2) > 235] = NO_LEAF  # sky
            sources.append(Source(name, name, "", pixels, planes))
    return sources


def nothing_known(pixels: Pixels) -> Pixels:
    return np.zeros((*pixels.shape[:2], 4), np.uint8)


def greenness(pixels: Pixels) -> Pixels:
    """1 where the colour is that of a living leaf."""
    red, green, blue = cv2.split(cv2.blur(pixels, (5, 5)).astype(np.float32))
    return np.asarray((green > 1.08 * red) & (green > 1.02 * blue) & (green > 45), np.uint8)


def _picked(leaves: Path, name: str) -> list[Source]:
    photos = [Photo(path, path.parent.name) for path in photos_of(leaves, name, "train")]
    if name == "olive":
        photos = photos[::3]
    if name == "coffee-masks":
        lesion = {row["file"]: float(row["severity_pct"]) for row in _rows(leaves / name / "severity.csv")}
        shares = [(each.path, lesion[each.path.relative_to(leaves / name).as_posix()]) for each in photos]
        photos = [
            Photo(path, "diseased" if pct else "healthy")
            for path, pct in shares
            if not 0 < pct < _CLEAR_COFFEE_PCT
        ]
    sources = []
    for sample in load_samples(photos, SQUARE, f"Reading {name}")[0]:
        known = nothing_known(sample.pixels)
        if sample.mask is not None:
            known[..., 0], known[..., 1] = sample.mask, 255 - sample.mask
            known[..., 2] = min(255, max(cv2.boundingRect(sample.mask)[2:]) // 2)
        known[..., 3] = 255 * (sample.label != "healthy")
        cut_out = None if sample.mask is None else sample
        sources.append(Source(name, name.split("-")[0], sample.label, sample.pixels, known, cut_out))
    return sources


def _on_the_plant(name: str, path: Path, boxes: list[list[float]]) -> Source:
    pixels = read_pixels(path)
    crop, label = name.split("-")[0], path.parent.name
    if name == "crops-web":
        crop, label = label.split("_", 1)
    side = len(pixels)
    known = nothing_known(pixels)
    length = _ONE_LEAF.get(name, 0)
    for x, y, width, height in sorted(boxes, key=lambda box: -box[2] * box[3]) or [[0.5, 0.5, 0.6, 0.6]]:
        half_length = side * (max(width, height) if boxes else length) / 2
        oval = ((x * side, y * side), (0.85 * width * side, 0.85 * height * side), 0)
        cv2.ellipse(known, oval, (255, 0, min(255, half_length)), -1)
    if name == "bean-field":  # soil and fingers
        red, green, _ = cv2.split(cv2.blur(pixels, (9, 9)).astype(np.float32))
        known[(red > 1.08 * green) & (known[..., 0] == 0), 1] = 255
    if not boxes and label == "healthy":
        known[..., 0] *= greenness(pixels)
    known[..., 3] = 255 * (label != "healthy")
    return Source(name, crop, label, pixels, known)


def read_pixels(path: Path) -> Pixels:
    return np.asarray(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))
