"""The share of a leaf that is lesion, for leaves on a plain background."""

import json
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from leafwatch.vision.decode import Pixels
from leafwatch.vision.locate import logarithms
from leafwatch.vision.preprocess import Patch

Mask = NDArray[np.bool_]

WEIGHTS = Path(__file__).with_name("lesions.json")
"""A network of one hidden layer over `pixel_features`, written by tools/fit_lesions.py."""

# Red against green, brightness, and yellow against blue.
_AXES = np.array([[1, -1, 0], [1 / 3, 1 / 3, 1 / 3], [0.5, 0.5, -1]], np.float32)
_SURROUNDINGS = (0.04, 0.12, 0.35)  # of the leaf's size
_LEAST_VISIBLE_PCT = 0.5
# Classes whose symptom is dull, dark, white, a mottle or a change of shape.
_NOT_YELLOW_OR_BROWN = re.compile("scab|peacock|mildew|mou?ld|mosaic|virus|curl|mite|aculus", re.IGNORECASE)


def leaf_mask(patch: Patch) -> Mask | None:
    """The leaf's pixels in the window, without its shadow. None unless it lies on a plain background."""
    if patch.sheet is None or patch.view is None or patch.view.outline is None:
        return None
    height, width = patch.pixels.shape[:2]
    outline = (patch.view.outline * (width, height)).astype(np.int32)
    coarse = cv2.fillPoly(np.zeros((height, width), np.uint8), [outline], 1)
    difference = patch.sheet.difference(np.asarray(cv2.blur(patch.pixels, (3, 3))))
    brightness, *hue = cv2.split(difference)
    colour = cv2.magnitude(*hue)
    typical = float(np.median(colour[coarse > 0]))
    # A shadow is dark without colour. Only a leaf that has none itself is told by its darkness.
    is_leaf = colour > min(0.42 * typical, 0.22)
    if typical < 0.25:
        is_leaf |= np.abs(brightness) > patch.sheet.threshold
    elif (darkness := float(np.median(brightness[coarse > 0]))) < -0.33:
        is_leaf |= brightness < darkness  # on bright paper no shadow is that deep, but dead tissue is
    near = cv2.dilate(coarse, _disc(max(width, height) / 40))
    fine = cv2.morphologyEx(near * is_leaf, cv2.MORPH_OPEN, _disc(3))
    contours, _ = cv2.findContours(fine, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return np.asarray(coarse > 0)
    return np.asarray(cv2.fillPoly(np.zeros_like(coarse), [max(contours, key=cv2.contourArea)], 1) > 0)


def pixel_features(pixels: Pixels, leaf: Mask) -> NDArray[np.float32]:
    """A row per leaf pixel: its colour, and that against its surroundings and the leaf's green."""
    left, top, width, height = cv2.boundingRect(leaf.astype(np.uint8))
    around = np.s_[top : top + height, left : left + width]
    colours, inside = cv2.transform(logarithms(pixels[around]), _AXES), np.flatnonzero(leaf[around])
    weighted = cv2.merge([colours, np.ones((height, width), np.float32)]) * leaf[around][..., None]
    blade = colours.reshape(-1, 3)[inside]
    green = np.median(blade[blade[:, 0] <= np.median(blade[:, 0])], axis=0)
    columns = [blade[:, ::2], blade - green]
    for share in _SURROUNDINGS:
        side = max(3, int(share * len(inside) ** 0.5) | 1)
        sums = cv2.blur(weighted, (side, side), borderType=cv2.BORDER_CONSTANT).reshape(-1, 4)[inside]
        columns += [blade - sums[:, :3] / sums[:, 3:], sums[:, 3:]]
    sums = cv2.filter2D(weighted, -1, _lengthwise(leaf[around]), borderType=cv2.BORDER_CONSTANT)
    sums = sums.reshape(-1, 4)[inside]
    return np.hstack([*columns, sums[:, :3] / sums[:, 3:] - green])


def _lengthwise(leaf: Mask) -> NDArray[Any]:
    """A line along the leaf. A yellow midrib keeps its colour along it, and a spot does not."""
    moments = cv2.moments(leaf.astype(np.uint8))
    angle = np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    reach = int(0.3 * moments["m00"] ** 0.5)
    x, y = (abs(round(reach * part)) for part in (np.cos(angle), np.sin(angle)))
    line = cv2.line(np.zeros((2 * y + 1, 2 * x + 1), np.float32), (0, 0), (2 * x, 2 * y), (1,))
    line[y, x] = 1
    return line if angle >= 0 else np.flipud(line).copy()


def lesion_mask(pixels: Pixels, leaf: Mask) -> Mask:
    hidden, hidden_bias, output, threshold = _weights()
    lesions = np.zeros_like(leaf)
    lesions[leaf] = np.maximum(pixel_features(pixels, leaf) @ hidden + hidden_bias, 0) @ output > threshold
    return lesions


def lesion_pct(patch: Patch) -> float | None:
    leaf = leaf_mask(patch)
    if leaf is None:
        return None
    return round(100 * np.count_nonzero(lesion_mask(patch.pixels, leaf)) / np.count_nonzero(leaf), 2)


def visible_lesion_pct(patch: Patch, label: str | None, is_healthy: bool) -> float | None:
    """None where the method is blind: to that class, or to whatever ails a leaf in which it finds nothing."""
    if not is_healthy and _NOT_YELLOW_OR_BROWN.search(label or ""):
        return None
    share = lesion_pct(patch)
    return share if is_healthy or (share or 0) >= _LEAST_VISIBLE_PCT else None


def _disc(diameter: float) -> NDArray[Any]:
    side = int(diameter) | 1
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))


@lru_cache(maxsize=1)
def _weights() -> list[NDArray[np.float32]]:
    weights = json.loads(WEIGHTS.read_text())
    return [np.array(weights[name], np.float32) for name in ("hidden", "hidden_bias", "output", "threshold")]
