"""From what a `frame` model saw to a verdict."""

import math
from collections.abc import Sequence

from leafwatch.base.reason import Reason
from leafwatch.records.scan import overlap
from leafwatch.records.verdict import DISEASED, Finding, Verdict
from leafwatch.vision.cells import Suspect
from leafwatch.vision.findings import GREY, check_limits
from leafwatch.vision.frames import Scan
from leafwatch.vision.manifest import LeafManifest
from leafwatch.vision.memory import Sight

TOO_FAR = Reason("leaves-too-far")
_JUST_UNDER = 0.01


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
    worst, *_ = findings = [finding for finding, _ in judge_spots(manifest, judged)]
    fields = dict(worst)
    if worst.label != manifest.healthy:
        suspects = [each for each in findings if each.label != manifest.healthy]
        symptoms = {each.label: each.confidence for each in reversed(suspects) if each.status == "ok"}
        return Verdict(**fields, symptoms=symptoms, leaves=suspects, aim=aim)
    if refusal:
        fields |= {"status": "uncertain", "cause": Reason("region-unjudged", cause=refusal.cause)}
    return Verdict(**fields | {"box": None}, aim=aim)


def judge_spots(manifest: LeafManifest, scans: Sequence[Scan]) -> list[tuple[Finding, Sight | None]]:
    """Worst first. Both passes, or two regions, may have seen one spot, which counts once."""
    assert manifest.frame is not None
    judged = [scan for scan in scans if not _refusal(scan)]
    leaves, bar = sum(scan.leaves for scan in judged), manifest.symptom_bar()
    scored = []
    for spot in (spot for scan in judged for spot in scan.spots):
        score = corrected_score(spot.score, leaves, manifest.frame.area_penalty)
        scored.append(spot._replace(score=score if spot.is_checked else min(score, bar - _JUST_UNDER)))
    kept: list[Suspect] = []
    for spot in sorted(scored, reverse=True):
        if not any(overlap(spot.box, each.box) for each in kept):
            kept.append(spot)
    return [_judge_spot(manifest, spot) for spot in kept]


def corrected_score(score: float, leaves: float, area_penalty: float) -> float:
    """Each leaf is another way to be wrong, so among many the worst must look worse."""
    return score - area_penalty * math.log(max(leaves, 1))


def _refusal(scan: Scan) -> Finding | None:
    if scan.aim and scan.aim.too_far:
        return Finding(status="poor_image", cause=TOO_FAR)
    if scan.is_grey:
        return Finding(status="unfamiliar", cause=GREY)
    if scan.aim and not scan.spots:
        return Finding(status="unfamiliar", cause=Reason("no-leaf"))
    return Finding(status="poor_image", cause=scan.problem) if scan.problem else None


def _judge_spot(manifest: LeafManifest, spot: Suspect) -> tuple[Finding, Sight | None]:
    assert manifest.frame is not None
    odds = spot.score - manifest.frame.offset
    confidence = 1 / (1 + math.exp(-abs(odds) / manifest.trust.temperature))
    status, cause = check_limits(manifest, DISEASED if odds > 0 else manifest.healthy, confidence, [])
    label = manifest.healthy if odds <= 0 else spot.label if status == "ok" else DISEASED
    left, top, width, height = (round(each, 3) for each in spot.box)
    box, confidence = (left, top, width, height), round(confidence, 4)
    finding = Finding(status=status, label=label, confidence=confidence, cause=cause, box=box)
    sight = Sight(label, box, confidence, spot.score - manifest.symptom_bar(), spot.look)
    return finding, sight if spot.is_checked else None
