"""Large pretrained networks as feature extractors. Each picture goes through each of them only once."""

import hashlib
import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import timm
import torch
import torchvision
from torch import Tensor, nn

from leafwatch.base.errors import InputError
from leafwatch.vision.decode import Pixels
from leafwatch_train.leaf.hardware import DEVICE, as_tensor, fast_precision, keep_depthwise_in_float32
from leafwatch_train.leaf.methods import BACKBONES
from leafwatch_train.leaf.networks import download
from leafwatch_train.leaf.progress import progress

_IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}


class Backbone(nn.Module):
    """From a picture's bytes to pooled features."""

    def __init__(self, name: str, shape: tuple[int, int], pretrained: bool) -> None:
        super().__init__()
        if name == "alexnet" and min(shape) < 64:
            raise InputError("alexnet needs pictures of at least 64 pixels a side; give a larger --size")
        self.name = name
        patch = re.search(r"patch(\d+)", BACKBONES[name])
        self.patch = int(patch[1]) if patch else None
        """The side of a transformer's patches."""
        self.body, settings = download(name, lambda: _create(BACKBONES[name], shape, self.patch, pretrained))
        keep_depthwise_in_float32(self.body)
        self.mean, self.spread = (
            nn.Buffer(255 * torch.tensor(settings[key]).view(1, 3, 1, 1)) for key in ("mean", "std")
        )
        self._cache: dict[bytes, Tensor] = {}
        with torch.no_grad():
            self.width, self.map_width = (
                each.shape[1] for each in self.eval().see(torch.zeros(1, *shape, 3))
            )

    def forward(self, pictures: Tensor) -> Tensor:
        return self.see(pictures)[0]

    def see(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """The pooled features, and the last maps."""
        maps: Tensor = self.body((pictures.permute(0, 3, 1, 2).float() - self.mean) / self.spread)
        if self.patch is None:
            return maps.mean(dim=(2, 3)), maps
        whole, patches = maps[:, 0], maps[:, 1:]
        rows = math.ceil(pictures.shape[1] / self.patch)
        grid = torch.unflatten(patches.transpose(1, 2), 2, (rows, -1))
        return torch.cat([whole, patches.mean(dim=1)], dim=1), grid

    def cached(self, pictures: Sequence[Pixels]) -> Tensor:
        keys = [hashlib.blake2b(picture.tobytes()).digest() for picture in pictures]
        new = [index for index, key in enumerate(keys) if key not in self._cache]
        self.to(DEVICE).eval()
        for start in progress(range(0, len(new), 16), f"Features from {self.name}") if new else ():
            batch = new[start : start + 16]
            with torch.no_grad(), fast_precision():
                features = self(as_tensor(np.stack([pictures[index] for index in batch]))).float().cpu()
            self._cache.update(zip((keys[index] for index in batch), features, strict=True))
        return torch.stack([self._cache[key] for key in keys])

    def forget(self) -> None:
        """For when the weights have changed."""
        self._cache.clear()


frozen_backbone = lru_cache(maxsize=3)(Backbone)


def _create(
    name: str, shape: tuple[int, int], patch: int | None, pretrained: bool
) -> tuple[nn.Module, dict[str, Any]]:
    """The network up to its last feature maps, and how it wants its input."""
    if name == "alexnet":
        return torchvision.models.alexnet(weights="DEFAULT" if pretrained else None).features, _IMAGENET
    sizing: dict[str, Any] = {}
    if patch:
        whole_patches = [side + -side % patch for side in shape]
        sizing = {"img_size": whole_patches, "dynamic_img_pad": True, "dynamic_img_size": True}
    network: Any = timm.create_model(name, pretrained=pretrained, num_classes=0, global_pool="", **sizing)
    return network.features if name.startswith("vgg") else network, network.pretrained_cfg
