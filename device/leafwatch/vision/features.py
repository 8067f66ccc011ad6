"""The 33 colour, texture, shape and spot features that the models without a network take."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from leafwatch.vision import haralick
from leafwatch.vision.decode import Pixels

GREY_LEVELS = 32
BOX_SIDES = (2, 4, 8, 16, 32)
SPOT_LEVELS = range(40, 221, 30)
SPOT_AREA = (0.0001, 0.03)  # of the picture

NAMES = (
    *(f"{colour}_{measure}" for colour in "rgb" for measure in ("mean", "deviation", "range", "median")),
    *haralick.NAMES,
    *(f"edge_boxes_{side}" for side in BOX_SIDES),
    "light_spots",
    "dark_spots",
)


def leaf_features(picture: Pixels) -> NDArray[np.float32]:
    grey: NDArray[Any] = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    texture = haralick.haralick(grey // (256 // GREY_LEVELS), GREY_LEVELS)
    spots = [_count_spots(grey), _count_spots(255 - grey)]
    return np.array([*_colour(picture), *texture, *_box_counts(grey), *spots], np.float32)


def _colour(picture: Pixels) -> list[float]:
    level = np.arange(256)
    measures = []
    for channel in range(3):
        counts = cv2.calcHist([picture], [channel], None, [256], [0, 256]).ravel().astype(np.float64)
        shares, present = counts / counts.sum(), np.flatnonzero(counts)
        mean = shares @ level
        median = np.searchsorted(counts.cumsum(), counts.sum() / 2)
        measures += [mean, np.sqrt(shares @ (level - mean) ** 2), present[-1] - present[0], median]
    return measures


def _box_counts(grey: Pixels) -> list[float]:
    """The logarithm of how many boxes of each side hold an edge; its slope is the fractal dimension."""
    boxes: NDArray[Any] = cv2.Canny(grey, 60, 160)
    counts = []
    for _ in BOX_SIDES:
        boxes = np.pad(boxes, [(0, side % 2) for side in boxes.shape])
        boxes = boxes[::2] | boxes[1::2]
        boxes = boxes[:, ::2] | boxes[:, 1::2]
        counts.append(float(np.log1p(np.count_nonzero(boxes))))
    return counts


def _count_spots(grey: Pixels) -> int:
    """Light spots, by OpenCV's blob detector, with sizes that follow the picture's."""
    settings = cv2.SimpleBlobDetector.Params()
    settings.blobColor = 255
    settings.minThreshold, settings.maxThreshold = SPOT_LEVELS.start, SPOT_LEVELS.stop
    settings.thresholdStep = SPOT_LEVELS.step
    settings.minArea, settings.maxArea = (share * grey.size for share in SPOT_AREA)
    settings.filterByConvexity = settings.filterByInertia = False
    # Smoothing drops the specks of noise, each of which the detector would trace.
    return len(cv2.SimpleBlobDetector.create(settings).detect(cv2.GaussianBlur(grey, (5, 5), 0)))
