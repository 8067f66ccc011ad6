"""What a leaf model says about itself.

Its graph takes `pixels` (uint8 RGB: photos, height, width, 3) or `features` (float32: photos, 33). It gives
`scores` (a logit per class) and `novelty` (one or more measures of how unlike its training photos this is).
"""

from typing import Literal

from pydantic import Field, model_validator

from leafwatch.inference.manifest import Manifest, Part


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


class Glance(Part):
    """A first pass at less detail, whose limits are so strict that only clear cases end there."""

    framing: Framing
    trust: Trust


class LeafManifest(Manifest):
    task: Literal["leaf"] = "leaf"
    classes: list[str] = Field(min_length=2)
    healthy: str = Field(description="The class that raises no alert.")
    input: Literal["pixels", "features"] = "pixels"
    framing: Framing
    trust: Trust
    glance: Glance | None = None

    @model_validator(mode="after")
    def _classes_agree(self) -> "LeafManifest":
        classes = set(self.classes)
        if self.healthy not in classes:
            raise ValueError("the healthy class is not among the classes")
        for trust in (self.trust, (self.glance or self).trust):
            if not classes == set(trust.min_confidence) == set(trust.max_novelty):
                raise ValueError("each class needs its limits")
        return self
