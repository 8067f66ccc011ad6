import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

import click
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafwatch.fleet.nodes import Nodes
from leafwatch.fleet.table import table
from tests import needs
from tests.broker import Mosquitto, free_port
from tests.fleet.support import LATER, alert, notice, send
from tests.site import NOON, SCAB, blocks, mqtt

ESCAPES = "\x1b]0;owned\x07\x9b2J\r\n\u202e"


def risk(level):
    return {"time": NOON.isoformat(), "level": level, "progress": None, "reason": "Because."}


def summary(**faults):
    known = {"wet": None, "wetness_source": "unknown", "verdicts": {}}
    return {"time": NOON.isoformat(), "time_trusted": True, "faults": faults, **known}


@pytest.fixture(autouse=True)
def state_home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("LEAFWATCH_CONFIG", str(tmp_path / "absent.toml"))


def command(broker, *options):
    address = ["--host", "127.0.0.1", "--port", str(broker.port)] if broker else []
    return [sys.executable, "-m", "leafwatch", "watch", *address, *options]


@contextmanager
def watching(broker, *options):
    with subprocess.Popen(command(broker, *options), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.wait()


def next_of(process, kind):
    return next(change for change in map(json.loads, process.stdout) if change["type"] == kind)


def test_each_alert_comes_once_across_restarts_of_the_watcher_and_the_broker(tmp_path):
    with Mosquitto(tmp_path, persistence=True) as broker:
        send(broker, "leafwatch/a/status", "online", retain=True)
        with watching(broker, "--json") as watch:
            assert next_of(watch, "status") == {"type": "status", "node": "a", "online": True}
            for number in (1, 1, 2):
                send(broker, "leafwatch/a/alert", alert(number))
            assert [next_of(watch, "alert") for _ in range(2)] == [
                {"type": "alert", **alert(n)} for n in (1, 2)
            ]
            broker.restart()
            send(broker, "leafwatch/a/alert", alert(3))
            assert next_of(watch, "alert")["id"] == "a/3"
        assert watch.returncode == 0
        for number in (1, 3, 4):
            send(broker, "leafwatch/a/alert", alert(number))
        with watching(broker, "--json") as watch:
            assert next_of(watch, "alert")["id"] == "a/4"


def test_an_alert_that_could_not_be_printed_comes_again(broker):
    send(broker, "leafwatch/a/status", "online", retain=True)
    with watching(broker, "--json") as watch:
        next_of(watch, "status")
        watch.stdout.close()
        send(broker, "leafwatch/a/alert", alert(1))
        watch.wait()
    with watching(broker, "--json") as watch:
        assert next_of(watch, "alert")["id"] == "a/1"


def test_a_current_alert_that_the_broker_lost_is_recovered_from_the_nodes_list(broker):
    whole, expired, lost = (
        alert(1, valid_until=LATER, evidence={"a": 1}),
        alert(2),
        alert(3, valid_until=LATER),
    )
    send(broker, "leafwatch/a/recent", {"alerts": [whole | {"evidence": {}}, expired, lost]}, retain=True)
    send(broker, "leafwatch/a/alert", whole, retain=True)
    with watching(broker, "--json") as watch:
        assert next_of(watch, "alert") == {"type": "alert", **whole}
        assert next_of(watch, "alert") == {"type": "alert", **lost, "recovered": True}


def test_it_follows_the_node_of_a_configuration(site, broker):
    config = site.configure(mqtt(broker.port), SCAB)
    with site.running(), watching(None, "--json", "--config", config) as watch:
        found = next_of(watch, "risk")
        assert (found["node"], found["subject"], found["level"]) == ("house-1", "apple-scab", "unknown")


def test_it_follows_blocks_and_notices(site, broker):
    config = site.configure(mqtt(broker.port), blocks("north"), SCAB)
    send(broker, "leafwatch/a/recent", {"alerts": [], "notices": [notice(1), notice(2)]}, retain=True)
    with site.running(), watching(None, "--json", "--config", config) as watch:
        send(broker, "leafwatch/a/notice", notice(1), retain=True)
        changes = []
        for change in map(json.loads, watch.stdout):
            changes.append(change)
            kinds = [each["type"] for each in changes]
            if "risk" in kinds and kinds.count("notice") == 2:
                break
    assert [each["id"] for each in changes if each["type"] == "notice"] == ["a/notice/1", "a/notice/2"]
    assert {(each["block"], each["subject"]) for each in changes if each["type"] == "risk"} == {
        ("north", "apple-scab")
    }


def test_two_watchers_do_not_fight_over_a_session(broker):
    send(broker, "leafwatch/a/status", "online", retain=True)
    with watching(broker, "--json") as first:
        next_of(first, "status")
        second = subprocess.run(command(broker, "--json"), capture_output=True, text=True)
        assert second.returncode == 1
        assert "--session" in second.stderr
        third = subprocess.run(command(broker, "--session", "../x", "--seconds", "0.1"), capture_output=True)
        assert third.returncode == 0
        assert b"LAST ALERT" in third.stdout


def test_the_live_table_passes_no_escape_to_the_terminal(broker, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    send(broker, "leafwatch/a/status", "online", retain=True)
    send(broker, "leafwatch/b/summary", b"\xff not json", retain=True)
    send(broker, "leafwatch/a/alert", alert(1, message=f"Look{ESCAPES}", subject=ESCAPES), retain=True)
    screen, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen(command(broker), stdout=terminal) as process:
        os.close(terminal)
        while b"Look" not in shown or b"Ignored" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert process.returncode == 0
    assert not any(odd.encode() in shown for odd in ("\x1b]", "\x07", "\x9b", "\u202e"))
    assert "Nodes: 1. Online: 1." in shown.decode().partition("\x1b[?1049l")[2]


def test_the_password_comes_from_the_environment(tmp_path, monkeypatch):
    passwords = tmp_path / "passwords"
    subprocess.run([needs.program("mosquitto_passwd"), "-b", "-c", passwords, "ana", "sesame"], check=True)
    with Mosquitto(tmp_path, f"password_file {passwords}") as broker:
        for password, status in [("sesame", 0), ("mistaken", 1)]:
            monkeypatch.setenv("LEAFWATCH_MQTT_PASSWORD", password)
            result = subprocess.run(
                command(broker, "--username", "ana", "--seconds", "0.1"), capture_output=True
            )
            assert result.returncode == status
            assert password.encode() not in result.stdout + result.stderr
    assert b"refuses the connection" in result.stderr


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        ([], "name a broker with --host"),
        (["--port", "1"], "need --host"),
        (["--host", "ana:sesame@127.0.0.1"], "address alone"),
        (["--host", "127.0.0.1", "--config", "node.toml"], "leave it out"),
    ],
)
def test_a_mistake_gets_its_cure(leafwatch, options, cure):
    result = leafwatch("watch", *options)
    assert result.exit_code == 1
    assert cure in result.stderr
    assert "sesame" not in result.stderr


