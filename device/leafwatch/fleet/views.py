"""How `leafwatch watch` shows what it hears: to a script, in a log, or on a screen."""

import shutil
import sys
import time
from collections import deque
from collections.abc import Mapping
from datetime import datetime, timezone

import click

from leafwatch.base.console import print_json
from leafwatch.fleet.nodes import Change, NodeState
from leafwatch.fleet.table import overview, printable, table

REDRAW_S = 1
_OWN_SCREEN, _USUAL_SCREEN, _BLANK = "\x1b[?1049h", "\x1b[?1049l", "\x1b[H\x1b[J"

States = Mapping[str, NodeState]


class View:
    def show(self, change: Change) -> None:
        raise NotImplementedError

    def note(self, text: str) -> None:
        click.echo(printable(text), err=True)

    def refresh(self, states: States) -> None:
        sys.stdout.flush()

    def close(self, states: States) -> None:
        pass


class JsonLines(View):
    def show(self, change: Change) -> None:
        print_json(change)


class Log(View):
    """Each alert and notice as it comes, and the table at the end."""

    def show(self, change: Change) -> None:
        if change["type"] in ("alert", "notice"):
            click.echo(_line(change))

    def close(self, states: States) -> None:
        columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
        click.echo("\n".join([overview(states), *table(states, _now(), columns, len(states))]))


class Screen(Log):
    """The live table. A later alert may replace one in it, so all are listed when the watch ends."""

    def __init__(self) -> None:
        self._alerts: deque[str] = deque(maxlen=10_000)
        self._note = ""
        self._redraw_at = 0.0

    def show(self, change: Change) -> None:
        if change["type"] in ("alert", "notice"):
            self._alerts.append(_line(change))

    def note(self, text: str) -> None:
        self._note = printable(text)

    def refresh(self, states: States) -> None:
        if time.monotonic() < self._redraw_at:
            return
        columns, rows = shutil.get_terminal_size()
        lines = [overview(states)[:columns], self._note[:columns]]
        lines += table(states, _now(), columns, max(1, rows - 4))
        click.echo(("" if self._redraw_at else _OWN_SCREEN) + _BLANK + "\n".join(lines), nl=False)
        self._redraw_at = time.monotonic() + REDRAW_S

    def close(self, states: States) -> None:
        if self._redraw_at:
            click.echo(_USUAL_SCREEN, nl=False)
        for line in self._alerts:
            click.echo(line)
        super().close(states)


def _now() -> datetime:
    return datetime.now(timezone.utc)


def _line(change: Change) -> str:
    place = "/".join(filter(None, [change["node"], change.get("block")]))
    what = "notice" if change["type"] == "notice" else "{kind} {subject} ({level})".format_map(change)
    message = change["message"].replace("\n\n", " ")
    return printable(f"{change['time']}  {place}  {what}: {message}"[:2000])
