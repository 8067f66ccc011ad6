"""A growth stage that a grower has entered."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Stage = Literal[
    "dormant", "empty", "planted", "emergence", "bud-break", "bloom", "fruit-set", "ripening", "harvest"
]


@dataclass(frozen=True)
class StageEntry:
    """The stage began on the local day of `time`. Without a `crop`, it is for each one with that stage."""

    time: datetime
    stage: Stage
    crop: str | None = None
    block: str | None = None
    may_be_older: bool = False
    """It was entered without a date, so the stage may have begun before."""
