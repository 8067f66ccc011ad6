"""From the trained networks to int8 graphs that take a picture's bytes."""

import logging
import tempfile
from pathlib import Path

import onnx
import torch
from onnxruntime import quantization

from leafwatch.vision.decode import Pixels
from leafwatch_train.export import check_agreement
from leafwatch_train.leaf.quantize import normalise, quantize, taking_pixels, trace
from leafwatch_train.symptoms.networks import Large, Small


def small_graph(network: Small, calibration: Pixels) -> onnx.ModelProto:
    return taking_pixels(quantize(_traced(network, calibration[:1], ["cells"]), list(calibration)))


def large_graph(network: Large, example: Pixels) -> onnx.ModelProto:
    """A transformer's activations vary too much for fixed steps, so the runtime measures them as it goes."""
    graph = _traced(network, example[:1], ["cells", "features"])
    logging.disable(logging.WARNING)  # it recommends a preprocessing that the export has done
    try:
        with tempfile.TemporaryDirectory() as folder:
            target = Path(folder, "int8.onnx")
            quantization.quantize_dynamic(graph, target, ["MatMul"], per_channel=True, reduce_range=True)
            return taking_pixels(onnx.load(target))
    finally:
        logging.disable(logging.NOTSET)


def _traced(network: Small | Large, pictures: Pixels, outputs: list[str]) -> onnx.ModelProto:
    inputs = normalise(torch.from_numpy(pictures))
    traced = trace(network, inputs, any_size=True, outputs=outputs)
    with torch.no_grad():
        answer = network(inputs)
    cells = answer if isinstance(answer, torch.Tensor) else answer[0]
    check_agreement(taking_pixels(traced), {"pixels": pictures}, {"cells": cells.numpy()}, 1e-2)
    return traced
