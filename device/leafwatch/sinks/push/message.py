"""What is pushed, and why it may fail. The process that runs Apprise imports this, so it stays light."""

from typing import Literal, NamedTuple

from leafwatch.base.errors import LeafwatchError

Failure = Literal["invalid", "unreachable", "refused"]


class Push(NamedTuple):
    title: str
    body: str
    kind: Literal["info", "success", "warning"] = "info"  # some services show it as a colour or an icon
    jpeg: bytes | None = None
    reached: frozenset[str] = frozenset()  # of a URL's several recipients, those that have it already


class PushError(LeafwatchError):
    """Its text is ours alone, and goes on from the service's name: Apprise's own may quote the URL."""

    reached: frozenset[str] = frozenset()  # for the next try's `Push.reached`

    def __init__(self, failure: Failure, problem: str) -> None:
        super().__init__(failure, problem)
        self.failure, self.problem = failure, problem

    def __str__(self) -> str:
        return f"The push service {self.problem}."
