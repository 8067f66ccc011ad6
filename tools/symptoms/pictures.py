"""The stream of training pictures, each with what is known of its cells."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple, TypeVar

import cv2
import numpy as np
from paint_apple_scenes import add_bystander

from leafwatch.vision.decode import Pixels
from leafwatch.vision.manifest import Framing
from leafwatch.vision.views import View
from leafwatch_train.leaf import paint
from leafwatch_train.leaf.augment import relight
from leafwatch_train.leaf.foliage import Foliage, dapple
from leafwatch_train.leaf.paint import Floats
from symptoms.lesions import Painter, paint_lesions, paint_powder
from symptoms.photos import PICKED, Source, greenness

T = TypeVar("T")

CELL = 32
UNKNOWN = -1
_SET_SHARES = {
    "bean-field": 5,
    "blackgram-field": 3.5,
    "strawberry-field": 1.3,
    "crops-web": 7,
    "apple-web": 2.5,
    "tomato-web": 1.7,
    "apple-lab": 2,
    "tomato-lab": 4,
    "olive": 1.5,
    "coffee-masks": 0.4,
}
_FOLIAGE_RENEWED = 15_000  # pictures, before its backdrops could be learned by heart


class Example(NamedTuple):
    picture: Pixels
    leaf: Floats
    """By cell: 1, 0 or UNKNOWN."""
    length: Floats
    """By cell: the leaf's length in pixels that hold real detail, or 0."""
    lesion: Floats
    """By cell: 1, 0 or UNKNOWN."""
    diseased: int = UNKNOWN
    label: int = UNKNOWN
    crop: int = UNKNOWN


