"""The one child process in which native code runs, so that a hang or a crash costs one call only."""

import logging
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar, cast

from leafwatch.base.errors import DeviceError
from leafwatch.base.reason import Reason
from leafwatch.isolation.process_group import describe_end, process_group

_START = """
import sys; sys.path[:] = sys.argv[2:]
from leafwatch.isolation.child import serve; serve(int(sys.argv[1]))
"""
_LEAN_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",
    # Left to itself, glibc keeps the memory of the largest photo for good.
    "MALLOC_MMAP_THRESHOLD_": str(2**20),
    "MALLOC_TRIM_THRESHOLD_": str(2**21),
}
_STDERR = 2

Result = TypeVar("Result")


class IsolatedProcess:
    """Any thread may call. Calls run one at a time, in the order of their arrival."""

    def __init__(self) -> None:
        self._child: _Child | None = None
        self._callers: deque[object] = deque()
        self._changed = threading.Condition()
        self._is_closed = False

    def __enter__(self) -> "IsolatedProcess":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def call(self, work: Callable[[], Result], deadline_s: float, doing: str) -> Result:
        """Returns `work()`: a `partial` of a module's function, over values that can be pickled.

        The deadline starts when the call's turn comes. A LeafwatchError passes through; any other
        failure is a DeviceError, whose message says what the child was `doing` ("reading the stream").
        """
        request = pickle.dumps((work, logging.getLogger("leafwatch").getEffectiveLevel()))
        with self._turn():
            child = self._running_child(doing)
            try:
                outcome, value = child.ask(request, deadline_s, doing)
            except BaseException:
                self._end_child()
                if self._is_closed:
                    raise DeviceError(Reason("node-is-stopping", doing=doing)) from None
                raise
        if outcome == "refused":
            raise value
        if outcome == "failed":
            raise DeviceError(Reason("child-failed", doing=doing, error=value))
        return cast(Result, value)

    def close(self) -> None:
        """Ends the child for good. A call in progress, and any later one, raises DeviceError."""
        with self._changed:
            self._is_closed = True
            if self._child:
                self._child.hang_up()
        with self._turn():
            self._end_child()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        # A plain lock is not fair: a camera that hangs every time could take it again and again.
        ticket = object()
        try:
            with self._changed:
                self._callers.append(ticket)
                self._changed.wait_for(lambda: self._callers[0] is ticket)
            yield
        finally:
            with self._changed:
                self._callers.remove(ticket)
                self._changed.notify_all()

    def _running_child(self, doing: str) -> "_Child":
        with self._changed:
            if self._is_closed:
                raise DeviceError(Reason("node-is-stopping", doing=doing))
            if self._child and self._child.process.poll() is not None:
                self._end_child()
            if self._child is None:
                try:
                    self._child = _Child()
                except OSError as error:
                    raise DeviceError(Reason("child-cannot-start", error=error.strerror)) from None
            return self._child

    def _end_child(self) -> None:
        with self._changed:
            child, self._child = self._child, None
        if child:
            child.end()


class _Child:
    def __init__(self) -> None:
        with ExitStack() as stack:
            self._socket, theirs = map(stack.enter_context, socket.socketpair())
            self._replies = stack.enter_context(self._socket.makefile("rb"))
            self.process = stack.enter_context(
                process_group(
                    [sys.executable, "-c", _START, str(theirs.fileno()), *map(str, sys.path)],
                    pass_fds=[theirs.fileno()],
                    stdout=_STDERR,  # what a library prints must not mix with --json
                    env={**_LEAN_ENVIRONMENT, **os.environ},
                )
            )
            theirs.close()
            self.end = stack.pop_all().close

    def ask(self, request: bytes, deadline_s: float, doing: str) -> tuple[str, Any]:
        end = time.monotonic() + deadline_s
        try:
            self._socket.settimeout(deadline_s)
            self._socket.sendall(pickle.dumps(request))
            while (left_s := end - time.monotonic()) > 0:
                self._socket.settimeout(left_s)
                kind, value = pickle.load(self._replies)
                if kind != "log":
                    return kind, value
                _log_here(value)
        except TimeoutError:
            pass
        except (OSError, EOFError, pickle.UnpicklingError):
            raise DeviceError(self._explain_death(doing)) from None
        raise DeviceError(Reason("child-overran", doing=doing, seconds=deadline_s))

    def hang_up(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def _explain_death(self, doing: str) -> Reason:
        try:
            how = describe_end(self.process.wait(1))
        except subprocess.TimeoutExpired:
            how = "a broken connection"
        if how.startswith("SIGKILL"):
            return Reason("child-killed", signal=how, doing=doing)
        return Reason("child-unsuited" if how.startswith("SIGILL") else "child-died", signal=how, doing=doing)


def _log_here(fields: dict[str, Any]) -> None:
    logger = logging.getLogger(fields["name"])
    if logger.isEnabledFor(fields["levelno"]):
        logger.handle(logging.makeLogRecord(fields))
