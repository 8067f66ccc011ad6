"""The long-running process: one node after another, each built from the settings file as it then stands."""

import gc
import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from leafwatch.base.clock import Clock
from leafwatch.base.errors import InputError, LeafwatchError
from leafwatch.base.reason import Reason
from leafwatch.config.root import Config, load_config
from leafwatch.config.web import WebSettings
from leafwatch.node.backup import moved_in
from leafwatch.node.inference import Inference
from leafwatch.node.logbook import take_up_settings
from leafwatch.node.node import Node, refuse_if_useless
from leafwatch.node.settings_file import Renamed, SettingsFile
from leafwatch.store.blocks import answer

LOOK_AT_FILE_S = 0.25
# A job that is waiting for a device or the network ends by itself afterwards.
HAND_OVER_WITHIN_S = 0.5

log = logging.getLogger(__name__)


class Page(Protocol):
    def listen(self, settings: WebSettings | None) -> None:
        """Opens the port, or with None closes it. Raises InputError."""

    def show(self, node: Node) -> None: ...


class Daemon:
    """A context manager, within which the node runs. `make_page` is called once a [web] section needs it."""

    def __init__(self, path: Path, make_page: Callable[[], Page], clock: Clock | None = None) -> None:
        self.path = path
        self._make_page = make_page
        self._page: Page | None = None
        self._reloading = threading.Lock()
        self._is_closed = False
        self._file_version = _version_of(path)
        self.node = Node(load_config(path), clock)

    def __enter__(self) -> "Daemon":
        try:
            self._listen(self.node.config)
            self._start(self.node)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        with self._reloading, self.node:
            self._is_closed = True
            if self._page:
                self._page.listen(None)

    def run(self, stop: threading.Event, asked_to_reload: threading.Event) -> None:
        """Follows the settings file until `stop`, and feeds the watchdog while every job makes progress."""
        arguments = stop, asked_to_reload
        threading.Thread(target=self._follow_file, args=arguments, name="settings", daemon=True).start()
        notify_systemd("READY=1")
        # A third of the unit's WatchdogSec, so that one late round does no harm.
        interval_s = int(os.environ.get("WATCHDOG_USEC", 90_000_000)) / 3e6
        fed_at = time.monotonic()
        # Only this thread runs signal handlers, and a signal that another thread gets does not wake it.
        while not stop.wait(min(interval_s, LOOK_AT_FILE_S)):
            if time.monotonic() < fed_at + interval_s:
                continue
            fed_at = time.monotonic()
            if stalled := self.node.stalled_jobs():
                log.error("No progress in %s", ", ".join(stalled))
            else:
                notify_systemd("WATCHDOG=1")
        notify_systemd("STOPPING=1")

    def reload(self) -> None:
        """Takes up the settings file. A bad one changes nothing, is a fault, and raises LeafwatchError."""
        with self._reloading:
            if self._is_closed:
                return
            self._file_version, started = _version_of(self.path), time.monotonic()
            try:
                with _with_public_errors():
                    self._change_to(load_config(self.path))
            except LeafwatchError as error:
                self.node.faults.report("settings", Reason("settings-refused", cause=error.reason))
                raise
            log.info("The new settings took effect in %.1f s", time.monotonic() - started)

    def change(self, settings: SettingsFile) -> None:
        """Takes up the settings, and only then saves them. Bad ones change nothing, and raise.

        The errors are ValidationError and LeafwatchError.
        """
        with self._saving(settings) as config:
            self._change_to(config, settings.renamed)

    def restore(self, settings: SettingsFile, unpacked: Path) -> None:
        """As `change`, but the new node goes on from the files of a backup."""
        with self._saving(settings) as config:
            old = self.node
            old.__exit__()
            try:
                with moved_in(unpacked, config.node.data_dir, settings.original):
                    self.node = Node(config, old.clock)
            except Exception as error:
                log.exception("The backup was not restored")
                self.node = Node(old.config, old.clock)
                raise InputError(Reason("backup-damaged")) from error
            finally:
                self._start(self.node)

    @contextmanager
    def _saving(self, settings: SettingsFile) -> Iterator[Config]:
        config = settings.config()
        with self._reloading:
            if self._is_closed:
                raise InputError(Reason("settings-stale"))
            with settings.saving(), _with_public_errors():
                yield config
                self._file_version = None  # if the saving fails now, the file is taken up again
            self._file_version = _version_of(self.path)

    def _change_to(self, config: Config, renamed: Sequence[Renamed] = ()) -> None:
        gc.collect()  # a replaced node is a cycle of many megabytes, which Python would be slow to free
        old = self.node
        if config.node.data_dir != old.config.node.data_dir:
            raise InputError(Reason("settings-need-restart"))
        with (inference := Inference(config)).child:
            refuse_if_useless(config, inference)
        try:
            self._listen(config)
        except InputError:
            self._listen(old.config)
            self._show()
            raise
        old.stop(HAND_OVER_WITHIN_S)
        try:
            for is_product, name, was in renamed:
                take_up_settings(config, old.store)
                answer(old.store, "product" if is_product else "block", name, was)
            new = Node(config, previous=old)
        except Exception:
            self._listen(old.config)
            self._start(Node(old.config, previous=old))
            raise
        self._start(new)

    def _listen(self, config: Config) -> None:
        if config.web and not self._page:
            self._page = self._make_page()
        if self._page:
            self._page.listen(config.web)

    def _start(self, node: Node) -> None:
        self.node, node.daemon, node.reload_settings = node, self, self.reload
        try:
            self._show()  # first, since it is slow beside jobs that work out a season
        finally:
            node.start()

    def _show(self) -> None:
        if self._page and self.node.config.web:
            self._page.show(self.node)

    def _follow_file(self, stop: threading.Event, asked: threading.Event) -> None:
        """A changed file is taken up once it stands still, since an editor may be halfway through it."""
        seen = self._file_version
        while not stop.is_set():
            is_asked = asked.wait(LOOK_AT_FILE_S)
            earlier, seen = seen, _version_of(self.path)
            if is_asked or earlier == seen != self._file_version:
                asked.clear()
                with suppress(LeafwatchError):  # it is a fault by now
                    self.reload()


@contextmanager
def _with_public_errors() -> Iterator[None]:
    """The text of an error that is not ours could hold a password."""
    try:
        yield
    except LeafwatchError:
        raise
    except Exception as error:
        log.exception("The new settings failed")
        raise LeafwatchError(Reason("settings-failed", error=type(error).__name__)) from None


def _version_of(path: Path) -> object:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_ctime_ns
    return None


def notify_systemd(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd, suppress(OSError):
            systemd.sendto(state.encode(), "\0" + address[1:] if address.startswith("@") else address)
