"""Fetches the forecast hourly, and keeps past runs, from which the outlook learns their errors."""

import random
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo

from pydantic import AwareDatetime, BaseModel, TypeAdapter

from leafwatch.base.errors import DeviceError
from leafwatch.base.job import Check, Health, attempt
from leafwatch.base.reason import Reason
from leafwatch.base.state import StateKey
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import HOUR, Hour, hour_start
from leafwatch.sources.forecast.fetch import Answer, RefusedError, fetch
from leafwatch.sources.forecast.services import SERVICES
from leafwatch.sources.forecast.settings import WeatherForecastSettings
from leafwatch.sources.source import Intake, Source

_EVERY_S = 3600
_FIRST_RETRY_S = 120
_LONGEST_WAIT_S = 6 * 3600
# So that nodes which started together do not call together.
_JITTER_S = 300
_KEPT = timedelta(days=30)
_BETWEEN_KEPT_RUNS = timedelta(hours=23, minutes=30)
# A failure shows once the forecast in hand is this old, and is an alert a day later.
_GOOD_FOR, _PATIENCE = timedelta(hours=6), timedelta(days=1)

_Number = float | None


class _Run(BaseModel):
    issued: AwareDatetime
    hours: list[tuple[AwareDatetime, _Number, _Number, _Number, _Number]]

    @classmethod
    def of(cls, forecast: Forecast) -> "_Run":
        hours = [(h.start, h.air_temp_c, h.rh_pct, h.rain_mm, h.wind_ms) for h in forecast.hours]
        return cls(issued=forecast.issued, hours=hours)

    def forecast(self) -> Forecast:
        hours = (
            Hour(at, air_temp_c=c, rh_pct=rh, rain_mm=mm, wind_ms=ms) for at, c, rh, mm, ms in self.hours
        )
        return Forecast(self.issued, tuple(hours))


class _Latest(BaseModel):
    origin: str = ""  # the service and place that all the runs are of
    run: _Run | None = None
    last_modified: str | None = None
    confirmed: AwareDatetime | None = None
    next_call: AwareDatetime | None = None
    flaw: Reason | None = None  # of the last answer that held a forecast


# Two keys, so that the hourly write is a small one.
_LATEST = StateKey("weather-forecast/latest", TypeAdapter(_Latest), _Latest)
_PAST = StateKey[list[_Run]]("weather-forecast/past", TypeAdapter(list[_Run]), list)


class ForecastSource(Source):
    name = "weather-forecast"
    faults = (name,)

    def __init__(
        self, settings: WeatherForecastSettings, place: tuple[float, float], zone: tzinfo, intake: Intake
    ) -> None:
        super().__init__(intake)
        self._settings = settings
        self._title = SERVICES[settings.service].title
        self._place = place
        self._zone = zone
        self._retry_s = _FIRST_RETRY_S
        origin = "{} {:.2f} {:.2f}".format(settings.service, *place)
        self._latest, self._past = intake.state.get(_LATEST), intake.state.get(_PAST)
        if self._latest.origin != origin:
            self._latest, self._past = _Latest(origin=origin), []
            intake.state.put(_PAST, self._past)
        self._hand_over()

    def step(self) -> float:
        intake, latest = self.intake, self._latest
        now = intake.now()
        # A wait beyond the longest means that the clock has been set back.
        if latest.next_call and 0 < (left_s := (latest.next_call - now).total_seconds()) <= _LONGEST_WAIT_S:
            return left_s
        try:
            wait_s = max(self._update(now), _EVERY_S) + random.uniform(0, _JITTER_S)
            self._retry_s = _FIRST_RETRY_S
            intake.report(self.name, latest.flaw, _PATIENCE)
        except DeviceError as error:
            wait_s = max(error.wait_s, _EVERY_S) if isinstance(error, RefusedError) else self._retry_s
            self._retry_s = min(2 * self._retry_s, _EVERY_S)
            if latest.confirmed is None or abs(now - latest.confirmed) > _GOOD_FOR:
                intake.report(self.name, Reason("forecast-missing", cause=error.reason), _PATIENCE)
        wait_s = min(wait_s, _LONGEST_WAIT_S)
        latest.next_call = now + timedelta(seconds=wait_s)
        intake.state.put(_LATEST, latest)
        return wait_s

    def check(self) -> Iterator[Check]:
        yield attempt(self.name, self._check)

    def _check(self) -> tuple[Health, Reason]:
        answer = self._fetch(self.intake.now(), None)
        if flaw := self._flaw(answer):
            return "warning", flaw
        count = len(answer.forecast.hours) if answer.forecast else 0
        return "ok", Reason("forecast-works", service=self._title, count=count)

    def _flaw(self, answer: Answer) -> Reason | None:
        if answer.forecast and all(each.rain_mm is None for each in answer.forecast.hours):
            return Reason("forecast-lacks-rain", service=self._title)
        return Reason("forecast-deprecated", service=self._title) if answer.is_deprecated else None

    def _update(self, now: datetime) -> float:
        latest = self._latest
        answer = self._fetch(now, latest.last_modified if latest.run else None)
        latest.last_modified, latest.confirmed = answer.last_modified, now
        if answer.forecast:
            latest.run = run = _Run.of(answer.forecast)
            latest.flaw = self._flaw(answer)
            past = [each for each in self._past if timedelta() <= run.issued - each.issued <= _KEPT]
            if not past or run.issued - past[-1].issued >= _BETWEEN_KEPT_RUNS:
                self._past = [*past, run]
                self.intake.state.put(_PAST, self._past)
            self._hand_over()
        return answer.wait_s

    def _fetch(self, now: datetime, last_modified: str | None) -> Answer:
        answer = fetch(self._settings, self._place, now, last_modified)
        if answer.sent:
            self.intake.compare_clock(answer.sent)
        if answer.forecast is None:
            return answer
        # On the node's own hours, which in some zones begin at half past.
        moved = (replace(each, start=hour_start(each.start, self._zone)) for each in answer.forecast.hours)
        known = {each.start: each for each in moved if None not in (each.air_temp_c, each.rh_pct)}
        hours = tuple(known[start] for start in sorted(known) if start + HOUR > now)
        if not hours:
            raise DeviceError(Reason("forecast-all-past", service=self._title))
        return answer._replace(forecast=Forecast(min(answer.forecast.issued, now), hours))

    def _hand_over(self) -> None:
        runs = {each.issued: each for each in (*self._past, self._latest.run) if each}
        self.intake.set_forecasts([each.forecast() for each in runs.values()])
