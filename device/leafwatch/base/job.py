"""One part of the node, which a thread of its own steps again and again."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from leafwatch.base.clock import Timer
from leafwatch.base.credentials import without_credentials
from leafwatch.base.errors import LeafwatchError
from leafwatch.base.reason import Reason

Health = Literal["ok", "warning", "fault"]


@dataclass
class Check:
    """A line of `leafwatch doctor`."""

    part: str
    status: Health
    message: Reason | str  # `doctor` words a reason in the node's units

    def __post_init__(self) -> None:
        if isinstance(self.message, str):
            self.message = without_credentials(self.message)


class Job(ABC):
    name: str
    longest_step_s = 600.0  # a step that takes longer stops the watchdog from being fed
    faults: Collection[str] = ()  # all that it may report; a stored fault that no job owns ends
    keeps_real_time = False  # it deals with the network, whatever pace the node's clock has
    timer: Timer | None = None

    @abstractmethod
    def step(self) -> float:
        """Does what is due, and returns the seconds until more is."""

    def run_once(self, is_stopping: Callable[[], bool]) -> None:
        """Its share of a round, on a node that a timer wakes."""
        self.step()

    def check(self) -> Iterator[Check]:
        """Tries the part once, in place of any step."""
        return iter(())

    def wake(self) -> None:
        """Has the next step come at once. Any thread may call."""
        if self.timer:
            self.timer.wake()

    def close(self) -> None:  # noqa: B027
        pass


def attempt(part: str, check: Callable[[], tuple[Health, Reason | str]]) -> Check:
    try:
        return Check(part, *check())
    except (LeafwatchError, OSError) as error:
        return Check(part, "fault", str(error))
