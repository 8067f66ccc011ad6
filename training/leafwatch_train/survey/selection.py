"""One whole search on one set of rows: recursive elimination by random forest, then the grid."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from leafwatch.inference.prediction.tensors import Columns, Floats, Mask
from leafwatch_train.learning.encoder import Matrix
from leafwatch_train.learning.estimators import Trees
from leafwatch_train.learning.learners import BEST, BLEND, Candidate, random_forest
from leafwatch_train.learning.search import Fold, best_of_each_method, out_of_fold, take
from leafwatch_train.survey.scores import LOSSES

INNER_FOLDS = 5
RANKING_TREES = 50
BLENDED = 3
_KEPT_EACH_STEP = 0.7


@dataclass(frozen=True)
class Sites:
    columns: Columns
    y: Floats
    groups: NDArray[Any] | None

    def __getitem__(self, rows: Mask) -> "Sites":
        return Sites(
            take(self.columns, rows), self.y[rows], None if self.groups is None else self.groups[rows]
        )

    def split(self, count: int, seed: int) -> list[Mask]:
        """The test rows of each fold: the classes in proportion, and every group whole."""
        if self.groups is not None and count >= len(set(self.groups)):
            return [self.groups == group for group in np.unique(self.groups)]
        rarer = int(min(self.y.sum(), (1 - self.y).sum()))
        kind = StratifiedKFold if self.groups is None else StratifiedGroupKFold
        splitter = kind(max(min(count, rarer), 2), shuffle=True, random_state=seed)
        rows = np.arange(len(self.y))
        classes = self.y * (rarer > 1)  # a single row cannot be shared out
        return [np.isin(rows, test) for _, test in splitter.split(rows, classes, self.groups) if len(test)]


@dataclass(frozen=True)
class Choice:
    inputs: list[str]  # the most important first
    loss_by_size: dict[int, float]
    tuned: dict[str, Candidate]  # by method, the best first
    losses: dict[str, float]

    def members(self, method: str) -> list[str]:
        """The learners whose probabilities are averaged under `--method`."""
        ranked = list(self.tuned)
        return {BLEND: ranked[:BLENDED], BEST: ranked[:1]}.get(method, [method])


def sizes(inputs: int) -> list[int]:
    """Coarse steps among many inputs, and single steps among the last few."""
    steps = [inputs]
    while steps[-1] > 1:
        steps.append(round(steps[-1] * _KEPT_EACH_STEP))
    return steps


def choose(sites: Sites, candidates: Sequence[Candidate], tune_by: str, seed: int) -> Choice:
    """Each inner fold tunes on the inputs that it selected itself, so the grid's scores are not flattered."""
    loss = LOSSES[tune_by]
    folds = [Fold.encode(sites.columns, sites.y, ~test, test) for test in sites.split(INNER_FOLDS, seed)]
    steps = sizes(len(sites.columns))
    forest = partial(random_forest, seed=seed, leaf=1, trees=RANKING_TREES)
    paths = [list(eliminate(fold, steps, forest)) for fold in folds]
    loss_by_size = {}
    for step, size in enumerate(steps):
        predictions = np.empty(len(sites.y))
        for fold, path in zip(folds, paths, strict=True):
            predictions[fold.test] = path[step][1]
        loss_by_size[size] = loss(sites.y, predictions)
    step = steps.index(min(reversed(steps), key=loss_by_size.__getitem__))

    narrowed = [fold.keeping(path[step][0]) for fold, path in zip(folds, paths, strict=True)]
    losses = np.array([loss(sites.y, each) for each in out_of_fold(candidates, narrowed, seed)])
    best = best_of_each_method(candidates, losses)
    everything = np.ones(len(sites.y), bool)
    whole = Fold.encode(sites.columns, sites.y, everything, everything)
    inputs, _ = list(eliminate(whole, steps[: step + 1], forest))[-1]
    return Choice(
        inputs,
        loss_by_size,
        {method: candidates[index] for method, index in best.items()},
        {method: float(losses[index]) for method, index in best.items()},
    )


def eliminate(
    fold: Fold, steps: Sequence[int], grow: Callable[[Matrix, Floats], Trees]
) -> Iterator[tuple[list[str], Floats]]:
    """At each size, the inputs by rank and the forest's predictions. A category's columns leave together."""
    ranked = list(dict.fromkeys(fold.sources))
    for size in steps:
        fold = fold.keeping(ranked[:size])
        forest = grow(fold.train_x, fold.train_y)
        importance = dict.fromkeys(fold.sources, 0.0)
        for source, gain in zip(fold.sources, forest.importances(), strict=True):
            importance[source] += gain
        ranked = sorted(importance, key=importance.__getitem__, reverse=True)
        yield ranked, forest.predict(fold.test_x)
