"""From a dataset to a model with all its trust checks."""

from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

import numpy as np
import onnx

from leafwatch.vision.classifier import model_input
from leafwatch.vision.decode import Pixels
from leafwatch.vision.manifest import Glance, LeafManifest
from leafwatch_train.export import write_model
from leafwatch_train.leaf.dataset import Dataset, Trained
from leafwatch_train.leaf.examples import Examples, halved
from leafwatch_train.leaf.heads import fit_second_look
from leafwatch_train.leaf.limits import Validation, set_limits, tighten
from leafwatch_train.leaf.methods import METHODS, Recipe
from leafwatch_train.leaf.novelty import Novelty
from leafwatch_train.leaf.photos import Photo
from leafwatch_train.leaf.samples import load_samples
from leafwatch_train.leaf.splits import Indices

# Processors round int8 sums differently; this much moves no confident verdict.
_SELF_TEST_TOLERANCE = 0.2


@dataclass(frozen=True)
class Built:
    network: onnx.ModelProto
    manifest: LeafManifest
    trained: Trained
    unquantized: onnx.ModelProto | None

    def write(self, path: Path) -> None:
        write_leaf_model(path, self.network, self.manifest)


def made_up_picture(width: int, height: int) -> Pixels:
    rows, columns = np.indices((height, width)) // 16
    planes = [60 + 9 * (rows % 5), 110 + 7 * (columns % 7), 40 + 30 * ((rows + columns) % 2)]
    return np.dstack(planes).astype(np.uint8)


def write_leaf_model(path: Path, network: onnx.ModelProto, manifest: LeafManifest) -> None:
    example = model_input(manifest.input, made_up_picture(manifest.framing.width, manifest.framing.height))
    write_model(path, network, manifest, example, _SELF_TEST_TOLERANCE)


def framed_for(dataset: Dataset, recipe: Recipe) -> Dataset:
    framing = dataset.framing.model_copy(update={"median_filter": METHODS[recipe.method].median_filter})
    return replace(dataset, framing=framing)


def learn(dataset: Dataset, recipe: Recipe) -> Trained:
    trained: Trained = import_module(f"leafwatch_train.leaf.{METHODS[recipe.method].module}").learn(
        dataset, recipe
    )
    return trained


def build(training: Dataset, validation: Dataset, recipe: Recipe, name: str, credit: str) -> Built:
    training, validation = framed_for(training, recipe), framed_for(validation, recipe)
    return finish(learn(training, recipe), training, validation, recipe, name, credit)


def finish(
    trained: Trained, training: Dataset, validation: Dataset, recipe: Recipe, name: str, credit: str
) -> Built:
    examples = Examples(training, recipe.field, recipe.seed + 1)
    is_student = METHODS[recipe.method].module == "student"

    def pictures(dataset: Dataset, wanted: int) -> tuple[list[Pixels], Indices]:
        """New photos vary more than those at hand, so a network that saw varied copies gets some."""
        copies = int(np.clip(wanted // len(dataset.samples), 1, 6)) if is_student else 0
        varied = [examples.varied(sample) for sample in dataset.samples * copies]
        return dataset.pictures() + varied, np.tile(dataset.targets(), 1 + copies)

    known, known_targets = pictures(training, 1000)
    if glances := recipe.glance and is_student:
        known, known_targets = known + [halved(picture) for picture in known], np.tile(known_targets, 2)
    answers = trained.answer(known)
    novelty = Novelty.fit(answers[1], known_targets)
    classes = len(training.classes)

    def tried(shown: list[Pixels], targets: Indices) -> Validation:
        answers = trained.answer(shown)
        return Validation(shown, answers[0][:, :classes], novelty.measure(answers), targets)

    unseen = tried(*pictures(validation, 0))
    trust = set_limits(training, unseen, recipe, len(validation.samples))
    glance = None
    if glances:
        small = _at_a_glance(validation)
        in_full = {sample.path: sample.picture(validation.framing) for sample in validation.samples}
        is_wrong = tried([in_full[each.path] for each in small.samples], small.targets()).is_wrong()
        stricter = tighten(trust, tried(small.pictures(), small.targets()), is_wrong)
        glance = Glance(framing=small.framing, trust=stricter)
    second_look = None
    if recipe.second_look and is_student:
        second_look = fit_second_look(
            training, validation, unseen.scores[: len(validation.samples)] / trust.temperature
        )
    manifest = LeafManifest(
        name=name,
        method=recipe.method,
        credit=credit,
        classes=training.classes,
        healthy=training.healthy,
        input="features" if METHODS[recipe.method].module == "classic" else "pixels",
        framing=training.framing,
        trust=trust,
        glance=glance,
        second_look=second_look,
    )
    knows_others = answers[0].shape[1] > classes
    unquantized = trained.unquantized and novelty.attach(trained.unquantized, knows_others)
    return Built(novelty.attach(trained.export(), knows_others), manifest, trained, unquantized)


def _at_a_glance(dataset: Dataset) -> Dataset:
    """The same photos, decoded and cut out at half the size, as the node will do it."""
    sides = dataset.framing.model_dump(include={"width", "height", "shortest_side"})
    framing = dataset.framing.model_copy(update={name: side // 2 for name, side in sides.items()})
    photos = [Photo(sample.path, sample.label) for sample in dataset.samples]
    return replace(dataset, samples=load_samples(photos, framing, "Glancing")[0], framing=framing)
