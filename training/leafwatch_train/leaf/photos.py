"""Which photo shows what: from a folder per class, or from a table."""

import os
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from leafwatch.base.errors import InputError, suggest
from leafwatch.base.photo_paths import find_photos
from leafwatch.tables.opening import Source
from leafwatch.tables.table import Table, read_table

FEWEST_PHOTOS = 5
_ODD_MARKS = 0.2  # a column with more numbers above 1 counts something, and marks no class
_PARTS = {"train": False, "training": False, "val": False, "valid": False, "validation": False}
_PARTS |= {"test": True, "testing": True}
_FILE_COLUMNS = ("file", "filename", "file_name", "image", "image_id", "photo", "path", "name", "id")
_LABEL_COLUMNS = ("label", "labels", "class", "disease", "diagnosis")


@dataclass(frozen=True)
class Photo:
    path: Path
    label: str
    is_test: bool = False


@dataclass(frozen=True)
class PhotoSet:
    photos: list[Photo]
    classes: list[str]
    healthy: str
    warnings: list[str]


def read_photo_set(folder: Path, healthy: str | None, labels: Source | None) -> PhotoSet:
    paths = find_photos(folder)
    if not paths:
        raise InputError(f"{folder}: there are no photos in it; put JPEG or PNG files in a folder per class")
    table = None if labels is None else read_table(labels)
    if table is None:
        folder = _innermost(folder, paths)
    photos = _from_folders(folder, paths) if table is None else _from_table(folder, paths, table)
    unlabelled = len(paths) - len(photos)
    warnings = [f"{unlabelled} photos have no class and were left out."] if unlabelled > 0 else []
    photos = _one_spelling(photos)
    classes = sorted({photo.label for photo in photos})
    if len(classes) < 2:
        raise InputError(
            f"{folder if table is None else table.place}: at least two classes are needed; "
            "make a folder for each, such as healthy/ and scab/, or name each photo's class with --labels"
        )
    require_enough(folder, classes, [photo.label for photo in photos if not photo.is_test])
    return PhotoSet(photos, classes, _healthy_class(folder, classes, healthy), warnings)


def require_enough(folder: Path, classes: list[str], labels: list[str]) -> None:
    counts = Counter(labels)
    for label in classes:
        if counts[label] < FEWEST_PHOTOS:
            raise InputError(
                f'{folder}: the class "{label}" has {counts[label]} usable photos to learn from; '
                f"give it at least {FEWEST_PHOTOS} (30 is a good start), or take it out"
            )


def _innermost(folder: Path, paths: list[Path]) -> Path:
    """Past folders that only wrap the classes, as a ZIP file or a node's corrected/ does."""
    inner = Path(os.path.commonpath([path.parent for path in paths]))
    return folder if all(path.parent == inner for path in paths) else inner


def _from_folders(folder: Path, paths: list[Path]) -> list[Photo]:
    photos = []
    for path in paths:
        parents = list(path.relative_to(folder).parts[:-1])
        is_test = _PARTS[parents.pop(0).lower()] if parents and parents[0].lower() in _PARTS else False
        if parents:
            photos.append(Photo(path, parents[0], is_test))
    return photos


def _from_table(folder: Path, paths: list[Path], table: Table) -> list[Photo]:
    """A row names its photo by any ending of its path, with or without the suffix."""
    by_name = defaultdict(list)
    for path in paths:
        parts = path.absolute().as_posix().casefold().split("/")
        for start in range(len(parts)):
            ending = "/".join(parts[start:])
            by_name[ending].append(path)
            by_name[ending[: -len(path.suffix)]].append(path)

    file_column = _column(table, _FILE_COLUMNS) or table.columns[0]
    photos: dict[Path, Photo] = {}
    for row, (name, label) in enumerate(
        zip(table.text(file_column), _labels(table, file_column), strict=True)
    ):
        if name is None or label is None:
            continue
        place = f"{table.place}, line {table.line(row)}"
        matches = by_name.get(name.replace("\\", "/").removeprefix("./").casefold(), [])
        if len(matches) != 1:
            cure = "write its folder too" if matches else "correct the name, or delete the row"
            raise InputError(f'{place}: {len(matches)} photos in {folder} are called "{name}"; {cure}')
        (path,) = matches
        photo = Photo(path, label, _PARTS.get(path.relative_to(folder).parts[0].lower(), False))
        if photos.setdefault(path, photo).label.casefold() != label.casefold():
            raise InputError(f'{place}: "{name}" is already "{photos[path].label}"; give a photo one class')
    return [photos[path] for path in paths if path in photos]


def _labels(table: Table, file_column: str) -> list[str | None]:
    """From a column of names, or from a column of 0 and 1 for each class."""
    others = [column for column in table.columns if column != file_column]
    if column := _column(table, _LABEL_COLUMNS) or (others[0] if len(others) == 1 else None):
        return table.text(column)
    numeric = {column: table.numbers(column) for column in others if table.is_numeric(column)}
    classes = [column for column, marks in numeric.items() if np.mean(marks > 1) <= _ODD_MARKS]
    if len(classes) < 2:
        raise InputError(f'{table.place}: name the column of photos "file" and the column of classes "label"')
    labels: list[str | None] = []
    for row, marks in enumerate(zip(*(numeric[column] for column in classes), strict=True)):
        marked = [column for column, mark in zip(classes, marks, strict=True) if mark > 0]
        if len(marked) > 1:
            raise InputError(
                f"{table.place}, line {table.line(row)}: {' and '.join(marked)} are both marked; keep one"
            )
        labels.append(marked[0] if marked else None)
    return labels


def _column(table: Table, names: tuple[str, ...]) -> str | None:
    columns = {re.sub(r"\W+", "_", column.lower()): column for column in table.columns}
    return next((columns[name] for name in names if name in columns), None)


def _one_spelling(photos: list[Photo]) -> list[Photo]:
    """`Healthy` in test/ and `healthy` in train/ are one class, spelt as most training photos have it."""
    counts = Counter(photo.label for photo in photos if not photo.is_test)
    spelling = {label.casefold(): label for label, _ in reversed(counts.most_common())}
    return [
        Photo(each.path, spelling.get(each.label.casefold(), each.label), each.is_test) for each in photos
    ]


def _healthy_class(folder: Path, classes: list[str], wanted: str | None) -> str:
    for label in classes:
        if label.casefold() == (wanted or "healthy").casefold():
            return label
    if wanted:
        raise InputError(f'--healthy: {folder} has no class "{wanted}"; {suggest(wanted, classes)}')
    named = [label for label in classes if re.search(r"_{2,}healthy$", label, re.IGNORECASE)]
    if len(named) == 1:  # Apple___healthy
        return named[0]
    raise InputError(f"{folder}: say which class is healthy with --healthy; choose from {', '.join(classes)}")
