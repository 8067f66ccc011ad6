"""The large network learns from the labels. The small one learns from the labels and from the large one."""

import math
from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from leafwatch_train.leaf.hardware import DEVICE, fast_precision
from leafwatch_train.leaf.progress import progress
from leafwatch_train.leaf.quantize import end_simulation, normalise, simulate_quantization
from leafwatch_train.leaf.schedule import label_loss, optimizer_step
from leafwatch_train.symptoms.networks import Large, Small
from leafwatch_train.symptoms.pictures import SIDE, UNKNOWN

Batches = Iterator[list[Tensor]]
"""The fields of an `Example`, or of a naming model's `Batch`."""

_MOST_LABELS = 64
_LAYER_DECAY = 0.85
_ROUNDED_FROM = 0.8


def fit_large(
    network: Large,
    batches: Batches,
    naming: Mapping[str, Batches],
    steps: int,
    rate: float = 6e-5,
    anchor: float = 1.0,
) -> Large:
    """Naming the diseases of each crop in `naming` is a side task, which its embedding must serve later.

    `anchor` holds its maps near those that it began with, which know far more plants than these photos show.
    """
    network.to(DEVICE).train()
    start = deepcopy(network).eval()
    heads = nn.ModuleDict({name: nn.Linear(2 * network.width, _MOST_LABELS) for name in ("any", *naming)})
    recall = nn.Conv2d(network.width, network.width, 1)
    nn.init.dirac_(recall.weight)
    new = nn.ModuleList([heads, recall, network.cells, network.norm]).to(DEVICE)
    groups: list[dict[str, Any]] = [{"params": list(new.parameters()), "peak": 1e-3}]
    for depth, block in enumerate(reversed(network.blocks)):
        groups.append({"params": list(block.parameters()), "peak": rate * _LAYER_DECAY**depth, "max_norm": 1})
    optimizer = torch.optim.AdamW(groups, weight_decay=0.02, fused=True)
    for step in progress(range(1, steps + 1), "Training the large network"):
        pictures, known, diseased, label, _ = next(batches)
        inputs = normalise(pictures)
        with fast_precision():
            maps = network.maps(inputs)
            with torch.no_grad():
                before = start.maps(inputs)
        cells, embedding = network.read(maps.float())
        loss = _cell_loss(cells, known, diseased) + 0.1 * _named(heads["any"](embedding), label)
        loss = loss + anchor * functional.mse_loss(recall(maps.float()), before.float())
        if naming:
            crop = list(naming)[step % len(naming)]
            pictures, allowed = next(naming[crop])
            with fast_precision():
                maps = network.maps(normalise(pictures))
            logits = heads[crop](network.read(maps.float())[1])[:, : allowed.shape[1]]
            loss = loss + 0.5 * label_loss(logits, allowed)
        optimizer_step(optimizer, loss, step / steps)
    return network.eval()


