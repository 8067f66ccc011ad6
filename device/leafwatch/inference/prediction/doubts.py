"""Why a row gets no answer, or a doubtful one: said for programs, for people, and for a form's fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from leafwatch.base.reason import Reason
from leafwatch.inference.prediction import wording
from leafwatch.inference.prediction.manifest import Head, Input
from leafwatch.inference.prediction.tensors import category_key
from leafwatch.inference.prediction.weeks import WEEKS_IN_YEAR

Row = Mapping[str, Any]


@dataclass
class Findings:
    """The fields of a `Prediction` that have these names."""

    flags: list[str] = field(default_factory=list)
    remarks: list[Reason] = field(default_factory=list)
    problems: dict[str, Reason] = field(default_factory=dict)
    doubts: dict[str, Reason] = field(default_factory=dict)
    warnings: list[Reason] = field(default_factory=list)

    def say(self, flag: Reason | str, remark: Reason) -> None:
        if str(flag) not in self.flags:
            self.flags.append(str(flag))
            self.remarks.append(remark)

    def warn(self, flag: str, remark: Reason) -> None:
        self.say(flag, remark)
        self.warnings.append(remark)


class RowChecks:
    def __init__(self, inputs: Sequence[Input], season: Sequence[int]) -> None:
        self._inputs = {each.name: each for each in inputs}
        self._season = season
        self._categories = {each.name: set(map(category_key, each.categories or ())) for each in inputs}
        self.labels: dict[str, Reason] = {each.name: wording.label(each) for each in inputs}

    def check_season(self, row: Row, findings: Findings) -> None:
        for name in (name for name, each in self._inputs.items() if each.role == "week"):
            if is_missing(row[name]):
                problem = Reason("week-missing")
            elif min(round(row[name]), WEEKS_IN_YEAR) not in self._season:
                problem = Reason("week-out-of-season", week=row[name], season=wording.season(self._season))
            else:
                continue
            findings.say(problem, problem)
            findings.problems[name] = problem

    def name_missing(self, row: Row, head: Head, findings: Findings) -> None:
        missing = [name for name in head.inputs if is_missing(row[name])]
        required = [name for name in missing if self._inputs[name].required]
        named = [name for name in required or missing if name not in findings.problems]
        if named:
            flag = Reason("inputs-missing", inputs=", ".join(named))
            labels, *more = (self.labels[name] for name in named)
            for label in more:
                labels = Reason("one-input-more", inputs=labels, input=label)
            findings.say(flag, Reason("inputs-missing", inputs=labels))
        cure = Reason("value-needed" if required else "values-too-few")
        findings.problems |= dict.fromkeys(named, cure)

    def doubt_values(self, row: Row, heads: Sequence[Head], findings: Findings) -> None:
        """Conditions unlike any in training deserve doubt even from a head that does not use them."""
        used = {name for head in heads for name in head.inputs}
        for name, each in self._inputs.items():
            counts = name in used or not (each.role == "scouting" or is_missing(row[name]))
            if counts and name not in findings.problems and (flag := self._doubt(each, row[name], name)):
                label = self.labels[name]
                subject = Reason("input-set-off", input=label) if "," in str(label) else label
                findings.say(flag, Reason(flag.code, **{**flag.values, "input": subject}))
                findings.doubts[name] = Reason(flag.code, **{**flag.values, "input": Reason("this-input")})

    def _doubt(self, wanted: Input, value: Any, called: str) -> Reason | None:
        if is_missing(value):
            return Reason("input-missing", input=called)
        if wanted.categories is not None and category_key(value) not in self._categories[wanted.name]:
            return Reason("input-unseen", input=called, value=value)
        if wanted.low is None or wanted.high is None or wanted.role == "week":
            return None
        if wanted.low <= value <= wanted.high or not (ends := wording.learned_range(wanted)):
            return None
        shown = f"{value:.4g}" if abs(value) < 1000 else f"{value:.0f}"
        if float(ends[0]) <= value <= float(ends[1]):
            return Reason(
                "input-just-below" if value < wanted.low else "input-just-above", input=called, value=shown
            )
        low, high = ends[0], wording.with_unit(ends[1], wanted.unit)
        return Reason("input-outside", input=called, value=shown, low=low, high=high)


def is_missing(value: str | float) -> bool:
    return value == "" or value != value
