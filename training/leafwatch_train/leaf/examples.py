"""The stream of pictures that a network learns from."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from leafwatch.base.errors import InputError
from leafwatch.vision.decode import Pixels
from leafwatch.vision.manifest import Framing
from leafwatch_train.leaf import paint
from leafwatch_train.leaf.augment import random_view, relight
from leafwatch_train.leaf.dataset import Dataset
from leafwatch_train.leaf.foliage import Foliage, dapple
from leafwatch_train.leaf.samples import Sample

_MADE_UP_SHARE = 0.04
_OTHERS_SHARE = 0.14
_BLEMISHED_SHARE = 0.04
_NEW_SHEET = 0.4
_INTO_FOLIAGE = 0.55


class Batch(NamedTuple):
    pictures: Pixels
    allowed: NDArray[np.bool_]
    """Which answers are right for each picture: the classes, then "none of these"."""


class Examples:
    def __init__(self, dataset: Dataset, field: bool, seed: int) -> None:
        self._lesson, self._targets = dataset, dataset.targets()
        self._rng = np.random.default_rng(seed)
        self._healthy = [sample for sample in dataset.samples if sample.label == dataset.healthy]
        self._foliage = _foliage(self._healthy, dataset.framing, self._rng) if field else None
        # Rare classes are drawn more often.
        weights = np.bincount(self._targets)[self._targets] ** -0.5
        self._weights = weights / weights.mean()
        self._queue: list[int] = []

    def batch(self, size: int) -> Batch:
        pictures, allowed = zip(*(self._draw() for _ in range(size)), strict=True)
        return Batch(np.stack(pictures), np.stack(allowed))

    def varied(self, sample: Sample, strength: float = 1.0) -> Pixels:
        return relight(self._staged(sample)[0], self._rng, strength)

    def _draw(self) -> tuple[Pixels, NDArray[np.bool_]]:
        dataset, rng = self._lesson, self._rng
        answers = np.arange(len(dataset.classes) + 1)
        draw = rng.random()
        if draw < _MADE_UP_SHARE:
            return relight(self._non_leaf(), rng), answers == answers[-1]
        if draw < _MADE_UP_SHARE + _BLEMISHED_SHARE:
            return self._blemished(), answers != dataset.classes.index(dataset.healthy)
        if dataset.others and draw > 1 - _OTHERS_SHARE:
            other = dataset.others[rng.integers(len(dataset.others))]
            return self.varied(other, rng.uniform(1, 3.5)), answers == answers[-1]
        if not self._queue:
            turns = np.floor(self._weights + rng.random(len(self._weights))).astype(int)
            self._queue = rng.permutation(np.repeat(np.arange(len(turns)), turns)).tolist()
        index = self._queue.pop()
        return self.varied(dataset.samples[index]), answers == self._targets[index]

    def _staged(self, sample: Sample) -> tuple[Pixels, paint.Floats | None]:
        """Often on another background, so that the background cannot stand in for the disease."""
        rng = self._rng
        if self._foliage and sample.mask is not None and rng.random() < _INTO_FOLIAGE:
            scene, leaf = self._foliage.paste(sample, rng)
            return dapple(scene, rng), leaf
        picture, opacity = random_view(sample, self._lesson.framing, rng)
        if opacity is not None and rng.random() < _NEW_SHEET:
            picture = paint.blend(picture, paint.sheet(opacity, rng), opacity)
        return picture, opacity

    def _blemished(self) -> Pixels:
        """Teaches that a disease which the model does not know is still not healthy."""
        rng = self._rng
        picture, opacity = self._staged(self._healthy[rng.integers(len(self._healthy))])
        if opacity is None:
            down, across = (np.hanning(side).astype(np.float32) for side in picture.shape[:2])
            opacity = np.clip(5 * np.outer(down, across) - 1.5, 0, 1)
        return relight(paint.blemish(picture, opacity, rng), rng)

    def _non_leaf(self) -> Pixels:
        rng, samples = self._rng, self._lesson.samples
        picture, _ = self._staged(samples[rng.integers(len(samples))])
        kind = rng.random()
        if kind < 0.15:
            return paint.off_colour(picture, rng)
        is_thing = kind < (0.9 if self._lesson.framing.kind == "turned" else 0.45)
        return (paint.thing if is_thing else paint.clutter)(picture.shape, rng)


def halved(picture: Pixels) -> Pixels:
    """As a glance sees it."""
    return np.asarray(cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def _foliage(healthy: list[Sample], framing: Framing, rng: Generator) -> Foliage:
    cut_outs = [sample for sample in healthy if sample.mask is not None]
    if not cut_outs or framing.kind == "turned":
        raise InputError(
            "--field pastes leaves from plain backgrounds into foliage, in square pictures; "
            "photos taken on the plant need no such help, so leave it out"
        )
    return Foliage(cut_outs, framing, rng)
