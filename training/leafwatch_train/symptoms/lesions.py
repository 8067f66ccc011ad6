"""Synthetic lesions for healthy leaves. The same leaf with and without them differs in nothing else."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from leafwatch.vision.decode import Pixels
from leafwatch_train.leaf.paint import Floats, blend, clouds, flat

Painter = Callable[[Pixels, Floats, Generator], tuple[Pixels, Floats]]

# Gains of red, green and blue: yellowing, olive, bronze, soot and a grey bloom.
_STAINS = (
    (1.4, 1.1, 0.7),
    (1.25, 1.08, 0.8),
    (1.1, 0.86, 0.7),
    (1.25, 0.9, 0.85),
    (0.85, 0.68, 0.7),
    (1.3, 1, 1.15),
)
# Shares of the green's level: yellow, straw and brown.
_WITHERED = ((1.25, 1.2, 0.2), (1.2, 1.15, 0.45), (1.25, 1.1, 0.7), (1.0, 0.75, 0.4))
_POWDERS = (
    (215, 218, 205),
    (190, 190, 175),
    (235, 238, 235),
    (180, 172, 155),
    (200, 215, 195),
    (175, 190, 145),
    (205, 200, 170),
)
# Yellowed and dead leaves, fruit and a finger.
BYSTANDERS = ((240, 220, 70), (235, 190, 60), (150, 105, 65), (190, 70, 80), (235, 185, 165))

Colour = tuple[float, float, float]


@dataclass(frozen=True)
class Spots:
    count: int
    radius: float
    rings: list[tuple[Colour, float, float]]
    """A colour, its reach as a share of the radius, and its opacity."""
    raggedness: float = 0.16
    softness: float = 1.0


def one_of(rng: Generator, *colours: Colour) -> Colour:
    """Somewhere between two of them."""
    return tuple(np.average(rng.choice(colours, 2), axis=0, weights=rng.dirichlet((0.6, 0.6))))


def frog_eye(rng: Generator) -> Spots:
    """A tan eye in a purple-brown margin."""
    margin = one_of(rng, (112, 72, 72), (125, 88, 62), (150, 90, 70), (155, 115, 75), (165, 120, 95))
    eye = one_of(rng, (185, 150, 120), (165, 110, 80), (190, 165, 125), (205, 185, 160), (185, 120, 85))
    rings = [
        (margin, 1.0, rng.uniform(0.55, 0.95)),
        (eye, rng.uniform(0.2, 0.7), rng.uniform(0.3, 1)),
    ]
    return Spots(1 + int(14 * rng.random() ** 2.2), 2 + 5 * rng.random() ** 2, rings)


def rust(rng: Generator) -> Spots:
    """Bright yellow to orange, often with a red rim or a dark heart."""
    rim = one_of(rng, (200, 200, 70), (215, 185, 60), (205, 70, 60), (170, 45, 60), (190, 205, 100))
    body = one_of(rng, (245, 195, 60), (240, 150, 45), (240, 215, 115), (238, 110, 50), (225, 205, 70))
    heart = one_of(rng, (215, 100, 35), (120, 60, 35), (225, 130, 70))
    rings = [
        (rim, 1.0, rng.uniform(0.5, 0.9)),
        (body, rng.uniform(0.55, 0.85), rng.uniform(0.75, 1)),
        (heart, rng.uniform(0.05, 0.5), rng.uniform(0.3, 0.9)),
    ]
    return Spots(1 + int(10 * rng.random() ** 3), 3.3 + 12 * rng.random() ** 2.5, rings)


def scab(rng: Generator) -> Spots:
    """Faint olive or sooty patches with feathered edges, at times in a pale halo."""
    velvet = one_of(rng, (85, 90, 60), (110, 105, 75), (120, 115, 100), (70, 65, 55), (135, 130, 70))
    rings = [((175, 195, 85), 1.3, rng.uniform(0, 0.3)), (velvet, 0.9, rng.uniform(0.35, 0.8))]
    count, radius = 2 + int(24 * rng.random() ** 2), 3.5 + 13 * rng.random() ** 2
    return Spots(count, radius, rings, raggedness=0.45, softness=rng.uniform(2, 5))


def add_bystander(scene: Pixels, leaf: Floats, rng: Generator) -> Pixels:
    """Lesion colours behind the leaf, which say nothing about it."""
    empty = np.zeros(leaf.shape, np.float32)
    box = (rng.uniform(0, 256, 2).tolist(), rng.uniform(6, 50, 2).tolist(), rng.uniform(0, 180))
    shape = cv2.GaussianBlur(cv2.ellipse(empty, box, (1,), -1), (0, 0), rng.uniform(1, 4))
    return blend(flat(leaf.shape, one_of(rng, *BYSTANDERS)), scene, shape * (1 - leaf))


def paint_lesions(picture: Pixels, leaf: Floats, rng: Generator) -> tuple[Pixels, Floats]:
    """The picture with lesions where `leaf` is 1, and how much of each pixel they cover."""
    kind = rng.random()
    if kind < 0.13:
        return paint_powder(picture, leaf, rng)
    if kind < 0.19:
        return _withered(picture, leaf, rng)
    if kind < 0.6:
        picture, cover = _stains(picture, leaf, rng)
        if rng.random() < 0.5:
            picture, more = _stains(picture, leaf, rng)
            cover = np.maximum(cover, more)
        return picture, cover
    return _spots(picture, leaf, (frog_eye, frog_eye, rust, scab)[rng.integers(4)](rng), rng)


def _reach(leaf: Floats, count: int, radius: float, raggedness: float, rng: Generator) -> Floats:
    """The distance to the nearest spot's centre, in that spot's radii."""
    blade = 2 * np.argwhere(cv2.erode(leaf[::2, ::2], np.ones((5, 5), np.uint8)) > 0.9)
    reach = np.full(leaf.shape, 9, np.float32)
    rows, columns = (np.arange(side, dtype=np.float32) for side in leaf.shape)
    for row, column in blade[rng.integers(len(blade), size=count)].tolist() if len(blade) else ():
        down, across = (radius * rng.uniform(0.6, 1.15) * rng.uniform(0.7, 1.25, 2)).tolist()
        near = tuple(slice(max(0, at - int(4 * radius)), at + int(4 * radius)) for at in (row, column))
        distance = np.hypot((rows[near[0], None] - row) / down, (columns[near[1]] - column) / across)
        reach[near] = np.minimum(reach[near], distance)
    return np.asarray(reach * np.exp(raggedness * clouds(leaf.shape, max(2, radius / 2), rng)), np.float32)


def _spots(picture: Pixels, leaf: Floats, spots: Spots, rng: Generator) -> tuple[Pixels, Floats]:
    reach = _reach(leaf, spots.count, spots.radius, spots.raggedness, rng)
    grain = leaf * (1 + 0.5 * spots.raggedness * clouds(leaf.shape, 2, rng))
    light = np.clip(picture[..., 1][leaf > 0.9].mean() / 150, 0.6, 1.2)
    for colour, extent, opacity in spots.rings:
        cover = np.clip((extent - reach) * min(spots.radius / 1.5, 4) / spots.softness + 0.5, 0, 1)
        paint = flat(leaf.shape, light * np.array(colour) * np.exp(rng.normal(0, 0.05, 3)))
        picture = blend(paint, picture, np.clip(cover * opacity * grain, 0, 1).astype(np.float32))
    return picture, leaf * (reach < 1)


def _stains(picture: Pixels, leaf: Floats, rng: Generator) -> tuple[Pixels, Floats]:
    """Faint, feathered and grainy patches, through which the veins still show."""
    radius = 4 + 22 * rng.random() ** 2
    count = 1 + int(rng.random() ** 1.5 * 160 / radius)
    patches = np.clip((1.25 - _reach(leaf, count, radius, 0.4, rng)) * rng.uniform(0.9, 2.5), 0, 1) * leaf
    grain = 1 + rng.uniform(0.15, 0.7) * clouds(leaf.shape, rng.uniform(1.2, 3.5), rng)
    cover = np.clip(patches * grain * rng.uniform(0.45, 1), 0, 1).astype(np.float32)
    gains = np.array(one_of(rng, *_STAINS)) * np.exp(rng.normal(0, 0.03, 3))
    # Part of the red comes from the green, or a blue-green leaf would not turn brown.
    mix = np.diag(gains)
    mix[0] = gains[0] * np.array([0.6, 0.3, 0])
    return blend(np.asarray(cv2.transform(picture, mix)), picture, cover), patches > 0.4


def _withered(picture: Pixels, leaf: Floats, rng: Generator) -> tuple[Pixels, Floats]:
    """Part of the foliage turns yellow or brown, and the rest stays green."""
    patches = clouds(leaf.shape, rng.uniform(30, 90), rng) + 0.2 * clouds(leaf.shape, 6, rng)
    edge = np.quantile(patches[leaf > 0.9], rng.uniform(0.35, 0.85))
    cover = (np.clip((patches - edge) * rng.uniform(2, 6), 0, 1) * leaf).astype(np.float32)
    light = cv2.extractChannel(picture, 1)
    dead = cv2.transform(cv2.merge([light] * 3), np.diag(one_of(rng, *_WITHERED)))
    return blend(np.asarray(dead), picture, cover), cover > 0.6


def paint_powder(picture: Pixels, leaf: Floats, rng: Generator) -> tuple[Pixels, Floats]:
    patches = clouds(leaf.shape, rng.uniform(12, 70), rng) + rng.uniform(0, 2.8)
    patches = np.clip(patches * rng.uniform(0.6, 2), 0, 1) * leaf
    grain = 1 + rng.uniform(0.1, 0.3) * clouds(leaf.shape, rng.uniform(1.2, 3), rng)
    cover = np.clip(patches * grain * rng.uniform(0.5, 0.95), 0, 1).astype(np.float32)
    light = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    colour = np.array(one_of(rng, *_POWDERS)) * rng.uniform(0.7, 1.08) / light[leaf > 0.9].mean()
    felt = cv2.transform(cv2.merge([light] * 3), np.diag(colour))
    return blend(np.asarray(felt), picture, cover), patches > 0.4
