"""A network camera's snapshot address, with Basic or Digest authentication.

Built on http.client: urllib tries a wrong password until cameras lock the account, and lacks SHA-256.
Nothing that the camera says is quoted in a message, since it may echo the request.
"""

import base64
import hashlib
import re
import secrets
import ssl
import time
from dataclasses import replace
from http.client import HTTPConnection, HTTPException, HTTPMessage, responses
from urllib.parse import urljoin

from leafwatch.base.errors import DeviceError
from leafwatch.sources.cameras.address import Address, parse_address
from leafwatch.sources.cameras.connection import connect, explain_failure
from leafwatch.sources.cameras.encoded import LARGEST_PHOTO_BYTES, TOO_LARGE
from leafwatch.sources.cameras.settings import HttpCamera

_MOST_REDIRECTS = 3
_DIGEST_HASHES = {"MD5": "md5", "SHA-256": "sha256", "SHA-512-256": "sha512_256"}
_CURES = {
    401: "check `username` and `password`",
    403: "check the password, and that this user may take snapshots",
    404: "check the path in `url` against the camera's manual",
}


def capture(settings: HttpCamera) -> bytes:
    address = settings.address
    end = time.monotonic() + settings.deadline_s
    try:
        for _ in range(_MOST_REDIRECTS + 1):
            status, headers, body = _get(settings, address, end)
            if status == 401 and address.username:
                status, headers, body = _get(settings, address, end, _authorization(address, headers))
            if status == 200:
                return body
            if status not in (301, 302, 303, 307, 308):
                cure = _CURES.get(status, "check the camera")
                raise DeviceError(f"{address} answered {status} {responses.get(status, '')}; {cure}")
            address = _redirected(address, headers.get("Location", ""))
    except DeviceError:
        raise
    except ssl.SSLCertVerificationError as error:
        raise DeviceError(
            f"{address}: its certificate is not trusted ({error.verify_message}); "
            "if it is the camera's own, save it in a file and name that in `ca_file`"
        ) from None
    except OSError as error:
        raise DeviceError(explain_failure(address, error)) from None
    except (HTTPException, ValueError):
        raise DeviceError(f"{address} broke off its answer, or does not speak HTTP; check the port") from None
    raise DeviceError(f"{address} keeps redirecting; put the snapshot's own address in `url`")


def _get(
    settings: HttpCamera, address: Address, end: float, authorization: str = ""
) -> tuple[int, HTTPMessage, bytes]:
    tls = _tls_context(settings) if address.scheme == "https" else None
    headers = {"Cache-Control": "no-cache", "Connection": "close", "User-Agent": "Leafwatch"}
    if authorization:
        headers["Authorization"] = authorization
    with (
        connect(address, end) as plain,
        tls.wrap_socket(plain, server_hostname=address.host) if tls else plain as camera,
    ):
        connection = HTTPConnection(address.host, address.port)
        connection.sock = camera
        connection.request("GET", address.target, headers=headers)
        with connection.getresponse() as response:
            if response.status != 200:
                return response.status, response.headers, b""
            if response.headers.get_content_maintype() in ("multipart", "video"):
                raise DeviceError(f"{address} sends video; put the camera's snapshot address in `url`")
            if (response.length or 0) > LARGEST_PHOTO_BYTES:
                raise DeviceError(f"{address}: {TOO_LARGE}")
            body = response.read(LARGEST_PHOTO_BYTES + 1 if response.length is None else None)
            if len(body) > LARGEST_PHOTO_BYTES:
                raise DeviceError(f"{address}: {TOO_LARGE}")
            return response.status, response.headers, body


def _tls_context(settings: HttpCamera) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
    except OSError:
        raise DeviceError(
            f"{settings.ca_file}: no PEM certificate can be read here; check `ca_file`"
        ) from None
    if not settings.verify_tls:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context


def _redirected(address: Address, location: str) -> Address:
    moved = parse_address(urljoin(f"{address}{address.target}", location), HttpCamera.schemes)
    if moved.host != address.host or (address.scheme, moved.scheme) == ("https", "http"):
        raise DeviceError(f"{address} redirects to another host or away from TLS; put that address in `url`")
    return replace(moved, username=address.username, password=address.password)


def _authorization(address: Address, headers: HTTPMessage) -> str:
    """Digest wherever it is offered: Basic hands over the password itself."""
    offered = ", ".join(headers.get_all("WWW-Authenticate", []))
    challenges: list[dict[str, str]] = []
    for name, equals, quoted, bare in re.findall(r'([\w-]+)(\s*=\s*(?:"([^"]*)"|([^,\s]*)))?', offered):
        if not equals:
            challenges.append({"scheme": name.lower()})
        elif challenges:
            challenges[-1][name.lower()] = quoted or bare
    for challenge in challenges:
        algorithm = challenge.get("algorithm", "MD5").upper().removesuffix("-SESS")
        if challenge["scheme"] == "digest" and algorithm in _DIGEST_HASHES:
            return _digest(address, challenge, _DIGEST_HASHES[algorithm])
    if any(challenge["scheme"] == "basic" for challenge in challenges):
        return "Basic " + base64.b64encode(f"{address.username}:{address.password}".encode()).decode()
    raise DeviceError(f"{address} wants a login that is neither Basic nor Digest; turn one on in the camera")


def _digest(address: Address, challenge: dict[str, str], hash_name: str) -> str:
    """RFC 7616, and its forerunner without `qop` that old cameras speak."""

    def hashed(*parts: str) -> str:
        return hashlib.new(hash_name, ":".join(parts).encode()).hexdigest()

    realm, nonce, our_nonce = challenge.get("realm", ""), challenge.get("nonce", ""), secrets.token_hex(8)
    login = hashed(address.username, realm, address.password)
    if challenge.get("algorithm", "").upper().endswith("-SESS"):
        login = hashed(login, nonce, our_nonce)
    session = ["00000001", our_nonce, "auth"] if "qop" in challenge else []
    response = hashed(login, nonce, *session, hashed("GET", address.target))
    fields = [f'username="{address.username}"', f'realm="{realm}"', f'nonce="{nonce}"']
    fields += [f'uri="{address.target}"', f'response="{response}"']
    if session:
        fields += ["qop=auth", "nc=00000001", f'cnonce="{our_nonce}"']
    if "algorithm" in challenge:
        fields.append(f"algorithm={challenge['algorithm']}")
    if "opaque" in challenge:
        fields.append(f'opaque="{challenge["opaque"]}"')
    return "Digest " + ", ".join(fields)
