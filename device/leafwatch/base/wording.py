"""Quantities and times as people read them. Everything else is SI and UTC."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Literal

Units = Literal["metric", "us"]

# By metric unit: the US one, its factor and offset, and its decimals.
_US = {
    "°C": ("°F", 1.8, 32, 0),
    "mm": ("in", 1 / 25.4, 0, 2),
    "m/s": ("mph", 2.23694, 0, 0),
    "hPa": ("inHg", 0.02953, 0, 2),
}
_NEAREST_DAYS = ("yesterday", "today", "tomorrow")
_WEEKDAY_WITHIN_DAYS = 5


@dataclass(frozen=True)
class Wording:
    zone: tzinfo = timezone.utc
    units: Units = "metric"

    def unit(self, metric_unit: str) -> str:
        return _US[metric_unit][0] if self._converts(metric_unit) else metric_unit

    def convert(self, value: float, metric_unit: str) -> float:
        if not self._converts(metric_unit):
            return value
        _, factor, offset, _ = _US[metric_unit]
        return value * factor + offset

    def amount(self, value: float, metric_unit: str) -> str:
        """With its unit: "13.6 °C" or "56 °F"."""
        decimals = _US[metric_unit][3] if self._converts(metric_unit) else 1
        return f"{round(self.convert(value, metric_unit), decimals) + 0:g} {self.unit(metric_unit)}".strip()

    def temp(self, temp_c: float) -> str:
        return self.amount(temp_c, "°C")

    def temp_difference(self, difference_c: float) -> str:
        return f"{round(self.convert(difference_c, '°C') - self.convert(0, '°C'), 1) + 0:g} {self.unit('°C')}"

    def rain(self, rain_mm: float) -> str:
        return self.amount(rain_mm, "mm")

    def day(self, time: datetime) -> str:
        local = time.astimezone(self.zone)
        return f"{local:%b} {local.day}" if self.units == "us" else f"{local.day} {local:%b}"

    def clock(self, time: datetime) -> str:
        local = time.astimezone(self.zone)
        if self.units == "metric":
            return f"{local.hour:02}:{local.minute:02}"
        minutes = f":{local.minute:02}" if local.minute else ""
        return f"{local.hour % 12 or 12}{minutes} {'am' if local.hour < 12 else 'pm'}"

    def near_day(self, time: datetime, now: datetime) -> str:
        """As "today", "Thursday" or "14 May", whichever is plainest at `now`."""
        local = time.astimezone(self.zone)
        ahead = (local.date() - now.astimezone(self.zone).date()).days
        if abs(ahead) <= 1:
            return _NEAREST_DAYS[ahead + 1]
        return f"{local:%A}" if 0 < ahead <= _WEEKDAY_WITHIN_DAYS else self.day(time)

    def moment(self, time: datetime, now: datetime) -> str:
        """As "today at 02:00", "Thursday at 18:00" or "14 May at 06:00"."""
        return f"{self.near_day(time, now)} at {self.clock(time)}"

    def on(self, time: datetime, now: datetime | None = None) -> str:
        """As "today at 02:00" or "on 14 May at 06:00". Without `now`, always with the date."""
        day = self.near_day(time, now) if now else self.day(time)
        return f"{_on(day)} at {self.clock(time)}"

    def before(self, time: datetime, now: datetime) -> str:
        """As "before 18:00 tomorrow" or "before midnight on Thursday"."""
        local = time.astimezone(self.zone)
        is_midnight = local.hour == local.minute == 0
        day = self.near_day(time - timedelta(minutes=is_midnight), now)
        return f"before {'midnight' if is_midnight else self.clock(time)} {_on(day)}"

    def _converts(self, metric_unit: str) -> bool:
        return self.units == "us" and metric_unit in _US


def _on(day: str) -> str:
    return day if day in _NEAREST_DAYS else f"on {day}"


def listed(names: Sequence[str], last: str = "and") -> str:
    """As "a, b and c"."""
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def as_sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def in_sentence(title: str) -> str:
    """Without its first capital, unless the word is all capitals."""
    return title if title[:2].isupper() else f"{title[0].lower()}{title[1:]}"
