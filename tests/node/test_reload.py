"""New settings take effect in the running process, and bad ones change nothing."""

import json
import os
import signal
import socket
import threading
from contextlib import contextmanager

import httpx
import pytest

from leafwatch.base.errors import LeafwatchError
from leafwatch.node.daemon import Daemon
from leafwatch.web.server import PageServer
from tests.broker import Subscriber, free_port
from tests.node.test_daemon import daemon
from tests.outside_package import install_package
from tests.site import SCAB, mqtt, records, sensors
from tests.waiting import wait_until

BLIGHT = '[[diseases]]\nmodel = "late-blight"\n'
FILE_SINK = """
from leafwatch.base.reason import Reason
from leafwatch.base.settings import ConfigPath
from leafwatch.sinks.sink import Sink, SinkSettings

SENTENCES = {"file-closed": "The file {path} cannot be written."}


class FileSettings(SinkSettings):
    path: ConfigPath

    def sink(self, name, context):
        return FileSink(name, context, self.path)


class FileSink(Sink):
    def __init__(self, name, context, path):
        super().__init__(name, context)
        self.path = path

    def takes(self, record):
        return record.kind == "alert"

    def step(self):
        try:
            with self.path.open("a") as file:
                for record in self.context.store.unsent(self.outbox, 100):
                    print(record.payload, file=file, flush=True)
                    self.context.store.mark_sent(self.outbox, record.id)
            self.context.report(self.name, None)
        except OSError:
            self.context.report(self.name, Reason("file-closed", path=self.path.name))
        return 60
"""


@contextmanager
def running(site):
    with Daemon(site.config_path, PageServer, site.clock) as running_daemon:
        site.wait()
        yield running_daemon


def web(port, more=""):
    return f"[web]\nport = {port}\n{more}\n"


def status_of(port):
    return httpx.get(f"http://127.0.0.1:{port}/", trust_env=False, timeout=30).status_code


def test_reloads_break_no_hour_and_repeat_no_alert(site):
    site.configure(sensors(site.bus.port), SCAB)
    with running(site) as running_daemon:
        for number in range(9):
            site.wait(minutes=135)
            site.configure(sensors(site.bus.port), SCAB, BLIGHT * (number % 2))
            running_daemon.node.reload_settings()
            site.wait()
            assert ("late-blight" in running_daemon.node.status.current.block().risks) == bool(number % 2)
        node = running_daemon.node
        hours = records(node, "hour")
        assert [hour["wet"] for hour in hours] == [False] * 7 + [True] * 12 + [False]
        assert all(hour["follows_previous"] for hour in hours[1:])
        assert [each["level"] for each in records(node, "alert", subject="apple-scab")] == [
            "moderate",
            "high",
        ]
        assert len(records(node, "notice")) == 1 and not records(node, "alert", kind="fault")


@pytest.mark.parametrize("slip", ["a typo", "another folder", "a busy port", "a part that fails"])
def test_bad_settings_change_nothing_and_are_a_fault_until_mended(site, slip, monkeypatch):
    port = free_port()
    good = site.configure(sensors(site.bus.port), SCAB, web(port)).read_text()
    monkeypatch.setattr("leafwatch.sinks.push.settings.NotifySettings.sink", lambda *_: {}["SECRET"])
    with running(site) as running_daemon, socket.create_server(("127.0.0.1", 0)) as busy:
        before = running_daemon.node.config
        bad = {
            "a typo": good.replace("apple-scab", "aple-scab"),
            "another folder": good.replace("[node]", '[node]\ndata_dir = "elsewhere"'),
            "a busy port": good.replace(f"port = {port}", f"port = {busy.getsockname()[1]}"),
            "a part that fails": good + '[[notify]]\nurl = "json://127.0.0.1/"',
        }
        site.config_path.write_text(bad[slip])
        with pytest.raises(LeafwatchError):
            running_daemon.reload()
        site.wait(hours=1)
        node = running_daemon.node
        assert (node.config, len(records(node, "hour")), status_of(port)) == (before, 1, 200)
        (alert,) = records(node, "alert", subject="settings")
        assert alert["reasons"][0]["code"] == "settings-refused" and "SECRET" not in alert["message"]
        site.config_path.write_text(good)
        running_daemon.reload()
        assert not running_daemon.node.status.current.faults


def test_the_page_answers_throughout_and_follows_its_own_settings(site):
    port, other_port, answers, is_done = free_port(), free_port(), [], threading.Event()

    def ask():
        while not is_done.is_set():
            answers.append(status_of(port))

    site.configure(sensors(site.bus.port), SCAB)
    with running(site) as running_daemon:
        site.configure(sensors(site.bus.port), SCAB, web(port))
        running_daemon.reload()
        (asking := threading.Thread(target=ask)).start()
        for _ in range(5):
            count = len(answers)
            running_daemon.reload()
            wait_until(lambda count=count: len(answers) > count or not asking.is_alive())
        assert asking.is_alive()
        is_done.set()
        asking.join()
        assert set(answers) == {200}
        site.configure(sensors(site.bus.port), SCAB, web(other_port, 'password = "long enough"'))
        running_daemon.reload()
        assert status_of(other_port) != 200
        with pytest.raises(httpx.ConnectError):
            status_of(port)


def test_the_daemon_takes_up_a_changed_file_and_a_sink_from_another_package(site, broker, tmp_path):
    packages = install_package(
        tmp_path, "to_file", FILE_SINK, "[leafwatch.sinks]\nfile = to_file:FileSettings"
    )
    sink = '[[sinks]]\ntype = "file"\npath = "out/alerts.jsonl"\n'
    search_path = f"{packages}:{os.environ.get('PYTHONPATH', '')}"
    config = site.configure(mqtt(broker.port))
    with Subscriber(broker.port) as subscriber, daemon(config, PYTHONPATH=search_path) as process:
        wait_until(lambda: subscriber.payloads("status"))
        site.configure(mqtt(broker.port), sink)
        (alert,) = wait_until(lambda: subscriber.json("alert"))
        assert (alert["subject"], alert["message"]) == (
            "file/file",
            "The file alerts.jsonl cannot be written.",
        )
        (site.folder / "out").mkdir()
        process.send_signal(signal.SIGHUP)
        written = site.folder / "out" / "alerts.jsonl"
        assert json.loads(wait_until(lambda: written.exists() and written.read_text())) == alert
        process.terminate()
        assert "Traceback" not in process.communicate()[1] and process.returncode == 0
