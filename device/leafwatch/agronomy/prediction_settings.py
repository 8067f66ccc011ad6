"""The sections for severity and survey models, and the scouting records that feed a severity model."""

from dataclasses import dataclass

from pydantic import Field, model_validator

from leafwatch.base.settings import InBlocks, ModelName, Name
from leafwatch.records.diary import Entry

# The longest that a severity model looks back, in weather and in scouting records.
HISTORY_DAYS = 28
MODERATE_PROBABILITY, HIGH_PROBABILITY = 0.3, 0.5


@dataclass(frozen=True)
class Scouting(Entry):
    """The severity that someone saw, on the scale of the severity model called `name`."""

    name: str
    severity: float


class SeveritySettings(InBlocks):
    """A [[forecasts]] table. Apart from that key, a forecast is of the weather, and severity is predicted."""

    name: Name = Field(description="The disease: the risk topic, the alerts' subject, and what is scouted.")
    model: ModelName = Field(description="A file from `leafwatch-train severity`.")
    high_from: float | None = Field(
        None, gt=0, description="The severity that is high risk. Default: the training data's upper third."
    )
    values: dict[str, float | str] = Field(
        {}, description="The model's inputs that describe the site, such as the cultivar."
    )


class SurveySettings(InBlocks):
    name: Name = Field(description="The disease: the risk topic and the alerts' subject.")
    model: ModelName = Field(description="A file from `leafwatch-train survey`.")
    values: dict[str, float | str] = Field(
        description="The site's value for each of the model's inputs; \"\" for one that was not measured."
    )
    above: float | None = Field(None, description="Which of the model's thresholds. Default: its first.")
    moderate_from: float = Field(
        MODERATE_PROBABILITY, gt=0, le=1, description="The probability that is moderate risk."
    )
    high_from: float = Field(HIGH_PROBABILITY, gt=0, le=1, description="The probability that is high risk.")

    @model_validator(mode="after")
    def _levels_rise(self) -> "SurveySettings":
        if "moderate_from" in self.model_fields_set and self.moderate_from > self.high_from:
            raise ValueError("moderate_from is above high_from; lower it")
        return self
