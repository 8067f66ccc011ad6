"""What the node says about a photo. Light to import: no OpenCV, no ONNX Runtime."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from leafwatch.records.scan import Box

Status = Literal["ok", "uncertain", "unfamiliar", "poor_image", "unreadable"]


class Finding(BaseModel):
    """About one leaf or tile."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    status: Status
    label: str | None = Field(None, description="The best class whenever the model ran. Trust it if `ok`.")
    confidence: float | None = Field(None, description="The calibrated probability of `label`.")
    reason: str | None = Field(None, description="Why the status is not `ok`, for a grower.")
    lesion_pct: float | None = Field(None, description="If asked for, and the leaf is on a plain background.")
    box: Box | None = Field(None, description="Left, top, width and height, as fractions of the photo.")


class Verdict(Finding):
    """About a whole photo."""

    symptoms: dict[str, float] = Field(
        {}, description="Each disease that can be trusted, with its confidence. Empty unless `ok`."
    )
    leaves: list[Finding] = Field([], description="Each leaf or tile, when there are several.")
