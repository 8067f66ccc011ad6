"""What the tests of `isolation` run in the child, and how they watch processes."""

import ctypes
import logging
import os
import subprocess
import time
from pathlib import Path

from leafwatch.base.errors import ModelError
from tests.waiting import wait_until


def hang(pid_file):
    """Starts a grandchild, then blocks in native code that keeps the GIL."""
    grandchild = subprocess.Popen(["sleep", "600"])
    partial = pid_file.with_suffix(".partial")
    partial.write_text(f"{os.getpid()} {grandchild.pid}")
    partial.rename(pid_file)
    ctypes.PyDLL(None).sleep(600)


def refuse():
    raise ModelError("olive.onnx: cut off")


def talk():
    print("chatter")
    logging.getLogger("leafwatch.child").debug("unwanted")
    logging.getLogger("leafwatch.child").info("%d%% on %s", 100, "CPU")


def talk_for_ever():
    while True:
        logging.getLogger("leafwatch.child").warning("still here")
        time.sleep(0.05)


def crash_after_loading():
    import onnxruntime  # noqa: F401

    os.abort()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def wait_for_the_end_of(pid_file):
    pids = pid_file.read_text().split()
    assert pids
    wait_until(lambda: not any(map(is_running, pids)))