class Pictures:
    def __init__(self, sources: list[Source], side: int, without: str | None = None) -> None:
        """`without` is a crop to leave out."""
        self._rng, self._side = np.random.default_rng(side), side
        self.labels = sorted({(each.crop, each.label) for each in sources})
        self.crops = sorted({each.crop for each in sources})
        self._sets = defaultdict(list)
        for source in sources:
            if source.crop != without:
                self._sets[source.set_name].append(source)
        self._leaves = [each for name in _SET_SHARES for each in self._sets[name]]
        self._weights = np.concatenate([self._balanced(name) for name in _SET_SHARES]).cumsum()
        growing = [each for each in self._leaves if each.set_name not in PICKED]
        self._healthy = [each for each in growing if each.is_healthy]
        self._healthy += 3 * [each for each in self._healthy if each.crop == "apple"]
        self._backdrops = [each for each in growing if each.pixels.min(axis=2).mean() < 130]
        self._cut_outs = defaultdict(list)
        for each in self._leaves:
            if each.cut_out and each.crop != "olive":
                self._cut_outs[each.is_healthy] += [each.cut_out] * (3 if each.crop == "apple" else 1)
        self._drawn = 0

    def _balanced(self, name: str) -> Floats:
        """As often healthy as diseased, so that a set's style says nothing."""
        healthy = np.array([each.is_healthy for each in self._sets[name]], int)
        weights = 1 / np.bincount(healthy, minlength=2)[healthy]
        return np.asarray(_SET_SHARES[name] * weights / max(weights.sum(), 1))

    def batch(self, size: int) -> Example:
        return Example(*map(np.stack, zip(*(self._draw() for _ in range(size)), strict=True)))

    def _draw(self) -> Example:
        rng = self._rng
        if self._drawn % _FOLIAGE_RENEWED == 0:
            framing = Framing(kind="square", width=self._side, height=self._side)
            self._foliage = Foliage(self._cut_outs[True], framing, rng)
        self._drawn += 1
        kinds = (self._real, self._painted, self._pasted, self._distant, self._no_leaf)
        example = kinds[rng.choice(len(kinds), p=(0.43, 0.2, 0.23, 0.085, 0.055))]()
        return example._replace(picture=self._recoloured(example.picture))

    def _real(self) -> Example:
        source = self._any_leaf()
        picture, known = self._shot(source, self._span(source), margin=0.08)
        if source.cut_out and self._rng.random() < 0.4:
            opacity = known[..., 0].astype(np.float32) / 255
            picture = paint.blend(picture, paint.sheet(opacity, self._rng), opacity)
        return self._example(picture, known, 0 if source.is_healthy else UNKNOWN)._replace(
            diseased=int(not source.is_healthy),
            label=self.labels.index((source.crop, source.label)),
            crop=self.crops.index(source.crop),
        )

    def _painted(self) -> Example:
        source = self._one_of(self._healthy)
        picture, known = self._shot(source, self._span(source) * self._rng.uniform(1, 1.4), margin=0.15)
        is_near = (known[..., 2] == 0) | (known[..., 2] > 32)  # on a smaller leaf, a lesion cannot be seen
        blade = cv2.blur((known[..., 0] / np.float32(255)) * greenness(picture) * is_near, (5, 5))
        example = self._maybe_diseased(picture, known, blade, 0.65, paint_lesions)
        return example._replace(crop=self.crops.index(source.crop))

    def _pasted(self) -> Example:
        rng = self._rng
        is_healthy = rng.random() < 0.82
        cut_out = self._one_of(self._cut_outs[is_healthy])
        if is_curled := rng.random() < 0.2:
            view = replace(cut_out.view, height=cut_out.view.height * rng.uniform(1.4, 2.8))
            cut_out = replace(cut_out, view=view)
        picture, opacity = self._foliage.paste(cut_out, rng)
        if rng.random() < 0.5:
            picture, opacity = np.asarray(cv2.transpose(picture)), cv2.transpose(opacity)
        if rng.random() < 0.6:
            plant = self._one_of(self._backdrops + self._sets["canopy-far"] * 8)
            blur = rng.uniform(0.3, 2.5) if plant.is_healthy else rng.uniform(2, 5)
            behind = self._shot(plant, self._side * rng.uniform(1, 2.5))[0]
            picture = paint.blend(picture, cv2.GaussianBlur(behind, (0, 0), blur), opacity)
        for _ in range(rng.poisson(0.5)):
            picture = add_bystander(picture, opacity, rng)
        known = np.zeros_like(picture)
        known[opacity > 0.5] = (255, 0, min(255, 0.75 * np.sqrt(opacity.sum())))
        if is_healthy:
            return self._maybe_diseased(
                picture, known, opacity, 0.5, paint_powder if is_curled else paint_lesions
            )
        return self._example(dapple(picture, rng), known, UNKNOWN)._replace(diseased=1)

    def _maybe_diseased(
        self, picture: Pixels, known: Pixels, blade: Floats, share: float, painter: Painter
    ) -> Example:
        rng = self._rng
        lesion = np.zeros((self._side // CELL,) * 2, np.float32)
        if rng.random() < share and np.count_nonzero(blade > 0.9) > 1500:
            picture, cover = painter(picture, blade, rng)
            covered = _by_cell(cover.astype(np.float32)) * CELL**2
            lesion[cv2.dilate(covered, np.ones((3, 3), np.uint8)) > 0] = UNKNOWN
            lesion[(covered > 0) & (covered >= min(60, covered.max()))] = 1
        return self._example(dapple(picture, rng), known, lesion)._replace(diseased=int(lesion.max() > 0))

    def _distant(self) -> Example:
        """Leaves that are small in the picture, or were so before it was enlarged."""
        rng, side = self._rng, self._side
        kind = rng.random()
        if kind < 0.35:
            source = self._one_of(self._sets["canopy-far"])
            return self._example(*self._shot(source, 320 * 2 ** rng.uniform(-0.7, 2.7)), UNKNOWN)
        if kind < 0.55:
            source = self._one_of(self._sets["crops-web"])
            shot = self._shot(source, side * rng.uniform(0.3, 0.9))
            return self._example(*shot, 0 if source.is_healthy else UNKNOWN)
        span = int(side * 2 ** rng.uniform(-2.3, -0.6))
        count = side // span + 1
        picture, known = np.zeros((2, count * span, count * span, 3), np.uint8)
        for top, left in np.ndindex(count, count):
            source, place = (
                self._any_leaf(),
                np.s_[top * span : (top + 1) * span, left * span : (left + 1) * span],
            )
            picture[place] = cv2.resize(source.pixels, (span, span), interpolation=cv2.INTER_AREA)
            known[place] = cv2.resize(source.known, (span, span), interpolation=cv2.INTER_NEAREST)
            known[place][..., 2] = known[place][..., 2] * (span / max(source.pixels.shape))
        known[..., 1] = 0  # a cell holds leaves and gaps alike
        return self._example(picture[:side, :side], known[:side, :side], UNKNOWN)

    def _no_leaf(self) -> Example:
        rng, shape = self._rng, (self._side, self._side)
        kind = rng.random()
        if kind < 0.55:
            picture = self._shot(self._one_of(self._sets["no-leaf"]), self._side * 2 ** rng.uniform(0, 1.5))[
                0
            ]
        elif kind < 0.8 and (soil := self._soil()) is not None:
            picture = soil
        else:
            picture = (paint.thing if rng.random() < 0.3 else paint.clutter)(shape, rng)
        return self._example(picture, np.full_like(picture, (0, 255, 0)), 0)._replace(diseased=0)

    def _soil(self) -> Pixels | None:
        """A bare patch beside a bean leaf, mirrored to fill the picture."""
        for _ in range(30):
            source, size = self._one_of(self._sets["bean-field"]), int(self._rng.integers(64, 120))
            top, left = self._rng.integers(len(source.pixels) - size, size=2)
            patch = np.s_[top : top + size, left : left + size]
            if source.known[patch][..., 1].mean() > 245:
                bare = replace(source, pixels=source.pixels[patch], known=source.known[patch])
                return self._shot(bare, size * self._rng.uniform(1, 2.5))[0]
        return None

    def _span(self, source: Source) -> float:
        return self._side * self._rng.uniform(0.85, 1.2 if source.set_name in PICKED else 1.4)

    def _shot(self, source: Source, span: float, margin: float = 0.3) -> tuple[Pixels, Pixels]:
        """The photo with its longer side `span` pixels long, shifted, turned and mirrored."""
        rng, side = self._rng, self._side
        pixels, known = source.pixels, source.known
        zoom = span / max(pixels.shape)
        detail = min(zoom, 1.5)
        if zoom < 0.7:
            size = (round(pixels.shape[1] * zoom), round(pixels.shape[0] * zoom))
            pixels = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
            known, zoom = np.asarray(cv2.resize(known, size, interpolation=cv2.INTER_NEAREST)), 1
        x, y = (0.5 + rng.uniform(-margin, margin, 2)) * pixels.shape[1::-1]
        across, down = side / zoom * rng.choice([-1, 1], 2) * np.exp(rng.normal(0, 0.08, 2))
        degrees = rng.uniform(0, 180) if rng.random() < 0.4 else 90 * rng.integers(2)
        matrix = View(x, y, across, down, degrees).matrix(side, side)
        border = cv2.BORDER_REPLICATE if source.set_name in PICKED else cv2.BORDER_REFLECT
        picture, known = (
            np.asarray(
                cv2.warpAffine(
                    layer, matrix, (side, side), flags=how | cv2.WARP_INVERSE_MAP, borderMode=border
                )
            )
            for layer, how in ((pixels, cv2.INTER_LINEAR), (known, cv2.INTER_NEAREST))
        )
        return picture, np.asarray(cv2.multiply(known, (1, 1, detail, 0)))

    def _example(self, picture: Pixels, known: Pixels, lesion: Floats | int) -> Example:
        planes = known.astype(np.float32)
        planes[..., 2] *= planes[..., 0] / 255
        on, off, half_length = cv2.split(_by_cell(planes))
        leaf = np.where(on > 110, 1, np.where(off > 245, 0, UNKNOWN)).astype(np.float32)
        length = np.where(on > 110, 2 * 255 * half_length / np.maximum(on, 1), 0).astype(np.float32)
        return Example(picture, leaf, length, np.where(leaf == 0, 0, lesion).astype(np.float32))

    def _recoloured(self, picture: Pixels) -> Pixels:
        """Under a canopy, white balance ranges from yellow to cyan, and glare lifts the blacks."""
        rng = self._rng
        if rng.random() < 0.5:
            gains = np.exp(rng.normal((-0.04, 0.02, 0.03), (0.11, 0.04, 0.14)))
            haze = rng.uniform(0, 0.25)
            picture = np.asarray(
                cv2.transform(picture, np.column_stack([np.diag(gains * (1 - haze)), 200 * haze * gains]))
            )
        if rng.random() < 0.3:
            amount = rng.uniform(0.3, 1.3)
            picture = np.asarray(cv2.addWeighted(picture, 1 + amount, cv2.blur(picture, (3, 3)), -amount, 0))
        return relight(np.ascontiguousarray(picture), rng, 1.5)

    def _any_leaf(self) -> Source:
        return self._leaves[int(np.searchsorted(self._weights, self._rng.random() * self._weights[-1]))]

    def _one_of(self, choices: list[T]) -> T:
        return choices[self._rng.integers(len(choices))]


def _by_cell(layer: Floats) -> Floats:
    return cv2.resize(layer, None, fx=1 / CELL, fy=1 / CELL, interpolation=cv2.INTER_AREA)
