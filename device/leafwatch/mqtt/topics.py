"""Topic names."""

ROOT = "leafwatch"


def node_topic(node_id: str, subtopic: str) -> str:
    return f"{ROOT}/{node_id}/{subtopic}"


def image_topic(node_id: str, camera: str) -> str:
    """Outside the node's own tree, so that a subscriber to all of that gets only text."""
    return f"{ROOT}-image/{node_id}/{camera}"
