"""Reads a survey: its outcomes, the columns that can be inputs, and why the others cannot."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from leafwatch.base.errors import InputError
from leafwatch.inference.prediction.manifest import Input
from leafwatch.inference.prediction.rows import read_column
from leafwatch.inference.prediction.tensors import Columns, Floats, category_key, is_known
from leafwatch.inference.prediction.wording import plain_words
from leafwatch.tables import Table
from leafwatch_train.learning.columns import refuse_if_large, unit_of, with_range

LEAST_ROWS = 30
LEAST_IN_CLASS = 8
LEAST_GROUPS = 4

_GIVEAWAY_CORRELATION = 0.9
_GIVEAWAY_AUC = 0.98
_ID_NAME = re.compile(
    r"(.*[ _.-])?(id|code|serial)|(plot|farm|orchard|site|sample|tree)?[ _.-]*(id|no|nr|number|index)?\.?"
)
_YES = {"y", "yes", "true", "1", "present", "positive", "infected", "diseased"}
_NO = {"n", "no", "false", "0", "absent", "negative", "uninfected", "healthy"}


@dataclass(frozen=True)
class Question:
    """What the user asked for, in the table's own column names or a spelling near them."""

    target: str
    above: Sequence[float] = ()
    positive: str | None = None
    group: str | None = None
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    categories: Sequence[str] = ()


@dataclass(frozen=True)
class Outcome:
    title: str
    above: float | None
    y: Floats


@dataclass(frozen=True)
class Survey:
    target: str
    unit: str
    observed: Floats
    outcomes: list[Outcome]
    inputs: list[Input]
    columns: Columns
    groups: NDArray[Any] | None
    left_out: dict[str, str]
    rows_without_target: int


def read_survey(table: Table, question: Question) -> Survey:
    target = table.find(question.target)
    group = table.find(question.group) if question.group else None
    ignore, keep, categories = (
        {table.find(name) for name in names}
        for names in (question.ignore, question.keep, question.categories)
    )
    names = [name for name in table.columns if name not in {target, group, *ignore}]
    refuse_if_large(table, len(table), len(names))

    # A yes is above any threshold, and a no is above none.
    thresholds = () if _is_yes_or_no(table, target) else question.above
    observed = table.numbers(target) if thresholds else _yes_or_no(table, target, question.positive)
    scored = is_known(observed)
    observed = observed[scored]
    if len(observed) < LEAST_ROWS:
        raise InputError(
            f'{table.place}: only {len(observed)} rows have a value for "{target}"; '
            f"a survey needs at least {LEAST_ROWS}, so add more sites"
        )
    outcomes = [
        Outcome(f"{target} above {above:g}", above, (observed > above).astype(float))
        for above in dict.fromkeys(thresholds)
    ] or [Outcome(f"{target} = {question.positive}" if question.positive else target, None, observed)]
    groups = _groups(table, group, scored) if group else None
    for outcome in outcomes:
        _require_both_classes(table, outcome, observed, groups)

    columns, left_out = {}, {}
    for name in names:
        values = read_column(table, name, name not in categories and table.is_numeric(name))[scored]
        reason = _emptiness(values)
        if not reason and name not in keep:
            reason = _as_id(name, values) or _as_giveaway(values, observed, outcomes)
        if reason:
            left_out[name] = reason
        else:
            columns[name] = values
    if not columns:
        reasons = "".join(f'; "{name}" {reason}' for name, reason in left_out.items())
        raise InputError(f"{table.place}: no column is left to learn from{reasons}; add some, or use --keep")
    inputs = [
        with_range(Input(name=name, label=name, column=name, unit=unit_of(name)), values)
        for name, values in columns.items()
    ]
    is_percentage = (
        plain_words(target).lower().endswith(("incidence", "severity")) and 10 < observed.max() <= 100
    )
    unit = unit_of(target) or ("%" if is_percentage else "")
    return Survey(target, unit, observed, outcomes, inputs, columns, groups, left_out, int((~scored).sum()))


def _is_yes_or_no(table: Table, target: str) -> bool:
    answers = {category_key(text) for text in table.text(target) if text}
    return answers <= _YES | _NO and not table.is_numeric(target)


