"""What a part of the node remembers across restarts, under keys that know their type."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, Protocol, TypeVar

from pydantic import TypeAdapter

Value = TypeVar("Value")


@dataclass(frozen=True)
class StateKey(Generic[Value]):
    """A `name` with {} in it stands for many keys, such as one for each sensor; `of` picks one."""

    name: str
    kind: TypeAdapter[Value]
    default: Callable[[], Value]

    def of(self, part: str) -> "StateKey[Value]":
        return replace(self, name=self.name.format(part))


class State(Protocol):
    def get(self, key: StateKey[Value]) -> Value: ...

    def put(self, key: StateKey[Value], value: Value) -> None: ...
