"""The large networks, alone or joined, for comparison: pooled features, dropout and softmax."""

from collections.abc import Iterator, Sequence
from functools import partial

import cv2
import numpy as np
import onnx
import torch
from torch import Tensor, nn

from leafwatch.vision.decode import Pixels
from leafwatch_train.export import check_agreement
from leafwatch_train.leaf.augment import random_view
from leafwatch_train.leaf.backbones import Backbone, frozen_backbone
from leafwatch_train.leaf.dataset import Answers, Dataset, Trained
from leafwatch_train.leaf.fine_tuning import fine_tune
from leafwatch_train.leaf.hardware import DEVICE, as_tensor, fast_precision
from leafwatch_train.leaf.methods import METHODS, Recipe
from leafwatch_train.leaf.progress import progress
from leafwatch_train.leaf.quantize import trace
from leafwatch_train.leaf.samples import Sample

_BATCH = 32
_EMBEDDING = 128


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

    def classify(self, features: Tensor) -> tuple[Tensor, Tensor]:
        scaled = (features - self.centre) / self.spread
        return self.head(scaled), scaled @ self.axes

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        return self.classify(torch.cat([backbone(pictures).float() for backbone in self.backbones], dim=1))


def learn(dataset: Dataset, recipe: Recipe) -> Trained:
    torch.manual_seed(recipe.seed)
    shape = (dataset.framing.height, dataset.framing.width)
    create = Backbone if recipe.fine_tune else frozen_backbone
    backbones = [create(name, shape, recipe.pretrained) for name in METHODS[recipe.method].backbones]
    # A photo's varied copy is always the same one, so that every fold and method finds it in the cache.
    copies = [
        _varied(dataset, sample, np.random.default_rng(int(sample.pixels.sum())))
        for sample in dataset.samples
    ]
    features = _features(backbones, dataset.pictures() + copies)
    network = Joined(backbones, features, len(dataset.classes), recipe.dropout).to(DEVICE)
    targets = torch.from_numpy(dataset.targets())
    rng = np.random.default_rng(recipe.seed)

    def cached_loss(rows: Tensor, labels: Tensor) -> Tensor:
        return nn.functional.cross_entropy(network.classify(features[rows].to(DEVICE))[0], labels)

    def fresh_loss(rows: Tensor, labels: Tensor) -> Tensor:
        pictures = np.stack([_varied(dataset, dataset.samples[row], rng) for row in rows.tolist()])
        with fast_precision():
            logits: Tensor = network(as_tensor(pictures))[0]
        return nn.functional.cross_entropy(logits.float(), labels)

    epochs = recipe.epochs or (5 if recipe.fine_tune else 20)
    head_steps = _steps(targets.repeat(2), 20 if recipe.fine_tune else epochs)
    fine_tune(network.head, [], head_steps, cached_loss, recipe.optimizer)
    if recipe.fine_tune:
        fine_tune(network.head, backbones, _steps(targets, epochs), fresh_loss, recipe.optimizer)
    details = {"optimizer": recipe.optimizer, "dropout": recipe.dropout, "fine_tuned": recipe.fine_tune}
    unweighted = (
        []
        if recipe.pretrained
        else ["Without pretrained weights, these scores say nothing about the method."]
    )
    answer, export = partial(_answer, network.eval(), backbones), partial(_export, network, copies[0])
    return Trained(answer, export, {"epochs": epochs, **details}, warnings=unweighted)  # type: ignore[dict-item]


def _steps(targets: Tensor, epochs: int) -> Iterator[tuple[float, Tensor, Tensor]]:
    """How much is done, with each batch's row numbers and targets."""
    for epoch in progress(range(epochs), "Training"):
        batches = torch.split(torch.randperm(len(targets)), _BATCH)
        for number, rows in enumerate(batches):
            yield (epoch + number / len(batches)) / epochs, rows, targets[rows].to(DEVICE)


def _varied(dataset: Dataset, sample: Sample, rng: np.random.Generator) -> Pixels:
    picture, _ = random_view(sample, dataset.framing, rng)
    return np.asarray(cv2.medianBlur(picture, 3)) if dataset.framing.median_filter else picture


def _features(backbones: list[Backbone], pictures: Sequence[Pixels]) -> Tensor:
    return torch.cat([backbone.cached(pictures) for backbone in backbones], dim=1)


def _answer(network: Joined, backbones: list[Backbone], pictures: Sequence[Pixels]) -> Answers:
    with torch.no_grad():
        logits, embedding = network.to(DEVICE).classify(_features(backbones, pictures).to(DEVICE))
    return logits.cpu().numpy(), embedding.cpu().numpy()


def _export(network: Joined, picture: Pixels) -> onnx.ModelProto:
    example = torch.from_numpy(picture[None])
    traced = trace(network, example, "pixels")
    with torch.no_grad():
        check_agreement(traced, {"pixels": picture[None]}, {"logits": network(example)[0].numpy()}, 2e-2)
    return traced
