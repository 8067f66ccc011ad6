"""Labelled leaves, as corrected/MODEL/CLASS/FILE: a folder that `leafwatch-train leaf` reads.

The files are the labels. The photo that a leaf was cut from, and one whose withdrawn label was its last copy,
wait in corrected/.photos/, where neither the quota nor the trainer reaches.
"""

import logging
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from leafwatch.base.class_names import everyday_name
from leafwatch.base.errors import InputError, LeafwatchError
from leafwatch.base.files import write_durably
from leafwatch.base.reason import Reason
from leafwatch.records.messages import PhotoMessage
from leafwatch.records.scan import Box, overlap
from leafwatch.store.photos import PhotoArchive

WHOLE = 0  # in place of a leaf's number, which counts from 1
UNKNOWN_MODEL = "unknown"
# The trainer takes these folders for parts of a data set.
_NOT_CLASSES = {"train", "training", "test", "testing", "val", "valid", "validation"}

log = logging.getLogger(__name__)


class LabelledSet:
    """One model's labelled leaves, as they lay when this was made."""

    def __init__(self, folder: Path) -> None:
        self.name = folder.name
        self.files = {path.name: path for path in folder.glob("[!.]*/[!.]*") if path.suffix != ".partial"}
        self.counts = Counter(path.parent.name for path in self.files.values())
        self._by_photo: dict[str, dict[int, Path]] = {}
        for path in self.files.values():
            leaf = re.fullmatch(r"(.*)-leaf-(\d+)", path.stem)
            self._by_photo.setdefault(leaf[1] if leaf else path.stem, {})[int(leaf[2]) if leaf else WHOLE] = (
                path
            )

    def of(self, photo: PhotoMessage) -> dict[int, Path]:
        """By the leaf's number."""
        return dict(self._by_photo.get(Path(photo.kept_as or "").stem, {}))


class Labels:
    def __init__(self, archive: PhotoArchive, crop: Callable[[Path, Box, int], tuple[bytes, Box]]) -> None:
        self._archive = archive
        self._folder = archive.corrected
        self._crop = crop
        self._moving = threading.Lock()

    def models(self) -> list[str]:
        return sorted(path.name for path in self._folder.glob("[!.]*") if path.is_dir())

    def set_of(self, model: str) -> LabelledSet:
        return LabelledSet(self._folder / _folder_name(model))

    def file_of(self, photo: PhotoMessage) -> Path | None:
        """A labelled photo outlives the quota."""
        if photo.kept_as is None:
            return None
        held = self._held(photo.kept_as)
        original = self._archive.find(photo.kept_as) or (held if held.is_file() else None)
        classes = (self._folder / _folder_name(photo.model)).glob("[!.]*")
        return original or next((copy for each in classes if (copy := each / held.name).is_file()), None)

    def label(self, photo: PhotoMessage, leaf: int, boxes: Mapping[int, Box | None], label: str) -> bool:
        """`label` comes from `class_name`, and `boxes` are by number. False if the leaf had that label."""
        with self._changing():
            source, labelled = self.file_of(photo), self.set_of(photo.model).of(photo)
            if source is None or photo.kept_as is None:
                raise InputError("this photo is no longer on the node; raise `photo_quota_mb` to keep more")
            target = self._folder / _folder_name(photo.model) / label / _file_name(photo.kept_as, leaf)
            if labelled.get(leaf) == target:
                return False
            # A label of the whole photo would teach its largest leaf, whatever that shows.
            replaced = {leaf, WHOLE}
            if box := boxes[leaf]:
                jpeg, whole_leaf = self._crop(source, box, leaf_px(photo))
                self._hold(source, photo.kept_as)
                if leaf_px(photo):  # a frame has several spots and places on one leaf
                    replaced |= {each for each, at in boxes.items() if at and _is_centred_in(at, whole_leaf)}
            write_durably(target, jpeg if box else source.read_bytes())
            for stale in {labelled[each] for each in replaced if each in labelled}:
                _remove(stale)
            return True

    def withdraw(self, photo: PhotoMessage, leaf: int) -> bool:
        """False if the leaf had no label."""
        with self._changing():
            labelled = self.set_of(photo.model).of(photo)
            if leaf not in labelled or photo.kept_as is None:
                return False
            is_archived = self._archive.find(photo.kept_as) is not None
            if not is_archived:
                self._hold(self.file_of(photo) or labelled[leaf], photo.kept_as)
            _remove(labelled.pop(leaf))
            if is_archived and not labelled:
                self._held(photo.kept_as).unlink(missing_ok=True)
            return True

    def sort_by_model(self, models_by_file: Callable[[], Mapping[str, str]]) -> None:
        """Release 0.2.0 kept corrected/CLASS/FILE. Each file moves in one step, so a power cut loses none."""
        unsorted = [path for path in self._folder.glob("[!.]*/*") if path.is_file()]
        models = models_by_file() if unsorted else {}
        for path in unsorted:
            folder = self._folder / _folder_name(models.get(path.name, UNKNOWN_MODEL)) / path.parent.name
            try:
                folder.mkdir(parents=True, exist_ok=True)
                path.rename(folder / path.name)
            except OSError as error:
                log.warning("%s was not moved to its model's folder: %s", path, error.strerror)
            with suppress(OSError):  # it has other photos
                path.parent.rmdir()

    def _held(self, kept_as: str) -> Path:
        return self._folder / ".photos" / Path(kept_as).name

    def _hold(self, source: Path, kept_as: str) -> None:
        if not self._held(kept_as).is_file():
            write_durably(self._held(kept_as), source.read_bytes())

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._moving:
            try:
                yield
            except OSError as error:
                raise LeafwatchError(Reason("label-not-changed", cause=error.strerror)) from None


def leaf_px(photo: PhotoMessage) -> int:
    """The length of the leaves on the plant, or 0 where each has a box of its own."""
    return photo.aim.leaf_px if photo.aim else 0


def class_name(typed: str, known: Iterable[str]) -> str:
    """The folder for a class. "Black Rot" is the known "black_rot", so that one class never gets two."""
    words = _words(typed)
    if not words:
        raise InputError("tap a class, or type its name")
    for label in known:
        if words in (_words(label), _words(everyday_name(label))):
            return label.replace("/", "_").lstrip(".")
    name = "_".join(words)
    if len(name) > 60 or re.search(r"[/\\<>:|?*\"]|\.\.", typed):
        raise InputError("a class becomes a folder: name it with at most 60 letters, digits and spaces")
    if name in _NOT_CLASSES:
        raise InputError(f'the trainer takes a folder "{name}" for a part of its data; choose another name')
    return name


def _is_centred_in(box: Box, other: Box) -> bool:
    return overlap((box[0] + box[2] / 2, box[1] + box[3] / 2, 0, 0), other)


def _folder_name(model: str) -> str:
    return re.sub(r"[^\w-]+", "_", model)[:60] or UNKNOWN_MODEL


def _file_name(kept_as: str, leaf: int) -> str:
    return Path(kept_as).name if leaf == WHOLE else f"{Path(kept_as).stem}-leaf-{leaf}.jpg"


def _remove(file: Path) -> None:
    file.unlink()
    with suppress(OSError):  # they have other photos
        file.parent.rmdir()
        file.parents[1].rmdir()


def _words(text: str) -> list[str]:
    """Split at ASCII signs only: the vowel marks of many scripts are not letters to `re`."""
    return re.findall(r"[0-9a-z\u00a1-\U0010ffff]+", text.lower())
