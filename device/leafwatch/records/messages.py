"""What the node publishes as JSON."""

from dataclasses import fields
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, create_model
from pydantic.json_schema import GenerateJsonSchema

from leafwatch.base.credentials import PublicText
from leafwatch.base.quantities import QUANTITIES
from leafwatch.records.alert import Alert, Risk
from leafwatch.records.condensation import Condensation
from leafwatch.records.hour import Hour, WetnessSource
from leafwatch.records.notice import Notice
from leafwatch.records.outlook import Outlook
from leafwatch.records.plan import Advice, Plan
from leafwatch.records.stage import Stage
from leafwatch.records.verdict import Verdict


class Stamped(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    time: AwareDatetime
    time_trusted: bool = Field(description="False while the node's clock has not been set.")


class Stored(Stamped):
    id: str = Field(description="The same for every copy of this message.")
    block: str | None = Field(None, description="The field or compartment, on a node that has blocks.")


_readings: dict[str, Any] = {
    name: (float | None, Field(None, description=f"{quantity.label} {quantity.unit}".strip()))
    for name, quantity in QUANTITIES.items()
}
SensorMessage = create_model(
    "SensorMessage",
    __doc__="One poll of one sensor. What it did not give is left out.",
    __base__=Stamped,
    dew_point_c=(float | None, Field(None, description="From air temperature and humidity.")),
    vpd_kpa=(float | None, Field(None, description="Vapour pressure deficit of the air.")),
    **_readings,
)

_hourly: dict[str, Any] = {field.name: (field.type, ...) for field in fields(Hour) if field.name != "start"}
HourMessage = create_model(
    "HourMessage",
    __doc__="The hour that starts at `time`. Null is unknown, never zero or dry.",
    __base__=Stored,
    follows_previous=(bool, Field(description="It began as the last one ended, whatever the clock says.")),
    **_hourly,
)


class PhotoMessage(Verdict, Stored):
    """The verdict on one photo."""

    camera: str
    file: str = Field(description="Its name in a camera's folder, or else in the node's archive.")
    model: str
    kept_as: str | None = Field(description="Its name in the node's archive, until the quota takes it.")

    @property
    def in_a_word(self) -> str:
        return self.label if self.status == "ok" and self.label else self.status


class BlockSummary(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    wet: bool | None = Field(description="In the last whole hour.")
    wetness_source: WetnessSource


class Summary(BlockSummary, Stamped):
    """Where the node stands, for a subscriber that has just arrived. It is wet if any of its blocks is."""

    blocks: dict[str, BlockSummary] = Field({}, description="By name, on a node that has blocks.")
    version: str | None = Field(None, description="The release that the node runs.")
    verdicts: dict[str, str] = Field(description="By camera: the last label, or the status if it was not ok.")
    faults: dict[str, str] = Field(description="By part: what is wrong with it.")


class RiskMessage(Risk):
    """Where one disease stands."""

    reason: PublicText = Field(description="Sentences that explain the level.")


class PlanMessage(Plan):
    """What to do next in one block. Its sentences are worded for `time`."""

    headline: str = Field(description="The action in a few words, with no full stop.")
    reason: str = Field(description="Sentences for a grower.")


class AdviceMessage(Advice):
    """What to do about one disease, why, and by when. Its sentences are worded for `time`."""

    headline: str = Field(description="The action in a few words, with no full stop.")
    reason: str = Field(description="Sentences for a grower.")
    question: str | None = Field(None, description="Asks for the growth stage, while that is in doubt.")


class OutlookMessage(Outlook):
    """The infections that the weather forecast foretells."""

    summary: str = Field(description="A sentence for a grower.")


class GrowthMessage(BaseModel):
    """The growth stage of one crop."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    time: AwareDatetime
    block: str | None = Field(None, description="The field or compartment, on a node that has blocks.")
    crop: str
    stage: Stage
    name: str = Field(description="The stage as growers of that crop call it.")
    source: Literal["entered", "estimated", "guessed"]
    description: str = Field(description="A sentence for a grower.")
    question: str | None = Field(description="Asks for the stage, while that is a guess.")


class RecentAlerts(BaseModel):
    """For a subscriber that was away and keeps no session, as Home Assistant does."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    alerts: list[Alert] = Field(description="The node's last alerts, oldest first, without their evidence.")
    notices: list[Notice] = Field([], description="Its last notices, oldest first.")


# By the first level of the topic under leafwatch/<node id>/.
MESSAGES: dict[str, type[BaseModel]] = {
    "sensor": SensorMessage,
    "plan": PlanMessage,
    "risk": RiskMessage,
    "advice": AdviceMessage,
    "outlook": OutlookMessage,
    "growth": GrowthMessage,
    "condensation": Condensation,
    "summary": Summary,
    "recent": RecentAlerts,
    "hour": HourMessage,
    "photo": PhotoMessage,
    "alert": Alert,
    "notice": Notice,
}


def json_schema(name: str) -> dict[str, Any]:
    """It allows fields that it does not list, since a later node may add some."""
    schema = MESSAGES[name].model_json_schema(schema_generator=_SubscriberSchema)
    return {"$schema": _SubscriberSchema.schema_dialect, **schema, "title": name}


class _SubscriberSchema(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False
