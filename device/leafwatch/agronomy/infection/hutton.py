"""The Hutton criteria: two mild, humid days in a row favour late blight."""

from datetime import datetime
from itertools import compress
from typing import ClassVar, Literal

from pydantic import Field

from leafwatch.agronomy.infection.daily import DailyMachine, DailyParameters, bridge_gaps, lowest_temp_c
from leafwatch.agronomy.infection.machine import Event, Explanation, InfectionPeriod, Machine
from leafwatch.agronomy.place import Place
from leafwatch.base.reason import Reason
from leafwatch.base.times import DAY, EPOCH
from leafwatch.records.alert import Level
from leafwatch.records.hour import HOUR, Hour
from leafwatch.records.infection import Grade


class Hutton(DailyParameters):
    needs: ClassVar[tuple[str, ...]] = ("rh_pct", "air_temp_c")

    method: Literal["hutton"]
    temp_min_c: float = Field(description="A qualifying day is never colder than this.")
    humid_from_pct: float = Field(description="An hour is humid from this relative humidity.")
    humid_h: int = Field(ge=1, le=24, description="Its humid hours, which need not be in a row.")
    days: int = Field(ge=1, le=10, description="This many qualifying days in a row are an infection period.")
    severe_h: int = Field(ge=1, le=24, description="It is severe if each of them had this many humid hours.")

    def machine(self, place: Place) -> Machine:
        return HuttonMachine(self, place)


class HuttonMachine(DailyMachine):
    def __init__(self, parameters: Hutton, place: Place) -> None:
        super().__init__(parameters, place)
        self._hutton = parameters
        self._run = self._humid_h = self._fewest_humid_h = 0
        self._run_start: datetime | None = None
        self._lowest_c: float | None = None
        self._bare_from = EPOCH

    def lose_cover(self) -> None:
        self._bare_from = self._day[-1].start + HOUR if self._day else self._last_hour_from + HOUR

    def progress(self) -> float:
        return min(self._run / self._hutton.days, 1)

    def level(self) -> Level:
        return "high" if self._run >= self._hutton.days else "moderate" if self._run else "none"

    def _close_day(self, day: list[Hour]) -> Event | None:
        hutton = self._hutton
        humid = bridge_gaps(
            [None if hour.rh_pct is None else hour.rh_pct >= hutton.humid_from_pct for hour in day]
        )
        self._humid_h, self._lowest_c = humid.count(True), lowest_temp_c(day)
        was_cold = self._lowest_c is not None and self._lowest_c < hutton.temp_min_c
        if was_cold or self._lowest_c is None or self._humid_h < hutton.humid_h:
            self._run, self._run_start = 0, None
            return None
        self._run += 1
        self._fewest_humid_h = min(self._fewest_humid_h, self._humid_h) if self._run_start else self._humid_h
        start = self._run_start = self._run_start or day[0].start
        now, settled = day[-1].start + HOUR, list(compress(day, humid))[hutton.humid_h - 1].start + HOUR
        grade: Grade = "severe" if self._fewest_humid_h >= hutton.severe_h else "moderate"
        infection, last = InfectionPeriod(start, now, now, grade, settled=settled), self.infection
        if self._run % hutton.days == 0:
            self._run_start = None
            return self.infect(infection)
        if self._run > hutton.days and last and last.settled and last.settled < self._bare_from <= settled:
            return self.infect(infection._replace(start=last.start + DAY, resumes=last.start))
        return self._warn(start, Reason("infection-by-tomorrow")) if self._run == 1 else None

    def explain(self) -> Explanation:
        hutton = self._hutton
        reasons = [
            Reason("hutton-days", count=self._run) if self._run else Reason("hutton-no-day"),
            Reason(
                "hutton-rule",
                count=hutton.days,
                humid_h=hutton.humid_h,
                rh_pct=hutton.humid_from_pct,
                temp_c=hutton.temp_min_c,
            ),
        ]
        if self._lowest_c is not None:
            reasons.append(Reason("hutton-last-day", humid_h=self._humid_h, temp_c=self._lowest_c))
        return Explanation(
            reasons, {"days": self._run, "humid_hours": self._humid_h, "min_temp_c": self._lowest_c}
        )
