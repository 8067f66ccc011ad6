"""Serves the page from threads of the node's own process.

Cheroot hands a request over once its head has come, so that a large upload is refused before it is sent.
"""

import errno
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from cheroot.wsgi import Server

from leafwatch.base.errors import InputError
from leafwatch.base.memory import share_one_heap
from leafwatch.config.web import WebSettings
from leafwatch.node.node import Node
from leafwatch.web.app import create_app
from leafwatch.web.context import Context
from leafwatch.web.model_calls import MOST_WAITING

# Beside those that wait for the child: browsers open connections ahead, and each holds a thread a while.
THREADS = MOST_WAITING + 18
_CURES = {
    errno.EADDRINUSE: "another program has that port; stop it, or choose another `port`",
    errno.EACCES: "choose a `port` from 1024 up",
}

log = logging.getLogger(__name__)


class PageServer:
    """It keeps its port while one node follows another, so a request meets the one or the other."""

    def __init__(self) -> None:
        self.url: str | None = None  # once it serves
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
        assert self._server
        settings = node.config.web or WebSettings()
        old, self._context = self._context, Context(node, settings)
        self._server.wsgi_app = create_app(self._context)
        if old:
            threading.Thread(target=old.close, daemon=True).start()  # it may be drawing charts
            return
        threading.Thread(target=self._server.serve, name="web", daemon=True).start()
        self.url = _url(settings.host, int(self._server.bind_addr[1]))
        log.info("The page is at %s", self.url)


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
