"""Python's search for garbage takes an eighth of a short command's time, and finds almost none."""

import atexit
import gc


def collect_rarely() -> None:
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
