"""An infection, past or expected, and whether a spray met it."""

from datetime import datetime
from typing import Literal, get_args

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

Grade = Literal["light", "moderate", "severe"]
GRADES: tuple[Grade, ...] = get_args(Grade)


class Infection(BaseModel):
    """Weather in which a disease infects. `end`, the grade and the sums grow while it lasts."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    id: str
    block: str | None = Field(None, description="The field or compartment, on a node that has blocks.")
    disease: str
    start: AwareDatetime = Field(description="When the wetting, or the sum, began.")
    time: AwareDatetime = Field(description="When the infection was complete.")
    end: AwareDatetime
    grade: Grade
    kind: str | None = Field(
        description="Such as primary or summer; spray-due for a sum at its threshold, and favourable for a "
        "week in which to scout."
    )
    wet_hours: float | None
    mean_temp_c: float | None
    rain_mm: float | None
    wetness_source: Literal["measured", "estimated"] | None = Field(
        None, description="Whether a sensor saw the leaves wet. Null for a model of temperature alone."
    )
    cover: Literal["protected", "cured", "unprotected"]
    sprayed: AwareDatetime | None = Field(description="The spray that protected or cured.")
    product: str | None
    symptoms_from: AwareDatetime
    settled: AwareDatetime | None = Field(
        None, description="When a protectant was too late, if that was before `time`."
    )

    @property
    def too_late_from(self) -> datetime:
        return self.settled or self.time

    @property
    def name(self) -> str:
        """What a grower calls it, such as "severe primary infection"."""
        return " ".join(filter(None, [self.grade, self.kind, "infection"]))
