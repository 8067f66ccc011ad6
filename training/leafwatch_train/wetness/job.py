"""From seasons of weather to a verified model file."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from leafwatch.agronomy.wetness import Estimator
from leafwatch.base.errors import InputError, suggest
from leafwatch.base.settings import Cultivation
from leafwatch.inference.wetness.inputs import INPUTS
from leafwatch.inference.wetness.model import (
    GRAPH_INPUT,
    GRAPH_OUTPUT,
    WetnessInput,
    WetnessManifest,
    load_estimator,
)
from leafwatch_train.export import check_agreement, write_model
from leafwatch_train.wetness.compare import choose, cross_validate, require_enough
from leafwatch_train.wetness.data import Examples, Season, gather_examples, without_stuck_hours
from leafwatch_train.wetness.methods import CALIBRATED_RULE, RULE, Fitted, methods
from leafwatch_train.wetness.rules import Margins
from leafwatch_train.wetness.scores import Scores, score


@dataclass(frozen=True)
class Options:
    method: str | None = None
    setting: Cultivation | None = None
    seed: int = 0
    credit: str = ""

    @property
    def place(self) -> Cultivation:
        return self.setting or "field"


@dataclass(frozen=True)
class Comparison:
    """`margins` and `scores` come from the folds; `fitted` learned from every hour."""

    examples: Examples
    stuck_hours: int
    margins: dict[str, Margins]
    scores: dict[str, Scores]
    fitted: dict[str, Fitted]
    winner: str


def compare(
    seasons: Sequence[Season], options: Options, progress: Callable[[list[str]], Iterable[str]] = iter
) -> Comparison:
    every = methods(options.place, options.seed)
    if options.method not in (None, *every):
        raise InputError(f'--method "{options.method}" is unknown; {suggest(str(options.method), every)}')
    cleaned, stuck = zip(*(without_stuck_hours(season, options.place) for season in seasons), strict=True)
    examples = gather_examples(cleaned, options.setting)
    require_enough(examples, ", ".join(season.name for season in seasons))
    margins, fitted = {}, {}
    with threadpool_limits(1):  # the matrices are so small that threads only wait for each other
        for name in progress(list(every)):
            margins[name], fitted[name] = cross_validate(examples, every[name].fit), every[name].fit(examples)
    scores = {name: score(examples.wet, each >= 0, examples.day, each) for name, each in margins.items()}
    return Comparison(examples, sum(stuck), margins, scores, fitted, choose(examples, margins))


def export(
    out: Path, comparison: Comparison, options: Options, tests: Sequence[Season] = ()
) -> dict[str, Any]:
    """Writes the model, and returns the scores that its manifest holds."""
    method = options.method or comparison.winner
    fitted, examples = comparison.fitted[method], comparison.examples
    network, matrix = fitted.to_onnx(), examples.matrix(fitted.inputs)
    check_agreement(network, {GRAPH_INPUT: matrix}, {GRAPH_OUTPUT: fitted.margins(examples)}, 1e-4)
    lows, highs = matrix.min(axis=0), matrix.max(axis=0)
    rule = min((RULE, CALIBRATED_RULE), key=lambda name: comparison.scores[name]["mae_h"] or 0)
    scores: dict[str, Any] = {"cross_validation": comparison.scores[method]}

    def write() -> None:
        manifest = WetnessManifest(
            name=out.stem,
            method=method,
            credit=options.credit,
            scores=scores,
            setting=options.setting,
            inputs=[
                WetnessInput(name=name, unit=INPUTS[name].unit, low=round(low, 3), high=round(high, 3))
                for name, low, high in zip(fitted.inputs, lows.tolist(), highs.tolist(), strict=True)
            ],
            fallback_rh_pct=comparison.fitted[RULE if method == RULE else rule].settings["rh_pct"],
        )
        write_model(out, network, manifest, {GRAPH_INPUT: np.linspace(lows, highs, 8, dtype=np.float32)})

    write()
    if tests:
        estimator = load_estimator(str(out), options.place)
        scores["test"] = {season.name: score_on(season, estimator) for season in tests}
        write()
    return scores


def score_on(season: Season, estimator: Estimator) -> Scores:
    """Through the node's own estimator, on every hour that has a measurement."""
    rows = season.scored_rows()
    estimated = np.array(estimator(season.hours), bool)[rows]
    measured = np.array([season.hours[row].sensor_wet for row in rows], bool)
    return score(measured, estimated, season.days(rows))
