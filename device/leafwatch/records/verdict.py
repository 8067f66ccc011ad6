"""What the node says about a photo. Light to import: no OpenCV, no ONNX Runtime."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from leafwatch.base.reason import Reason
from leafwatch.records.scan import Box

Status = Literal["ok", "uncertain", "unfamiliar", "poor_image", "unreadable"]
DISEASED = "diseased"
"""The label of symptoms that have no name, or none that can be trusted."""

AnyVerdict = TypeVar("AnyVerdict", bound="Verdict")


class Finding(BaseModel):
    """About one leaf or tile."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    status: Status
    label: str | None = Field(None, description="The best class whenever the model ran. Trust it if `ok`.")
    confidence: float | None = Field(None, description="The calibrated probability of `label`.")
    cause: Reason | None = Field(None, description="Why the status is not `ok`, as a code with values.")
    reason: str | None = Field(None, description="`cause`, as a sentence for a grower.")
    lesion_pct: float | None = Field(None, description="If asked for, and the leaf is on a plain background.")
    box: Box | None = Field(None, description="Left, top, width and height, as fractions of the photo.")


class Aim(BaseModel):
    """How well a photo of plants is framed. Lengths are estimates, in the photo's own pixels."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    leaf_px: int = Field(description="The length of the nearer leaves; 0 if there are none.")
    needed_px: int = Field(description="The shortest leaf that can be judged in this photo.")
    judged_pct: int = Field(description="The share of the photo that shows leaves near enough to judge.")
    too_far: bool = Field(description="All or most of the leaves are too small or too blurred to judge.")


class Verdict(Finding):
    """About a whole photo."""

    symptoms: dict[str, float] = Field(
        {}, description="Each disease that can be trusted, with its confidence. Empty unless `ok`."
    )
    leaves: list[Finding] = Field(
        [],
        description="Each leaf or tile, when there are several. With `aim`: each spot that may be diseased.",
    )
    aim: Aim | None = Field(None, description="From a model that finds the leaves in a frame by itself.")
    next_step: Reason | None = Field(None, description="What to do next, as a code with values.")
    advice: str | None = Field(None, description="`next_step`, as sentences for a grower.")

    def worded(self: AnyVerdict, say: Callable[[Reason], str]) -> AnyVerdict:
        """A copy with `reason` and `advice` filled in. A verdict of an earlier release keeps its own."""

        def reason(finding: Finding) -> dict[str, Any]:
            return {"reason": say(finding.cause)} if finding.cause else {}

        leaves = [leaf.model_copy(update=reason(leaf)) for leaf in self.leaves]
        advice = say(self.next_step) if self.next_step else self.advice
        return self.model_copy(update=reason(self) | {"leaves": leaves, "advice": advice})
