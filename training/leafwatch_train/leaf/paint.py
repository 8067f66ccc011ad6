"""Synthetic backgrounds, blemishes and non-leaves, so that a user needs no photos but their own."""

from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from leafwatch.inference.leaf.decode import Pixels

Floats = NDArray[Any]
Shape = tuple[int, ...]

# Powder, pale mould, yellowing, browning and soot.
_BLEMISHES = ((235, 238, 232), (200, 208, 200), (215, 200, 70), (125, 85, 45), (45, 40, 35))


def clouds(shape: Shape, cell: float, chance: Generator) -> Floats:
    """Smooth noise of about unit spread, with features `cell` pixels wide."""
    coarse = chance.standard_normal((int(shape[0] / cell) + 2, int(shape[1] / cell) + 2), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def blend(top: Pixels, bottom: Pixels, opacity: Floats) -> Pixels:
    return np.asarray(cv2.blendLinear(top, bottom, opacity, 1 - opacity))


def shade(picture: Pixels, gain: Floats) -> Pixels:
    return np.asarray(cv2.multiply(picture, cv2.merge([gain] * 3), dtype=cv2.CV_8U))


def flat(shape: Shape, colour: Any) -> Pixels:
    row = np.tile(np.clip(colour, 0, 255).astype(np.uint8), (1, shape[1], 1))
    return np.repeat(row, shape[0], axis=0)


def sheet(opacity: Floats, chance: Generator) -> Pixels:
    """Paper, cloth or a table, with the shadow of the leaf whose `opacity` is given."""
    shape = opacity.shape
    level = chance.uniform(120, 250) if chance.random() < 0.85 else chance.uniform(10, 120)
    colour = level * np.exp(chance.normal(0, 0.04 if chance.random() < 0.6 else 0.16, 3))
    shadow = np.roll(opacity, tuple(chance.integers(-9, 10, 2)), (0, 1))
    shadow = cv2.blur(shadow, (int(chance.integers(2, 16)),) * 2) * chance.uniform(0, 0.7)
    grain = clouds(shape, chance.uniform(2, 5), chance) * chance.uniform(0, 0.04)
    return shade(flat(shape, colour), (1 + 0.05 * clouds(shape, 120, chance) + grain) * (1 - shadow))


def blemish(picture: Pixels, opacity: Floats, chance: Generator) -> Pixels:
    """The leaf with symptoms of no disease in particular."""
    shape = opacity.shape
    patches = clouds(shape, chance.uniform(10, 60), chance) + 0.3 * clouds(shape, 3, chance)
    on_leaf = patches[::3, ::3][opacity[::3, ::3] > 0.5]
    edge = np.quantile(on_leaf, chance.uniform(0.2, 0.88)) if on_leaf.size else 0
    cover = np.clip((patches - float(edge)) * chance.uniform(1, 4), 0, 1) * chance.uniform(0.45, 0.9)
    colour = _BLEMISHES[chance.integers(len(_BLEMISHES))] * np.exp(chance.normal(0, 0.04, 3))
    return blend(flat(shape, colour), picture, cover * opacity)


def clutter(shape: Shape, chance: Generator) -> Pixels:
    """Overlapping shapes of every size, which have the statistics of a scene and show nothing."""
    palette = chance.uniform(0, 255, (4, 3)) * 0.6 + chance.uniform(0, 100, (4, 1))
    if chance.random() < 0.4:
        palette[:3] = chance.uniform((30, 70, 10), (130, 190, 100), (3, 3))
    scene = flat(shape, palette[0])
    largest = max(shape[:2]) * chance.uniform(0.1, 0.6)
    for size in np.sort(largest * chance.random(chance.integers(3, 60)) ** 3 + 2)[::-1]:
        colour = (palette[chance.integers(4)] * chance.uniform(0.5, 1.4)).tolist()
        centre = chance.uniform(0, 1, 2) * (shape[1], shape[0])
        box = (centre.tolist(), (2 * size, 2 * size * chance.uniform(0.05, 1)), chance.uniform(0, 180))
        if chance.random() < 0.5:
            cv2.ellipse(scene, box, colour, -1, cv2.LINE_AA)
        else:
            cv2.fillConvexPoly(scene, cv2.boxPoints(box).astype(np.int32), colour, cv2.LINE_AA)
    return shade(scene, 1 + chance.uniform(0, 0.2) * clouds(shape, chance.uniform(2, 30), chance))


def thing(shape: Shape, chance: Generator) -> Pixels:
    """Some object on a sheet: a pen, a stone, a scrap."""
    height, width = shape[:2]
    outline = np.zeros((height, width), np.uint8)
    size = (width * chance.uniform(0.6, 0.95), height * chance.uniform(0.25, 0.9))
    box = ((width / 2, height / 2), size, chance.normal(0, 4))
    corners = cv2.boxPoints(box) + chance.normal(0, 0.06 * min(size), (4, 2))
    if chance.random() < 0.5:
        cv2.ellipse(outline, box, (255,), -1, cv2.LINE_AA)
    else:
        cv2.fillPoly(outline, [corners.astype(np.int32)], (255,), cv2.LINE_AA)
    opacity = outline.astype(np.float32) / 255
    return blend(clutter(shape, chance), sheet(opacity, chance), opacity)


def off_colour(picture: Pixels, chance: Generator) -> Pixels:
    """Blue or purple where the leaf was green."""
    return np.ascontiguousarray(picture[..., [(2, 0, 1), (0, 2, 1), (1, 0, 1)][chance.integers(3)]])
