"""What the two networks are taught. Both can learn on a CPU, in about half an hour each."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from leafwatch_train.leaf.hardware import DEVICE
from leafwatch_train.leaf.progress import progress
from leafwatch_train.leaf.quantize import normalise
from leafwatch_train.leaf.schedule import optimizer_step
from leafwatch_train.symptoms.networks import Large, Small
from leafwatch_train.symptoms.pictures import SIDE, UNKNOWN, Pictures

BATCH = 32
_BLOCK_RATE, _HEAD_RATE, _SMALL_RATE = 3e-4, 3e-3, 7e-4


class Lessons(NamedTuple):
    """Pictures as a network's frozen part sees them. It does not learn, so it need see each only once."""

    maps: Tensor
    known: Tensor
    diseased: Tensor

    @classmethod
    def draw(cls, network: Large, pictures: Pictures, count: int) -> "Lessons":
        parts = []
        for _ in progress(range(math.ceil(count / BATCH)), "Looking at pictures"):
            batch = pictures.batch(BATCH)
            with torch.no_grad():
                maps = network.to(DEVICE).trunk(normalise(torch.from_numpy(batch.picture).to(DEVICE)))
            parts.append(
                (maps.half(), *(torch.as_tensor(each).to(DEVICE) for each in (batch.known, batch.diseased)))
            )
        return cls(*map(torch.cat, zip(*parts, strict=True)))


def fit_block(network: Large, lessons: Lessons, epochs: float = 1.5) -> None:
    """Fine-tunes the last block, together with the head."""
    some = lessons.maps[:300].float()
    network.mean, network.spread = some.mean(dim=(0, 2, 3)), some.std(dim=(0, 2, 3))
    rates = {network.block: _BLOCK_RATE, network.head: _HEAD_RATE}
    fit_parts(lambda maps: network.head(network.features(maps)), rates, lessons, epochs)


def fit_head(network: Large, lessons: Lessons, epochs: float = 2) -> None:
    """Trains the head alone, which is quick. `lessons` hold the last block's features."""
    fit_parts(network.head, {network.head: _HEAD_RATE / 2}, lessons, epochs)


def through_block(network: Large, lessons: Lessons) -> Lessons:
    with torch.no_grad():
        features = [network.features(maps.float()).half() for maps in torch.split(lessons.maps, BATCH)]
    return lessons._replace(maps=torch.cat(features))


def fit_parts(
    cells: Callable[[Tensor], Tensor], rates: dict[Any, float], lessons: Lessons, epochs: float
) -> None:
    groups = [{"params": list(part.parameters()), "peak": rate} for part, rate in rates.items()]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
    count = len(lessons.maps)
    order = torch.cat([torch.randperm(count) for _ in range(math.ceil(epochs))])
    batches = torch.split(order[: int(epochs * count)], BATCH)
    for step, chosen in enumerate(progress(batches, "Training"), 1):
        loss = _cell_loss(
            cells(lessons.maps[chosen].float()), lessons.known[chosen], lessons.diseased[chosen]
        )
        optimizer_step(optimizer, loss, step / len(batches))


def fit_small(network: Small, pictures: Pictures, steps: int) -> None:
    """Naming crops and diseases is a side task, which makes its body a good start for models that do so."""
    body = network.body
    with torch.no_grad():
        width = body.eval()(torch.zeros(1, 3, 64, 64))[1].shape[1]
    crops = nn.Sequential(nn.BatchNorm1d(width), nn.Linear(width, len(pictures.crops))).to(DEVICE)
    network.to(DEVICE, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    body.stem.requires_grad_(False).eval()
    heads = nn.ModuleList([network.cells, crops, body.head])
    rates = {body.stages: _SMALL_RATE, heads: 2 * _SMALL_RATE}
    groups = [{"params": list(part.parameters()), "peak": rate} for part, rate in rates.items()]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.02, fused=True)
    # A running average of the weights is steadier on new photos than the last step.
    averaging = get_ema_multi_avg_fn(0.995)  # type: ignore[no-untyped-call]
    average = AveragedModel(network, multi_avg_fn=averaging, use_buffers=True)
    for step in progress(range(1, steps + 1), "Training the small network"):
        batch, known, diseased, label, crop = (
            torch.as_tensor(each).to(DEVICE) for each in pictures.batch(BATCH)
        )
        inputs = normalise(batch)
        # Every other batch is joined edge to edge, as leaves have neighbours in a whole frame.
        *earlier, last = map(parted, body.maps(_joined(inputs))) if step % 2 else body.maps(inputs)
        embedding = torch.cat([maps.mean(dim=(2, 3)) for maps in earlier], dim=1)
        loss = _cell_loss(network.cells(functional.dropout2d(last, 0.1)), known, diseased)
        loss = loss + 0.15 * _named(body.classify(last), label) + 0.1 * _named(crops(embedding), crop)
        optimizer_step(optimizer, loss, step / steps)
        average.update_parameters(network)
    network.load_state_dict(average.module.state_dict())


def _whole(lesion_odds: Tensor) -> Tensor:
    """A picture's log-odds of disease: the mean of its cells' odds, which its worst cells rule."""
    return lesion_odds.flatten(1).logsumexp(1) - math.log(lesion_odds[0].numel())


def _cell_loss(cells: Tensor, known: Tensor, diseased: Tensor) -> Tensor:
    lesion_odds, leaf_odds, log_length = cells.unbind(1)
    planes = known.permute(0, 3, 1, 2).float() / 255
    planes[:, 2] *= planes[:, 0]
    rows, columns = cells.shape[2:]
    on, off, half_length, unsure, cover = functional.adaptive_avg_pool2d(planes, (rows, columns)).unbind(1)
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


def parted(maps: Tensor) -> Tensor:
    return torch.cat([part for row in maps.chunk(2, dim=2) for part in row.chunk(2, dim=3)])
