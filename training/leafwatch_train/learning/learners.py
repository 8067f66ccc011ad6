"""The ten learners and their grids. To add one, write one function here under `@learner`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal, TypeVar

from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier

from leafwatch.base.errors import InputError, suggest
from leafwatch.inference.prediction.tensors import Floats
from leafwatch_train.learning.encoder import Matrix
from leafwatch_train.learning.estimators import Estimator, Sklearn, Standardised, Trees
from leafwatch_train.learning.kernels import GeneralRegression, Neighbours, SupportVectors

Job = Literal["severity", "survey"]
FitT = TypeVar("FitT", bound=Callable[..., Estimator])

BEST = "best"  # the learner that tuning scores best
BLEND = "blend"  # the mean of the best few, which is steadier where they are close
_AUTOMATIC = {"severity": [BEST], "survey": [BLEND, BEST]}


@dataclass(frozen=True)
class Learner:
    name: str
    job: Job
    grid: dict[str, Sequence[float]]
    fit: Callable[..., Estimator]


@dataclass(frozen=True)
class Candidate:
    """A learner at one point of its grid."""

    method: str
    settings: dict[str, float]

    def fit(self, x: Matrix, y: Floats, seed: int) -> Estimator:
        chosen = LEARNERS[self.method]
        if chosen.job == "severity":
            return Standardised(lambda scaled: chosen.fit(x, scaled, seed, **self.settings), y)
        if y.min() == y.max():  # a fold of whole groups can hold one class, which most classifiers refuse
            return Neighbours(x, y, k=1)
        return chosen.fit(x, y, seed, **self.settings)

    def __str__(self) -> str:
        return ", ".join([self.method, *(f"{key} {value:g}" for key, value in self.settings.items())])


LEARNERS: dict[str, Learner] = {}


def learner(job: Job, **grid: Sequence[float]) -> Callable[[FitT], FitT]:
    """The function's name, with hyphens, is the learner's name for `--method`."""

    def register(fit: FitT) -> FitT:
        name = fit.__name__.replace("_", "-")
        LEARNERS[name] = Learner(name, job, grid, fit)
        return fit

    return register


def methods(job: Job) -> list[str]:
    return [name for name, each in LEARNERS.items() if each.job == job]


def candidates(job: Job, method: str = BEST) -> list[Candidate]:
    if method not in (known := [*_AUTOMATIC[job], *methods(job)]):
        raise InputError(f'--method: a {job} model cannot use "{method}"; {suggest(method, known)}')
    chosen = [LEARNERS[name] for name in methods(job) if method in (name, *_AUTOMATIC[job])]
    return [
        Candidate(each.name, dict(zip(each.grid, values, strict=True)))
        for each in chosen
        for values in product(*each.grid.values())
    ]


@learner("severity")
def regression(x: Matrix, y: Floats, seed: int) -> Estimator:
    return Sklearn(LinearRegression(), x, y)


@learner("severity", decay=(0.3, 5))
def bpnn(x: Matrix, y: Floats, seed: int, decay: float) -> Estimator:
    network = MLPRegressor(
        hidden_layer_sizes=(6,),
        activation="tanh",
        solver="lbfgs",
        alpha=decay,
        max_iter=60,
        random_state=seed,
    )
    return Sklearn(network, x, y)


@learner("severity", sigma=(0.1, 0.2, 0.35, 0.6))
def grnn(x: Matrix, y: Floats, seed: int, sigma: float) -> Estimator:
    return GeneralRegression(x, y, sigma)


@learner("severity", c=(0.5, 4), gamma=(0.2, 1))
def svr(x: Matrix, y: Floats, seed: int, c: float, gamma: float) -> Estimator:
    return SupportVectors(SVR, x, y, c, gamma)


@learner("survey", c=(0.1, 1, 10))
def logistic_regression(x: Matrix, y: Floats, seed: int, c: float) -> Estimator:
    # liblinear penalises the intercept too, unless it is scaled up.
    return Sklearn(LogisticRegression(C=c, solver="liblinear", intercept_scaling=10, random_state=seed), x, y)


@learner("survey", depth=(2, 4))
def decision_tree(x: Matrix, y: Floats, seed: int, depth: int) -> Estimator:
    tree = DecisionTreeClassifier(criterion="entropy", max_depth=depth, min_samples_leaf=3, random_state=seed)
    return Sklearn(tree, x, y)


@learner("survey", leaf=(1, 3))
def random_forest(x: Matrix, y: Floats, seed: int, leaf: int, trees: int = 100, bins: int = 256) -> Trees:
    """One round of unshrunk trees, each on 63 % of the rows: as many as a bootstrap draws."""
    columns = x.shape[1]
    settings: dict[str, Any] = {
        "num_parallel_tree": trees,
        "subsample": 0.63,
        "colsample_bynode": min(1, (round(columns**0.5) + 0.5) / columns),  # XGBoost rounds down
        "min_child_weight": leaf,
        "max_depth": 8,
        "max_bin": bins,
    }
    return Trees(x, y, 1, False, eta=1, reg_lambda=0, base_score=float(y.mean()), seed=seed, **settings)


@learner("survey", depth=(1, 3))
def gradient_boosting(x: Matrix, y: Floats, seed: int, depth: int) -> Estimator:
    return Trees(x, y, 50, True, eta=0.15, max_depth=depth, base_score=float(y.mean()), seed=seed)


@learner("survey", k=(3, 7, 15))
def knn(x: Matrix, y: Floats, seed: int, k: int) -> Estimator:
    return Neighbours(x, y, k)


@learner("survey", c=(1, 10), gamma=(0.2, 1))
def svm(x: Matrix, y: Floats, seed: int, c: float, gamma: float) -> Estimator:
    return SupportVectors(SVC, x, y, c, gamma)
