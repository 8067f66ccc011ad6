"""Serves the page from threads of the node's own process.

Cheroot hands a request over once its head has come, so that a large upload is refused before it is sent.
"""

import errno
import fcntl
import logging
import socket
import struct
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from cheroot.wsgi import Server

from leafwatch.base.errors import InputError
from leafwatch.base.memory import share_one_heap
from leafwatch.config.web import WebSettings, is_loopback
from leafwatch.node.daemon import notify_systemd
from leafwatch.node.node import Node
from leafwatch.web.app import create_app
from leafwatch.web.context import Context
from leafwatch.web.model_calls import MOST_WAITING

# Beside those that wait for the child: browsers open connections ahead, and each holds a thread a while.
THREADS = MOST_WAITING + 18
LONGEST_VISIT_S = 3600  # no round runs meanwhile
_GET_ADDRESS = 0x8915  # Linux's SIOCGIFADDR
_CURES = {
    errno.EADDRINUSE: "another program has that port; stop it, or choose another `port`",
    errno.EACCES: "choose a `port` from 1024 up",
}

Application = Callable[[dict[str, Any], Any], Any]  # as WSGI has it

log = logging.getLogger(__name__)


class PageServer:
    """It keeps its port while one node follows another, so a request meets the one or the other."""

    def __init__(self) -> None:
        self.url: str | None = None  # once it serves
        self.visited_s = time.monotonic()
        self._address: tuple[str, int] | None = None
        self._server: Server | None = None
        self._context: Context | None = None
        share_one_heap()

    def listen(self, settings: WebSettings | None) -> None:
        """Requests to a new port wait for `show`, since the last node may have had no password."""
        address = (settings.host, settings.port) if settings else None
        if address == self._address:
            return
        if self._context:
            self._context.close()
        if self._server:
            self._server.stop()
        self.url = self._address = self._server = self._context = None
        if settings:
            self._server, self._address = _listening(settings), address

    def show(self, node: Node) -> None:
        old = self._context
        self._context = Context(node, node.config.web or WebSettings(), old.scan if old else None)
        self.serve(create_app(self._context))
        if old:
            old.close()

    def serve(self, app: Application) -> None:
        def noting_visits(environ: dict[str, Any], respond: Any) -> Iterator[bytes]:
            with closing(app(environ, respond)) as chunks:
                for chunk in chunks:
                    self.visited_s = time.monotonic()
                    yield chunk

        assert self._server and self._address
        self._server.wsgi_app = noting_visits
        if self.url is None:
            threading.Thread(target=self._server.serve, name="web", daemon=True).start()
            self.url = _url(self._address[0], int(self._server.bind_addr[1]))
            log.info("The page is at %s", self.url)


def wait_for_phone(node: Node, settings: WebSettings, stop: threading.Event) -> None:
    """After a round on a timer. A camera in the field has a network only while a phone's hotspot is near."""
    if not (own_addresses() or is_loopback(settings.host)):
        return
    page, until_s = PageServer(), time.monotonic() + LONGEST_VISIT_S
    page.listen(settings)
    try:
        page.show(node)
        while time.monotonic() < min(page.visited_s + settings.wait_for_phone_s, until_s) and not stop.wait(
            0.5
        ):
            notify_systemd("EXTEND_TIMEOUT_USEC=60000000")
    finally:
        page.listen(None)


def own_addresses() -> list[str]:
    """This computer's IPv4 addresses on its networks."""
    addresses = []
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as asker:
        for _, name in socket.if_nameindex():
            with suppress(OSError):  # it has none yet
                answer = fcntl.ioctl(asker, _GET_ADDRESS, struct.pack("256s", name.encode()))
                addresses.append(socket.inet_ntoa(answer[20:24]))
    return [each for each in addresses if not each.startswith("127.")]


@contextmanager
def serving(node: Node) -> Iterator[str]:
    """Yields the page's URL."""
    page = PageServer()
    page.listen(node.config.web or WebSettings())
    try:
        page.show(node)
        yield str(page.url)
    finally:
        page.listen(None)


def _listening(settings: WebSettings) -> Server:
    server = Server(
        ("127.0.0.1" if settings.host.lower() == "localhost" else settings.host, settings.port),
        None,
        THREADS,
        server_name="Leafwatch",
        request_queue_size=64,
        timeout=20,
        shutdown_timeout=1,
        accepted_queue_size=64,
    )
    server.max_request_header_size = 32_768
    try:
        server.prepare()
    except (OSError, TypeError, ValueError) as error:
        # Cheroot keeps the cause only as text.
        cure = next(
            (cure for number, cure in _CURES.items() if f"[Errno {number}]" in str(error)),
            'give as `host` an address of this computer, or "0.0.0.0" for all',
        )
        place = f"{settings.host}, port {settings.port}"
        raise InputError(f"[web]: the page cannot listen on {place}: {cure}") from None
    return server


def _url(host: str, port: int) -> str:
    name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}/"
