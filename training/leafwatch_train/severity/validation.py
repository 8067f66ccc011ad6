"""Runs every design by year and by place, and judges each head against its baselines."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafwatch.base.errors import InputError
from leafwatch.inference.prediction.manifest import Head, Margins
from leafwatch.inference.prediction.tensors import (
    Floats,
    Mask,
    as_model_sees,
    by_preference,
    can_answer,
    interval,
    is_known,
)
from leafwatch_train.learning.learners import BEST
from leafwatch_train.learning.search import run_all
from leafwatch_train.severity import designs, nesting, scores
from leafwatch_train.severity.designs import Contest, Design
from leafwatch_train.severity.nesting import DesignSearch, Split, Tuned
from leafwatch_train.severity.records import LEAST_ROWS, LEAST_YEARS, Records


@dataclass(frozen=True)
class Plan:
    method: str = BEST
    use: str = "scouting"
    seed: int = 0
    jobs: int = 1


@dataclass(frozen=True)
class Verdict:
    """One head, against the baseline that did best on the same weeks."""

    contest: Contest
    head: Head
    tuned: Tuned
    figures: scores.Scores


class Validation:
    """`across` is "year" or "location": what is left out. Predictions are NaN where there is none."""

    def __init__(self, records: Records, plan: Plan) -> None:
        self.records, self.plan = records, plan
        ceiling = records.scope.ceiling
        self.seen = as_model_sees(records.inputs, records.columns, records.scope.season)
        self.labels: dict[str, NDArray[Any]] = {"year": records.years}
        if len(set(records.locations)) > 1:
            self.labels["location"] = records.locations
        self._splits = {
            across: nesting.leave_each_out(labels, records.years) for across, labels in self.labels.items()
        } | {"final": [nesting.final_split(records.years)]}

        self.calendar = designs.calendar(records.inputs, ceiling)
        self.contests = [
            contest
            for contest in designs.contests(records.inputs, ceiling, plan.use)
            if contest.scouted is None or self._is_enough(self.rows(contest.designs[0]))
        ]
        self.designs = [design for contest in self.contests for design in contest.designs]
        searched = self.designs + ([self.calendar] if self.calendar else [])
        tasks = [partial(_search, self._search_of(design), self._splits) for design in searched]
        self._tuned = dict(zip(searched, run_all(tasks, plan.jobs, "Search and validation"), strict=True))
        self.verdicts = [self._judge(contest) for contest in self.contests]

    def rows(self, design: Design) -> Mask:
        """All designs of one head learn from the same rows."""
        return is_known(self.seen[design.scouted]) if design.scouted else np.ones(len(self.records.y), bool)

    def predictions(self, rivals: Sequence[Design], method: str, across: str) -> Floats:
        return np.asarray(self._with_intervals(rivals, method, across)[0])

    def as_shipped(self, across: str) -> Floats:
        """Prediction, low and high, each row from the head that the node would use for it."""
        merged = np.full((3, len(self.records.y)), np.nan)
        contest_of = {contest.name: contest for contest in self.contests}
        for head in by_preference([verdict.head for verdict in self.verdicts]):
            own = self._with_intervals(contest_of[head.name].designs, self.plan.method, across)
            used = [each for each in self.records.inputs if each.name in head.inputs]
            merged = np.where(np.isnan(merged) & can_answer(used, self.records.columns), own, merged)
        return merged

    def baselines(self, across: str, scouted: str | None = None) -> dict[str, Floats]:
        y = self.records.y
        found = {"mean": np.empty(len(y)), "median": np.empty(len(y))}
        for split in self._splits[across]:
            found["mean"][split.test], found["median"][split.test] = (
                y[~split.test].mean(),
                np.median(y[~split.test]),
            )
        if self.calendar:
            found["calendar"] = self.predictions([self.calendar], BEST, across)
        if scouted:
            found["no change"] = self.records.columns[scouted]
        return found

    def winner(
        self, rivals: Sequence[Design], method: str, across: str = "final", index: int = 0
    ) -> Tuned | None:
        """By the error in tuning, which never saw the split's test rows."""
        entries = [
            tuned
            for design in rivals
            for name, tuned in self._tuned[design][across][index].items()
            if method in (BEST, name)
        ]
        return min(entries, key=lambda tuned: tuned.loss, default=None)

    def drop_one(self, tuned: Tuned) -> list[scores.Scores]:
        """The input whose loss lowers r most comes first. Settings stay as tuned with every input."""
        design, blocks = tuned.design, nesting.deal(self.records.years)
        names = design.inputs if len(design.inputs) > 1 else ()
        tasks = [partial(_by_blocks, self._search_of(design.without(name)), tuned, blocks) for name in names]
        results = run_all(tasks, self.plan.jobs, "Ranking the inputs")
        ranked = [
            {"without": name} | scores.score(self.records.y, each)
            for name, each in zip(names, results, strict=True)
        ]
        ranked.sort(key=lambda row: row["r"] or 0)
        return [{"without": "(nothing)"} | scores.score(self.records.y, tuned.tuning_predictions), *ranked]

    def _search_of(self, design: Design) -> DesignSearch:
        return DesignSearch(design, self.seen, self.records.y, self.rows(design), self.plan.seed)

    def _is_enough(self, rows: Mask) -> bool:
        blocks = sum(
            (block & rows).sum() >= nesting.LEAST_TO_FIT for block in nesting.deal(self.records.years)
        )
        return bool(rows.sum() >= LEAST_ROWS and blocks >= LEAST_YEARS)

    def _with_intervals(self, rivals: Sequence[Design], method: str, across: str) -> Floats:
        result = np.full((3, len(self.records.y)), np.nan)
        for index, split in enumerate(self._splits[across]):
            if tuned := self.winner(rivals, method, across, index):
                predictions = tuned.test_predictions[split.test]
                result[:, split.test] = (
                    predictions,
                    *interval(predictions, self._margins(tuned), tuned.design.ceiling),
                )
        return result

    def _margins(self, tuned: Tuned) -> Margins:
        records = self.records
        return scores.conformal_margins(
            records.y, tuned.tuning_predictions, records.years, records.scope.high_from
        )

    def _judge(self, contest: Contest) -> Verdict:
        y, tuned = self.records.y, self.winner(contest.designs, self.plan.method)
        predictions, low, high = self._with_intervals(contest.designs, self.plan.method, "year")
        scored = is_known(predictions)
        if tuned is None or not scored.any():
            raise InputError("Nearly all the scored weeks come from one year; add records from other years")
        baselines = self.baselines("year", contest.scouted)
        errors = {name: float(np.nanmean(np.abs(each - y)[scored])) for name, each in baselines.items()}
        baseline = min(errors, key=errors.__getitem__)
        p = scores.paired_p_value(y, predictions, baselines[baseline], self.records.years)
        head = Head(
            name=contest.name,
            title=contest.title,
            method=tuned.candidate.method,
            inputs=list(tuned.design.inputs),
            beats_baseline=p <= scores.SIGNIFICANCE,
            margins=self._margins(tuned),
        )
        figures = scores.score(y, predictions) | {
            "coverage": scores.coverage(y, low, high),
            "baseline": baseline,
            "baseline_mae": errors[baseline],
            "p": p,
            "beats_baseline": head.beats_baseline,
            "model": f"{tuned.candidate}, on {tuned.design.title}",
        }
        return Verdict(contest, head, tuned, figures)


def _search(search: DesignSearch, splits: dict[str, list[Split]]) -> dict[str, list[dict[str, Tuned]]]:
    return {across: search.run(its_splits) for across, its_splits in splits.items()}


def _by_blocks(search: DesignSearch, tuned: Tuned, blocks: Sequence[Mask]) -> Floats:
    predictions: Floats = np.fmax.reduce(
        [search.predict([tuned.candidate], ~block, block)[0] for block in blocks]
    )
    return predictions
