"""The default method: fine-tunes a small network and quantizes it."""

import math
import time
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor

from leafwatch_train.export import check_agreement, runnable
from leafwatch_train.leaf import networks
from leafwatch_train.leaf.examples import Examples
from leafwatch_train.leaf.hardware import DEVICE, as_tensor, fast_precision
from leafwatch_train.leaf.lesson import Learned, Lesson, run_graph
from leafwatch_train.leaf.methods import Recipe
from leafwatch_train.leaf.progress import progress
from leafwatch_train.leaf.quantize import (
    end_simulation,
    normalise,
    quantize,
    simulate_quantization,
    taking_pixels,
    trace,
)
from leafwatch_train.leaf.teacher import Teacher

BATCH = 32
LEARNING_RATE = 6e-4
_HEAD_RATE = 2e-3
_RATE_FROM_SCRATCH = 1.2e-2
_SMOOTHING = 0.05
_WARM_UP = 0.08
_ROUNDING_FROM = 0.75
# Without --epochs: for so many photos, so many pictures are shown, in at most so many minutes.
_PHOTOS = (120, 900, 3000, 30000)
_PICTURES = (14000, 60000, 90000, 600000)
_MINUTES = (2.1, 8, 8, 60)


def learn(lesson: Lesson, recipe: Recipe) -> Learned:
    torch.manual_seed(recipe.seed)
    answers = len(lesson.classes) + 1
    if recipe.method == "tiny":
        network = networks.tiny(answers, recipe.dropout)
    else:
        network = networks.mobilenet(answers, recipe.dropout, recipe.pretrained)
    examples = Examples(lesson, recipe.field, recipe.seed)
    planned, shown = _fit(network, examples, lesson, recipe)

    calibration = examples.batch(256).pictures
    example = normalise(torch.from_numpy(calibration[:1]))
    traced = trace(network, example)
    unquantized = taking_pixels(traced)
    with torch.no_grad():
        check_agreement(
            unquantized, {"pixels": calibration[:1]}, {"logits": network(example)[0].numpy()}, 1e-2
        )
    quantized = taking_pixels(quantize(traced, list(calibration)))
    epochs = round(shown / len(lesson.samples), 1)
    hurried = f"Training was shortened to {epochs} epochs to end in time; for more, give --epochs."
    return Learned(
        partial(run_graph, runnable(quantized)),
        lambda: quantized,
        {"epochs": epochs, "teacher": recipe.teacher, "quantization_aware": recipe.quantization_aware},
        unquantized,
        [hurried] if shown < 0.8 * planned else [],
    )


def _fit(network: networks.Student, examples: Examples, lesson: Lesson, recipe: Recipe) -> tuple[int, int]:
    """How many pictures were planned, and how many shown."""
    teacher = Teacher(lesson, recipe, network.head.in_features).to(DEVICE) if recipe.teacher else None
    network.to(DEVICE, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    if is_pretrained := recipe.method != "tiny" and recipe.pretrained:
        network.stem.eval()
    new = [*network.head.parameters(), *(teacher.parameters() if teacher else [])]
    body = [
        each for part in (network.stem, network.stages) for each in part.parameters() if each.requires_grad
    ]
    peaks = (LEARNING_RATE, _HEAD_RATE) if is_pretrained else (_RATE_FROM_SCRATCH,) * 2
    optimizer = torch.optim.AdamW([{"params": body}, {"params": new}], weight_decay=0.02, fused=True)

    count = len(lesson.samples)
    planned = recipe.epochs * count if recipe.epochs else int(np.interp(count, _PHOTOS, _PICTURES))
    limit_s = math.inf if recipe.epochs else 60 * float(np.interp(count, _PHOTOS, _MINUTES))
    shown, is_rounding = 0, False
    for done in _schedule(math.ceil(planned / BATCH), limit_s):
        if recipe.quantization_aware and done > _ROUNDING_FROM and not is_rounding:
            simulate_quantization(network)
            is_rounding = True
        for group, peak in zip(optimizer.param_groups, peaks, strict=True):
            group["lr"] = peak * min(done / _WARM_UP, (1 + math.cos(math.pi * done)) / 2)
        batch = examples.batch(BATCH)
        with fast_precision():
            summary, _ = network.features(normalise(as_tensor(batch.pictures)))
        logits = network.head(network.dropout(summary.float()))
        loss = _loss(logits, torch.from_numpy(batch.allowed).to(DEVICE))
        if teacher:
            loss = loss + teacher(summary.float(), logits, batch.sources)
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        shown += BATCH
    end_simulation(network)
    return planned, shown


def _schedule(steps: int, limit_s: float) -> Iterator[float]:
    """How much of the training is done, from 0 to 1: by steps, or by the clock on a slow machine."""
    start = time.monotonic()
    step, done = 0, 0.0
    for percent in progress(range(1, 101), "Training"):
        while done < percent / 100:
            step += 1
            # The first steps are slow, so the clock has no say before a tenth of the time is gone.
            by_clock = ((time.monotonic() - start) / limit_s - 0.1) / 0.9
            done = max(step / steps, by_clock)
            yield min(done, 1.0)


def _loss(logits: Tensor, allowed: Tensor) -> Tensor:
    """Cross-entropy, where any of several answers may be right."""
    logs = logits.log_softmax(dim=1)
    right = logs.masked_fill(~allowed, -math.inf).logsumexp(dim=1)
    return -(1 - _SMOOTHING) * right.mean() - _SMOOTHING * logs.mean()
