"""How good a set of probabilities is, with intervals. A probability of a half or more counts as yes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest, rankdata

from leafwatch.inference.prediction.tensors import Floats

Scores = dict[str, Any]

_RESAMPLES = 1000


def auc(y: Floats, probability: Floats) -> float | None:
    """The mean over the rows of `probability`, when it has several. None where `y` has one class."""
    yes, no = y.sum(), (1 - y).sum()
    if not (yes and no):
        return None
    return float(np.mean(rankdata(probability, axis=-1) @ y - yes * (yes + 1) / 2) / (yes * no))


def brier(y: Floats, probability: Floats) -> float:
    return float(np.mean((probability - y) ** 2))


def error_rate(y: Floats, probability: Floats) -> float:
    return float(np.mean((probability >= 0.5) != y))


LOSSES: dict[str, Callable[[Floats, Floats], float]] = {"brier": brier, "accuracy": error_rate}


def score(y: Floats, repeats: Floats, groups: NDArray[Any] | None) -> Scores:
    """`repeats` has a row of probabilities for each repeat. Repeats steady a figure, but add no sites."""
    right = ((repeats >= 0.5) == y).mean(axis=0)
    shares = {"accuracy": right, "sensitivity": right[y == 1], "specificity": right[y == 0]}
    scores: Scores = {"auc": auc(y, repeats), "auc_interval": _auc_interval(y, repeats, groups)}
    for name, hits in shares.items():
        scores[name] = float(hits.mean()) if len(hits) else None
        scores[f"{name}_interval"] = _wilson(hits) if len(hits) else None
    return scores | {"brier": brier(y, repeats)}


def _wilson(hits: Floats) -> list[float]:
    return [float(end) for end in binomtest(round(hits.sum()), len(hits)).proportion_ci(method="wilson")]


def _auc_interval(y: Floats, repeats: Floats, groups: NDArray[Any] | None) -> list[float] | None:
    """A 95 % bootstrap interval, which resamples whole groups."""
    if np.ptp(y) == 0:
        return None
    _, unit = np.unique(np.arange(len(y)) if groups is None else groups, return_inverse=True)
    count = unit.max() + 1
    weights = np.random.default_rng(0).multinomial(count, [1 / count] * count, _RESAMPLES)[:, unit]
    wins = np.mean([np.sign(each[y == 1, None] - each[y == 0]) / 2 + 0.5 for each in repeats], axis=0)
    yes, no = weights[:, y == 1], weights[:, y == 0]
    pairs = yes.sum(axis=1) * no.sum(axis=1)
    aucs = (yes @ wins * no).sum(axis=1)[pairs > 0] / pairs[pairs > 0]
    return [float(end) for end in np.quantile(aucs, [0.025, 0.975])]
