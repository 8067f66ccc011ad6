"""Checks a model file whatever its task."""

from pathlib import Path

from leafwatch.errors import ModelError
from leafwatch.models.manifest import Manifest
from leafwatch.models.runtime import load_model
from leafwatch.tabular.manifest import TableManifest
from leafwatch.vision.manifest import LeafManifest
from leafwatch.weather.wetness_model import WetnessManifest

_MANIFESTS: dict[str, type[Manifest]] = {
    "leaf": LeafManifest,
    "wetness": WetnessManifest,
    "severity": TableManifest,
    "survey": TableManifest,
}


def check_model(model: str | Path) -> Manifest:
    """Its manifest, once that and the self-test have passed."""
    task = load_model(model, Manifest).manifest.task
    if task not in _MANIFESTS:
        raise ModelError(f'{model}: this Leafwatch knows no "{task}" models; upgrade it')
    return load_model(model, _MANIFESTS[task]).manifest
