"""The grid search of both jobs. Whatever is learned from data, scaling included, is learned inside a fold."""

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

import click
import numpy as np
import sklearn
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from leafwatch.inference.prediction.tensors import Columns, Floats, Mask
from leafwatch_train.learning.encoder import Encoder, Matrix
from leafwatch_train.learning.estimators import Estimator
from leafwatch_train.learning.graph import GraphBuilder
from leafwatch_train.learning.learners import Candidate

ResultT = TypeVar("ResultT")


def take(columns: Columns, rows: Mask) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


@dataclass(frozen=True)
class Fold:
    """Encoded once, and then shared by every candidate."""

    train_x: Matrix
    train_y: Floats
    test_x: Matrix
    test: Mask
    sources: list[str]

    @classmethod
    def encode(cls, columns: Columns, y: Floats, train: Mask, test: Mask) -> "Fold":
        encoder = Encoder(take(columns, train))
        x = encoder(columns)
        return cls(x[train], y[train], x[test], test, encoder.sources)

    def keeping(self, inputs: Sequence[str]) -> "Fold":
        kept = [index for index, source in enumerate(self.sources) if source in inputs]
        sources = [self.sources[index] for index in kept]
        return replace(self, train_x=self.train_x[:, kept], test_x=self.test_x[:, kept], sources=sources)


def out_of_fold(candidates: Sequence[Candidate], folds: Sequence[Fold], seed: int) -> Floats:
    """A row of predictions for each candidate; NaN for the table's rows that no fold tests."""
    predictions = np.full((len(candidates), len(folds[0].test)), np.nan)
    for fold in folds:
        for row, candidate in zip(predictions, candidates, strict=True):
            row[fold.test] = candidate.fit(fold.train_x, fold.train_y, seed).predict(fold.test_x)
    return predictions


def best_of_each_method(candidates: Sequence[Candidate], losses: Floats) -> dict[str, int]:
    """Each method's candidate of least loss, by its index. The best method comes first."""
    best: dict[str, int] = {}
    for index in np.argsort(losses, kind="stable").tolist():
        best.setdefault(candidates[index].method, index)
    return best


@dataclass(frozen=True)
class Trained:
    """The mean of one or more candidates, fitted to all the rows: what is exported."""

    encoder: Encoder
    estimators: list[Estimator]

    @classmethod
    def fit(cls, candidates: Sequence[Candidate], columns: Columns, y: Floats, seed: int) -> "Trained":
        encoder = Encoder(columns)
        with _lean():
            return cls(encoder, [each.fit(encoder(columns), y, seed) for each in candidates])

    def predict(self, columns: Columns) -> Floats:
        x = self.encoder(columns)
        return np.asarray(np.mean([each.predict(x) for each in self.estimators], axis=0))

    def add_to(self, graph: GraphBuilder, all_columns: Columns) -> str:
        x = self.encoder.add_to(graph, all_columns)
        total = graph.op("Sum", *(each.add_to(graph, x) for each in self.estimators))
        return graph.op("Div", total, len(self.estimators))


def run_all(tasks: Sequence[Callable[[], ResultT]], jobs: int, title: str) -> list[ResultT]:
    """Results in order, with a progress bar. They do not depend on `jobs`."""
    results = Parallel(jobs, return_as="generator")(delayed(_run)(task) for task in tasks)
    with click.progressbar(results, len(tasks), title, file=sys.stderr) as bar:
        return list(bar)


def _run(task: Callable[[], ResultT]) -> ResultT:
    with _lean():
        return task()


@contextmanager
def _lean() -> Iterator[None]:
    """On tables this small, threads and scikit-learn's checks cost more than the fitting."""
    with (
        threadpool_limits(1),
        sklearn.config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore", ConvergenceWarning)  # the network's step limit is its early stop
        yield
