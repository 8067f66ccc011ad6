"""BLITECAST: Wallin's severity values and rain-favourable days time the sprays against late blight.

Until blight is first due, values add up. From then on, the last seven days set the schedule.
"""

from collections import deque
from datetime import datetime
from typing import ClassVar, Literal

from pydantic import Field

from leafwatch.agronomy.copyable import Copyable
from leafwatch.agronomy.infection.daily import (
    Band,
    DailyMachine,
    DailyParameters,
    best_severity_value,
    lowest_temp_c,
)
from leafwatch.agronomy.infection.machine import (
    SHORT_GAP_H,
    Event,
    Explanation,
    Machine,
)
from leafwatch.agronomy.place import Place
from leafwatch.base.reason import Reason
from leafwatch.base.times import DAY
from leafwatch.records.alert import Level
from leafwatch.records.hour import HOUR, Hour
from leafwatch.records.infection import Grade

Schedule = Literal["none", "alert", "7-day", "5-day"]
WEEK = 7 * DAY
_INTERVAL_DAYS: dict[Schedule, int] = {"7-day": 7, "5-day": 5}
_GRADE: dict[Schedule, Grade] = {"7-day": "moderate", "5-day": "severe"}


class Blitecast(DailyParameters):
    accumulates: ClassVar[bool] = True
    needs: ClassVar[tuple[str, ...]] = ("rh_pct", "air_temp_c")

    method: Literal["blitecast"]
    humid_from_pct: float = Field(description="An hour is humid from this relative humidity.")
    bands: list[Band] = Field(
        min_length=1, description="Humid hours in a row for each value, by temperature."
    )
    warn_at: int = Field(ge=1, description="The sum of values that gives an early warning.")
    first_spray_at: int = Field(ge=1, description="The sum of values at which the first spray is due.")
    first_spray_rain_days: int = Field(
        ge=1, description="So it is after this many rain-favourable days running."
    )
    rain_ten_days_mm: float = Field(description="A rain-favourable day ends ten with at least this rain,")
    rain_five_days_below_c: float = Field(description="ends five with a mean temperature below this,")
    rain_day_min_c: float = Field(description="and is itself no colder than this.")
    rainy_week_days: int = Field(description="A week is rainy with this many rain-favourable days.")
    dry_week: list[Schedule] = Field(min_length=2, description="Advice for 0, 1, 2... values in a week.")
    rainy_week: list[Schedule] = Field(min_length=2, description="The same for a rainy week.")

    def advice(self, values: int, rain_days: int) -> Schedule:
        row = self.rainy_week if rain_days >= self.rainy_week_days else self.dry_week
        return row[min(values, len(row) - 1)]

    def machine(self, place: Place) -> Machine:
        return BlitecastMachine(self, place)


class HumidSpell(Copyable):
    """Wallin's values. A spell scores as its best stretch, and in pieces once it outlasts the table."""

    def __init__(self, parameters: Blitecast) -> None:
        self._parameters = parameters
        self._longest_h = max(hours for band in parameters.bands for hours in [1, *band.hours])
        self._temps: list[float | None] = []
        self._gap_h = 0

    def step(self, hour: Hour) -> int:
        """The value of the spell that this hour ends, if it ends one."""
        if hour.rh_pct is None:
            self._gap_h += 1
            return self._score() if self._gap_h > SHORT_GAP_H else 0
        if hour.rh_pct < self._parameters.humid_from_pct:
            return self._score() if self._temps else 0
        self._temps += [None] * (self._gap_h if self._temps else 0) + [hour.air_temp_c]
        self._gap_h = 0
        if len(self._temps) < self._longest_h:
            return 0
        temps = self._temps
        value = self._score()
        if not value:
            # Its last hours may yet begin a stretch that scores.
            self._temps = temps[1 - self._longest_h :]
        return value

    def _score(self) -> int:
        temps, self._temps = self._temps, []
        # The table was published to a tenth of a degree.
        return best_severity_value(self._parameters.bands, temps, decimals=1) if temps else 0


