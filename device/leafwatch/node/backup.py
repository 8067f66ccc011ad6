"""A backup is a zip of the settings, the database, installed models, and all but the routine photos."""

import re
import shutil
import sqlite3
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import count
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic import ValidationError

from leafwatch.base.errors import InputError
from leafwatch.base.reason import Reason
from leafwatch.config.root import Config
from leafwatch.node.settings_file import SettingsFile, keys_that_need_a_shell
from leafwatch.store import database, schema
from leafwatch.store.folder import FILE_NAME, MARKER_NAME, RESERVE_NAME
from leafwatch.store.photos import KEEP_FREE_BYTES
from leafwatch.store.store import Store

SETTINGS_NAME = "leafwatch.toml"
MOST_FILES = 100_000
_FOLDERS = ("models", "corrected", "photos/evidence", "photos/symptoms")
_MEMBER = re.compile(rf"leafwatch\.(toml|db)|({'|'.join(_FOLDERS)})(/(?!\.\.?(/|$))[^/]{{1,250}}){{1,3}}")
_WITH_THE_DATABASE = (f"{FILE_NAME}-journal", MARKER_NAME, RESERVE_NAME)


@contextmanager
def backup_files(settings: SettingsFile, store: Store) -> Iterator[dict[str, Path]]:
    """By their names in the zip. The page's own password is left out, since a restore does not use it."""
    data_dir = store.file.path.parent
    for _ in settings.tables("web"):
        settings.put("web", 0, {"password": None})
    # A card that is full or read-only needs its backup most, so the copy goes elsewhere if it fits.
    is_roomy = shutil.disk_usage(tempfile.gettempdir()).free > 2 * store.file.path.stat().st_size
    with ExitStack() as stack:
        try:
            copy = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=None if is_roomy else data_dir)))
            store.copy_to(copy)
            (copy / SETTINGS_NAME).write_text(settings.text, "utf-8")
        except (OSError, sqlite3.Error):
            raise InputError(Reason("backup-no-room")) from None
        others = (path for folder in _FOLDERS for path in (data_dir / folder).rglob("*") if path.is_file())
        files = {path.relative_to(data_dir).as_posix(): path for path in others}
        yield {name: copy / name for name in (SETTINGS_NAME, FILE_NAME)} | {
            name: path for name, path in files.items() if _MEMBER.fullmatch(name)
        }


def unpack(upload: IO[bytes], folder: Path) -> None:
    """Raises InputError unless it is a whole backup that fits on the card."""
    try:
        with ZipFile(upload) as archive:
            members = [each for each in archive.infolist() if not each.filename.endswith("/")]
            names = {each.filename for each in members}
            if (
                len(members) > MOST_FILES
                or not {SETTINGS_NAME, FILE_NAME} <= names
                or not all(map(_MEMBER.fullmatch, names))
                or {each.compress_type for each in members} - {ZIP_STORED, ZIP_DEFLATED}
            ):
                raise InputError(Reason("backup-foreign"))
            # No member unpacks to more than it declares, and each takes at least one block of the card.
            if (
                sum(each.file_size + 4096 for each in members)
                > shutil.disk_usage(folder).free - KEEP_FREE_BYTES
            ):
                raise InputError(Reason("backup-too-large"))
            archive.extractall(folder, members)
        with closing(sqlite3.connect(folder / FILE_NAME)) as copy:
            if schema.version_of(copy) > schema.VERSION:
                raise InputError(Reason("backup-newer"))
            runs_code = copy.execute(
                "SELECT 1 FROM sqlite_master WHERE type IN ('trigger', 'view')"
            ).fetchall()
            if runs_code or schema.version_of(copy) < 1:
                raise InputError(Reason("backup-foreign"))
            database.check(copy)
            schema.upgrade(copy)
            copy.execute(
                "SELECT sink, payload, block, value, sample FROM deliveries, records, state, samples LIMIT 0"
            )
    except InputError:
        raise
    except (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, sqlite3.Error):
        raise InputError(Reason("backup-damaged")) from None


def restored_settings(folder: Path, current: SettingsFile, data_dir: Path) -> tuple[SettingsFile, list[str]]:
    """The backup's settings with this node's page and data folder, and the sections that were left out.

    An upload may do no more than a form, so what needs a shell stays as a comment, unless the node has it.
    """
    try:
        settings, left_out = SettingsFile.read(folder / SETTINGS_NAME), []
        settings.path, settings.original = current.path, current.original
        for section in Config.model_fields:
            for index, table in reversed(list(enumerate(settings.tables(section)))):
                keys = keys_that_need_a_shell(table, current.path.absolute().parent, data_dir)
                if keys and table not in current.tables(section):
                    left_out.append(section)
                    if keys == ["wetness_model"]:
                        settings.put(section, index, {"wetness_model": None})
                    else:
                        settings.remove(section, index, keep_as_comment=True)
        for _ in settings.tables("web"):
            settings.remove("web", 0)
        settings.put("web", 0, current.tables("web")[0])
        settings.put("node", 0, {"data_dir": current.tables("node")[0].get("data_dir")})
        settings.config()
    except (ValidationError, ValueError):
        raise InputError(Reason("backup-bad-settings")) from None
    (folder / SETTINGS_NAME).unlink()
    return settings, list(dict.fromkeys(left_out))


@contextmanager
def moved_in(folder: Path, data_dir: Path, old_settings: str) -> Iterator[None]:
    """What the files replace is kept in before-restore-N, and comes back if the body fails."""
    aside = next(path for n in count(1) if not (path := data_dir / f"before-restore-{n}").exists())
    names = [str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()]
    with ExitStack() as undo:
        aside.mkdir(0o700)
        (aside / SETTINGS_NAME).write_text(old_settings, "utf-8")
        for name in (*_WITH_THE_DATABASE, *names):
            for source, target in [(data_dir / name, aside / name), (folder / name, data_dir / name)]:
                if source.is_file():
                    target.parent.mkdir(parents=True, exist_ok=True)
                    undo.callback(source.rename(target).replace, source)
        yield
        undo.pop_all()
