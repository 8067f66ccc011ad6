"""The settings file, as the page changes it: a table at a time, with every comment left in its place."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple, get_origin
from urllib.parse import unquote

import tomli
import tomlkit

from leafwatch.base.console import SERVICE_CONFIG
from leafwatch.base.errors import InputError, LeafwatchError
from leafwatch.base.reason import Reason
from leafwatch.base.settings import plain_keys, read_toml
from leafwatch.config.root import Config
from leafwatch.sources.source import CAMERA_TYPES

Table = dict[str, Any]

NAME_OR_PATH_KEYS = {"model", "wetness_model", "profile"}
PATH_KEYS = {"path", "working_dir", "ca_file", "cert_file", "key_file", "port", "device"}
_HARMLESS_TYPES = {"serial", "network", "push", *CAMERA_TYPES} - {"command"}
_DEVICE = re.compile(r"/dev/(tty[A-Z]+\d+|(serial|video|pts/)\d+|(serial|v4l)/by-\w+/\w[^/]*|leafwatch-\w+)")
# With these parameters, Apprise reads a file of the node's.
_FILE_IN_URL = re.compile(r"(?i)[?&;][^=&;]*(template|file|pgp)[^=&;]*=")


class Renamed(NamedTuple):
    """A block's name or a product's id. A node without blocks is the block "", and a new one `was` None."""

    is_product: bool
    name: str
    was: str | None


class SettingsFile:
    """Changes stay in memory until `saving`. Sections and keys are given in their plain spelling."""

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.original = text
        self.renamed: list[Renamed] = []
        self._pieces = [tomlkit.parse(piece) for piece in _pieces(text)]

    @classmethod
    def read(cls, path: Path) -> "SettingsFile":
        read_toml(path)  # for its errors, which name the slip and quote no line
        return cls(path, path.read_text("utf-8-sig"))

    @property
    def text(self) -> str:
        return "".join(piece.as_string() for piece in self._pieces)

    def config(self) -> Config:
        """Raises ValidationError."""
        return Config.model_validate(self._whole(), context={"folder": self.path.absolute().parent})

    def tables(self, section: str) -> list[Table]:
        return [plain_keys(table.unwrap()) for _, table in self._find(section)]

    def put(self, section: str, index: int, changes: Mapping[str, Any]) -> None:
        """The index after the last table adds one. None takes a key out."""
        if index >= len(self._find(section)):
            header = f"[[{section}]]" if is_list(section) else f"[{section}]"
            self._pieces.append(tomlkit.parse("\n" * bool(self._pieces) + f"{header}\n"))
        table = self._find(section)[index][1]
        as_written = dict(zip(plain_keys(table), table, strict=True))
        for key, value in changes.items():
            name = as_written.get(key, key)
            if value is None:
                table.pop(name, None)
            elif isinstance(value, dict) and not isinstance(table.get(name), tomlkit.items.Table):
                (inline := tomlkit.inline_table()).update(value)
                table[name] = inline
            else:
                table[name] = value

    def remove(self, section: str, index: int, keep_as_comment: bool = False) -> None:
        number = self._find(section)[index][0]
        text = self._pieces[number].as_string()
        if not re.match(r"(\s*#.*\n)*\s*\[", text):
            raise InputError(Reason("settings-inline"))
        self._pieces[number] = tomlkit.parse(re.sub("(?m)^(?=.)", "#", text) if keep_as_comment else "")

    @contextmanager
    def saving(self) -> Iterator[None]:
        """The new file takes the old one's place once the body has ended well, unless that has changed."""
        path = self.path.resolve()
        self._refuse_if_changed()
        try:
            # It holds passwords, so it starts as a file that only its owner may read.
            with tempfile.TemporaryDirectory(dir=path.parent, prefix=".settings-") as folder:
                with (new := Path(folder, path.name)).open("w", encoding="utf-8") as file:
                    file.write(self.text)
                    file.flush()
                    os.fsync(file.fileno())
                new.chmod(path.stat().st_mode if path.exists() else 0o600)
                with suppress(OSError):
                    shutil.chown(new, group=path.stat().st_gid)
                yield
                self._refuse_if_changed()
                new.replace(path)
        except OSError as error:
            if isinstance(error, LeafwatchError):
                raise
            raise InputError(Reason("settings-unwritable", folder=str(path.parent))) from error
        descriptor = os.open(path.parent, os.O_RDONLY)
        os.fsync(descriptor)
        os.close(descriptor)

    def _refuse_if_changed(self) -> None:
        if (self.path.read_text("utf-8-sig") if self.path.exists() else "") != self.original:
            raise InputError(Reason("settings-stale"))

    def _whole(self) -> Table:
        try:
            return tomli.loads(self.text)
        except tomli.TOMLDecodeError:
            raise InputError(Reason("settings-inline")) from None

    def _find(self, section: str) -> list[tuple[int, Any]]:
        """Each table of the section, after the number of its piece."""
        found = [(number, plain_keys(piece).get(section)) for number, piece in enumerate(self._pieces)]
        return [
            (number, table)
            for number, value in found
            for table in (value if isinstance(value, list) else [value])
            if isinstance(table, dict)
        ]


