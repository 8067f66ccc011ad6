"""All that a block concludes at one time. The page, MQTT and the notices show it, and none changes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from leafwatch.base.reason import Reason
from leafwatch.records.alert import Alert, Risk
from leafwatch.records.climate import Climate
from leafwatch.records.infection import Infection
from leafwatch.records.outlook import Outlook
from leafwatch.records.plan import Advice, Plan
from leafwatch.records.stage import Stage


@dataclass(frozen=True)
class CropStage:
    stage: Stage
    name: str  # as growers of that crop say, such as "green tip"
    source: Literal["entered", "estimated", "guessed"]
    description: Reason
    question: Reason | None  # what to ask the grower


@dataclass(frozen=True)
class Assessment:
    """The default is that of a block that watches no disease, or has not been assessed yet."""

    plan: Plan | None = None
    risks: Mapping[str, Risk] = field(default_factory=dict)  # by disease
    advice: Mapping[str, Advice] = field(default_factory=dict)  # by disease, the most pressing first
    outlook: Outlook | None = None  # on a node with a weather forecast
    growth: Mapping[str, CropStage] = field(default_factory=dict)  # by crop
    infections: tuple[Infection, ...] = ()  # whose symptoms may still be due, oldest first
    standing_alerts: tuple[Alert, ...] = ()  # of infections that no spray has met, and warnings of them
    climate: Climate | None = None  # under cover, while a crop stands
