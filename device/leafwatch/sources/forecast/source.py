"""Fetches the weather forecast hourly, within the service's terms, and keeps past runs for the outlook."""

import json
import random
import ssl
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from email.utils import parsedate_to_datetime
from importlib.metadata import version

import httpx
from pydantic import AwareDatetime, BaseModel, TypeAdapter

from leafwatch.base.errors import DeviceError
from leafwatch.base.job import Check, Health, attempt
from leafwatch.base.reason import Reason
from leafwatch.base.state import StateKey
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import HOUR, Hour, hour_start
from leafwatch.sources.download import TooLargeError, read_at_most, system_error, system_tls, within_deadline
from leafwatch.sources.forecast.services import OPEN_METEO_PAID_HOST, SERVICES
from leafwatch.sources.forecast.settings import WeatherForecastSettings
from leafwatch.sources.source import Intake, Source

DEADLINE_S = 60
_LARGEST_ANSWER_BYTES = 2_000_000
_REFUSALS = {403: "forecast-denied", 404: "forecast-not-found", 429: "forecast-busy"}
_NO_FORECAST = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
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

    def forecast(self) -> Forecast:
        hours = [
            Hour(at, air_temp_c=c, rh_pct=rh, rain_mm=mm, wind_ms=ms) for at, c, rh, mm, ms in self.hours
        ]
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
        self._service = SERVICES[settings.service]
        self._place = place
        self._zone = zone
        self._retry_s = _FIRST_RETRY_S
        self._asked_wait_s = 0.0  # by the last answer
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
            self._update(now)
            wait_s = self._asked_wait_s + random.uniform(0, _JITTER_S)
            self._retry_s = _FIRST_RETRY_S
            intake.report(self.name, latest.flaw, _PATIENCE)
        except DeviceError as error:
            wait_s = max(self._asked_wait_s, self._retry_s)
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
        fetched = _Latest()
        self._fetch(fetched, self.intake.now())
        works = self._reason("forecast-works", count=len(fetched.run.hours) if fetched.run else 0)
        return ("warning", fetched.flaw) if fetched.flaw else ("ok", works)

    def _update(self, now: datetime) -> None:
        before = self._latest.run
        self._fetch(self._latest, now)
        if (run := self._latest.run) and run is not before:
            past = [each for each in self._past if timedelta() <= run.issued - each.issued <= _KEPT]
            if not past or run.issued - past[-1].issued >= _BETWEEN_KEPT_RUNS:
                self._past = [*past, run]
                self.intake.state.put(_PAST, self._past)
            self._hand_over()

    def _fetch(self, latest: _Latest, now: datetime) -> None:
        """Brings `latest` up to date, or raises DeviceError."""
        self._asked_wait_s = 0
        try:
            response, body = within_deadline(DEADLINE_S, self._request(latest.last_modified))
            status = response.status_code
            forecast = self._service.read(json.loads(body), now) if status in (200, 203) else None
        except (httpx.TransportError, OSError) as error:
            is_untrusted = isinstance(system_error(error), ssl.SSLCertVerificationError)
            raise DeviceError(
                self._reason("forecast-untrusted" if is_untrusted else "forecast-unreachable")
            ) from None
        except (httpx.HTTPError, httpx.InvalidURL, TooLargeError, *_NO_FORECAST):
            raise DeviceError(self._reason("forecast-unreadable")) from None
        sent = _header_time(response.headers.get("Date", ""))
        # After a refusal, asking again soon would not help, and might get the node blocked.
        self._asked_wait_s = max(_wait_s(response.headers, sent or now), _EVERY_S) if status < 500 else 0
        if status not in (200, 203, 304):
            code = _REFUSALS.get(status, "forecast-refused" if status < 500 else "forecast-failed")
            raise DeviceError(self._reason(code, status=status))
        if sent:
            self.intake.compare_clock(sent)
        if forecast:
            latest.run = self._still_to_come(forecast, now)
            lacks_rain = all(rain_mm is None for _, _, _, rain_mm, _ in latest.run.hours)
            flaw = "forecast-lacks-rain" if lacks_rain else "forecast-deprecated" if status == 203 else None
            latest.flaw = self._reason(flaw) if flaw else None
        latest.last_modified, latest.confirmed = (
            response.headers.get("Last-Modified", latest.last_modified),
            now,
        )

    async def _request(self, last_modified: str | None) -> tuple[httpx.Response, bytes]:
        settings, service = self._settings, self._service
        host = settings.url or (OPEN_METEO_PAID_HOST if settings.api_key else service.host)
        # Three decimals are about 100 m. MET Norway takes at most four, and no forecast is finer.
        query = service.query(settings, round(self._place[0], 3), round(self._place[1], 3))
        given = {key: value for key, value in query.items() if value is not None}
        headers = {"User-Agent": f"Leafwatch/{version('leafwatch')} {settings.contact or ''}".strip()}
        headers |= {"If-Modified-Since": last_modified} if last_modified else {}
        url = host.removesuffix(service.path) + service.path
        client = httpx.AsyncClient(headers=headers, verify=system_tls(), follow_redirects=True, timeout=None)
        async with client, client.stream("GET", url, params=given) as response:
            return response, await read_at_most(response, _LARGEST_ANSWER_BYTES)

    def _still_to_come(self, forecast: Forecast, now: datetime) -> _Run:
        """The run on the node's own hours, which in some zones begin at half past."""
        known = {
            hour_start(each.start, self._zone): (each.air_temp_c, each.rh_pct, each.rain_mm, each.wind_ms)
            for each in forecast.hours
            if None not in (each.air_temp_c, each.rh_pct)
        }
        if not (hours := [(start, *known[start]) for start in sorted(known) if start + HOUR > now]):
            raise DeviceError(self._reason("forecast-all-past"))
        return _Run(issued=min(forecast.issued, now), hours=hours)

    def _reason(self, code: str, **values: float) -> Reason:
        return Reason(code, service=self._service.title, **values)

    def _hand_over(self) -> None:
        runs = {each.issued: each for each in (*self._past, self._latest.run) if each}
        self.intake.set_forecasts([each.forecast() for each in runs.values()])


def _wait_s(headers: httpx.Headers, sent: datetime) -> float:
    """The wait that an answer asks for, by the service's own clock, since the node's may be wrong."""
    until = headers.get("Retry-After") or headers.get("Expires", "")
    return float(until) if until.isdecimal() else ((_header_time(until) or sent) - sent).total_seconds()


def _header_time(text: str) -> datetime | None:
    with suppress(TypeError, ValueError):
        time = parsedate_to_datetime(text)
        return time if time.tzinfo else None
    return None
