"""A sensor or camera that a scan has found, and the table that configures it."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from leafwatch.base.reason import Reason

USUAL_LISTEN = "0.0.0.0:8199"  # for an Ecowitt gateway's uploads


@dataclass(frozen=True)
class FoundDevice:
    table: dict[str, Any]
    values: dict[str, float] = field(default_factory=dict)
    notes: tuple[Reason, ...] = ()
    # Other profiles that fit as well, and what each would read.
    rivals: dict[str, dict[str, float]] = field(default_factory=dict)

    @property
    def comments(self) -> list[Reason]:
        reading = [Reason("found-reading", values=list(self.values.items()))] if self.values else []
        rivals = (
            Reason("found-rival", profile=name, values=list(v.items())) for name, v in self.rivals.items()
        )
        return [*reading, *self.notes, *rivals]


def plain_name(text: str) -> str:
    """The text, changed so that it passes as a `Name`."""
    return re.sub(r"[^\w.-]+", "-", text).strip("-._")[:56] or "sensor"


def with_distinct_names(found: Iterable[FoundDevice]) -> Iterator[FoundDevice]:
    taken = set()
    for each in found:
        names = (each.table["name"] + (f"-{number}" if number > 1 else "") for number in count(1))
        name = next(name for name in names if name.casefold() not in taken)
        taken.add(name.casefold())
        yield replace(each, table=each.table | {"name": name})


def toml_table(header: str, keys: Mapping[str, Any], comments: Iterable[str] = ()) -> str:
    """Keys whose value is None are left out."""
    lines = [f"# {' '.join(comment.split())}" for comment in comments]
    pairs = (f"{key} = {_toml(value)}" for key, value in keys.items() if value is not None)
    return "\n".join([*lines, header, *pairs]) + "\n"


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{key} = {_toml(each)}" for key, each in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
