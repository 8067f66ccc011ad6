"""One request to a forecast service, within its terms."""

import json
import ssl
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from typing import NamedTuple

import httpx

from leafwatch.base.errors import DeviceError
from leafwatch.base.reason import Reason
from leafwatch.records.forecast import Forecast
from leafwatch.sources.download import TooLargeError, read_at_most, system_error, system_tls, within_deadline
from leafwatch.sources.forecast.services import OPEN_METEO_PAID_HOST, SERVICES
from leafwatch.sources.forecast.settings import WeatherForecastSettings

DEADLINE_S = 60
_LARGEST_ANSWER_BYTES = 2_000_000
# About 100 m. MET Norway takes at most four, and no forecast is finer.
_DECIMALS = 3
_NO_FORECAST = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
_REFUSALS = {
    400: "forecast-bad-place",
    403: "forecast-denied",
    404: "forecast-not-found",
    429: "forecast-busy",
}


class Answer(NamedTuple):
    forecast: Forecast | None  # None if it has not changed
    last_modified: str | None
    wait_s: float  # the service asks not to be called again before
    sent: datetime | None  # by the service's clock
    is_deprecated: bool


class RefusedError(DeviceError):
    """Asking again soon would not help, and might get the node blocked."""

    def __init__(self, reason: Reason, wait_s: float) -> None:
        super().__init__(reason)
        self.wait_s = wait_s


def fetch(
    settings: WeatherForecastSettings, place: tuple[float, float], now: datetime, last_modified: str | None
) -> Answer:
    """Raises DeviceError."""
    service = SERVICES[settings.service]
    host = settings.url or (OPEN_METEO_PAID_HOST if settings.api_key else service.host)
    query = service.query(settings, round(place[0], _DECIMALS), round(place[1], _DECIMALS))
    headers = {"User-Agent": f"Leafwatch/{version('leafwatch')} {settings.contact or ''}".strip()}
    if last_modified:
        headers["If-Modified-Since"] = last_modified

    async def get() -> tuple[httpx.Response, bytes]:
        url = host.removesuffix(service.path) + service.path
        given = {key: value for key, value in query.items() if value is not None}
        client = httpx.AsyncClient(headers=headers, verify=system_tls(), follow_redirects=True, timeout=None)
        async with client, client.stream("GET", url, params=given) as response:
            return response, await read_at_most(response, _LARGEST_ANSWER_BYTES)

    try:
        response, body = within_deadline(DEADLINE_S, get())
        status, sent = response.status_code, _header_time(response.headers.get("Date", ""))
        forecast = service.read(json.loads(body), now) if status in (200, 203) else None
    except (httpx.TransportError, OSError) as error:
        is_untrusted = isinstance(system_error(error), ssl.SSLCertVerificationError)
        code = "forecast-untrusted" if is_untrusted else "forecast-unreachable"
        raise DeviceError(Reason(code, service=service.title)) from None
    except (httpx.HTTPError, httpx.InvalidURL, TooLargeError, RecursionError, *_NO_FORECAST):
        raise DeviceError(Reason("forecast-unreadable", service=service.title)) from None
    # The wait goes by the service's own clock, since the node's may be wrong.
    until = response.headers.get("Retry-After") or response.headers.get("Expires", "")
    wait_s = (
        float(until)
        if until.isdecimal()
        else ((_header_time(until) or sent or now) - (sent or now)).total_seconds()
    )
    if status in (200, 203, 304):
        return Answer(
            forecast, response.headers.get("Last-Modified", last_modified), wait_s, sent, status == 203
        )
    reason = Reason(_REFUSALS.get(status, "forecast-failed"), service=service.title, status=status)
    raise RefusedError(reason, wait_s) if status < 500 else DeviceError(reason)


def _header_time(text: str) -> datetime | None:
    with suppress(TypeError, ValueError):
        time = parsedate_to_datetime(text)
        return time if time.tzinfo else None
    return None
