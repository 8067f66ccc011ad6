"""Runs a severity or survey model, and says when its answer deserves doubt."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafwatch.base.errors import InputError, ModelError
from leafwatch.inference.prediction import tensors
from leafwatch.inference.prediction.manifest import Forecasting, Head, Input, TableManifest
from leafwatch.inference.prediction.result import Prediction
from leafwatch.inference.prediction.tensors import Columns, category_key
from leafwatch.inference.prediction.weeks import WEEKS_IN_YEAR, describe_weeks
from leafwatch.inference.runtime import Model, load_model
from leafwatch.tables import numbers

_ROWS_AT_ONCE = 256  # bounds the memory of models that measure the distance to every training row

Row = Mapping[str, Any]
Answers = Mapping[str, float]  # by the name of each head that has enough to answer


class Predictor:
    def __init__(self, model: Model[TableManifest]) -> None:
        self.manifest = model.manifest
        self._graph = model.graph
        self._inputs = {each.name: each for each in self.manifest.inputs}
        self._categories = {
            each.name: set(map(category_key, each.categories or ())) for each in self._inputs.values()
        }

    @classmethod
    def load(cls, model: str | Path, task: str | None = None) -> "Predictor":
        loaded = load_model(model, TableManifest)
        if task not in (None, loaded.manifest.task):
            raise ModelError(f"{model}: this is a {loaded.manifest.task} model; give a {task} model")
        return cls(loaded)

    def only(self, head: Head) -> "Predictor":
        """The same model, narrowed to one of its heads."""
        return Predictor(Model(self.manifest.model_copy(update={"heads": [head]}), self._graph))

    def predict(self, values: Mapping[str, str | float | None]) -> Prediction:
        """Values as typed, by input name. Blank or absent is missing, and other keys are ignored."""
        given = {category_key(name): value for name, value in values.items()}
        columns = {
            name: _typed(each, values.get(name, given.get(category_key(name))))
            for name, each in self._inputs.items()
        }
        return next(self.predict_columns(columns))

    def predict_columns(self, columns: Columns) -> Iterator[Prediction]:
        forecasting = self.manifest.forecasting
        for start in range(0, len(next(iter(columns.values()))), _ROWS_AT_ONCE):
            batch = {name: column[start : start + _ROWS_AT_ONCE] for name, column in columns.items()}
            seen = tensors.as_model_sees(
                self.manifest.inputs, batch, forecasting.season if forecasting else ()
            )
            outputs = self._graph.run(tensors.to_tensors(seen))
            able = {
                head.name: tensors.can_answer([self._inputs[name] for name in head.inputs], batch)
                for head in self.manifest.heads
            }
            for index, values in enumerate(zip(*(column.tolist() for column in batch.values()), strict=True)):
                row = dict(zip(batch, values, strict=True))
                answers = {name: float(outputs[name][index]) for name in able if able[name][index]}
                yield self._forecast(row, answers, forecasting) if forecasting else self._score(row, answers)

    def _forecast(self, row: Row, answers: Answers, forecasting: Forecasting) -> Prediction:
        head = next(
            (each for each in tensors.by_preference(self.manifest.heads) if each.name in answers), None
        )
        problem = self._out_of_season(row, forecasting.season)
        if problem or head is None or head.margins is None:
            problem = problem or self._too_little(row, self.manifest.heads[-1])
            return Prediction(
                summary="No forecast.",
                flags=[problem],
                beats_baseline=self.manifest.beats_baseline,
                value=None,
                low=None,
                high=None,
            )
        value = answers[head.name]
        low, high = (
            float(end[0]) for end in tensors.interval(np.array([value]), head.margins, forecasting.ceiling)
        )
        unit = f" {self.manifest.unit}".rstrip()
        figures = f"{value:.1f}{unit} (90 % interval {low:.1f} to {high:.1f})"
        return Prediction(
            summary=f"Expect a severity of {figures}, {head.title}.",
            flags=self._doubts(row, [head]),
            beats_baseline=head.beats_baseline,
            value=round(value, 4),
            low=round(low, 4),
            high=round(high, 4),
        )

    def _score(self, row: Row, answers: Answers) -> Prediction:
        heads = self.manifest.heads
        chances = {
            head.title: round(answers[head.name], 4) if head.name in answers else None for head in heads
        }
        said = [
            f"No score for {title}." if chance is None else f"The chance of {title} is {100 * chance:.0f} %."
            for title, chance in chances.items()
        ]
        unanswered = [self._too_little(row, head) for head in heads if head.name not in answers]
        return Prediction(
            summary=" ".join(said),
            flags=[
                *dict.fromkeys(unanswered),
                *self._doubts(row, [head for head in heads if head.name in answers]),
            ],
            beats_baseline=heads[0].beats_baseline,
            probability=chances[heads[0].title],
            probabilities=chances,
        )

    def _out_of_season(self, row: Row, season: Sequence[int]) -> str | None:
        week = next((row[name] for name, each in self._inputs.items() if each.role == "week"), None)
        if week is None:
            return None
        if np.isnan(week):
            return "The week of the year is missing."
        if (WEEKS_IN_YEAR if week == 53 else round(week)) in season:
            return None
        return f"Week {week:g} is outside the season that the model learned, weeks {describe_weeks(season)}."

    def _too_little(self, row: Row, head: Head) -> str:
        missing = [self._inputs[name] for name in head.inputs if _is_missing(row[name])]
        named = [each for each in missing if each.required] or missing
        return f"Too much is missing: {', '.join(each.name for each in named)}."

    def _doubts(self, row: Row, heads: Sequence[Head]) -> list[str]:
        """Conditions unlike any in training deserve doubt even from a head that does not use them."""
        used = {name for head in heads for name in head.inputs}
        doubts = [
            self._doubt(each, row[name])
            for name, each in self._inputs.items()
            if name in used or not (each.role == "scouting" or _is_missing(row[name]))
        ]
        weak = [
            f"The model ({head.title}) does not beat its baseline."
            for head in heads
            if not head.beats_baseline
        ]
        return weak + [doubt for doubt in doubts if doubt]

    def _doubt(self, wanted: Input, value: Any) -> str | None:
        if _is_missing(value):
            return f"{wanted.name} is missing, so the model did without it."
        if wanted.categories is not None and category_key(value) not in self._categories[wanted.name]:
            return f'{wanted.name} is "{value}", a category that training never saw.'
        if (
            wanted.low is None
            or wanted.high is None
            or wanted.role == "week"
            or wanted.low <= value <= wanted.high
        ):
            return None
        return f"{wanted.name} is {value:g}, outside the training range of {wanted.low:g} to {wanted.high:g}."


def _is_missing(value: str | float) -> bool:
    return value == "" if isinstance(value, str) else bool(np.isnan(value))


def _typed(wanted: Input, value: str | float | None) -> NDArray[Any]:
    if wanted.categories is not None:
        text = value if isinstance(value, str) else "" if value is None else f"{value:.15g}"
        return np.array(["" if numbers.is_missing(text) else text.strip()], dtype=object)
    return np.array([_number(wanted.name, value) if isinstance(value, str) else value], float)


def _number(name: str, text: str) -> float | None:
    if numbers.lacks_number(text):
        return None
    if "," in text and numbers.reads_either_way(text):
        raise InputError(f'{name}: "{text}" could have a decimal or a thousands comma; type 1.234 or 1234')
    number = numbers.parse_number(text, numbers.decimal_mark([text]) or ".")
    if number is None:
        raise InputError(f'{name}: "{text}" is not a number; type one, or leave it blank')
    return number
