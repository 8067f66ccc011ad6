"""Keeps a long-lived process from holding on to memory. Without Linux and glibc it does nothing."""

import ctypes

_M_MMAP_THRESHOLD = -3
_M_ARENA_MAX = -8
_C_LIBRARY = ctypes.CDLL(None)


def share_one_heap() -> None:
    """Left to itself, glibc gives each thread a heap, and each keeps the size of its largest photo."""
    if set_option := getattr(_C_LIBRARY, "mallopt", None):
        set_option(_M_ARENA_MAX, 1)
        set_option(_M_MMAP_THRESHOLD, 2**17)
