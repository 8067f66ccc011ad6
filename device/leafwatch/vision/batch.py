"""Judges many files, in order, on several threads."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from leafwatch.errors import InputError
from leafwatch.vision.classifier import LeafClassifier
from leafwatch.vision.decode import read_photo
from leafwatch.vision.settings import ScanSettings
from leafwatch.vision.verdict import Verdict

_CHUNK = 8  # handing over each photo on its own would cost a tenth of judging it


def judge_file(
    classifier: LeafClassifier, path: Path, scan: ScanSettings, drawing: Path | None = None
) -> Verdict:
    """`drawing` is where to write what the model saw."""
    try:
        photo = read_photo(path)
    except InputError as error:
        return Verdict(status="unreadable", reason=str(error))
    verdict, looks = classifier.examine(photo, scan)
    if drawing and looks:
        from leafwatch.vision.annotate import annotate

        drawing.parent.mkdir(parents=True, exist_ok=True)
        drawing.write_bytes(annotate(photo, verdict, looks, classifier.manifest))
    return verdict


def judge_files(
    classifier: LeafClassifier,
    paths: Sequence[Path],
    scan: ScanSettings,
    threads: int,
    drawings: dict[Path, Path],
) -> Iterator[Verdict]:
    def judge(path: Path) -> Verdict:
        return judge_file(classifier, path, scan, drawings.get(path))

    if threads == 1:
        yield from map(judge, paths)
        return
    size = max(1, min(_CHUNK, len(paths) // (4 * threads)))
    waiting: deque[Future[list[Verdict]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for start in range(0, len(paths), size):
            waiting.append(pool.submit(list, map(judge, paths[start : start + size])))
            if len(waiting) > 2 * threads:  # little is queued, so Ctrl-C ends the run at once
                yield from waiting.popleft().result()
        for chunk in waiting:
            yield from chunk.result()
