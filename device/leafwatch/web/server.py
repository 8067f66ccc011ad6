"""Serves the page from threads of the node's own process."""

import errno
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from waitress import wasyncore
from waitress.server import create_server

from leafwatch.base.errors import InputError
from leafwatch.base.memory import share_one_heap
from leafwatch.node.node import Node
from leafwatch.web.app import create_app
from leafwatch.web.context import Context
from leafwatch.web.model_calls import MOST_WAITING
from leafwatch.web.settings import WebSettings
from leafwatch.web.uploads import FORM_BYTES, limiting_channel

# However busy the child process is, two threads are left for the pages that do not need it.
THREADS = MOST_WAITING + 2
_CURES = {
    errno.EADDRINUSE: "another program has that port; stop it, or choose another `port`",
    errno.EACCES: "choose a `port` from 1024 up",
}

log = logging.getLogger(__name__)


@contextmanager
def serving(node: Node) -> Iterator[str]:
    """Yields the page's URL."""
    settings = node.config.web or WebSettings()
    # It warns whenever a request waits for a thread, which a page of photos brings about.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    share_one_heap()
    with _listen(settings) as listener, closing(Context(node, settings)) as context:
        channels: dict[int, Any] = {}
        server: Any = create_server(
            create_app(context),
            channels,
            sockets=[listener],
            threads=THREADS,
            max_request_body_size=int(settings.max_upload_mb * 1e6) + FORM_BYTES,
            max_request_header_size=32_768,
            connection_limit=64,
            channel_timeout=60,
            asyncore_loop_timeout=30,
            ident="Leafwatch",
        )
        server.channel_class = limiting_channel(context.access, settings)
        loop = threading.Thread(target=server.run, name="web", daemon=True)
        loop.start()
        url = _url(settings.host, listener.getsockname()[1])
        log.info("The page is at %s", url)
        try:
            yield url
        finally:
            server.task_dispatcher.shutdown(timeout=2)
            server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
            loop.join(2)


def _listen(settings: WebSettings) -> socket.socket:
    host, port = settings.host, settings.port
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except (OSError, TypeError, ValueError) as error:
        cure = _CURES.get(
            getattr(error, "errno", 0), 'give as `host` an address of this computer, or "0.0.0.0" for all'
        )
        raise InputError(f"[web]: the page cannot listen on {host}, port {port}: {cure}") from None


def _url(host: str, port: int) -> str:
    name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}/"
