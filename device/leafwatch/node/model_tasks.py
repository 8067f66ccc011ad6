"""Checks a model file whatever its task."""

from pathlib import Path

from leafwatch.base.errors import ModelError
from leafwatch.base.model_paths import find_model
from leafwatch.inference.manifest import Manifest
from leafwatch.inference.prediction.manifest import TableManifest
from leafwatch.inference.runtime import load_model, read_manifest
from leafwatch.inference.wetness.model import WetnessManifest
from leafwatch.vision.manifest import LeafManifest

_MANIFESTS: dict[str, type[Manifest]] = {
    "leaf": LeafManifest,
    "wetness": WetnessManifest,
    "severity": TableManifest,
    "survey": TableManifest,
}


def check_model(model: str | Path) -> Manifest:
    """Its manifest, once that and the self-test have passed."""
    loaded = load_model(model, Manifest)
    task = loaded.manifest.task
    if task not in _MANIFESTS:
        raise ModelError(f'{model}: this Leafwatch knows no "{task}" models; upgrade it')
    return read_manifest(find_model(model), loaded.graph, _MANIFESTS[task])
