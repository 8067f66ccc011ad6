"""The small networks: only convolutions, additions and ReLU, which int8 runs fast on any CPU."""

from collections.abc import Callable
from typing import Any, TypeVar

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from leafwatch.errors import LeafwatchError

MOBILENET = "mobilenetv4_conv_small.e2400_r224_in1k"
# One centre and spread for all three colours, so that a photo's bytes are already the quantized input.
PIXEL_CENTRE, PIXEL_SPREAD = 114, 58.0

T = TypeVar("T")


class Student(nn.Module):
    def __init__(
        self, stem: nn.Module, stages: list[nn.Module], width: int, answers: int, dropout: float
    ) -> None:
        super().__init__()
        self.stem, self.stages = stem, nn.ModuleList(stages)
        self.dropout, self.head = nn.Dropout(dropout), nn.Linear(width, answers)
        nn.init.zeros_(self.head.weight)

    def features(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """What the head takes; and the averages of the earlier stages, which still know a leaf's looks."""
        maps, averages = self.stem(pictures), []
        for stage in self.stages:
            maps = stage(maps)
            averages.append(functional.adaptive_avg_pool2d(maps, 1).flatten(1))
        # An average alone would dilute a single small lesion.
        peaks = functional.max_pool2d(maps, [int(side) for side in maps.shape[2:]]).flatten(1)
        return averages.pop() + 0.25 * peaks, torch.cat(averages, dim=1)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        summary, embedding = self.features(pictures)
        return self.head(self.dropout(summary)), embedding


def mobilenet(answers: int, dropout: float, pretrained: bool) -> Student:
    """MobileNetV4 without its wide head."""
    source: Any = download(MOBILENET, lambda: timm.create_model(MOBILENET, pretrained=pretrained))
    first, *stages = source.blocks
    _level_channels(stages[1], stages[2][0].dw_start.conv)
    stem = nn.Sequential(source.conv_stem, source.bn1, first)
    stem.requires_grad_(
        not pretrained
    )  # it finds edges, as well as it ever will, and is the dearest to train
    network = Student(stem, stages, source.num_features, answers, dropout)
    for module in network.modules():
        if isinstance(module, nn.Conv2d) and module.groups > 1:
            module.__class__ = _Float32Convolution
    return network


def _level_channels(stage: Any, reader: nn.Conv2d) -> None:
    """This stage ends with channels 15 times larger than others, and one int8 step must serve them all.

    Each is scaled to a like size, and the depthwise convolution that reads them scales it back.
    """
    norms = [block.pw_proj.bn for block in stage]
    with torch.no_grad():
        sizes = torch.stack([norm.weight for norm in norms]).norm(dim=0)
        sizes += torch.stack([norm.bias for norm in norms]).sum(dim=0).abs() / 3
        sizes = (sizes / sizes.quantile(0.25)).clamp_min(1)
        norms[-1].weight /= sizes
        norms[-1].bias /= sizes
        reader.weight *= sizes.view(-1, 1, 1, 1)
    stage[-1] = _ScaledSkip(stage[-1], 1 / sizes)


class _ScaledSkip(nn.Module):
    def __init__(self, block: Any, scales: Tensor) -> None:
        super().__init__()
        block.has_skip = False
        self.block = block
        self.skip = nn.Conv2d(len(scales), len(scales), 1, groups=len(scales), bias=False)
        self.skip.weight = nn.Parameter(scales.view(-1, 1, 1, 1), requires_grad=False)

    def forward(self, maps: Tensor) -> Tensor:
        total: Tensor = self.block(maps) + self.skip(maps)
        return total


def tiny(answers: int, dropout: float) -> Student:
    """Needs no download, and learns only plain symptoms."""
    stages = [_convolution(12, 16), _convolution(16, 24), _convolution(24, 32, stride=1)]
    return Student(_convolution(3, 12), stages, 32, answers, dropout)


def download(name: str, create: Callable[[], T]) -> T:
    try:
        return create()
    except Exception as error:  # the hub's client, urllib and torch each have their own
        raise LeafwatchError(
            f"The pretrained weights of {name} could not be fetched ({str(error).splitlines()[0]}). "
            "They are downloaded once: connect to the internet, or use --method stack, which needs none"
        ) from None


def _convolution(inputs: int, outputs: int, stride: int = 2) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class _Float32Convolution(nn.Conv2d):
    """On a CPU, the gradient of a depthwise convolution is ten times slower in bfloat16."""

    def forward(self, maps: Tensor) -> Tensor:
        if not torch.is_autocast_enabled("cpu"):  # an exported cast would block the runtime's fusions
            return super().forward(maps)
        with torch.autocast("cpu", enabled=False):
            return super().forward(maps.float()).to(maps.dtype)
