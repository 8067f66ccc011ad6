"""The whole job: read, split, learn, set the limits, export, score the file, report."""

import statistics
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from leafwatch.base.errors import InputError
from leafwatch.base.photo_paths import find_photos
from leafwatch_train.leaf import checks
from leafwatch_train.leaf.build import Built, build, framed_for, learn
from leafwatch_train.leaf.lesson import Lesson
from leafwatch_train.leaf.methods import Recipe
from leafwatch_train.leaf.photos import Album, Photo, require_enough
from leafwatch_train.leaf.report import write_report
from leafwatch_train.leaf.samples import choose_framing, load_samples
from leafwatch_train.leaf.scores import Figures, Outcome, judge_photos, score
from leafwatch_train.leaf.splits import group_samples, make_folds

_IN_MANIFEST = ("photos", "accuracy", "macro_f1", "ok", "accuracy_when_ok", "sure_and_wrong", "false_healthy")


@dataclass(frozen=True)
class Job:
    folder: Path
    album: Album
    out: Path
    recipe: Recipe
    other_folders: Sequence[Path] = ()
    compare: Sequence[str] = ()
    folds: int | None = None
    credit: str = ""


def run_job(job: Job) -> tuple[Figures, list[str]]:
    """The figures and the warnings, as they are written beside the model."""
    lesson, left_out = load_lesson(job)
    if job.folds and job.folds > (fewest := np.bincount(lesson.targets()).min()):
        raise InputError(f"--folds {job.folds}: the smallest class has only {fewest} photos; use fewer folds")
    training, validation = split(lesson, job.recipe.seed)
    test = [photo for photo in job.album.photos if photo.is_test]
    scored = test or [Photo(sample.path, sample.label) for sample in validation.samples]
    scored_on = "test" if test else "validation"

    def try_method(method: str) -> tuple[Built, list[Outcome], list[Figures]]:
        recipe = replace(job.recipe, method=method)
        built = build(training, validation, recipe, job.out.stem, job.credit)
        outcomes, row = _measure(built, scored, method)
        if job.folds:
            row["fold_accuracies"] = _cross_validate(lesson, recipe, job.folds)
        if built.unquantized is None:
            return built, outcomes, [row]
        source = replace(built, network=built.unquantized)
        return built, outcomes, [row, _measure(source, scored, f"{method} before quantizing")[1]]

    built, outcomes, rows = try_method(job.recipe.method)
    scores = score(outcomes, lesson.classes, lesson.healthy)
    kept = {"scored_on": scored_on} | {key: scores[key] for key in _IN_MANIFEST}
    built = replace(built, manifest=built.manifest.model_copy(update={"scores": kept}))
    built.write(job.out)
    for method in job.compare:
        rows += try_method(method)[2]

    background = checks.background_accuracy(lesson, job.recipe.seed)
    warnings = [*job.album.warnings, *built.learned.warnings]
    warnings += checks.background_warnings(background, len(lesson.classes))
    warnings += checks.copy_warnings(lesson.samples, load_samples(test, lesson.framing, "Checking")[0])
    if left_out:
        warnings.append(f"{len(left_out)} photos could not be used; the first is {left_out[0]}.")
    if not test:
        warnings.append(
            "There is no test/ folder, so the scores are of the validation photos. The model did not learn "
            "from those, but its limits were set on them, which flatters the share answered ok."
        )
    figures = {
        "method": job.recipe.method,
        "seed": job.recipe.seed,
        "classes": lesson.classes,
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


def load_lesson(job: Job) -> tuple[Lesson, list[str]]:
    """All but the test photos; and why some were left out."""
    photos = [photo for photo in job.album.photos if not photo.is_test]
    framing = choose_framing(photos, job.recipe.size, job.recipe.field)
    samples, left_out = load_samples(photos, framing, "Reading photos")
    require_enough(job.folder, job.album.classes, [sample.label for sample in samples])
    own = {photo.path.resolve() for photo in job.album.photos}
    others = []
    for folder in job.other_folders:
        paths = find_photos(folder)
        if not paths or any(path.resolve() in own for path in paths):
            raise InputError(f"--other {folder}: it must hold photos, and none of those in {job.folder}")
        others += load_samples([Photo(path, "") for path in paths], framing, f"Reading {folder.name}")[0]
    return Lesson(
        samples, group_samples(samples), others, job.album.classes, job.album.healthy, framing
    ), left_out


def split(lesson: Lesson, seed: int) -> tuple[Lesson, Lesson]:
    """Training and validation."""
    labels = [sample.label for sample in lesson.samples]
    one_in = np.clip(len(labels) // 200, 6, 10)  # past a few hundred photos, the limits gain little
    count = min(one_in, *np.bincount(lesson.targets()))
    kept, held = make_folds(labels, lesson.groups, int(count), seed)[0]
    return lesson.part(kept), lesson.part(held)


def _measure(built: Built, photos: list[Photo], method: str) -> tuple[list[Outcome], Figures]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        built.write(path)
        outcomes, size = judge_photos(path, photos), path.stat().st_size
    scores = score(outcomes, built.manifest.classes, built.manifest.healthy)
    return outcomes, {
        "method": method,
        "accuracy": scores["accuracy"],
        "macro_f1": scores["macro_f1"],
        "healthy_against_diseased": scores["healthy_against_diseased"]["accuracy"],
        "ok": scores["ok"],
        "megabytes": round(size / 1e6, 3),
        "ms": round(statistics.median(each.ms for each in outcomes), 3),
        "details": built.learned.details,
    }


def _cross_validate(lesson: Lesson, recipe: Recipe, folds: int) -> list[float]:
    lesson = framed_for(lesson, recipe)
    accuracies = []
    for kept, held in make_folds(
        [sample.label for sample in lesson.samples], lesson.groups, folds, recipe.seed
    ):
        unseen = lesson.part(held)
        logits, _ = learn(lesson.part(kept), recipe).answer(unseen.pictures())
        is_right = logits[:, : len(lesson.classes)].argmax(axis=1) == unseen.targets()
        accuracies.append(round(float(is_right.mean()), 4))
    return accuracies
