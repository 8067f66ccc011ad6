"""Where torch computes, and in what precision."""

from contextlib import AbstractContextManager

import torch
from torch import Tensor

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
