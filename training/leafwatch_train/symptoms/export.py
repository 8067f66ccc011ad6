"""From the trained network to the model file."""

from pathlib import Path

import cv2
import numpy as np
import torch
from leafwatch_train.symptoms.open_sets import credit, photos_of

from leafwatch.records.verdict import DISEASED
from leafwatch.vision.manifest import FrameCalibration, Framing, LeafManifest, Trust
from leafwatch_train.export import check_agreement
from leafwatch_train.leaf.build import write_leaf_model
from leafwatch_train.leaf.quantize import normalise, quantize, taking_pixels, trace
from leafwatch_train.symptoms.limits import with_limits
from leafwatch_train.symptoms.networks import CellNetwork

SIDE = 224
_CLASSES = ["healthy", DISEASED]
_CALIBRATION_SETS = ("bean-field", "crops-web", "tomato-lab", "apple-web", "strawberry-field")
_WITHOUT_LIMITS = LeafManifest(
    name="symptoms",
    method="mobilenet",
    credit=credit(),
    classes=_CLASSES,
    healthy="healthy",
    input="frame",
    framing=Framing(kind="square", width=SIDE, height=SIDE),
    frame=FrameCalibration(offset=0, area_penalty=0),
    trust=Trust(
        temperature=1,
        min_confidence=dict.fromkeys(_CLASSES, 1),
        max_novelty={label: [] for label in _CLASSES},
        min_sharpness=0.17,
        needs_colour=True,
    ),
)


def export(network: CellNetwork, leaves: Path, path: Path) -> None:
    sets = [photos_of(leaves, name, "train") for name in _CALIBRATION_SETS]
    photos = [
        cv2.imread(str(photo), cv2.IMREAD_COLOR_RGB) for each in sets for photo in each[:: len(each) // 40]
    ]
    pictures = np.stack([cv2.resize(photo, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for photo in photos])
    inputs = normalise(torch.from_numpy(pictures[:1]))
    traced = trace(network, inputs, any_size=True, outputs=["cells"])
    with torch.no_grad():
        check_agreement(
            taking_pixels(traced), {"pixels": pictures[:1]}, {"cells": network(inputs).numpy()}, 1e-2
        )
    quantized = taking_pixels(quantize(traced, list(pictures)))
    write_leaf_model(path, quantized, _WITHOUT_LIMITS)
    write_leaf_model(path, quantized, with_limits(path, leaves))
