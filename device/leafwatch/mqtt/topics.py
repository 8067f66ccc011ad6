"""Topic names."""

ROOT = "leafwatch"
BUTTON_PRESS = "send"


def node_topic(node_id: str, subtopic: str) -> str:
    return f"{ROOT}/{node_id}/{subtopic}"


def image_topic(node_id: str, camera: str) -> str:
    """Outside the node's own tree, so that a subscriber to all of that gets only text."""
    return f"{ROOT}-image/{node_id}/{camera}"


def button_topic(node_id: str) -> str:
    """The one topic of its tree that a node listens on: `BUTTON_PRESS` there sends a test alert."""
    return node_topic(node_id, "test-alert")
