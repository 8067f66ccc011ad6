"""What the weather forecast holds for a block."""

from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, SkipValidation
from pydantic.json_schema import SkipJsonSchema

from leafwatch.base.reason import Reason
from leafwatch.records.hour import Hour
from leafwatch.records.infection import Infection


class Outlook(BaseModel):
    """The infections that the weather forecast foretells."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    time: AwareDatetime
    block: str | None = Field(None, description="The field or compartment, on a node that has blocks.")
    state: Literal["fresh", "stale", "missing"] = Field(description="Of the forecast.")
    issued: AwareDatetime | None = None
    until: AwareDatetime | None = Field(None, description="Nothing is known about the time after this.")
    reasons: list[Reason] = Field([], description="The summary, as codes with values.")
    infections: list[Infection] = []
    condensation_from: AwareDatetime | None = Field(None, description="Tonight, in an unheated greenhouse.")
    # For advice and charts, and not published: the corrected hours, and each disease's progress in them.
    hours: SkipJsonSchema[SkipValidation[Sequence[Hour]]] = Field((), exclude=True)
    progress: SkipJsonSchema[SkipValidation[Mapping[str, Sequence[float | None]]]] = Field({}, exclude=True)
