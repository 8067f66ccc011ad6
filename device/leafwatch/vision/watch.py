"""Takes one camera's photos in turn: judges each, and holds it against the camera's memory."""

from datetime import datetime
from typing import NamedTuple

import cv2
import numpy as np

from leafwatch.base.reason import Reason
from leafwatch.records.scan import WHOLE_PHOTO, Box, ScanSettings
from leafwatch.records.verdict import Finding, Verdict
from leafwatch.vision.cells import Plane
from leafwatch.vision.classifier import LeafClassifier
from leafwatch.vision.decode import Decoder, UnreadableError
from leafwatch.vision.frame_verdict import judge_spots
from leafwatch.vision.frames import first_pixels
from leafwatch.vision.locate import find_sheet, thumbnail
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
        photo = Decoder.of(photo)
        pixels = first_pixels(photo, WHOLE_PHOTO)
    except UnreadableError as error:
        return Seen(Verdict(status="unreadable", cause=error.reason), [])
    view = cv2.cvtColor(cv2.resize(pixels, _VIEW, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2GRAY)
    before = np.frombuffer(memory.view, np.uint8).reshape(view.shape) if memory.view else 255 - view
    is_first = not memory.view
    is_same_view = _shapes(view) @ _shapes(before) >= _SAME_VIEW
    is_scene = (is_same_view and memory.watched_since is not None) or (
        is_fixed and not find_sheet(thumbnail(pixels))
    )
    verdict, _, scans = classifier.inspect(photo, scan, is_thorough=True, is_scene=is_scene)
    if verdict.label is None:
        return Seen(verdict, [])
    if np.mean(cv2.absdiff(view, before) <= 1) < _STILL_SHARE:
        memory.view, memory.view_since = view.tobytes(), memory.hours
    is_frozen = memory.hours - memory.view_since >= _FROZEN_AFTER_H
    if not scans:
        named = [Sight(label, WHOLE_PHOTO, confidence) for label, confidence in verdict.symptoms.items()]
        return Seen(verdict, memory.see_photo(named), is_frozen)
    healthy = classifier.manifest.healthy
    sights = [
        sight for _, sight in judge_spots(classifier.manifest, scans) if sight and sight.label != healthy
    ]
    passed_over = [sight.box for sight in sights if memory.passes_over(sight)]
    # A first photo of many leaves is likely a fixed camera's, and one of a single leaf a phone's.
    if is_fixed or is_same_view or (is_first and verdict.aim and verdict.aim.leaf_px < min(photo.size) / 3):
        reports = memory.see_frame(sights)
    else:
        reports = memory.see_photo([each for each in sights if each.box not in passed_over])
    return Seen(_without(verdict, passed_over, healthy), reports, is_frozen)


def _without(verdict: Verdict, boxes: list[Box], healthy: str) -> Verdict:
    """A lesion could hide under what is passed over, so the photo is never surely healthy."""
    if verdict.box not in boxes and not any(each.box in boxes for each in verdict.leaves):
        return verdict
    rest = [each for each in verdict.leaves if each.box not in boxes]
    symptoms = {each.label: each.confidence for each in reversed(rest) if each.status == "ok"}
    worst = rest[0] if rest else Finding(status="uncertain", label=healthy, cause=Reason("spot-passed-over"))
    return Verdict(**dict(worst), symptoms=symptoms, leaves=rest, aim=verdict.aim)


def _shapes(view: Plane) -> Plane:
    """Edges at a coarse scale, whatever the light; as a vector of length 1."""
    logs = np.log(view.astype(np.float32) + 20)
    edges = np.tanh(10 * (cv2.GaussianBlur(logs, (0, 0), 0.7) - cv2.GaussianBlur(logs, (0, 0), 2))).ravel()
    return np.asarray(edges / (np.linalg.norm(edges) + 1e-6))
