"""The large networks, alone or joined, for comparison: pooled features, dropout and softmax."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import cv2
import numpy as np
import onnx
import torch
from torch import Tensor, nn

from leafwatch.inference.leaf.decode import Pixels
from leafwatch_train.export import check_agreement
from leafwatch_train.leaf.augment import retake
from leafwatch_train.leaf.backbones import Backbone, frozen_backbone
from leafwatch_train.leaf.hardware import DEVICE, as_tensor, fast_precision
from leafwatch_train.leaf.lesson import Answers, Learned, Lesson
from leafwatch_train.leaf.methods import METHODS, Recipe
from leafwatch_train.leaf.progress import progress
from leafwatch_train.leaf.quantize import trace
from leafwatch_train.leaf.samples import Sample

_BATCH = 32
_EMBEDDING = 128
_BACKBONE_PACE = 0.01  # of the head's learning rate
_OPTIMIZERS: dict[str, tuple[Callable[..., torch.optim.Optimizer], float]] = {
    "adam": (torch.optim.Adam, 1e-3),
    "rmsprop": (torch.optim.RMSprop, 5e-4),
    "adagrad": (torch.optim.Adagrad, 1e-2),
}


class Joined(nn.Module):
    def __init__(self, backbones: list[Backbone], features: Tensor, classes: int, dropout: float) -> None:
        """`features` are those of the training photos; they set the scaling."""
        super().__init__()
        self.backbones = nn.ModuleList(backbones)
        self.centre, self.spread = nn.Buffer(features.mean(dim=0)), nn.Buffer(features.std(dim=0) + 1e-3)
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(features.shape[1], classes))
        _, _, axes = torch.pca_lowrank(
            (features - self.centre) / self.spread, min(_EMBEDDING, len(features) // 2)
        )
        self.axes = nn.Buffer(axes)

    def conclude(self, features: Tensor) -> tuple[Tensor, Tensor]:
        scaled = (features - self.centre) / self.spread
        return self.head(scaled), scaled @ self.axes

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        return self.conclude(torch.cat([backbone(pictures).float() for backbone in self.backbones], dim=1))


def learn(lesson: Lesson, recipe: Recipe) -> Learned:
    torch.manual_seed(recipe.seed)
    shape = (lesson.framing.height, lesson.framing.width)
    create = Backbone if recipe.fine_tune else frozen_backbone
    backbones = [create(name, shape, recipe.pretrained) for name in METHODS[recipe.method].backbones]
    # A photo's varied copy is always the same one, so that every fold and method finds it in the cache.
    copies = [
        _varied(lesson, sample, np.random.default_rng(int(sample.pixels.sum()))) for sample in lesson.samples
    ]
    features = _features(backbones, lesson.pictures() + copies)
    network = Joined(backbones, features, len(lesson.classes), recipe.dropout).to(DEVICE)
    targets = torch.from_numpy(lesson.targets())

    def cached_logits(rows: Tensor) -> Tensor:
        return network.conclude(features[rows].to(DEVICE))[0]

    def fresh_logits(rows: Tensor) -> Tensor:
        pictures = np.stack([_varied(lesson, lesson.samples[row], chance) for row in rows.tolist()])
        with fast_precision():
            logits: Tensor = network(as_tensor(pictures))[0]
        return logits.float()

    head = {"params": network.head.parameters()}
    epochs = recipe.epochs or (5 if recipe.fine_tune else 20)
    _fit(cached_logits, targets.repeat(2), [head], 20 if recipe.fine_tune else epochs, recipe)
    if recipe.fine_tune:
        chance = np.random.default_rng(recipe.seed)
        pace = _BACKBONE_PACE * _OPTIMIZERS[recipe.optimizer][1]
        groups = [
            {"params": network.head.parameters()},
            {"params": network.backbones.parameters(), "lr": pace},
        ]
        _fit(fresh_logits, targets, groups, epochs, recipe)
        for backbone in backbones:
            backbone.forget()
    details = {"optimizer": recipe.optimizer, "dropout": recipe.dropout, "fine_tuned": recipe.fine_tune}
    unweighted = (
        []
        if recipe.pretrained
        else ["Without pretrained weights, these scores say nothing about the method."]
    )
    answer, export = partial(_answer, network.eval(), backbones), partial(_export, network, copies[0])
    return Learned(answer, export, {"epochs": epochs, **details}, warnings=unweighted)  # type: ignore[dict-item]


def _fit(
    logits: Callable[[Tensor], Tensor], targets: Tensor, groups: Iterable[object], epochs: int, recipe: Recipe
) -> None:
    kind, rate = _OPTIMIZERS[recipe.optimizer]
    optimizer = kind(groups, lr=rate, weight_decay=1e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs)
    for _ in progress(range(epochs), "Training"):
        for rows in torch.split(torch.randperm(len(targets)), _BATCH):
            optimizer.zero_grad()
            nn.functional.cross_entropy(logits(rows), targets[rows].to(DEVICE)).backward()  # type: ignore[no-untyped-call]
            optimizer.step()
        schedule.step()


def _varied(lesson: Lesson, sample: Sample, chance: np.random.Generator) -> Pixels:
    picture, _ = retake(sample, lesson.framing, chance)
    return np.asarray(cv2.medianBlur(picture, 3)) if lesson.framing.median_filter else picture


def _features(backbones: list[Backbone], pictures: Sequence[Pixels]) -> Tensor:
    return torch.cat([backbone.cached(pictures) for backbone in backbones], dim=1)


def _answer(network: Joined, backbones: list[Backbone], pictures: Sequence[Pixels]) -> Answers:
    with torch.no_grad():
        logits, embedding = network.to(DEVICE).conclude(_features(backbones, pictures).to(DEVICE))
    return logits.cpu().numpy(), embedding.cpu().numpy()


def _export(network: Joined, picture: Pixels) -> onnx.ModelProto:
    example = torch.from_numpy(picture[None])
    traced = trace(network, example, "pixels")
    with torch.no_grad():
        check_agreement(traced, {"pixels": picture[None]}, {"logits": network(example)[0].numpy()}, 2e-2)
    return traced
