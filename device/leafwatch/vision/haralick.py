"""Haralick's 14 texture measures (1973), averaged over the four directions, with logarithms in base 2."""

import cv2
import numpy as np
from numpy.typing import NDArray

from leafwatch.vision.decode import Pixels

Doubles = NDArray[np.float64]

NAMES = (
    "angular_second_moment",
    "contrast",
    "correlation",
    "variance",
    "inverse_difference_moment",
    "sum_average",
    "sum_variance",
    "sum_entropy",
    "entropy",
    "difference_variance",
    "difference_entropy",
    "information_correlation_1",
    "information_correlation_2",
    "maximal_correlation",
)


def haralick(grey: Pixels, levels: int) -> Doubles:
    """`grey` holds values below `levels`."""
    pairs = (
        (grey[:, :-1], grey[:, 1:]),
        (grey[:-1, :-1], grey[1:, 1:]),
        (grey[:-1], grey[1:]),
        (grey[:-1, 1:], grey[1:, :-1]),
    )
    measures = []
    for pair in pairs:
        counts = cv2.calcHist(pair, [0, 1], None, [levels, levels], [0, levels, 0, levels]).astype(np.float64)
        measures.append(_measures((counts + counts.T) / (2 * counts.sum())))
    return np.asarray(np.mean(measures, axis=0))


def _measures(joint: Doubles) -> list[float]:
    """`joint` is the symmetric co-occurrence matrix, summing to one."""
    level = np.arange(len(joint))
    marginal = joint.sum(axis=0)
    sums = np.bincount(np.add.outer(level, level).ravel(), joint.ravel()).astype(float)
    gaps = np.bincount(np.abs(np.subtract.outer(level, level)).ravel(), joint.ravel()).astype(float)
    mean, variance = _moments(marginal)
    entropy, marginal_entropy = _entropy(joint), _entropy(marginal)
    information = max(0.0, 2 * marginal_entropy - entropy)
    return [
        float(np.vdot(joint, joint)),
        float(gaps @ level**2),
        float((level @ joint @ level - mean**2) / variance) if variance > 1e-12 else 1.0,
        variance,
        float(gaps @ (1 / (1 + level**2))),
        *_moments(sums),
        _entropy(sums),
        entropy,
        _moments(gaps)[1],
        _entropy(gaps),
        -information / marginal_entropy if marginal_entropy else 0.0,
        float(np.sqrt(1 - np.exp(-2 * information))),
        _maximal_correlation(joint, marginal),
    ]


def _maximal_correlation(joint: Doubles, marginal: Doubles) -> float:
    """The root of Q's second eigenvalue. Q is similar to the square of this symmetric matrix."""
    used = np.flatnonzero(marginal)
    if len(used) < 2:
        return 0.0
    scale = marginal[used] ** -0.5
    return float(np.sort(np.abs(np.linalg.eigvalsh(joint[np.ix_(used, used)] * np.outer(scale, scale))))[-2])


def _moments(shares: Doubles) -> tuple[float, float]:
    value = np.arange(len(shares))
    mean = float(shares @ value)
    return mean, float(shares @ (value - mean) ** 2)


def _entropy(shares: Doubles) -> float:
    present = shares[shares > 0]
    return float(-present @ np.log2(present))
