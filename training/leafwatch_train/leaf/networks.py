"""The small networks: only convolutions, additions and ReLU, which int8 runs fast on any CPU."""

from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeVar

import timm
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from leafwatch.base.errors import LeafwatchError
from leafwatch_train.leaf.hardware import keep_depthwise_in_float32
from leafwatch_train.leaf.methods import Recipe

MOBILENET = "mobilenetv4_conv_small.e2400_r224_in1k"
LEAF_WEIGHTS = Path(__file__).with_name("leaves.safetensors")
"""That network once it has learned many leaves; leaves.md says from whose photos."""
# By stage. Half the weights remain, which fit a small processor's cache.
_SLIM_BLOCKS = {1: (0, 1, 2, 5), 2: (0, 4)}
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

    def maps(self, pictures: Tensor) -> list[Tensor]:
        """Each stage's."""
        return list(accumulate(self.stages, lambda maps, stage: stage(maps), initial=self.stem(pictures)))[1:]

    def classify(self, maps: Tensor) -> Tensor:
        # An average alone would dilute a single small lesion.
        logits: Tensor = self.head(self.dropout(_average(maps) + 0.25 * maps.amax(dim=(2, 3))))
        return logits

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """The logits; and the averages of the earlier stages, which still know a leaf's looks."""
        *earlier, last = self.maps(pictures)
        return self.classify(last), torch.cat([_average(maps) for maps in earlier], dim=1)


def _average(maps: Tensor) -> Tensor:
    return functional.adaptive_avg_pool2d(maps, 1).flatten(1)


def create(recipe: Recipe, answers: int) -> Student:
    if recipe.method == "tiny":
        return _tiny(answers, recipe.dropout)
    network = _mobilenet(answers, recipe.dropout, recipe.pretrained and recipe.start == "imagenet")
    if recipe.pretrained and recipe.start == "leaves":
        network.load_state_dict(network.head.state_dict(prefix="head.") | load_file(LEAF_WEIGHTS))
    if recipe.method == "slim":
        for stage, kept in _SLIM_BLOCKS.items():
            network.stages[stage] = nn.Sequential(*(network.stages[stage][block] for block in kept))  # type: ignore[index]
    return network


def save_as_start(network: Student, path: Path = LEAF_WEIGHTS) -> None:
    """Makes this the network that `--start leaves` begins with. Variances are too small for 16 bits."""
    weights = {
        name: (tensor if "running" in name else tensor.half()).cpu().contiguous()
        for name, tensor in network.state_dict().items()
        if not name.startswith("head.") and tensor.is_floating_point()
    }
    save_file(weights, path)


def _mobilenet(answers: int, dropout: float, from_imagenet: bool) -> Student:
    """MobileNetV4 without its wide head."""
    source: Any = download(MOBILENET, lambda: timm.create_model(MOBILENET, pretrained=from_imagenet))
    first, *stages = source.blocks
    _level_channels(stages[1], stages[2][0].dw_start.conv)
    stem = nn.Sequential(source.conv_stem, source.bn1, first)
    network = Student(stem, stages, source.num_features, answers, dropout)
    keep_depthwise_in_float32(network)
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


def _tiny(answers: int, dropout: float) -> Student:
    """Needs no download, and learns only plain symptoms."""
    stages = [_convolution(12, 16), _convolution(16, 24), _convolution(24, 32, stride=1)]
    return Student(_convolution(3, 12), stages, 32, answers, dropout)


def download(name: str, create: Callable[[], T]) -> T:
    try:
        return create()
    except Exception as error:  # the hub's client, urllib and torch each have their own
        raise LeafwatchError(
            f"The pretrained weights of {name} could not be fetched ({str(error).splitlines()[0]}). "
            "They are downloaded once: connect to the internet, or use the defaults, which need none"
        ) from None


def _convolution(inputs: int, outputs: int, stride: int = 2) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())
