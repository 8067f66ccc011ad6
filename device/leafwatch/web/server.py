"""Serves the page from threads of the node's own process."""

from collections.abc import Iterator
from contextlib import contextmanager

from leafwatch.node.node import Node


@contextmanager
def serving(node: Node) -> Iterator[str]:
    """Yields the page's URL."""
    yield ""
