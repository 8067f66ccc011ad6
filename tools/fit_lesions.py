"""Fits the weights that tell a lesion's pixels from a leaf's.

    python tools/fit_lesions.py DATA/leaves

It learns from the masks in coffee-masks/train, and from healthy olive, apple and tomato leaves, so that
another green is not taken for disease. It prints scores on a quarter held out, then fits on all and
writes the weights.
"""

import json
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import click
import cv2
import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from leafwatch.base.photo_paths import find_photos
from leafwatch.records.scan import ScanSettings
from leafwatch.vision.decode import Pixels
from leafwatch.vision.lesions import WEIGHTS, Mask, leaf_mask, pixel_features
from leafwatch.vision.preprocess import find_patches
from leafwatch_train.leaf.augment import relight
from leafwatch_train.leaf.paint import blend
from leafwatch_train.leaf.samples import SQUARE

Array = NDArray[np.float32]
CREDIT = "Fitted to the coffee leaf masks of Esgario, Krohling and Ventura (MIT), and to healthy leaves"


@dataclass(frozen=True)
class Leaf:
    pixels: Pixels
    inside: Mask
    lesions: Mask
    lesion_pct: float

    @cached_property
    def features(self) -> Array:
        return pixel_features(self.pixels, self.inside)

    @property
    def is_lesion(self) -> Mask:
        return self.lesions[self.inside]


def read_leaf(photo: Path, mask: Path | None = None) -> Leaf | None:
    patch = find_patches(photo.read_bytes(), SQUARE, ScanSettings())[0]
    inside = leaf_mask(patch)
    if inside is None:
        return None
    truth = cv2.imread(str(mask), cv2.IMREAD_GRAYSCALE) if mask else inside * 128
    return Leaf(
        patch.pixels, inside, truth == 255, 100 * np.count_nonzero(truth == 255) / np.count_nonzero(truth)
    )


def infected(leaf: Leaf, donor: Leaf) -> Leaf:
    """With the donor's lesions, or else the fit would learn that only coffee has any."""
    size = leaf.inside.shape[::-1]
    opacity = cv2.blur(cv2.resize(donor.lesions.astype(np.float32), size) * leaf.inside, (3, 3))
    pixels = blend(cv2.resize(donor.pixels, size), leaf.pixels, opacity)
    return replace(leaf, pixels=pixels, lesions=opacity > 0.5)


def fit(masked: list[Leaf], healthy: list[Leaf]) -> dict[str, Array]:
    rng = np.random.default_rng(0)
    others = healthy + [infected(leaf, masked[rng.integers(len(masked))]) for leaf in healthy]
    relit = [replace(leaf, pixels=relight(leaf.pixels, rng, 0.7)) for leaf in masked]
    steps = [(leaf, 13) for leaf in masked + relit] + [(leaf, 61) for leaf in others]
    features = np.concatenate([leaf.features[::step] for leaf, step in steps])
    is_lesion = np.concatenate([leaf.is_lesion[::step] for leaf, step in steps])
    centre, spread = features.mean(axis=0), features.std(axis=0)
    network = MLPClassifier(
        (24,), batch_size=512, learning_rate_init=0.004, max_iter=25, alpha=0.01, random_state=0
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        network.fit((features - centre) / spread, is_lesion)
    hidden = network.coefs_[0] / spread[:, None]
    weights = {"hidden": hidden, "hidden_bias": network.intercepts_[0] - centre @ hidden}
    weights["output"] = network.coefs_[1][:, 0]
    # The threshold that gets the total area right, rather than the most pixels.
    scores = np.concatenate([pixel_scores(weights, leaf) for leaf in masked])
    share = np.concatenate([leaf.is_lesion for leaf in masked]).mean()
    return weights | {"threshold": np.quantile(scores, 1 - share)}


def pixel_scores(weights: dict[str, Array], leaf: Leaf) -> Array:
    return np.maximum(leaf.features @ weights["hidden"] + weights["hidden_bias"], 0) @ weights["output"]


def areas(weights: dict[str, Array], leaves: list[Leaf]) -> Array:
    return np.array([100 * np.mean(pixel_scores(weights, leaf) > weights["threshold"]) for leaf in leaves])


@click.command(help=__doc__)
@click.argument("leaves", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(leaves: Path) -> None:
    coffee = leaves / "coffee-masks" / "train"
    found = [
        read_leaf(photo, coffee / "masks" / f"{photo.stem}.png") for photo in find_photos(coffee / "images")
    ]
    masked = [leaf for leaf in found if leaf]
    healthy = []
    for crop in ("olive", "apple-lab", "tomato-lab"):
        photos = find_photos(leaves / crop / "train" / "healthy")
        healthy += [leaf for photo in photos[:: len(photos) // 50] if (leaf := read_leaf(photo))]

    validation = fit(*([leaf for place, leaf in enumerate(each) if place % 4] for each in (masked, healthy)))
    ours, truth = areas(validation, masked[::4]), np.array([leaf.lesion_pct for leaf in masked[::4]])
    concordance = (
        2 * np.cov(ours, truth, bias=True)[0, 1] / (ours.var() + truth.var() + (ours - truth).mean() ** 2)
    )
    click.echo(
        f"Held out: concordance {concordance:.3f}, mean error {np.abs(ours - truth).mean():.2f} points"
    )
    click.echo(f"Healthy leaves, held out: mean area {areas(validation, healthy[::4]).mean():.2f} %")

    weights = {name: np.round(np.float64(array), 3).tolist() for name, array in fit(masked, healthy).items()}
    WEIGHTS.write_text(json.dumps({"credit": CREDIT, **weights}) + "\n")


if __name__ == "__main__":
    main()
