"""Sets the model's limits. This is the only use of apple-field/train: no weight is learned from it."""

from pathlib import Path

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from leafwatch.records.scan import ScanSettings
from leafwatch.records.verdict import DISEASED
from leafwatch.vision.classifier import LeafClassifier
from leafwatch.vision.frame_verdict import corrected_score
from leafwatch.vision.manifest import FrameCalibration, LeafManifest
from leafwatch_train.leaf.progress import progress
from leafwatch_train.symptoms.frames import frames
from leafwatch_train.symptoms.open_sets import photos_of

# Each is a little under its goal, since new photos will not be just like these.
_HEALTHY_FLAGGED, _DISEASED_CLEARED, _HEALTHY_FRAMES_FLAGGED = 0.045, 0.025, 0.04
_FRAMES = 100


def with_limits(model: Path, large: Path, leaves: Path) -> LeafManifest:
    """`model` has rough limits already, which say when it takes a second look."""
    classifier = LeafClassifier(model, large=large)
    manifest = classifier.manifest

    def worst(photos: list[bytes]) -> list[tuple[float, float]]:
        seen = (classifier.inspect(photo, ScanSettings()) for photo in progress(photos, "Setting limits"))
        return [(max(scan.spots).score, scan.leaves) for each in seen for scan in each.scans if scan.spots]

    def scores(seen: list[tuple[float, float]], penalty: float) -> np.ndarray:
        return np.array([corrected_score(score, count, penalty) for score, count in seen])

    photos = photos_of(leaves, "apple-field", "train") + photos_of(leaves, "apple-field", "validation")
    healthy, diseased = (
        worst([photo.read_bytes() for photo in photos if (photo.parent.name == "healthy") == side])
        for side in (True, False)
    )
    healthy_frames = worst(list(frames(photos, 0, _FRAMES, (2304, 1296))))
    for penalty in np.arange(0, 3, 0.05).round(2).tolist():
        flag = np.quantile(scores(healthy, penalty), 1 - _HEALTHY_FLAGGED)
        if np.mean(scores(healthy_frames, penalty) > flag) <= _HEALTHY_FRAMES_FLAGGED:
            break
    clear = np.quantile(scores(diseased, penalty), _DISEASED_CLEARED)

    # A confidence is for a photo that is as likely to be healthy as diseased.
    truth = np.repeat([0, 1], [len(healthy), len(diseased)])
    fit = LogisticRegression(class_weight="balanced").fit(scores(healthy + diseased, penalty)[:, None], truth)
    temperature = 1 / fit.coef_.item()
    offset = -fit.intercept_.item() * temperature
    bars = {DISEASED: expit((flag - offset) / temperature), "healthy": expit((offset - clear) / temperature)}
    limits = {
        "temperature": temperature,
        "min_confidence": {label: float(bar) for label, bar in bars.items()},
    }
    calibration = FrameCalibration(offset=offset, area_penalty=penalty)
    return manifest.model_copy(
        update={"frame": calibration, "trust": manifest.trust.model_copy(update=limits)}
    )
