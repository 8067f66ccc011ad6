"""Runs the node's rule for a fixed camera over real frames, and over those with a leaf pasted in.

    python tools/evaluate_cameras.py DATA [CAMERA...] [--large FILE] [--part validation]

For a fair score, give the large network of `leafwatch-train symptoms --without CAMERA`.
An alert is true if it lies where and when `CAMERAS` has symptoms, which are model-labelled.
"""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from pathlib import Path

import click
import cv2
import numpy as np

from leafwatch.base.photo_paths import find_photos
from leafwatch.records.scan import Box, ScanSettings, overlap
from leafwatch.vision.classifier import LeafClassifier
from leafwatch.vision.memory import Memory, Report
from leafwatch.vision.second_look import LARGE_NETWORK
from leafwatch.vision.watch import watch
from leafwatch_train.symptoms.open_sets import Part, photos_of
from leafwatch_train.symptoms.scenes import CAMERAS, Camera

TWO_DAYS = timedelta(days=2)
PASTED_SHARE = 0.25  # of the frame's width
MOST_FRAMES = 6  # in those two days


def time_of(frame: Path) -> datetime:
    return datetime.strptime(frame.stem, "%Y%m%d-%H%M").replace(tzinfo=timezone.utc)


def reports(memory: Memory, classifier: LeafClassifier, frame: Path, photo: bytes) -> list[Report]:
    return watch(memory, classifier, photo, ScanSettings(), time_of(frame), is_fixed=True).reports


def pasted(frame: Path, leaf: Path, place: np.ndarray, rng: np.random.Generator) -> tuple[bytes, Box]:
    """An oval of the leaf's photo, which sways a little and takes on the frame's brightness."""
    scene = cv2.imread(str(frame))
    height, width = scene.shape[:2]
    side = round(PASTED_SHARE * width)
    left, top = ((place + rng.normal(0, 0.004, 2)).clip(0, 1) * (width - side, height - side)).astype(int)
    patch = cv2.resize(cv2.imread(str(leaf)), (side, side), interpolation=cv2.INTER_AREA)
    patch = cv2.convertScaleAbs(patch, alpha=np.clip(scene.mean() / 120, 0.75, 1.1))
    oval = cv2.blur(
        cv2.circle(np.zeros((side, side), np.float32), (side // 2,) * 2, side // 2 - 4, (1,), -1), (7, 7)
    )
    behind = scene[top : top + side, left : left + side]
    behind[:] = cv2.blendLinear(patch, np.ascontiguousarray(behind), oval, 1 - oval)
    return cv2.imencode(".jpg", scene)[1].tobytes(), (left / width, top / height, side / width, side / height)


def trials(
    classifier: LeafClassifier, memories: dict[Path, Memory], leaves: list[Path], rng: np.random.Generator
) -> Iterator[tuple[Path, bool]]:
    """Whether each leaf is told within two days. It appears after the first day, in a random place."""
    frames = list(memories)
    first, last = time_of(frames[0]) + timedelta(days=1), time_of(frames[-1]) - TWO_DAYS
    starts = [each for each in frames if first < time_of(each) <= last]
    for leaf in leaves:
        start, place = starts[rng.integers(len(starts))], rng.uniform(0.1, 0.9, 2)
        memory = memories[start].model_copy(deep=True)
        shown = [each for each in frames if timedelta() <= time_of(each) - time_of(start) < TWO_DAYS]
        photos = [(each, *pasted(each, leaf, place, rng)) for each in shown[:: -(-len(shown) // MOST_FRAMES)]]
        yield (
            leaf,
            any(
                report.is_alert and overlap(report.box, box)
                for frame, photo, box in photos
                for report in reports(memory, classifier, frame, photo)
            ),
        )


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("names", nargs=-1)
@click.option("--model", default="symptoms")
@click.option("--large", default=LARGE_NETWORK, type=Path)
@click.option("--part", default="test", type=click.Choice(["test", "validation"]))
@click.option(
    "--leaves", default=8, help="How many diseased leaves to paste into each camera, and as many healthy."
)
def main(data: Path, names: tuple[str, ...], model: str, large: Path, part: Part, leaves: int) -> None:
    classifier, apples = LeafClassifier(model, large=large), photos_of(data / "leaves", "apple-field", part)
    for name in names or (*CAMERAS, "ficus"):
        camera, frames = CAMERAS.get(name, Camera(0)), find_photos(data / "cameras" / name)
        memory, memories, counts = Memory(), {}, Counter[str]()
        for frame in frames:
            memories[frame] = memory.model_copy(deep=True)
            due = reports(memory, classifier, frame, frame.read_bytes())
            for report in due:
                click.echo(f"  {frame.stem} {report.kind} {report.box} {report.confidence}")
            if boxes := [each.box for each in due if each.is_alert]:
                is_true = camera.faint_from <= frame.name and overlap(boxes[0], camera.sick)
                counts["true alerts" if is_true else "false alerts"] += 1
            counts["questions"] += any(not each.is_alert for each in due)
        rng = np.random.default_rng(list(name.encode()))
        for title, side in (("diseased", False), ("healthy", True)) if name in CAMERAS and leaves else ():
            choices = [each for each in apples if (each.parent.name == "healthy") == side]
            chosen = [choices[each] for each in rng.choice(len(choices), leaves, replace=False)]
            counts[f"of {leaves} {title} leaves told"] = sum(
                told for _, told in trials(classifier, memories, chosen, rng)
            )
        weeks = (time_of(frames[-1]) - time_of(frames[0])) / timedelta(weeks=1)
        click.echo(
            f"{name}, {weeks:.1f} weeks: {', '.join(f'{count} {what}' for what, count in counts.items())}"
        )


if __name__ == "__main__":
    main()
