"""Progress goes to standard error."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

import click

T = TypeVar("T")


def progress(items: Iterable[T], title: str) -> Iterator[T]:
    with click.progressbar(items, label=title, file=sys.stderr) as bar:
        yield from bar
