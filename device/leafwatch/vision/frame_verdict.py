"""From what a `frame` model saw to a verdict."""

import math
from collections.abc import Sequence

from leafwatch.base.reason import Reason
from leafwatch.records.scan import Box, overlap
from leafwatch.records.verdict import DISEASED, Finding, Verdict
from leafwatch.vision.findings import GREY, check_limits
from leafwatch.vision.frames import Scan
from leafwatch.vision.manifest import LeafManifest

TOO_FAR = Reason("leaves-too-far")


def frame_verdict(manifest: LeafManifest, scans: Sequence[Scan]) -> Verdict:
    """A disease in any region decides. Healthy needs all of them to be so."""
    refusals = [_refusal(scan) for scan in scans]
    judged = [scan for scan, refusal in zip(scans, refusals, strict=True) if refusal is None]
    aim = min((scan.aim for scan in scans if scan.aim), key=lambda each: each.leaf_px, default=None)
    refusal = next(filter(None, refusals), None)
    if refusal and aim:
        aim = aim.model_copy(update={"judged_pct": 0})  # it is that of the worst region
    if refusal and not judged:
        return Verdict(**dict(refusal), aim=aim)
    leaves = sum(scan.leaves for scan in judged)
    spots = sorted((spot for scan in judged for spot in scan.spots), reverse=True)
    worst, *_ = findings = [_finding(manifest, score, leaves, box) for score, box in spots]
    fields = dict(worst)
    if worst.label == DISEASED:
        symptoms = {DISEASED: worst.confidence} if worst.status == "ok" else {}
        return Verdict(**fields, symptoms=symptoms, leaves=_suspects(findings), aim=aim)
    if refusal:
        fields |= {"status": "uncertain", "cause": Reason("region-unjudged", cause=refusal.cause)}
    elif any(scan.aim and scan.aim.too_far for scan in judged):
        fields |= {"status": "uncertain", "cause": Reason("leaves-mostly-far")}
    return Verdict(**fields | {"box": None}, aim=aim)


def corrected_score(score: float, leaves: float, area_penalty: float) -> float:
    """Each leaf is another way to be wrong, so among many the worst must look worse."""
    return score - area_penalty * math.log(max(leaves, 1))


def _refusal(scan: Scan) -> Finding | None:
    if scan.aim and scan.aim.too_far and not scan.spots:
        return Finding(status="poor_image", cause=TOO_FAR)
    if scan.is_grey:
        return Finding(status="unfamiliar", cause=GREY)
    if scan.aim and not scan.spots:
        return Finding(status="unfamiliar", cause=Reason("no-leaf"))
    return Finding(status="poor_image", cause=scan.problem) if scan.problem else None


def _finding(manifest: LeafManifest, score: float, leaves: float, box: Box) -> Finding:
    assert manifest.frame is not None
    odds = corrected_score(score, leaves, manifest.frame.area_penalty) - manifest.frame.offset
    label = DISEASED if odds > 0 else manifest.healthy
    confidence = 1 / (1 + math.exp(-abs(odds) / manifest.trust.temperature))
    status, cause = check_limits(manifest, label, confidence, [])
    left, top, width, height = (round(each, 3) for each in box)
    return Finding(
        status=status,
        label=label,
        confidence=round(confidence, 4),
        cause=cause,
        box=(left, top, width, height),
    )


def _suspects(findings: list[Finding]) -> list[Finding]:
    """Both passes, or two regions, may have seen one spot."""
    kept: list[Finding] = []
    for finding in findings:
        box = finding.box
        if (
            finding.label == DISEASED
            and box
            and not any(each.box and overlap(box, each.box) for each in kept)
        ):
            kept.append(finding)
    return kept
