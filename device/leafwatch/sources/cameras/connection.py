"""A connection to a network camera, with one deadline from the name lookup to the last byte."""

import os
import socket
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue

from leafwatch.sources.cameras.address import Address


@contextmanager
def connect(address: Address, end: float) -> Iterator[socket.socket]:
    """Raises TimeoutError once `time.monotonic()` passes `end`."""
    # A socket's own timeout starts again with each byte, so a camera that trickles would never meet it.
    with _open(address, end) as camera, camera.dup() as handle:
        alarm = threading.Timer(end - time.monotonic(), _hang_up, [handle])
        alarm.daemon = True
        alarm.start()
        try:
            yield camera
        finally:
            alarm.cancel()
            alarm.join()
            if time.monotonic() >= end:
                raise TimeoutError from None


def explain_failure(address: Address, error: OSError) -> str:
    if isinstance(error, TimeoutError):
        return f"{address} did not answer in time; check the camera's power and network"
    if isinstance(error, socket.gaierror):
        return f"{address}: this name cannot be found; check it, or use the camera's IP address"
    cause = "TLS failed" if isinstance(error, ssl.SSLError) else error.errno and os.strerror(error.errno)
    return f"{address}: {cause or 'the connection broke'}; check the camera, its address and port"


def _open(address: Address, end: float) -> socket.socket:
    """In a thread, because a name lookup takes no timeout."""
    left_s = max(end - time.monotonic(), 0.001)
    outcomes: SimpleQueue[socket.socket | OSError] = SimpleQueue()

    def attempt() -> None:
        try:
            outcomes.put(socket.create_connection((address.host, address.port), left_s))
        except OSError as error:
            outcomes.put(error)

    threading.Thread(target=attempt, name="camera-connect", daemon=True).start()
    try:
        outcome = outcomes.get(timeout=left_s)
    except Empty:
        raise TimeoutError from None
    if isinstance(outcome, OSError):
        raise outcome
    return outcome


def _hang_up(camera: socket.socket) -> None:
    with suppress(OSError):
        camera.shutdown(socket.SHUT_RDWR)
