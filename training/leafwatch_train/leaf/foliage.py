"""Leaves that were photographed on a sheet, pasted into synthetic foliage at field scale and light."""

import cv2
import numpy as np
from numpy.random import Generator

from leafwatch.vision.decode import Pixels
from leafwatch.vision.manifest import Framing
from leafwatch.vision.views import View
from leafwatch_train.leaf.augment import warp
from leafwatch_train.leaf.paint import Floats, blend, clouds, flat, shade
from leafwatch_train.leaf.samples import Sample

_BACKDROPS = 200
_VEIN = np.ones((5, 5), np.uint8)


class Foliage:
    def __init__(self, healthy: list[Sample], framing: Framing, rng: Generator) -> None:
        """The foliage is made of `healthy` cut-outs, so that only the pasted leaf has symptoms."""
        self._healthy, self._framing = healthy, framing
        self._backdrops = [self._backdrop(rng) for _ in range(_BACKDROPS)]

    def paste(self, sample: Sample, rng: Generator) -> tuple[Pixels, Floats]:
        """The picture, and the leaf's opacity in it."""
        backdrop, green = self._backdrops[rng.integers(_BACKDROPS)]
        backdrop = np.ascontiguousarray(backdrop[:: rng.choice([-1, 1]), :: rng.choice([-1, 1])])
        leaf, opacity = self._leaf(sample, green, rng.uniform(0.6, 1.25), 0.07, rng)
        return blend(leaf, backdrop, opacity), opacity

    def _backdrop(self, rng: Generator) -> tuple[Pixels, Floats]:
        shape = (self._framing.height, self._framing.width)
        green = rng.uniform(100, 190) * np.array([rng.uniform(0.5, 0.9), 1, rng.uniform(0.35, 0.95)])
        scene = shade(flat(shape, green), np.exp(0.4 * clouds(shape, rng.uniform(12, 50), rng)))
        sky = np.clip(clouds(shape, rng.uniform(8, 40), rng) - rng.uniform(0.5, 2), 0, 1)
        scene = blend(flat(shape, rng.uniform((225, 240, 190), 255)), scene, sky)
        for blur, count, size in ((4.0, 9, 0.3), (2.0, 5, 0.5), (0.8, 3, 0.65)):
            for _ in range(rng.integers(count + 1)):
                sample = self._healthy[rng.integers(len(self._healthy))]
                tint = green * np.exp(rng.normal(0, 0.2)) * (1, 1, rng.uniform(0.6, 1.1))
                leaf, opacity = self._leaf(sample, tint, size * rng.uniform(0.7, 1.3), 0.4, rng)
                scene = blend(leaf, scene, opacity)
            if rng.random() < 0.4:
                ends = (rng.uniform(-0.3, 1.3, (2, 2)) * shape[::-1]).astype(int).tolist()
                bark = (rng.uniform(60, 190) * np.array([1, rng.uniform(0.8, 1), 0.7])).tolist()
                cv2.line(scene, ends[0], ends[1], bark, int(rng.integers(2, 14)), cv2.LINE_AA)
            scene = np.asarray(cv2.GaussianBlur(scene, (0, 0), blur * rng.uniform(0.4, 1.3)))
        return scene, green

    def _leaf(
        self, sample: Sample, green: Floats, size: float, spread: float, rng: Generator
    ) -> tuple[Pixels, Floats]:
        view = sample.view
        width = view.width / size
        x, y = rng.normal((view.x, view.y), spread * width)
        placed = View(x, y, width, view.height / size * rng.uniform(0.85, 1.3), rng.uniform(0, 360))
        leaf, opacity = warp(sample, placed, self._framing, rng)
        assert opacity is not None
        # The rim of a cut-out has the colour of its sheet.
        opacity = cv2.blur(cv2.erode(opacity, np.ones((4, 4), np.uint8)), (2, 2))
        return _with_veins(_in_daylight(leaf, opacity, green, rng), rng), opacity


def dapple(scene: Pixels, rng: Generator) -> Pixels:
    """At times with flecks of sun, whose yellow edges are no lesions."""
    if rng.random() < 0.6:
        return scene
    shape = scene.shape[:2]
    gaps = clouds(shape, rng.uniform(25, 130), rng) + 0.12 * clouds(shape, 9, rng)
    sun = np.clip((gaps - rng.uniform(0, 1.5)) * rng.uniform(1.5, 8), 0, 1)
    gain = rng.uniform(1.2, 1.8) * np.array([rng.uniform(1, 1.25), 1, rng.uniform(0.55, 1.05)])
    return blend(np.asarray(cv2.transform(scene, np.diag(gain))), scene, sun)


def _with_veins(leaf: Pixels, rng: Generator) -> Pixels:
    """Veins stand out pale against the sky's light."""
    ridges = cv2.morphologyEx(cv2.GaussianBlur(leaf[..., 1], (3, 3), 0), cv2.MORPH_TOPHAT, _VEIN)
    pale = cv2.merge([cv2.subtract(ridges, 4)] * 3)  # type: ignore[call-overload]
    return np.asarray(cv2.addWeighted(leaf, 1, pale, rng.uniform(0, 2), 0))


def _in_daylight(leaf: Pixels, opacity: Floats, green: Floats, rng: Generator) -> Pixels:
    """A leaf's own green differs by class in most collections, and says nothing on a tree: it is replaced.

    Lesions keep their difference from it. Skylight is softer than a lamp, so the grain of the blade fades.
    """
    blade = leaf[::4, ::4][opacity[::4, ::4] > 0.5]
    if not len(blade):
        return leaf
    own = np.median(blade, axis=0)
    wanted = green * np.exp(rng.normal(0, 0.1) + rng.normal(0, (0.06, 0.01, 0.12)))
    if rng.random() < 0.7:
        leaf = np.asarray(cv2.bilateralFilter(leaf, 5, rng.uniform(20, 90), 2))
    # What differs from a vivid green is mostly gloss, which would turn purple.
    dullness = min(1.0, 0.45 * own.max() / (np.ptp(own) + 1)) ** 2
    light, colour = rng.uniform(0.35, 1.0), rng.uniform(0.8, 1.5) * dullness
    brightness = np.ones(3) / max(own.sum(), 1)
    mix = colour * (np.eye(3) - np.outer(own, brightness)) + light * np.outer(wanted, brightness)
    leaf = np.asarray(cv2.transform(leaf, np.column_stack([mix, (1 - light) * wanted])))
    return shade(leaf, 1 + rng.uniform(0, 0.12) * clouds(leaf.shape, rng.uniform(25, 90), rng))
