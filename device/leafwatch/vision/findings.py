"""From a model's answer to a finding, and from the findings of a photo to its verdict."""

import math
from collections.abc import Sequence

from leafwatch.base.reason import Reason
from leafwatch.records.verdict import DISEASED, Finding, Status, Verdict
from leafwatch.vision.manifest import LeafManifest

GREY = Reason("photo-grey")


def best_class(manifest: LeafManifest, scores: Sequence[float]) -> tuple[str, float]:
    """The class, and its calibrated probability."""
    top = max(scores)
    total = sum(math.exp((score - top) / manifest.trust.temperature) for score in scores)
    return manifest.classes[scores.index(top)], 1 / total


def check_limits(
    manifest: LeafManifest, label: str, confidence: float, novelty: Sequence[float]
) -> tuple[Status, Reason | None]:
    """The status of the model's answer, and the cause unless that is `ok`."""
    if not all(
        value <= limit for value, limit in zip(novelty, manifest.trust.max_novelty[label], strict=True)
    ):
        return "unfamiliar", Reason("photo-unlike-training")
    if not confidence >= manifest.trust.min_confidence[label]:
        return "uncertain", Reason("model-unsure")
    return "ok", None


def combine(manifest: LeafManifest, findings: list[Finding], are_tiles: bool, background: int = 0) -> Verdict:
    """A disease anywhere decides. Healthy needs every part to be so, but for `background` tiles."""
    if len(findings) == 1:
        (only,) = findings
        is_symptom = only.status == "ok" and only.label != manifest.healthy
        return Verdict(**only.__dict__, symptoms={only.label: only.confidence} if is_symptom else {})

    def verdict(status: Status, like: Finding, cause: Reason | None) -> Verdict:
        return Verdict(
            status=status, label=like.label, confidence=like.confidence, cause=cause, leaves=findings
        )

    if symptoms := _symptoms(manifest, findings):
        label = max(symptoms, key=lambda each: symptoms[each])
        return Verdict(
            status="ok", label=label, confidence=symptoms[label], symptoms=symptoms, leaves=findings
        )

    judged = [each for each in findings if each.status in ("ok", "uncertain")]
    if suspects := [each for each in judged if each.label != manifest.healthy]:
        cause = Reason(
            "tiles-suspect" if are_tiles else "leaves-suspect", suspects=len(suspects), total=len(findings)
        )
        return verdict("uncertain", max(suspects, key=_confidence), cause)
    healthy = [each for each in judged if each.status == "ok"]
    if len(healthy) >= max(len(findings) / 2, len(findings) - background):
        return verdict("ok", min(healthy, key=_confidence), None)
    if len(judged) >= len(findings) / 2:
        cause = Reason(
            "few-tiles-healthy" if are_tiles else "few-leaves-healthy",
            healthy=len(healthy),
            total=len(findings),
        )
        return verdict("uncertain", min(judged, key=_confidence), cause)
    refused = [each for each in findings if each not in judged]
    statuses = [each.status for each in refused]
    typical = max(refused, key=lambda each: statuses.count(each.status))
    return verdict(typical.status, typical, typical.cause)


def _symptoms(manifest: LeafManifest, findings: list[Finding]) -> dict[str, float]:
    """Each part is another way to be wrong, so the photo's confidence is Simes' correction of its parts'.

    Among n parts, one alone must be n times surer, while k that agree share that burden.
    """
    symptoms = {}
    for label in dict.fromkeys([*manifest.classes, DISEASED]):
        errors = sorted(
            1 - _confidence(each) for each in findings if (each.status, each.label) == ("ok", label)
        )
        if errors and label != manifest.healthy:
            confidence = 1 - min(error * len(findings) / rank for rank, error in enumerate(errors, 1))
            bars = manifest.trust.min_confidence
            if confidence >= bars.get(label, max(bars.values())):
                symptoms[label] = round(confidence, 4)
    return symptoms


def _confidence(finding: Finding) -> float:
    return finding.confidence or 0.0
