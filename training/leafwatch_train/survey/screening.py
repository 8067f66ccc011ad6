"""One input at a time against the outcome. These tests describe the survey; the model never sees them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import chi2_contingency, false_discovery_control, mannwhitneyu

from leafwatch.inference.prediction.tensors import Columns, Floats, is_known

_LEAST_EXPECTED = 5


@dataclass(frozen=True)
class Screened:
    name: str
    test: str
    statistic: float
    p: float
    detail: list[dict[str, Any]]  # a number: quartiles by class; a category: counts and residuals


def screen(columns: Columns, y: Floats) -> list[tuple[Screened, float]]:
    """Each input with its Benjamini-Hochberg adjusted p, the smallest p first."""
    results = []
    for name, values in columns.items():
        known = is_known(values)
        if np.ptp(y[known]) > 0:
            test = _chi_square if values.dtype == object else _mann_whitney
            results.append(test(name, values[known], y[known]))
    results.sort(key=lambda each: each.p)
    return list(zip(results, false_discovery_control([each.p for each in results]).tolist(), strict=True))


def _mann_whitney(name: str, values: Floats, y: Floats) -> Screened:
    by_class = {"no": values[y == 0], "yes": values[y == 1]}
    result = mannwhitneyu(by_class["yes"], by_class["no"])
    detail = [
        {"class": kind, "quartiles": np.quantile(some, [0, 0.25, 0.5, 0.75, 1]).tolist()}
        for kind, some in by_class.items()
    ]
    return Screened(name, "Mann-Whitney U", float(result.statistic), float(result.pvalue), detail)


def _chi_square(name: str, values: NDArray[Any], y: Floats) -> Screened:
    """Categories too rare for the test's approximation are merged, unless that would leave only one."""
    kinds, counts = np.unique(values, return_counts=True)
    rare = kinds[counts * min(y.mean(), 1 - y.mean()) < _LEAST_EXPECTED]
    if 1 < len(rare) < len(kinds):
        values = np.where(np.isin(values, rare), "(rare categories)", values)
        kinds = np.unique(values)
    observed = np.array([[np.sum((values == kind) & (y == answer)) for answer in (0, 1)] for kind in kinds])
    result = chi2_contingency(observed, correction=False)
    expected = result.expected_freq[:, 1]
    residuals = (observed[:, 1] - expected) / np.sqrt(
        expected * (1 - observed.sum(axis=1) / len(y)) * (1 - y.mean())
    )
    detail = [
        {"category": str(kind), "no": int(no), "yes": int(yes), "adjusted residual": float(residual)}
        for kind, (no, yes), residual in zip(kinds, observed, residuals, strict=True)
    ]
    return Screened(
        name, f"chi-square, {result.dof} df", float(result.statistic), float(result.pvalue), detail
    )
