"""The two networks. Each answers for every cell of a picture of any size, in three planes: the log-odds of a
lesion, those of a leaf, and log2 of that leaf's length in pixels."""

import math
from typing import Any

import timm
import torch
from timm.layers import resample_abs_pos_embed
from torch import Tensor, nn
from torch.nn import functional

from leafwatch_train.leaf.networks import PIXEL_CENTRE, PIXEL_SPREAD, Student, download

DINOV2 = "vit_small_patch14_reg4_dinov2.lvd142m"
_GRID = 16  # patches along a picture of 224 pixels
_USUAL_CELL = (-1, 0, math.log2(128))
_IMAGENET_MEAN, _IMAGENET_SPREAD = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)


def _cell_head(width: int) -> nn.Conv2d:
    head = nn.Conv2d(width, 3, 1)
    nn.init.zeros_(head.weight)
    head.bias = nn.Parameter(torch.tensor(_USUAL_CELL))
    return head


class Small(nn.Module):
    """MobileNetV4, with cells of 32 pixels."""

    def __init__(self, body: Student) -> None:
        super().__init__()
        self.body, self.cells = body, _cell_head(body.head.in_features)

    def forward(self, inputs: Tensor) -> Tensor:
        cells: Tensor = self.cells(self.body.maps(inputs)[-1])
        return cells


class Large(nn.Module):
    """The first blocks of DINOv2, with cells of 14 pixels."""

    def __init__(self, depth: int, pretrained: bool = True) -> None:
        super().__init__()
        source: Any = download(DINOV2, lambda: timm.create_model(DINOV2, pretrained=pretrained))
        self.width: int = source.embed_dim
        self.patches, self.blocks = source.patch_embed.proj, source.blocks[:depth]
        self.prefix = nn.Parameter(torch.cat([source.cls_token, source.reg_token], dim=1).detach())
        places = resample_abs_pos_embed(source.pos_embed.detach(), [_GRID, _GRID], num_prefix_tokens=0)
        self.places = nn.Parameter(places.transpose(1, 2).reshape(1, -1, _GRID, _GRID).clone())
        self.norm = nn.LayerNorm(self.width)
        self.cells = nn.Sequential(nn.Conv2d(self.width, 64, 1), nn.ReLU(), nn.Conv2d(64, 64, 3, padding=1), nn.ReLU(), _cell_head(64))
        with torch.no_grad():  # it then takes the same input as the small networks
            spread = torch.tensor(_IMAGENET_SPREAD).view(1, 3, 1, 1)
            shift = (PIXEL_CENTRE - torch.tensor(_IMAGENET_MEAN).view(1, 3, 1, 1)) / spread
            self.patches.bias += (self.patches.weight * shift).sum(dim=(1, 2, 3))
            self.patches.weight *= PIXEL_SPREAD / spread

    def maps(self, inputs: Tensor) -> Tensor:
        patches = self.patches(inputs)
        patches = patches + functional.interpolate(self.places, patches.shape[2:], mode="bilinear")
        prefix = self.prefix.expand(patches.shape[0], -1, -1)
        tokens = self.blocks(torch.cat([prefix, patches.flatten(2).transpose(1, 2)], dim=1))
        maps: Tensor = self.norm(tokens[:, self.prefix.shape[1] :]).transpose(1, 2).reshape(patches.shape)
        return maps

    def read(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        """The cells, and the embedding that the node makes of them."""
        cells, features = self.cells(maps).float(), maps.float().flatten(2)
        lesion, leaf, _ = cells.detach().flatten(2).split(1, dim=1)
        weights = (lesion.softmax(dim=2), functional.logsigmoid(leaf).softmax(dim=2))
        return cells, torch.cat([(features * each).sum(dim=2) for each in reversed(weights)], dim=1)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.maps(inputs)
        return self.cells(maps), maps
