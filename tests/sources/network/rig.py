"""Network sensors around a running node."""

from paho.mqtt import publish as paho

from leafwatch.sources.found import toml_table
from tests.sources.network.devices import TABLES
from tests.waiting import wait_until


def sensor_table(name, device=None, **keys):
    return toml_table("[[sensors]]", {"name": name, **TABLES.get(device, {}), **keys})


def publish(broker, messages, retain=False):
    paho.multiple([(topic, payload, 1, retain) for topic, payload in messages], "127.0.0.1", broker.port)


def reading_after(node, name, send):
    """The values of the reading that `send` leads to."""
    before = node.status.current.readings.get(name)
    send()
    wait_until(lambda: node.status.current.readings.get(name) is not before)
    return node.status.current.readings[name].values
