"""A part of the node that does not work as it should."""

from datetime import timedelta
from typing import Protocol

from pydantic import AwareDatetime, BaseModel, ConfigDict

from leafwatch.base.reason import Reason

PART_TITLES = {
    "gap": "Weather record",
    "hours": "Weather record",
    "leaf-wetness": "Leaf wetness sensor",
    "push": "Push service",
    "risk": "Prediction",
    "sensors": "Sensor network",
    "weather": "Weather record",
}


class Fault(BaseModel):
    model_config = ConfigDict(frozen=True)

    since: AwareDatetime
    last_seen: AwareDatetime
    reason: Reason
    alerted: bool = False  # it has lasted long enough for an alert
    block: str | None = None


class Report(Protocol):
    def __call__(self, part: str, problem: Reason | None, patience: timedelta | None = ...) -> None:
        """Says what is wrong with `part` now, or with None that it works.

        A problem shows in the status at once, and raises an alert when it has lasted for `patience`.
        """


def fault_key(part: str, block: str | None) -> str:
    """A fault's name in the node's list. `part` is the subject of its alerts."""
    return f"{part}/{block}" if block else part


def part_name(key: str, block: str | None = None) -> Reason:
    """What a grower calls the part of "camera/row-3/photos", say. `key` may be an alert's subject."""
    kind, *names = (key.removesuffix(f"/{block}") if block else key).removesuffix("/software").split("/")
    title = PART_TITLES.get(kind, kind.replace("-", " "))
    has_own_name = names and names[0].casefold() != kind
    part = Reason("named-part", kind=title, name=names[0]) if has_own_name else Reason("part", kind=title)
    return Reason("part-in-block", part=part, block=block) if block else part
