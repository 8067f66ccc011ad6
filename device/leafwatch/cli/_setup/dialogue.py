"""Takes each answer from its flag, or else asks for it where there is a terminal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import click
from pydantic import TypeAdapter, ValidationError

from leafwatch.base.errors import DeviceError, InputError, suggest
from leafwatch.base.settings import Name, problem_of

T = TypeVar("T")


@dataclass(frozen=True)
class Flags:
    node_id: str | None
    timezone: str | None
    latitude: float | None
    longitude: float | None
    units: str | None
    blocks: Sequence[str]
    settings: Sequence[str]
    crops: Sequence[str]
    stages: Sequence[str]
    products: Sequence[str]
    ports: Sequence[Path]
    addresses: str | None
    profiles: Sequence[str]
    broker: str | None
    topic: str | None
    listen: str | None
    wait_s: float
    cameras: Sequence[str]
    uses: Sequence[str]
    notify_urls: Sequence[str]
    forecast: str | None
    page: bool | None


@dataclass(frozen=True)
class Dialogue:
    is_interactive: bool
    failures: list[str] = field(default_factory=list)

    def fail(self, problem: str) -> None:
        """It is told at the end, since a device that is away is no reason to lose the other answers."""
        self.failures.append(problem)

    def ask(
        self, flag: str, given: str | None, question: str, read: Callable[[str], T], default: str = ""
    ) -> T:
        """`read` raises ValueError or DeviceError for an answer that will not do, and it is asked again."""
        while True:
            is_asked = given is None and self.is_interactive
            answer = click.prompt(question, default, show_default=bool(default)) if is_asked else given
            try:
                return read((default if answer is None else answer).strip())
            except (ValueError, DeviceError) as error:
                problem = problem_in(error)
                if not is_asked:
                    raise InputError(f"{flag}: {problem}") from None
                click.echo(f"  {problem[0].upper()}{problem[1:]}")

    def confirm(self, question: str, default: bool, unasked: bool = False) -> bool:
        return click.confirm(question, default) if self.is_interactive else unasked


def problem_in(error: Exception) -> str:
    return problem_of(error.errors()[0]) if isinstance(error, ValidationError) else str(error)


def read_name(text: str) -> str:
    adapter: TypeAdapter[str] = TypeAdapter(Name)
    return adapter.validate_python(text)


def read_choice(text: str, choices: Sequence[str]) -> str:
    chosen = next((each for each in choices if each.casefold() == text.strip().casefold()), None)
    if chosen is None:
        raise ValueError(
            f'"{text}" is not known; {suggest(text, choices)}' if text else suggest(text, choices)
        )
    return chosen


def read_list(text: str, read: Callable[[str], Any]) -> list[Any]:
    return list(dict.fromkeys(read(each.strip()) for each in text.split(",") if each.strip()))
