"""Runs a `frame` model across a photo, at the scale of the leaves in it.

An overview tells how large the leaves are. Where they are small in it, a second pass has them at the size
that the model learned, as far as the photo holds that much detail.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from leafwatch.base.reason import Reason
from leafwatch.inference.runtime import Graph
from leafwatch.records.scan import WHOLE_PHOTO, Box
from leafwatch.records.verdict import Aim
from leafwatch.vision.cells import CELL, LEAF_SQUARE, Cells, Suspect
from leafwatch.vision.decode import Decoder, Pixels
from leafwatch.vision.locate import thumbnail
from leafwatch.vision.manifest import LeafManifest
from leafwatch.vision.preprocess import FINEST_SHORTEST_SIDE, crop
from leafwatch.vision.quality import (
    clipping_problem,
    colour_problem,
    exposure_gain,
    exposure_problem,
    is_grey,
    picture_problem,
)

# Lengths of a leaf in the model's picture, in pixels. An overview overrates small leaves, so it aims high.
SHORTEST_LEAF, _LONG_ENOUGH, _BEST_LENGTH = 64, 125, 195
_FIRST_SHORTEST_SIDE = 540  # decoding this much at once spares most frames a second decoding
_WORTH_ZOOMING, _SCENE_ZOOM = 1.3, 4
_WORTH_DECODING_AGAIN = 1.3
_MOST_PIXELS = 3_200_000
_FEWEST_CELLS = 5

Check = Callable[[list[Suspect], Pixels, float], list[Suspect]]
"""Takes a second look at the suspects in a picture of so many leaves."""


@dataclass(frozen=True)
class Scan:
    """What was seen in one region. Boxes are in fractions of the photo."""

    spots: list[Suspect] = field(default_factory=list)
    leaves: float = 0
    """About how many were judged."""
    aim: Aim | None = None
    problem: Reason | None = None
    is_grey: bool = False


def first_pixels(decoder: Decoder, region: Box) -> Pixels:
    return _pixels(decoder, region, _FIRST_SHORTEST_SIDE / min(region[2:]))[0]


def scan_region(
    graph: Graph, manifest: LeafManifest, decoder: Decoder, region: Box, check: Check, is_scene: bool = False
) -> Scan:
    """InputError if the photo is unreadable."""
    pixels, shrunk_by = _pixels(decoder, region, _FIRST_SHORTEST_SIDE / min(region[2:]))
    if min(pixels.shape[:2]) < SHORTEST_LEAF:
        return Scan(problem=Reason("photo-too-few-pixels"))
    side = math.sqrt(pixels.shape[0] * pixels.shape[1])
    scale = min(manifest.framing.width / side, 2)
    picture = _resized(pixels, scale)
    small = thumbnail(picture)
    if problem := exposure_problem(small) or clipping_problem(small, None) or colour_problem(small):
        return Scan(problem=problem)
    gain = exposure_gain(small)
    overview = cells = Cells.of(graph, picture := _brightened(picture, gain))
    passes = [(overview, SHORTEST_LEAF)]

    most_detail = min(
        shrunk_by, FINEST_SHORTEST_SIDE / min(decoder.size) * shrunk_by, math.sqrt(_MOST_PIXELS) / side
    )
    length = overview.nearer_length()
    # An overview that shows no leaf may only have shrunk them away.
    closer = min(scale * _BEST_LENGTH / length if length else 1, max(most_detail, 1))
    is_small = length < _LONG_ENOUGH
    if is_scene:  # from afar, a clump of small leaves can pass for one large leaf
        closer, is_small = max(closer, min(_SCENE_ZOOM * scale, max(most_detail, 1))), True
    if is_small and closer > _WORTH_ZOOMING * scale:
        if closer > _WORTH_DECODING_AGAIN:
            finer = _pixels(decoder, region, 0.85 * closer * min(decoder.size) / shrunk_by)[0]
            scale = min(closer, len(finer) / len(pixels))
            picture = _resized(finer, scale * len(pixels) / len(finer))
        else:
            scale = min(closer, 1)
            picture = _resized(pixels, scale)
        cells = Cells.of(graph, picture := _brightened(picture, gain))
        passes = [(overview, _LONG_ENOUGH), (cells, SHORTEST_LEAF)]
        if is_scene and cells.nearer_length() < _BEST_LENGTH:
            del passes[0]
    if problem := picture_problem(picture, manifest.trust.min_sharpness):
        check = lambda suspects, *_: suspects  # noqa: E731 - it will be refused in any case
    scan = summarise(passes, check, region, shrunk_by / scale, shrunk_by / max(most_detail, 1))
    return replace(scan, problem=problem, is_grey=is_grey(small))


def summarise(
    passes: list[tuple[Cells, int]],
    check: Check,
    region: Box = WHOLE_PHOTO,
    photo_px: float = 1,
    least_photo_px: float = 1,
) -> Scan:
    """Each pass has the shortest leaf to judge in it. `photo_px` make one pixel of the last pass."""
    cells = passes[-1][0]
    near, any_size = (np.count_nonzero(cells.leaves(each)) for each in (SHORTEST_LEAF, 0))
    is_judged = near >= max(_FEWEST_CELLS, any_size / 4)
    aim = Aim(
        leaf_px=round(cells.nearer_length() * photo_px) if any_size >= _FEWEST_CELLS else 0,
        needed_px=round(SHORTEST_LEAF * least_photo_px),
        judged_pct=math.ceil(100 * near / cells.leaf.size) if is_judged else 0,
        too_far=any_size >= _FEWEST_CELLS and not is_judged,
    )
    if not is_judged:
        return Scan(aim=aim)
    leaves = near * (CELL / LEAF_SQUARE) ** 2
    suspects = sorted((spot for each, shortest in passes for spot in each.spots(shortest)), reverse=True)
    checked = check(suspects, cells.picture, leaves)
    return Scan([each._replace(box=within(region, each.box)) for each in checked], leaves, aim)


def within(region: Box, box: Box) -> Box:
    """From fractions of a region to fractions of the whole."""
    (left, top, across, down), (x, y, width, height) = region, box
    return left + x * across, top + y * down, width * across, height * down


def _pixels(decoder: Decoder, region: Box, shortest_side: float) -> tuple[Pixels, int]:
    pixels, shrunk_by = decoder.pixels(min(shortest_side, FINEST_SHORTEST_SIDE))
    return crop(pixels, region), shrunk_by


def _resized(pixels: Pixels, scale: float) -> Pixels:
    """To whole cells. Halving is quick, and leaves the last step too small to skip a lesion."""
    height, width = (CELL * max(1, round(side * scale / CELL)) for side in pixels.shape[:2])
    while min(pixels.shape[0] / height, pixels.shape[1] / width) >= 2:
        pixels = np.asarray(cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return np.asarray(cv2.resize(pixels, (width, height)))


def _brightened(picture: Pixels, gain: float) -> Pixels:
    return np.asarray(cv2.convertScaleAbs(picture, alpha=gain), np.uint8) if gain > 1 else picture
