"""The nodes as lines of text, first those that must spray, and then those that need a look."""

import unicodedata
from collections.abc import Mapping
from datetime import datetime, timedelta
from itertools import accumulate

import click

from leafwatch.base.times import EPOCH
from leafwatch.fleet.nodes import NodeState, has_expired

_HEADINGS = ("NODE", "STATUS", "VERSION", "REPORTED", "SPRAY", "RISK", "FAULTS", "LAST ALERT")
_WIDEST = (64, 7, 12, 12, 32, 48, 24, 200)
# An unknown risk is worse news than a low one.
_WORST_FIRST = ("high", "moderate", "unknown", "low", "none")
_COLOURS = {"high": "red", "moderate": "yellow"}


def printable(text: str) -> str:
    """Control characters from a message would be commands to the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)


def overview(states: Mapping[str, NodeState]) -> str:
    online = sum(state.online is True for state in states.values())
    high = sum(_worst_level(state) == "high" for state in states.values())
    faulty = sum(bool(_faults(state)) for state in states.values())
    spraying = sum(bool(_sprays(state)) for state in states.values())
    counts = f"To spray: {spraying}. At high risk: {high}. With faults: {faulty}."
    return f"Nodes: {len(states)}. Online: {online}. {counts}"


def table(states: Mapping[str, NodeState], now: datetime, columns: int, most: int) -> list[str]:
    """At most `most` nodes, in lines that fit a terminal of `columns`."""
    names = sorted(states, key=lambda name: (_urgency(states[name]), name))[:most]
    rows = [_HEADINGS, *(_cells(name, states[name], now) for name in names)]
    cut = [
        [_cut(printable(cell[:200]), widest) for cell, widest in zip(row, _WIDEST, strict=True)]
        for row in rows
    ]
    widths = [max(map(_width, column)) for column in zip(*cut, strict=True)]
    colours = [None, *(_COLOURS.get(_worst_level(states[name])) for name in names)]
    lines = []
    for row, colour in zip(cut, colours, strict=True):
        padded = (cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
        lines.append(click.style(_cut("  ".join(padded).rstrip(), columns), fg=colour))
    return lines + ([f"… and {len(states) - most} more"] if len(states) > most else [])


def _cells(name: str, state: NodeState, now: datetime) -> tuple[str, ...]:
    summary, alert = state.summary, state.last_alert
    level = _worst_level(state)
    worst = sorted(disease for disease, risk in state.risks.items() if risk.level == level)
    last = "-"
    if alert:
        expired = ", expired" if has_expired(alert, now) else ""
        place = f", {alert.block}" if alert.block else ""
        last = f"{_age(alert.time, alert.time_trusted, now)}{expired}{place}: {alert.message}"
    return (
        name,
        {True: "online", False: "offline", None: "unknown"}[state.online],
        (summary and summary.version) or "-",
        _age(summary.time, summary.time_trusted, now) if summary else "-",
        _next_spray(state, now),
        "-" if not worst else level if level == "none" else f"{level}: {', '.join(worst)}",
        ", ".join(_faults(state)) or "-",
        last,
    )


def _faults(state: NodeState) -> list[str]:
    return list(state.summary.faults) if state.summary else []


def _worst_level(state: NodeState) -> str:
    return min((risk.level for risk in state.risks.values()), key=_WORST_FIRST.index, default="none")


def _sprays(state: NodeState) -> list[tuple[datetime, str]]:
    """Deadlines with their blocks, the earliest first. A spray without one is overdue."""
    due = ((key, each) for key, each in state.orders.items() if each.action in ("cure", "protect"))
    return sorted((each.deadline or EPOCH, key.rpartition("/")[0]) for key, each in due)


def _next_spray(state: NodeState, now: datetime) -> str:
    if not (sprays := _sprays(state)):
        return "-"
    deadline, block = sprays[0]
    hours = (deadline - now) // timedelta(hours=1)
    return ("now" if hours < 1 else f"in {hours} h") + f": {block}" * bool(block)


def _urgency(state: NodeState) -> tuple[bool, datetime, bool, bool, int]:
    """A high risk on which the node has advised, as after a spray, is no reason to look."""
    level, sprays = _worst_level(state), _sprays(state)
    is_unadvised = any(risk.level == "high" and key not in state.orders for key, risk in state.risks.items())
    is_sound = bool(state.online) and not _faults(state)
    return (
        not sprays,
        sprays[0][0] if sprays else EPOCH,
        not is_unadvised,
        is_sound,
        _WORST_FIRST.index(level),
    )


def _age(time: datetime, is_trusted: bool, now: datetime) -> str:
    minutes = max(0, int((now - time).total_seconds() // 60))
    if not is_trusted:
        return "clock unset"
    if minutes < 120:
        return f"{minutes} min ago"
    return f"{minutes // 60} h ago" if minutes < 48 * 60 else f"{minutes // 1440} d ago"


def _width(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)


def _cut(text: str, columns: int) -> str:
    if _width(text) <= columns:
        return text
    return text[: sum(end < columns for end in accumulate(map(_width, text)))] + "…"
