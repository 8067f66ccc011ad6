"""Where torch computes, and in what precision."""

from contextlib import AbstractContextManager

import torch
from torch import Tensor, nn

from leafwatch.vision.decode import Pixels

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fast_precision() -> AbstractContextManager[object]:
    """bfloat16 where the hardware has it; emulated, it is slower than float32."""
    if DEVICE.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=is_native)


def as_tensor(pictures: Pixels) -> Tensor:
    return torch.from_numpy(pictures).to(DEVICE)


def keep_depthwise_in_float32(network: nn.Module) -> None:
    """On a CPU, a depthwise convolution is several times slower in bfloat16."""
    for module in network.modules():
        if type(module) is nn.Conv2d and module.groups > 1:
            module.__class__ = _Float32Convolution


class _Float32Convolution(nn.Conv2d):
    def forward(self, maps: Tensor) -> Tensor:
        if not torch.is_autocast_enabled("cpu"):  # an exported cast would block the runtime's fusions
            return super().forward(maps)
        with torch.autocast("cpu", enabled=False):
            return super().forward(maps.float()).to(maps.dtype)
