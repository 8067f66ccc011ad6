"""Quick copies of models that are stepped through time, so that an outlook can run ahead on one."""

import copy
from collections import deque
from typing import TypeVar

CopyableT = TypeVar("CopyableT", bound="Copyable")


class Copyable:
    """A copy has its own containers and Copyable parts. It shares the rest, which must never change."""

    def copy(self: CopyableT) -> CopyableT:
        twin = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, (Copyable, list, set, dict, deque)):
                setattr(twin, name, value.copy())
        return twin
