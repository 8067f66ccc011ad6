"""The large network, which looks again at what a small one doubts. It is in memory only while in use."""

import math
import threading
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from leafwatch.base.memory import give_back
from leafwatch.base.model_paths import SHIPPED
from leafwatch.inference.manifest import Manifest
from leafwatch.inference.runtime import CPU, Model, load_model
from leafwatch.records.scan import Box
from leafwatch.vision.cells import Cells, Plane, Suspect
from leafwatch.vision.decode import Pixels
from leafwatch.vision.frame_verdict import corrected_score
from leafwatch.vision.frames import within
from leafwatch.vision.manifest import Head, LeafManifest
from leafwatch.vision.preprocess import crop

LARGE_NETWORK = SHIPPED / "large" / "second-look.onnx"
PATCH, SIDE = 14, 224
_IDLE_S = 20
_MOST_LOOKS, _MOST_THOROUGH_LOOKS = 2, 6
_AROUND_A_SPOT, _NARROWEST_PX = 1.3, 128  # in leaf lengths, since a spot is seldom in the leaf's middle
_NO_LEAF_SCORE = -8.0
_SITE_SAY, _SURE_NAME = 2.0, 0.9  # how far a site's own labels move a score; and the confidence for a name


class LargeNetwork:
    def __init__(self, path: Path = LARGE_NETWORK, threads: int = 1, providers: Sequence[str] = CPU) -> None:
        self._path, self._threads, self._providers = path, threads, providers
        self._model: Model[Manifest] | None = None
        self._timer: threading.Timer | None = None
        self._lock = threading.Lock()

    def see(self, picture: Pixels, side: int = SIDE) -> tuple[Cells, Plane]:
        """Its cells, and the features of each. The picture is scaled to the area of a square of that side."""
        height, width = picture.shape[:2]
        scale = side / math.sqrt(height * width) / PATCH
        size = [PATCH * max(1, round(each * scale)) for each in (width, height)]
        picture = np.asarray(cv2.resize(picture, size))
        answer = self._loaded().graph.run({"pixels": picture[None]})
        lesion, leaf, log_length = answer["cells"][0]
        return Cells(lesion, leaf, 2**log_length, picture), answer["features"][0]

    def embedding(self, picture: Pixels) -> Plane:
        """What a `Head` reads. A long leaf's picture is not enlarged, which saves time."""
        return embed(*self.see(picture, min(SIDE, math.isqrt(picture[..., 0].size))))

    def fits(self, head: Head) -> bool:
        """A head that was fitted to another release's network is left unused."""
        return head.network == self.name()

    def name(self) -> str:
        return self._loaded().manifest.name

    def free(self) -> None:
        if self._model:
            self._model = None
            give_back()

    def _loaded(self) -> Model[Manifest]:
        with self._lock:
            model = self._model = self._model or load_model(
                self._path, Manifest, self._threads, self._providers
            )
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(_IDLE_S, self.free)
            self._timer.daemon = True
            self._timer.start()
            return model


def check_suspects(
    large: LargeNetwork,
    manifest: LeafManifest,
    is_thorough: bool,
    suspects: list[Suspect],
    picture: Pixels,
    leaves: float,
) -> list[Suspect]:
    """Looks again at the worst in turn. Unless it `is_thorough`, one sure symptom settles the picture."""
    limits, calibration = manifest.second_look, manifest.frame
    if limits is None or calibration is None:
        return suspects
    penalty = corrected_score(0, leaves, calibration.area_penalty)
    checked: list[Suspect] = []
    for _ in range(_MOST_THOROUGH_LOOKS if is_thorough else _MOST_LOOKS):
        is_settled = any(each.score + penalty >= manifest.symptom_bar() for each in checked)
        if not suspects or suspects[0].score + penalty < limits.least or (is_settled and not is_thorough):
            break
        if suspects[0].score + penalty >= limits.most and not is_thorough and not limits.head:
            break
        window = window_around(suspects[0], picture)
        checked += _look_again(large, manifest, suspects[0], window, crop(picture, window))
        suspects = [each for each in suspects[1:] if not _holds(window, each.box)]
    return checked + [
        each._replace(is_checked=not is_thorough and each.score + penalty >= limits.most) for each in suspects
    ]


def window_around(suspect: Suspect, picture: Pixels) -> Box:
    height, width = picture.shape[:2]
    side = max(_AROUND_A_SPOT * suspect.leaf * width, _NARROWEST_PX)
    left, top, across, down = suspect.box
    wide, high = min(side / width, 1), min(side / height, 1)
    x, y = left + (across - wide) / 2, top + (down - high) / 2
    return min(max(x, 0), 1 - wide), min(max(y, 0), 1 - high), wide, high


def _holds(window: Box, box: Box) -> bool:
    return all(0 <= box[at] + box[at + 2] / 2 - window[at] <= window[at + 2] for at in (0, 1))


def _look_again(
    large: LargeNetwork, manifest: LeafManifest, suspect: Suspect, window: Box, picture: Pixels
) -> list[Suspect]:
    """The large network's spots in the window. It has its own say on what is leaf."""
    assert manifest.second_look is not None
    share, head = manifest.second_look.share, manifest.second_look.head
    cells, features = large.see(picture)
    found = []
    for spot in cells.spots(0)[:3]:
        look = crop(features.transpose(1, 2, 0), spot.box).mean(axis=(0, 1))
        score = share * spot.score + (1 - share) * suspect.score
        look = (128 + 127 * look / np.abs(look).max()).astype(np.uint8).tobytes()
        found.append(spot._replace(score=score, box=within(window, spot.box), look=look))
    if not found:
        return [suspect._replace(score=_NO_LEAF_SCORE)]
    if head and large.fits(head):
        worst = _as_labelled(found[0], head, head.logits(embed(cells, features)), manifest.healthy)
        return [worst, *(each._replace(label=worst.label) for each in found[1:])]
    return found


def _as_labelled(spot: Suspect, head: Head, logits: Plane, healthy: str) -> Suspect:
    """A site's own labels name a spot, and move its score; but never so far as to hide a plain lesion."""
    odds = dict(zip(head.classes, np.exp(logits.astype(float) - logits.max()) + 1e-9, strict=True))
    sound, total = odds.pop(healthy), sum(odds.values())
    name = max(odds, key=lambda each: odds[each])
    say = min(max(math.log(total / sound), -_SITE_SAY), _SITE_SAY)
    return spot._replace(
        score=spot.score + say, label=name if odds[name] >= _SURE_NAME * total else spot.label
    )


def embed(cells: Cells, features: Plane) -> Plane:
    """The mean features of the leaves, and those of their worst spot."""
    weights = (1 / (1 + np.exp(-cells.leaf)), np.exp(cells.lesion - cells.lesion.max()))
    return np.concatenate([np.tensordot(features, each / each.sum()) for each in weights])
