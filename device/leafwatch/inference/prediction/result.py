"""A severity or survey model's answer for one row. The daemon holds these, so nothing here needs NumPy."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from leafwatch.base.reason import Reason
from leafwatch.records.alert import Level, Risk

_FOR_PEOPLE = {"summary", "progress", "remarks", "problems", "doubts", "warnings"}


class Prediction(BaseModel):
    """Where the model cannot answer, the figures are None and `flags` says why."""

    model_config = ConfigDict(frozen=True)

    summary: list[Reason] = Field(description="The answer, for people.")
    flags: list[str] = Field(description="Each reason to doubt it, with inputs by their names.")
    beats_baseline: bool
    level: Level = Field(
        "unknown", description="Unknown without an answer, or from a model no better than its baseline."
    )
    progress: float | None = Field(None, description="The answer as a share of high risk, up to 1.")
    value: float | None = None
    low: float | None = None
    high: float | None = None
    probability: float | None = Field(None, description="For the chosen threshold, or else the first.")
    probabilities: dict[str, float | None] | None = Field(None, description="By the title of each head.")
    remarks: list[Reason] = Field([], description="The flags, with inputs by their labels.")
    problems: dict[str, Reason] = Field({}, description="By input: what must be mended to get an answer.")
    doubts: dict[str, Reason] = Field({}, description="By input: why the answer deserves doubt.")
    warnings: list[Reason] = Field([], description="The flags that concern no one input.")

    @property
    def reasons(self) -> list[Reason]:
        return [*self.summary, *self.remarks]

    @property
    def in_words(self) -> str:
        return " ".join(map(str, self.reasons))

    def risk(self, time: datetime) -> Risk:
        return Risk(time=time, level=self.level, progress=self.progress, reasons=self.reasons)

    def to_json(self) -> dict[str, JsonValue]:
        """The answer of a severity model has no keys of a survey's, nor the reverse."""
        return self.model_dump(exclude_unset=True, exclude=_FOR_PEOPLE)
