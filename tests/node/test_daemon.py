"""The installed command, on the real clock."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pytest

from leafwatch.node.daemon import Daemon
from leafwatch.node.storage import StorageJob
from leafwatch.web.server import PageServer
from tests.broker import Mosquitto, Subscriber
from tests.site import SCAB, folder_camera, mqtt, sensors
from tests.waiting import wait_until


@contextmanager
def daemon(config, *options, **environment):
    command = [sys.executable, "-m", "leafwatch", "run", "--verbose", "--config", config, *options]
    with subprocess.Popen(
        command, env={**os.environ, **environment}, stderr=subprocess.PIPE, text=True
    ) as node:
        try:
            yield node
        finally:
            node.kill()


@pytest.fixture
def notify_socket():
    name = f"leafwatch-test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(f"\0{name}")
        listener.settimeout(60)
        yield listener, {"NOTIFY_SOCKET": f"@{name}", "WATCHDOG_USEC": "150000"}


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_it_reports_to_systemd_and_the_broker_until_it_ends(site, broker, notify_socket, ending):
    listener, environment = notify_socket
    config = site.configure(mqtt(broker.port), sensors(site.bus.port, every_s=0.2), folder_camera(), SCAB)
    site.drop_photo("a.jpg")
    with Subscriber(broker.port) as subscriber, daemon(config, **environment) as node:
        assert [listener.recv(99), listener.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
        listener.close()
        wait_until(lambda: subscriber.json("sensor/air") and subscriber.json("alert"))
        assert {"time", "air_temp_c", "rh_pct", "vpd_kpa"} <= subscriber.json("sensor/air")[0].keys()
        assert wait_until(lambda: subscriber.json("risk/apple-scab"))[0]["level"] == "unknown"
        assert "onnxruntime" not in open(f"/proc/{node.pid}/maps").read()  # noqa: PTH123, SIM115
        node.send_signal(ending)
        log = node.communicate()[1]
        wait_until(lambda: subscriber.payloads("status") == [b"online", b"offline"])
    assert node.returncode == (0 if ending == signal.SIGTERM else -ending)
    assert "runs on CPUExecutionProvider" in log and "Traceback" not in log


def test_a_flurry_of_signals_ends_it(site):
    with daemon(site.configure()) as node:
        assert "is running" in node.stderr.readline()

        def has_ended():
            for _ in range(50):
                node.terminate()
                time.sleep(2e-5)
            return node.poll() is not None

        wait_until(has_ended)


def test_the_watchdog_goes_hungry_while_a_worker_hangs(site, notify_socket, monkeypatch, caplog):
    listener, environment = notify_socket
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    stop, unblock = threading.Event(), threading.Event()
    monkeypatch.setattr(StorageJob, "step", lambda _: unblock.wait() and 600)
    monkeypatch.setattr(StorageJob, "longest_step_s", 0)
    with Daemon(site.configure(), PageServer) as running_daemon:
        running = threading.Thread(target=running_daemon.run, args=[stop, threading.Event()])
        running.start()
        assert listener.recv(99) == b"READY=1"
        wait_until(lambda: caplog.text.count("No progress in storage") >= 3)
        with pytest.raises(BlockingIOError):
            listener.setblocking(False) or listener.recv(99)
        listener.settimeout(60)
        unblock.set()
        assert listener.recv(99) == b"WATCHDOG=1"
        stop.set()
        running.join()


def test_a_timer_node_stores_offline_and_sends_when_a_broker_appears(site, tmp_path, leafwatch):
    broker = Mosquitto(tmp_path)
    config = site.configure(mqtt(broker.port), folder_camera(), node="network_wait_s = 0")
    site.drop_photo("a.jpg", "healthy", seed=1)
    site.drop_photo("b.jpg", "scab", seed=2)
    once = [sys.executable, "-m", "leafwatch", "run", "--once", "--config", config]
    subprocess.run(once, check=True)
    with broker, Subscriber(broker.port) as subscriber:
        subprocess.run(once, check=True)
        subprocess.run(once, check=True)
        wait_until(lambda: subscriber.payloads("status").count(b"offline") == 2)
    assert [photo["file"] for photo in subscriber.json("photo/row-3")] == ["a.jpg", "b.jpg"]
    assert len(subscriber.json("alert")) == 1


def test_passwords_reach_no_log_message_or_record(site, broker):
    camera = (
        '[[cameras]]\nname = "c"\ntype = "http"\nmodel = "olive"\ndaylight = "always"\n'
        f'url = "http://admin:hunter2@127.0.0.1:{broker.port}/snap?token=hunter2"\n'
    )
    config = site.configure(mqtt(broker.port, 'username = "u"\npassword = "hunter2"'), camera)
    with Subscriber(broker.port, "#") as subscriber:
        said = "".join(
            subprocess.run(
                [sys.executable, "-m", "leafwatch", *command, "--config", config],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            ).stdout
            for command in (["run", "--once", "--verbose"], ["doctor"])
        )
        wait_until(lambda: subscriber.payloads("doctor"))
    assert "WARNING The camera" in said and "camera/c" in said
    stored = (site.folder / "data" / "leafwatch.db").read_bytes()
    assert "hunter2" not in said + str(subscriber.messages) + str(stored)
