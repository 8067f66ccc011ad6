"""Listens to topics on a broker."""

import secrets
from collections.abc import Callable, Sequence
from queue import Empty, SimpleQueue

from paho.mqtt.reasoncodes import ReasonCode

from leafwatch.base.errors import DeviceError
from leafwatch.base.reason import Reason
from leafwatch.mqtt.connection import CONNECT_TIMEOUT_S, Connection, Ended, Event, Received, connect
from leafwatch.mqtt.settings import MqttSettings
from leafwatch.sources.network.messages import Deliver


class Subscription:
    """A subscription's session is not kept: messages that waited at the broker would pass for new ones."""

    def __init__(
        self,
        broker: MqttSettings,
        topics: Sequence[str],
        deliver: Deliver,
        on_end: Callable[[], None] = lambda: None,
    ) -> None:
        self.is_open = False
        self._broker = broker
        self._topics = topics
        self._deliver = deliver
        self._on_end = on_end
        self._connection: Connection | None = None
        self._refused: set[str] = set()

    def open(self) -> None:
        self.close()
        answers = SimpleQueue[list[ReasonCode]]()
        self.is_open = True
        try:
            self._connection = connect(self._broker, f"leafwatch-{secrets.token_hex(6)}", self._take)
            self._connection.on_subscribe = lambda _client, _data, _mid, codes, _more: answers.put(codes)
            self._connection.subscribe([(topic, 0) for topic in self._topics])
            codes = answers.get(timeout=CONNECT_TIMEOUT_S)
        except (DeviceError, Empty) as error:
            self.close()
            unanswered = Reason("subscription-unanswered", broker="{}:{}".format(*self._broker.address))
            raise DeviceError(error.reason if isinstance(error, DeviceError) else unanswered) from None
        self._refused = {topic for topic, code in zip(self._topics, codes, strict=False) if code.is_failure}

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection, self.is_open = None, False

    def obstacle_to(self, address: str) -> Reason | None:
        return Reason("subscription-refused", topic=address) if address in self._refused else None

    def _take(self, event: Event) -> None:
        if isinstance(event, Received):
            self._deliver(event.topic, event.payload, event.retained)
        elif isinstance(event, Ended):
            self.is_open = False
            self._on_end()
