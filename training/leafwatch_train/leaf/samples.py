"""Photos as the node sees them, decoded once and kept in memory."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path

import cv2
import numpy as np

from leafwatch.base.errors import InputError
from leafwatch.records.scan import ScanSettings
from leafwatch.vision.decode import Pixels, read_photo, taken_at
from leafwatch.vision.lesions import leaf_mask
from leafwatch.vision.manifest import Framing
from leafwatch.vision.preprocess import Patch, find_patches
from leafwatch.vision.views import View, cut
from leafwatch_train.leaf.photos import Photo
from leafwatch_train.leaf.progress import progress

TURNED = Framing(kind="turned", width=256, height=96)
SQUARE = Framing(kind="square", width=256, height=256)
ON_THE_PLANT = Framing(kind="square", width=320, height=320)  # where the leaf and its lesions are smaller
_ROOM = 1.3  # around a view, for the shifts and turns of augmentation


@dataclass(frozen=True, eq=False)
class Sample:
    path: Path
    label: str
    pixels: Pixels
    view: View
    mask: Pixels | None
    """255 on the leaf, where it could be cut out cleanly."""
    background: Sequence[float]
    """The colour of the photo's corners."""
    is_plain: bool
    time: datetime | None

    def picture(self, framing: Framing) -> Pixels:
        return cut(self.pixels, self.view, framing)


def choose_framing(photos: Sequence[Photo], size: tuple[int, int] | None, field: bool) -> Framing:
    """Long leaves on plain sheets are laid level, which spends no pixel on the sheet."""
    if size:
        return Framing(kind="turned" if size[0] > size[1] else "square", width=size[0], height=size[1])
    elongations = []
    for photo in photos[:: max(1, len(photos) // 150)]:
        try:
            view = find_patches(read_photo(photo.path), TURNED, ScanSettings())[0].view
        except InputError:
            continue
        elongations.append(view.width / view.height if view else 0.0)
    if not elongations or np.median(elongations) == 0:
        return ON_THE_PLANT
    is_long = np.quantile(elongations, 0.04) > 0 and np.median(elongations) > 2.2
    return TURNED if is_long and not field else SQUARE


def load_samples(photos: Sequence[Photo], framing: Framing, title: str) -> tuple[list[Sample], list[str]]:
    """The largest leaf of each photo; and for each photo that is of no use, why."""
    samples, left_out = [], []
    for photo in progress(photos, title):
        try:
            content = read_photo(photo.path)
            patch = find_patches(content, framing, ScanSettings())[0]
        except InputError as error:
            left_out.append(f"{photo.path}: {error}")
            continue
        if patch.view is None:
            left_out.append(f"{photo.path}: {patch.problem or 'No leaf on a plain background was found.'}")
        else:
            samples.append(_sample(photo, patch, patch.view, framing, taken_at(content, timezone.utc)))
    return samples, left_out


def _sample(photo: Photo, patch: Patch, view: View, framing: Framing, time: datetime | None) -> Sample:
    corners = cv2.resize(patch.pixels, (12, 12), interpolation=cv2.INTER_AREA)[::11, ::11]
    turn = math.radians(view.degrees)
    cos, sin = abs(math.cos(turn)), abs(math.sin(turn))
    reach_x, reach_y = (_ROOM / 2 * (view.width * a + view.height * b) for a, b in ((cos, sin), (sin, cos)))
    left, top = max(0, int(view.x - reach_x)), max(0, int(view.y - reach_y))
    around = np.s_[top : int(view.y + reach_y) + 1, left : int(view.x + reach_x) + 1]
    scale = min(1.0, 1.6 * max(framing.width / view.width, framing.height / view.height))

    def keep(layer: Pixels) -> Pixels:
        return np.asarray(cv2.resize(layer[around], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))

    mask = _clean_mask(patch)
    moved = replace(
        view,
        x=(view.x - left) * scale,
        y=(view.y - top) * scale,
        width=view.width * scale,
        height=view.height * scale,
        outline=None,
    )
    return Sample(
        photo.path,
        photo.label,
        keep(patch.without_neighbours()),
        moved,
        None if mask is None else keep(mask),
        corners.mean(axis=(0, 1)).tolist(),
        patch.sheet is not None,
        time,
    )


def _clean_mask(patch: Patch) -> Pixels | None:
    """A mask with bites out of it may have lost the very lesions that give the photo its class."""
    found = leaf_mask(patch)
    if found is None:
        return None
    mask = found.astype(np.uint8) * np.uint8(255)
    blade = cv2.findNonZero(cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((7, 7), np.uint8)))
    is_whole = blade is not None and len(blade) > 0.84 * cv2.contourArea(cv2.convexHull(blade))
    return mask if is_whole else None
