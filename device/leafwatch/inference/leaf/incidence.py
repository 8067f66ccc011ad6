"""How much of a sample of leaves is diseased."""

import math
from collections import Counter
from collections.abc import Sequence

from leafwatch.inference.leaf.manifest import LeafManifest
from leafwatch.records.verdict import Finding

_Z = 1.959964


def wilson_interval(hits: int, total: int) -> tuple[float, float]:
    """The 95 % interval of a proportion."""
    centre, spread = hits + _Z**2 / 2, _Z * math.sqrt(hits * (total - hits) / total + _Z**2 / 4)
    return max(0.0, (centre - spread) / (total + _Z**2)), min(1.0, (centre + spread) / (total + _Z**2))


def incidence(manifest: LeafManifest, leaves: Sequence[Finding]) -> dict[str, object]:
    """Only `ok` leaves count. Those left out are given too: many of them can bias the figure."""
    judged = [leaf for leaf in leaves if leaf.status == "ok"]
    counts = Counter(leaf.label for leaf in judged)
    diseased = len(judged) - counts[manifest.healthy]
    shares = (diseased / len(judged), *wilson_interval(diseased, len(judged))) if judged else (None,) * 3
    percent, low, high = (None if share is None else round(100 * share, 1) for share in shares)
    lesions = [leaf.lesion_pct for leaf in judged if leaf.lesion_pct is not None]
    return {
        "leaves": len(leaves),
        "not_judged": len(leaves) - len(judged),
        "diseased": diseased,
        "incidence_pct": percent,
        "low_pct": low,
        "high_pct": high,
        "mean_lesion_pct": round(sum(lesions) / len(lesions), 2) if lesions else None,
        "classes": {label: counts[label] for label in manifest.classes},
    }
