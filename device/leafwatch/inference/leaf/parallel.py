"""`map` on several cores. Threads would spend a fifth of their time waiting for the interpreter's lock."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_CHUNK = 16  # handing over each item on its own would cost too much of a millisecond's work
_inherited: Callable[[Any], Any]


def parallel_map(work: Callable[[T], R], items: Sequence[T], workers: int) -> Iterator[R]:
    """In order. `work` is inherited, not pickled, so it may hold a loaded model."""
    workers = min(workers, len(items))
    if workers <= 1:
        yield from map(work, items)
        return
    pool: Executor
    if sys.platform == "linux":
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _begin, (work,))
        work = _do_inherited
    else:  # forking is unsafe on macOS, and Windows cannot
        pool = ThreadPoolExecutor(workers)
    size = max(1, min(_CHUNK, len(items) // (4 * workers)))
    waiting: deque[Future[list[R]]] = deque()
    with pool:
        for start in range(0, len(items), size):
            waiting.append(pool.submit(_do_all, work, items[start : start + size]))
            if len(waiting) > 2 * workers:  # little is queued, so Ctrl-C soon ends the run
                yield from waiting.popleft().result()
        for chunk in waiting:
            yield from chunk.result()


def _begin(work: Callable[[Any], Any]) -> None:
    global _inherited
    _inherited = work
    # Ctrl-C ends it at once: a second one can stop the parent from ever telling it to.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would outlive a parent that was killed."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _do_inherited(item: Any) -> Any:
    return _inherited(item)


def _do_all(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    return [work(item) for item in items]
