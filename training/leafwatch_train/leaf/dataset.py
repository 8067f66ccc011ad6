"""What a method is given, and what it hands back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import onnx
from numpy.typing import NDArray
from pydantic import JsonValue

from leafwatch.inference.runtime import Graph
from leafwatch.vision.classifier import model_input
from leafwatch.vision.decode import Pixels
from leafwatch.vision.manifest import Framing
from leafwatch_train.leaf.samples import Sample
from leafwatch_train.leaf.splits import Indices

Floats = NDArray[np.float32]
Answers = tuple[Floats, Floats]
"""Logits and an embedding, a row for each picture. A logit past the classes means "none of these"."""


@dataclass(frozen=True)
class Dataset:
    samples: list[Sample]
    groups: Indices
    others: list[Sample]
    """Photos that the model must refuse."""
    classes: list[str]
    healthy: str
    framing: Framing

    def pictures(self) -> list[Pixels]:
        return [sample.picture(self.framing) for sample in self.samples]

    def targets(self) -> Indices:
        return np.array([self.classes.index(sample.label) for sample in self.samples], np.intp)

    def part(self, indices: Indices) -> "Dataset":
        samples = [self.samples[index] for index in indices]
        return Dataset(samples, self.groups[indices], self.others, self.classes, self.healthy, self.framing)


@dataclass(frozen=True)
class Trained:
    answer: Callable[[Sequence[Pixels]], Answers]
    export: Callable[[], onnx.ModelProto]
    """A graph that gives `logits` and `embedding` as `answer` does."""
    details: dict[str, JsonValue] = field(default_factory=dict)
    unquantized: onnx.ModelProto | None = None
    warnings: list[str] = field(default_factory=list)


def run_graph(graph: Graph, pictures: Sequence[Pixels]) -> Answers:
    answers = [graph.run(model_input("pixels", picture)) for picture in pictures]
    return np.concatenate([each["logits"] for each in answers]), np.concatenate(
        [each["embedding"] for each in answers]
    )
