"""What a leaf model says about itself.

Its graph takes `pixels` (uint8 RGB: photos, height, width, 3) or `features` (float32: photos, 33). It gives
`scores` (a logit per class) and `novelty` (one or more measures of how unlike its training photos this is).
A `frame` model takes `pixels` of any size, and gives `cells`: three planes with a value for each square of
32 pixels. They hold the log-odds of a lesion and of a leaf, and log2 of that leaf's length in pixels.
"""

import math
from typing import Any, Literal

from numpy.typing import NDArray
from pydantic import Field, model_validator

from leafwatch.inference.manifest import Manifest, PackedTensor, Part
from leafwatch.records.verdict import DISEASED


class Framing(Part):
    """How a photo becomes the picture that the model sees."""

    kind: Literal["turned", "square"] = Field(
        description="turned: a long leaf on a plain background, laid level. square: a leaf or a whole scene."
    )
    width: int = Field(ge=16, le=1024)
    height: int = Field(ge=16, le=1024)
    median_filter: bool = False
    shortest_side: int = Field(256, ge=16, description="A photo is decoded at least this large, if it is.")


class Trust(Part):
    """The limits of an `ok`, set on validation photos."""

    temperature: float = Field(gt=0, description="Scores are divided by it before the softmax.")
    min_confidence: dict[str, float] = Field(description="By class.")
    max_novelty: dict[str, list[float]] = Field(description="By class, a limit for each measure.")
    min_sharpness: float
    needs_colour: bool
    healthy_needs_sheet: bool = Field(False, description="It knows too few real healthy leaves on the plant.")
    names_need_sheet: bool | None = Field(
        None, description="It learned its diseases from picked leaves. If absent: as `healthy_needs_sheet`."
    )


class Glance(Part):
    """A first pass at less detail, whose limits are so strict that only clear cases end there."""

    framing: Framing
    trust: Trust


class FrameCalibration(Part):
    """How a `frame` model's cells become the log-odds of disease, before the temperature."""

    offset: float = Field(description="Taken from the score of the worst place.")
    area_penalty: float = Field(description="Also taken from it, times the logarithm of the count of leaves.")


class Head(Part):
    """Names diseases from the large network's embedding."""

    network: str = Field(description="The name of the large network that it was fitted to.")
    classes: list[str]
    weights: PackedTensor = Field(description="A row for each class, which ends with its bias.")

    def logits(self, embedding: NDArray[Any]) -> NDArray[Any]:
        weights = self.weights.unpack()
        logits: NDArray[Any] = embedding @ weights[:, :-1].T + weights[:, -1]
        return logits


class SecondLook(Part):
    """When the large network looks again: at a `frame` model's score, or else at a confidence, in between."""

    least: float
    most: float = Field(description="From here up, it looks only before an alert.")
    share: float = Field(0.5, description="How much its answer counts.")
    head: Head | None = None


class LeafManifest(Manifest):
    task: Literal["leaf"] = "leaf"
    classes: list[str] = Field(min_length=2)
    healthy: str = Field(description="The class that raises no alert.")
    input: Literal["pixels", "features", "frame"] = "pixels"
    framing: Framing
    trust: Trust
    glance: Glance | None = None
    frame: FrameCalibration | None = None
    second_look: SecondLook | None = None

    def symptom_bar(self) -> float:
        """The score from which a `frame` model's spot is a symptom."""
        assert self.frame is not None
        bar = self.trust.min_confidence[DISEASED]
        return self.frame.offset + self.trust.temperature * math.log(bar / max(1 - bar, 1e-9))

    @model_validator(mode="after")
    def _classes_agree(self) -> "LeafManifest":
        classes = set(self.classes)
        if self.healthy not in classes:
            raise ValueError("the healthy class is not among the classes")
        if self.input == "frame" and (self.frame is None or self.classes != [self.healthy, DISEASED]):
            raise ValueError(f"a frame model needs its calibration, and the classes healthy and {DISEASED}")
        for trust in (self.trust, (self.glance or self).trust):
            if not classes == set(trust.min_confidence) == set(trust.max_novelty):
                raise ValueError("each class needs its limits")
        return self
