"""Brokers that are slow, old or strict."""

import json
import signal
import socket
import subprocess
import threading
import time
from contextlib import closing, contextmanager, suppress
from select import select

import pytest

from leafwatch.base.errors import DeviceError
from leafwatch.mqtt.connection import connect
from leafwatch.mqtt.settings import MqttSettings
from tests import needs
from tests.broker import Mosquitto, Subscriber
from tests.fleet.support import run_once
from tests.site import SCAB, folder_camera, mqtt
from tests.waiting import wait_until

CROPS = "".join(
    f'[[crops]]\nname = "{crop}"\n'
    for crop in ("apple", "grape", "potato", "tomato", "pear", "rice", "olive", "strawberry")
)
NODE = 'timezone = "UTC"\nsetting = "field"\nnetwork_wait_s = {}'


def doctor(leafwatch, site):
    lines = leafwatch("doctor", "--json", "--config", site.config_path).stdout.splitlines()
    return next(check for check in map(json.loads, lines) if check["part"] == "broker")


def read_packet(link):
    """Its first byte and its body."""

    def read(size):
        if len(data := link.recv(size, socket.MSG_WAITALL) if size else b"") < size:
            raise EOFError
        return data

    kind, size, shift = read(1)[0], 0, 0
    while True:
        byte = read(1)[0]
        size, shift = size | (byte & 127) << shift, shift + 7
        if byte < 128:
            return kind, read(size)


@contextmanager
def mock_broker(serve):
    """`serve` gets each link, and the protocol level of its CONNECT: 5, or 4 for 3.1.1."""

    def talk(link):
        with link, suppress(EOFError, OSError):
            serve(link, read_packet(link)[1][6])

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=talk, args=[server.accept()[0]], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=accept, daemon=True).start()
        yield MqttSettings(host="127.0.0.1", port=server.getsockname()[1])
        server.shutdown(socket.SHUT_RDWR)


def accept_version_3(link):
    link.sendall(bytes([0x20, 2, 0, 0]))
    read_packet(link)


@pytest.mark.parametrize(("version", "most"), [("5", 10), ("5", 2), ("3.1.1", 10)])
def test_no_more_are_in_flight_than_the_broker_takes(site, version, most):
    topics, hang_ups = [], []

    def serve(link, level):
        link.sendall(bytes([0x20, 6, 0, 0, 3, 0x21, 0, most] if level == 5 else [0x20, 2, 0, 0]))
        unanswered = []
        while len(unanswered) <= most:
            if not select([link], [], [], 0.05)[0]:
                for topic, mid in unanswered:
                    topics.append(topic.decode())
                    link.sendall(b"\x40\x02" + mid)
                unanswered = []
            elif (packet := read_packet(link))[0] & 0xF6 == 0x32:
                body, end = packet[1], 2 + packet[1][1]
                unanswered.append((body[2:end], body[end : end + 2]))
        hang_ups.append(level)

    with mock_broker(serve) as settings:
        site.configure(mqtt(settings.port, f'version = "{version}"'), CROPS)
        risks = run_once(site, test_alert=True).block().risks
    assert not hang_ups and len(risks) > 10
    wanted = ["alert", "status", *(f"risk/{name}" for name in risks)]
    assert {f"leafwatch/house-1/{each}" for each in wanted} <= set(topics)


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        (["retain_available false"], "retains no messages"),
        (["max_qos 0"], "only QoS 0"),
        (["max_qos 0", "retain_available false"], "only QoS 0"),
        (["max_packet_size 1500"], "at most 1500 bytes"),
        (["max_inflight_messages 1"], None),
    ],
)
def test_a_strict_mosquitto_gets_every_alert_on_one_connection(site, tmp_path, leafwatch, options, warning):
    with Mosquitto(tmp_path, *options) as broker, Subscriber(broker.port) as subscriber:
        site.configure(mqtt(broker.port), folder_camera(), SCAB)
        site.drop_photo("leaf.jpg")
        assert "broker" not in run_once(site).faults
        wait_until(lambda: subscriber.payloads("status") == [b"online", b"offline"])
        assert [each["kind"] for each in subscriber.json("alert")].count("symptom") == 1
        assert subscriber.json("risk/apple-scab")
        check = doctor(leafwatch, site)
    assert check["status"] == ("warning" if warning else "ok") and (warning or "") in check["message"]


def test_at_qos_0_a_message_that_the_broker_never_read_stays_in_the_outbox(site):
    def serve(link, _):
        link.sendall(bytes([0x20, 5, 0, 0, 2, 0x24, 0]))
        time.sleep(0.5)

    with mock_broker(serve) as settings:
        site.configure(mqtt(settings.port), node=NODE.format(0))
        run_once(site, test_alert=True)
        with site.running() as node:
            assert [record.subject for record in node.store.unsent("mqtt", 9)] == ["test"]


