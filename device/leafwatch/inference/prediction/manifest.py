"""What a severity or survey model file says about itself.

The graph takes `numbers` (NaN where missing) and `categories` ("" where missing), a column for each input
of that type in the manifest's order. It has one output for each head.
"""

from typing import Literal

from pydantic import ConfigDict, Field

from leafwatch.inference.manifest import Manifest, Part

Role = Literal["weather", "week", "scouting", "site"]

NEAR_ZERO = 0.05  # as a share of the severity that is high risk


class Input(Part):
    """A value that a person, a table or the node gives."""

    name: str
    label: str
    unit: str = ""
    low: float | None = Field(None, description="The least in the training data.")
    high: float | None = Field(None, description="The greatest in the training data.")
    categories: list[str] | None = Field(None, description="Those seen in training; null for a number.")
    required: bool = Field(False, description="No head that uses it answers without it.")
    role: Role = "site"
    column: str = Field(description="Its column in the training table.")
    weeks_before: int = Field(0, description="For weather and scouting: which week before the one predicted.")
    quantity: str | None = Field(None, description="The weekly quantity by which a node measures it.")


class Margins(Part):
    """Half the interval's width, on the square-root scale. Predictions near zero have their own."""

    near_zero_below: float
    near_zero: float
    other: float


class Head(Part):
    """One model in the file: for a survey threshold, or for one age of the last scouting record."""

    name: str = Field(description="The graph's output.")
    title: str
    method: str
    inputs: list[str]
    beats_baseline: bool
    above: float | None = Field(None, description="Survey: the threshold; null for a yes/no target.")
    margins: Margins | None = Field(None, description="Severity: the 90 % interval.")


class RowKeys(Part):
    """How the training table told weeks and places apart, so that a table like it is read alike."""

    year: str | None = None
    location: str | None = None
    week: str | None = None
    date: str | None = None
    lagged: bool = Field(False, description="A row holds the weather of the week before it, not its own.")
    zeros_missing: bool = Field(False, description="A severity of zero means that nobody scored it.")


class SeverityScope(Part):
    """The weeks and the scale that a severity model knows."""

    layout: RowKeys
    season: list[int] = Field(description="The weeks of the year that it predicts, from the season's first.")
    ceiling: float = Field(description="No prediction is higher.")
    maximum: float | None = Field(None, description="The top of the scale, if training was told it.")
    high_from: float = Field(description="Where the upper third of the severities above zero starts.")


class TableManifest(Manifest):
    model_config = ConfigDict(populate_by_name=True)

    task: Literal["severity", "survey"]
    target: str
    unit: str = ""
    inputs: list[Input]
    heads: list[Head] = Field(description="Severity: freshest scouting first. Survey: in the user's order.")
    beats_baseline: bool = Field(
        description="Whether any head does. The node alerts only from one that does."
    )
    scope: SeverityScope | None = Field(None, alias="forecasting")  # its key in released files
