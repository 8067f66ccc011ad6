"""What the node can do without: its subscriptions, and what it retains for Home Assistant.

Some brokers hang up on a client that oversteps its access list or sends too large a packet. So extras go out
only when the outbox is empty, and rest for a while once they have cost two connections in a row.
"""

import logging
import time
from collections.abc import Iterable

from leafwatch.mqtt.connection import Connection
from leafwatch.mqtt.topics import node_topic

# Short at first, since a broker that restarts can also end two connections in a row.
SHORTEST_REST_S = 15
LONGEST_REST_S = 3600

log = logging.getLogger(__name__)


def is_extra(node_id: str, topic: str) -> bool:
    return topic == node_topic(node_id, "recent") or not topic.startswith(node_topic(node_id, ""))


class Extras:
    def __init__(self) -> None:
        self._due: dict[str, str | bytes] = {}
        self._unsubscribed: list[str] = []
        self._unanswered: dict[int, str] = {}
        self._sent_now: dict[int, str] = {}
        self._refused: set[str] = set()
        self._hang_ups = 0
        self._rest_s = 0
        self._rest_until = 0.0

    @property
    def awaits_answers(self) -> bool:
        return bool(self._unanswered or self._sent_now)

    def connected(self, subscriptions: Iterable[str]) -> None:
        self._unsubscribed = list(subscriptions)

    def add(self, topic: str, payload: str | bytes) -> None:
        self._due[topic] = payload

    def send_now(self, connection: Connection, topic: str, payload: str | bytes) -> None:
        """For a retained message that is no extra."""
        self._sent_now[connection.send(topic, payload, retain=True)] = topic

    def send(self, connection: Connection) -> None:
        if time.monotonic() < self._rest_until:
            return
        for topic in self._unsubscribed:
            connection.subscribe(topic, qos=1)
        for topic, payload in self._due.items():
            self._unanswered[connection.send(topic, payload, retain=True)] = topic
        self._unsubscribed, self._due = [], {}

    def answered(self, mid: int, refusal: str | None) -> None:
        if (topic := self._unanswered.pop(mid, None)) and not self._unanswered:
            self._hang_ups = self._rest_s = 0
        topic = topic or self._sent_now.pop(mid, None)
        if topic and refusal and topic not in self._refused:
            self._refused.add(topic)
            log.warning("The broker refused %s (%s), so subscribers will lack it.", topic, refusal)

    def ended(self) -> None:
        self._hang_ups += bool(self._unanswered)
        if self._unanswered and self._hang_ups >= 2:
            self._rest_s = min(max(SHORTEST_REST_S, 4 * self._rest_s), LONGEST_REST_S)
            self._rest_until = time.monotonic() + self._rest_s
            log.warning(
                "The broker hangs up on %s; check its access list and size limit, or set "
                "home_assistant = false. Alerts go on without it.",
                next(iter(self._unanswered.values())),
            )
        self._unanswered.clear()
        self._sent_now.clear()
