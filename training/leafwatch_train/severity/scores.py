"""The figures of a prediction, the test against a baseline, and the conformal interval."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import t as student

from leafwatch.inference.prediction.manifest import NEAR_ZERO, Margins
from leafwatch.inference.prediction.tensors import Floats, Mask, is_known

Scores = dict[str, Any]

COVERAGE = 0.9
SIGNIFICANCE = 0.05
_LEAST_FOR_A_MARGIN = 30


def score(y: Floats, predictions: Floats) -> Scores:
    """Over the rows that have a prediction. A figure that they do not define is None."""
    y, predictions = y[is_known(predictions)], predictions[is_known(predictions)]
    varies = len(y) > 2 and np.ptp(y) > 0 and np.ptp(predictions) > 1e-9
    r = float(np.corrcoef(y, predictions)[0, 1]) if varies else None
    mae = float(np.abs(predictions - y).mean()) if len(y) else None
    return {
        "rows": len(y),
        "r": r,
        "r2": None if r is None else r**2,
        "mae": mae,
        "pct_mae": 100 * mae / float(y.mean()) if mae is not None and y.any() else None,
    }


def score_folds(y: Floats, predictions: Floats, labels: NDArray[Any]) -> Scores:
    """Pooled over all rows, the mean over folds (where r keeps its sign), and each fold."""
    folds = {
        str(label): score(y[labels == label], predictions[labels == label]) for label in np.unique(labels)
    }
    means = {}
    for name in ("r", "r2", "mae", "pct_mae"):
        defined = [fold[name] for fold in folds.values() if fold[name] is not None]
        means[name] = float(np.mean(defined)) if defined else None
    return {"pooled": score(y, predictions), "mean": means, "folds": folds}


def paired_p_value(y: Floats, predictions: Floats, baseline: Floats, years: NDArray[Any]) -> float:
    """A one-sided paired t-test on each year's mean error: weeks within a year are not independent."""
    gain = np.abs(baseline - y) - np.abs(predictions - y)
    known = is_known(gain)
    by_year = np.array([gain[known & (years == year)].mean() for year in np.unique(years[known])])
    if len(by_year) < 2 or gain[known].mean() <= 0:
        return 1.0
    error = max(by_year.std(ddof=1), 1e-12) / np.sqrt(len(by_year))
    return float(student.sf(by_year.mean() / error, len(by_year) - 1))


def conformal_margins(y: Floats, predictions: Floats, years: NDArray[Any], high_from: float) -> Margins:
    """From predictions of years that were left out, each year weighing the same.

    Many easy zeros would otherwise narrow the interval in the weeks that matter, so they are kept apart.
    """
    misses = np.abs(np.sqrt(y) - np.sqrt(predictions))
    known, near_zero = is_known(predictions), predictions < NEAR_ZERO * high_from

    def margin(rows: Mask) -> float:
        rows = rows if rows.sum() >= _LEAST_FOR_A_MARGIN else known
        _, year, counts = np.unique(years[rows], return_inverse=True, return_counts=True)
        order = np.argsort(misses[rows])
        share = np.cumsum(1 / counts[year][order]) / len(counts)
        place = np.searchsorted(share, COVERAGE * (1 + 1 / rows.sum()))
        return float(misses[rows][order][min(place, len(order) - 1)])

    return Margins(
        near_zero_below=NEAR_ZERO * high_from, near_zero=margin(near_zero), other=margin(known & ~near_zero)
    )


def coverage(y: Floats, low: Floats, high: Floats) -> float | None:
    known = is_known(low)
    return float(((low <= y + 1e-9) & (y - 1e-9 <= high))[known].mean()) if known.any() else None
