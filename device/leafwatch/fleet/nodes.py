"""What the messages on a broker say about each node. Anyone may have sent them, so each is checked."""

import json
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Any

from pydantic import AwareDatetime, BaseModel

from leafwatch.mqtt.topics import node_topic
from leafwatch.records.alert import Alert
from leafwatch.records.messages import RecentAlerts, RiskMessage, Summary
from leafwatch.records.notice import Notice
from leafwatch.records.plan import Action

LARGEST_MESSAGE = 1_000_000

# Only alerts and notices are worth a place in the broker's queue for an absent watcher; the rest is retained.
SUBSCRIPTIONS = [(node_topic("+", "alert"), 1), (node_topic("+", "notice"), 1)] + [
    (node_topic("+", subtopic), 0) for subtopic in ("status", "risk/#", "advice/#", "summary", "recent")
]

Change = dict[str, Any]


class Order(BaseModel):
    """What a watcher needs of a disease's advice, which agrees with its block's plan."""

    action: Action
    deadline: AwareDatetime | None = None


@dataclass
class NodeState:
    online: bool | None = None
    risks: dict[str, RiskMessage] = field(default_factory=dict)  # by disease, or by block/disease
    orders: dict[str, Order] = field(default_factory=dict)  # likewise
    summary: Summary | None = None
    last_alert: Alert | None = None


class Nodes:
    def __init__(self, is_new: Callable[[Alert | Notice], bool]) -> None:
        self.states: defaultdict[str, NodeState] = defaultdict(NodeState)
        self._is_new = is_new
        self._listed: deque[tuple[float, Alert | Notice]] = deque()

    def hear(self, topic: str, payload: bytes) -> Change | None:
        """What is new in a message, as JSON fields. ValueError if no node would send it."""
        if len(payload) > LARGEST_MESSAGE:
            raise ValueError("too large")
        match topic.split("/")[1:]:
            case [node, *subtopic] if not payload:
                return self._cleared(node, subtopic)
            case [node, "status"] if payload in (b"online", b"offline"):
                return self._status(node, payload == b"online")
            case [node, "risk", *names] if len(names) in (1, 2):
                return self._risk(node, names, RiskMessage.model_validate_json(payload))
            case [node, "advice", *names] if len(names) in (1, 2):
                self.states[node].orders["/".join(names)] = Order.model_validate_json(payload)
                return None
            case [node, "summary"]:
                return self._summary(node, Summary.model_validate_json(payload))
            case [node, "recent"]:
                self._recent(node, RecentAlerts.model_validate_json(payload))
                return None
            case [node, "alert"]:
                return self._once(node, Alert.model_validate_json(payload))
            case [node, "notice"]:
                return self._once(node, Notice.model_validate_json(payload))
        raise ValueError("not a node's message")

    def missed(self, patience_s: float) -> Iterator[Change]:
        """What a node has listed as recent, is still current, and has not come whole within `patience_s`."""
        while self._listed and time.monotonic() - self._listed[0][0] >= patience_s:
            _, message = self._listed.popleft()
            if self._is_new(message):
                yield {**_as_change(message), "recovered": True}

    def lose_sight(self) -> None:
        for state in self.states.values():
            state.online = None

    def _status(self, node: str, online: bool) -> Change | None:
        was_online, self.states[node].online = self.states[node].online, online
        return None if online == was_online else {"type": "status", "node": node, "online": online}

    def _risk(self, node: str, names: list[str], risk: RiskMessage) -> Change | None:
        risks, key = self.states[node].risks, "/".join(names)
        before, risks[key] = risks.get(key), risk
        return None if risk == before else {"type": "risk", "node": node, **_fields(risk), **_named(names)}

    def _summary(self, node: str, summary: Summary) -> Change | None:
        before, self.states[node].summary = self.states[node].summary, summary
        return None if summary == before else {"type": "summary", "node": node, **_fields(summary)}

    def _once(self, node: str, message: Alert | Notice) -> Change | None:
        if message.node != node:
            raise ValueError("sent in another node's name")
        change = _as_change(message)
        if not self._is_new(message):
            return None
        if isinstance(message, Alert):
            self._keep_as_last(node, message)
        return change

    def _recent(self, node: str, recent: RecentAlerts) -> None:
        now = datetime.now(timezone.utc)
        listed: list[Alert | Notice] = [*recent.alerts, *recent.notices]
        for message in listed:
            if message.node == node and not has_expired(message, now):
                self._listed.append((time.monotonic(), message))
        if recent.alerts:
            self._keep_as_last(node, recent.alerts[-1])

    def _keep_as_last(self, node: str, alert: Alert) -> None:
        self.states[node].last_alert = alert.model_copy(update={"evidence": {}})  # it may hold a photo

    def _cleared(self, node: str, subtopic: list[str]) -> Change | None:
        match subtopic:
            case ["status"] if self.states.pop(node, None):
                return {"type": "removed", "node": node, "block": None, "subject": None}
            case ["risk", *names] if node in self.states and "/".join(names) in self.states[node].risks:
                del self.states[node].risks["/".join(names)]
                return {"type": "removed", "node": node, **_named(names)}
            case ["advice", *names] if node in self.states:
                self.states[node].orders.pop("/".join(names), None)
        return None


def has_expired(message: Alert | Notice, now: datetime) -> bool:
    return message.time_trusted and message.valid_until < now


def _named(levels: list[str]) -> Change:
    """By the levels of a topic after `risk`."""
    return {"block": levels[0] if len(levels) > 1 else None, "subject": levels[-1]}


def _as_change(message: Alert | Notice) -> Change:
    return {"type": "alert" if isinstance(message, Alert) else "notice", **_fields(message)}


def _fields(message: BaseModel) -> Change:
    """By way of JSON text, in which NaN becomes null."""
    fields: Change = json.loads(message.model_dump_json())
    return fields
