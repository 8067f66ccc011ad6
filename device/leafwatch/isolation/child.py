"""The child's side of `isolation`: answers each request with pickled (kind, value) messages."""

import builtins
import logging
import pickle
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from leafwatch.base.errors import LeafwatchError
from leafwatch.base.memory import release_free_memory

NATIVE_LIBRARIES = {
    "onnxruntime": "ONNX Runtime (the package onnxruntime)",
    "cv2": "OpenCV (the package opencv-python-headless)",
}

log = logging.getLogger(__name__)
Send = Callable[[str, object], None]


def serve(descriptor: int) -> None:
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
    _announce_native_imports(send)
    with suppress(EOFError, ConnectionError, pickle.UnpicklingError):
        while True:
            # Read whole before it is unpacked, so that one that cannot be leaves nothing behind.
            _answer(pickle.load(requests), send)
            release_free_memory()


def _answer(request: bytes, send: Send) -> None:
    try:
        target, args, log_level = pickle.loads(request)
        logging.getLogger("leafwatch").setLevel(log_level)
        module, _, function = target.partition(":")
        send("returned", getattr(import_module(module), function)(*args))
    except LeafwatchError as error:
        send("refused", error)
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


def _announce_native_imports(send: Send) -> None:
    """A wheel built for another processor dies on import without a word, so the parent is told first."""
    plain_import = builtins.__import__

    def announced_import(name: str, *args: Any, **options: Any) -> Any:
        library = name.partition(".")[0]
        if library not in NATIVE_LIBRARIES or library in sys.modules:
            return plain_import(name, *args, **options)
        send("loading", library)
        try:
            return plain_import(name, *args, **options)
        except ImportError as error:
            raise ImportError(f"{NATIVE_LIBRARIES[library]} does not load; reinstall it ({error})") from None
        finally:
            send("loading", None)

    builtins.__import__ = announced_import
