"""CPU time and memory of a process and its descendants, from Linux's /proc."""

import math
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

# A child's peak of memory starts from its parent's, so a small parent stands between.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"{usage.ru_utime + usage.ru_stime:.2f} s, {usage.ru_maxrss * 1024 / 1e6:.0f} MB")
"""


def cost_of(command: Sequence[str | Path], folder: Path | None = None, checkout: Path | None = None) -> str:
    """The CPU time of a command with its children, and the peak memory of the largest of them."""
    environment = os.environ | ({"PYTHONPATH": str(checkout / "device")} if checkout else {})
    launch = [sys.executable, "-c", _LAUNCHER, *command]
    done = subprocess.run(launch, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    return f"failed: {done.stderr}" if done.returncode else done.stdout.strip()


def family(pid: int) -> list[int]:
    children = (
        int(each)
        for path in Path(f"/proc/{pid}/task").glob("*/children")
        for each in path.read_text().split()
    )
    return [pid, *(member for child in children for member in family(child))]


def cpu_ms(pid: int) -> float:
    """By each process's CPU clock, as clock_getcpuclockid(3) names it: it counts threads that have ended."""
    return 1000 * sum(time.clock_gettime(~member << 3 | 2) for member in family(pid))


def wait_until_idle(pid: int) -> None:
    before = -math.inf
    while (now := cpu_ms(pid)) - before > 20:
        before = now
        time.sleep(2)


def megabytes(pid: int, field: str) -> list[float]:
    texts = (Path(f"/proc/{member}/smaps_rollup").read_text() for member in family(pid))
    return [int(re.findall(rf"^{field}: +(\d+)", text, re.MULTILINE)[0]) * 1024 / 1e6 for text in texts]


def libraries_mb(pid: int) -> float:
    """Each mapped file once and in full. PSS would share them with every other Python on the machine."""
    largest: dict[tuple[str, str], int] = {}
    mapping = r"^\S+ \S+ (\S+) \S+ ([1-9]\d*) .*\n(?:.*\n)+?Rss: +(\d+).*\n(?:.*\n)+?Anonymous: +(\d+)"
    for member in family(pid):
        for offset, inode, rss, own in re.findall(mapping, Path(f"/proc/{member}/smaps").read_text(), re.M):
            largest[inode, offset] = max(largest.get((inode, offset), 0), int(rss) - int(own))
    return sum(largest.values()) * 1024 / 1e6


def weigh(pid: int, when: str) -> None:
    own, libraries = megabytes(pid, "Anonymous"), libraries_mb(pid)
    shares = f"{' + '.join(f'{each:.0f}' for each in own)} + {libraries:.0f} of libraries"
    pss = sum(megabytes(pid, "Pss"))
    print(
        f"Memory {when}: PSS {pss:.0f} MB; with nothing else running {sum(own) + libraries:.0f} MB ({shares})"
    )


@contextmanager
def watching_peak(pid: int, when: str) -> Iterator[None]:
    sums, done = [sum(megabytes(pid, "Anonymous"))], threading.Event()

    def watch() -> None:
        while not done.wait(0.005):
            sums.append(sum(megabytes(pid, "Anonymous")))

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
    print(f"Memory at its highest {when}: {max(sums) + libraries_mb(pid):.0f} MB with nothing else running")
