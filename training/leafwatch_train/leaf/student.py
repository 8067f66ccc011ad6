"""The default method: fine-tunes a small network and quantizes it."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from leafwatch_train.export import check_agreement, runnable
from leafwatch_train.leaf import networks
from leafwatch_train.leaf.dataset import Dataset, Trained, run_graph
from leafwatch_train.leaf.examples import Examples, halved
from leafwatch_train.leaf.hardware import DEVICE, fast_precision
from leafwatch_train.leaf.methods import Recipe
from leafwatch_train.leaf.quantize import (
    end_simulation,
    normalise,
    quantize,
    simulate_quantization,
    taking_pixels,
    trace,
)
from leafwatch_train.leaf.schedule import Schedule, label_loss, optimizer_step
from leafwatch_train.leaf.teacher import Teacher, mixed

_BATCH, _DISTILLING_BATCH = 32, 128
# For the body, then for the head.
_RATES, _DISTILLING_RATES, _RATES_FROM_SCRATCH = (6e-4, 2e-3), (3e-3, 3e-3), (1.2e-2, 1.2e-2)
_FREEZE_FROM = 0.75


def learn(dataset: Dataset, recipe: Recipe) -> Trained:
    schedule = Schedule.plan(dataset, recipe)
    network, shown = fit(schedule)

    calibration = list(Examples(dataset, recipe.field, recipe.seed).batch(256).pictures)
    if recipe.glance:
        calibration += [halved(picture) for picture in calibration]
    example = calibration[0][None]
    inputs = normalise(torch.from_numpy(example))
    traced = trace(network, inputs, any_size=recipe.glance)
    unquantized = taking_pixels(traced)
    with torch.no_grad():
        logits = network(inputs)[0].numpy()
    check_agreement(unquantized, {"pixels": example}, {"logits": logits}, 1e-2)
    quantized = taking_pixels(quantize(traced, calibration))
    epochs = round(shown / len(dataset.samples), 1)
    hurried = f"Training was shortened to {epochs} epochs to end in time; for more, give --epochs."
    return Trained(
        partial(run_graph, runnable(quantized)),
        lambda: quantized,
        {"epochs": epochs, "teacher": recipe.teacher, "quantization_aware": recipe.quantization_aware},
        unquantized,
        [hurried] if shown < 0.8 * schedule.pictures else [],
    )


def fit(schedule: Schedule) -> tuple[networks.Student, int]:
    """The network, and how many pictures it was shown."""
    recipe = schedule.recipe
    torch.manual_seed(recipe.seed)
    network = networks.create(recipe, answers=len(schedule.dataset.classes) + 1)
    network.to(DEVICE, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    teacher = Teacher(schedule, network.head.in_features) if recipe.teacher else None
    optimizer = _optimizer(network, teacher, recipe)
    size = _DISTILLING_BATCH if teacher else _BATCH
    steps, is_frozen = 0, False
    for steps, (done, pictures, allowed) in enumerate(schedule.steps(size, "Training"), 1):
        if done > _FREEZE_FROM and not is_frozen:
            _freeze_for_export(network, recipe)
            is_frozen = True
        if teacher:
            pictures, allowed = mixed(pictures, allowed)
        logits, maps = _answer(network, pictures, is_glance=recipe.glance and steps % 2 == 1)
        loss = teacher.loss(pictures, allowed, logits, maps) if teacher else label_loss(logits, allowed)
        optimizer_step(optimizer, loss, done)
    end_simulation(network)
    return network, steps * size


def _optimizer(network: networks.Student, teacher: Teacher | None, recipe: Recipe) -> torch.optim.Optimizer:
    if teacher:
        peaks = _DISTILLING_RATES
    elif recipe.method == "tiny" or not recipe.pretrained:
        peaks = _RATES_FROM_SCRATCH
    else:
        peaks = _RATES
        # It finds edges as well as a short training could teach it, and is the dearest part to train.
        network.stem.requires_grad_(False).eval()
    body = [*network.stem.parameters(), *network.stages.parameters()]
    new = [*network.head.parameters(), *(teacher.projection.parameters() if teacher else [])]
    groups = [{"params": part, "peak": peak} for part, peak in zip((body, new), peaks, strict=True)]
    return torch.optim.AdamW(groups, weight_decay=0.02, fused=True)


def _freeze_for_export(network: networks.Student, recipe: Recipe) -> None:
    """From now on the network trains as it will run."""
    if recipe.quantization_aware:
        simulate_quantization(network)
    if recipe.glance:  # each size has had its batch's own statistics, and both must share one set
        for module in network.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.eval()


def _answer(network: networks.Student, pictures: Tensor, is_glance: bool) -> tuple[Tensor, Tensor]:
    """The logits, and the last maps."""
    inputs = normalise(pictures)
    with fast_precision():
        maps = network.maps(functional.avg_pool2d(inputs, 2) if is_glance else inputs)[-1]
    return network.classify(maps.float()), maps
