"""Takes the uploads of Ecowitt gateways, as a form or in Weather Underground's query."""

import errno
import hmac
import threading
import time
from collections.abc import Callable, Collection
from typing import Any
from urllib.parse import parse_qsl

from cheroot.wsgi import Server

from leafwatch.base.errors import DeviceError
from leafwatch.sources.network.allowance import Allowance
from leafwatch.sources.network.link import Deliver
from leafwatch.sources.network.settings import parse_listen

LARGEST_UPLOAD_BYTES = 8192
_CURES = {
    errno.EADDRINUSE: "another program has that port (is the leafwatch service running?)",
    errno.EACCES: "choose a port from 1024 up",
}


class UploadListener:
    """With `passkeys` of None it takes any gateway's uploads, to learn its passkey."""

    def __init__(self, listen: str, passkeys: Collection[str] | None, deliver: Deliver) -> None:
        self._listen = listen
        self._passkeys = passkeys
        self._deliver = deliver
        self._server: Server | None = None
        self._lock = threading.Lock()
        # One for each gateway and one for all strangers, who thus cannot use up a gateway's.
        self._allowances = {key: Allowance(at_once=30, every_s=1) for key in [*(passkeys or ()), None]}
        self._has_refused = False

    @property
    def is_open(self) -> bool:
        return self._server is not None

    def open(self) -> None:
        server = Server(
            parse_listen(self._listen),
            self._answer,
            numthreads=4,
            server_name="Leafwatch",
            timeout=5,
            shutdown_timeout=1,
            accepted_queue_size=32,
        )
        server.max_request_header_size = server.max_request_body_size = LARGEST_UPLOAD_BYTES
        server.keep_alive_conn_limit = 0
        try:
            server.prepare()
        except (OSError, TypeError, ValueError) as error:
            cures = (cure for number, cure in _CURES.items() if f"[Errno {number}]" in str(error))
            cure = next(cures, 'give an address of this computer, or "0.0.0.0" for all')
            raise DeviceError(f"the node cannot listen on {self._listen}: {cure}") from None
        threading.Thread(target=server.serve, name="uploads", daemon=True).start()
        self._server = server

    def close(self) -> None:
        if self._server:
            self._server.stop()
        self._server = None

    def obstacle_to(self, address: str) -> str | None:
        return "uploads arrive with another passkey; check `passkey`" if self._has_refused else None

    def _answer(self, request: dict[str, Any], respond: Callable[..., object]) -> list[bytes]:
        status = self._take(request)
        body = b"success\n" if status.startswith("200") else f"{status}\n".encode()
        respond(status, [("Content-Type", "text/plain"), ("Content-Length", str(len(body)))])
        return [body]

    def _take(self, request: dict[str, Any]) -> str:
        if request["REQUEST_METHOD"] == "GET":
            # Some gateways put no ? between the path and the fields.
            target = request["REQUEST_URI"].encode("latin-1")
            form = target[max(target.find(b"ID="), target.find(b"?") + 1) :]
        else:
            form = request["wsgi.input"].read(LARGEST_UPLOAD_BYTES + 1)
            if len(form) > LARGEST_UPLOAD_BYTES:
                return "413 Content Too Large"
            if len(form) < int(request.get("CONTENT_LENGTH") or 0):
                return "400 Bad Request"  # the last number may have lost digits
        fields = dict(parse_qsl(form.decode(errors="replace")))
        given = (fields.get("PASSKEY") or fields.get("PASSWORD") or "").strip().upper()
        known = next(
            (key for key in self._passkeys or () if hmac.compare_digest(key.encode(), given.encode())), None
        )
        with self._lock:
            if not self._allowances[known].take(time.monotonic()):
                return "429 Too Many Requests"
        if not given or (known is None and self._passkeys is not None):
            self._has_refused |= bool(given)
            return "403 Forbidden"
        self._has_refused = False
        self._deliver(given, form, False)
        return "200 OK"
