"""Sets the model's limits. This is the only use of apple-field/train: no weight is learned from it."""

from pathlib import Path

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from leafwatch.inference.runtime import load_model
from leafwatch.records.scan import WHOLE_PHOTO
from leafwatch.records.verdict import DISEASED
from leafwatch.vision.decode import Decoder
from leafwatch.vision.frame_verdict import corrected_score
from leafwatch.vision.frames import scan_region
from leafwatch.vision.manifest import FrameCalibration, LeafManifest
from leafwatch_train.symptoms.frames import frames
from leafwatch_train.symptoms.open_sets import photos_of

# Each is a little under its goal, since new photos will not be just like these.
_HEALTHY_FLAGGED, _DISEASED_CLEARED, _HEALTHY_FRAMES_FLAGGED = 0.045, 0.04, 0.06
_FRAMES = 150


def with_limits(model: Path, leaves: Path) -> LeafManifest:
    loaded = load_model(model, LeafManifest)
    manifest = loaded.manifest

    def worst(photos: list[bytes]) -> list[tuple[float, float]]:
        scans = (scan_region(loaded.graph, manifest, Decoder(photo), WHOLE_PHOTO) for photo in photos)
        return [(max(scan.spots)[0], scan.leaves) for scan in scans if scan.spots]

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