def fit_small(network: Small, teacher: Large, batches: Batches, steps: int, rate: float = 3e-3) -> Small:
    projection = nn.Conv2d(network.cells.in_channels, teacher.width, 1)
    both = nn.ModuleList([network, projection])
    both.to(DEVICE, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    teacher.to(DEVICE).eval()
    optimizer = torch.optim.AdamW(
        [{"params": list(both.parameters()), "peak": rate}], weight_decay=0.02, fused=True
    )
    for step in progress(range(1, steps + 1), "Training the small network"):
        if step == int(_ROUNDED_FROM * steps) + 1:
            simulate_quantization(network.body)
        pictures, known, diseased, *_ = next(batches)
        inputs = normalise(pictures)
        with fast_precision():
            # Every other batch is joined edge to edge, as leaves have neighbours in a whole frame.
            maps = network.body.maps(_joined(inputs) if step % 2 else inputs)[-1]
            maps = _parted(maps) if step % 2 else maps
            projected = projection(maps)
            with torch.no_grad():
                seen = teacher.maps(inputs)
                taught = teacher.read(seen)[0]
        cells = network.cells(maps.float())
        wanted = functional.adaptive_avg_pool2d(seen.float(), cells.shape[2:])
        wanted = functional.batch_norm(wanted, None, None, training=True)
        loss = 0.5 * _cell_loss(cells, known, diseased) + _imitation_loss(cells, taught)
        optimizer_step(optimizer, loss + 2 * functional.mse_loss(projected.float(), wanted), step / steps)
    end_simulation(network)
    return network.eval()


def _whole(lesion_odds: Tensor) -> Tensor:
    """A picture's log-odds of disease: the mean of its cells' odds, which its worst cells rule."""
    return lesion_odds.flatten(1).logsumexp(1) - math.log(lesion_odds[0].numel())


def _cell_loss(cells: Tensor, known: Tensor, diseased: Tensor) -> Tensor:
    lesion_odds, leaf_odds, log_length = cells.unbind(1)
    planes = known.permute(0, 3, 1, 2).float() / 255
    planes[:, 2] *= planes[:, 0]
    on, off, half_length, unsure, cover = functional.adaptive_avg_pool2d(planes, cells.shape[2:]).unbind(1)
    leaf = torch.where(on > 0.43, 1, torch.where(off > 0.96, 0, UNKNOWN))
    length = 2 * 255 * half_length / on.clamp_min(0.01)
    enough = cover.amax(dim=(1, 2), keepdim=True).clamp(1e-6, 2 / (SIDE / cells.shape[2]))
    is_unsure = (unsure > 0) | (functional.max_pool2d(cover, 3, 1, 1) > 0)
    lesion = torch.where(cover >= enough, 1, torch.where(is_unsure & (leaf != 0), UNKNOWN, 0))
    errors = functional.smooth_l1_loss(log_length, length.clamp_min(1).log2(), beta=0.4, reduction="none")
    return (
        _binary(_whole(lesion_odds), diseased)
        + 0.5 * _binary(lesion_odds, lesion, smoothing=0.002)
        + 0.4 * _binary(leaf_odds, leaf)
        + 0.3 * _mean(errors, (leaf == 1) & (length > 8))
    )


def _imitation_loss(cells: Tensor, taught: Tensor) -> Tensor:
    def pooled(plane: Tensor) -> Tensor:
        return functional.adaptive_avg_pool2d(plane, cells.shape[2:])

    lesion, leaf = pooled(taught[:, 0].exp()).log(), pooled(taught[:, 1].sigmoid())
    length = pooled(taught[:, 2] * taught[:, 1].sigmoid()) / leaf
    return (
        0.3 * functional.smooth_l1_loss(_whole(cells[:, 0]), _whole(taught[:, 0]))
        + functional.binary_cross_entropy_with_logits(cells[:, 0], lesion.sigmoid())
        + 0.3 * functional.binary_cross_entropy_with_logits(cells[:, 1], (1.3 * leaf).clamp_max(0.98))
        + 0.15 * _mean(functional.smooth_l1_loss(cells[:, 2], length, reduction="none"), leaf > 0.4)
    )


def _mean(losses: Tensor, counted: Tensor) -> Tensor:
    return (losses * counted).sum() / counted.sum().clamp_min(1)


def _binary(odds: Tensor, truth: Tensor, smoothing: float = 0.02) -> Tensor:
    wanted = truth.clamp_min(0) * (1 - 2 * smoothing) + smoothing
    return _mean(
        functional.binary_cross_entropy_with_logits(odds, wanted, reduction="none"), truth != UNKNOWN
    )


def _named(logits: Tensor, truth: Tensor) -> Tensor:
    losses = functional.cross_entropy(logits, truth.clamp_min(0), label_smoothing=0.05, reduction="none")
    return _mean(losses, truth != UNKNOWN)


def _joined(inputs: Tensor) -> Tensor:
    rows = [torch.cat(half.chunk(2), dim=3) for half in inputs.chunk(2)]
    return torch.cat(rows, dim=2).contiguous(memory_format=torch.channels_last)


def _parted(maps: Tensor) -> Tensor:
    return torch.cat([part for row in maps.chunk(2, dim=2) for part in row.chunk(2, dim=3)])
