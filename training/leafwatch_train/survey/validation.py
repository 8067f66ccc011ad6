"""The hold-out and repeated nested validation, which repeat the whole search, and the verdict."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from leafwatch.inference.prediction.tensors import Floats, Mask
from leafwatch_train.learning.learners import BEST, BLEND, candidates
from leafwatch_train.learning.search import Fold, out_of_fold, run_all
from leafwatch_train.survey.permutation import PermutationTest, permutation_test
from leafwatch_train.survey.scores import Scores, score
from leafwatch_train.survey.selection import Choice, Sites, choose

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Plan:
    method: str = BLEND
    tune_by: str = "brier"
    folds: int = 5
    repeats: int = 3
    permutations: int = 99
    seed: int = 0
    jobs: int = 1


@dataclass(frozen=True)
class Tested:
    """What a search chose without some rows, and what it then said about them, by each `--method`."""

    test: Mask
    choice: Choice
    probabilities: dict[str, Floats]


@dataclass(frozen=True)
class Validation:
    sites: Sites
    plan: Plan
    choice: Choice  # on all the rows
    hold_out: Tested
    repeats: list[list[Tested]]
    permutation: PermutationTest | None

    @cached_property
    def nested_scores(self) -> dict[str, Scores]:
        return {
            method: score(self.sites.y, pooled(self.repeats, method), self.sites.groups)
            for method in self.hold_out.probabilities
        }

    @cached_property
    def hold_out_scores(self) -> dict[str, Scores]:
        held = self.sites[self.hold_out.test]
        return {
            method: score(held.y, probabilities[None, self.hold_out.test], held.groups)
            for method, probabilities in self.hold_out.probabilities.items()
        }

    @property
    def p_value(self) -> float | None:
        return self.permutation.p_value if self.permutation else None

    @property
    def beats_baseline(self) -> bool:
        lowest_auc = self.nested_scores[self.plan.method]["auc_interval"][0]
        return bool(lowest_auc > 0.5 and (self.p_value is None or self.p_value <= SIGNIFICANCE))

    def selection_rate(self, name: str) -> float:
        return float(np.mean([name in fold.choice.inputs for repeat in self.repeats for fold in repeat]))


def validate(sites: Sites, plan: Plan, title: str) -> Validation:
    everything = np.ones(len(sites.y), bool)
    [choice] = run_all([partial(_choose, sites, plan, everything)], 1, f"{title}: search")
    [hold_out], *repeats = test_splits(
        sites, plan, [sites.split(4, plan.seed)[:1], *splits(sites, plan)], title
    )
    permutation = None
    if plan.permutations:
        permutation = permutation_test(
            sites, plan.permutations, plan.seed, plan.jobs, f"{title}: permutations"
        )
    return Validation(sites, plan, choice, hold_out, repeats, permutation)


def splits(sites: Sites, plan: Plan) -> list[list[Mask]]:
    """There is only one way to leave out each group in turn."""
    one_way = sites.groups is not None and plan.folds >= len(set(sites.groups))
    return [sites.split(plan.folds, plan.seed + repeat) for repeat in range(1 if one_way else plan.repeats)]


def test_splits(sites: Sites, plan: Plan, tests: list[list[Mask]], title: str) -> list[list[Tested]]:
    tasks = [partial(_test, sites, plan, test) for split in tests for test in split]
    results = iter(run_all(tasks, plan.jobs, f"{title}: validation"))
    return [[next(results) for _ in split] for split in tests]


def pooled(repeats: list[list[Tested]], method: str) -> Floats:
    """For each repeat, every row's probability from the fold that did not train on it."""
    return np.array(
        [np.nansum([fold.probabilities[method] for fold in repeat], axis=0) for repeat in repeats]
    )


def _choose(sites: Sites, plan: Plan, train: Mask) -> Choice:
    return choose(sites[train], candidates("survey"), plan.tune_by, plan.seed)


def _test(sites: Sites, plan: Plan, test: Mask) -> Tested:
    choice = _choose(sites, plan, ~test)
    fold = Fold.encode({name: sites.columns[name] for name in choice.inputs}, sites.y, ~test, test)
    by_method = dict(
        zip(choice.tuned, out_of_fold(list(choice.tuned.values()), [fold], plan.seed), strict=True)
    )
    probabilities = {
        method: np.mean([by_method[name] for name in choice.members(method)], axis=0)
        for method in (BLEND, BEST, *sorted(by_method))
    }
    return Tested(test, choice, probabilities)
