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

from leafwatch.vision.decode import Pixels
from leafwatch.vision.outlines import (
    NEIGHBOURS,
    SIZE,
    THUMBNAIL,
    Floats,
    contours_by_area,
    has_waist,
    holds,
    in_fractions,
    main_outlines,
)

_ROUGH_RIM = 0.09  # a rim that typically strays this far from the surface is a scene, not a sheet
_FAINTEST_LEAF = 0.09
_GLOSS = 0.55  # of the threshold
_SPECK_PIXELS, _SPECK_SHARE = 7, 0.006  # of the thumbnail, and of the largest leaf
_TINT = 0.1  # how far from the sheet's hue the dullest leaf is

_BLACK = 24  # keeps the noise in dark pixels from looking like colour
_LOGARITHM = np.log(np.arange(256, dtype=np.float32) + _BLACK)
# Brightness (which counts for little), green against red, and yellow against blue.
OPPONENTS = np.array([[0.13, 0.13, 0.13], [-1, 1, 0], [0.5, 0.5, -1]], np.float32)
_POWERS = ((0, 0), (1, 0), (0, 1), (1, 1), (2, 0), (0, 2))  # of x and y, in the surface
_SUM = np.ones((1, 3), np.float32)


@dataclass(frozen=True)
class Sheet:
    """A plain background and what lies on it."""

    surface: Floats
    threshold: float
    outlines: list[Floats]
    """The main leaf first; points are (x, y) in fractions of the photo."""
    apart: list[Floats]
    """Those of `outlines` that cannot be pieces of the first, since bare sheet lies between."""
    silhouettes: list[NDArray[Any]]
    """Around all that differs from the sheet, however faintly; in pixels of the thumbnail."""

    def has_waist(self, outline: Floats) -> bool:
        """Whether that leaf, with all that adjoins it, narrows and swells again as two that touch do."""
        return any(holds(each, outline) and has_waist(each) for each in self.silhouettes)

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
    outlines = main_outlines(mask)
    squared_tint = squares[..., 1] + squares[..., 2]
    if len(outlines) > 1:
        # Gloss can cut one leaf into pieces. Unlike paper or a shadow between leaves, it keeps a tint.
        is_tinted = squared_tint > (_GLOSS * level / 255) ** 2
        # Opening drops the thin fringe that every leaf has.
        gloss = cv2.morphologyEx((is_tinted & (mask == 0)).astype(np.uint8), cv2.MORPH_OPEN, NEIGHBOURS)
        if len(joined := main_outlines(np.maximum(mask, gloss))) == 1:
            outlines = joined
    if not outlines:
        return None
    # At so low a threshold, the pieces of one leaf are joined.
    silhouettes = contours_by_area(np.maximum(mask, squared_tint > _TINT**2))
    others = [
        in_fractions(silhouette)
        for silhouette in silhouettes
        if not any(holds(silhouette, each) for each in outlines)
        and _may_be_leaf(silhouette, small, surface, outlines[0])
    ]
    main = [silhouette for silhouette in silhouettes if holds(silhouette, outlines[0])]
    apart = [each for each in outlines[1:] if not any(holds(silhouette, each) for silhouette in main)]
    return Sheet(surface, level / 255, outlines + others, apart + others, silhouettes)


def _may_be_leaf(contour: NDArray[Any], small: Pixels, surface: Floats, largest: Floats) -> bool:
    """For what is small, dull or cut by the rim, and lies apart."""
    left, top, width, height = cv2.boundingRect(contour)
    speck = max(_SPECK_PIXELS, _SPECK_SHARE * cv2.contourArea(largest * SIZE))
    if width * height < speck:
        return False
    inside = cv2.fillPoly(np.zeros(small.shape[:2], np.uint8), [contour], 1)
    if cv2.countNonZero(inside) < speck:
        return False
    difference = cv2.mean(logarithms(cv2.blur(small, (2, 2))) - _background(surface), inside)[:3]
    brightness, green, yellow = (OPPONENTS @ difference).tolist()
    if green > _TINT / 2 and yellow > 0 and green + yellow - brightness > 2 * _TINT:
        return True
    rims = (left == 0) + (top == 0) + (left + width == THUMBNAIL[0]) + (top + height == THUMBNAIL[1])
    if rims > 1:  # in a corner, a faint tint is the lens's shading
        return bool(yellow > 3.5 * _TINT)
    # Uneven light tints the sheet too, but hardly darkens it; and a shadow from the rim has no tint.
    is_tinted = green**2 + yellow**2 > _TINT**2
    return bool(yellow > 2 * _TINT or (brightness < -_TINT and (is_tinted or not rims)))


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
