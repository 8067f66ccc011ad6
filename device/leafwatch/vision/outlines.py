"""Shapes in a photo's thumbnail. A contour is in its pixels, and an outline in fractions of the photo."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

THUMBNAIL = (112, 84)
SIZE = np.array(THUMBNAIL, np.float32)
NEIGHBOURS = np.ones((3, 3), np.uint8)
_SMALLEST_LEAF = 0.002  # of the photo
_MINOR = 0.12  # of the largest leaf; such a piece is a leaf only if it lies apart
_CONVEX = 0.95  # of its hull, which an outline without a waist mostly fills


def main_outlines(mask: NDArray[Any]) -> list[Floats]:
    closed = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, NEIGHBOURS)
    least = _SMALLEST_LEAF * mask.size
    blobs = [
        each for each in contours_by_area(closed) if cv2.contourArea(each) >= least and not _is_edge(each)
    ]
    return [
        in_fractions(each) for each in blobs if cv2.contourArea(each) >= _MINOR * cv2.contourArea(blobs[0])
    ]


def contours_by_area(mask: NDArray[Any]) -> list[NDArray[Any]]:
    """Largest first."""
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return sorted(contours, key=cv2.contourArea, reverse=True)


def in_fractions(contour: NDArray[Any]) -> Floats:
    return np.asarray(contour[:, 0].astype(np.float32) / SIZE)  # the blur moved it to the pixel's centre


def holds(silhouette: NDArray[Any], outline: Floats) -> bool:
    return cv2.pointPolygonTest(silhouette, (outline[0] * SIZE).round().tolist(), False) >= 0


def has_waist(contour: NDArray[Any]) -> bool:
    """Whether a second core is left as its edge is worn away."""
    points = contour[:, 0] * 2
    if cv2.contourArea(points) > _CONVEX * cv2.contourArea(cv2.convexHull(points)):
        return False
    points = (points - points.min(axis=0) + 1).astype(np.int32)
    shape = cv2.fillPoly(np.zeros(points.max(axis=0)[::-1] + 2, np.uint8), [points], 1)
    depth = cv2.distanceTransform(shape, cv2.DIST_L2, 3)
    deepest = float(depth.max())
    for step in range(8):
        waist = 0.1 * deepest * 1.25**step
        cores = cv2.compare(depth, np.array([waist]), cv2.CMP_GT)
        if len(cv2.findContours(cores, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]) > 1:
            _, parts = cv2.connectedComponents(cores)
            if len(np.unique(parts[depth > max(1.3 * waist, waist + 1.5, 0.2 * deepest)])) > 1:
                return True
    return False


def _is_edge(contour: NDArray[Any]) -> bool:
    """A dark corner, or the table beside the sheet: it has much of its outline on the photo's rim."""
    left, top, width, height = cv2.boundingRect(contour)
    if left > 0 and top > 0 and left + width < THUMBNAIL[0] and top + height < THUMBNAIL[1]:
        return False
    points = contour[:, 0]
    following = np.roll(points, 1, axis=0)
    on_rim = ((points == following) & ((points == 0) | (points == np.subtract(THUMBNAIL, 1)))).any(axis=1)
    lengths = np.hypot(*(points - following).T)
    return bool(lengths[on_rim].sum() > 0.3 * lengths.sum())
