"""Puts scikit-learn and XGBoost behind the two methods that the search and the export need."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import xgboost
from sklearn.base import is_classifier

from leafwatch.inference.prediction.tensors import Floats
from leafwatch_train.export import ML_OPSET, OPSET
from leafwatch_train.learning.encoder import Matrix
from leafwatch_train.learning.graph import ML, GraphBuilder


class Estimator(Protocol):
    """Fitted, and answers one number a row: a value, or the probability of the positive class."""

    def predict(self, x: Matrix) -> Floats: ...

    def add_to(self, graph: GraphBuilder, x: str) -> str: ...


def flatten(graph: GraphBuilder, column: str) -> str:
    return graph.op("Reshape", graph.double(column), np.array([-1]))


class Sklearn:
    """Any regressor, or classifier with probabilities, that skl2onnx converts."""

    def __init__(self, estimator: Any, x: Matrix, y: Floats) -> None:
        self._classifies = is_classifier(estimator)
        self._estimator = estimator.fit(x.astype(float), y.astype(int) if self._classifies else y)
        self._width = x.shape[1]

    def predict(self, x: Matrix) -> Floats:
        if self._classifies:
            return np.asarray(self._estimator.predict_proba(x.astype(float))[:, 1], float)
        return np.asarray(self._estimator.predict(x.astype(float)), float)

    def add_to(self, graph: GraphBuilder, x: str) -> str:
        from skl2onnx import to_onnx  # slow to import, and the search's workers never need it

        network = to_onnx(
            self._estimator,
            np.zeros((1, self._width), np.float32),
            options={"zipmap": False} if self._classifies else None,
            target_opset={"": OPSET, ML: ML_OPSET},
        )
        answer = graph.include(network, x)
        return flatten(graph, graph.pick(answer, 1) if self._classifies else answer)


class Trees:
    """XGBoost grows a small forest several times faster than scikit-learn, and a run needs thousands."""

    def __init__(self, x: Matrix, y: Floats, rounds: int, logistic: bool, **settings: float) -> None:
        data = xgboost.DMatrix(x, y, nthread=1)
        self._logistic = logistic
        objective = "binary:logistic" if logistic else "reg:squarederror"
        self._booster = xgboost.Booster({"objective": objective, "nthread": 1, **settings}, [data])
        for index in range(rounds):
            self._booster.update(data, index)
        self._width = x.shape[1]

    def predict(self, x: Matrix) -> Floats:
        return np.asarray(self._booster.inplace_predict(x), float).clip(0, 1)

    def importances(self) -> Floats:
        """In a forest of squared-error trees on a 0 or 1 target, this is the Gini importance."""
        gains = self._booster.get_score(importance_type="total_gain")
        return np.array([gains.get(f"f{index}", 0.0) for index in range(self._width)], float)

    def add_to(self, graph: GraphBuilder, x: str) -> str:
        from onnxmltools import convert_xgboost  # as slow as skl2onnx
        from onnxmltools.convert.common.data_types import FloatTensorType

        network = convert_xgboost(self._booster, initial_types=[("x", FloatTensorType([None, self._width]))])
        answer = graph.include(network, x)
        probability = flatten(graph, graph.pick(answer, 1) if self._logistic else answer)
        return graph.op("Clip", probability, 0.0, 1.0)


class Standardised:
    """Fits a regressor to the target at unit variance, so that one grid suits every severity scale."""

    def __init__(self, fit: Callable[[Floats], Estimator], y: Floats) -> None:
        self._mean, self._spread = float(y.mean()), float(y.std()) or 1.0
        self._inner = fit((y - self._mean) / self._spread)

    def predict(self, x: Matrix) -> Floats:
        return self._inner.predict(x) * self._spread + self._mean

    def add_to(self, graph: GraphBuilder, x: str) -> str:
        return graph.op("Add", graph.op("Mul", self._inner.add_to(graph, x), self._spread), self._mean)
