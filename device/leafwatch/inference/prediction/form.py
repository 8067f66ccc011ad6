"""What a form shows of a severity or survey model, and the calls that a daemon makes in its child process.

Importing this brings in no NumPy; calling its functions does.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from leafwatch.agronomy.prediction_settings import SeveritySettings, SurveySettings
from leafwatch.base.errors import InputError
from leafwatch.base.quantities import Units
from leafwatch.base.reason import Reason
from leafwatch.inference.prediction.result import Prediction

RiskSettings = SeveritySettings | SurveySettings


@dataclass(frozen=True)
class FormField:
    name: str
    label: Reason
    unit: str
    role: str  # week, site, scouting or weather
    is_needed: bool  # no answer comes without it
    is_needed_unscouted: bool  # nor does one that has no scouted severity to go by
    categories: list[str] | None  # None for a number
    hint: Reason | None  # the range that the model learned from, rounded
    may_be_negative: bool


@dataclass(frozen=True)
class Form:
    task: str
    fields: list[FormField]
    season: Reason | None  # None for a model that answers all year
    levels: Reason  # where moderate and high risk start
    beats_baseline: bool
    credit: str


def read_form(model: str, settings: RiskSettings | None = None, units: Units = "metric") -> Form:
    from leafwatch.inference.prediction.predictor import Predictor

    return Predictor.load(model, settings=settings, units=units).form()


def answer_form(
    model: str, typed: Mapping[str, str], settings: RiskSettings | None = None, units: Units = "metric"
) -> Prediction:
    """What is wrong with the values is in the answer's `problems`, and is not raised."""
    from leafwatch.inference.prediction.predictor import Predictor

    return Predictor.load(model, settings=settings, units=units).answer(typed)


def check_scouted_severity(model: str, severity: float) -> None:
    """Raises InputError for a severity that is not on the model's scale."""
    from leafwatch.inference.prediction.limits import severity_limits
    from leafwatch.inference.prediction.predictor import Predictor

    limits = severity_limits(Predictor.load(model, "severity").manifest)
    if not limits.allow(severity):
        raise InputError(Reason("severity-off-scale", severity=severity, limits=limits.reason))
