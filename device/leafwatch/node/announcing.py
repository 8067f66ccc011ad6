"""Tells the broker what the node is, and takes back what an earlier configuration left there."""

from collections.abc import Mapping
from datetime import timedelta

from pydantic import AwareDatetime, BaseModel

from leafwatch.mqtt.connection import Received
from leafwatch.mqtt.settings import MqttSettings
from leafwatch.mqtt.topics import BUTTON_PRESS, button_topic, image_topic, node_topic
from leafwatch.node.reporter import Reporter
from leafwatch.node.upkeep import send_test_alert
from leafwatch.sinks.mqtt import home_assistant
from leafwatch.sinks.mqtt.publisher import Publisher

# Home Assistant may be away when the broker first hears of a removal.
REPEAT_REMOVAL_FOR = timedelta(days=7)


class Trace(BaseModel):
    """A retained topic, or an entity of some platform, that the node has announced."""

    platform: str | None = None
    removed_at: AwareDatetime | None = None  # when a broker was first told


class Announcer:
    """Make it before the publisher's first step. `on_timer` is a node that runs one round at a time."""

    def __init__(
        self, reporter: Reporter, publisher: Publisher, settings: MqttSettings, on_timer: bool
    ) -> None:
        self._reporter = reporter
        self._publisher = publisher
        self._node_id = node_id = reporter.config.node.id
        # By id, so that a copied card with a new id does not clear the topics of the node that it came from.
        self._state_key = f"announced/{node_id}"
        discovery_topic = home_assistant.discovery_topic(settings.discovery_prefix, node_id)
        topics = [node_topic(node_id, f"risk/{name}") for name in reporter.config.risk_names]
        entities = {}
        if settings.home_assistant:
            topics += [discovery_topic, *(image_topic(node_id, c.name) for c in reporter.config.cameras)]
            entities = home_assistant.components(reporter.config, on_timer)
        self._present = {topic: Trace() for topic in topics}
        self._present |= {name: Trace(platform=each["platform"]) for name, each in entities.items()}
        self._left = self._traces_that_left()
        self._remember()

        publisher.retain({topic: "" for topic, trace in self._left.items() if trace.platform is None})
        if settings.home_assistant:
            removed = {name: trace.platform for name, trace in self._left.items() if trace.platform}
            publisher.retain({discovery_topic: home_assistant.discovery(node_id, entities, removed)})
        if settings.home_assistant and not on_timer:
            publisher.listeners[button_topic(node_id)] = self._hear_button
        if (settings.home_assistant or discovery_topic in self._left) and not on_timer:
            for topic in home_assistant.birth_topics(settings.discovery_prefix):
                publisher.listeners[topic] = self._hear_birth
        publisher.after_announcing = self._after_announcing
        reporter.publish_recent_alerts()

    def _traces_that_left(self) -> Mapping[str, Trace]:
        stored = self._reporter.store.state(self._state_key, {})
        traces = {name: Trace.model_validate(each) for name, each in stored.items()}
        forget_before = self._reporter.now() - REPEAT_REMOVAL_FOR
        return {
            name: trace
            for name, trace in traces.items()
            if name not in self._present and not (trace.removed_at and trace.removed_at < forget_before)
        }

    def _remember(self) -> None:
        traces = {**self._left, **self._present}
        state = {name: trace.model_dump(mode="json", exclude_none=True) for name, trace in traces.items()}
        if state != self._reporter.store.state(self._state_key, {}):
            self._reporter.save(state={self._state_key: state})

    def _after_announcing(self) -> None:
        reporter = self._reporter
        now = reporter.now()
        # Readings are not retained, and a node on a timer takes them before it connects.
        for sensor in reporter.config.sensors:
            reading = reporter.readings.get(sensor.name)
            is_working = f"sensor/{sensor.name}" not in reporter.faults.open
            if reading and (is_working or now - reading.time <= timedelta(seconds=sensor.every_s)):
                reporter.publish_reading(sensor.name, reading)
        for trace in self._left.values():
            trace.removed_at = trace.removed_at or now
        self._remember()

    def _hear_birth(self, message: Received) -> None:
        if message.payload == b"online" and not message.retained:
            self._publisher.announce()

    def _hear_button(self, message: Received) -> None:
        # A retained press would come again with every reconnect.
        if message.payload == BUTTON_PRESS.encode() and not message.retained:
            send_test_alert(self._reporter)
