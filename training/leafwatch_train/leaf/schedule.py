"""What training a small network or its teacher takes: pictures, a pace and a loss."""

import math
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from leafwatch_train.leaf.dataset import Dataset
from leafwatch_train.leaf.examples import Batch, Examples
from leafwatch_train.leaf.hardware import DEVICE
from leafwatch_train.leaf.methods import Recipe
from leafwatch_train.leaf.progress import progress

_SMOOTHING = 0.05
_WARM_UP = 0.08
# Without --epochs: for so many photos, so many pictures are shown, in at most so many minutes.
_PHOTOS = (120, 900, 3000, 30000)
_PICTURES = (10000, 60000, 90000, 600000)
_MINUTES = (2.1, 8, 8, 60)
_USUAL_PIXELS = 256 * 256  # of larger pictures, fewer are shown
# A GPU waits for its pictures unless several processes make them. A CPU has no core to spare.
_WORKERS = min(4, os.cpu_count() or 1) if DEVICE.type == "cuda" else 0


@dataclass(frozen=True)
class Schedule:
    dataset: Dataset
    recipe: Recipe
    pictures: int
    limit_s: float

    @classmethod
    def plan(cls, dataset: Dataset, recipe: Recipe) -> "Schedule":
        count = len(dataset.samples)
        if recipe.epochs:
            return cls(dataset, recipe, recipe.epochs * count, math.inf)
        pictures, minutes = (float(np.interp(count, _PHOTOS, each)) for each in (_PICTURES, _MINUTES))
        fewer = min(1, _USUAL_PIXELS / (dataset.framing.width * dataset.framing.height))
        return cls(dataset, recipe, int(pictures * fewer), 60 * minutes)

    def steps(self, size: int, title: str) -> Iterator[tuple[float, Tensor, Tensor]]:
        """How much of the schedule is done, from 0 to 1, with each batch's pictures and allowed answers."""
        cv2.setNumThreads(1)  # its thread pool would not survive the fork of a worker
        source = _Batches(self.dataset, self.recipe, size)
        batches = iter(DataLoader(source, None, num_workers=_WORKERS, pin_memory=_WORKERS > 0))
        start = time.monotonic()
        shown, done = 0, 0.0
        for percent in progress(range(1, 101), title):
            while done < percent / 100:
                shown += size
                # The first steps are slow, so the clock has no say before a tenth of the time is gone.
                by_clock = ((time.monotonic() - start) / self.limit_s - 0.1) / 0.9
                done = max(shown / self.pictures, by_clock)
                pictures, allowed = (each.to(DEVICE, non_blocking=True) for each in next(batches))
                yield min(done, 1.0), pictures, allowed


class _Batches(IterableDataset[Batch]):
    def __init__(self, dataset: Dataset, recipe: Recipe, size: int) -> None:
        self._dataset, self._recipe, self._size = dataset, recipe, size

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        examples = Examples(self._dataset, self._recipe.field, worker.seed if worker else self._recipe.seed)
        while True:
            yield examples.batch(self._size)


def optimizer_step(optimizer: torch.optim.Optimizer, loss: Tensor, done: float) -> None:
    """One step. Each group's rate rises to its `peak`, and falls to nothing by the end."""
    for group in optimizer.param_groups:
        group["lr"] = group["peak"] * min(done / _WARM_UP, (1 + math.cos(math.pi * done)) / 2)
    optimizer.zero_grad()
    loss.backward()  # type: ignore[no-untyped-call]
    for group in optimizer.param_groups:
        if "max_norm" in group:
            torch.nn.utils.clip_grad_norm_(group["params"], group["max_norm"])
    optimizer.step()


def label_loss(logits: Tensor, allowed: Tensor) -> Tensor:
    """Cross-entropy, where any of several answers may be right."""
    logs = logits.log_softmax(dim=1)
    right = logs.masked_fill(~allowed, -math.inf).logsumexp(dim=1)
    return -(1 - _SMOOTHING) * right.mean() - _SMOOTHING * logs.mean()
