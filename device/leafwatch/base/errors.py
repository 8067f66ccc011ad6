"""Errors whose message is meant for a user: it names the file or part, the place and the cure."""

import shlex
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from leafwatch.base.reason import Reason


class LeafwatchError(Exception):
    """Ends a command with its message and no traceback. One that may reach a grower is made from a Reason."""

    @property
    def reason(self) -> Reason:
        if isinstance(self.args[0], Reason):
            return self.args[0]
        clause = str(self).rstrip(".")
        return Reason("quoted", text=f"{clause[:1].upper()}{clause[1:]}{'.' * (clause[-1:] != '?')}")


class InputError(LeafwatchError, ValueError):
    """A file or an option that the user gave is wrong."""


class MissingOptionsError(InputError):
    """The command can go on once `options` are added to it."""

    def __init__(self, problems: str, options: Sequence[str]) -> None:
        super().__init__(f"{problems}\nAdd to the command:\n  {shlex.join(options)}")
        self.problems, self.options = problems, options


class ModelError(LeafwatchError, ValueError):
    """A model file cannot be used."""


class DeviceError(LeafwatchError, OSError):
    """A sensor, camera or broker did not answer as it should. Trying again may work."""


def translatable(english: str) -> str:
    """Marks a fixed text for the catalogues. The page translates it when it shows it."""
    return english


def suggest(wrong: str, known: Iterable[str]) -> str:
    """The cure for a misspelt name: the nearest known one, or else all of them."""
    names = sorted(known)
    nearest = get_close_matches(wrong.lower(), names, n=1)
    return f'did you mean "{nearest[0]}"?' if nearest else f"choose from {', '.join(names)}"
