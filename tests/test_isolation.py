import logging
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from leafwatch.base.errors import DeviceError, ModelError
from leafwatch.isolation.process import IsolatedProcess
from tests.isolated_calls import is_running, wait_for_the_end_of
from tests.waiting import wait_until

CALLS = "tests.isolated_calls"
AMPLE_S = 120


@pytest.fixture
def isolated():
    with IsolatedProcess() as process:
        yield process


def child_pid(isolated):
    return isolated.call("os:getpid", deadline_s=AMPLE_S)


def test_one_child_serves_every_thread_and_outlives_the_one_that_started_it(isolated):
    def call(number):
        photo = bytes([number]) * 1_000_000
        assert isolated.call("builtins:bytes", photo, deadline_s=AMPLE_S) == photo
        return child_pid(isolated)

    with ThreadPoolExecutor(6) as threads:
        pids = set(threads.map(call, range(24)))
    assert pids == {child_pid(isolated)} != {os.getpid()}
    assert isolated.call("os:getppid", deadline_s=AMPLE_S) == os.getpid()


def test_a_hang_ends_the_whole_group_and_the_next_call_works(isolated, tmp_path):
    isolated.call(f"{CALLS}:is_running", 1, deadline_s=AMPLE_S)
    first = child_pid(isolated)
    with pytest.raises(DeviceError, match="the capture did not finish within 2 s"):
        isolated.call(f"{CALLS}:hang", tmp_path / "pids", deadline_s=2, doing="the capture")
    wait_for_the_end_of(tmp_path / "pids")
    assert child_pid(isolated) != first


def test_logging_does_not_put_off_the_deadline(isolated):
    with pytest.raises(DeviceError, match="did not finish"):
        isolated.call(f"{CALLS}:talk_for_ever", deadline_s=0.5)


def test_a_child_that_does_not_even_read_meets_the_deadline(isolated):
    os.kill(child_pid(isolated), signal.SIGSTOP)
    with pytest.raises(DeviceError, match="did not finish"):
        isolated.call("builtins:len", bytes(10_000_000), deadline_s=0.2)


def test_a_caller_behind_a_hang_is_answered(isolated, tmp_path):
    with ThreadPoolExecutor() as threads:
        hung = threads.submit(isolated.call, f"{CALLS}:hang", tmp_path / "pids", deadline_s=AMPLE_S)
        wait_until((tmp_path / "pids").exists)
        waiting = threads.submit(isolated.call, "operator:add", 1, 2, deadline_s=AMPLE_S)
        os.kill(int((tmp_path / "pids").read_text().split()[0]), signal.SIGKILL)
        assert "SIGKILL" in str(hung.exception()) and "out of memory" in str(hung.exception())
        assert waiting.result() == 3


def test_the_child_and_its_children_die_with_a_killed_parent(tmp_path):
    script = f"""
import pathlib, sys
from leafwatch.isolation.process import IsolatedProcess
IsolatedProcess().call("{CALLS}:hang", pathlib.Path(sys.argv[1]), deadline_s=600)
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
        isolated.call(f"{CALLS}:refuse", deadline_s=AMPLE_S)
    with pytest.raises(DeviceError, match="operator:truediv failed: ZeroDivisionError"):
        isolated.call("operator:truediv", 1, 0, deadline_s=AMPLE_S)
    with pytest.raises(DeviceError, match="pickle"):
        isolated.call("threading:Lock", deadline_s=AMPLE_S)
    assert child_pid(isolated) == first


def test_log_records_reach_the_parent_and_prints_stay_off_its_output(isolated, caplog, capfd):
    caplog.set_level(logging.INFO, "leafwatch")
    isolated.call(f"{CALLS}:talk", deadline_s=AMPLE_S)
    isolated.call("builtins:exec", "import sys; sys.stdout.flush()", deadline_s=AMPLE_S)
    assert caplog.record_tuples == [("leafwatch.child", logging.INFO, "100% on CPU")]
    assert capfd.readouterr() == ("", "chatter\n")


@pytest.mark.parametrize(
    ("runtime", "diagnosis"),
    [
        ("import os, signal; os.kill(os.getpid(), signal.SIGILL)", "SIGILL .* while loading ONNX Runtime"),
        ("import os; os._exit(132)", "exit status 132 while loading ONNX Runtime"),
        ("raise ImportError('built for NumPy 1.x')", "ONNX Runtime .* does not load.*NumPy 1.x"),
    ],
)
def test_a_runtime_that_does_not_suit_the_processor_is_named(
    isolated, tmp_path, monkeypatch, runtime, diagnosis
):
    (tmp_path / "onnxruntime.py").write_text(runtime)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(DeviceError, match=diagnosis):
        isolated.call("leafwatch.inference.runtime:load_model", deadline_s=AMPLE_S)
    assert isolated.call("operator:add", 1, 2, deadline_s=AMPLE_S) == 3


def test_a_later_crash_is_not_blamed_on_loading(isolated, tmp_path, monkeypatch):
    (tmp_path / "onnxruntime.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(DeviceError, match=r"SIGABRT .* while judging a photo$"):
        isolated.call(f"{CALLS}:crash_after_loading", deadline_s=AMPLE_S, doing="judging a photo")


def test_a_child_that_died_while_idle_costs_no_call(isolated):
    first = child_pid(isolated)
    os.kill(first, signal.SIGKILL)
    wait_until(lambda: not is_running(first))
    assert child_pid(isolated) != first


def test_close_interrupts_a_call_and_is_final(isolated, tmp_path):
    with ThreadPoolExecutor() as threads:
        hung = threads.submit(isolated.call, f"{CALLS}:hang", tmp_path / "pids", deadline_s=600)
        wait_until((tmp_path / "pids").exists)
        isolated.close()
        assert "the node stopped" in str(hung.exception())
    wait_for_the_end_of(tmp_path / "pids")
    with pytest.raises(DeviceError, match="stopping"):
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
            isolated.call("os:_exit", 3, deadline_s=AMPLE_S)
    assert pipes_and_sockets() <= before
