"""The sets of inputs that compete, and how each one's target is put to a learner."""

from dataclasses import dataclass, replace

import numpy as np

from leafwatch.inference.prediction.manifest import Input, Role
from leafwatch.inference.prediction.tensors import Columns, Floats
from leafwatch_train.learning.encoder import split_by_type
from leafwatch_train.learning.graph import GraphBuilder
from leafwatch_train.learning.learners import Candidate
from leafwatch_train.learning.search import Trained

USES = ("weather", "season", "lags", "scouting")  # each allows those before it


@dataclass(frozen=True)
class Design:
    """The square root evens out an error that grows with severity. With `start`, the change is learned."""

    title: str
    inputs: tuple[str, ...]
    ceiling: float
    root: bool = True
    scouted: str | None = None  # only rows that have this input are used
    start: str | None = None

    def select(self, seen: Columns) -> Columns:
        return {name: seen[name] for name in self.inputs}

    def to_learn(self, y: Floats, seen: Columns) -> Floats:
        level: Floats = np.sqrt(y) if self.root else y
        return np.asarray(level - seen[self.start]) if self.start else level

    def to_severity(self, learned: Floats, seen: Columns) -> Floats:
        level = np.maximum(learned + (np.nan_to_num(seen[self.start]) if self.start else 0), 0)
        return np.asarray(np.minimum(level**2 if self.root else level, self.ceiling))

    def without(self, name: str) -> "Design":
        inputs = tuple(each for each in self.inputs if each != name)
        return replace(self, inputs=inputs, start=None if self.start == name else self.start)


@dataclass(frozen=True)
class Contest:
    """The designs from which one head of the model is chosen."""

    name: str
    title: str
    designs: list[Design]

    @property
    def scouted(self) -> str | None:
        return self.designs[0].scouted


def calendar(inputs: list[Input], ceiling: float) -> Design | None:
    week = _named(inputs, "week")
    return Design("calendar", week, ceiling) if week else None


def contests(inputs: list[Input], ceiling: float, use: str) -> list[Contest]:
    """The freshest scouting first. The last needs no scouting, and its first design is the published one."""
    allowed = USES[: USES.index(use) + 1]
    week, site, weather = (_named(inputs, role) for role in ("week", "site", "weather"))
    last_week = tuple(each.name for each in inputs if each.role == "weather" and each.weeks_before == 1)
    unscouted = [Design("last week's weather", last_week + site, ceiling, root=False)]
    if week and "season" in allowed:
        unscouted.append(Design("last week's weather and the season", week + last_week + site, ceiling))
    if week and "lags" in allowed and weather != last_week:
        unscouted.append(Design("three weeks' weather and the season", week + weather + site, ceiling))
    found = []
    for each in inputs:
        if each.role == "scouting" and "scouting" in allowed:
            age = (
                "last week's scouting"
                if each.weeks_before == 1
                else f"scouting {each.weeks_before} weeks old"
            )
            known = (each.name, *week, *site)
            with_weather = Design(
                f"{age}, the season and last week's weather", known + last_week, ceiling, scouted=each.name
            )
            designs = [
                Design(
                    f"the change since {age}, by the season",
                    known,
                    ceiling,
                    scouted=each.name,
                    start=each.name,
                ),
                replace(
                    with_weather, title=f"the change since {age}, by the season and weather", start=each.name
                ),
                with_weather,  # for a disease that does not carry over from week to week
            ]
            found.append(Contest(f"scouted_{each.weeks_before}w_before", f"from {age}", designs))
    return [*found, Contest("unscouted", "without recent scouting", unscouted)]


def _named(inputs: list[Input], role: Role) -> tuple[str, ...]:
    return tuple(each.name for each in inputs if each.role == role)


class SeverityModel:
    """A design and a candidate, fitted: the source of one head."""

    def __init__(self, design: Design, candidate: Candidate, seen: Columns, y: Floats, seed: int) -> None:
        self._design = design
        self._trained = Trained.fit([candidate], design.select(seen), design.to_learn(y, seen), seed)

    def predict(self, columns: Columns) -> Floats:
        return self._design.to_severity(self._trained.predict(columns), columns)

    def add_to(self, graph: GraphBuilder, all_columns: Columns) -> str:
        level = self._trained.add_to(graph, all_columns)
        if self._design.start:
            start = graph.pick("numbers", split_by_type(all_columns)[0].index(self._design.start))
            start = graph.op("Where", graph.op("IsNaN", start), np.array(0, np.float32), start)
            level = graph.op("Add", level, graph.double(start))
        level = graph.op("Max", level, 0.0)
        severity = graph.op("Mul", level, level) if self._design.root else level
        return graph.op("Min", severity, float(self._design.ceiling))
