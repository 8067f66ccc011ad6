"""Tests whether the inputs tell anything about the labels.

A permutation test is exact for any statistic that treats the true and the shuffled labels alike. This one
comes from three untuned learners, since a whole search on thousands of shuffled rows takes many seconds.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from leafwatch_train.learning.learners import Candidate, random_forest
from leafwatch_train.learning.search import Fold, out_of_fold, run_all
from leafwatch_train.survey.scores import auc
from leafwatch_train.survey.selection import INNER_FOLDS, RANKING_TREES, Sites, eliminate

_LINEAR = Candidate("logistic-regression", {"c": 0.1})
# Coarse splits and leaves of a hundredth of the rows keep a forest quick on a large table.
_BINS = 32
_MOST_LEAVES = 100


@dataclass(frozen=True)
class PermutationTest:
    true_auc: float
    shuffled_aucs: list[float]

    @property
    def p_value(self) -> float:
        as_good = sum(each >= self.true_auc for each in self.shuffled_aucs)
        return (as_good + 1) / (len(self.shuffled_aucs) + 1)


def permutation_test(sites: Sites, count: int, seed: int, jobs: int, title: str) -> PermutationTest:
    shuffles = [shuffle(sites, np.random.default_rng([seed, index])) for index in range(count)]
    true, *shuffled = run_all([partial(_best_auc, each, seed) for each in (sites, *shuffles)], jobs, title)
    return PermutationTest(true, shuffled)


def shuffle(sites: Sites, random: np.random.Generator) -> Sites:
    """Each group takes the labels of one other, cut or repeated to its size.

    Neighbours are alike under the null hypothesis too. A group that took labels from several would be less
    alike than the true one, and chance would pass the test too often.
    """
    if sites.groups is None:
        return replace(sites, y=random.permutation(sites.y))
    groups = [sites.groups == group for group in np.unique(sites.groups)]
    y = np.empty_like(sites.y)
    for rows, giver in zip(groups, random.permutation(len(groups)), strict=True):
        y[rows] = np.resize(random.permutation(sites.y[groups[giver]]), rows.sum())
    return replace(sites, y=y)


def _best_auc(sites: Sites, seed: int) -> float:
    """The regression finds many small effects, and the forest on few inputs finds bends and interactions."""
    folds = [Fold.encode(sites.columns, sites.y, ~test, test) for test in sites.split(INNER_FOLDS, seed)]
    steps = [len(sites.columns), round(len(sites.columns) ** 0.5)]
    leaf = max(len(sites.y) // _MOST_LEAVES, 1)
    forest = partial(random_forest, seed=seed, leaf=leaf, trees=RANKING_TREES, bins=_BINS)
    by_forests = np.empty((len(steps), len(sites.y)))
    for fold in folds:
        by_forests[:, fold.test] = [predictions for _, predictions in eliminate(fold, steps, forest)]
    return max(auc(sites.y, each) or 0.5 for each in (*by_forests, *out_of_fold([_LINEAR], folds, seed)))
