"""A spray that a grower has logged."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Spray:
    """`disease` is a watched disease's name or its model. None there, or in `block` or `crop`, means all.

    Without `protects_days`, the days are those of its product in [[products]], or else a week.
    """

    time: datetime
    disease: str | None = None
    protects_days: float | None = None
    product: str | None = None
    block: str | None = None
    crop: str | None = None
