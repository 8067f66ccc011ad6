"""What every sink is: a `Job` that empties its own deliveries, and the settings that make it."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, SerializeAsAny, ValidationInfo

from leafwatch.base.job import Job
from leafwatch.base.plugins import Registry
from leafwatch.base.settings import Name, Settings, plain_keys
from leafwatch.records.alert import Alert
from leafwatch.records.fault import Report
from leafwatch.records.layout import NodeLayout
from leafwatch.records.notice import Notice
from leafwatch.records.record import Record
from leafwatch.records.status import Status
from leafwatch.store.store import Store
from leafwatch.text.wording import Wording

# A sink that has failed for this long raises an alert, which the other sinks deliver.
OUTAGE_PATIENCE = timedelta(minutes=30)


@dataclass(frozen=True)
class SinkContext:
    """All that a sink gets of the node."""

    layout: NodeLayout
    store: Store
    now: Callable[[], datetime]
    report: Report
    send_test_alert: Callable[[], None]
    awaits_network: Callable[[], bool]  # in a round on a timer: it may yet come up
    words: Wording
    is_current: Callable[[Notice], bool]  # whether a person should be sent this notice now
    may_disturb: Callable[[Notice | Alert | None], bool]  # False while the quiet hours hold it back


class Sink(Job):
    """It sends `store.unsent(self.outbox, ...)` and calls `store.mark_sent`. A new record wakes it."""

    keeps_real_time = True
    # A notice that no such sink has taken in time leaves their outboxes, and counts as untold.
    reaches_people = False

    def __init__(self, name: str, context: SinkContext) -> None:
        """`name` also names its deliveries and its fault, so it must outlast a restart and hold no secret."""
        self.name = self.outbox = name
        self.faults = (name,)
        self.context = context

    @abstractmethod
    def takes(self, record: Record) -> bool:
        """Asked once, when the record is stored."""

    def show(self, status: Status) -> None:
        """Called with each new status, under the store's lock: it must not wait for the network."""


class SinkSettings(Settings):
    """A [[sinks]] table. Its `type` names a subclass in `SINKS`."""

    type: str = Field(description='"push", which [[notify]] is short for, or a type from another package.')
    name: Name | None = Field(None, description="Names the sink in faults. By default, its type.")

    @property
    def default_name(self) -> str:
        return self.type.lower()

    def sink(self, name: str, context: SinkContext) -> Sink:
        raise NotImplementedError


SINKS = Registry[type[SinkSettings]](
    "leafwatch.sinks", {"push": "leafwatch.sinks.push.settings:NotifySettings"}
)


def _of_its_type(table: Any, info: ValidationInfo) -> Any:
    if isinstance(table, dict) and isinstance(name := plain_keys(table).get("type"), str):
        return SINKS.load(name).model_validate(table, context=info.context)
    if isinstance(table, dict):
        raise ValueError(f"this needs a `type`; choose from {', '.join(SINKS.names)}")
    return table


AnySink = Annotated[SerializeAsAny[SinkSettings], BeforeValidator(_of_its_type)]


def sink_names(sinks: Sequence[SinkSettings]) -> list[str]:
    """Each is TYPE/NAME, such as "push/ntfy". The second with one default name is "push/ntfy-2"."""
    counts = Counter[str]()
    names = []
    for each in sinks:
        name = f"{each.type.lower()}/{each.name or each.default_name}"
        counts[name] += 1
        names.append(name if each.name or counts[name] == 1 else f"{name}-{counts[name]}")
    return names
