"""The estimators that learn: the paper's network on this hour, and ours on the past hours too."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import onnx
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType
from sklearn.base import ClassifierMixin
from sklearn.ensemble import VotingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from leafwatch.inference.wetness.inputs import THIS_HOUR, WITH_HISTORY
from leafwatch.inference.wetness.model import GRAPH_INPUT, GRAPH_OUTPUT
from leafwatch_train.export import ML_OPSET, OPSET
from leafwatch_train.wetness.data import Examples
from leafwatch_train.wetness.rules import Margins

PUBLISHED_INPUTS = ("air_temp_c", "rh_pct", "rain_mm", "solar_wm2", "wind_ms")
RANKED_INPUTS = 4
# Each network sees about this many hours, however long the record: that bounds both time and overfitting.
_HOURS_SEEN = 180_000


@dataclass(frozen=True)
class Learned:
    inputs: list[str]
    pipeline: Pipeline

    @property
    def settings(self) -> dict[str, float]:
        return {}

    def margins(self, examples: Examples) -> Margins:
        return np.asarray(self.pipeline.predict_proba(examples.matrix(self.inputs))[:, 1] - 0.5)

    def to_onnx(self) -> onnx.ModelProto:
        network: onnx.ModelProto = to_onnx(
            self.pipeline,
            initial_types=[(GRAPH_INPUT, FloatTensorType([None, len(self.inputs)]))],
            options={"zipmap": False},
            target_opset={"": OPSET, "ai.onnx.ml": ML_OPSET},
        )
        network.graph.node.extend(
            onnx.parser.parse_node(line)
            for line in (
                "wet_class = Constant <value = int64 {1}> ()",
                "half = Constant <value = float {0.5}> ()",
                "wet_probability = Gather <axis = 1> (probabilities, wet_class)",
                f"{GRAPH_OUTPUT} = Sub(wet_probability, half)",
            )
        )
        del network.graph.output[:]
        network.graph.output.append(
            onnx.helper.make_tensor_value_info(GRAPH_OUTPUT, onnx.TensorProto.FLOAT, [None])
        )
        return network


def rank_inputs(examples: Examples, seed: int) -> dict[str, float]:
    """This hour's inputs, by their share of a Gini tree's gain, the most telling first."""
    names = [name for name in THIS_HOUR if name in examples.inputs]
    tree = DecisionTreeClassifier(max_depth=6, min_samples_leaf=20, random_state=seed)
    shares = tree.fit(examples.matrix(names), examples.wet).feature_importances_.tolist()
    return dict(sorted(zip(names, shares, strict=True), key=lambda pair: -pair[1]))


def paper_network(examples: Examples, names: Sequence[str], seed: int) -> Learned:
    """The paper gives no size; ten hidden units is the default of the toolbox that it used."""
    return _fit(examples, names, _network(examples, (10,), 0.01, seed, "tanh"))


def history_networks(examples: Examples, seed: int) -> Learned:
    """Averaging small networks with a linear model evens out the luck of each."""
    examples = examples.with_drift()  # next season's humidity sensor will not read as this one did
    shapes = [((24,), 1.0), ((24,), 0.3), ((32, 16), 0.5)] * 2
    members = [
        _network(examples, *shape, (seed + 1000 * index) % 2**32) for index, shape in enumerate(shapes)
    ]
    members.append(LogisticRegression(C=0.1, max_iter=300))
    named = [(f"member{index}", member) for index, member in enumerate(members)]
    return _fit(examples, list(WITH_HISTORY), VotingClassifier(named, voting="soft", flatten_transform=False))


def _network(
    examples: Examples, layers: tuple[int, ...], decay: float, seed: int, activation: str = "relu"
) -> ClassifierMixin:
    epochs = int(np.clip(_HOURS_SEEN / len(examples), 3, 100))
    return MLPClassifier(
        layers, activation, alpha=decay, max_iter=epochs, learning_rate_init=0.005, random_state=seed
    )


def _fit(examples: Examples, names: Sequence[str], classifier: ClassifierMixin) -> Learned:
    inputs = [name for name in names if name in examples.inputs]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early is the intent
        pipeline = make_pipeline(StandardScaler(), classifier).fit(
            examples.matrix(inputs), examples.wet.astype(int)
        )
    return Learned(inputs, pipeline)
