"""A network camera's snapshot address, with Basic or Digest authentication.

Nothing that the camera says is quoted in a message, since it may echo the request.
"""

import re
import ssl
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from urllib.parse import urljoin

import httpx

from leafwatch.base.errors import DeviceError
from leafwatch.base.tls import client_context
from leafwatch.sources.cameras.address import Address, parse_address
from leafwatch.sources.cameras.connection import explain_failure
from leafwatch.sources.cameras.encoded import LARGEST_PHOTO_BYTES, TOO_LARGE
from leafwatch.sources.cameras.settings import HttpCamera
from leafwatch.sources.download import TooLargeError, read_at_most, system_error, system_tls, within_deadline

_MOST_REDIRECTS = 3
_HEADERS = {"Cache-Control": "no-cache", "Connection": "close", "User-Agent": "Leafwatch"}
_CURES = {
    401: "check `username` and `password`",
    403: "check the password, and that this user may take snapshots",
    404: "check the path in `url` against the camera's manual",
}


class _BusyError(DeviceError):
    pass


def capture(settings: HttpCamera) -> bytes:
    address = settings.address
    client = httpx.AsyncClient(
        verify=_verification(settings), headers=_HEADERS, timeout=None, trust_env=False
    )
    try:
        return within_deadline(settings.deadline_s, client, partial(_current_photo, settings))
    except TooLargeError:
        raise DeviceError(f"{address}: {TOO_LARGE}") from None
    except (httpx.NetworkError, TimeoutError, ssl.SSLError) as error:
        cause = error if isinstance(error, TimeoutError) else system_error(error)
        if isinstance(cause, ssl.SSLCertVerificationError):
            raise DeviceError(
                f"{address}: its certificate is not trusted ({cause.verify_message}); "
                "if it is the camera's own, save it in a file and name that in `ca_file`"
            ) from None
        raise DeviceError(explain_failure(address, cause)) from None
    except (httpx.HTTPError, httpx.InvalidURL, ValueError):
        raise DeviceError(f"{address} broke off its answer, or does not speak HTTP; check the port") from None


async def _current_photo(settings: HttpCamera, client: httpx.AsyncClient) -> bytes:
    """An ESP32-CAM answers from a queue of old frames, and takes a new one for each that it hands out."""
    began = time.monotonic()
    photo = await _photo(client, settings.address)
    # A camera that is busy, or this slow, exposes each photo when it is asked.
    with suppress(_BusyError):
        for taken in range(1, settings.discard_frames + 1):
            if (time.monotonic() - began) * (taken + 2) / taken > settings.deadline_s:
                break
            photo = await _photo(client, settings.address)
    return photo


async def _photo(client: httpx.AsyncClient, address: Address) -> bytes:
    for _ in range(_MOST_REDIRECTS + 1):
        request = client.build_request("GET", f"{address}{address.target}")
        response, body = await _send(client, request, address)
        if response.status_code == 401 and address.username:
            response, body = await _send(client, _with_login(request, response, address), address)
        status = response.status_code
        if status == 200:
            return body
        if not response.has_redirect_location:
            refusal = _BusyError if status in (429, 503) else DeviceError
            reason, cure = httpx.codes.get_reason_phrase(status), _CURES.get(status, "check the camera")
            raise refusal(f"{address} answered {status} {reason}; {cure}")
        address = _redirected(address, response.headers["Location"])
    raise DeviceError(f"{address} keeps redirecting; put the snapshot's own address in `url`")


async def _send(
    client: httpx.AsyncClient, request: httpx.Request, address: Address
) -> tuple[httpx.Response, bytes]:
    response = await client.send(request, stream=True)
    try:
        if response.status_code != 200:
            return response, b""
        if response.headers.get("Content-Type", "").lower().startswith(("multipart/", "video/")):
            raise DeviceError(f"{address} sends video; put the camera's snapshot address in `url`")
        return response, await read_at_most(response, LARGEST_PHOTO_BYTES)
    finally:
        await response.aclose()


def _verification(settings: HttpCamera) -> ssl.SSLContext | bool:
    try:
        return settings.verify_tls and (
            client_context(settings.ca_file) if settings.ca_file else system_tls()
        )
    except OSError:
        raise DeviceError(
            f"{settings.ca_file}: no PEM certificate can be read here; check `ca_file`"
        ) from None


def _redirected(address: Address, location: str) -> Address:
    moved = parse_address(urljoin(f"{address}{address.target}", location), HttpCamera.schemes)
    if moved.host != address.host or (address.scheme, moved.scheme) == ("https", "http"):
        raise DeviceError(f"{address} redirects to another host or away from TLS; put that address in `url`")
    return replace(moved, username=address.username, password=address.password)


def _with_login(request: httpx.Request, refusal: httpx.Response, address: Address) -> httpx.Request:
    """Digest wherever it is offered: Basic hands over the password itself."""
    offers = re.split(r"(?i),\s*(?=(?:basic|digest) )", refusal.headers.get("WWW-Authenticate", ""))
    for offer in offers:
        steps = httpx.DigestAuth(address.username, address.password).auth_flow(request)
        # Each of these means that the offer is not a Digest that httpx can answer.
        with suppress(StopIteration, KeyError, NotImplementedError, ValueError, httpx.ProtocolError):
            return steps.send(httpx.Response(401, headers={"WWW-Authenticate": offer}, request=next(steps)))
    if any(offer.lower().startswith("basic") for offer in offers):
        return next(httpx.BasicAuth(address.username, address.password).auth_flow(request))
    raise DeviceError(
        f"{address} wants a login that is neither Basic nor Digest (MD5, SHA-256); turn one on in the camera"
    )
