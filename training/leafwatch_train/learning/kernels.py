"""Learners that weigh stored rows by their distance. Their graphs are written here, in double precision.

No converter knows the GRNN, and those for neighbours break ties differently from their source.
"""

import numpy as np
from scipy.special import expit, softmax
from sklearn.svm import SVC, SVR

from leafwatch.inference.prediction.tensors import Floats
from leafwatch_train.learning.encoder import Matrix
from leafwatch_train.learning.graph import GraphBuilder

_TIED_WITHIN = 1e-7


class _StoredRows:
    def __init__(self, rows: Matrix | Floats) -> None:
        self._rows = rows.astype(float)

    def _distances(self, x: Matrix) -> Floats:
        """Squared, and divided by the number of columns, so that one grid suits any number of them."""
        distances: Floats = x @ (-2 * self._rows.T)
        distances += np.square(x, dtype=float).sum(axis=1, keepdims=True)
        distances += np.square(self._rows).sum(axis=1)
        distances /= self._rows.shape[1]
        return distances

    def _add_distances(self, graph: GraphBuilder, x: str) -> str:
        x = graph.double(x)
        lengths = graph.op("Add", graph.op("ReduceSumSquare", x, axes=[1]), (self._rows**2).sum(axis=1))
        squared = graph.op("Add", lengths, graph.op("MatMul", x, -2 * self._rows.T))
        return graph.op("Div", squared, float(self._rows.shape[1]))


class GeneralRegression(_StoredRows):
    """Specht's GRNN: the mean of the training targets, weighted by a Gaussian of their distance."""

    def __init__(self, x: Matrix, y: Floats, sigma: float) -> None:
        super().__init__(x)
        self._y, self._factor = y, -0.5 / sigma**2

    def predict(self, x: Matrix) -> Floats:
        return np.asarray(softmax(self._distances(x) * self._factor, axis=1) @ self._y)

    def add_to(self, graph: GraphBuilder, x: str) -> str:
        weights = graph.op("Softmax", graph.op("Mul", self._add_distances(graph, x), self._factor), axis=1)
        return graph.op("MatMul", weights, self._y)


class Neighbours(_StoredRows):
    """Every row as near as the k-th votes, so that the order of the table does not matter."""

    def __init__(self, x: Matrix, y: Floats, k: int) -> None:
        super().__init__(x)
        self._y, self._k = y, min(k, len(y))

    def predict(self, x: Matrix) -> Floats:
        distances = self._distances(x)
        reach = np.partition(distances, self._k - 1, axis=1)[:, [self._k - 1]]
        votes = distances <= reach + _TIED_WITHIN
        return np.asarray(votes @ self._y / votes.sum(axis=1))

    def add_to(self, graph: GraphBuilder, x: str) -> str:
        distances = self._add_distances(graph, x)
        nearest = graph.op("TopK", distances, np.array([self._k]), outputs=2, largest=0)
        reach = graph.op("Add", graph.pick(nearest, [self._k - 1]), _TIED_WITHIN)
        votes = graph.double(graph.op("LessOrEqual", distances, reach))
        voters = graph.op("ReduceSum", votes, np.array([1]), keepdims=0)
        return graph.op("Div", graph.op("MatMul", votes, self._y), voters)


class SupportVectors(_StoredRows):
    """A classifier's probability is a fixed sigmoid of its decision value: 0.88 on the margin."""

    _STEEPNESS = 2.0

    def __init__(self, kind: type[SVC] | type[SVR], x: Matrix, y: Floats, c: float, gamma: float) -> None:
        machine = kind(C=c, gamma=gamma / x.shape[1]).fit(x, y)
        # A flat target leaves no support vector, and a graph needs one.
        super().__init__(np.vstack([machine.support_vectors_, x[:1]]))
        self._weights = np.append(machine.dual_coef_[0], 0)
        self._bias, self._gamma, self._classifies = float(machine.intercept_[0]), gamma, kind is SVC

    def predict(self, x: Matrix) -> Floats:
        """A product of matrices is about ten times as fast as libsvm's own loop over the rows."""
        decision = np.exp(-self._gamma * self._distances(x)) @ self._weights + self._bias
        return np.asarray(expit(decision * self._STEEPNESS) if self._classifies else decision)

    def add_to(self, graph: GraphBuilder, x: str) -> str:
        kernel = graph.op("Exp", graph.op("Mul", self._add_distances(graph, x), -self._gamma))
        decision = graph.op("Add", graph.op("MatMul", kernel, self._weights), self._bias)
        if self._classifies:
            return graph.op("Sigmoid", graph.op("Mul", decision, self._STEEPNESS))
        return decision
