"""Scores the shipped leaf models on photos made worse: wrongly exposed, or with a small diseased leaf added.

Both are synthetic changes to real photos. Usage: python tools/stress_leaf_models.py DATA/leaves train|test
"""

import argparse
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from leafwatch.base.photo_paths import find_photos
from leafwatch.vision.classifier import LeafClassifier
from leafwatch.vision.decode import Pixels, decode
from leafwatch.vision.locate import find_sheet, thumbnail

SETS = {"olive": "olive", "apple": "apple-lab", "tomato": "tomato-lab"}
STOPS = (-4, -3, -2, -1, 0, 1, 2, 3)
SCALES = (1 / 2, 1 / 3, 1 / 5)
SHEETS = 40
_GAMMA = 2.2
_NOISE = np.random.default_rng(0).normal(0, 1.5, (1000, 1000, 3)).astype(np.float32)


def jpeg(pixels: Pixels) -> bytes:
    return cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def exposed(pixels: Pixels, stops: int) -> bytes:
    levels = np.minimum(np.arange(256, dtype=np.float32) * 2 ** (stops / _GAMMA), 255)
    noise = _NOISE[: pixels.shape[0], : pixels.shape[1]] if stops < 0 else 0
    return jpeg(np.clip(cv2.LUT(pixels, levels) + noise + 0.5, 0, 255).astype(np.uint8))


def pair_on_sheet(large: Pixels, small: Pixels, scale: float) -> bytes | None:
    """Each leaf is cut out, and laid on the first photo's colour of paper."""
    sheets = [find_sheet(thumbnail(pixels)) for pixels in (large, small)]
    if sheets[0] is None or sheets[1] is None:
        return None
    photo = np.full((900, 1200, 3), sheets[0].colour_at(0.5, 0.5), np.uint8)
    for pixels, sheet, length, left in ((large, sheets[0], 700, 40), (small, sheets[1], 700 * scale, 800)):
        outline = (sheet.outlines[0] * pixels.shape[1::-1]).astype(np.int32)
        mask = cv2.fillPoly(np.zeros(pixels.shape[:2], np.uint8), [outline], 255)
        x, y, width, height = cv2.boundingRect(outline)
        zoom = length / max(width, height)
        cut_out = np.dstack([pixels, mask])[y : y + height, x : x + width]
        leaf = cv2.resize(cut_out, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        np.copyto(
            photo[100:, left:][: leaf.shape[0], : leaf.shape[1]], leaf[..., :3], where=leaf[..., 3:] > 127
        )
    return jpeg(photo)


def outcome(classifier: LeafClassifier, photo: bytes, truth: str) -> str:
    verdict = classifier.judge(photo)
    if verdict.status != "ok":
        return "refused"
    return "right" if verdict.label == truth else "false healthy" if verdict.label == "healthy" else "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=["train", "test"])
    parser.add_argument("--step", type=int, default=1, help="Take every so-manyth photo.")
    parser.add_argument("--stops", type=int, nargs="*", default=STOPS)
    options = parser.parse_args()
    for model, folder in SETS.items():
        classifier = LeafClassifier(model)
        paths = find_photos(options.data / folder / options.part)[:: options.step]
        photos = [(path.parent.name, decode(path.read_bytes(), 1000)[0]) for path in paths]
        for stops in options.stops:
            counts = Counter(outcome(classifier, exposed(pixels, stops), label) for label, pixels in photos)
            print(f"{model}, {stops:+} EV: {dict(sorted(counts.items()))}", flush=True)
        healthy = [pixels for label, pixels in photos if label == "healthy"]
        diseased = [(label, pixels) for label, pixels in photos if label != "healthy"]
        for scale in SCALES:
            counts = Counter(
                outcome(classifier, sheet, label)
                for place, (label, pixels) in enumerate(diseased[:: max(1, len(diseased) // SHEETS)][:SHEETS])
                if (sheet := pair_on_sheet(healthy[place % len(healthy)], pixels, scale))
            )
            print(f"{model}, small leaf at {scale:.2f}: {dict(sorted(counts.items()))}", flush=True)


if __name__ == "__main__":
    main()
