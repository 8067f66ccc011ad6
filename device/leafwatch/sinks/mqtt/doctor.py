"""Tries the broker as the node would, but on a topic of its own."""

from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from queue import Empty, SimpleQueue

from leafwatch.base.errors import DeviceError
from leafwatch.base.job import Health
from leafwatch.mqtt.connection import CONNECT_TIMEOUT_S, Answered, Connection, Event, connect
from leafwatch.mqtt.settings import MqttSettings
from leafwatch.mqtt.topics import node_topic


def try_broker(
    settings: MqttSettings, node_id: str, retained: Mapping[str, str | bytes]
) -> tuple[Health, str]:
    """`retained` is what the node would publish first."""
    topic, events = node_topic(node_id, "doctor"), SimpleQueue[Event]()
    # Not the node's own client id, which would throw a running node off the broker.
    with closing(connect(settings, f"leafwatch-{node_id}-doctor", events.put, (topic, ""))) as connection:
        connection.send(topic, "", retain=True)  # empty, so that nothing stays
        answer = None
        with suppress(Empty):
            answer = events.get(timeout=CONNECT_TIMEOUT_S)
    if not isinstance(answer, Answered) or answer.refusal:
        reason = answer.refusal if isinstance(answer, Answered) else connection.end_reason or "no answer"
        raise DeviceError(
            f"The broker takes no message under {node_topic(node_id, '')} ({reason}); check its access list"
        )
    if shortcomings := list(_shortcomings(connection, retained)):
        return "warning", " ".join(shortcomings)
    return "ok", "{}:{} takes messages.".format(*settings.address)


def _shortcomings(connection: Connection, retained: Mapping[str, str | bytes]) -> Iterator[str]:
    limits = connection.limits
    if not connection.hears_of_refusals:
        limit = "speaks only MQTT 3.1.1" if limits.qos else "allows only QoS 0"
        yield f"The broker {limit}, so a message that it refuses is lost unnoticed."
    if not limits.retains:
        yield "The broker retains no messages, so a subscriber that was away misses risks and advice."
    if too_large := [topic for topic, payload in retained.items() if not limits.fits(topic, payload)]:
        yield f"The broker takes at most {limits.packet_bytes} bytes at once, too few for {too_large[0]}."
