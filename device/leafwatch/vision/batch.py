"""Judges many files, in order, on several cores."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from leafwatch.base.errors import DeviceError
from leafwatch.records.scan import ScanSettings
from leafwatch.records.verdict import Verdict
from leafwatch.vision.classifier import LeafClassifier
from leafwatch.vision.decode import UnreadableError, read_photo

T = TypeVar("T")
R = TypeVar("R")

_CHUNK = 16  # handing over each photo on its own would cost too much of a millisecond's work
_STUCK_AFTER_S = 1
_worker_task: Callable[[Any], Any]


def judge_file(classifier: LeafClassifier, path: Path, scan: ScanSettings) -> Verdict:
    try:
        return classifier.judge(read_photo(path), scan)
    except UnreadableError as error:
        return Verdict(status="unreadable", cause=error.reason)


def map_photos(
    work: Callable[[LeafClassifier, T], R], classifier: LeafClassifier, items: Sequence[T], workers: int
) -> Iterator[R]:
    """In order. Processes are a fifth quicker than threads, but only Linux forks safely."""
    workers = min(workers, len(items))
    if workers <= 1:
        yield from (work(classifier, item) for item in items)
        return
    interrupted = multiprocessing.RawValue("b", False)

    def task(item: T) -> R:
        if interrupted.value:
            raise KeyboardInterrupt
        return work(classifier, item)

    pool: Executor
    if is_forked := sys.platform == "linux":
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start_worker, (task,))
    else:
        pool = ThreadPoolExecutor(workers)
    chunk = max(1, min(_CHUNK, len(items) // (4 * workers)))
    with _ctrl_c_sets(interrupted):
        try:
            for result in pool.map(_in_worker if is_forked else task, items, chunksize=chunk):
                if interrupted.value:
                    break
                yield result
        except BrokenProcessPool:
            raise DeviceError("a worker was killed, probably for lack of memory; lower --threads") from None
        finally:
            pool.shutdown(cancel_futures=True)
    if interrupted.value:
        raise KeyboardInterrupt


@contextmanager
def _ctrl_c_sets(flag: Any) -> Iterator[None]:
    """A KeyboardInterrupt inside the pool's own code can leave one of its locks held for ever."""
    usual = signal.getsignal(signal.SIGINT)
    if usual is not signal.default_int_handler or threading.current_thread() is not threading.main_thread():
        yield
        return
    presses = []

    def on_press(*_: object) -> None:
        flag.value = True
        presses.append(time.monotonic())
        if presses[-1] - presses[0] > _STUCK_AFTER_S:  # as on a network share that has stalled
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, on_press)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


def _start_worker(task: Callable[[Any], Any]) -> None:
    global _worker_task
    _worker_task = task
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends the pool in order
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would outlive a parent that was killed."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _in_worker(item: Any) -> Any:
    return _worker_task(item)
