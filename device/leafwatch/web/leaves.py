"""A photo's leaves as its page marks them, and what to tell the grower who took it."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from math import dist
from pathlib import Path

from leafwatch.records.messages import PhotoMessage
from leafwatch.records.scan import WHOLE_PHOTO, Box
from leafwatch.records.verdict import Finding
from leafwatch.web.labels import WHOLE, leaf_px
from leafwatch.web.manifests import Manifest

ALL_MARKED_UP_TO = 12
_PLACES = (9, 7)
_WORST_FIRST = ["high", "moderate", "unknown", "none"]
ON_PAPER = (
    "Pick the leaf and lay it flat on a sheet of white paper, with the marked side up. Keep several leaves "
    "apart. Photograph it from above in the shade, so near that the paper fills the picture."
)
ON_THE_PLANT = (
    "Leave the leaf on the plant. Come so near that one or a few leaves fill the picture, "
    "with the marked side towards you and out of direct sun."
)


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
    """Of those that are marked and have no label yet, the most suspect."""
    waiting = [leaf for leaf in leaves if leaf.label is None and (leaf.is_marked or len(leaves) == 1)]
    return min(waiting, key=lambda leaf: _WORST_FIRST.index(leaf.tone), default=None)


def how_to_take(manifest: Manifest) -> str:
    needs_paper = manifest["framing"]["kind"] == "turned" or manifest["trust"]["healthy_needs_sheet"]
    return ON_PAPER if needs_paper else ON_THE_PLANT


def next_step(photo: PhotoMessage, is_tried: bool) -> str:
    if photo.advice and (photo.status == "ok" or is_tried or (photo.aim and photo.aim.too_far)):
        return photo.advice
    if photo.symptoms:
        return (
            "Look at these leaves and at the plants around them. "
            "Have an adviser confirm the disease before you treat it."
        )
    if photo.status == "ok":
        return "This holds only for the leaves in the photo." + " Try a few from other plants." * is_tried
    if not is_tried:
        return "Look at the leaves yourself. Your label below teaches the next model."
    return {
        "uncertain": "Try another leaf with the same marks, or label this one if you know what it is.",
        "unfamiliar": "Check that the model is for this crop, and take the photo again.",
    }.get(photo.status, "Take the photo again.")


def _tone(finding: Finding, healthy: str) -> str:
    if finding.status == "ok":
        return "none" if finding.label == healthy else "high"
    return "moderate" if finding.status == "uncertain" and finding.label not in (healthy, None) else "unknown"
