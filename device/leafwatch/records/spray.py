"""A spray that a grower has logged."""

from dataclasses import dataclass
from datetime import datetime, timedelta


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

    @property
    def protects_until(self) -> datetime:
        return self.time + timedelta(days=7 if self.protects_days is None else self.protects_days)
