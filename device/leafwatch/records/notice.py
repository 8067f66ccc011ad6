"""A message for a person's phone."""

from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from leafwatch.records.alert import Alert

# A block's own faults, which are about weather that has passed, and can wait for the morning.
PLATE_FAULT, GAUGE_FAULT, GAP_FAULT = "leaf-wetness", "rain-gauge", "gap"

Request = Literal["protect", "cure", "scout", "climate", "answer"]


class Notice(BaseModel):
    """The morning's message, or one that could not wait for it."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    id: str = Field(description="The same for every copy of this notice.")
    time: AwareDatetime
    node: str
    urgent: bool = Field(description="It could not wait for the morning.")
    title: str
    message: str = Field(description="A paragraph for each thing to do. It can be read without the title.")
    actions: list[Request] = Field([], description="What it asks of the grower.")
    valid_until: AwareDatetime = Field(description="Delivered after this, the notice is history.")
    time_trusted: bool = Field(True, description="False while the node's clock has not been set.")
    topics: list[str] = Field([], description="Keys of what it tells, by which the node avoids repeats.")


def waits_for_notice(alert: Alert) -> bool:
    """False for the node's own faults, which reach a phone by themselves."""
    return alert.kind != "fault" or alert.subject in (PLATE_FAULT, GAUGE_FAULT, GAP_FAULT)
