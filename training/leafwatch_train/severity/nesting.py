"""Tuning inside each fold, at a small cost.

Years (or places) are dealt into five blocks. To predict one year, settings are tuned on the four blocks
that it is not in, and the winner is fitted to all other years. So tuning never sees the year, and the
whole validation needs only the ten fits that leave out two blocks, however many years there are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafwatch.inference.prediction.tensors import Columns, Floats, Mask
from leafwatch_train.learning.learners import Candidate, candidates
from leafwatch_train.learning.search import Fold, best_of_each_method, out_of_fold
from leafwatch_train.severity.designs import Design

BLOCKS = 5
LEAST_TO_FIT = 4


@dataclass(frozen=True)
class Split:
    label: str
    test: Mask
    tuning: list[Mask]  # each is left out in turn; none holds a test row


@dataclass(frozen=True)
class Tuned:
    """A method's best settings for one split. Both sets of predictions are NaN outside their rows."""

    design: Design
    candidate: Candidate
    loss: float
    tuning_predictions: Floats
    test_predictions: Floats


def deal(labels: NDArray[Any]) -> list[Mask]:
    kinds = np.unique(labels)
    return [np.isin(labels, kinds[start::BLOCKS]) for start in range(min(BLOCKS, len(kinds)))]


def final_split(years: NDArray[Any]) -> Split:
    return Split("final", np.zeros(len(years), bool), deal(years))


def leave_each_out(labels: NDArray[Any], years: NDArray[Any]) -> list[Split]:
    """With two places, one is left to tune on: then its years are the blocks, or failing that its thirds."""
    splits = []
    for label in np.unique(labels):
        test = labels == label
        tuning = [block for block in deal(labels) if not (block & test).any()]
        if len(tuning) < 2:
            tuning = [block & ~test for block in deal(years) if (block & ~test).any()]
        if len(tuning) < 2:
            thirds = np.array_split(np.flatnonzero(~test), 3)
            tuning = [np.isin(np.arange(len(test)), third) for third in thirds]
        splits.append(Split(str(label), test, tuning))
    return splits


class DesignSearch:
    """One design on the rows that have its inputs."""

    def __init__(self, design: Design, seen: Columns, y: Floats, rows: Mask, seed: int) -> None:
        self._design, self._seen, self._y, self._rows, self._seed = design, seen, y, rows, seed
        self._candidates = candidates("severity")
        self._grids: dict[bytes, Floats] = {}

    def run(self, splits: Sequence[Split]) -> list[dict[str, Tuned]]:
        """For each split, by method. Empty where the split leaves too few rows."""
        return [self._tune(split) for split in splits]

    def predict(self, some: Sequence[Candidate], train: Mask, test: Mask) -> Floats:
        train, test = train & self._rows, test & self._rows
        if train.sum() < LEAST_TO_FIT or not test.any():
            return np.full((len(some), len(self._y)), np.nan)
        learned = self._design.to_learn(self._y, self._seen)
        fold = Fold.encode(self._design.select(self._seen), learned, train, test)
        return self._design.to_severity(out_of_fold(some, [fold], self._seed), self._seen)

    def _tune(self, split: Split) -> dict[str, Tuned]:
        predictions = np.full((len(self._candidates), len(self._y)), np.nan)
        for block in split.tuning:
            train = np.any(split.tuning, axis=0) & ~block
            if train.tobytes() not in self._grids:
                self._grids[train.tobytes()] = self.predict(self._candidates, train, ~train)
            predictions[:, block] = self._grids[train.tobytes()][:, block]
        tried = ~np.isnan(predictions[0])
        if not tried.any():
            return {}
        losses = np.abs(predictions - self._y)[:, tried].mean(axis=1)
        best = best_of_each_method(self._candidates, losses)
        tested = self.predict([self._candidates[index] for index in best.values()], ~split.test, split.test)
        return {
            method: Tuned(
                self._design, self._candidates[index], float(losses[index]), predictions[index], test
            )
            for (method, index), test in zip(best.items(), tested, strict=True)
        }
