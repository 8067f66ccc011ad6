"""Times a look into a large photo folder and a call into the vision process.

python tools/bench_cameras.py [--files 50000]
"""

import argparse
import os
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from leafwatch.isolation.process import IsolatedProcess
from leafwatch.sim.leaves import draw_leaf
from leafwatch.sources.cameras.capture import take_photo
from leafwatch.sources.cameras.folder import new_photos
from leafwatch.sources.cameras.settings import CommandCamera, FolderCamera


def median_ms(
    work: Callable[[], object], rounds: int, clock: Callable[[], float] = time.perf_counter
) -> float:
    times = []
    for _ in range(rounds):
        start = clock()
        work()
        times.append(clock() - start)
    return 1000 * statistics.median(times)


def time_folder(folder: Path, files: int) -> None:
    for number in range(files):
        (folder / f"IMG_{number:06}.jpg").write_bytes(b"\xff\xd8\xff\xda\xff\xd9")
    settings = FolderCamera(name="bench", type="folder", model="olive", path=folder)
    keys = sqlite3.connect(":memory:")
    keys.execute("create table seen (key primary key) without rowid")

    def seen(key: str) -> bool:
        return keys.execute("select 1 from seen where key = ?", [key]).fetchone() is not None

    def look() -> None:
        for new in new_photos(settings, seen):
            keys.execute("insert into seen values (?)", [new.key])

    print(f"Folder of {files} new files: {median_ms(look, 1, time.process_time):.0f} ms of CPU")
    print(f"Folder of {files} seen files: {median_ms(look, 5, time.process_time):.0f} ms of CPU")


def time_calls(folder: Path) -> None:
    with IsolatedProcess() as isolated:
        start_ms = median_ms(lambda: isolated.call(os.getpid, 60, "starting"), 1)
        print(f"Starting the vision process: {start_ms:.0f} ms")
        for size in (0, 500_000, 10_000_000):
            call_ms = median_ms(partial(isolated.call, partial(len, bytes(size)), 60, "counting"), 30)
            print(f"A call that carries {size / 1e6:g} MB: {call_ms:.2f} ms")
        photo = isolated.call(partial(draw_leaf, "scab", 0), 60, "drawing")
        (folder / "leaf.jpg").write_bytes(photo)
        settings = CommandCamera(
            name="bench", type="command", model="olive", command=["cat", f"{folder}/leaf.jpg"]
        )
        print(f"A checked photo from `cat`: {median_ms(lambda: take_photo(settings, isolated), 30):.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--files", type=int, default=50_000)
    files = parser.parse_args().files
    with tempfile.TemporaryDirectory() as folder:
        time_folder(Path(folder), files)
        time_calls(Path(folder))


if __name__ == "__main__":
    main()
