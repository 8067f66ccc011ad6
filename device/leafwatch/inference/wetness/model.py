"""Wetness estimators that come from a model file."""

import logging
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field, field_validator

from leafwatch.agronomy.wetness import Estimator, rule_estimator, threshold_estimator
from leafwatch.base.settings import Cultivation
from leafwatch.inference.manifest import Manifest, Part
from leafwatch.inference.wetness.inputs import INPUTS, model_inputs
from leafwatch.records.hour import Hour

# The graph takes a row of inputs an hour, and answers with a margin: the hour is wet from 0 up.
GRAPH_INPUT, GRAPH_OUTPUT = "inputs", "margin"

log = logging.getLogger(__name__)


class WetnessInput(Part):
    name: str
    unit: str
    low: float = Field(description="The least that training saw.")
    high: float

    @field_validator("name")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in INPUTS:
            raise ValueError(f'"{name}" is from a newer Leafwatch')
        return name


class WetnessManifest(Manifest):
    task: Literal["wetness"] = "wetness"
    setting: Cultivation | None = Field(description="Where its data came from, if the trainer was told.")
    inputs: list[WetnessInput] = Field(min_length=1)
    fallback_rh_pct: float = Field(description="An hour that lacks an input is wet from this humidity.")


def load_estimator(model: str | None, setting: Cultivation) -> Estimator:
    """With no model, the humidity rule of the setting."""
    if model is None:
        return rule_estimator(setting)
    # ONNX Runtime stays out of a process that only reads manifests.
    from leafwatch.inference.runtime import load_model

    loaded = load_model(model, WetnessManifest)
    manifest = loaded.manifest
    if (manifest.setting, setting) == ("field", "greenhouse"):
        log.warning("%s is an outdoor model, so this greenhouse uses the indoor humidity rule instead", model)
        return rule_estimator(setting)
    names = [each.name for each in manifest.inputs]
    fallback = threshold_estimator(manifest.fallback_rh_pct)

    def estimate(hours: Sequence[Hour]) -> list[bool | None]:
        inputs = model_inputs(hours, names, sheltered=manifest.setting == "greenhouse")
        complete = np.flatnonzero(~np.isnan(inputs).any(axis=1))
        answers = fallback(hours)
        if len(complete):
            margins = loaded.graph.run({GRAPH_INPUT: inputs[complete]})[GRAPH_OUTPUT]
            for row, wet in zip(complete.tolist(), (margins >= 0).tolist(), strict=True):
                answers[row] = wet
        return answers

    return estimate
