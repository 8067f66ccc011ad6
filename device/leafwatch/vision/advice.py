"""The next step after a verdict, where there is one."""

from leafwatch.base.reason import Reason
from leafwatch.records.verdict import DISEASED, Verdict
from leafwatch.vision.manifest import LeafManifest


def next_step(manifest: LeafManifest, verdict: Verdict, is_on_sheet: bool) -> Reason | None:
    """The step never promises a name, and never asks for paper under a leaf that lies on it."""
    aim = verdict.aim
    if aim and aim.too_far:
        times = max(2, round(2 * aim.needed_px / max(aim.leaf_px, 1)))
        return Reason("come-closer", leaf_px=aim.leaf_px, needed_px=aim.needed_px, times=times)
    if verdict.label == DISEASED and DISEASED not in manifest.classes:
        return Reason("may-name-on-paper")
    if verdict.status == "ok":
        return Reason("check-both-sides") if verdict.label == DISEASED else None
    if verdict.status not in ("uncertain", "unfamiliar"):
        return None
    if is_on_sheet:
        return Reason("cannot-name-leaf") if verdict.label and verdict.status == "unfamiliar" else None
    return Reason("lay-on-paper" if manifest.trust.healthy_needs_sheet else "fill-picture")
