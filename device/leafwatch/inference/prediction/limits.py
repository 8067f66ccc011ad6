"""What an input can be at all. Outside the training range a value is doubted; outside these, refused."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from leafwatch.base.reason import Reason
from leafwatch.inference.prediction.manifest import Input, TableManifest
from leafwatch.inference.prediction.tensors import Floats, Mask
from leafwatch.inference.prediction.weeks import WEEKLY

_HIGHEST_RATING = 10


@dataclass(frozen=True)
class Limits:
    lowest: float = -inf
    highest: float = inf

    def allow(self, value: float) -> bool:
        return self.lowest <= value <= self.highest and abs(value) < inf

    def broken_by(self, values: Floats) -> Mask:
        return np.asarray((values < self.lowest) | (values > self.highest))

    @property
    def reason(self) -> Reason:
        if self.highest == inf:
            return Reason("any-number") if self.lowest == -inf else Reason("number-from", low=self.lowest)
        return Reason("number-between", low=self.lowest, high=self.highest)

    def __str__(self) -> str:
        return str(self.reason)


# For a column whose meaning shows only in its heading and unit. The first that the training rows obey holds.
_BY_HEADING = (
    (r"°c|\bdeg ?c\b|temp|^t ?(max|min)", Limits(-60, 70)),
    (r"°f|\bdeg ?f\b|temp|^t ?(max|min)", Limits(-76, 160)),
    (r"%|\b(pct|percent|rh\d?)\b|humid", Limits(0, 100)),
    (r"\bph\b", Limits(0, 14)),
    (r"^lat(itude)?\b", Limits(-90, 90)),
    (r"^lon(g|gitude)?\b", Limits(-180, 360)),
    (r"altitude|elevation", Limits(-450, 30_000)),  # in metres or feet
    (
        r"rain|precip|wind|sunshine|evap|content|count|\b(age|mm|cm|ppm|mg|kg|g|hours?|days|pct|percent)\b|%",
        Limits(0),
    ),
)
_UNBOUNDED = re.compile(r"change|diff|anomal|delta|deviation|balance|\blog|\bsum\b")


def severity_limits(manifest: TableManifest) -> Limits:
    """Unless training was told the scale, predictions stop at the highest rating or count that it saw."""
    scope = manifest.scope
    if scope is None:
        return Limits(0)
    if scope.maximum:
        return Limits(0, scope.maximum)
    return Limits(0, max(scope.ceiling, _HIGHEST_RATING) if scope.ceiling <= 100 else inf)


def weekly_limits(quantity: str) -> Limits:
    return Limits(*WEEKLY[quantity].possible)


def input_limits(manifest: TableManifest, wanted: Input) -> Limits:
    if wanted.role == "week":
        return Limits(1, 53)
    if wanted.role == "scouting":
        return severity_limits(manifest)
    if wanted.low is None or wanted.high is None:
        return Limits()
    if wanted.quantity in WEEKLY:
        limits = weekly_limits(wanted.quantity)  # a sound humidity sensor may have read a little over 100
        return Limits(min(limits.lowest, wanted.low), max(limits.highest, wanted.high))
    heading = f"{wanted.column} {wanted.unit}".lower().replace("_", " ")
    fitting = (
        limits
        for words, limits in _BY_HEADING
        if re.search(words, heading) and limits.allow(wanted.low) and limits.allow(wanted.high)
    )
    return Limits() if _UNBOUNDED.search(heading) else next(fitting, Limits())


def highest_beside(lowest: Input, inputs: Sequence[Input]) -> Input | None:
    """The input that is the maximum of whatever this one is the minimum of."""

    def key(each: Input) -> str:
        return f"{each.quantity or each.column} {each.unit} {each.weeks_before}".lower()

    wanted = key(lowest).replace("min", "max", 1).replace("lowest", "highest", 1)
    return next((each for each in inputs if key(each) == wanted != key(lowest)), None)
