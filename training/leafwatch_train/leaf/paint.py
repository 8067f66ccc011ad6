"""Synthetic backgrounds, blemishes and non-leaves, so that a user needs no photos but their own."""

from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from leafwatch.vision.decode import Pixels

Floats = NDArray[Any]
Shape = tuple[int, ...]

# Powder, pale mould, yellowing, browning and soot.
_BLEMISHES = ((235, 238, 232), (200, 208, 200), (215, 200, 70), (125, 85, 45), (45, 40, 35))


def clouds(shape: Shape, cell: float, rng: Generator) -> Floats:
    """Smooth noise of about unit spread, with features `cell` pixels wide."""
    coarse = rng.standard_normal((int(shape[0] / cell) + 2, int(shape[1] / cell) + 2), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def blend(top: Pixels, bottom: Pixels, opacity: Floats) -> Pixels:
    return np.asarray(cv2.blendLinear(top, bottom, opacity, 1 - opacity))


def shade(picture: Pixels, gain: Floats) -> Pixels:
    return np.asarray(cv2.multiply(picture, cv2.merge([gain] * 3), dtype=cv2.CV_8U))


def flat(shape: Shape, colour: Any) -> Pixels:
    row = np.tile(np.clip(colour, 0, 255).astype(np.uint8), (1, shape[1], 1))
    return np.repeat(row, shape[0], axis=0)


def sheet(opacity: Floats, rng: Generator) -> Pixels:
    """Paper, cloth or a table, with the shadow of the leaf whose `opacity` is given."""
    shape = opacity.shape
    level = rng.uniform(120, 250) if rng.random() < 0.85 else rng.uniform(10, 120)
    colour = level * np.exp(rng.normal(0, 0.04 if rng.random() < 0.6 else 0.16, 3))
    shadow = np.roll(opacity, tuple(rng.integers(-9, 10, 2)), (0, 1))
    shadow = cv2.blur(shadow, (int(rng.integers(2, 16)),) * 2) * rng.uniform(0, 0.7)
    grain = clouds(shape, rng.uniform(2, 5), rng) * rng.uniform(0, 0.04)
    return shade(flat(shape, colour), (1 + 0.05 * clouds(shape, 120, rng) + grain) * (1 - shadow))


def blemish(picture: Pixels, opacity: Floats, rng: Generator) -> Pixels:
    """The leaf with symptoms of no disease in particular."""
    shape = opacity.shape
    patches = clouds(shape, rng.uniform(10, 60), rng) + 0.3 * clouds(shape, 3, rng)
    on_leaf = patches[::3, ::3][opacity[::3, ::3] > 0.5]
    edge = np.quantile(on_leaf, rng.uniform(0.2, 0.88)) if on_leaf.size else 0
    cover = np.clip((patches - float(edge)) * rng.uniform(1, 4), 0, 1) * rng.uniform(0.45, 0.9)
    colour = _BLEMISHES[rng.integers(len(_BLEMISHES))] * np.exp(rng.normal(0, 0.04, 3))
    return blend(flat(shape, colour), picture, cover * opacity)


def clutter(shape: Shape, rng: Generator) -> Pixels:
    """Overlapping shapes of every size, which have the statistics of a scene and show nothing."""
    palette = rng.uniform(0, 255, (4, 3)) * 0.6 + rng.uniform(0, 100, (4, 1))
    if rng.random() < 0.4:
        palette[:3] = rng.uniform((30, 70, 10), (130, 190, 100), (3, 3))
    scene = flat(shape, palette[0])
    largest = max(shape[:2]) * rng.uniform(0.1, 0.6)
    for size in np.sort(largest * rng.random(rng.integers(3, 60)) ** 3 + 2)[::-1]:
        colour = (palette[rng.integers(4)] * rng.uniform(0.5, 1.4)).tolist()
        centre = rng.uniform(0, 1, 2) * (shape[1], shape[0])
        box = (centre.tolist(), (2 * size, 2 * size * rng.uniform(0.05, 1)), rng.uniform(0, 180))
        if rng.random() < 0.5:
            cv2.ellipse(scene, box, colour, -1, cv2.LINE_AA)
        else:
            cv2.fillConvexPoly(scene, cv2.boxPoints(box).astype(np.int32), colour, cv2.LINE_AA)
    return shade(scene, 1 + rng.uniform(0, 0.2) * clouds(shape, rng.uniform(2, 30), rng))


def thing(shape: Shape, rng: Generator) -> Pixels:
    """Some object on a sheet: a pen, a stone, a scrap."""
    height, width = shape[:2]
    outline = np.zeros((height, width), np.uint8)
    size = (width * rng.uniform(0.6, 0.95), height * rng.uniform(0.25, 0.9))
    box = ((width / 2, height / 2), size, rng.normal(0, 4))
    corners = cv2.boxPoints(box) + rng.normal(0, 0.06 * min(size), (4, 2))
    if rng.random() < 0.5:
        cv2.ellipse(outline, box, (255,), -1, cv2.LINE_AA)
    else:
        cv2.fillPoly(outline, [corners.astype(np.int32)], (255,), cv2.LINE_AA)
    opacity = outline.astype(np.float32) / 255
    return blend(clutter(shape, rng), sheet(opacity, rng), opacity)


def off_colour(picture: Pixels, rng: Generator) -> Pixels:
    """Blue or purple where the leaf was green."""
    return np.ascontiguousarray(picture[..., [(2, 0, 1), (0, 2, 1), (1, 0, 1)][rng.integers(3)]])
