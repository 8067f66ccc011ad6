"""Keeps a long-lived process from holding on to memory. Without Linux and glibc it does nothing."""

import ctypes
import mmap
import re
from pathlib import Path

_M_MMAP_THRESHOLD = -3
_M_ARENA_MAX = -8
_C_LIBRARY = ctypes.CDLL(None)
_MAPS = Path("/proc/self/maps")
_LIBRARY_CODE = re.compile(rb"^(\w+)-(\w+) r-xp .* /.*\.so[.\d]*$", re.MULTILINE)


def share_one_heap() -> None:
    """Left to itself, glibc gives each thread a heap, and each keeps the size of its largest photo."""
    if set_option := getattr(_C_LIBRARY, "mallopt", None):
        set_option(_M_ARENA_MAX, 1)
        set_option(_M_MMAP_THRESHOLD, 2**17)


def release_free_memory() -> None:
    if trim := getattr(_C_LIBRARY, "malloc_trim", None):
        trim(0)


def release_start_up_code() -> None:
    """Much library code runs only while a program or a model loads.

    Unmapped, it is the first that the kernel reclaims. The pages are read-only copies of files, and any that
    is needed again comes back by itself.
    """
    for start, end in _LIBRARY_CODE.findall(_MAPS.read_bytes() if _MAPS.exists() else b""):
        address, length = int(start, 16), int(end, 16) - int(start, 16)
        _C_LIBRARY.madvise(ctypes.c_void_p(address), ctypes.c_size_t(length), mmap.MADV_DONTNEED)
