"""Finds the photos among a user's files."""

import os
import re
from pathlib import Path

from leafwatch.base.errors import InputError

PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".heif", ".hif", ".avif"}
)


def is_clutter(name: str) -> bool:
    """What operating systems and NAS boxes leave in folders, such as `._IMG_1.JPG` and their thumbnails."""
    return name.startswith(".") or name in ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "Thumbs.db", "desktop.ini")


def find_photos(folder: Path) -> list[Path]:
    return search_folder(folder)[0]


def search_folder(folder: Path) -> tuple[list[Path], list[Path]]:
    """The photos and the other files at any depth, in the order of a file manager: IMG_9 before IMG_10."""
    photos: list[Path] = []
    others: list[Path] = []
    seen = set()

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:  # a link back up the tree
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted((name for name in folders if not is_clutter(name)), key=natural_order)
        for name in sorted(names, key=natural_order):
            if not is_clutter(name):
                file = Path(parent, name)
                (photos if file.suffix.lower() in PHOTO_SUFFIXES else others).append(file)
    return photos, others


def natural_order(name: str) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split("([0-9]+)", name.lower()))]
