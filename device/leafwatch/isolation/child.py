"""The child's side of `process`: answers each request with pickled (kind, value) messages."""

import io
import logging
import pickle
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

from leafwatch.base.errors import LeafwatchError
from leafwatch.base.memory import collect_rarely

log = logging.getLogger(__name__)
Send = Callable[[str, object], None]


def serve(descriptor: int) -> None:
    collect_rarely()
    parent = socket.socket(fileno=descriptor)
    parent.set_inheritable(False)
    requests = parent.makefile("rb")
    sending = threading.Lock()

    def send(kind: str, value: object) -> None:
        message = pickle.dumps((kind, value))
        with sending:
            parent.sendall(message)

    logging.getLogger().addHandler(_LogToParent(send))
    logging.captureWarnings(True)
    with suppress(EOFError, ConnectionError, pickle.UnpicklingError):
        while True:
            # Read whole before it is unpacked, so that one that cannot be leaves nothing behind.
            _answer(io.BytesIO(pickle.load(requests)), send)


def _answer(request: io.BytesIO, send: Send) -> None:
    try:
        with request:  # it may hold a large photo, whose second copy is freed here
            work, log_level = pickle.load(request)
        logging.getLogger("leafwatch").setLevel(log_level)
        send("returned", work())
    except LeafwatchError as error:
        send("refused", error)
    except ImportError as error:
        send("failed", f"a library does not load ({error}); reinstall Leafwatch")
    except Exception as error:
        log.debug("A call in the vision process failed", exc_info=True)
        # Sent as text: unpickling a library's own error would import that library in the parent.
        send("failed", f"{type(error).__name__}: {error}")


class _LogToParent(logging.Handler):
    def __init__(self, send: Send) -> None:
        super().__init__()
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        place = {key: getattr(record, key) for key in ("name", "levelno", "levelname", "pathname", "lineno")}
        self._send("log", {**place, "msg": self.format(record)})
