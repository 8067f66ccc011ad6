"""Judges many files, in order, on several cores."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from leafwatch.base.errors import InputError
from leafwatch.inference.leaf.classifier import LeafClassifier
from leafwatch.inference.leaf.decode import read_photo
from leafwatch.inference.leaf.parallel import parallel_map
from leafwatch.records.scan import ScanSettings
from leafwatch.records.verdict import Verdict


def judge_file(
    classifier: LeafClassifier, path: Path, scan: ScanSettings, drawing: Path | None = None
) -> Verdict:
    """`drawing` is where to write what the model saw."""
    try:
        photo = read_photo(path)
    except InputError as error:
        return Verdict(status="unreadable", reason=str(error))
    verdict, patches = classifier.examine(photo, scan)
    if drawing and patches:
        from leafwatch.inference.leaf.annotate import annotate

        drawing.parent.mkdir(parents=True, exist_ok=True)
        drawing.write_bytes(annotate(photo, verdict, patches, classifier.manifest))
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

    return parallel_map(judge, paths, threads)
