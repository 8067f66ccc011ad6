"""CPU time and memory of a process and its descendants, from Linux's /proc."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def family(pid: int) -> list[int]:
    children = (
        int(each)
        for path in Path(f"/proc/{pid}/task").glob("*/children")
        for each in path.read_text().split()
    )
    return [pid, *(member for child in children for member in family(child))]


def cpu_ms(pid: int) -> float:
    threads = (path for member in family(pid) for path in Path(f"/proc/{member}/task").glob("*/schedstat"))
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e6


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
