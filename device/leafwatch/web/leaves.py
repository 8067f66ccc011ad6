"""A photo's leaves as its page marks them, and what to tell the grower who took it."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from math import dist
from pathlib import Path

from leafwatch.base.reason import Reason
from leafwatch.records.messages import PhotoMessage
from leafwatch.records.scan import WHOLE_PHOTO, Box
from leafwatch.records.verdict import Finding
from leafwatch.web.labels import WHOLE, leaf_px
from leafwatch.web.manifests import Manifest

ALL_MARKED_UP_TO = 12
_PLACES = (9, 7)
_WORST_FIRST = ["high", "moderate", "unknown", "none"]


@dataclass(frozen=True)
class Leaf:
    number: int
    finding: Finding
    tone: str
    is_marked: bool
    label: str | None  # the grower's
    is_place: bool = False  # the model said nothing of it

    @property
    def cut_out(self) -> Box | None:
        """None if the photo as a whole shows this leaf and no other."""
        return None if self.number == WHOLE else self.finding.box


def leaves_of(
    photo: PhotoMessage, healthy: str, labelled: Mapping[int, Path], is_region: bool = False
) -> list[Leaf]:
    """At least one. `is_region`: the camera judges only a part of its view."""
    findings = dict(enumerate(photo.leaves, start=1))
    places = dict(enumerate(_places(photo), start=len(findings) + 1))
    if not findings and not places:
        findings = {1 if is_region and photo.box else WHOLE: photo}
    leaves = []
    for number, finding in (findings | places).items():
        tone = _tone(finding, healthy)
        is_leaf = number in findings and (tone != "unknown" or finding.box not in (None, WHOLE_PHOTO))
        is_marked = tone in ("high", "moderate") or (is_leaf and len(findings) <= ALL_MARKED_UP_TO)
        label = labelled[number].parent.name if number in labelled else None
        is_marked |= label is not None and number != WHOLE
        leaves.append(Leaf(number, finding, tone, is_marked, label, number in places))
    return leaves


def _places(photo: PhotoMessage) -> list[Finding]:
    """A frame's verdict boxes only its spots. Any other leaf is chosen by its place, from the middle out."""
    if not leaf_px(photo):
        return []
    columns, rows = _PLACES
    cells = sorted(product(range(columns), range(rows)), key=lambda at: dist(at, (columns // 2, rows // 2)))
    return [
        Finding(status="uncertain", box=(column / columns, row / rows, 1 / columns, 1 / rows))
        for column, row in cells
    ]


def first_to_label(leaves: list[Leaf]) -> Leaf | None:
    """The most suspect of the leaves that are marked and have no label yet."""
    waiting = [leaf for leaf in leaves if leaf.label is None and (leaf.is_marked or len(leaves) == 1)]
    return min(waiting, key=lambda leaf: _WORST_FIRST.index(leaf.tone), default=None)


def how_to_take(manifest: Manifest) -> Reason:
    needs_paper = manifest["framing"]["kind"] == "turned" or manifest["trust"]["healthy_needs_sheet"]
    return Reason("take-on-paper" if needs_paper else "take-on-plant")


def next_step(photo: PhotoMessage, is_tried: bool) -> Reason:
    """A verdict's own advice is for whoever holds the camera, unless it is about aim or symptoms."""
    if photo.next_step and (photo.status == "ok" or is_tried or (photo.aim and photo.aim.too_far)):
        return photo.next_step
    if photo.symptoms:
        return Reason("look-around-leaves")
    if photo.status == "ok":
        return Reason("only-these-leaves")
    if not is_tried:
        return Reason("look-and-label")
    if photo.status == "uncertain":
        return Reason("try-another-leaf")
    return Reason("check-crop-and-retake" if photo.status == "unfamiliar" else "retake-photo")


def _tone(finding: Finding, healthy: str) -> str:
    if finding.status == "ok":
        return "none" if finding.label == healthy else "high"
    return "moderate" if finding.status == "uncertain" and finding.label not in (healthy, None) else "unknown"
