"""The next step after a verdict, where there is one."""

from leafwatch.records.verdict import DISEASED, Aim, Verdict
from leafwatch.vision.manifest import LeafManifest

_ON_PAPER = "lay it on plain paper in daylight, and photograph it from above"


def next_step(manifest: LeafManifest, verdict: Verdict) -> str | None:
    aim = verdict.aim
    if aim and aim.too_far:
        return _come_closer(aim)
    if verdict.label == DISEASED and DISEASED not in manifest.classes:
        return f"To learn which disease it is, pick the leaf, {_ON_PAPER}."
    if verdict.status == "ok":
        is_unnamed = verdict.label == DISEASED
        return (
            "Check both sides of the leaf, since this model does not name the cause." if is_unnamed else None
        )
    if verdict.status not in ("uncertain", "unfamiliar"):
        return None
    if manifest.trust.healthy_needs_sheet:
        return f"Pick a leaf, {_ON_PAPER}. For leaves on the plant, use the model symptoms."
    return "Take a sharp photo in even daylight, in which one leaf fills most of the picture."


def _come_closer(aim: Aim) -> str:
    factor = round(2 * aim.needed_px / max(aim.leaf_px, 1))
    return (
        f"A leaf is about {aim.leaf_px} sharp pixels long. It needs {aim.needed_px}, or better twice that. "
        f"Check the focus, and move the camera about {max(factor, 2)} times closer or zoom in."
    )
