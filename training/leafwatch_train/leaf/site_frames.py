"""A site's own camera model: `symptoms`, with a head that the site's labels have taught.

The head names each spot and moves its score a little. No network is changed, so none forgets other leaves.
"""

from dataclasses import replace

import numpy as np
import onnx

from leafwatch.base.errors import InputError
from leafwatch.base.model_paths import SHIPPED
from leafwatch.records.scan import WHOLE_PHOTO, Box
from leafwatch.records.verdict import DISEASED
from leafwatch.vision.cells import Plane, Suspect
from leafwatch.vision.classifier import LeafClassifier
from leafwatch.vision.decode import Decoder, Pixels, read_photo
from leafwatch.vision.frames import first_pixels, scan_region
from leafwatch.vision.preprocess import crop
from leafwatch.vision.second_look import embed, window_around
from leafwatch_train.leaf.build import write_leaf_model
from leafwatch_train.leaf.heads import fit_head
from leafwatch_train.leaf.job import Job
from leafwatch_train.leaf.photos import Photo, require_enough
from leafwatch_train.leaf.progress import progress
from leafwatch_train.leaf.report import write_report
from leafwatch_train.leaf.scores import judge_photos, method_row, score

_SYMPTOMS = SHIPPED / "symptoms.onnx"
_HELD_OUT = 5  # one in so many


def teach_symptoms(job: Job) -> None:
    symptoms, classes, healthy = LeafClassifier(_SYMPTOMS), job.photo_set.classes, job.photo_set.healthy
    training, scored = _split(job.photo_set.photos, classes)
    embeddings, left_out = {}, []
    for photo in progress(training, "Reading photos"):
        try:
            embeddings[photo] = _worst_spot(symptoms, Decoder(read_photo(photo.path)))
        except InputError as error:
            left_out.append(f"{photo.path}: {error}")
    require_enough(job.folder, classes, [photo.label for photo in (*embeddings, *scored)])
    if missing := set(classes) - {photo.label for photo in embeddings}:
        raise InputError(
            f'{job.folder}: too few photos of "{min(missing)}" can be read; the first is {left_out[0]}'
        )
    targets = np.array([classes.index(photo.label) for photo in embeddings])
    names = [symptoms.manifest.healthy if each == healthy else each for each in classes]
    head = fit_head(symptoms.large, np.stack(list(embeddings.values())), targets, names)
    assert symptoms.manifest.second_look is not None
    manifest = symptoms.manifest.model_copy(
        update={
            "name": job.out.stem,
            "credit": f"{job.credit} {symptoms.manifest.credit}".strip(),
            "second_look": symptoms.manifest.second_look.model_copy(update={"head": head}),
        }
    )
    write_leaf_model(job.out, onnx.load(_SYMPTOMS), manifest)

    # A name is a bonus, so the scores are of healthy against diseased.
    scored = [replace(each, label=manifest.healthy if each.label == healthy else DISEASED) for each in scored]
    rows = []
    for title, model in (("symptoms as shipped", _SYMPTOMS), ("with these labels", job.out)):
        outcomes = [
            replace(each, verdict=each.verdict.model_copy(update={"label": DISEASED}))
            if each.verdict.symptoms
            else each
            for each in judge_photos(model, scored)
        ]
        scores = score(outcomes, manifest.classes, manifest.healthy)
        rows.append(method_row(title, outcomes, scores, model.stat().st_size, {}))
    warnings = list(job.photo_set.warnings)
    if rows[1]["accuracy"] < rows[0]["accuracy"]:
        warnings.append("It did worse than symptoms as shipped; check the labels, or label more photos.")
    if left_out:
        warnings.append(f"{len(left_out)} of the photos could not be used; the first is {left_out[0]}")
    is_test = scored[0].is_test
    figures = {
        "method": "frames",
        "classes": classes,
        "photos": {
            "training": len(embeddings),
            "validation": len(scored) * (not is_test),
            "test": len(scored) * is_test,
        },
        "scored_on": "test" if is_test else "validation",
        "scores": scores,
        "methods": rows[::-1],
        "left_out": left_out,
    }
    write_report(job.out, manifest, figures, outcomes, warnings)


def _split(photos: list[Photo], classes: list[str]) -> tuple[list[Photo], list[Photo]]:
    """Without test photos, the last of each class are held out: neighbouring frames are near copies."""
    held = [photo for photo in photos if photo.is_test]
    for label in [] if held else classes:
        members = [photo for photo in photos if photo.label == label]
        held += members[-max(1, len(members) // _HELD_OUT) :]
    return [photo for photo in photos if photo not in held], held


def _worst_spot(symptoms: LeafClassifier, decoder: Decoder) -> Plane:
    """Its embedding, as the node's second look would have it; or that of the whole, if it finds no spot."""
    windows: list[tuple[Pixels, Box]] = [(first_pixels(decoder, WHOLE_PHOTO), WHOLE_PHOTO)]

    def note(suspects: list[Suspect], picture: Pixels, _: float) -> list[Suspect]:
        windows.extend((picture, window_around(each, picture)) for each in suspects[:1])
        return suspects

    scan_region(symptoms.graph, symptoms.manifest, decoder, WHOLE_PHOTO, note)
    return embed(*symptoms.large.see(crop(*windows[-1])))
