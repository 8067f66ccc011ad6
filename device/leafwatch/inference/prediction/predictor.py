"""Runs a severity or survey model, and gives its answer a level."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafwatch.agronomy.prediction_settings import HIGH_PROBABILITY, MODERATE_PROBABILITY, SurveySettings
from leafwatch.base.errors import InputError, ModelError
from leafwatch.base.quantities import Units
from leafwatch.base.reason import Reason
from leafwatch.inference.prediction import tensors, wording
from leafwatch.inference.prediction.doubts import Findings, Row, RowChecks
from leafwatch.inference.prediction.form import Form, FormField, RiskSettings
from leafwatch.inference.prediction.limits import highest_beside, input_limits
from leafwatch.inference.prediction.manifest import NEAR_ZERO, Head, Input, SeverityScope, TableManifest
from leafwatch.inference.prediction.result import Prediction
from leafwatch.inference.prediction.tensors import Columns, category_key
from leafwatch.inference.prediction.units import InputUnit
from leafwatch.inference.runtime import Model, load_model
from leafwatch.records.alert import Level
from leafwatch.tables import numbers

_ROWS_AT_ONCE = 256  # bounds the memory of models that measure the distance to every training row

Typed = Mapping[str, str | float | None]
Answers = Mapping[str, float]  # by the name of each head that has enough to answer


class Predictor:
    """`settings` give the levels, and a survey's threshold; without them the defaults hold.

    `units` are those of its sentences, and of what is typed into its form.
    """

    def __init__(
        self, model: Model[TableManifest], settings: RiskSettings | None = None, units: Units = "metric"
    ) -> None:
        self.manifest = manifest = model.manifest
        self._graph = model.graph
        self._inputs = {each.name: each for each in manifest.inputs}
        self._season = manifest.scope.season if manifest.scope else []
        self._units = {each.name: InputUnit(each, units) for each in manifest.inputs}
        self._checks = RowChecks([each.shown for each in self._units.values()], self._season)
        self._bases = {head.name: wording.basis(manifest, head) for head in manifest.heads}
        self._levels = _levels(manifest, settings)
        self.heads = (
            [_chosen_head(settings, manifest.heads)]
            if isinstance(settings, SurveySettings)
            else manifest.heads
        )

    @classmethod
    def load(
        cls,
        model: str | Path,
        task: str | None = None,
        settings: RiskSettings | None = None,
        units: Units = "metric",
    ) -> "Predictor":
        loaded = load_model(model, TableManifest)
        if task not in (None, loaded.manifest.task):
            raise ModelError(f"{model}: this is a {loaded.manifest.task} model; give a {task} model")
        return cls(loaded, settings, units)

    def date_scouting(self, name: str, days_ago: int) -> None:
        """Answers then name the record's true age, where the model itself counts whole weeks."""
        scouting = wording.scouting(days_ago)
        self._checks.labels[name] = Reason("severity-of", scouting=scouting)
        basis = Reason("from-scouting", scouting=scouting)
        self._bases |= {head.name: basis for head in self.heads if name in head.inputs}

    def form(self) -> Form:
        season = wording.season(self._season)
        (high, _), (moderate, _) = self._levels[:2]
        if self.manifest.scope:
            moderate_from, high_from = (
                (float(f"{each:.3g}"), self.manifest.unit) for each in (moderate, high)
            )
            levels = Reason("severity-levels", moderate=moderate_from, high=high_from)
        else:
            levels = Reason("survey-levels", moderate_pct=100 * moderate, high_pct=100 * high)
        return Form(
            task=self.manifest.task,
            fields=[self._field(each) for each in self.manifest.inputs],
            season=season and Reason("predicts-in", season=season),
            levels=levels,
            beats_baseline=any(head.beats_baseline for head in self.heads),
            credit=self.manifest.credit,
        )

    def predict(self, values: Typed) -> Prediction:
        """Values as typed, by input name. Blank or absent is missing, and other keys are ignored.

        Text is in the predictor's units, and a number is metric.
        """
        columns, mistakes = self._read(values)
        if mistakes:
            raise InputError(" ".join(f"{name}: {mistake}" for name, mistake in mistakes.items()))
        return next(self.predict_columns(columns))

    def answer(self, values: Typed) -> Prediction:
        """As `predict`, for a form: mistakes are among the answer's `problems`, with likely slips."""
        columns, mistakes = self._read(values)
        mistakes |= self._slips(values, {name: columns[name][0] for name in columns if name not in mistakes})
        prediction = next(self.predict_columns(columns))
        if not mistakes:
            return prediction
        labels = self._checks.labels
        return Prediction(
            summary=[Reason("no-severity" if self.manifest.scope else "no-score")],
            flags=[f"{name}: {mistake}" for name, mistake in mistakes.items()],
            remarks=[
                Reason("input-refused", input=labels[name], cause=each) for name, each in mistakes.items()
            ],
            problems=prediction.problems | mistakes,
            beats_baseline=prediction.beats_baseline,
        )

    def predict_columns(self, columns: Columns) -> Iterator[Prediction]:
        scope = self.manifest.scope
        for start in range(0, len(next(iter(columns.values()))), _ROWS_AT_ONCE):
            batch = {name: column[start : start + _ROWS_AT_ONCE] for name, column in columns.items()}
            seen = tensors.as_model_sees(self.manifest.inputs, batch, self._season)
            outputs = self._graph.run(tensors.to_tensors(seen))
            able = {
                head.name: tensors.can_answer([self._inputs[name] for name in head.inputs], batch)
                for head in self.manifest.heads
            }
            for index, values in enumerate(zip(*(column.tolist() for column in batch.values()), strict=True)):
                row = {name: self._units[name].show(each) for name, each in zip(batch, values, strict=True)}
                answers = {name: float(outputs[name][index]) for name in able if able[name][index]}
                yield self._severity(row, answers, scope) if scope else self._score(row, answers)

    def _slips(self, typed: Typed, read: Row) -> dict[str, Reason]:
        slips = {}
        for name in (name for name in read if self._inputs[name].categories is None):
            text, largest = str(typed.get(name)).strip(), self._units[name].shown.high
            # "1.900" is a small number only where the model has seen nothing near the large one.
            if numbers.reads_either_way(text) and 100 * abs(float(text.replace(",", "."))) <= (
                largest or np.inf
            ):
                slips[name] = Reason("field-either-way", text=text, whole=text.replace(".", ""))
            elif (other := highest_beside(self._inputs[name], self.manifest.inputs)) and read[
                name
            ] > read.get(other.name, np.inf):
                slips[name] = Reason("above-highest", highest=wording.label(other))
        return slips

    def _is_needed(self, wanted: Input, heads: Sequence[Head]) -> bool:
        """Training may have left an input that it was offered out of a head."""
        return wanted.role == "week" or (
            wanted.required and all(wanted.name in each.inputs for each in heads)
        )

    def _field(self, wanted: Input) -> FormField:
        unit, hint = self._units[wanted.name], None
        if wanted.role != "week" and (ends := wording.learned_range(unit.shown)):
            hint = Reason(
                "learned-from", low=float(ends[0]), high=float(ends[1]), unit=f" {unit.shown.unit}".rstrip()
            )
        scouted = {name for name, each in self._inputs.items() if each.role == "scouting"}
        unscouted = [each for each in self.heads if scouted.isdisjoint(each.inputs)]
        return FormField(
            name=wanted.name,
            label=wording.label(wanted),
            unit=unit.shown.unit or (self.manifest.unit if wanted.role == "scouting" else ""),
            role=wanted.role,
            is_needed=self._is_needed(wanted, self.heads),
            is_needed_unscouted=bool(unscouted) and self._is_needed(wanted, unscouted),
            categories=wanted.categories,
            hint=hint,
            may_be_negative=unit.show(input_limits(self.manifest, wanted).lowest) < 0,
        )

    def _read(self, values: Typed) -> tuple[Columns, dict[str, Reason]]:
        given = {category_key(name): value for name, value in values.items()}
        columns, mistakes = {}, {}
        for name, each in self._inputs.items():
            try:
                columns[name] = self._column(each, values.get(name, given.get(category_key(name))))
            except InputError as mistake:
                # A stand-in, so that what else is missing is found and this one is not counted among it.
                columns[name], mistakes[name] = np.array([each.low or 0], float), mistake.reason
        return columns, mistakes

    def _column(self, wanted: Input, value: str | float | None) -> NDArray[Any]:
        if wanted.categories is not None:
            text = value if isinstance(value, str) else "" if value is None else f"{value:.15g}"
            return np.array(["" if numbers.is_missing(text) else text.strip()], dtype=object)
        unit = self._units[wanted.name]
        shown = _number(value) if isinstance(value, str) else unit.show(value)
        if shown is None or np.isnan(shown):
            return np.array([np.nan])
        limits = unit.show_limits(input_limits(self.manifest, wanted))
        if not limits.allow(shown):
            raise InputError(
                Reason(
                    "input-impossible",
                    value=wording.with_unit(f"{shown:g}", unit.shown.unit),
                    allowed=limits.reason,
                )
            )
        return np.array([unit.to_metric(shown) if isinstance(value, str) else value], float)

    def _severity(self, row: Row, answers: Answers, scope: SeverityScope) -> Prediction:
        head = next((each for each in tensors.by_preference(self.heads) if each.name in answers), None)
        findings = Findings()
        self._checks.check_season(row, findings)
        if head is None:
            self._checks.name_missing(row, self.heads[-1], findings)
        if findings.problems or head is None or head.margins is None:
            # Out of season, nothing else is worth saying; a form still marks each field.
            del findings.flags[1:], findings.remarks[1:]
            return Prediction(
                summary=[Reason("no-severity")],
                beats_baseline=self.manifest.beats_baseline,
                level="unknown",
                value=None,
                low=None,
                high=None,
                **vars(findings),
            )
        value, basis = answers[head.name], self._bases[head.name]
        low, high = (
            float(end[0]) for end in tensors.interval(np.array([value]), head.margins, scope.ceiling)
        )
        if not head.beats_baseline:
            findings.warn(_weak(head), Reason("severity-model-weak"))
        self._checks.doubt_values(row, [head], findings)
        severity = round(value, 1), self.manifest.unit
        expected = Reason(
            "severity-expected", severity=severity, low=round(low, 1), high=round(high, 1), basis=basis
        )
        return Prediction(
            summary=[expected],
            beats_baseline=head.beats_baseline,
            value=round(value, 4),
            low=round(low, 4),
            high=round(high, 4),
            **self._risk(round(value, 4), head),
            **vars(findings),
        )

    def _score(self, row: Row, answers: Answers) -> Prediction:
        answers = tensors.falling_with_threshold(self.manifest.heads, answers)
        findings, said = Findings(), []
        probabilities: dict[str, float | None] = {}
        for head in self.heads:
            outcome = wording.outcome(self.manifest, head)
            if head.name not in answers:
                probabilities[head.title] = None
                self._checks.name_missing(row, head, findings)
                said.append(Reason("no-score-for", outcome=outcome))
                continue
            probabilities[head.title] = round(answers[head.name], 4)
            said.append(wording.scored(outcome, answers[head.name]))
            if not head.beats_baseline:
                findings.warn(_weak(head), Reason("survey-model-weak", outcome=outcome))
        self._checks.doubt_values(row, [head for head in self.heads if head.name in answers], findings)
        first = self.heads[0]
        return Prediction(
            summary=said,
            beats_baseline=first.beats_baseline,
            probability=probabilities[first.title],
            probabilities=probabilities,
            **self._risk(probabilities[first.title], first),
            **vars(findings),
        )

    def _risk(self, answer: float | None, head: Head) -> dict[str, Any]:
        if answer is None or not head.beats_baseline:
            return {"level": "unknown"}
        level = next(level for least, level in self._levels if answer >= least)
        return {"level": level, "progress": min(answer / self._levels[0][0], 1)}


