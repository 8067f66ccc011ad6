"""Teaches the exported small network anew what is leaf, and how long. This takes only a minute.

Its body and its odds of a lesion stay as they are: a new head did worse on those.
"""

import numpy as np
import onnx
import torch
from onnx.compose import add_prefix, merge_models
from onnx.utils import Extractor
from torch import Tensor, nn

from leafwatch.vision.decode import Pixels
from leafwatch_train.export import runnable
from leafwatch_train.leaf.quantize import trace
from leafwatch_train.symptoms import fit
from leafwatch_train.symptoms.networks import USUAL_CELL

_FIRST_CELLS = "first_cells"
_WIDTH, _RATE, _EPOCHS = 64, 2e-3, 4


class _Head(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.cells, self.hidden = nn.Conv2d(width, 3, 1), nn.Conv2d(width, _WIDTH, 1)
        self.correction = nn.Conv2d(_WIDTH, 3, 1, bias=False)
        nn.init.zeros_(self.cells.weight)
        nn.init.zeros_(self.correction.weight)
        self.cells.bias = nn.Parameter(torch.tensor(USUAL_CELL))

    def forward(self, maps: Tensor) -> Tensor:
        cells: Tensor = self.cells(maps) + self.correction(self.hidden(maps).relu())
        return cells


class _Joined(nn.Module):
    def __init__(self, head: _Head) -> None:
        super().__init__()
        self.head = head

    def forward(self, maps: Tensor, first_cells: Tensor) -> Tensor:
        return torch.cat([first_cells[:, :1], self.head(maps)[:, 1:]], dim=1)


def body_of(graph: onnx.ModelProto) -> onnx.ModelProto:
    """The graph as it was first trained. It gives the last maps, and its own cells."""
    graph = onnx.shape_inference.infer_shapes(graph)
    maps = next(node.input[0] for node in graph.graph.node if node.name == "/cells/Conv")
    if not any(_FIRST_CELLS in node.output for node in graph.graph.node):
        next(node for node in graph.graph.node if "cells" in node.output).output[0] = _FIRST_CELLS
        graph.graph.output[0].name = _FIRST_CELLS
    return Extractor(graph).extract_model(["pixels"], [maps, _FIRST_CELLS])


def last_maps(body: onnx.ModelProto, pictures: Pixels) -> Tensor:
    """Every other four are seen edge to edge, as leaves have neighbours in a whole frame."""
    graph, maps = runnable(body), []

    def run(picture: Pixels) -> Tensor:
        return torch.from_numpy(next(iter(graph.run({"pixels": picture[None]}).values()))).half()

    for number, four in enumerate(np.split(pictures, len(pictures) // 4)):
        if number % 2:
            maps.append(fit.parted(run(np.vstack([np.hstack([*four[:2]]), np.hstack([*four[2:]])]))))
        else:
            maps += map(run, four)
    return torch.cat(maps)


def with_new_head(body: onnx.ModelProto, lessons: fit.Lessons) -> onnx.ModelProto:
    head = _Head(lessons.maps.shape[1])
    fit.fit_parts(head, {head: _RATE}, lessons, _EPOCHS)
    maps = lessons.maps[:1].float()
    traced = trace(_Joined(head), (maps, head(maps)), ["maps", "first"], any_size=True, outputs=["cells"])
    traced = add_prefix(traced, "head", rename_inputs=False, rename_outputs=False)
    traced.ir_version = body.ir_version
    return merge_models(body, traced, [(body.graph.output[0].name, "maps"), (_FIRST_CELLS, "first")])
