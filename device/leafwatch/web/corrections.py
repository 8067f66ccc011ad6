"""A grower's word on a photo: a record of it, and the photo in the class folder that the trainer reads."""

import json
import re
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from secrets import token_hex

from leafwatch.base.durable_files import write_durably
from leafwatch.base.errors import InputError, LeafwatchError
from leafwatch.node.services import Services
from leafwatch.records.messages import PhotoMessage
from leafwatch.records.record import Record

# The trainer takes these folders for parts of a data set.
_NOT_CLASSES = {"train", "training", "test", "testing", "val", "valid", "validation"}


class Corrections:
    def __init__(self, node: Services) -> None:
        self._node = node
        self._folder = node.photos.corrected
        self._moving = threading.Lock()

    def classes(self) -> list[str]:
        return sorted(path.name for path in self._folder.glob("[!.]*") if path.is_dir())

    def label_of(self, photo: PhotoMessage) -> str | None:
        return next((copy.parent.name for copy in self._copies(photo)), None)

    def file_of(self, photo: PhotoMessage) -> Path | None:
        """A corrected photo outlives the quota."""
        original = self._node.photos.find(photo.kept_as) if photo.kept_as else None
        return original or next(iter(self._copies(photo)), None)

    def correct(self, photo: PhotoMessage, label: str | None) -> None:
        """`label` comes from `class_name`. None takes the correction back."""
        with self._moving:
            source, copies = self.file_of(photo), self._copies(photo)
            if source is None:
                raise InputError("this photo is no longer on the node; raise `photo_quota_mb` to keep more")
            target = self._folder / label / source.name if label else None
            if copies == ([target] if target else []):
                return
            try:
                if target:
                    write_durably(target, source.read_bytes())
                for stale in set(copies) - {target}:
                    stale.unlink()
                    with suppress(OSError):  # the class has other photos
                        stale.parent.rmdir()
            except OSError as error:
                raise LeafwatchError(f"the photo was not kept in {self._folder}: {error.strerror}") from None
            self._record(photo, label)

    def _record(self, photo: PhotoMessage, label: str | None) -> None:
        fields = {
            "time": self._node.timeline.now().isoformat(),
            "photo_id": photo.id,
            "kept_as": photo.kept_as,
            "label": label,
            "model": photo.model,
            "model_status": photo.status,
            "model_label": photo.label,
        }
        self._node.journal.save([Record(f"correction/{token_hex(8)}", "correction", "", json.dumps(fields))])

    def _copies(self, photo: PhotoMessage) -> list[Path]:
        if photo.kept_as is None:
            return []
        paths = (self._folder / label / photo.kept_as for label in self.classes())
        return [path for path in paths if path.is_file()]


def class_name(typed: str, known: Iterable[str]) -> str:
    """The folder for a class. "Black Rot" is the known "black_rot", so that one class never gets two."""
    words = _words(typed)
    for label in known:
        if words and _words(label) == words:
            return label.replace("/", "_").lstrip(".")
    name = "_".join(words)
    if not words:
        raise InputError("choose a class, or type its name")
    if len(name) > 60 or re.search(r"[/\\<>:|?*\"]|\.\.", typed):
        raise InputError("a class becomes a folder: name it with at most 60 letters, digits and spaces")
    if name in _NOT_CLASSES:
        raise InputError(f'the trainer takes a folder "{name}" for a part of its data; choose another name')
    return name


def _words(text: str) -> list[str]:
    """Split at ASCII signs only: the vowel marks of many scripts are not letters to `re`."""
    return re.findall(r"[0-9a-z\u00a1-\U0010ffff]+", text.lower())
