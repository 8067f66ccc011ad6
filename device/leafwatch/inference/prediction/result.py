"""A severity or survey model's answer for one row."""

from pydantic import BaseModel, ConfigDict, Field, JsonValue


class Prediction(BaseModel):
    """Where the model cannot answer, the figures are None and `flags` says why."""

    model_config = ConfigDict(frozen=True)

    summary: str = Field(description="The answer, in words.")
    flags: list[str] = Field(description="Each reason to doubt it.")
    beats_baseline: bool
    value: float | None = None
    low: float | None = None
    high: float | None = None
    probability: float | None = Field(None, description="For the model's first threshold.")
    probabilities: dict[str, float | None] | None = Field(None, description="By the title of each head.")

    @property
    def in_words(self) -> str:
        return " ".join([self.summary, *self.flags])

    def to_json(self) -> dict[str, JsonValue]:
        """A forecast has no keys of a survey, nor a survey those of a forecast."""
        return self.model_dump(exclude_unset=True, exclude={"summary"})
