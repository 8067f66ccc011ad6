"""Whether dew is about to form in a greenhouse: a state for a vent or a heater to follow."""

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field


class Condensation(BaseModel):
    """Whether the leaves are near the dew point."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    time: AwareDatetime = Field(description="When `at_risk` last changed.")
    block: str | None = Field(None, description="The field or compartment, on a node that has blocks.")
    at_risk: bool | None = Field(description="Null without fresh readings of temperature and humidity.")