def _yes_or_no(table: Table, target: str, positive: str | None) -> Floats:
    answers = [category_key(text or "") for text in table.text(target)]
    kinds = set(answers) - {""}
    listed = ", ".join(sorted(kinds)[:8])
    if table.is_numeric(target) and positive is None:
        numbers = table.numbers(target)
        if set(numbers[is_known(numbers)]) <= {0, 1}:
            return numbers
        raise InputError(f'{table.place}: "{target}" holds numbers; say what counts as diseased with --above')
    if positive is None and not kinds <= _YES | _NO:
        raise InputError(
            f'{table.place}: "{target}" holds {listed}; say which of them means diseased with --positive'
        )
    if positive is not None and category_key(positive) not in kinds:
        raise InputError(f'{table.place}: "{target}" is never "{positive}"; give --positive one of {listed}')
    yes = _YES if positive is None else {category_key(positive)}
    return np.array([float(answer in yes) if answer else np.nan for answer in answers])


def _groups(table: Table, group: str, scored: NDArray[np.bool_]) -> NDArray[Any]:
    names = np.array([category_key(text or "") for text in table.text(group)])
    if (blank := scored & (names == "")).any():
        raise InputError(
            f'{table.place}, line {table.line(int(blank.argmax()))}: "{group}" is empty; fill it in'
        )
    kinds, groups = np.unique(names[scored], return_inverse=True)
    if len(kinds) < LEAST_GROUPS:
        raise InputError(
            f'{table.place}: "{group}" has {len(kinds)} groups, and nested validation needs at least '
            f"{LEAST_GROUPS}; give --group a finer column"
        )
    return groups


def _require_both_classes(
    table: Table, outcome: Outcome, observed: Floats, groups: NDArray[Any] | None
) -> None:
    yes, rows = int(outcome.y.sum()), len(outcome.y)
    cure = "add sites of the rarer kind"
    if outcome.above is not None:
        cure = f"choose --above between {observed.min():g} and {observed.max():g}, or {cure}"
    if min(yes, rows - yes) < LEAST_IN_CLASS:
        problem = "there is only one class" if yes in (0, rows) else "one class is too small"
        raise InputError(
            f'{table.place}: "{outcome.title}" holds for {yes} of {rows} rows, so {problem}; '
            f"each needs at least {LEAST_IN_CLASS} rows: {cure}"
        )
    if groups is not None and min(len(set(groups[outcome.y == kind])) for kind in (0, 1)) < 3:
        raise InputError(
            f'{table.place}: one class of "{outcome.title}" lies in fewer than 3 groups, so it cannot be '
            "validated by group; give --group a finer column, or add sites"
        )


def _emptiness(values: NDArray[Any]) -> str | None:
    known = values[is_known(values)]
    if len(known) < len(values) / 2:
        return "is empty in most rows"
    kinds = set(map(category_key, known)) if values.dtype == object else set(known)
    return "has only one value" if len(kinds) == 1 else None


def _as_id(name: str, values: NDArray[Any]) -> str | None:
    known = values[is_known(values)]
    distinct, is_named = len(set(known)), bool(_ID_NAME.fullmatch(name.lower()))
    if values.dtype == object:
        is_id = is_named or distinct > len(known) / 2
    else:
        # Numbering may skip a few, or repeat for each plot's replicates; a measurement is less tidy.
        is_tidy = np.ptp(known) < 1.2 * distinct and (distinct == len(known) or (np.diff(known) >= 0).all())
        is_id = bool((known % 1 == 0).all() and (is_named or is_tidy))
    if not is_id or distinct <= len(known) / 5:
        return None
    return "looks like an id" + (
        "; if its repeats are replicates, give it to --group" * (distinct < len(known))
    )


def _as_giveaway(values: NDArray[Any], observed: Floats, outcomes: Sequence[Outcome]) -> str | None:
    known = is_known(values)
    outcomes = [outcome for outcome in outcomes if np.ptp(outcome.y[known]) > 0]
    if not outcomes:
        return "gives the target away: it is filled in for one class only"
    if values.dtype == object:
        keys = [category_key(text) for text in values[known]]
        for outcome in outcomes:
            if len(set(zip(keys, outcome.y[known], strict=True))) == len(set(keys)):
                return f'gives the target away: its category settles "{outcome.title}" in every row'
        return None
    correlation = spearmanr(values[known], observed[known]).statistic
    if abs(correlation) >= _GIVEAWAY_CORRELATION:
        return f"gives the target away: their rank correlation is {correlation:.2f}"
    for outcome in outcomes:
        auc = roc_auc_score(outcome.y[known], values[known])
        if max(auc, 1 - auc) >= _GIVEAWAY_AUC:
            return (
                f'gives the target away: alone it has an AUC of {max(auc, 1 - auc):.3f} for "{outcome.title}"'
            )
    return None
