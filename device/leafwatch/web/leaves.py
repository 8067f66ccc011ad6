"""A photo's leaves as its page marks them, and what to tell the grower who took it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from leafwatch.records.messages import PhotoMessage
from leafwatch.records.scan import WHOLE_PHOTO, Box
from leafwatch.records.verdict import Finding
from leafwatch.web.labels import WHOLE
from leafwatch.web.manifests import Manifest

ALL_MARKED_UP_TO = 12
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

    @property
    def cut_out(self) -> Box | None:
        """None if the photo as a whole shows this leaf and no other."""
        return None if self.number == WHOLE else self.finding.box


def leaves_of(
    photo: PhotoMessage, healthy: str, labelled: Mapping[int, Path], is_region: bool = False
) -> list[Leaf]:
    """At least one. `is_region`: the camera judges only a part of its view."""
    findings = dict(enumerate(photo.leaves, start=1)) or {1 if is_region and photo.box else WHOLE: photo}
    leaves = []
    for number, finding in findings.items():
        tone = _tone(finding, healthy)
        is_leaf = tone != "unknown" or finding.box not in (None, WHOLE_PHOTO)
        is_marked = tone in ("high", "moderate") or (is_leaf and len(findings) <= ALL_MARKED_UP_TO)
        label = labelled[number].parent.name if number in labelled else None
        leaves.append(Leaf(number, finding, tone, is_marked or bool(label and photo.leaves), label))
    return leaves


def first_to_label(leaves: list[Leaf]) -> Leaf | None:
    """Of those that are marked and have no label yet, the most suspect."""
    waiting = [leaf for leaf in leaves if leaf.label is None and (leaf.is_marked or len(leaves) == 1)]
    return min(waiting, key=lambda leaf: _WORST_FIRST.index(leaf.tone), default=None)


def how_to_take(manifest: Manifest) -> str:
    needs_paper = manifest["framing"]["kind"] == "turned" or manifest["trust"]["healthy_needs_sheet"]
    return ON_PAPER if needs_paper else ON_THE_PLANT


def next_step(photo: PhotoMessage, is_tried: bool) -> str:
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


_WORST_FIRST = ["high", "moderate", "unknown", "none"]


def _tone(finding: Finding, healthy: str) -> str:
    if finding.status == "ok":
        return "none" if finding.label == healthy else "high"
    return "moderate" if finding.status == "uncertain" and finding.label != healthy else "unknown"
