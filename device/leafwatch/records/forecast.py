"""Weather that is still to come. It never enters the record of hours."""

from dataclasses import dataclass
from datetime import datetime

from leafwatch.records.hour import Hour


@dataclass(frozen=True)
class Forecast:
    """One run, usable from `issued` on. Its hours are in order, and rain belongs to the hour it falls in."""

    issued: datetime
    hours: tuple[Hour, ...]
