"""The steps that make the node a service. systemd's own tools create the user and the folders."""

import shlex
import stat
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from leafwatch.base.console import SERVICE_CONFIG
from leafwatch.base.errors import InputError
from leafwatch.base.files import write_durably

_IN_WHEEL = Path(__file__).parents[2] / "systemd"
SHIPPED = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[4] / "systemd"
_USUAL_PROGRAM = "/opt/leafwatch/bin/leafwatch"
_PLACES = {
    "leafwatch.sysusers": "etc/sysusers.d/leafwatch.conf",
    "leafwatch.tmpfiles": "etc/tmpfiles.d/leafwatch.conf",
    "70-leafwatch.rules": "etc/udev/rules.d/70-leafwatch.rules",
    **{
        name: f"etc/systemd/system/{name}"
        for name in ("leafwatch.service", "leafwatch-once.service", "leafwatch-once.timer")
    },
}


@dataclass(frozen=True)
class Write:
    path: Path
    text: str

    def describe(self) -> str:
        return f"write {self.path}" + (f", keeping the old one as {self._copy.name}" if self._differs else "")

    def run(self) -> None:
        if self._differs:
            write_durably(self._copy, self.path.read_bytes())
        write_durably(self.path, self.text.encode())
        self.path.chmod(0o644)

    @property
    def _differs(self) -> bool:
        return self.path.exists() and self.path.read_bytes() != self.text.encode()

    @property
    def _copy(self) -> Path:
        """The user may have edited the file. systemd and udev pass over this ending."""
        return self.path.with_name(f"{self.path.name}.bak")


@dataclass(frozen=True)
class Link:
    path: Path
    target: Path

    def describe(self) -> str:
        return f"link  {self.path} to {self.target}"

    def run(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.unlink(missing_ok=True)
        self.path.symlink_to(self.target)


@dataclass(frozen=True)
class Run:
    command: list[str]

    def describe(self) -> str:
        return f"run   {shlex.join(self.command)}"

    def run(self) -> None:
        try:
            subprocess.run(self.command, check=True, capture_output=True, text=True, timeout=700)
        except FileNotFoundError:
            raise InputError(
                f"{self.command[0]} is missing; the service needs a system with systemd"
            ) from None
        except subprocess.SubprocessError as error:
            raise InputError(f"{shlex.join(self.command)} failed: {getattr(error, 'stderr', '')}") from None


def is_configured(root: Path) -> bool:
    return (root / SERVICE_CONFIG.relative_to("/")).exists()


def steps(root: Path, on_timer: bool) -> list[Write | Link | Run]:
    is_running_system = root == Path("/")
    within = [] if is_running_system else [f"--root={root}"]
    # The Debian package brings the files, and copies in /etc would hide those of its next version.
    is_packaged = (root / "usr/lib/systemd/system/leafwatch.service").exists()
    planned = [] if is_packaged else _files(root, within)
    wanted, other = ("leafwatch-once.timer", "leafwatch.service")[:: 1 if on_timer else -1]
    commands = []
    if is_running_system:
        commands += [
            ["udevadm", "control", "--reload"],
            ["udevadm", "trigger"],
            ["systemctl", "daemon-reload"],
        ]
    # Without settings, the daemon waits for a phone to set it up.
    if is_configured(root) or not on_timer:
        commands += [["systemctl", *within, "disable", other], ["systemctl", *within, "enable", wanted]]
        if is_running_system:
            commands += [["systemctl", "stop", other], ["systemctl", "restart", wanted]]
    return planned + [Run(each) for each in commands]


def _files(root: Path, within: list[str]) -> list[Write | Link | Run]:
    program = Path(sys.executable).with_name("leafwatch")
    if not within:
        _require_within_reach(program)
    command = f'"{program}"' if " " in str(program) else str(program)
    planned: list[Write | Link | Run] = [
        Write(root / place, (SHIPPED / name).read_text().replace(_USUAL_PROGRAM, command))
        for name, place in _PLACES.items()
    ]
    link = root / "usr/local/bin/leafwatch"
    if link != program and (link.is_symlink() or not link.exists()):
        planned.append(Link(link, program))
    return [
        *planned,
        Run(["systemd-sysusers", *within, "leafwatch.conf"]),
        Run(["systemd-tmpfiles", *within, "--create", str(root / _PLACES["leafwatch.tmpfiles"])]),
    ]


def _require_within_reach(program: Path) -> None:
    """A home folder is often closed to other users."""
    cure = "install Leafwatch with `sudo python3 -m venv /opt/leafwatch` and that folder's pip"
    if not program.exists():
        raise InputError(f"{program} does not exist; {cure}")
    if closed := next((each for each in program.parents if not each.stat().st_mode & stat.S_IXOTH), None):
        raise InputError(f"the service's user could not enter {closed}; {cure}")
