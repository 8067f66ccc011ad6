"""A fleet on one Mosquitto on loopback, followed by `leafwatch watch`: python -m tools.bench_fleet

Each simulated node is the real store, journal and MQTT sink, fed with synthetic alerts and risks;
it has no sensors or cameras. The broker restarts midway, and later so does the watcher.
"""

import json
import logging
import multiprocessing
import os
import resource
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack
from datetime import datetime, timedelta, timezone
from multiprocessing.synchronize import Barrier
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from leafwatch.base.clock import SystemClock
from leafwatch.base.reason import Reason
from leafwatch.config.root import Config
from leafwatch.node.services import Services
from leafwatch.node.wiring import make_jobs
from leafwatch.records.alert import Alert, Risk
from leafwatch.store.store import Store
from tests.broker import Mosquitto, wait_until
from tools.processes import cpu_ms

NODES_PER_PROCESS = 125  # paho waits in select(), which takes no file number past 1023
PATIENCE_S = 120
SENDERS = 4


def synthetic_alert(node: str, number: int) -> Alert:
    now = datetime.now(timezone.utc)
    return Alert(
        id=f"{node}/{number}",
        time=now,
        node=node,
        kind="infection",
        subject="apple-scab",
        level="high",
        message="Synthetic: the leaves have been wet long enough, at this temperature, for an infection.",
        evidence={"wet_hours": 11, "mean_temp_c": 14.2},
        valid_until=now + timedelta(days=1),
    )


def start_node(node: str, folder: Path, port: int) -> Services:
    config = Config.model_validate(
        {
            "node": {"id": node, "data_dir": folder / node, "setting": "field", "timezone": "UTC"},
            "mqtt": {"host": "127.0.0.1", "port": port},
            "diseases": [{"model": "apple-scab"}],
        }
    )
    services = Services(config, Store(config.node.data_dir), SystemClock())
    *_, sink = make_jobs(services)

    def send_forever() -> None:
        while True:
            sink.step()

    threading.Thread(target=send_forever, daemon=True).start()
    return services


def run_nodes(names: list[str], folder: Path, port: int, alerts: int, seconds: float, start: Barrier) -> None:
    logging.disable()
    nodes = [start_node(name, folder, port) for name in names]
    start.wait(2 * PATIENCE_S)
    began = time.monotonic()
    for turn in range(alerts * len(names)):
        time.sleep(max(0, began + seconds * turn / (alerts * len(names)) - time.monotonic()))
        number, index = divmod(turn, len(names))
        alert = synthetic_alert(names[index], number)
        nodes[index].journal.save(alerts=[alert])
        risk = Risk(time=alert.time, level="high", progress=1, reasons=[Reason("quoted", text=alert.message)])
        nodes[index].status.update_block(None, predictions={alert.subject: risk})
    time.sleep(2 * PATIENCE_S)  # until the benchmark ends this process


class Watch:
    """`leafwatch watch --json`, whose runs all add to one file."""

    def __init__(self, folder: Path, port: int) -> None:
        self.alerts: Counter[str] = Counter()
        self.recovered = 0
        self.online: set[str] = set()
        self.with_risk: set[str] = set()
        self._folder = folder
        self._port = port
        self._output = folder / f"watch-{port}.jsonl"
        self._read_to = 0

    def start(self) -> None:
        command = ["-m", "leafwatch", "watch", "--json", "--host", "127.0.0.1", "--port", str(self._port)]
        environment = {**os.environ, "XDG_STATE_HOME": str(self._folder)}
        with self._output.open("ab") as output:
            self.process = subprocess.Popen(
                [sys.executable, *command], stdout=output, stderr=subprocess.PIPE, env=environment
            )
        assert self.process.stderr and b"Connected" in self.process.stderr.readline()

    def stop(self) -> None:
        if self.process.poll() is None:
            self.process.terminate()
            self.process.communicate()
        self.read()

    def read(self) -> "Watch":
        with self._output.open("rb") as output:
            output.seek(self._read_to)
            lines = output.read().split(b"\n")[:-1]
        self._read_to += sum(len(line) + 1 for line in lines)
        for change in map(json.loads, lines):
            if change["type"] == "alert":
                self.alerts[change["id"]] += 1
                self.recovered += "recovered" in change
            elif change["type"] == "risk":
                self.with_risk.add(change["node"])
            elif change["type"] == "status":
                (self.online.add if change["online"] else self.online.discard)(change["node"])
        return self

    def wait_for(self, alerts: int, online: int = 0, with_risk: int = 0) -> None:
        """Gives up quietly: the counts then show what is missing."""
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            self.read()
            if len(self.alerts) >= alerts and len(self.online) >= online and len(self.with_risk) >= with_risk:
                return
            time.sleep(0.05)


def cpu_s(pid: int) -> float:
    return cpu_ms(pid) / 1000