def test_a_broker_that_is_not_there_ends_it():
    options = "--host", "127.0.0.1", "--port", str(free_port())
    result = subprocess.run(command(None, *options), capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    assert "cannot be reached" in result.stderr


def nodes_after(*messages):
    nodes = Nodes(is_new=lambda _: True)
    for subtopic, message in messages:
        text = json.dumps(message) if isinstance(message, dict) else message
        nodes.hear(f"leafwatch/{subtopic}", text.encode())
    return nodes


def test_the_table_puts_first_what_needs_a_look():
    nodes = nodes_after(
        *((f"{name}/status", "online") for name in ("calm", "blind", "sick", "gone", "soon", "later")),
        ("later/advice/scab", {"action": "cure", "deadline": (NOON + timedelta(hours=50)).isoformat()}),
        ("soon/advice/b/scab", {"action": "protect", "deadline": (NOON + timedelta(hours=33)).isoformat()}),
        ("calm/risk/scab", risk("none")),
        ("calm/risk/dropped", risk("high")),
        ("calm/risk/dropped", ""),
        ("gone/status", ""),
        ("blind/risk/scab", risk("low")),
        ("blind/risk/rust", risk("unknown")),
        ("blind/summary", summary(weather="No readings.")),
        ("sick/risk/a/scab", risk("high")),
        ("sick/risk/b/scab", risk("low")),
        ("sick/risk/c/scab", risk("high")),
        ("sick/risk/c/scab", ""),
        ("sick/recent", {"alerts": [alert(1, "sick"), alert(2, "sick", block="a")]}),
        ("温室/status", "offline"),
    )
    lines = table(nodes.states, NOON + timedelta(hours=30), columns=120, most=10)
    assert list(map(click.unstyle, lines)) == [
        "NODE   STATUS   VERSION  REPORTED  SPRAY      RISK           FAULTS   LAST ALERT",
        "soon   online   -        -         in 3 h: b  -              -        -",
        "later  online   -        -         in 20 h    -              -        -",
        "sick   online   -        -         -          high: a/scab   -        30 h ago, expired, a: "
        "Alert 2.",
        "blind  online   -        30 h ago  -          unknown: rust  weather  -",
        "温室   offline  -        -         -          -              -        -",
        "calm   online   -        -         -          none           -        -",
    ]
    assert list(map(click.unstyle, table(nodes.states, NOON, columns=10, most=1))) == [
        "NODE  STA…",
        "soon  onl…",
        "… and 5 more",
    ]


@pytest.mark.parametrize(
    "message",
    [
        ("b/alert", alert(1, node="a")),
        ("a/alert", "[" * 100_000),
        ("a/alert", alert(1, message="x" * 2_000_000)),
        ("a/alert", json.dumps(alert(1, message="?")).replace("?", r"\ud800")),
        ("a/status", "on"),
    ],
    ids=["another's name", "nested", "huge", "surrogate", "status"],
)
def test_a_foreign_message_is_refused(message):
    with pytest.raises(ValueError, match=r"\w"):
        nodes_after(message)


odd_values = st.sampled_from(
    [
        None,
        [],
        {},
        float("nan"),
        {"x": float("inf")},
        1e308,
        ESCAPES,
        "0001-01-01T00:00+14:00",
        "9999-12-31T23:59-12:00",
    ]
)
samples = {"alert": alert(1), "risk/scab": risk("high"), "summary": summary(), "recent": {"alerts": []}}


@pytest.mark.parametrize("subtopic", samples)
@given(value=odd_values, data=st.data())
def test_an_odd_field_is_refused_or_shown_safely(subtopic, value, data):
    fields = samples[subtopic] | {data.draw(st.sampled_from(list(samples[subtopic]))): value}
    nodes, change = nodes_after(), None
    with suppress(ValueError):
        change = nodes.hear(f"leafwatch/a/{subtopic}", json.dumps(fields).encode())
    json.dumps(change, allow_nan=False)
    assert all(click.unstyle(line).isprintable() for line in table(nodes.states, NOON, 200, 10))


def test_a_small_fleet_loses_and_repeats_nothing_across_restarts():
    needs.program("mosquitto")
    needs.program("mosquitto_pub")
    benchmark = [sys.executable, "-m", "tools.bench_fleet", "--nodes=20", "--seconds=2", "--burst=400"]
    output = subprocess.check_output(benchmark, cwd=Path(__file__).parents[2])
    delivery, rate = map(json.loads, output.splitlines())
    assert [delivery[key] for key in ("alerts", "lost", "repeated", "online_at_end")] == [80, 0, 0, 20]
    assert (rate["burst"], rate["lost"]) == (400, 0)
