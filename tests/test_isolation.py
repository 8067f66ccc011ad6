import logging
import operator
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from leafwatch.base.errors import DeviceError, ModelError
from leafwatch.isolation.process import IsolatedProcess
from leafwatch.node import child
from tests import isolated_calls as calls
from tests.isolated_calls import is_running, wait_for_the_end_of
from tests.waiting import wait_until

AMPLE_S = 120


@pytest.fixture
def isolated():
    with IsolatedProcess() as process:
        yield process


def call(isolated, function, *arguments, deadline_s=AMPLE_S, doing="working"):
    return isolated.call(partial(function, *arguments), deadline_s, doing)


def child_pid(isolated):
    return call(isolated, os.getpid)


def test_one_child_serves_every_thread_and_outlives_the_one_that_started_it(isolated):
    def echo(number):
        photo = bytes([number]) * 1_000_000
        assert call(isolated, bytes, photo) == photo
        return child_pid(isolated)

    with ThreadPoolExecutor(6) as threads:
        pids = set(threads.map(echo, range(24)))
    assert pids == {child_pid(isolated)} != {os.getpid()}
    assert call(isolated, os.getppid) == os.getpid()


def test_a_hang_ends_the_whole_group_and_the_next_call_works(isolated, tmp_path):
    call(isolated, calls.is_running, 1)
    first = child_pid(isolated)
    with pytest.raises(DeviceError, match="The capture did not finish within 2 s"):
        call(isolated, calls.hang, tmp_path / "pids", deadline_s=2, doing="the capture")
    wait_for_the_end_of(tmp_path / "pids")
    assert child_pid(isolated) != first


def test_logging_does_not_put_off_the_deadline(isolated):
    with pytest.raises(DeviceError, match="did not finish"):
        call(isolated, calls.talk_for_ever, deadline_s=0.5)


def test_a_child_that_does_not_even_read_meets_the_deadline(isolated):
    os.kill(child_pid(isolated), signal.SIGSTOP)
    with pytest.raises(DeviceError, match="did not finish"):
        call(isolated, len, bytes(10_000_000), deadline_s=0.2)


def test_a_caller_behind_a_hang_is_answered(isolated, tmp_path):
    with ThreadPoolExecutor() as threads:
        hung = threads.submit(call, isolated, calls.hang, tmp_path / "pids")
        wait_until((tmp_path / "pids").exists)
        waiting = threads.submit(call, isolated, operator.add, 1, 2)
        os.kill(int((tmp_path / "pids").read_text().split()[0]), signal.SIGKILL)
        assert "SIGKILL" in str(hung.exception()) and "out of memory" in str(hung.exception())
        assert waiting.result() == 3


def test_the_child_and_its_children_die_with_a_killed_parent(tmp_path):
    script = """
import functools, pathlib, sys
from leafwatch.isolation.process import IsolatedProcess
from tests.isolated_calls import hang
IsolatedProcess().call(functools.partial(hang, pathlib.Path(sys.argv[1])), 600, "hanging")
"""
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path / "pids"], cwd=Path(__file__).parents[1]
    ) as node:
        try:
            wait_until((tmp_path / "pids").exists)
        finally:
            node.kill()
    wait_for_the_end_of(tmp_path / "pids")


def test_errors_come_back_and_cost_no_restart(isolated):
    first = child_pid(isolated)
    with pytest.raises(ModelError, match=r"^olive.onnx: cut off$"):
        call(isolated, calls.refuse)
    with pytest.raises(DeviceError, match="Working failed: ZeroDivisionError"):
        call(isolated, operator.truediv, 1, 0)
    with pytest.raises(DeviceError, match="pickle"):
        call(isolated, threading.Lock)
    assert child_pid(isolated) == first


def test_log_records_reach_the_parent_and_prints_stay_off_its_output(isolated, caplog, capfd):
    caplog.set_level(logging.INFO, "leafwatch")
    call(isolated, calls.talk)
    call(isolated, exec, "import sys; sys.stdout.flush()", {})
    assert caplog.record_tuples == [("leafwatch.child", logging.INFO, "100% on CPU")]
    assert capfd.readouterr() == ("", "chatter\n")


@pytest.mark.parametrize(
    ("runtime", "diagnosis"),
    [
        ("import os, signal; os.kill(os.getpid(), signal.SIGILL)", "SIGILL .* ONNX Runtime .* does not suit"),
        ("raise ImportError('built for NumPy 1.x')", "does not load.*NumPy 1.x.*reinstall"),
    ],
)
def test_a_runtime_that_does_not_suit_the_processor_is_named(
    isolated, tmp_path, monkeypatch, runtime, diagnosis
):
    (tmp_path / "onnxruntime.py").write_text(runtime)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(DeviceError, match=diagnosis):
        call(isolated, child.describe, "olive")
    assert call(isolated, operator.add, 1, 2) == 3


def test_a_later_crash_is_not_blamed_on_loading(isolated, tmp_path, monkeypatch):
    (tmp_path / "onnxruntime.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(DeviceError, match=r"SIGABRT .* while judging a photo\.$"):
        call(isolated, calls.crash_after_loading, doing="judging a photo")


def test_a_child_that_died_while_idle_costs_no_call(isolated):
    first = child_pid(isolated)
    os.kill(first, signal.SIGKILL)
    wait_until(lambda: not is_running(first))
    assert child_pid(isolated) != first


def test_close_interrupts_a_call_and_is_final(isolated, tmp_path):
    with ThreadPoolExecutor() as threads:
        hung = threads.submit(call, isolated, calls.hang, tmp_path / "pids", deadline_s=600)
        wait_until((tmp_path / "pids").exists)
        isolated.close()
        assert hung.exception().reason.code == "node-is-stopping"
    wait_for_the_end_of(tmp_path / "pids")
    with pytest.raises(DeviceError, match="stopped"):
        child_pid(isolated)


def test_restarts_leak_no_descriptor(isolated):
    def pipes_and_sockets():
        return {
            str(each.resolve())
            for each in Path("/proc/self/fd").iterdir()
            if each.is_socket() or each.is_fifo()
        }

    before = pipes_and_sockets()
    for _ in range(3):
        with pytest.raises(DeviceError, match="exit status 3"):
            call(isolated, os._exit, 3)
    assert pipes_and_sockets() <= before
