"""From a photo's bytes to the pictures that a model judges. Training goes through this too."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafwatch.base.reason import Reason
from leafwatch.records.scan import WHOLE_PHOTO, Box, ScanSettings
from leafwatch.vision.decode import Decoder, Pixels
from leafwatch.vision.locate import Sheet, find_sheet, thumbnail
from leafwatch.vision.manifest import Framing
from leafwatch.vision.quality import clipping_problem, exposure_gain, exposure_problem
from leafwatch.vision.views import View, cut, find_views, hide_neighbours, windows

MAX_LEAVES = 48
_TOO_MANY = Reason("leaves-too-many", most=MAX_LEAVES)
_LEAST_DETAIL = 0.5  # photo pixels for each pixel of the picture, below which the photo is decoded finer
_LONG_SCENE = 1.4  # its length over its breadth
FINEST_SHORTEST_SIDE = 1400  # bounds the memory of a scan


@dataclass(frozen=True)
class Patch:
    """One leaf or tile."""

    framing: Framing
    window: Box
    pixels: Pixels
    """The window's."""
    sheet: Sheet | None = None
    view: View | None = None
    """None where there is nothing to judge."""
    problem: Reason | None = None
    """Why it cannot be judged."""

    def without_neighbours(self) -> Pixels:
        if self.view is None or self.sheet is None or not self.view.neighbours:
            return self.pixels
        return hide_neighbours(self.pixels, self.view, self.sheet)

    def picture(self) -> Pixels:
        assert self.view is not None
        return cut(self.without_neighbours(), self.view, self.framing)

    def ends(self) -> list[Pixels]:
        """The squares at either end of a long scene. Squeezing it all into one can hide a lesion."""
        height, width = self.pixels.shape[:2]
        side = min(width, height)
        if self.sheet or max(width, height) < _LONG_SCENE * side:
            return []
        centres = [(side / 2, side / 2), (width - side / 2, height - side / 2)]
        return [cut(self.pixels, View(x, y, side, side), self.framing) for x, y in centres]

    def box(self) -> Box:
        left, top, width, height = self.window
        if self.view is not None and self.view.outline is not None:
            xs, ys = self.view.outline.T.tolist()
            left, top = left + min(xs) * width, top + min(ys) * height
            width, height = (max(xs) - min(xs)) * width, (max(ys) - min(ys)) * height
        return round(left, 3), round(top, 3), round(width, 3), round(height, 3)


def find_patches(photo: bytes | Decoder, framing: Framing, scan: ScanSettings) -> list[Patch]:
    """At least one patch. InputError if the photo is unreadable."""
    smallest_window = min((min(region[2:]) for region in scan.regions), default=1) / scan.tiles
    side = min(max(framing.shortest_side, framing.height) / smallest_window, FINEST_SHORTEST_SIDE)
    decoder = Decoder.of(photo)
    pixels, shrunk_by = decoder.pixels(side)
    patches = _patches(pixels, framing, scan)
    detail = min((patch.view.width / framing.width for patch in patches if patch.view), default=1)
    if shrunk_by > 1 and detail < _LEAST_DETAIL:
        finer = min(min(pixels.shape[:2]) * 0.75 / detail, FINEST_SHORTEST_SIDE)
        patches = _patches(decoder.pixels(finer)[0], framing, scan)
    return patches


def _patches(pixels: Pixels, framing: Framing, scan: ScanSettings) -> list[Patch]:
    height, width = pixels.shape[:2]
    patches = []
    for window in windows(scan, width, height):
        part = pixels if window == WHOLE_PHOTO else crop(pixels, window)
        small = thumbnail(part)
        if problem := exposure_problem(small):
            patches.append(Patch(framing, window, part, problem=problem))
            continue
        if (gain := exposure_gain(small)) > 1:
            part, small = (
                np.asarray(cv2.convertScaleAbs(each, alpha=gain), np.uint8) for each in (part, small)
            )
        sheet = find_sheet(small) if scan.tiles == 1 or framing.kind == "turned" else None
        views = find_views(part, sheet, framing)
        patches += [
            Patch(framing, window, part, sheet, view, clipping_problem(small, view.outline))
            for view in views[:MAX_LEAVES]
        ]
        if not views or len(views) > MAX_LEAVES:
            patches.append(Patch(framing, window, part, problem=_TOO_MANY if views else None))
    return patches


def crop(pixels: Pixels, box: Box) -> Pixels:
    height, width = pixels.shape[:2]
    left, top = min(int(box[0] * width), width - 1), min(int(box[1] * height), height - 1)
    return pixels[top : top + max(1, round(box[3] * height)), left : left + max(1, round(box[2] * width))]
