"""The work of `leafwatch classify`, as one function."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from leafwatch.base.errors import InputError
from leafwatch.base.photo_paths import search_folder
from leafwatch.records.scan import ScanSettings
from leafwatch.records.verdict import Finding
from leafwatch.vision.batch import map_photos
from leafwatch.vision.classifier import LeafClassifier
from leafwatch.vision.decode import FORMAT_NAMES
from leafwatch.vision.incidence import Incidence, incidence
from leafwatch.vision.manifest import LeafManifest
from leafwatch.vision.scouting.photos import JudgedPhoto, judge_frames, judge_photo

Row = dict[str, Any]
_VERDICT_COLUMNS = ("status", "label", "confidence", "lesion_pct", "reason")


@dataclass(frozen=True)
class ScoutingRound:
    manifest: LeafManifest
    scan: ScanSettings
    photos: list[JudgedPhoto]
    skipped: list[Path]
    """The folders' files that are not photos."""

    def leaves(self, photo: JudgedPhoto) -> Sequence[Finding]:
        """Tiles and spots are not leaves, so a scanned photo counts once."""
        verdict = photo.verdict
        return verdict.leaves if verdict.leaves and self.scan.tiles == 1 and not verdict.aim else [verdict]

    def incidence(self, photos: Iterable[JudgedPhoto]) -> Incidence:
        return incidence(self.manifest, [leaf for photo in photos for leaf in self.leaves(photo)])

    def by_folder(self) -> dict[Path, list[JudgedPhoto]]:
        folders = defaultdict(list)
        for photo in self.photos:
            folders[photo.path.parent].append(photo)
        return dict(folders)

    def photo_rows(self) -> list[Row]:
        """A row for each photo, ready for a data frame."""
        return [
            {"file": str(photo.path)}
            | {column: getattr(photo.verdict, column) for column in _VERDICT_COLUMNS}
            | photo.tags()
            for photo in self.photos
        ]

    def folder_rows(self) -> list[Row]:
        """A row for each folder, ready for a data frame."""
        rows, labels = [], self.incidence(self.photos).classes
        for folder, photos in self.by_folder().items():
            figures = asdict(self.incidence(photos))
            found = figures.pop("classes")
            counts = {f"{label} leaves": found.get(label, 0) for label in labels}
            bounds = {name: figures.pop(name) for name in ("least_pct", "most_pct")}
            days = [photo.taken.date().isoformat() for photo in photos if photo.taken]
            dates = {"first_date": min(days, default=None), "last_date": max(days, default=None)}
            rows.append({"folder": str(folder)} | figures | counts | bounds | dates)
        return rows


def classify_photos(
    paths: str | Path | Iterable[str | Path],
    model: str | Path,
    *,
    tiles: int = 1,
    regions: Sequence[Sequence[float | str]] = (),
    lesion_area: bool = False,
    fixed: bool = False,
    threads: int | None = None,
    annotate: str | Path | None = None,
    on_photo: Callable[[JudgedPhoto], None] = lambda _: None,
) -> ScoutingRound:
    """Judges photos, and folders of them at any depth. `on_photo` gets each as soon as it is judged.

    If `fixed`, they are the frames of one fixed camera, and get the node's rule for it.
    """
    scan = _scan(regions, tiles, lesion_area)
    drawings_folder = Path(annotate) if annotate else None
    given = [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]
    files, skipped = _find_files(given, drawings_folder)
    classifier = LeafClassifier(model)
    drawings = _drawings(files, drawings_folder) if drawings_folder else {}
    jobs = [(file, drawings.get(file)) for file in files]
    workers = threads or min(4, os.cpu_count() or 1)
    photos = []
    each_alone = partial(judge_photo, scan=scan)
    for photo in (
        judge_frames(classifier, jobs, scan) if fixed else map_photos(each_alone, classifier, jobs, workers)
    ):
        on_photo(photo)
        photos.append(photo)
    return ScoutingRound(classifier.manifest, scan, photos, skipped)


def describe_skipped(skipped: Sequence[Path]) -> str:
    suffixes = Counter(path.suffix.lower() or "without a suffix" for path in skipped)
    kinds = ", ".join(f"{count} {suffix}" for suffix, count in suffixes.most_common())
    files = "1 file that is not a photo" if len(skipped) == 1 else f"{len(skipped)} files that are not photos"
    return f"Skipped {files} in a known format: {kinds}"


def _scan(regions: Sequence[Sequence[float | str]], tiles: int, lesion_area: bool) -> ScanSettings:
    try:
        return ScanSettings.model_validate({"regions": regions, "tiles": tiles, "lesion_area": lesion_area})
    except ValueError:
        raise InputError(
            "give 1 to 12 tiles, and up to 32 regions, each left,top,width,height in fractions of the photo; "
            "the right half is 0.5,0,0.5,1"
        ) from None


def _find_files(paths: Sequence[Path], drawings: Path | None) -> tuple[list[Path], list[Path]]:
    """The photos, and the other files."""
    photos, skipped = [], []
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: there is no such file or folder")
        if drawings and (path if path.is_dir() else path.parent).resolve().is_relative_to(drawings.resolve()):
            raise InputError(f"{drawings}: the photos are in there; give the drawings a folder of their own")
        found, others = search_folder(path) if path.is_dir() else ([path], [])
        photos += found
        skipped += others
    if drawings:  # an earlier run's drawings are not photos
        photos = [photo for photo in photos if not photo.resolve().is_relative_to(drawings.resolve())]
    if not photos:
        formats = f"{', '.join(FORMAT_NAMES[:-1])} or {FORMAT_NAMES[-1]}"
        also = f". {describe_skipped(skipped)}" if skipped else ""
        raise InputError(f"{', '.join(map(str, paths))}: no {formats} photos are in there{also}")
    return list(dict.fromkeys(photos)), list(dict.fromkeys(skipped))


def _drawings(photos: list[Path], folder: Path) -> dict[Path, Path]:
    return {photo: folder / f"{name}.seen.jpg" for photo, name in short_names(photos).items()}


def short_names(photos: Sequence[Path]) -> dict[Path, Path]:
    """Each path below the folder that holds them all, so that two photos of one name stay apart."""
    whole = {photo: Path(os.path.normpath(photo.absolute())) for photo in photos}
    root = os.path.commonpath([path.parent for path in whole.values()])
    return {photo: path.relative_to(root) for photo, path in whole.items()}
