"""A network camera's URL, taken apart.

Cameras take passwords in the user info, the query and even the path, so only host and port are shown.
"""

import re
import socket
import ssl
from collections.abc import Sequence
from dataclasses import dataclass, field
from string import punctuation
from urllib.parse import quote, unquote, urlsplit

from leafwatch.base.errors import DeviceError, InputError
from leafwatch.base.reason import Reason, Value

_DEFAULT_PORTS = {"http": 80, "https": 443, "rtsp": 554, "mqtt": 1883, "mqtts": 8883}
_FAILURES = {
    TimeoutError: "camera-slow",
    socket.gaierror: "camera-name-unknown",
    ssl.SSLCertVerificationError: "camera-untrusted",
    ssl.SSLError: "camera-tls-failed",
    OSError: "camera-unreachable",
}


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    port: int
    target: str = field(repr=False)
    username: str = field(repr=False)
    password: str = field(repr=False)

    @property
    def authority(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def __str__(self) -> str:
        return f"{self.scheme}://{self.authority}"

    def error(self, code: str, **values: Value) -> DeviceError:
        return DeviceError(Reason(code, address=str(self), **values))

    def failure(self, error: OSError) -> DeviceError:
        """What a failed connection to this address means."""
        return self.error(next(code for kind, code in _FAILURES.items() if isinstance(error, kind)))


def parse_address(
    url: str, schemes: Sequence[str], username: str | None = None, password: str | None = None
) -> Address:
    """Raises ValueError, which never quotes the URL."""
    url = url.strip()
    if not url.lower().startswith(tuple(f"{scheme}://" for scheme in schemes)):
        raise InputError(Reason("address-needs-scheme", schemes=[f"{scheme}://" for scheme in schemes]))
    try:
        parts = urlsplit(url)
        port = parts.port or _DEFAULT_PORTS[parts.scheme]
        host = (parts.hostname or "").encode("idna").decode()
    except ValueError:
        raise InputError(Reason("address-invalid")) from None
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    # After an unescaped / or ?, the start of a password would pass for the host and port.
    if "@" in target or "#" in url:
        raise InputError(Reason("address-ambiguous"))
    if not re.fullmatch(r"[\w.:%-]+", host):
        raise InputError(Reason("address-lacks-host"))
    username = unquote(parts.username or "") if username is None else username
    password = unquote(parts.password or "") if password is None else password
    return Address(parts.scheme, host, port, quote(target, safe=punctuation), username, password)
