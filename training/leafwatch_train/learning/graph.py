"""Builds an ONNX graph one operation at a time."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, compose, helper, numpy_helper

from leafwatch.inference.manifest import Tensors
from leafwatch_train.export import ML_OPSET, OPSET

ML = "ai.onnx.ml"

# The name of a tensor in the graph, or a constant. A plain number is a double.
Operand = str | float | NDArray[Any]


class GraphBuilder:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def op(self, kind: str, *operands: Operand, outputs: int = 1, domain: str = "", **attributes: Any) -> str:
        """Adds an operation, and returns the name of its first output."""
        names = [f"{kind}{len(self._nodes)}_{index}" for index in range(outputs)]
        inputs = [each if isinstance(each, str) else self._constant(each) for each in operands]
        self._nodes.append(helper.make_node(kind, inputs, names, domain=domain, **attributes))
        return names[0]

    def double(self, tensor: str) -> str:
        return self.op("Cast", tensor, to=TensorProto.DOUBLE)

    def pick(self, matrix: str, columns: int | list[int]) -> str:
        return self.op("Gather", matrix, np.array(columns, np.int64), axis=1)

    def include(self, network: onnx.ModelProto, tensor: str) -> str:
        """Feeds `tensor` to a converter's network, and returns the name of its last output."""
        graph = compose.add_prefix_graph(network.graph, f"part{len(self._nodes)}_")
        self._nodes += [helper.make_node("Identity", [tensor], [graph.input[0].name]), *graph.node]
        self._constants += graph.initializer
        return str(graph.output[-1].name)

    def finish(self, example: Tensors, outputs: dict[str, str]) -> onnx.ModelProto:
        """The inputs are shaped like `example`; `outputs` gives a public name to each vector of doubles."""
        inputs = [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(array.dtype), ["rows", array.shape[1]]
            )
            for name, array in example.items()
        ]
        renames = [helper.make_node("Identity", [tensor], [name]) for name, tensor in outputs.items()]
        answers = [helper.make_tensor_value_info(name, TensorProto.DOUBLE, ["rows"]) for name in outputs]
        graph = helper.make_graph(self._nodes + renames, "table", inputs, answers, self._constants)
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(ML, ML_OPSET)]
        return helper.make_model(graph, opset_imports=opsets, producer_name="leafwatch")

    def _constant(self, value: float | NDArray[Any]) -> str:
        array = value if isinstance(value, np.ndarray) else np.array(value, float)
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name
