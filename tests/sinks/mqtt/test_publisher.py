import json
import socket
import subprocess
import threading
from contextlib import closing, contextmanager

import pytest

from leafwatch.base.errors import DeviceError
from leafwatch.mqtt.connection import Connection, connect
from leafwatch.mqtt.settings import MqttSettings
from leafwatch.records.record import Record
from leafwatch.sim.demo.broker import embedded_broker
from leafwatch.sinks.mqtt.publisher import Publisher
from leafwatch.store.store import Store
from tests import needs
from tests.broker import Mosquitto, Subscriber
from tests.waiting import wait_until


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "data")) as store:
        yield store


def add(store, kind, *numbers, **fields):
    records = [Record(f"{kind}-{n}", kind, "", json.dumps({"n": n, **fields})) for n in numbers]
    store.add(records, lambda _: ["mqtt"])
    assert store.commit()


def numbers(subscriber, kind):
    return [message["n"] for message in subscriber.json(kind)]


@contextmanager
def publishing(store, port, **settings):
    publisher = Publisher("house-1", MqttSettings(host="127.0.0.1", port=port, **settings), store)
    stop = threading.Event()

    def work():
        while not stop.is_set():
            publisher.step(0.05)

    (thread := threading.Thread(target=work)).start()
    try:
        yield publisher
    finally:
        stop.set()
        thread.join()
        publisher.close()


def test_a_backlog_is_paced_in_order_and_alerts_overtake_it(store, tmp_path):
    add(store, "hour", *range(300))
    add(store, "alert", 0)
    # Unpaced, the backlog would overrun this queue as a month's does the default one.
    with (
        Mosquitto(tmp_path, "max_queued_messages 150") as broker,
        Subscriber(broker.port, delay_s=0.01) as subscriber,
        publishing(store, broker.port) as publisher,
    ):
        wait_until(lambda: numbers(subscriber, "hour"))
        add(store, "alert", 1)
        publisher.wake()
        wait_until(lambda: len(numbers(subscriber, "hour")) == 300)
    assert numbers(subscriber, "hour") == list(range(300))
    kinds = [topic.rpartition("/")[2] for topic, _ in subscriber.messages if not topic.endswith("status")]
    assert kinds[0] == "alert" and "alert" in kinds[1:250]


def test_a_refused_message_stays_in_the_outbox_and_holds_up_no_other(store, tmp_path, caplog):
    access = tmp_path / "acl"
    access.write_text("topic read #\ntopic write leafwatch/+/hour\ntopic write leafwatch/+/status\n")
    add(store, "alert", 0)
    add(store, "hour", 0)
    with (
        Mosquitto(tmp_path, f"acl_file {access}", persistence=True) as broker,
        Subscriber(broker.port) as subscriber,
        publishing(store, broker.port),
    ):
        wait_until(lambda: [record.id for record in store.unsent("mqtt", 9)] == ["alert-0"])
        assert "refused leafwatch/house-1/alert (Not authorized)" in caplog.text
        access.write_text("topic readwrite #\n")
        broker.restart()
        wait_until(lambda: numbers(subscriber, "alert") == [0] and not store.unsent("mqtt", 1))


@pytest.mark.parametrize("limit", ["message_size_limit", "max_packet_size"])
def test_an_alert_that_is_too_large_sheds_its_photo_or_lets_the_next_pass(
    store, tmp_path, limit, monkeypatch
):
    monkeypatch.setattr("leafwatch.sinks.mqtt.publisher.LONGEST_BACKOFF_S", 0.1)
    add(store, "alert", 0, evidence={"jpeg_base64": "x" * 5000})
    add(store, "alert", 1, message="x" * 5000)
    add(store, "alert", 2)
    with (
        Mosquitto(tmp_path, f"{limit} 2000") as broker,
        Subscriber(broker.port) as subscriber,
        publishing(store, broker.port),
    ):
        wait_until(lambda: set(numbers(subscriber, "alert")) == {0, 2})
        wait_until(lambda: [record.id for record in store.unsent("mqtt", 9)] == ["alert-1"])


def test_status_and_retained_messages_return_after_a_broker_lost_them(store, broker):
    with publishing(store, broker.port) as publisher:
        publisher.retain({"leafwatch/house-1/risk/scab": "high"})
        add(store, "hour", 0)
        wait_until(lambda: not store.unsent("mqtt", 1))
        broker.restart()
        with Subscriber(broker.port) as subscriber:
            wait_until(lambda: subscriber.payloads("status") and subscriber.payloads("risk/scab"))
            assert subscriber.payloads("status") == [b"online"]


def test_a_link_that_drops_right_after_the_greeting_loses_nothing(store, tmp_path):
    broker = Mosquitto(tmp_path)
    add(store, "alert", 0)
    with socket.create_server(("127.0.0.1", broker.port)) as rude, publishing(store, broker.port):
        with rude.accept()[0] as link:
            link.recv(999)
            link.sendall(bytes([0x20, 3, 0, 0, 0]))
        rude.close()
        assert store.unsent("mqtt", 1)
        with broker:
            wait_until(lambda: not store.unsent("mqtt", 1))


def test_an_exception_on_the_network_thread_loses_nothing(store, broker, monkeypatch):
    handle = Connection._handle_pubackcomp
    faults = [RuntimeError("in the library")]

    def fail_once(self, *arguments):
        if faults:
            raise faults.pop()
        return handle(self, *arguments)

    monkeypatch.setattr(Connection, "_handle_pubackcomp", fail_once)
    add(store, "alert", 0)
    with publishing(store, broker.port):
        wait_until(lambda: not store.unsent("mqtt", 1))
    assert not faults


def test_a_broker_without_mqtt_5_is_accepted(store):
    add(store, "alert", 0)
    with embedded_broker() as port, Subscriber(port) as subscriber, publishing(store, port):
        wait_until(lambda: numbers(subscriber, "alert") == [0] and not store.unsent("mqtt", 1))


def test_user_name_and_password(tmp_path):
    passwords = tmp_path / "passwords"
    subprocess.run([needs.program("mosquitto_passwd"), "-c", "-b", passwords, "node", "sécret"], check=True)
    with Mosquitto(tmp_path, f"password_file {passwords}") as broker:
        settings = {"host": "127.0.0.1", "port": broker.port, "username": "node"}
        connect(MqttSettings(**settings, password="sécret"), "a", print).close()
        with pytest.raises(DeviceError, match="check `username` and `password`"):
            connect(MqttSettings(**settings, password="wrong"), "a", print)
