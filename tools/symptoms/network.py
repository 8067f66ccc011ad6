"""The network, which answers for each cell of 32 pixels in a picture of any size; and what it is taught."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from leafwatch_train.leaf.networks import Student
from leafwatch_train.leaf.quantize import normalise
from symptoms.pictures import UNKNOWN, Example

_USUAL_LENGTH = 128
_SMOOTHING = 0.02


class CellNetwork(nn.Module):
    """Naming crops and diseases is a side task, which makes its body a good start for models that do so."""

    def __init__(self, body: Student, crops: int) -> None:
        super().__init__()
        self.body = body
        self.cells = nn.Conv2d(body.head.in_features, 3, 1)
        nn.init.zeros_(self.cells.weight)
        self.cells.bias = nn.Parameter(torch.tensor([-1, 0, math.log2(_USUAL_LENGTH)]))
        with torch.no_grad():
            embedding = body.eval()(torch.zeros(1, 3, 64, 64))[1].shape[1]
        self.crops = nn.Sequential(nn.BatchNorm1d(embedding), nn.Linear(embedding, crops))

    def forward(self, inputs: Tensor) -> Tensor:
        """Three planes: the log-odds of a lesion, those of a leaf, and log2 of the leaf's length."""
        cells: Tensor = self.cells(self.body.maps(inputs)[-1])
        return cells

    def loss(self, batch: Example, in_fours: bool) -> Tensor:
        """`in_fours` joins pictures edge to edge, as leaves have neighbours in a whole frame."""
        device = self.cells.weight.device
        pictures, leaf, length, lesion, diseased, label, crop = (
            torch.as_tensor(each).to(device) for each in batch
        )
        inputs = normalise(pictures)
        if in_fours:
            *earlier, last = map(_parted, self.body.maps(_joined(inputs)))
        else:
            *earlier, last = self.body.maps(inputs)
        lesion_odds, leaf_odds, log_length = self.cells(functional.dropout2d(last, 0.1)).unbind(1)
        whole = lesion_odds.flatten(1).logsumexp(1) - math.log(lesion_odds[0].numel())
        sized = length > 8
        embedding = torch.cat([maps.mean(dim=(2, 3)) for maps in earlier], dim=1)
        return (
            _binary(whole, diseased)
            + 0.5 * _binary(lesion_odds, lesion, smoothing=0.002)
            + 0.4 * _binary(leaf_odds, leaf)
            + 0.3 * functional.smooth_l1_loss(log_length[sized], length[sized].log2(), beta=0.4)
            + 0.15 * _named(self.body.classify(last), label)
            + 0.1 * _named(self.crops(embedding), crop)
        )


def _binary(odds: Tensor, truth: Tensor, smoothing: float = _SMOOTHING) -> Tensor:
    known = truth != UNKNOWN
    return functional.binary_cross_entropy_with_logits(
        odds[known], truth[known] * (1 - 2 * smoothing) + smoothing
    )


def _named(logits: Tensor, truth: Tensor) -> Tensor:
    total = functional.cross_entropy(
        logits, truth, ignore_index=UNKNOWN, label_smoothing=0.05, reduction="sum"
    )
    return total / (truth != UNKNOWN).sum().clamp_min(1)


def _joined(inputs: Tensor) -> Tensor:
    rows = [torch.cat(half.chunk(2), dim=3) for half in inputs.chunk(2)]
    return torch.cat(rows, dim=2).contiguous(memory_format=torch.channels_last)


def _parted(maps: Tensor) -> Tensor:
    return torch.cat([part for row in maps.chunk(2, dim=2) for part in row.chunk(2, dim=3)])
