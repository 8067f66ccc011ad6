import json
import threading
from datetime import timedelta

from paho.mqtt import publish

from leafwatch.config.root import load_config
from leafwatch.node.node import Node
from leafwatch.records.alert import Alert
from leafwatch.records.notice import Notice
from tests.site import NOON

LATER = NOON.replace(year=2100)


def alert(number, node="a", **changes):
    """As JSON fields. It is long past its `valid_until`, unless that is changed."""
    fields = {
        "id": f"{node}/{number}",
        "time": NOON,
        "node": node,
        "kind": "infection",
        "subject": "apple-scab",
        "level": "high",
        "message": f"Alert {number}.",
        "valid_until": NOON + timedelta(days=1),
    }
    return Alert(**fields | changes).model_dump(mode="json")


def notice(number, node="a", **changes):
    fields = {"id": f"{node}/notice/{number}", "time": NOON, "node": node, "urgent": False, "title": "Spray"}
    fields |= {"message": f"Notice {number}.", "valid_until": LATER}
    return Notice(**fields | changes).model_dump(mode="json")


def send(broker, topic, message, retain=False):
    payload = json.dumps(message) if isinstance(message, dict) else message
    publish.single(topic, payload, 1, retain, hostname="127.0.0.1", port=broker.port)


def run_once(site, test_alert=False):
    """Returns the status at the end of the round."""
    with Node(load_config(site.config_path), site.clock, on_timer=True) as node:
        node.run_once(threading.Event(), test_alert)
        return node.status.current
