"""The whole job: read, split, learn, set the limits, export, score the file, report."""

import tempfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from leafwatch.base.errors import InputError
from leafwatch.base.photo_paths import find_photos
from leafwatch_train.leaf import checks
from leafwatch_train.leaf.build import Built, build, framed_for, learn
from leafwatch_train.leaf.dataset import Dataset
from leafwatch_train.leaf.methods import Recipe
from leafwatch_train.leaf.photos import Photo, PhotoSet, require_enough
from leafwatch_train.leaf.report import write_report
from leafwatch_train.leaf.samples import choose_framing, load_samples
from leafwatch_train.leaf.scores import Figures, Outcome, judge_photos, method_row, score
from leafwatch_train.leaf.splits import group_samples, make_folds

_IN_MANIFEST = ("photos", "accuracy", "macro_f1", "ok", "accuracy_when_ok", "sure_and_wrong", "false_healthy")


@dataclass(frozen=True)
class Job:
    folder: Path
    photo_set: PhotoSet
    out: Path
    recipe: Recipe
    other_folders: Sequence[Path] = ()
    compare: Sequence[str] = ()
    folds: int | None = None
    credit: str = ""
    validation: Collection[Path] = ()
    """The photos to hold out, where the choice matters. By default they are drawn."""


def run_job(job: Job) -> tuple[Figures, list[str]]:
    """The figures and the warnings, as they are written beside the model."""
    dataset, left_out = load_dataset(job)
    if job.folds and job.folds > (fewest := np.bincount(dataset.targets()).min()):
        raise InputError(f"--folds {job.folds}: the smallest class has only {fewest} photos; use fewer folds")
    training, validation = split(dataset, job.recipe.seed, job.validation)
    test = [photo for photo in job.photo_set.photos if photo.is_test]
    scored = test or [Photo(sample.path, sample.label) for sample in validation.samples]
    scored_on = "test" if test else "validation"

    def try_method(method: str) -> tuple[Built, list[Outcome], list[Figures]]:
        recipe = replace(job.recipe, method=method)
        built = build(training, validation, recipe, job.out.stem, job.credit)
        outcomes, row = _measure(built, scored, method)
        if job.folds:
            row["fold_accuracies"] = _cross_validate(dataset, recipe, job.folds)
        if built.unquantized is None:
            return built, outcomes, [row]
        source = replace(built, network=built.unquantized)
        return built, outcomes, [row, _measure(source, scored, f"{method} before quantizing")[1]]

    built, outcomes, rows = try_method(job.recipe.method)
    scores = score(outcomes, dataset.classes, dataset.healthy)
    kept = {"scored_on": scored_on} | {key: scores[key] for key in _IN_MANIFEST}
    built = replace(built, manifest=built.manifest.model_copy(update={"scores": kept}))
    built.write(job.out)
    for method in job.compare:
        rows += try_method(method)[2]

    background = checks.background_accuracy(dataset, job.recipe.seed)
    warnings = [*job.photo_set.warnings, *built.trained.warnings]
    warnings += checks.background_warnings(background, len(dataset.classes))
    warnings += checks.copy_warnings(dataset.samples, load_samples(test, dataset.framing, "Checking")[0])
    if left_out:
        warnings.append(f"{len(left_out)} of the photos could not be used; the first is {left_out[0]}")
    if not test:
        warnings.append(
            "There is no test/ folder, so the scores are of the validation photos. The model did not learn "
            "from those, but its limits were set on them, which flatters the share answered ok."
        )
    figures = {
        "method": job.recipe.method,
        "seed": job.recipe.seed,
        "classes": dataset.classes,
        "photos": {
            "training": len(training.samples),
            "validation": len(validation.samples),
            "test": len(test),
        },
        "scored_on": scored_on,
        "scores": scores,
        "background_accuracy": background,
        "methods": rows,
        "left_out": left_out,
    }
    write_report(job.out, built.manifest, figures, outcomes, warnings)
    return figures, warnings


def load_dataset(job: Job) -> tuple[Dataset, list[str]]:
    """All but the test photos; and why some were left out."""
    photos = [photo for photo in job.photo_set.photos if not photo.is_test]
    framing = choose_framing(photos, job.recipe.size, job.recipe.field)
    samples, left_out = load_samples(photos, framing, "Reading photos")
    require_enough(job.folder, job.photo_set.classes, [sample.label for sample in samples])
    own = {photo.path.resolve() for photo in job.photo_set.photos}
    others = []
    for folder in job.other_folders:
        paths = find_photos(folder)
        if not paths or any(path.resolve() in own for path in paths):
            raise InputError(f"--other {folder}: it must hold photos, and none of those in {job.folder}")
        others += load_samples([Photo(path, "") for path in paths], framing, f"Reading {folder.name}")[0]
    return Dataset(
        samples, group_samples(samples), others, job.photo_set.classes, job.photo_set.healthy, framing
    ), left_out


def split(dataset: Dataset, seed: int, validation: Collection[Path] = ()) -> tuple[Dataset, Dataset]:
    """Training and validation."""
    if validation:
        is_held = np.array([sample.path in validation for sample in dataset.samples])
        return dataset.part(np.flatnonzero(~is_held)), dataset.part(np.flatnonzero(is_held))
    labels = [sample.label for sample in dataset.samples]
    one_in = np.clip(len(labels) // 200, 6, 10)  # past a few hundred photos, the limits gain little
    count = min(one_in, *np.bincount(dataset.targets()))
    kept, held = make_folds(labels, dataset.groups, int(count), seed)[0]
    return dataset.part(kept), dataset.part(held)


def _measure(built: Built, photos: list[Photo], method: str) -> tuple[list[Outcome], Figures]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        built.write(path)
        outcomes, size = judge_photos(path, photos), path.stat().st_size
    scores = score(outcomes, built.manifest.classes, built.manifest.healthy)
    return outcomes, method_row(method, outcomes, scores, size, built.trained.details)


def _cross_validate(dataset: Dataset, recipe: Recipe, folds: int) -> list[float]:
    dataset = framed_for(dataset, recipe)
    accuracies = []
    for kept, held in make_folds(
        [sample.label for sample in dataset.samples], dataset.groups, folds, recipe.seed
    ):
        unseen = dataset.part(held)
        logits, _ = learn(dataset.part(kept), recipe).answer(unseen.pictures())
        is_right = logits[:, : len(dataset.classes)].argmax(axis=1) == unseen.targets()
        accuracies.append(round(float(is_right.mean()), 4))
    return accuracies