def test_a_broker_that_greets_but_takes_nothing_stays_a_fault(site, monkeypatch):
    monkeypatch.setattr("leafwatch.sinks.mqtt.publisher.LONGEST_BACKOFF_S", 0.1)
    links, faults = [], []

    def serve(link, _):
        link.sendall(bytes([0x20, 3, 0, 0, 0]))
        time.sleep(0.2)
        links.append(link)

    with mock_broker(serve) as settings:
        site.configure(mqtt(settings.port))
        with site.running() as node:
            node.journal.send_test_alert()
            wait_until(lambda: len(links) > 1 and "broker" in node.status.current.faults)
            node.status.listen(lambda status: faults.append("broker" in status.faults))
            links.clear()
            wait_until(lambda: len(links) > 2)
            assert all(faults)


def test_the_brokers_keep_alive_is_kept():
    pinged = threading.Event()

    def serve(link, _):
        link.sendall(bytes([0x20, 6, 0, 0, 3, 0x13, 0, 1]))
        if read_packet(link)[0] == 0xC0:
            pinged.set()

    with mock_broker(serve) as settings, closing(connect(settings, "a", print)):
        assert pinged.wait(30)


def test_a_broker_that_stalls_at_the_first_start_is_not_taken_for_an_old_one(broker):
    broker.process.send_signal(signal.SIGSTOP)
    threading.Timer(7, broker.process.send_signal, [signal.SIGCONT]).start()
    with closing(connect(MqttSettings(host="127.0.0.1", port=broker.port), "a", print)) as connection:
        assert connection.hears_of_refusals


def test_silence_never_leads_to_version_3(monkeypatch):
    monkeypatch.setattr("leafwatch.mqtt.connection.CONNECT_TIMEOUT_S", 0.2)
    with (
        mock_broker(
            lambda link, level: read_packet(link) if level == 5 else accept_version_3(link)
        ) as settings,
        pytest.raises(DeviceError, match=r'set `version = "3\.1\.1"`'),
    ):
        connect(settings, "a", print)


@pytest.mark.parametrize("is_restarting", [False, True])
def test_a_hang_up_leads_to_version_3_only_from_a_broker_that_is_up(is_restarting):
    levels = []

    def serve(link, level):
        levels.append(level)
        if level == 4:
            accept_version_3(link)
        elif is_restarting and 4 in levels:
            link.sendall(bytes([0x20, 3, 0, 0, 0]))
            read_packet(link)

    with mock_broker(serve) as settings, closing(connect(settings, "a", print)) as connection:
        assert connection.hears_of_refusals == is_restarting


def test_a_round_waits_for_a_late_broker_but_not_for_long(site, tmp_path, leafwatch):
    broker = Mosquitto(tmp_path)
    site.configure(mqtt(broker.port), node=NODE.format(1))
    fault = str(run_once(site, test_alert=True).faults["broker"].reason)
    assert "cannot be reached (connection refused)" in fault
    assert doctor(leafwatch, site)["message"] in fault
    site.configure(mqtt(broker.port), node=NODE.format(60))
    (late := threading.Timer(2, broker.start)).start()
    try:
        assert not run_once(site).faults
    finally:
        late.join()
        broker.stop()


def test_the_certificates_of_mosquittos_own_recipe_are_accepted_and_still_checked(tmp_path):
    for command in [
        "req -new -x509 -days 9 -extensions v3_ca -nodes -keyout ca.key -out ca.crt -subj /CN=authority",
        "req -new -x509 -days 9 -extensions v3_ca -nodes -keyout other.key -out other.crt -subj /CN=other",
        "req -new -nodes -keyout server.key -out server.csr -subj /CN=localhost",
        "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out server.crt -days 9",
    ]:
        subprocess.run([needs.program("openssl"), *command.split()], cwd=tmp_path, check=True)
    with Mosquitto(tmp_path, f"certfile {tmp_path}/server.crt", f"keyfile {tmp_path}/server.key") as broker:
        good = {"host": "localhost", "port": broker.port, "ca_file": tmp_path / "ca.crt"}
        connect(MqttSettings(**good), "a", print).close()
        for change, cause in [
            ({"ca_file": tmp_path / "other.crt"}, "not trusted"),
            ({"ca_file": None, "tls": True}, "not trusted"),
            ({"host": "127.0.0.1"}, "not trusted"),
            ({"ca_file": tmp_path / "absent.crt"}, r"cannot be used \(No such file or directory\)"),
            ({"tls": False}, "check `port` and `tls`"),
        ]:
            with pytest.raises(DeviceError, match=cause):
                connect(MqttSettings(**good | change), "a", print)
