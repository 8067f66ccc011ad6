"""A network camera's snapshot address, with Basic or Digest authentication.

Nothing that the camera says is quoted in a message, since it may echo the request.
"""

import re
import ssl
import time
from base64 import b64encode
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urljoin

import httpx

from leafwatch.base.errors import DeviceError
from leafwatch.base.reason import Reason
from leafwatch.base.tls import client_context
from leafwatch.sources.cameras.address import Address, parse_address
from leafwatch.sources.cameras.encoded import LARGEST_PHOTO_BYTES, TOO_LARGE
from leafwatch.sources.cameras.settings import HttpCamera
from leafwatch.sources.download import TooLargeError, read_at_most, system_error, system_tls, within_deadline

_MOST_REDIRECTS = 3
_HEADERS = {"Cache-Control": "no-cache", "Connection": "close", "User-Agent": "Leafwatch"}
_REFUSALS = {401: "camera-login-refused", 403: "camera-access-refused", 404: "camera-path-unknown"}
_BUSY = (429, 503)


def capture(settings: HttpCamera) -> bytes:
    try:
        return within_deadline(settings.deadline_s, _current_photo(settings))
    except TooLargeError:
        raise DeviceError(TOO_LARGE) from None
    except (httpx.NetworkError, TimeoutError, ssl.SSLError) as error:
        raise settings.address.failure(
            error if isinstance(error, TimeoutError) else system_error(error)
        ) from None
    except (httpx.HTTPError, httpx.InvalidURL, ValueError):
        raise settings.address.error("camera-not-http") from None


async def _current_photo(settings: HttpCamera) -> bytes:
    """An ESP32-CAM answers from a queue of old frames, and takes a new one for each that it hands out."""
    verify, began = _verification(settings), time.monotonic()
    async with httpx.AsyncClient(verify=verify, headers=_HEADERS, timeout=None, trust_env=False) as client:
        photo = await _photo(client, settings.address)
        # A camera that is busy, or this slow, exposes each photo when it is asked.
        for taken in range(1, settings.discard_frames + 1):
            if (time.monotonic() - began) * (taken + 2) / taken > settings.deadline_s:
                break
            try:
                photo = await _photo(client, settings.address)
            except DeviceError as error:
                if error.reason.values.get("status") not in _BUSY:
                    raise
                break
    return photo


async def _photo(client: httpx.AsyncClient, address: Address) -> bytes:
    for _ in range(_MOST_REDIRECTS + 1):
        response, body = await _get(client, address)
        if response.status_code == 401 and address.username:
            response, body = await _get(client, address, _login(response, address))
        status = response.status_code
        if status == 200:
            return body
        if not response.has_redirect_location:
            cause = Reason(_REFUSALS.get(status, "check-camera"))
            raise address.error("camera-answered", status=status, cause=cause)
        address = _redirected(address, response.headers["Location"])
    raise address.error("camera-redirects")


async def _get(client: httpx.AsyncClient, address: Address, login: str = "") -> tuple[httpx.Response, bytes]:
    headers = {"Authorization": login} if login else {}
    async with client.stream("GET", f"{address}{address.target}", headers=headers) as response:
        if response.status_code != 200:
            return response, b""
        if response.headers.get("Content-Type", "").lower().startswith(("multipart/", "video/")):
            raise address.error("camera-sends-video")
        return response, await read_at_most(response, LARGEST_PHOTO_BYTES)


def _verification(settings: HttpCamera) -> ssl.SSLContext | bool:
    try:
        context = client_context(settings.ca_file) if settings.ca_file else system_tls()
    except OSError:
        raise DeviceError(Reason("camera-bad-ca-file", path=str(settings.ca_file))) from None
    return settings.verify_tls and context


def _redirected(address: Address, location: str) -> Address:
    moved = parse_address(urljoin(f"{address}{address.target}", location), HttpCamera.schemes)
    if moved.host != address.host or (address.scheme, moved.scheme) == ("https", "http"):
        raise address.error("camera-redirects-away")
    return replace(moved, username=address.username, password=address.password)


def _login(refusal: httpx.Response, address: Address) -> str:
    """Digest is used wherever it is offered: Basic hands over the password itself."""
    offers = re.split(r"(?i),\s*(?=(?:basic|digest) )", refusal.headers.get("WWW-Authenticate", ""))
    for offer in offers:
        steps = httpx.DigestAuth(address.username, address.password).auth_flow(refusal.request)
        # Each of these means that the offer is not a Digest that httpx can answer.
        with suppress(StopIteration, KeyError, NotImplementedError, ValueError, httpx.ProtocolError):
            challenge = httpx.Response(401, headers={"WWW-Authenticate": offer}, request=next(steps))
            return steps.send(challenge).headers["Authorization"]
    if any(offer.lower().startswith("basic") for offer in offers):
        return "Basic " + b64encode(f"{address.username}:{address.password}".encode()).decode()
    raise address.error("camera-login-unknown")
