"""The one loop that trains large networks, whether they are the model or its teacher."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import torch
from torch import Tensor, nn

from leafwatch_train.leaf.backbones import Backbone
from leafwatch_train.leaf.schedule import optimizer_step

# Each with its learning rates: for the head, and for a convolutional backbone.
_OPTIMIZERS: dict[str, tuple[Callable[..., torch.optim.Optimizer], float, float]] = {
    "adam": (torch.optim.AdamW, 1e-3, 1.5e-4),
    "rmsprop": (partial(torch.optim.RMSprop, alpha=0.9), 5e-4, 5e-6),  # or its first steps are tenfold
    "adagrad": (torch.optim.Adagrad, 1e-2, 1e-4),
}
_TRANSFORMER_SHARE = 0.2  # of the latter


def fine_tune(
    heads: nn.Module,
    backbones: Sequence[Backbone],
    steps: Iterable[tuple[float, Tensor, Tensor]],
    loss: Callable[[Tensor, Tensor], Tensor],
    optimizer_name: str = "adam",
) -> None:
    """Each step holds how much of the training is done, and the inputs and targets that `loss` takes."""
    kind, head_rate, rate = _OPTIMIZERS[optimizer_name]
    groups: list[dict[str, object]] = [{"params": heads.parameters(), "peak": head_rate}]
    for backbone in backbones:
        share = _TRANSFORMER_SHARE if backbone.patch else 1
        groups.append({"params": backbone.parameters(), "peak": share * rate, "max_norm": 1.0})
    # Only AdamW keeps its decay apart from the gradient; in the others it would swamp a clipped one.
    optimizer = kind(groups, weight_decay=0.05 if optimizer_name == "adam" else 0)
    for done, inputs, targets in steps:
        optimizer_step(optimizer, loss(inputs, targets), done)
    optimizer.zero_grad()
    for backbone in backbones:
        backbone.forget()
