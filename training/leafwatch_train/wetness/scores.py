"""The paper's measures: of single hours, and of wet hours a day."""

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from leafwatch_train.wetness.data import Flags
from leafwatch_train.wetness.rules import Margins

WHOLE_DAY_HOURS = 20

Scores = dict[str, float | None]


def daily_hours(wet: Flags, day: NDArray[np.int64]) -> NDArray[np.float64]:
    """In order of day. A day with a long gap would flatter every estimator, and is left out."""
    _, index, hours = np.unique(day, return_inverse=True, return_counts=True)
    return np.bincount(index, wet).astype(np.float64)[hours >= WHOLE_DAY_HOURS]


def score(
    measured: Flags, estimated: Flags, day: NDArray[np.int64], margins: Margins | None = None
) -> Scores:
    """None where a measure is undefined, such as PPV when no hour is called wet."""
    measured_h = daily_hours(measured, day)
    error_h = daily_hours(estimated, day) - measured_h
    squared = _mean(error_h**2)
    variance = float(np.var(measured_h)) if len(measured_h) else 0
    has_auc = margins is not None and measured.any() and not measured.all()
    return {
        "mae_h": _mean(np.abs(error_h)),
        "rmse_h": None if squared is None else squared**0.5,
        "bias_h": _mean(error_h),
        # Wang et al. print this without its leading "1 -", and call the RMSE "SD".
        "nash_sutcliffe": 1 - squared / variance if variance and squared is not None else None,
        "accuracy": _mean(measured == estimated),
        "sensitivity": _mean(estimated[measured]),
        "ppv": _mean(measured[estimated]),
        "npv": _mean(~measured[~estimated]),
        "auc": float(roc_auc_score(measured, margins)) if has_auc else None,
    }


def _mean(values: NDArray[np.float64] | Flags) -> float | None:
    return float(np.mean(values)) if len(values) else None
