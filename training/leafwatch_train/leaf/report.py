"""The page beside a leaf model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from leafwatch.base.errors import InputError
from leafwatch.records.scan import ScanSettings
from leafwatch.vision.decode import read_photo
from leafwatch.vision.manifest import LeafManifest
from leafwatch.vision.preprocess import find_patches
from leafwatch_train.leaf.scores import Figures, Outcome
from leafwatch_train.report import Report

_MISTAKES = 12
_HEADLINES = {
    "accuracy": "Right, counting every photo",
    "ok": "Answered ok",
    "accuracy_when_ok": "Right, among those answered ok",
    "sure_and_wrong": "Answered ok, and wrong",
    "false_healthy": "Diseased, yet answered ok and healthy",
}


def write_report(
    out: Path, manifest: LeafManifest, figures: Figures, outcomes: Sequence[Outcome], warnings: list[str]
) -> None:
    scores, photos = figures["scores"], figures["photos"]
    report = Report(f"Leaf model {manifest.name}", warnings)
    missed = sum(
        each.verdict.status == "ok" and each.photo.label != each.verdict.label == manifest.healthy
        for each in outcomes
    )
    right, answered = (f"{100 * scores[key]:.0f} %" for key in ("accuracy", "ok"))
    report.answer.append(
        f"On {scores['photos']} {figures['scored_on']} photos it was right {right} of the time, "
        f"and sure enough to answer {answered}. Diseased leaves called healthy: {missed}."
    )
    report.methods(
        f"Method {manifest.method}, learned from {photos['training']} photos; its limits were set on "
        f"{photos['validation']} others. The scores are of the exported file, run by the node's own code on "
        f"{scores['photos']} {figures['scored_on']} photos. Brackets hold 95 % Wilson intervals. "
        f"{manifest.credit}"
    )
    report.table(
        [{"Photos": title, "Share": percent(scores, key)} for key, title in _HEADLINES.items()],
        "Scores, with 95 % intervals",
    )

    report.heading("By class")
    binary = scores["healthy_against_diseased"]
    report.table(
        [_class_row(*each) for each in (*scores["classes"].items(), ("any disease", binary))],
        "Scores by class",
    )
    report.text(
        f"Macro F1: {scores['macro_f1']:.3f}. Healthy against diseased: {percent(binary, 'accuracy')} right."
    )
    report.plot(
        _confusion(np.array(scores["confusion"]), manifest.classes), "The best class, whatever the status."
    )

    report.heading("Calibration")
    if scores["calibration"]:
        caption = (
            f"On the diagonal, confidence means what it says. Mean gap: {scores['calibration_error']:.3f}."
        )
        report.plot(_calibration(scores["calibration"]), caption)
    report.table(
        [
            {"Class": label, "Least confidence for ok": bar}
            for label, bar in manifest.trust.min_confidence.items()
        ],
        "Limits",
    )

    report.heading("The worst mistakes")
    if mistakes := _worst(outcomes, manifest.healthy):
        report.plot(
            _gallery(mistakes, manifest),
            "As the model saw them. Check these labels first: some may be wrong.",
        )
    else:
        report.text("There were none.")

    report.heading("Size and time")
    report.table([_method_row(each) for each in figures["methods"]], "Methods compared")
    report.text("Time is the median CPU time from file to verdict, on one thread of the training computer.")
    if figures["left_out"]:
        with report.folded("Photos left out"):
            report.table([{"Photo, and why": line} for line in figures["left_out"]], "Photos left out")
    report.write(out, figures)


def percent(scores: Figures, key: str) -> str:
    if scores[key] is None:
        return "–"
    low, high = scores[f"{key}_interval"]
    return f"{100 * scores[key]:.1f} % [{100 * low:.1f}, {100 * high:.1f}]"


def _class_row(label: str, scores: Figures) -> dict[str, object]:
    shares = {"Precision": percent(scores, "precision"), "Recall": percent(scores, "recall")}
    return {"Class": label, "Photos": scores["photos"], **shares, "F1": scores["f1"]}


def _method_row(method: Figures) -> dict[str, object]:
    row = {
        "Method": method["method"],
        "Accuracy": method["accuracy"],
        "Macro F1": method["macro_f1"],
        "Healthy against diseased": method["healthy_against_diseased"],
        "MB": method["megabytes"],
        "ms": method["ms"],
    }
    if folds := method.get("fold_accuracies"):
        row[f"{len(folds)}-fold accuracy"] = f"{np.mean(folds):.3f} ± {np.std(folds, ddof=1):.3f}"
    return row | {
        "Settings": ", ".join(f"{key} {value}" for key, value in method["details"].items() if value)
    }


def _confusion(counts: np.typing.NDArray[np.int_], classes: list[str]) -> Figure:
    figure = Figure(figsize=(2.5 + 0.45 * len(classes),) * 2)
    axes = figure.subplots()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Greens", vmin=0, vmax=1)
    axes.set_xticks(range(len(classes)), classes, rotation=45, ha="right")
    axes.set_yticks(range(len(classes)), classes)
    axes.set(xlabel="The model said", ylabel="The label")
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour)
    return figure


def _calibration(bins: list[Figures]) -> Figure:
    figure = Figure(figsize=(4.5, 4))
    axes = figure.subplots()
    confidence = [each["confidence"] for each in bins]
    axes.plot([0, 1], [0, 1], color="grey", linewidth=1)
    axes.vlines(confidence, *zip(*(each["accuracy_interval"] for each in bins), strict=True), color="green")
    axes.plot(confidence, [each["accuracy"] for each in bins], "o", color="green")
    axes.set(xlabel="Confidence", ylabel="Share right", xlim=(0.3, 1.02), ylim=(0, 1.02))
    return figure


def _worst(outcomes: Sequence[Outcome], healthy: str) -> list[Outcome]:
    """Those answered ok come first, and among them a false healthy."""
    wrong = [each for each in outcomes if each.verdict.label and not each.is_right]
    wrong.sort(
        key=lambda each: (each.verdict.status == "ok", each.verdict.label == healthy, each.verdict.confidence)
    )
    return wrong[::-1][:_MISTAKES]


def _gallery(mistakes: list[Outcome], manifest: LeafManifest) -> Figure:
    framing, rows = manifest.framing, (len(mistakes) + 3) // 4
    figure = Figure(figsize=(10, rows * (0.8 + 2.3 * framing.height / framing.width)), layout="constrained")
    for place, mistake in enumerate(mistakes, 1):
        axes = figure.add_subplot(rows, 4, place)
        axes.set_axis_off()
        verdict, photo = mistake.verdict, mistake.photo
        said = f"{verdict.label} {verdict.confidence:.2f}, {verdict.status}"
        title = f"{photo.path.name[-30:]}\nis {photo.label}\nsaid {said}"
        axes.set_title(title.encode(errors="replace").decode(), fontsize=8)
        try:
            patch = find_patches(read_photo(photo.path), framing, ScanSettings())[0]
        except InputError:  # it was moved while the model trained
            continue
        axes.imshow(patch.picture() if patch.view else patch.pixels)
    return figure