def peak_mb(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) // 1024


def delivery(folder: Path, nodes: int, alerts: int, seconds: float, queue: int) -> dict[str, float]:
    names = [f"node-{number}" for number in range(nodes)]
    shares = [names[first : first + NODES_PER_PROCESS] for first in range(0, nodes, NODES_PER_PROCESS)]
    context = multiprocessing.get_context("spawn")
    start = context.Barrier(len(shares) + 1)
    with Mosquitto(folder, f"max_queued_messages {queue}", persistence=True) as broker, ExitStack() as stack:
        watch = Watch(folder, broker.port)
        watch.start()
        stack.callback(watch.stop)
        for share in shares:
            process = context.Process(
                target=run_nodes, args=(share, folder, broker.port, alerts, seconds, start)
            )
            process.start()
            stack.callback(process.join)
            stack.callback(process.kill)
        watch.wait_for(0, online=nodes)
        start.wait(PATIENCE_S)
        began = time.monotonic()
        watch.wait_for(nodes * alerts // 2)
        before_restart = len(watch.alerts)
        broker.restart()
        watch.wait_for(nodes * alerts * 3 // 4)
        watch.stop()
        watch.online.clear()
        watch.with_risk.clear()
        watch.start()
        watch.wait_for(nodes * alerts, online=nodes, with_risk=nodes)
        took_s = round(time.monotonic() - began)
        memory = {"broker_mb": peak_mb(broker.process.pid), "watch_mb": peak_mb(watch.process.pid)}
        watch.stop()
    expected = {f"{name}/{number}" for name in names for number in range(alerts)}
    return {
        "nodes": nodes,
        "online_at_end": len(watch.online),
        "with_risk_at_end": len(watch.with_risk),
        "alerts": len(expected),
        "took_s": took_s,
        "before_broker_restart": before_restart,
        "lost": len(expected - set(watch.alerts)),
        "repeated": watch.alerts.total() - len(watch.alerts),
        "recovered_from_lists": watch.recovered,
        **memory,
    }


def rate(folder: Path, count: int) -> dict[str, float]:
    """Alerts as fast as mosquitto_pub sends them, with a queue that can hold them all."""
    folder.mkdir()
    for sender in map(str, range(SENDERS)):
        lines = (synthetic_alert(sender, number).model_dump_json() for number in range(count // SENDERS))
        (folder / sender).write_text("\n".join(lines) + "\n")
    with Mosquitto(folder, f"max_queued_messages {count}", persistence=True) as broker, ExitStack() as stack:
        watch = Watch(folder, broker.port)
        watch.start()
        stack.callback(watch.stop)
        publish = ["mosquitto_pub", "-h", "127.0.0.1", "-p", str(broker.port), "-q", "1", "-t"]
        subprocess.run([*publish, "leafwatch/0/status", "-r", "-m", "online"], check=True)
        wait_until(lambda: watch.read().online)
        began, watch_before_s = time.monotonic(), cpu_s(watch.process.pid)
        for sender in map(str, range(SENDERS)):
            alerts = stack.enter_context((folder / sender).open())
            process = subprocess.Popen([*publish, f"leafwatch/{sender}/alert", "-l"], stdin=alerts)
            stack.callback(process.wait)
            stack.callback(process.kill)
        watch.wait_for(count)
        got = len(watch.alerts)
        return {
            "burst": count,
            "lost": count - got,
            "per_s": round(got / (time.monotonic() - began)),
            "per_broker_cpu_s": round(got / max(0.01, cpu_s(broker.process.pid))),
            "per_watch_cpu_s": round(got / max(0.01, cpu_s(watch.process.pid) - watch_before_s)),
        }


@click.command(help=__doc__)
@click.option("--nodes", type=click.IntRange(0, 2000), default=1000, show_default=True)
@click.option("--alerts", type=click.IntRange(1, 20), default=4, show_default=True, help="From each node.")
@click.option(
    "--seconds", type=click.FloatRange(0, 120), default=30, show_default=True, help="To raise them."
)
@click.option(
    "--burst", type=click.IntRange(0, 200_000), default=40_000, show_default=True, help="For the rate."
)
@click.option("--queue", default=100_000, show_default=True, help="Mosquitto's own default is 1000.")
def main(nodes: int, alerts: int, seconds: float, queue: int, burst: int) -> None:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 8192), most_files))
    results = []
    with TemporaryDirectory() as folder:
        if nodes:
            results.append(delivery(Path(folder), nodes, alerts, seconds, queue))
        if burst >= SENDERS:
            results.append(rate(Path(folder, "rate"), burst - burst % SENDERS))
    for result in results:
        click.echo(json.dumps(result))
    sys.exit(any(result["lost"] or result.get("repeated") for result in results))


if __name__ == "__main__":
    main()
