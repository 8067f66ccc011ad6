"""Finds a model, source or sink by its type's name, among the built-in ones and those of other packages."""

import sys
from collections.abc import Mapping
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Generic, TypeVar

from leafwatch.base.errors import InputError, suggest

Plugin = TypeVar("Plugin")

# The `SENTENCES` of each entry point's module that has been loaded, for the `text` package.
PLUGIN_SENTENCES: dict[str, Any] = {}


class Registry(Generic[Plugin]):
    """`built_in` maps names to "module:attribute", as the entry points of `group` do.

    A module is imported only when its type is used. Another package cannot replace a built-in type.
    """

    def __init__(self, group: str, built_in: Mapping[str, str]) -> None:
        self._group = group
        self._built_in = {name: EntryPoint(name, target, group) for name, target in built_in.items()}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._built_in or name.lower() in self._installed

    @property
    def names(self) -> list[str]:
        return sorted({*self._built_in, *self._installed})

    def load(self, name: str) -> Plugin:
        """Raises InputError, which a validator of settings may let through, since it is a ValueError."""
        plugin: Plugin
        if name.lower() in self._built_in:
            plugin = self._built_in[name.lower()].load()
            return plugin
        if name not in self:
            raise InputError(f'no type is called "{name}"; {self._cure(name)}')
        entry = self._installed[name.lower()]
        try:
            plugin = entry.load()
        except Exception as error:  # importing another's package can raise anything
            raise InputError(f'"{name}" cannot be loaded from {entry.module}: {error!r}') from None
        PLUGIN_SENTENCES.update(getattr(sys.modules[entry.module], "SENTENCES", {}))
        return plugin

    def _cure(self, name: str) -> str:
        return suggest(name, self.names) if self.names else "install the package that brings it"

    @cached_property
    def _installed(self) -> dict[str, EntryPoint]:
        """Searching every installed package takes a while, so built-in types do without it."""
        return {entry.name.lower(): entry for entry in entry_points(group=self._group)}
