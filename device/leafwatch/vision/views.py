"""Which parts of a photo the model judges, and the picture that it gets of each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from leafwatch.records.scan import WHOLE_PHOTO, Box, ScanSettings
from leafwatch.vision.decode import Pixels
from leafwatch.vision.locate import Sheet
from leafwatch.vision.manifest import Framing
from leafwatch.vision.outlines import Floats

_TILE_OVERLAP = 0.2  # so that a lesion on a seam is whole in one tile
_FILLS_THE_PHOTO = 0.6


@dataclass(frozen=True)
class View:
    """A turned rectangle, in pixels."""

    x: float
    y: float
    width: float
    height: float
    degrees: float = 0.0
    outline: Floats | None = None
    """Of the leaf, if it lies on a plain background; in fractions of the photo."""
    neighbours: Sequence[Floats] = ()
    """The outlines of the other leaves, which are painted out."""

    def matrix(self, width: int, height: int) -> Floats:
        """From a picture of that size to the photo."""
        cos, sin = math.cos(math.radians(self.degrees)), math.sin(math.radians(self.degrees))
        across, down = self.width / width, self.height / height
        a, b, c, d = cos * across, -sin * down, sin * across, cos * down
        u, v = (width - 1) / 2, (height - 1) / 2
        rows = [[a, b, self.x - 0.5 - a * u - b * v], [c, d, self.y - 0.5 - c * u - d * v]]
        return np.array(rows, np.float32)


def find_views(pixels: Pixels, sheet: Sheet | None, framing: Framing) -> list[View]:
    """One for each leaf on the sheet, largest first. A square model takes any other photo whole."""
    height, width = pixels.shape[:2]
    outlines = sheet.outlines if sheet else []
    size = np.array([width, height], np.float32)
    views = [
        replace(
            _level_view(outline, size, framing) if framing.kind == "turned" else _square_view(outline, size),
            neighbours=[each for each in outlines if each is not outline],
        )
        for outline in outlines
    ]
    if framing.kind == "turned":
        return views
    if sheet is None:
        return [View(width / 2, height / 2, width, height)]
    is_dominant = len(outlines) < 2 or cv2.contourArea(outlines[1]) < 0.4 * cv2.contourArea(outlines[0])
    if is_dominant and views[0].width > _FILLS_THE_PHOTO * max(width, height):
        # What adjoins such a leaf is its shadow or a piece of it, and is judged with it.
        whole = View(width / 2, height / 2, width, height, outline=outlines[0], neighbours=sheet.apart)
        return [whole, *(view for view in views if any(view.outline is each for each in sheet.apart))]
    return views


def _level_view(outline: Floats, size: Floats, framing: Framing) -> View:
    (x, y), (length, breadth), degrees = cv2.minAreaRect(outline * size)
    if breadth > length:
        length, breadth, degrees = breadth, length, degrees + 90
    margin = 0.02 * float(size.max())
    length, breadth = length + margin, breadth + margin
    # A narrow leaf is widened only so far: its shape tells something.
    breadth = max(breadth, 0.75 * length * framing.height / framing.width)
    return View(x, y, length, breadth, degrees, outline)


def _square_view(outline: Floats, size: Floats) -> View:
    (left, top), (right, bottom) = (
        (outline.min(axis=0) * size).tolist(),
        (outline.max(axis=0) * size).tolist(),
    )
    side = 1.2 * max(right - left, bottom - top)
    return View((left + right) / 2, (top + bottom) / 2, side, side, outline=outline)


def cut(pixels: Pixels, view: View, framing: Framing) -> Pixels:
    """The picture that the model gets."""
    # Sampling more than two pixels apart would skip small lesions, so such a view is averaged down.
    fold = max(1, math.ceil(max(view.width / framing.width, view.height / framing.height) / 2))
    size = (framing.width * fold, framing.height * fold)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    picture = cv2.warpAffine(pixels, view.matrix(*size), size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    if fold > 1:
        picture = cv2.resize(picture, (framing.width, framing.height), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.medianBlur(picture, 3) if framing.median_filter else picture)


def hide_neighbours(pixels: Pixels, view: View, sheet: Sheet) -> Pixels:
    """The photo with the sheet's other leaves painted over, so that their lesions are not this leaf's."""
    height, width = pixels.shape[:2]
    size = np.array([width, height], np.float32)
    painted = pixels.copy()
    for outline in view.neighbours:
        paper, points = sheet.colour_at(*outline.mean(axis=0).tolist()), [(outline * size).astype(np.int32)]
        cv2.fillPoly(painted, points, paper)
        cv2.polylines(painted, points, True, paper, thickness=max(2, round(max(width, height) / 45)))
    return painted


def windows(scan: ScanSettings, width: int, height: int) -> list[Box]:
    """The scan's regions, each cut into overlapping square tiles if it asks for them."""
    regions = scan.regions or (WHOLE_PHOTO,)
    if scan.tiles == 1:
        return list(regions)
    tiles = []
    for left, top, across, down in regions:
        sides = (across * width, down * height)
        side = min(max(sides) / (scan.tiles - (scan.tiles - 1) * _TILE_OVERLAP), min(sides))
        tiles += [
            (x, y, side / width, side / height)
            for y in _starts(top, down, side / height)
            for x in _starts(left, across, side / width)
        ]
    return tiles


def _starts(start: float, length: float, tile: float) -> list[float]:
    steps = max(0, math.ceil((length - tile) / (tile * (1 - _TILE_OVERLAP)) - 0.2))
    return [start + (length - tile) * (step / steps if steps else 0.5) for step in range(steps + 1)]
