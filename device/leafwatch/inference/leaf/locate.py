"""Finds leaves that lie on a plain background.

The background is a smooth surface fitted to the photo's rim, so shading and vignetting belong to it. Colours
are compared as logarithms, where a shadow changes the brightness and leaves the hue alone.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from leafwatch.inference.leaf.decode import Pixels

Floats = NDArray[np.float32]

THUMBNAIL = (112, 84)
MAX_LEAVES = 48
_ROUGH_RIM = 0.09  # a rim that typically strays this far from the surface is a scene, not a sheet
_FAINTEST_LEAF = 0.09
_SMALLEST_LEAF = 0.002  # of the photo
_GLOSS = 0.55  # of the threshold
_SPECK = 0.12  # of the largest leaf

_BLACK = 24  # keeps the noise in dark pixels from looking like colour
_LOGARITHM = np.log(np.arange(256, dtype=np.float32) + _BLACK)
# Brightness (which counts for little), green against red, and yellow against blue.
OPPONENTS = np.array([[0.13, 0.13, 0.13], [-1, 1, 0], [0.5, 0.5, -1]], np.float32)
_POWERS = ((0, 0), (1, 0), (0, 1), (1, 1), (2, 0), (0, 2))  # of x and y, in the surface
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_SUM = np.ones((1, 3), np.float32)


@dataclass(frozen=True)
class Sheet:
    """A plain background and what lies on it."""

    surface: Floats
    threshold: float
    outlines: list[Floats]
    """Largest first; points are (x, y) in fractions of the photo."""

    def difference(self, pixels: Pixels) -> Floats:
        """How each pixel of the same photo, at any size, differs from the background, along OPPONENTS."""
        height, width = pixels.shape[:2]
        background = cv2.resize(_background(self.surface), (width, height))
        return np.asarray(cv2.transform(logarithms(pixels) - background, OPPONENTS))

    def colour_at(self, x: float, y: float) -> list[float]:
        """The background's own colour there."""
        row, column = (min(int(at * side), side - 1) for at, side in ((y, THUMBNAIL[1]), (x, THUMBNAIL[0])))
        return [float(level) for level in np.exp(_background(self.surface)[row, column]) - _BLACK]


def logarithms(pixels: NDArray[Any]) -> Floats:
    return np.asarray(cv2.LUT(pixels, _LOGARITHM))


def thumbnail(pixels: Pixels) -> Pixels:
    return np.asarray(cv2.resize(pixels, THUMBNAIL))


def find_sheet(small: Pixels) -> Sheet | None:
    """`small` is a `thumbnail`. None unless something lies on a plain background."""
    logs = logarithms(cv2.blur(small, (2, 2)))
    surface = _fit_surface(logs)
    if surface is None:
        return None
    # In place, since fresh arrays would push the network's weights out of the cache.
    logs -= _background(surface)
    squares: Floats = np.asarray(cv2.transform(logs, OPPONENTS, logs))
    squares *= squares
    distance = cv2.convertScaleAbs(cv2.sqrt(cv2.transform(squares, _SUM)), alpha=255)
    otsu, _ = cv2.threshold(distance, 0, 255, cv2.THRESH_OTSU)
    # Capped, so that a vivid leaf or lesion does not hide a dull one.
    level = min(max(otsu, _FAINTEST_LEAF * 255), 72)
    _, mask = cv2.threshold(distance, level, 255, cv2.THRESH_BINARY)
    outlines = _outlines(mask)
    if len(outlines) > 1:
        # Gloss can cut one leaf into pieces. Unlike paper or a shadow between leaves, it keeps a tint.
        is_tinted = squares[..., 1] + squares[..., 2] > (_GLOSS * level / 255) ** 2
        # Opening drops the thin fringe that every leaf has.
        gloss = cv2.morphologyEx((is_tinted & (mask == 0)).astype(np.uint8), cv2.MORPH_OPEN, _NEIGHBOURS)
        if len(joined := _outlines(np.maximum(mask, gloss))) == 1:
            outlines = joined
    return Sheet(surface, level / 255, outlines) if outlines else None


def _outlines(mask: NDArray[Any]) -> list[Floats]:
    closed = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _NEIGHBOURS)
    contours, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    by_area = sorted(((cv2.contourArea(each), each) for each in contours), key=lambda pair: -pair[0])
    least = _SMALLEST_LEAF * mask.size
    blobs = [(area, each) for area, each in by_area if area >= least and not _is_edge(each)]
    size = np.array(THUMBNAIL, np.float32)
    return [
        contour[:, 0].astype(np.float32) / size  # the blur moved it by the half pixel to its centre
        for area, contour in blobs[:MAX_LEAVES]
        if area >= _SPECK * blobs[0][0]
    ]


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


def _fit_surface(logs: Floats) -> Floats | None:
    rim_index, rim_terms, solver = _rim()
    rim = logs.reshape(-1, 3).take(rim_index, axis=0)
    # A leaf may cross the rim: each pass lets a pixel pull the surface less far.
    fitted = np.sort(rim, axis=0)[len(rim) // 2]
    for reach in (0.3, 0.12, 0.05):
        surface: Floats = solver.dot(np.minimum(np.maximum(rim, fitted - reach), fitted + reach))
        fitted = rim_terms.dot(surface)
    return surface if np.count_nonzero(np.abs(rim - fitted) < _ROUGH_RIM) > 0.6 * rim.size else None


def _background(surface: Floats) -> Floats:
    down, across = _factors()
    background: Floats = down.dot(across.dot(surface).reshape(3, -1))
    return background.reshape(THUMBNAIL[1], THUMBNAIL[0], 3)


@lru_cache(maxsize=1)
def _factors() -> tuple[Floats, Floats]:
    """The quadratic's six terms, as each row's powers of y and, for each power, what a column adds."""
    x, y = (np.linspace(-1, 1, side, dtype=np.float32) for side in THUMBNAIL)
    across = np.zeros((3, len(x), len(_POWERS)), np.float32)
    for term, (of_x, of_y) in enumerate(_POWERS):
        across[of_y, :, term] = x**of_x
    return np.stack([y**power for power in range(3)], axis=1), across.reshape(-1, len(_POWERS))


@lru_cache(maxsize=1)
def _rim() -> tuple[NDArray[np.intp], Floats, Floats]:
    """Its pixels, the quadratic's terms at each, and the solver for those."""
    rim = np.zeros(THUMBNAIL[::-1], bool)
    rim[[1, -2], 1::3] = rim[1::3, [1, -2]] = True
    x, y = (axis[rim] for axis in np.meshgrid(*(np.linspace(-1, 1, side) for side in THUMBNAIL)))
    terms = np.stack([x**of_x * y**of_y for of_x, of_y in _POWERS], axis=1).astype(np.float32)
    return np.flatnonzero(rim), terms, np.linalg.pinv(terms).astype(np.float32)
