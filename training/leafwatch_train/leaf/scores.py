"""How good a model file is, measured through the node's own classifier."""

import statistics
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from leafwatch.records.scan import ScanSettings
from leafwatch.records.verdict import Verdict
from leafwatch.vision.batch import judge_file
from leafwatch.vision.classifier import LeafClassifier
from leafwatch.vision.incidence import wilson_interval
from leafwatch_train.leaf.photos import Photo
from leafwatch_train.leaf.progress import progress

Figures = dict[str, Any]
_BIN_EDGES = (0.6, 0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class Outcome:
    photo: Photo
    verdict: Verdict
    ms: float

    @property
    def is_right(self) -> bool:
        return self.verdict.label == self.photo.label


def judge_photos(model: str | Path, photos: Sequence[Photo]) -> list[Outcome]:
    classifier, scan = LeafClassifier(model), ScanSettings()
    outcomes = []
    for photo in progress(photos, "Scoring"):
        start = time.thread_time()
        verdict = judge_file(classifier, photo.path, scan)
        outcomes.append(Outcome(photo, verdict, 1000 * (time.thread_time() - start)))
    return outcomes


def score(outcomes: Sequence[Outcome], classes: list[str], healthy: str) -> Figures:
    """Accuracy counts every photo, `ok` or not; one that got no label is wrong."""
    truth = [each.photo.label for each in outcomes]
    said = [each.verdict.label for each in outcomes]
    ok = [each for each in outcomes if each.verdict.status == "ok"]
    diseased = [each for each in outcomes if each.photo.label != healthy]
    pairs = Counter(zip(truth, said, strict=True))
    per_class = {
        label: _class_scores(pairs[label, label], truth.count(label), said.count(label)) for label in classes
    }
    is_disease = [
        (true != healthy, answer not in (healthy, None)) for true, answer in zip(truth, said, strict=True)
    ]
    return {
        "photos": len(outcomes),
        **_share("accuracy", sum(each.is_right for each in outcomes), len(outcomes)),
        "macro_f1": round(statistics.fmean(each["f1"] for each in per_class.values() if each["photos"]), 4),
        **_share("ok", len(ok), len(outcomes)),
        **_share("accuracy_when_ok", sum(each.is_right for each in ok), len(ok)),
        **_share("sure_and_wrong", sum(not each.is_right for each in ok), len(outcomes)),
        **_share(
            "false_healthy",
            sum(each.verdict.label == healthy != each.photo.label for each in ok),
            len(diseased),
        ),
        "statuses": dict(Counter(each.verdict.status for each in outcomes)),
        "healthy_against_diseased": {
            **_share("accuracy", sum(true == answer for true, answer in is_disease), len(outcomes)),
            **_class_scores(
                is_disease.count((True, True)), len(diseased), sum(answer for _, answer in is_disease)
            ),
        },
        "classes": per_class,
        "confusion": [[pairs[true, answer] for answer in classes] for true in classes],
        **_calibration(outcomes),
    }


def method_row(
    method: str, outcomes: Sequence[Outcome], scores: Figures, size: int, details: Figures
) -> Figures:
    """For the report's comparison. `size` is the file's, in bytes."""
    return {
        "method": method,
        "accuracy": scores["accuracy"],
        "macro_f1": scores["macro_f1"],
        "healthy_against_diseased": scores["healthy_against_diseased"]["accuracy"],
        "ok": scores["ok"],
        "megabytes": round(size / 1e6, 3),
        "ms": round(statistics.median(each.ms for each in outcomes), 3),
        "details": details,
    }


def _share(name: str, hits: int, total: int) -> Figures:
    interval = [round(end, 4) for end in wilson_interval(hits, total)] if total else None
    return {name: round(hits / total, 4) if total else None, f"{name}_interval": interval}


def _class_scores(right: int, photos: int, answers: int) -> Figures:
    f1 = round(2 * right / (photos + answers), 4) if photos + answers else None
    return {
        "photos": photos,
        **_share("precision", right, answers),
        **_share("recall", right, photos),
        "f1": f1,
    }


def _calibration(outcomes: Sequence[Outcome]) -> Figures:
    rows = [
        (each.verdict.confidence, each.is_right) for each in outcomes if each.verdict.confidence is not None
    ]
    confidence, is_right = np.array(rows, float).reshape(-1, 2).T
    places = np.digitize(confidence, _BIN_EDGES)
    bins = [
        {
            "photos": int(chosen.sum()),
            "confidence": round(float(confidence[chosen].mean()), 4),
            **_share("accuracy", int(is_right[chosen].sum()), int(chosen.sum())),
        }
        for chosen in (places == place for place in np.unique(places))
    ]
    error = sum(each["photos"] * abs(each["confidence"] - each["accuracy"]) for each in bins)
    return {"calibration": bins, "calibration_error": round(error / len(rows), 4) if rows else None}
