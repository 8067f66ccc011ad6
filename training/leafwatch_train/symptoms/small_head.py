"""Gives the exported small network a new head. Its body stays as it is, so this takes only a minute."""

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


def body_of(graph: onnx.ModelProto) -> onnx.ModelProto:
    """All before the head. It gives the last maps."""
    maps = next(node.input[0] for node in graph.graph.node if node.name.endswith("/cells/Conv"))
    return Extractor(onnx.shape_inference.infer_shapes(graph)).extract_model(["pixels"], [maps])


def last_maps(body: onnx.ModelProto, pictures: Pixels) -> Tensor:
    """Every other four are seen edge to edge, as leaves have neighbours in a whole frame."""
    graph, maps = runnable(body), []

    def run(picture: Pixels) -> Tensor:
        return torch.from_numpy(next(iter(graph.run({"pixels": picture[None]}).values()))).half()

    for number, four in enumerate(np.split(pictures, len(pictures) // 4)):
        if number % 2:
            maps.append(fit.parted(run(np.vstack([np.hstack(four[:2]), np.hstack(four[2:])]))))
        else:
            maps += map(run, four)
    return torch.cat(maps)


def with_new_head(body: onnx.ModelProto, lessons: fit.Lessons) -> onnx.ModelProto:
    head = _Head(lessons.maps.shape[1])
    fit.fit_parts(head, {head: _RATE}, lessons, _EPOCHS)
    traced = trace(head, lessons.maps[:1].float(), "maps", any_size=True, outputs=["cells"])
    traced = add_prefix(traced, "head", rename_inputs=False, rename_outputs=False)
    traced.ir_version = body.ir_version
    return merge_models(body, traced, [(body.graph.output[0].name, "maps")])
