"""From a torch network to a static int8 graph that takes a photo's bytes as they are."""

import io
import logging
import tempfile
import warnings
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import quantization
from torch import Tensor, nn
from torch.nn.utils import parametrize

from leafwatch.inference.manifest import Tensors
from leafwatch.vision.decode import Pixels
from leafwatch_train.export import OPSET, runnable
from leafwatch_train.leaf.networks import PIXEL_CENTRE, PIXEL_SPREAD

# Without VNNI, x86 adds pairs of byte products in 16 bits, which full 8-bit weights can overflow.
WEIGHT_LIMIT = 64
_WITHIN_RANGE = 0.97
_INPUT = "normalised"


def normalise(pictures: Tensor) -> Tensor:
    return (pictures.permute(0, 3, 1, 2).float() - PIXEL_CENTRE) / PIXEL_SPREAD


def trace(
    network: nn.Module,
    example: Tensor | tuple[Tensor, ...],
    input_name: str | list[str] = _INPUT,
    any_size: bool = False,
    outputs: Sequence[str] = ("logits", "embedding"),
) -> onnx.ModelProto:
    content = io.BytesIO()
    examples = example if isinstance(example, tuple) else (example,)
    names = [input_name] if isinstance(input_name, str) else input_name
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # tracing warns that sizes become constants, as is meant
        torch.onnx.export(
            network.cpu().eval(),
            tuple(each.cpu() for each in examples),
            content,  # type: ignore[arg-type]
            input_names=names,
            output_names=list(outputs),
            dynamic_axes={name: {2: "height", 3: "width"} for name in names} if any_size else None,
            opset_version=OPSET,
            dynamo=False,
        )
    return onnx.load_from_string(content.getvalue())


def quantize(network: onnx.ModelProto, pictures: Sequence[Pixels]) -> onnx.ModelProto:
    """uint8 activations and int8 weights by channel. The head stays in float, where it costs nothing."""

    inputs = [{_INPUT: normalise(torch.from_numpy(picture[None])).numpy()} for picture in pictures]
    pooling = {"GlobalAveragePool", "ReduceMax"}
    body = [node.name for node in network.graph.node if node.op_type in {"Conv", "Relu", *pooling}]
    body += [node.name for node in network.graph.node if node.op_type == "Add" and "stages" in node.name]
    pixel = {"scale": np.array(1 / PIXEL_SPREAD, np.float32), "zero_point": np.array(PIXEL_CENTRE, np.uint8)}
    logging.disable(logging.WARNING)  # it recommends a preprocessing that the export has done
    try:
        with tempfile.TemporaryDirectory() as folder:
            source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
            onnx.save(network, source)
            quantization.quantize_static(
                source,
                target,
                _Reader(inputs[:2]),
                per_channel=True,
                reduce_range=True,
                activation_type=quantization.QuantType.QUInt8,
                nodes_to_quantize=body,
                extra_options={"TensorQuantOverrides": _ranges(network, body, inputs) | {_INPUT: [pixel]}},
            )
            return onnx.load(target)
    finally:
        logging.disable(logging.NOTSET)


def _ranges(network: onnx.ModelProto, body: list[str], inputs: list[Tensors]) -> dict[str, list[Tensors]]:
    """What nearly every picture stays within. One freak's extremes would coarsen the steps for all."""
    probe = deepcopy(network)
    before_relu = {node.input[0] for node in probe.graph.node if node.op_type == "Relu"}
    names = [
        node.output[0] for node in probe.graph.node if node.name in body and node.output[0] not in before_relu
    ]
    probe.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in names)
    graph = runnable(probe)
    extremes = [[(-maps[name].min(), maps[name].max()) for name in names] for maps in map(graph.run, inputs)]
    reaches = np.quantile(extremes, _WITHIN_RANGE, axis=0).astype(np.float32)
    return {
        name: [{"rmin": np.array(min(-below, np.float32(0))), "rmax": np.array(above)}]
        for name, (below, above) in zip(names, reaches, strict=True)
    }


class _Reader(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, inputs: list[Tensors]) -> None:
        self._inputs = iter(inputs)

    def get_next(self) -> Tensors | None:
        return next(self._inputs, None)


def taking_pixels(network: onnx.ModelProto) -> onnx.ModelProto:
    """A copy whose input is the picture's own bytes."""
    network = deepcopy(network)
    graph = network.graph
    sides = graph.input[0].type.tensor_type.shape.dim
    batch, channels, height, width = (each.dim_param or each.dim_value for each in sides)
    graph.input[0].CopyFrom(
        helper.make_tensor_value_info("pixels", TensorProto.UINT8, [batch, height, width, channels])
    )
    first = next(node for node in graph.node if _INPUT in node.input)
    if first.op_type == "QuantizeLinear":
        first.CopyFrom(helper.make_node("Transpose", ["pixels"], first.output, perm=[0, 3, 1, 2]))
        return network
    graph.initializer.append(numpy_helper.from_array(np.array(1 / PIXEL_SPREAD, np.float32), "pixel_scale"))
    graph.initializer.append(numpy_helper.from_array(np.array(PIXEL_CENTRE, np.uint8), "pixel_centre"))
    graph.node.insert(
        0, helper.make_node("DequantizeLinear", ["planes", "pixel_scale", "pixel_centre"], [_INPUT])
    )
    graph.node.insert(0, helper.make_node("Transpose", ["pixels"], ["planes"], perm=[0, 3, 1, 2]))
    return network


def simulate_quantization(network: nn.Module) -> None:
    """From now on, training sees the weights as int8 will round them.

    Batch normalisation only scales whole channels, as quantization does, so it need not be folded first.
    """
    for module in list(network.modules()):
        if isinstance(module, nn.Conv2d):
            parametrize.register_parametrization(module, "weight", _Rounded())


def end_simulation(network: nn.Module) -> None:
    for module in list(network.modules()):
        if parametrize.is_parametrized(module):
            parametrize.remove_parametrizations(module, "weight")


class _Rounded(nn.Module):
    def forward(self, weight: Tensor) -> Tensor:
        step = weight.detach().abs().amax(dim=(1, 2, 3), keepdim=True).clamp_min(1e-12) / WEIGHT_LIMIT
        return weight + ((weight / step).round() * step - weight).detach()
