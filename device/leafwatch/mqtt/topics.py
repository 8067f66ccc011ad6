"""Topic names."""

from leafwatch.records.record import Record

OUTBOX = "mqtt"
ROOT = "leafwatch"
BUTTON_PRESS = "send"


def node_topic(node_id: str, subtopic: str) -> str:
    return f"{ROOT}/{node_id}/{subtopic}"


def block_topic(node_id: str, kind: str, block: str | None, *names: str) -> str:
    return node_topic(node_id, "/".join(filter(None, [kind, block, *names])))


def is_published(record: Record) -> bool:
    """The rest stays on the node."""
    return record.kind in ("alert", "notice", "hour", "photo")


def record_topic(node_id: str, record: Record) -> str:
    """An hour's subject is its block, and a photo's its camera."""
    return block_topic(node_id, record.kind, None if record.is_urgent else record.subject)


def image_topic(node_id: str, camera: str) -> str:
    """Outside the node's own tree, so that a subscriber to all of that gets only text."""
    return f"{ROOT}-image/{node_id}/{camera}"


def button_topic(node_id: str) -> str:
    """The one topic of its tree that a node listens on: `BUTTON_PRESS` there sends a test alert."""
    return node_topic(node_id, "test-alert")