def _levels(manifest: TableManifest, settings: RiskSettings | None) -> list[tuple[float, Level]]:
    """The least answer of each level, the highest first."""
    if manifest.scope:
        high = (settings and settings.high_from) or manifest.scope.high_from
        return [(high, "high"), (high / 2, "moderate"), (NEAR_ZERO * high, "low"), (-np.inf, "none")]
    moderate, high = MODERATE_PROBABILITY, HIGH_PROBABILITY
    if isinstance(settings, SurveySettings):
        moderate, high = settings.moderate_from, settings.high_from
    return [(high, "high"), (min(moderate, high), "moderate"), (-np.inf, "low")]


def _chosen_head(settings: SurveySettings, heads: Sequence[Head]) -> Head:
    for head in heads:
        if settings.above in (None, head.above):
            return head
    raise InputError(
        f"{settings.name}: {settings.model} scores {' and '.join(head.title for head in heads)}, "
        f"and not above {settings.above:g}; change `above`, or remove it"
    )


def _weak(head: Head) -> str:
    return f"The model ({head.title}) does not beat its baseline."


def _number(text: str) -> float | None:
    if numbers.lacks_number(text):
        return None
    if "," in text and numbers.reads_either_way(text):
        raise InputError(Reason("field-either-way", text=text, whole=text.replace(",", "")))
    number = next(iter(numbers.readings(text).values()), None)
    if number is None:
        raise InputError(Reason("field-no-number", text=text))
    return number
