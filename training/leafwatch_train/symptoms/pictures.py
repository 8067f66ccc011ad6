"""The stream of training pictures, each with what is known of its parts."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from leafwatch.vision.decode import Pixels
from leafwatch.vision.manifest import Framing
from leafwatch.vision.views import View
from leafwatch_train.leaf import paint
from leafwatch_train.leaf.augment import relight, warp
from leafwatch_train.leaf.foliage import Foliage, dapple
from leafwatch_train.leaf.paint import Floats
from leafwatch_train.leaf.samples import Sample
from leafwatch_train.symptoms.lesions import Painter, add_bystander, paint_lesions, paint_powder
from leafwatch_train.symptoms.scenes import SCENES, SURE_LESION
from leafwatch_train.symptoms.sources import NO_LEAF, PICKED, Source, greenness, nothing_known

T = TypeVar("T")

SIDE = 224
UNKNOWN = -1
_FRAMING = Framing(kind="square", width=SIDE, height=SIDE)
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
    known: Pixels
    """At half the size: the planes of a `Source`, and a fifth with 255 on what surely is a lesion."""
    diseased: int = UNKNOWN
    label: int = UNKNOWN
    crop: int = UNKNOWN


class Pictures:
    def __init__(self, sources: list[Source], without: Collection[str] = (), seed: int = 0) -> None:
        """`without` holds the crops and cameras to leave out."""
        self._rng = np.random.default_rng(seed)
        self.labels = sorted({(each.crop, each.label) for each in sources})
        self.crops = sorted({each.crop for each in sources})
        self._sets = defaultdict(list)
        for source in sources:
            if source.crop not in without:
                self._sets[source.set_name].append(source)
        self._leaves = [each for name in _SET_SHARES for each in self._sets[name]]
        self._weights = np.concatenate([self._balanced(name) for name in _SET_SHARES]).cumsum()
        growing = [each for each in self._leaves if each.set_name not in PICKED]
        self._healthy = [each for each in growing if each.is_healthy]
        self._healthy += 3 * [each for each in self._healthy if each.crop == "apple"]
        self._backdrops = [each for each in growing if each.pixels.min(axis=2).mean() < 130]
        self._cut_outs = defaultdict[bool, list[Sample]](list)
        for each in self._leaves:
            if each.cut_out and each.crop != "olive":
                self._cut_outs[each.is_healthy] += [each.cut_out] * (3 if each.crop == "apple" else 1)
        self._scenes = [self._sets[name] for name in SCENES if self._sets[name]]
        self._drawn = 0

    def _balanced(self, name: str) -> Floats:
        """As often healthy as diseased, so that a set's style says nothing."""
        healthy = np.array([each.is_healthy for each in self._sets[name]], int)
        weights = 1 / np.bincount(healthy, minlength=2)[healthy]
        return np.asarray(_SET_SHARES[name] * weights / max(weights.sum(), 1))

    def batch(self, size: int) -> Example:
        return Example._make(map(np.stack, zip(*(self._draw() for _ in range(size)), strict=True)))

    def _draw(self) -> Example:
        rng = self._rng
        if self._drawn % _FOLIAGE_RENEWED == 0:
            self._foliage = Foliage(self._cut_outs[True], _FRAMING, rng)
        self._drawn += 1
        kinds = {
            self._real: 0.33,
            self._painted: 0.14,
            self._pasted: 0.17,
            self._scene: 0.14,
            self._in_scene: 0.09,
            self._seedlings: 0.025,
            self._distant: 0.07,
            self._no_leaf: 0.035,
        }
        example = list(kinds)[rng.choice(len(kinds), p=list(kinds.values()))]()
        return example._replace(picture=self._recoloured(example.picture))

    def _real(self) -> Example:
        source = self._any_leaf()
        picture, known = self._shot(source, self._span(source), margin=0.08)
        if source.cut_out and self._rng.random() < 0.4:
            opacity = known[..., 0].astype(np.float32) / 255
            picture = paint.blend(picture, paint.sheet(opacity, self._rng), opacity)
        return _example(picture, known)._replace(
            diseased=int(not source.is_healthy),
            label=self.labels.index((source.crop, source.label)),
            crop=self.crops.index(source.crop),
        )

    def _painted(self) -> Example:
        source = self._one_of(self._healthy)
        picture, known = self._shot(source, self._span(source) * self._rng.uniform(1, 1.4), margin=0.15)
        example = self._maybe_diseased(picture, known, _blade(picture, known), 0.65, paint_lesions)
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
            behind = self._shot(plant, SIDE * rng.uniform(1, 2.5))[0]
            picture = paint.blend(picture, np.asarray(cv2.GaussianBlur(behind, (0, 0), blur)), opacity)
        for _ in range(rng.poisson(0.5)):
            picture = add_bystander(picture, opacity, rng)
        known = _with_leaf(nothing_known(picture), opacity, is_healthy)
        if is_healthy:
            return self._maybe_diseased(
                picture, known, opacity, 0.5, paint_powder if is_curled else paint_lesions
            )
        return _example(dapple(picture, rng), known)._replace(diseased=1)

    def _view(self) -> tuple[Pixels, Pixels]:
        """Part of a camera's scene, at any scale from an overview to a second look."""
        source = self._one_of(self._one_of(self._scenes))
        for _ in range(3):  # most of a scene is often bare
            span = max(SIDE, max(source.pixels.shape) * 2 ** self._rng.triangular(-2, 0.2, 1.2))
            picture, known = self._shot(source, span, margin=0.45)
            if known[::8, ::8, 0].mean() > 20:
                break
        return picture, known

    def _scene(self) -> Example:
        """Spots are painted on soil and pots too, where they mean nothing."""
        picture, known = self._view()
        if known[..., 3].any():
            return _example(picture, known)
        bare = known[..., 1] / np.float32(255)
        if self._rng.random() < 0.25 and bare.mean() > 0.1:
            picture = paint_lesions(picture, bare, self._rng)[0]
        return self._maybe_diseased(picture, known, _blade(picture, known), 0.35, paint_lesions)

    def _in_scene(self) -> Example:
        """A real leaf before a camera's scene, so that the scene itself does not say "healthy"."""
        rng = self._rng
        behind, known = self._view()
        source = self._any_leaf()
        picture, its = self._shot(source, SIDE * rng.uniform(0.5, 1.15), margin=0.1, is_alone=True)
        opacity = (its[..., 0] if source.cut_out else its[..., 3]) / np.float32(255)
        opacity = np.asarray(cv2.blur(opacity, (int(rng.integers(1, 4 if source.cut_out else 14)),) * 2))
        its[..., 3] = 255 * (not source.is_healthy)
        known = np.where(opacity[..., None] > 0.1, its, known)
        is_sound = not known[..., 3].any()
        diseased = 0 if is_sound else 1 if not source.is_healthy and opacity.mean() > 0.03 else UNKNOWN
        return _example(paint.blend(picture, behind, opacity), known)._replace(diseased=diseased)

    def _seedlings(self) -> Example:
        """Small leaves in a clump, with soil or anything else in the gaps."""
        rng = self._rng
        picture = self._bare()
        known = np.full_like(nothing_known(picture), NO_LEAF)
        cut_out, size = self._one_of(self._cut_outs[True]), rng.uniform(0.25, 0.6)
        for _ in range(rng.integers(3, 13)):
            view = cut_out.view
            width = view.width / size / rng.uniform(0.7, 1.3)
            x, y = rng.normal((view.x, view.y), 0.25 * width)
            placed = View(x, y, width, width * rng.uniform(1, 2), rng.uniform(0, 360))
            leaf, opacity = warp(cut_out, placed, _FRAMING, rng)
            assert opacity is not None
            opacity = cv2.erode(opacity, np.ones((3, 3), np.uint8))
            lit = cv2.convertScaleAbs(leaf, alpha=rng.uniform(0.7, 1.4))
            picture, known = paint.blend(np.asarray(lit), picture, opacity), _with_leaf(known, opacity, True)
        return self._maybe_diseased(picture, known, _blade(picture, known), 0.3, paint_lesions)

    def _maybe_diseased(
        self, picture: Pixels, known: Pixels, blade: Floats, share: float, painter: Painter
    ) -> Example:
        rng = self._rng
        cover = np.zeros_like(blade)
        if rng.random() < share and np.count_nonzero(blade > 0.9) > 1500:
            picture, cover = painter(picture, blade, rng)
        return _example(dapple(picture, rng), known, cover)._replace(diseased=int(cover.sum() > 2))

    def _distant(self) -> Example:
        """Leaves that are small in the picture, or were so before it was enlarged."""
        rng = self._rng
        kind = rng.random()
        if kind < 0.3:
            source = self._one_of(self._sets["canopy-far"])
            return _example(*self._shot(source, 320 * 2 ** rng.uniform(-0.7, 2.7)))
        if kind < 0.42:  # out of focus
            picture, known = self._view()
            blur = rng.uniform(3, 7)
            known[..., 2], known[..., 3] = np.minimum(known[..., 2], 60 / blur), 255
            return _example(np.asarray(cv2.GaussianBlur(picture, (0, 0), blur)), known)
        if kind < 0.6:
            source = self._one_of(self._sets["crops-web"])
            shot = self._shot(source, SIDE * rng.uniform(0.3, 0.9))
            return _example(*shot)
        span = int(SIDE * 2 ** rng.uniform(-2.3, -0.6))
        count = SIDE // span + 1
        picture = np.zeros((count * span, count * span, 3), np.uint8)
        known = nothing_known(picture)
        for top, left in np.ndindex(count, count):
            source, place = (
                self._any_leaf(),
                np.s_[top * span : (top + 1) * span, left * span : (left + 1) * span],
            )
            picture[place] = cv2.resize(source.pixels, (span, span), interpolation=cv2.INTER_AREA)
            known[place] = cv2.resize(source.known, (span, span), interpolation=cv2.INTER_NEAREST)
            known[place][..., 2] = known[place][..., 2] * (span / max(source.pixels.shape))
        known[..., 1] = 0  # a cell holds leaves and gaps alike
        return _example(picture[:SIDE, :SIDE], known[:SIDE, :SIDE])

    def _no_leaf(self) -> Example:
        picture = self._bare()
        return _example(picture, np.full_like(nothing_known(picture), NO_LEAF))._replace(diseased=0)

    def _bare(self) -> Pixels:
        rng, kind = self._rng, self._rng.random()
        if kind < 0.5:
            return self._shot(self._one_of(self._sets["no-leaf"]), SIDE * 2 ** rng.uniform(0, 1.5))[0]
        if kind < 0.8 and (soil := self._soil()) is not None:
            return soil
        return (paint.thing if rng.random() < 0.3 else paint.clutter)((SIDE, SIDE), rng)

    def _soil(self) -> Pixels | None:
        """A bare patch beside a bean leaf or in a scene, mirrored to fill the picture."""
        for _ in range(30):
            source = self._one_of(self._one_of([self._sets["bean-field"] or self._scenes[0], *self._scenes]))
            size = int(self._rng.integers(64, 120))
            top, left = self._rng.integers(np.subtract(source.pixels.shape[:2], size))
            patch = np.s_[top : top + size, left : left + size]
            if source.known[patch][..., 1].mean() > 245:
                bare = replace(source, pixels=source.pixels[patch], known=source.known[patch])
                return self._shot(bare, size * self._rng.uniform(1, 2.5))[0]
        return None

    def _span(self, source: Source) -> float:
        return SIDE * self._rng.uniform(0.85, 1.2 if source.set_name in PICKED else 1.4)

    def _shot(
        self, source: Source, span: float, margin: float = 0.3, is_alone: bool = False
    ) -> tuple[Pixels, Pixels]:
        """The photo with its longer side `span` pixels long, shifted, turned and mirrored.

        If it `is_alone`, nothing fills the picture around it, and the fourth plane says what to cut out.
        """
        rng = self._rng
        pixels, known = source.pixels, source.known
        if is_alone:
            height, width = pixels.shape[:2]
            whole = np.full((height, width), 255 * (rng.random() < 0.3), np.uint8)
            oval = cv2.ellipse(whole, ((width / 2, height / 2), (0.95 * width, 0.95 * height), 0), (255,), -1)
            known = np.dstack([known[..., :3], oval])
        zoom = span / max(pixels.shape)
        detail = min(zoom, 1.5)
        if zoom < 0.6:
            size = (round(pixels.shape[1] * zoom), round(pixels.shape[0] * zoom))
            pixels = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
            known, zoom = np.asarray(cv2.resize(known, size, interpolation=cv2.INTER_NEAREST)), 1
        x, y = (0.5 + rng.uniform(-margin, margin, 2)) * pixels.shape[1::-1]
        across, down = SIDE / zoom * rng.choice([-1, 1], 2) * np.exp(rng.normal(0, 0.08, 2))
        degrees = rng.uniform(0, 180) if rng.random() < 0.4 else 90 * int(rng.integers(2))
        matrix = View(x, y, across, down, degrees).matrix(SIDE, SIDE)
        border = cv2.BORDER_REPLICATE if source.set_name in PICKED else cv2.BORDER_REFLECT
        border = cv2.BORDER_CONSTANT if is_alone else border
        picture, planes = (
            cv2.warpAffine(layer, matrix, (SIDE, SIDE), flags=how | cv2.WARP_INVERSE_MAP, borderMode=border)
            for layer, how in ((pixels, cv2.INTER_LINEAR), (known, cv2.INTER_NEAREST))
        )
        return np.asarray(picture), np.asarray(cv2.multiply(planes, (1, 1, detail, 1)))

    def _recoloured(self, picture: Pixels) -> Pixels:
        """Under a canopy, white balance ranges from yellow to cyan, and glare lifts the blacks."""
        rng = self._rng
        if rng.random() < 0.5:
            gains = np.exp(rng.normal((-0.04, 0.02, 0.03), (0.11, 0.04, 0.14)))
            haze = rng.uniform(0, 0.25)
            picture = np.asarray(
                cv2.transform(picture, np.column_stack([np.diag(gains * (1 - haze)), 200 * haze * gains]))
            )
        if rng.random() < 0.2:  # a cheap camera, enlarged for a second look
            small = cv2.resize(picture, (int(rng.integers(110, 200)),) * 2, interpolation=cv2.INTER_AREA)
            jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(65, 95))])[1]
            decoded = cv2.resize(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)), (SIDE, SIDE))
            picture = np.asarray(decoded, np.uint8)
        if rng.random() < 0.3:
            amount = rng.uniform(0.3, 1.3)
            picture = np.asarray(cv2.addWeighted(picture, 1 + amount, cv2.blur(picture, (3, 3)), -amount, 0))
        return relight(np.ascontiguousarray(picture), rng, 1.5)

    def _any_leaf(self) -> Source:
        return self._leaves[int(np.searchsorted(self._weights, self._rng.random() * self._weights[-1]))]

    def _one_of(self, choices: list[T]) -> T:
        return choices[self._rng.integers(len(choices))]


def _example(picture: Pixels, known: Pixels, cover: Floats | None = None) -> Example:
    """`cover` is that of painted lesions. A scene marks a real one with SURE_LESION in its fourth plane."""
    real = known[::2, ::2, 3] == SURE_LESION
    painted = np.zeros(real.shape) if cover is None else _halved(cover.astype(np.float32))
    planes = np.dstack([known[::2, ::2], (255 * painted).astype(np.uint8)])
    return Example(picture, planes, diseased=1 if real.mean() > 0.05 else UNKNOWN)


def _halved(plane: Floats) -> Floats:
    return cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _blade(picture: Pixels, known: Pixels) -> Floats:
    """Where lesions may be painted. On a small leaf, they could not be seen."""
    is_near = (known[..., 2] == 0) | (known[..., 2] > 28)
    return np.asarray(cv2.blur((known[..., 0] / np.float32(255)) * greenness(picture) * is_near, (5, 5)))


def _with_leaf(known: Pixels, opacity: Floats, is_healthy: bool) -> Pixels:
    known[opacity > 0.5] = (255, 0, min(255, 0.75 * np.sqrt(opacity.sum())), 255 * (not is_healthy))
    return known
