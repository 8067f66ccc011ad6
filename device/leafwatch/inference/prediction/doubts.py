"""Why a row gets no answer, or a doubtful one: said for programs, for people, and for a form's fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from leafwatch.inference.prediction import wording
from leafwatch.inference.prediction.manifest import Head, Input
from leafwatch.inference.prediction.tensors import category_key
from leafwatch.inference.prediction.weeks import WEEKS_IN_YEAR

Row = Mapping[str, Any]


@dataclass
class Findings:
    """The fields of a `Prediction` that have these names."""

    flags: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)
    doubts: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def say(self, flag: str, remark: str | None = None) -> None:
        if flag not in self.flags:
            self.flags.append(flag)
            self.remarks.append(remark or flag)

    def warn(self, flag: str, remark: str) -> None:
        self.say(flag, remark)
        self.warnings.append(remark)


class RowChecks:
    def __init__(self, inputs: Sequence[Input], season: Sequence[int]) -> None:
        self._inputs = {each.name: each for each in inputs}
        self._season = season
        self._season_in_words = wording.season_in_words(season)
        self._ranges = {each.name: wording.learned_range(each) for each in inputs}
        self._categories = {each.name: set(map(category_key, each.categories or ())) for each in inputs}
        self.labels = {each.name: wording.label_of(each) for each in inputs}

    def check_season(self, row: Row, findings: Findings) -> None:
        for name in (name for name, each in self._inputs.items() if each.role == "week"):
            if is_missing(row[name]):
                problem = "The week of the year is missing."
            elif min(round(row[name]), WEEKS_IN_YEAR) not in self._season:
                season = self._season_in_words
                problem = f"Week {row[name]:g} is outside the season that the model learned, {season}."
            else:
                continue
            findings.say(problem)
            findings.problems[name] = problem

    def name_missing(self, row: Row, head: Head, findings: Findings) -> None:
        missing = [name for name in head.inputs if is_missing(row[name])]
        required = [name for name in missing if self._inputs[name].required]
        named = [name for name in required or missing if name not in findings.problems]
        if named:
            labels = "; ".join(self.labels[name] for name in named)
            findings.say(f"Too much is missing: {', '.join(named)}.", f"Too much is missing: {labels}.")
        cure = "The model needs this value." if required else "Too many are empty; fill in this or others."
        findings.problems |= dict.fromkeys(named, cure)

    def doubt_values(self, row: Row, heads: Sequence[Head], findings: Findings) -> None:
        """Conditions unlike any in training deserve doubt even from a head that does not use them."""
        used = {name for head in heads for name in head.inputs}
        for name, each in self._inputs.items():
            counts = name in used or not (each.role == "scouting" or is_missing(row[name]))
            if counts and name not in findings.problems and (doubt := self._doubt(each, row[name])):
                label = self.labels[name]
                findings.say(f"{name} {doubt}.", f"{label}{',' * (',' in label)} {doubt}.")
                findings.doubts[name] = f"This {doubt}."

    def _doubt(self, wanted: Input, value: Any) -> str | None:
        if is_missing(value):
            return "is missing, so the model did without it"
        if wanted.categories is not None and category_key(value) not in self._categories[wanted.name]:
            return f'is "{value}", a category that training never saw'
        if wanted.low is None or wanted.high is None or wanted.role == "week":
            return None
        if wanted.low <= value <= wanted.high:
            return None
        side = "below" if value < wanted.low else "above"
        shown = f"{value:.4g}" if abs(value) < 1000 else f"{value:.0f}"
        if _looks_inside(self._ranges[wanted.name], value):
            return f"is {shown}, a little {side} the training range"
        return f"is {shown}, outside the training range of {self._ranges[wanted.name]}"


def _looks_inside(rounded_range: str, value: float) -> bool:
    low, _, high, *_ = rounded_range.split()
    return float(low) <= value <= float(high)


def is_missing(value: str | float) -> bool:
    return value == "" or value != value
