"""Tells the broker what the node is, and takes back what an earlier configuration left there."""

from collections.abc import Iterator
from datetime import timedelta

from pydantic import AwareDatetime, BaseModel, TypeAdapter

from leafwatch.base.state import StateKey
from leafwatch.mqtt.connection import Received
from leafwatch.mqtt.settings import MqttSettings
from leafwatch.mqtt.topics import BUTTON_PRESS, block_topic, button_topic, image_topic
from leafwatch.records.layout import NodeLayout
from leafwatch.sinks.mqtt import home_assistant
from leafwatch.sinks.mqtt.home_assistant import Device
from leafwatch.sinks.mqtt.publisher import Publisher
from leafwatch.sinks.sink import SinkContext

# Home Assistant may be away when the broker first hears of a removal.
REPEAT_REMOVAL_FOR = timedelta(days=7)


class Trace(BaseModel):
    """A retained topic, or an entity of some platform, that the node has announced."""

    platform: str | None = None
    removed_at: AwareDatetime | None = None  # when a broker was first told


# By node id, so that a copied card with a new id does not clear the topics of the node that it came from.
ANNOUNCED = StateKey[dict[str, Trace]]("announced/{}", TypeAdapter(dict[str, Trace]), dict)


class Announcer:
    """Make it before the publisher's first step."""

    def __init__(self, publisher: Publisher, settings: MqttSettings, context: SinkContext) -> None:
        layout = context.layout
        node_id, on_timer = layout.node_id, layout.on_timer
        self._context = context
        self._publisher = publisher
        self._key = ANNOUNCED.of(node_id)
        prefix = settings.discovery_prefix
        devices = home_assistant.devices(layout, context.words) if settings.home_assistant else {}
        topics = [*_state_topics(layout), *(device.topic(prefix) for device in devices)]
        if settings.home_assistant:
            topics += [image_topic(node_id, camera) for block in layout.blocks for camera in block.cameras]
        self._present = {topic: Trace() for topic in topics}
        for device, components in devices.items():
            self._present |= {
                _entity_key(device, name): Trace(platform=each["platform"])
                for name, each in components.items()
            }
        self._left = self._traces_that_left()
        self._remember()

        publisher.retain({topic: "" for topic, trace in self._left.items() if trace.platform is None})
        for device, components in devices.items():
            publisher.retain({device.topic(prefix): device.discovery(components, self._removed_from(device))})
        if settings.home_assistant and not on_timer:
            publisher.listeners[button_topic(node_id)] = self._hear_button
        if (settings.home_assistant or Device(node_id).topic(prefix) in self._left) and not on_timer:
            for topic in home_assistant.birth_topics(prefix):
                publisher.listeners[topic] = self._hear_birth

    def note_removals(self) -> None:
        """The broker has been told of them."""
        for trace in self._left.values():
            trace.removed_at = trace.removed_at or self._context.now()
        self._remember()

    def _removed_from(self, device: Device) -> dict[str, str]:
        """The platform of each entity, by name."""
        return {
            name: trace.platform
            for key, trace in self._left.items()
            if trace.platform and key == _entity_key(device, name := key.rpartition("/")[2])
        }

    def _traces_that_left(self) -> dict[str, Trace]:
        forget_before = self._context.now() - REPEAT_REMOVAL_FOR
        return {
            name: trace
            for name, trace in self._context.store.get(self._key).items()
            if name not in self._present and not (trace.removed_at and trace.removed_at < forget_before)
        }

    def _remember(self) -> None:
        store, traces = self._context.store, {**self._left, **self._present}
        if traces != store.get(self._key):
            store.put(self._key, traces)
            store.commit()

    def _hear_birth(self, message: Received) -> None:
        if message.payload == b"online" and not message.retained:
            self._publisher.announce()

    def _hear_button(self, message: Received) -> None:
        # A retained press would come again with every reconnect.
        if message.payload == BUTTON_PRESS.encode() and not message.retained:
            self._context.send_test_alert()


def _entity_key(device: Device, name: str) -> str:
    return f"{device.block}/{name}" if device.block else name


def _state_topics(layout: NodeLayout) -> Iterator[str]:
    for block in layout.blocks:
        subtopics = [
            *(["risk", name] for name in [*block.diseases, *block.predictions]),
            *[["plan"]] * bool(block.diseases),
            *(["advice", name] for name in block.diseases),
            *(["growth", crop] for crop in block.crops),
            *([["outlook"]] if block.diseases and layout.has_outlook else []),
            *([["condensation"]] if block.watches_condensation else []),
        ]
        yield from (block_topic(layout.node_id, kind, block.name, *names) for kind, *names in subtopics)
