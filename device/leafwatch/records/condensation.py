"""Whether dew is about to form in a greenhouse: a state for a vent or a heater to follow."""

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field


class Condensation(BaseModel):
    """Whether the leaves are near the dew point."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    time: AwareDatetime = Field(description="When `at_risk` last changed.")
    block: str | None = Field(None, description="The field or compartment, on a node that has blocks.")
    at_risk: bool | None = Field(description="Null without fresh readings of temperature and humidity.")
    deficit_kpa: float | None = Field(None, description="The air's vapour pressure deficit, as last read.")
    deficit_g_m3: float | None = Field(None, description="The same as a humidity deficit.")
