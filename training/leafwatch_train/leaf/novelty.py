"""How unlike its training photos a picture is, measured inside the model's own graph."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from scipy.special import logsumexp
from sklearn.covariance import ledoit_wolf

from leafwatch_train.leaf.dataset import Answers, Floats
from leafwatch_train.leaf.splits import Indices


@dataclass(frozen=True)
class Novelty:
    """Two measures: the logarithm of the Mahalanobis distance to the nearest class and, where the model
    learned that answer, the log-odds of "none of these"."""

    whitening: Floats
    centres: Floats

    @classmethod
    def fit(cls, embeddings: Floats, targets: Indices) -> "Novelty":
        centres = np.stack([embeddings[targets == each].mean(axis=0) for each in range(targets.max() + 1)])
        residuals = (embeddings - centres[targets]).astype(np.float64)
        spread = residuals.std(axis=0)
        spread = np.maximum(spread, 1e-3 * np.median(spread) + 1e-6)
        variances, axes = np.linalg.eigh(ledoit_wolf(residuals / spread, assume_centered=True)[0])
        whitening = axes / np.sqrt(np.maximum(variances, 0.02)) / spread[:, None]
        return cls(whitening.astype(np.float32), (centres @ whitening).astype(np.float32))

    def measure(self, answers: Answers) -> Floats:
        logits, embeddings = answers
        classes = len(self.centres)
        whitened = embeddings @ self.whitening
        measures = [
            np.log(np.min([np.square(whitened - centre).mean(axis=1) for centre in self.centres], axis=0))
        ]
        if logits.shape[1] > classes:
            measures.append(logits[:, classes] - logsumexp(logits[:, :classes], axis=1))
        return np.stack(measures, axis=1)

    def attach(self, network: onnx.ModelProto, knows_others: bool) -> onnx.ModelProto:
        """A copy that gives `scores` and `novelty` in place of `logits` and `embedding`."""
        network = deepcopy(network)
        graph, classes = network.graph, len(self.centres)

        def add(operator: str, inputs: list[str], output: str, **attributes: object) -> None:
            graph.node.append(helper.make_node(operator, inputs, [output], **attributes))  # type: ignore[arg-type]

        constants = {"whitening": self.whitening, "centres": self.centres, "second_axis": np.array([1])}
        constants |= {"class_indices": np.arange(classes)}
        add("Gather", ["logits", "class_indices"], "scores", axis=1)
        add("MatMul", ["embedding", "whitening"], "whitened")
        add("Unsqueeze", ["whitened", "second_axis"], "whitened_row")
        add("Sub", ["whitened_row", "centres"], "offsets")
        add("Mul", ["offsets", "offsets"], "squares")
        add("ReduceMean", ["squares"], "distances", axes=[2], keepdims=0)
        add("ReduceMin", ["distances"], "nearest", axes=[1])
        add("Log", ["nearest"], "distance")
        if knows_others:
            constants["other_index"] = np.array([classes])
            add("Gather", ["logits", "other_index"], "other_logit", axis=1)
            add("ReduceLogSumExp", ["scores"], "class_logit", axes=[1])
            add("Sub", ["other_logit", "class_logit"], "other_odds")
        add("Concat", ["distance", "other_odds"][: 1 + knows_others], "novelty", axis=1)
        graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in constants.items())
        del graph.output[:]
        for name, width in (("scores", classes), ("novelty", 1 + knows_others)):
            graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, width]))
        return network
