"""The part of each year in which a disease is watched."""

import calendar
import re
from contextlib import suppress
from datetime import date, datetime
from typing import Annotated

from pydantic import BeforeValidator, Field, model_validator

from leafwatch.base.settings import InBlocks

_LEAP_YEAR = 2000


def _month_and_day(typed: object) -> str:
    """The day as MM-DD, which sorts as the calendar does."""
    if isinstance(typed, date):
        return f"{typed:%m-%d}"
    text = re.sub(r"^\d{4}-", "", str(typed).strip())
    for spelling in ("%m-%d", "%d %B", "%d %b", "%B %d", "%b %d"):
        with suppress(ValueError):
            return f"{datetime.strptime(f'{_LEAP_YEAR} {text}', f'%Y {spelling}'):%m-%d}"  # noqa: DTZ007
    raise ValueError(
        f'"{typed}" is no clear day of the year; write it as "15 March", or month first as "03-15"'
    )


DayOfYear = Annotated[str, BeforeValidator(_month_and_day)]


def _spoken(day: str) -> str:
    return f"{int(day[3:])} {calendar.month_name[int(day[:2])]}"


class SeasonSettings(InBlocks):
    season_start: DayOfYear | None = Field(
        None, description='The first day watched each year, such as "15 March". Sums start afresh on it.'
    )
    season_end: DayOfYear | None = Field(
        None, description="The last day watched. It may come before the start, for a season over New Year."
    )

    @model_validator(mode="after")
    def _end_has_a_start(self) -> "SeasonSettings":
        if self.season_end and not self.season_start:
            raise ValueError("season_end needs a season_start; add it")
        return self

    def season_year(self, day: date, default_start: str = "01-01") -> int | None:
        """The year in which the season of `day` began, or None out of season."""
        start, end, today = (
            self.season_start or default_start,
            self.season_end,
            f"{day.month:02}-{day.day:02}",
        )
        if end and not (start <= today <= end if start <= end else today >= start or today <= end):
            return None
        return day.year if today >= start else day.year - 1

    @property
    def season_dates(self) -> list[date]:
        """The first and the last day watched, if both are set. Their year means nothing."""
        days = (self.season_start, self.season_end)
        return [date.fromisoformat(f"{_LEAP_YEAR}-{day}") for day in days] if self.season_end else []

    def describe_season(self) -> str:
        if self.season_start and self.season_end:
            return f"from {_spoken(self.season_start)} to {_spoken(self.season_end)}"
        return f"all year, afresh from {_spoken(self.season_start)}" if self.season_start else "all year"
