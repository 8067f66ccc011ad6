"""A program and all that it starts: ended together, and never outliving the node."""

import fcntl
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

# A process stuck in a driver ignores even SIGKILL, and must not hold up its caller.
_LONGEST_DEATH_S = 2


@contextmanager
def process_group(
    arguments: Sequence[str], pass_fds: Sequence[int] = (), **options: Any
) -> Iterator["subprocess.Popen[bytes]"]:
    """Starts a program as `subprocess.Popen` does, and kills its whole group on leaving."""
    their_end, our_end = os.pipe()
    with os.fdopen(their_end, "rb", 0), os.fdopen(our_end, "wb", 0):
        process = subprocess.Popen(
            arguments,
            stdin=subprocess.DEVNULL,
            start_new_session=True,
            pass_fds=[their_end, *pass_fds],
            **options,
        )
        try:
            _kill_on_hangup(their_end, process.pid)
            yield process
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_LONGEST_DEATH_S)


def describe_end(status: int) -> str:
    if status >= 0:
        return f"exit status {status}"
    names = {int(known): known.name for known in signal.Signals}
    return f"{names.get(-status, f'signal {-status}')} ({signal.strsignal(-status)})"


def _kill_on_hangup(pipe: int, group: int) -> None:
    """Has the kernel kill the group when the pipe's other end closes, which our own death does.

    PR_SET_PDEATHSIG would fire when the starting *thread* ends and would spare grandchildren;
    a watching thread in the child would never run while native code hangs with the GIL.
    """
    if sys.platform == "linux":
        fcntl.fcntl(pipe, fcntl.F_SETOWN, -group)
        fcntl.fcntl(pipe, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)