class BlitecastMachine(DailyMachine):
    def __init__(self, parameters: Blitecast, place: Place) -> None:
        super().__init__(parameters, place)
        self._blitecast = parameters
        self._outdoors = place.setting == "field"
        self._rain_mm: deque[float] = deque(maxlen=10)
        self._mean_temps: deque[float | None] = deque(maxlen=5)
        self._blight_is_due = False
        self.spray()

    def spray(self) -> None:
        self._spell = HumidSpell(self._blitecast)
        self._sum = self._rain_run = self._week_sum = 0
        self._scored: deque[tuple[datetime, int]] = deque()
        self._rain_days: deque[bool] = deque(maxlen=7)
        self._period_start: datetime | None = None
        self._warned = False
        self._high_until: datetime | None = None

    def step(self, hour: Hour) -> Event | None:
        value = self._spell.step(hour)
        if value:
            self._sum += value
            self._scored.append((hour.start, value))
        event = super().step(hour)
        day_is_open = bool(self._day)
        return self._assess(hour.start + HOUR) if value and day_is_open else event

    def progress(self) -> float:
        blitecast = self._blitecast
        if self._high_until:
            return 1
        if not self._blight_is_due:
            return max(self._sum / blitecast.first_spray_at, self._rain_run / blitecast.first_spray_rain_days)
        more = next((more for more in range(1, 28) if self._advice(more).endswith("day")), 28)
        return self._week_sum / (self._week_sum + more)

    def spray_interval_days(self) -> int | None:
        return _INTERVAL_DAYS.get(self._advice()) if self._blight_is_due else None

    def _advice(self, more: int = 0) -> Schedule:
        return self._blitecast.advice(self._week_sum + more, sum(self._rain_days))

    def level(self) -> Level:
        if self._high_until:
            return "high"
        if self._blight_is_due:
            return "moderate" if self._advice() == "alert" else "low" if self._week_sum else "none"
        progress = self.progress()
        is_near = progress >= self._blitecast.warn_at / self._blitecast.first_spray_at
        return "moderate" if is_near else "low" if progress else "none"

    def _close_day(self, day: list[Hour]) -> Event | None:
        is_favourable = self._is_rain_favourable(day)
        self._rain_days.append(is_favourable)
        self._rain_run = self._rain_run + 1 if is_favourable else 0
        return self._assess(day[-1].start + HOUR)

    def _is_rain_favourable(self, day: list[Hour]) -> bool:
        blitecast = self._blitecast
        temps = [hour.air_temp_c for hour in day if hour.air_temp_c is not None]
        self._rain_mm.append(sum(hour.rain_mm or 0 for hour in day))
        self._mean_temps.append(sum(temps) / len(temps) if temps else None)
        if not (self._outdoors and temps and round(sum(self._rain_mm), 1) >= blitecast.rain_ten_days_mm):
            return False
        means = [mean for mean in self._mean_temps if mean is not None]
        return (
            round(sum(means) / len(means), 1) < blitecast.rain_five_days_below_c
            and (lowest_temp_c(day) or 0) >= blitecast.rain_day_min_c
        )

    def _assess(self, now: datetime) -> Event | None:
        while self._scored and now - self._scored[0][0] > WEEK:
            self._scored.popleft()
        self._week_sum = sum(value for _, value in self._scored)
        if self._high_until:
            # Only when the week has turned over does the schedule rest on new weather.
            if now < self._high_until:
                return None
            self._high_until = None
        if self.level() == "none":
            self._period_start, self._warned = None, False
            return None
        start = self._period_start = self._period_start or now
        if self._advice().endswith("day") if self._blight_is_due else self.progress() >= 1:
            event = self._call_for_spray(start, now, _GRADE.get(self._advice(), "light"))
            self._blight_is_due, self._high_until = True, now + WEEK
            self._period_start, self._warned = None, False
            return event
        if self.level() == "moderate" and not self._warned:
            self._warned = True
            return self._warn(start)
        return None

    def explain(self) -> Explanation:
        blitecast = self._blitecast
        if not self._blight_is_due:
            reasons = [
                Reason("blitecast-points", count=self._sum, spray_at=blitecast.first_spray_at),
                Reason("blitecast-rain-days", count=self._rain_run, spray_at=blitecast.first_spray_rain_days),
            ]
            return Explanation(reasons, {"severity_sum": self._sum, "rain_favourable_days": self._rain_run})
        advice, rain_days = self._advice(), sum(self._rain_days)
        reasons = [Reason("blitecast-week", count=self._week_sum, rain_days=rain_days)]
        if days := self.spray_interval_days():
            reasons.append(Reason("spray-interval", count=days))
        else:
            reasons.append(Reason("blitecast-alert" if advice == "alert" else "blitecast-no-spray"))
        if self._high_until:
            reasons.append(Reason("spray-due-since", day=self._high_until - WEEK))
        return Explanation(
            reasons, {"week_severity": self._week_sum, "rain_favourable_days": rain_days, "advice": advice}
        )
