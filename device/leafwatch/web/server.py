"""Serves the page from threads of the node's own process.

Cheroot hands a request over once its head has come, so that a large upload is refused before it is sent.
"""

import errno
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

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


@contextmanager
def serving(node: Node) -> Iterator[str]:
    """Yields the page's URL."""
    settings = node.config.web or WebSettings()
    share_one_heap()
    with ExitStack() as stopped_last, closing(Context(node, settings)) as context:
        server = Server(
            ("127.0.0.1" if settings.host.lower() == "localhost" else settings.host, settings.port),
            create_app(context),
            THREADS,
            server_name="Leafwatch",
            request_queue_size=64,
            timeout=20,
            shutdown_timeout=1,
            accepted_queue_size=64,
        )
        server.max_request_header_size = 32_768
        _listen(server, settings)
        stopped_last.callback(server.stop)
        threading.Thread(target=server.serve, name="web", daemon=True).start()
        url = _url(settings.host, int(server.bind_addr[1]))
        log.info("The page is at %s", url)
        yield url


def _listen(server: Server, settings: WebSettings) -> None:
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


def _url(host: str, port: int) -> str:
    name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}/"
