"""The stream of pictures that a network learns from."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from leafwatch.base.errors import InputError
from leafwatch.inference.leaf.decode import Pixels
from leafwatch.inference.leaf.manifest import Framing
from leafwatch_train.leaf import paint
from leafwatch_train.leaf.augment import relight, retake
from leafwatch_train.leaf.foliage import Foliage, dapple
from leafwatch_train.leaf.lesson import Lesson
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
    def __init__(self, lesson: Lesson, field: bool, seed: int) -> None:
        self._lesson, self._targets = lesson, lesson.targets()
        self._chance = np.random.default_rng(seed)
        self._healthy = [sample for sample in lesson.samples if sample.label == lesson.healthy]
        self._foliage = _foliage(self._healthy, lesson.framing, self._chance) if field else None
        # Rare classes are drawn more often.
        weights = np.bincount(self._targets)[self._targets] ** -0.5
        self._weights = weights / weights.mean()
        self._queue: list[int] = []

    def batch(self, size: int) -> Batch:
        pictures, allowed = zip(*(self._draw() for _ in range(size)), strict=True)
        return Batch(np.stack(pictures), np.stack(allowed))

    def varied(self, sample: Sample, strength: float = 1.0) -> Pixels:
        return relight(self._staged(sample)[0], self._chance, strength)

    def _draw(self) -> tuple[Pixels, NDArray[np.bool_]]:
        lesson, chance = self._lesson, self._chance
        answers = np.arange(len(lesson.classes) + 1)
        lot = chance.random()
        if lot < _MADE_UP_SHARE:
            return relight(self._non_leaf(), chance), answers == answers[-1]
        if lot < _MADE_UP_SHARE + _BLEMISHED_SHARE:
            return self._blemished(), answers != lesson.classes.index(lesson.healthy)
        if lesson.others and lot > 1 - _OTHERS_SHARE:
            other = lesson.others[chance.integers(len(lesson.others))]
            return self.varied(other, chance.uniform(1, 3.5)), answers == answers[-1]
        if not self._queue:
            turns = np.floor(self._weights + chance.random(len(self._weights))).astype(int)
            self._queue = chance.permutation(np.repeat(np.arange(len(turns)), turns)).tolist()
        index = self._queue.pop()
        return self.varied(lesson.samples[index]), answers == self._targets[index]

    def _staged(self, sample: Sample) -> tuple[Pixels, paint.Floats | None]:
        """Often on another background, so that the background cannot stand in for the disease."""
        chance = self._chance
        if self._foliage and sample.mask is not None and chance.random() < _INTO_FOLIAGE:
            scene, leaf = self._foliage.paste(sample, chance)
            return dapple(scene, chance), leaf
        picture, opacity = retake(sample, self._lesson.framing, chance)
        if opacity is not None and chance.random() < _NEW_SHEET:
            picture = paint.blend(picture, paint.sheet(opacity, chance), opacity)
        return picture, opacity

    def _blemished(self) -> Pixels:
        """Teaches that a disease which the model does not know is still not healthy."""
        chance = self._chance
        picture, opacity = self._staged(self._healthy[chance.integers(len(self._healthy))])
        if opacity is None:
            down, across = (np.hanning(side).astype(np.float32) for side in picture.shape[:2])
            opacity = np.clip(5 * np.outer(down, across) - 1.5, 0, 1)
        return relight(paint.blemish(picture, opacity, chance), chance)

    def _non_leaf(self) -> Pixels:
        chance, samples = self._chance, self._lesson.samples
        picture, _ = self._staged(samples[chance.integers(len(samples))])
        kind = chance.random()
        if kind < 0.15:
            return paint.off_colour(picture, chance)
        is_thing = kind < (0.9 if self._lesson.framing.kind == "turned" else 0.45)
        return (paint.thing if is_thing else paint.clutter)(picture.shape, chance)


def halved(picture: Pixels) -> Pixels:
    """As a glance sees it."""
    return np.asarray(cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def _foliage(healthy: list[Sample], framing: Framing, chance: Generator) -> Foliage:
    cut_outs = [sample for sample in healthy if sample.mask is not None]
    if not cut_outs or framing.kind == "turned":
        raise InputError(
            "--field pastes leaves from plain backgrounds into foliage, in square pictures; "
            "photos taken on the plant need no such help, so leave it out"
        )
    return Foliage(cut_outs, framing, chance)
