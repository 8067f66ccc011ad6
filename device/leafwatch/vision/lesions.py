"""The share of a leaf that is lesion, for leaves on a plain background."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from leafwatch.vision.decode import Pixels
from leafwatch.vision.looks import Look

Mask = NDArray[np.bool_]


def leaf_mask(look: Look) -> Mask | None:
    """The leaf's pixels in the window, without its shadow. None unless it lies on a plain background."""
    if look.sheet is None or look.view is None or look.view.outline is None:
        return None
    height, width = look.pixels.shape[:2]
    outline = (look.view.outline * (width, height)).astype(np.int32)
    coarse = cv2.fillPoly(np.zeros((height, width), np.uint8), [outline], 1)
    difference = look.sheet.difference(np.asarray(cv2.blur(look.pixels, (3, 3))))
    brightness, *hue = cv2.split(difference)
    colour = cv2.magnitude(*hue)
    typical = float(np.median(colour[coarse > 0]))
    # A shadow is dark without colour. Only a leaf that has none itself is told by its darkness.
    is_leaf = colour > min(0.42 * typical, 0.22)
    if typical < 0.25:
        is_leaf |= np.abs(brightness) > look.sheet.threshold
    near = cv2.dilate(coarse, _disc(max(width, height) / 40))
    fine = cv2.morphologyEx(near & is_leaf, cv2.MORPH_OPEN, _disc(3))
    contours, _ = cv2.findContours(fine, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return np.asarray(coarse > 0)
    return np.asarray(cv2.fillPoly(np.zeros_like(coarse), [max(contours, key=cv2.contourArea)], 1) > 0)


def lesion_mask(pixels: Pixels, leaf: Mask) -> Mask:
    raise NotImplementedError


def lesion_pct(look: Look) -> float | None:
    leaf = leaf_mask(look)
    if leaf is None:
        return None
    return round(100 * np.count_nonzero(lesion_mask(look.pixels, leaf)) / np.count_nonzero(leaf), 2)


def _disc(diameter: float) -> NDArray[Any]:
    side = int(diameter) | 1
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
