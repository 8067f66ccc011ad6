"""A real Mosquitto on a free loopback port, and a subscriber that shares no code with the node."""

import getpass
import json
import socket
import subprocess
import threading
import time
from uuid import uuid4

from paho.mqtt import client as paho

from tests import needs
from tests.waiting import wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Mosquitto:
    """A context manager. `options` are lines of mosquitto.conf; the rest keeps its default."""

    def __init__(self, folder, *options, persistence=False):
        self.program = needs.program("mosquitto")
        self.port = free_port()
        self.config = folder / f"mosquitto-{self.port}.conf"
        lines = [f"user {getpass.getuser()}", f"listener {self.port} 127.0.0.1", *options]
        if not any(option.startswith("password_file") for option in options):
            lines.append("allow_anonymous true")
        if persistence:
            lines += ["persistence true", f"persistence_location {folder}/"]
        self.config.write_text("\n".join(lines) + "\n")
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self.process = subprocess.Popen([self.program, "-c", self.config], stderr=subprocess.DEVNULL)
        wait_until(self._is_listening)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def restart(self):
        self.stop()
        self.start()

    def _is_listening(self):
        assert self.process.poll() is None, "Mosquitto did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Subscriber:
    """A context manager on a persistent session. `messages` are (topic, payload) in order of arrival."""

    def __init__(self, port, topic="leafwatch/#", delay_s=0, prepare=lambda client: None):
        self.messages = []
        self._subscribed = threading.Event()
        self.client = paho.Client(paho.CallbackAPIVersion.VERSION2, uuid4().hex, clean_session=False)
        self.client.reconnect_delay_set(0.05, 0.05)
        self.client.on_connect = lambda client, *_: client.subscribe(topic, qos=1)
        self.client.on_subscribe = lambda *_: self._subscribed.set()
        self.client.on_message = lambda _client, _data, message: self._take(message, delay_s)
        prepare(self.client)
        self.client.connect("127.0.0.1", port)

    def __enter__(self):
        self.client.loop_start()
        assert self._subscribed.wait(30)
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def payloads(self, subtopic):
        return [payload for topic, payload in list(self.messages) if topic.endswith(f"/{subtopic}")]

    def json(self, subtopic):
        return [json.loads(payload) for payload in self.payloads(subtopic) if payload]

    def _take(self, message, delay_s):
        self.messages.append((message.topic, message.payload))
        time.sleep(delay_s)