def is_list(section: str) -> bool:
    return get_origin(Config.model_fields[section].annotation) is list


def usual_data_dir(path: Path) -> str:
    return "/var/lib/leafwatch" if path == SERVICE_CONFIG else "data"


def keys_that_need_a_shell(table: Table, folder: Path, data_dir: Path) -> list[str]:
    """Those that name a command, a plug-in, or a file outside the data folder. Paths start at `folder`."""

    def needs_a_shell(key: str, value: Any) -> bool:
        if key in ("broker", "parameters") and isinstance(value, dict):
            return bool(keys_that_need_a_shell(value, folder, data_dir))
        text = str(value)
        if (key in PATH_KEYS and not text.isdigit()) or (
            key in NAME_OR_PATH_KEYS and re.search("[/.]", text)
        ):
            is_inside = data_dir.resolve() in Path(os.path.realpath(folder / text)).parents
            is_device = key in ("port", "device") and _DEVICE.fullmatch(text)
            return text.startswith("~") or not (is_inside or is_device)
        if key == "type":
            return text.strip().lower() not in _HARMLESS_TYPES
        return key in ("options", "method") or (key == "url" and bool(_FILE_IN_URL.search(unquote(text))))

    return [
        key for key, value in plain_keys(table).items() if value is not None and needs_a_shell(key, value)
    ]


def _pieces(text: str) -> Iterator[str]:
    """Each section with the comment above it, and apart from those the lines that stand between them.

    Given the whole file, tomlkit would count a comment to the section before it, and regroup the sections.
    """
    piece = ""
    for line in StringIO(f"{text.rstrip()}\n" if text else ""):
        # A header with a dot goes on with the same section, and a [ within a value starts none.
        if re.match(r"\s*\[[^.\]]*\]", line) and _is_whole(piece):
            body, between, above = _split_off_comments(piece)
            yield from (body, between)
            piece = above
        piece += line
    yield from _split_off_comments(piece)


def _split_off_comments(piece: str) -> tuple[str, str, str]:
    """The keys, the comments and blank lines after them, and the comment that ends the piece."""
    lines = list(StringIO(piece))
    end = above = len(lines)
    while above and lines[above - 1].lstrip().startswith("#"):
        end = above = above - 1
    while end and lines[end - 1].lstrip()[:1] in ("", "#"):
        end -= 1
    if not _is_whole("".join(lines[:end])):  # those were the last lines of a long string
        return piece, "", ""
    return "".join(lines[:end]), "".join(lines[end:above]), "".join(lines[above:])


def _is_whole(text: str) -> bool:
    try:
        tomli.loads(text)
    except tomli.TOMLDecodeError:
        return False
    return True
