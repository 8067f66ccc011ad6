"""Takes the uploads of Ecowitt gateways, as a form or in Weather Underground's query.

Gateways bend HTTP, as by a path without its slash, which servers refuse. So only what is needed is read.
"""

import asyncio
import errno
import hmac
import re
import socket
import threading
import time
from collections.abc import Collection
from contextlib import closing, suppress
from http import HTTPStatus
from urllib.parse import parse_qsl

from leafwatch.base.errors import DeviceError
from leafwatch.base.reason import Reason
from leafwatch.sources.network.freshness import Allowance
from leafwatch.sources.network.messages import Deliver
from leafwatch.sources.network.settings import parse_listen

LARGEST_UPLOAD_BYTES = 8192
# A client gets this long for its whole upload. It is hung up on once so many more have come.
DEADLINE_S, MOST_CLIENTS = 10, 64
_CAUSES = {errno.EADDRINUSE: "listen-port-taken", errno.EACCES: "listen-port-denied"}


class UploadListener:
    """With `passkeys` of None a listener takes any gateway's uploads, to learn its passkey."""

    def __init__(self, listen: str, passkeys: Collection[str] | None, deliver: Deliver) -> None:
        self.is_open = False
        self._listen = listen
        self._passkeys = passkeys
        self._deliver = deliver
        self._clients: list[asyncio.StreamWriter] = []
        # One for each gateway and one for all strangers, who thus cannot use up a gateway's.
        self._allowances = {key: Allowance(at_once=30, every_s=1) for key in [*(passkeys or ()), None]}
        self._has_refused = False

    def open(self) -> None:
        host, port = parse_listen(self._listen)
        try:
            server = socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            )
        except (OSError, TypeError) as error:
            code = _CAUSES.get(getattr(error, "errno", 0), "listen-address-foreign")
            raise DeviceError(Reason(code, listen=self._listen)) from None
        self._stop, stopped = socket.socketpair()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(server, stopped)], daemon=True)
        self._thread.start()
        self.is_open = True

    def close(self) -> None:
        if self.is_open:
            self._stop.close()
            self._thread.join()
        self.is_open = False

    def obstacle_to(self, address: str) -> Reason | None:
        return Reason("uploads-other-passkey") if self._has_refused else None

    async def _serve(self, listening: socket.socket, stopped: socket.socket) -> None:
        server = await asyncio.start_server(self._answer, sock=listening, limit=LARGEST_UPLOAD_BYTES)
        with stopped:
            stopped.setblocking(False)
            await asyncio.get_running_loop().sock_recv(stopped, 1)
        server.close()

    async def _answer(self, request: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        self._clients.append(client)
        if len(self._clients) > MOST_CLIENTS:
            self._clients.pop(0).close()
        with closing(client), suppress(OSError, asyncio.TimeoutError, asyncio.CancelledError):
            status = await asyncio.wait_for(self._read(request), DEADLINE_S)
            body = "success\n" if status == HTTPStatus.OK else f"{status.phrase}\n"
            head = (
                f"HTTP/1.1 {status.value} {status.phrase}\r\nConnection: close\r\nContent-Length: {len(body)}"
            )
            client.write(f"{head}\r\n\r\n{body}".encode())

    async def _read(self, request: asyncio.StreamReader) -> HTTPStatus:
        try:
            head = await request.readuntil(b"\r\n\r\n")
            length = re.search(rb"(?im)^content-length: *([0-9]{1,12})", head)
            if length and int(length[1]) > LARGEST_UPLOAD_BYTES:
                return HTTPStatus.REQUEST_ENTITY_TOO_LARGE
            form = await request.readexactly(int(length[1]) if length else 0)
        except (asyncio.IncompleteReadError, asyncio.LimitOverrunError):
            return HTTPStatus.BAD_REQUEST  # the last number may have lost digits
        # Some gateways put no ? between the path and the fields.
        target = head.partition(b" HTTP/")[0]
        return self._take(form or target[max(target.find(b"ID="), target.find(b"?") + 1) :])

    def _take(self, form: bytes) -> HTTPStatus:
        fields = dict(parse_qsl(form.decode(errors="replace")))
        given = (fields.get("PASSKEY") or fields.get("PASSWORD") or "").strip().upper()
        matching = (key for key in self._passkeys or () if hmac.compare_digest(key.encode(), given.encode()))
        known = next(matching, None)
        if not self._allowances[known].take(time.monotonic()):
            return HTTPStatus.TOO_MANY_REQUESTS
        if not given or (known is None and self._passkeys is not None):
            self._has_refused |= bool(given)
            return HTTPStatus.FORBIDDEN
        self._has_refused = False
        self._deliver(given, form, False)
        return HTTPStatus.OK
