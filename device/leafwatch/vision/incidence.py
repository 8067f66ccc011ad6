"""How much of a sample of leaves is diseased."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from leafwatch.records.verdict import Finding
from leafwatch.vision.manifest import LeafManifest

_Z = 1.959964
_MOST_NOT_JUDGED = 0.2


@dataclass(frozen=True)
class Incidence:
    leaves: int
    not_judged: int
    diseased: int
    incidence_pct: float | None
    """Of the judged leaves. None, like its interval, where the others could overturn it."""
    low_pct: float | None
    high_pct: float | None
    mean_lesion_pct: float | None
    """None unless every judged leaf was measured."""
    classes: dict[str, int]
    least_pct: float
    """Of all the leaves, if none that was not judged is diseased."""
    most_pct: float
    """Of all the leaves, if each that was not judged is diseased."""


def wilson_interval(hits: int, total: int) -> tuple[float, float]:
    """The 95 % interval of a proportion."""
    centre, spread = hits + _Z**2 / 2, _Z * math.sqrt(hits * (total - hits) / total + _Z**2 / 4)
    return max(0.0, (centre - spread) / (total + _Z**2)), min(1.0, (centre + spread) / (total + _Z**2))


def incidence(manifest: LeafManifest, leaves: Sequence[Finding]) -> Incidence:
    """Refusals are no random sample: a model may refuse every healthy leaf and no diseased one."""
    judged = [leaf for leaf in leaves if leaf.status == "ok"]
    counts = Counter(leaf.label for leaf in judged)
    diseased, not_judged = len(judged) - counts[manifest.healthy], len(leaves) - len(judged)
    least, most = (_percent(count / len(leaves)) for count in (diseased, diseased + not_judged))
    share = low = high = None
    if not_judged <= _MOST_NOT_JUDGED * len(leaves):
        lowest, highest = map(_percent, wilson_interval(diseased, len(judged)))
        if lowest <= least and most <= highest:
            share, low, high = _percent(diseased / len(judged)), lowest, highest
    lesions = [leaf.lesion_pct for leaf in judged if leaf.lesion_pct is not None]
    is_measured = share is not None and len(lesions) == len(judged)
    return Incidence(
        leaves=len(leaves),
        not_judged=not_judged,
        diseased=diseased,
        incidence_pct=share,
        low_pct=low,
        high_pct=high,
        mean_lesion_pct=round(sum(lesions) / len(lesions), 2) if is_measured else None,
        classes={label: counts[label] for label in (*manifest.classes, *counts) if label},
        least_pct=least,
        most_pct=most,
    )


def _percent(share: float) -> float:
    return round(100 * share, 1)
