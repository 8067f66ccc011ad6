"""Tunes how a process uses memory."""

import atexit
import ctypes
import gc

_M_MMAP_THRESHOLD = -3
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Left to itself, glibc gives each thread a heap, and each keeps the size of its largest photo."""
    if set_option := getattr(ctypes.CDLL(None), "mallopt", None):
        set_option(_M_ARENA_MAX, 1)
        set_option(_M_MMAP_THRESHOLD, 2**17)


def give_back() -> None:
    """glibc keeps memory that was freed in small pieces, until it is asked."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def collect_rarely() -> None:
    """Python's search for garbage takes an eighth of a short command's time, and finds almost none."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
