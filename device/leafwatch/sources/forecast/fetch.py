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
from leafwatch.records.forecast import Forecast
from leafwatch.sources.download import TooLargeError, read_at_most, system_error, system_tls, within_deadline
from leafwatch.sources.forecast.services import OPEN_METEO_PAID_HOST, SERVICES
from leafwatch.sources.forecast.settings import WeatherForecastSettings

DEADLINE_S = 60
_LARGEST_ANSWER_BYTES = 2_000_000
# About 100 m. MET Norway takes at most four, and no forecast is finer.
_DECIMALS = 3
_CURES = {
    400: "check `latitude`, `longitude` and `api_key`",
    403: "check `contact` or `api_key`",
    404: "check `url`",
    429: "it gets too many requests, so the node waits",
}


class Answer(NamedTuple):
    forecast: Forecast | None  # None if it has not changed
    last_modified: str | None
    wait_s: float  # the service asks not to be called again before
    sent: datetime | None  # by the service's clock


class RefusedError(DeviceError):
    """Asking again soon would not help, and might get the node blocked."""

    def __init__(self, message: str, wait_s: float) -> None:
        super().__init__(message)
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

    async def get(client: httpx.AsyncClient) -> tuple[httpx.Response, bytes]:
        url = host.removesuffix(service.path) + service.path
        given = {key: value for key, value in query.items() if value is not None}
        async with client.stream("GET", url, params=given) as response:
            return response, await read_at_most(response, _LARGEST_ANSWER_BYTES)

    try:
        client = httpx.AsyncClient(headers=headers, verify=system_tls(), follow_redirects=True, timeout=None)
        response, body = within_deadline(DEADLINE_S, client, get)
        status = response.status_code
        if status in (200, 203, 304):
            forecast = None if status == 304 else service.read(json.loads(body), now)
            return Answer(
                forecast,
                response.headers.get("Last-Modified", last_modified),
                _wait_s(response, now),
                _sent(response),
            )
    except (httpx.TransportError, OSError) as error:
        if isinstance(system_error(error), ssl.SSLCertVerificationError):
            raise DeviceError(f"{service.title}'s certificate is not trusted; check the clock") from None
        raise DeviceError(f"{service.title} cannot be reached; check the node's network") from None
    except _UNREADABLE:
        raise DeviceError(f"{service.title}'s answer is no forecast; check `service` and `url`") from None
    message = f"{service.title} answered {status}; {_CURES.get(status, 'the node will try again')}"
    raise RefusedError(message, _wait_s(response, now)) if status < 500 else DeviceError(message)


_UNREADABLE = (
    httpx.HTTPError,
    httpx.InvalidURL,
    TooLargeError,
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
)


def _sent(response: httpx.Response) -> datetime | None:
    with suppress(TypeError, ValueError):
        sent = parsedate_to_datetime(response.headers.get("Date", ""))
        return sent if sent.tzinfo else None
    return None


def _wait_s(response: httpx.Response, now: datetime) -> float:
    """By the service's own clock, since the node's may be wrong."""
    headers = response.headers
    until = headers.get("Retry-After") or headers.get("Expires", "")
    with suppress(TypeError, ValueError):
        sent = _sent(response) or now
        return float(until) if until.isdigit() else (parsedate_to_datetime(until) - sent).total_seconds()
    return 0
