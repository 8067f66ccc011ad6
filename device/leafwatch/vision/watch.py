"""Takes one camera's photos in turn: judges each, and holds it against the camera's memory."""

from datetime import datetime
from typing import NamedTuple

import cv2
import numpy as np

from leafwatch.records.scan import WHOLE_PHOTO, ScanSettings
from leafwatch.records.verdict import DISEASED, Verdict
from leafwatch.vision.classifier import LeafClassifier
from leafwatch.vision.decode import Decoder, Pixels, UnreadableError
from leafwatch.vision.memory import Memory, Report, Sight

_VIEW = (64, 48)
_SAME_VIEW = 0.3  # the correlation of two frames' shapes
_STILL_SHARE, _FROZEN_AFTER_H = 0.95, 6  # the rest of a frozen picture may be a running clock


class Seen(NamedTuple):
    verdict: Verdict
    """Without the spots that the grower has dismissed."""
    reports: list[Report]
    """Alerts and questions that are due now, the worst first."""
    is_frozen: bool = False


def watch(
    memory: Memory,
    classifier: LeafClassifier,
    photo: bytes | Decoder,
    scan: ScanSettings,
    time: datetime,
    *,
    has_clock: bool = True,
    is_fixed: bool = False,
) -> Seen:
    """Changes `memory`, and never raises. Unless the camera `is_fixed`, the picture tells whether it is."""
    memory.advance(time, has_clock)
    try:
        decoder = Decoder.of(photo)
        verdict = classifier.examine(decoder, scan)[0]
        pixels = decoder.pixels(4 * _VIEW[1])[0]
    except UnreadableError:
        return Seen(classifier.examine(photo, scan)[0], [])
    if verdict.label is None:
        return Seen(verdict, [])
    view = cv2.cvtColor(cv2.resize(pixels, _VIEW, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2GRAY)
    before = np.frombuffer(memory.view, np.uint8).reshape(view.shape) if memory.view else 255 - view
    if np.mean(cv2.absdiff(view, before) <= 1) < _STILL_SHARE:
        memory.view, memory.view_since = view.tobytes(), memory.hours
    is_frozen = memory.hours - memory.view_since >= _FROZEN_AFTER_H
    if verdict.aim is None:
        named = [Sight(label, WHOLE_PHOTO, confidence) for label, confidence in verdict.symptoms.items()]
        return Seen(verdict, memory.see_photo(named), is_frozen)
    sights = [
        Sight(DISEASED, each.box, each.confidence or 0, 0 if each.status == "ok" else -1)
        for each in verdict.leaves
        if each.box
    ]
    is_frame = is_fixed or _shapes(view) @ _shapes(before) >= _SAME_VIEW
    return Seen(verdict, memory.see_frame(sights) if is_frame else memory.see_photo(sights), is_frozen)


def _shapes(view: Pixels) -> Pixels:
    """Edges at a coarse scale, whatever the light; as a vector of length 1."""
    logs = np.log(view.astype(np.float32) + 20)
    edges = np.tanh(10 * (cv2.GaussianBlur(logs, (0, 0), 0.7) - cv2.GaussianBlur(logs, (0, 0), 2))).ravel()
    return np.asarray(edges / (np.linalg.norm(edges) + 1e-6))
