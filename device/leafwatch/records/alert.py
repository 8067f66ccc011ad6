"""Alerts and risk levels, as subscribers get them."""

from datetime import datetime, timezone
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, JsonValue

from leafwatch.base.credentials import PublicText
from leafwatch.base.reason import Reason

Level = Literal["unknown", "none", "low", "moderate", "high"]
Kind = Literal["infection", "symptom", "forecast", "fault"]


def record_id(node: str, subject: str, start: datetime, *details: str) -> str:
    """The same event always gets the same id, so that a subscriber can drop repeats."""
    return "/".join([node, subject, id_time(start), *details])


def id_time(time: datetime) -> str:
    """These sort as the times do."""
    return f"{time.astimezone(timezone.utc):%Y%m%dT%H%M%SZ}"


def _has_message(schema: dict[str, Any]) -> None:
    """An alert is made of reasons, and is worded before any subscriber gets it."""
    schema["required"].append("message")


class Alert(BaseModel):
    """Something that a grower should know now."""

    model_config = ConfigDict(frozen=True, json_schema_extra=_has_message)

    id: str = Field(description="The same for every copy of this alert.")
    time: AwareDatetime
    node: str
    block: str | None = Field(None, description="The field or compartment, on a node that has blocks.")
    kind: Kind
    subject: str = Field(description="The disease, or the part that is at fault.")
    level: Level
    message: PublicText = Field("", description="Its reasons, as sentences for a grower.")
    reasons: list[Reason] = Field([], description="What the message says, as codes with values.")
    evidence: dict[str, JsonValue] = {}
    valid_until: AwareDatetime = Field(description="Delivered after this, the alert is history.")
    time_trusted: bool = Field(True, description="False while the node's clock has not been set.")

    def in_block(self, block: str | None) -> "Alert":
        """For an alert that was made without knowing of blocks."""
        if block is None:
            return self
        in_block = f"{self.node}/{block}{self.id.removeprefix(self.node)}"
        return self.model_copy(update={"id": in_block, "block": block})


class Risk(BaseModel):
    """Where one disease stands."""

    model_config = ConfigDict(frozen=True)

    time: AwareDatetime
    block: str | None = Field(None, description="The field or compartment, on a node that has blocks.")
    level: Level
    progress: float | None = Field(description="Toward infection, which is 1; null when unknown.")
    reasons: list[Reason] = Field([], description="What explains the level, as codes with values.")
