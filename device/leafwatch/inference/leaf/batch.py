"""Judges many files, in order, on several cores."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

from leafwatch.base.errors import InputError
from leafwatch.inference.leaf.classifier import LeafClassifier
from leafwatch.inference.leaf.decode import read_photo
from leafwatch.records.scan import ScanSettings
from leafwatch.records.verdict import Verdict

T = TypeVar("T")
R = TypeVar("R")

_CHUNK = 16  # handing over each photo on its own would cost too much of a millisecond's work
_worker_classifier: LeafClassifier


def judge_file(classifier: LeafClassifier, path: Path, scan: ScanSettings) -> Verdict:
    try:
        return classifier.judge(read_photo(path), scan)
    except InputError as error:
        return Verdict(status="unreadable", reason=str(error))


def map_photos(
    work: Callable[[LeafClassifier, T], R], classifier: LeafClassifier, items: Sequence[T], workers: int
) -> Iterator[R]:
    """In order. Processes are a fifth quicker than threads, but only Linux forks safely."""
    workers = min(workers, len(items))
    if workers <= 1:
        yield from (work(classifier, item) for item in items)
        return
    pool: Executor
    if sys.platform == "linux":
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start_worker, (classifier,))
        task = partial(_in_worker, work)
    else:
        pool, task = ThreadPoolExecutor(workers), partial(work, classifier)
    try:
        yield from pool.map(task, items, chunksize=max(1, min(_CHUNK, len(items) // (4 * workers))))
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(classifier: LeafClassifier) -> None:
    global _worker_classifier
    _worker_classifier = classifier
    # Ctrl-C ends it at once: a second one can stop the parent from ever telling it to.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would outlive a parent that was killed."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _in_worker(work: Callable[[LeafClassifier, T], R], item: T) -> R:
    return work(_worker_classifier, item)
