"""The two networks. Each answers for every cell of a picture of any size, in three planes: the log-odds of a
lesion, those of a leaf, and log2 of that leaf's length in pixels."""

import math
from typing import Any

import timm
import torch
from timm.layers.pos_embed import resample_abs_pos_embed
from torch import Tensor, nn
from torch.nn import functional

from leafwatch_train.leaf.networks import PIXEL_CENTRE, PIXEL_SPREAD, Student, download

DINOV2 = "vit_small_patch14_reg4_dinov2.lvd142m"
_GRID = 16  # patches along a picture of 224 pixels
_FROZEN_BLOCKS, _HEAD_WIDTH = 8, 96
USUAL_CELL = (-1, 0, math.log2(128))
_IMAGENET_MEAN, _IMAGENET_SPREAD = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)


class Small(nn.Module):
    """MobileNetV4, with cells of 32 pixels."""

    def __init__(self, body: Student) -> None:
        super().__init__()
        self.body, self.cells = body, nn.Conv2d(body.head.in_features, 3, 1)
        nn.init.zeros_(self.cells.weight)
        self.cells.bias = nn.Parameter(torch.tensor(USUAL_CELL))

    def forward(self, inputs: Tensor) -> Tensor:
        cells: Tensor = self.cells(self.body.maps(inputs)[-1])
        return cells


class Trunk(nn.Module):
    """The first blocks of DINOv2, which stay as they are. It gives a token for each patch of 14 pixels."""

    def __init__(self, source: Any) -> None:
        super().__init__()
        self.patches, self.blocks = source.patch_embed.proj, source.blocks[:_FROZEN_BLOCKS]
        self.prefix = nn.Parameter(torch.cat([source.cls_token, source.reg_token], dim=1).detach())
        places = resample_abs_pos_embed(source.pos_embed.detach(), [_GRID, _GRID], num_prefix_tokens=0)
        self.places = nn.Parameter(places.transpose(1, 2).reshape(1, -1, _GRID, _GRID).clone())
        with torch.no_grad():  # it then takes the same input as the small networks
            spread = torch.tensor(_IMAGENET_SPREAD).view(1, 3, 1, 1)
            shift = (PIXEL_CENTRE - torch.tensor(_IMAGENET_MEAN).view(1, 3, 1, 1)) / spread
            self.patches.bias += (self.patches.weight * shift).sum(dim=(1, 2, 3))
            self.patches.weight *= PIXEL_SPREAD / spread

    def forward(self, inputs: Tensor) -> Tensor:
        patches = self.patches(inputs)
        patches = patches + functional.interpolate(self.places, patches.shape[2:], mode="bilinear")
        prefix = self.prefix.expand(patches.shape[0], -1, -1)
        tokens: Tensor = self.blocks(torch.cat([prefix, _as_tokens(patches)], dim=1))
        return _as_maps(tokens[:, self.prefix.shape[1] :], patches)


class Large(nn.Module):
    """The trunk, one more block that is fine-tuned, and a head that reads each patch with its neighbours."""

    mean: Tensor
    spread: Tensor

    def __init__(self) -> None:
        super().__init__()
        source: Any = download(DINOV2, lambda: timm.create_model(DINOV2, pretrained=True))
        self.trunk, self.block = Trunk(source), source.blocks[_FROZEN_BLOCKS]
        self.register_buffer("mean", torch.zeros(source.embed_dim))
        self.register_buffer("spread", torch.ones(source.embed_dim))
        self.head = CellHead(source.embed_dim)

    def features(self, maps: Tensor) -> Tensor:
        """From the trunk's maps."""
        tokens = (self.block(_as_tokens(maps)) - self.mean) / self.spread
        return _as_maps(functional.layer_norm(tokens, self.block.norm1.normalized_shape), maps)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        features = self.features(self.trunk(inputs))
        return self.head(features), features


class CellHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(width, _HEAD_WIDTH)
        self.neighbours = nn.Conv2d(_HEAD_WIDTH, _HEAD_WIDTH, 3, padding=1, groups=_HEAD_WIDTH)
        self.mix, self.cells = nn.Linear(_HEAD_WIDTH, _HEAD_WIDTH), nn.Linear(_HEAD_WIDTH, 3)
        nn.init.zeros_(self.cells.weight)
        self.cells.bias = nn.Parameter(torch.tensor(USUAL_CELL))

    def forward(self, features: Tensor) -> Tensor:
        own = _as_maps(self.narrow(_as_tokens(features)).relu(), features)
        return _as_maps(self.cells(self.mix(_as_tokens(own + self.neighbours(own))).relu()), features)


def _as_tokens(maps: Tensor) -> Tensor:
    return maps.flatten(2).transpose(1, 2)


def _as_maps(tokens: Tensor, like: Tensor) -> Tensor:
    return tokens.transpose(1, 2).reshape(like.shape[0], -1, like.shape[2], like.shape[3])
