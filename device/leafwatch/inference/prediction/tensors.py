"""From columns of values to the graph's inputs, and from its output to an interval. Training shares these."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafwatch.inference.manifest import Tensors
from leafwatch.inference.prediction.manifest import Head, Input, Margins
from leafwatch.inference.prediction.weeks import WEEKS_IN_YEAR

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
# By input name: floats with NaN where missing, or an object array of text with "" where missing.
Columns = Mapping[str, NDArray[Any]]

# Far past any measurement, and small enough to be squared in single precision.
LARGEST_NUMBER = 1e15


def is_known(column: NDArray[Any]) -> Mask:
    known: Mask = column != "" if column.dtype == object else ~np.isnan(column)
    return known


def category_key(text: str) -> str:
    """ "Mid shade" and "mid  Shade." are one category."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def as_model_sees(inputs: Sequence[Input], columns: Columns, season: Sequence[int] = ()) -> Columns:
    """Weeks count from the season's start, so that a season may run over the new year.

    Scouted severity is on the square-root scale, as the prediction itself is inside the graph.
    """
    seen = {}
    for each in inputs:
        column = columns[each.name]
        if each.categories is not None:
            seen[each.name] = np.array([category_key(text) for text in column], dtype=object)
        elif each.role == "week":
            seen[each.name] = (np.minimum(column, WEEKS_IN_YEAR) - season[0]) % WEEKS_IN_YEAR
        elif each.role == "scouting":
            seen[each.name] = np.sqrt(column.clip(0, LARGEST_NUMBER))
        else:
            seen[each.name] = column.clip(-LARGEST_NUMBER, LARGEST_NUMBER)
    return seen


def to_tensors(seen: Columns) -> Tensors:
    numbers = [column.astype(np.float32) for column in seen.values() if column.dtype != object]
    categories = [column for column in seen.values() if column.dtype == object]
    both = {"numbers": numbers, "categories": categories}
    return {name: np.column_stack(columns) for name, columns in both.items() if columns}


def can_answer(inputs: Sequence[Input], columns: Columns) -> Mask:
    """The model fills in a missing value, but not a required one, a scouting record, or more than half."""
    known = np.array([is_known(columns[each.name]) for each in inputs])
    needed = [each.required or each.role == "scouting" for each in inputs]
    answerable: Mask = known[needed].all(axis=0) & (known.mean(axis=0) >= 0.5)
    return answerable


def by_preference(heads: Sequence[Head]) -> list[Head]:
    """A prediction comes from the first of these that can answer."""
    return sorted(heads, key=lambda head: not head.beats_baseline)


def falling_with_threshold(heads: Sequence[Head], probabilities: Mapping[str, float]) -> dict[str, float]:
    """Each threshold has a model of its own, so they may cross. Isotonic regression pools those that do.

    A head that is no better than its baseline gives way to the others.
    """
    ordered = sorted((head for head in heads if head.name in probabilities), key=lambda head: head.above or 0)
    pools: list[tuple[float, float, list[str]]] = []  # the mean, its weight, and whose it is
    for head in ordered:
        mean, weight, names = probabilities[head.name], 1 if head.beats_baseline else 1e-9, [head.name]
        while pools and pools[-1][0] < mean:
            lower, its_weight, its_names = pools.pop()
            mean = (mean * weight + lower * its_weight) / (weight + its_weight)
            weight, names = weight + its_weight, its_names + names
        pools.append((mean, weight, names))
    return {name: mean for mean, _, names in pools for name in names}


def interval(predicted: Floats, margins: Margins, ceiling: float) -> tuple[Floats, Floats]:
    margin = np.where(predicted < margins.near_zero_below, margins.near_zero, margins.other)
    root = np.sqrt(predicted)
    return np.maximum(root - margin, 0) ** 2, np.minimum((root + margin) ** 2, ceiling)
