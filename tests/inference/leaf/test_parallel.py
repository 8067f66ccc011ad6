import os
import signal
import subprocess
import sys
import time

import pytest

from leafwatch.base.errors import InputError
from leafwatch.inference.leaf.parallel import parallel_map


def test_results_keep_their_order_and_come_from_other_processes():
    results = list(parallel_map(lambda number: (number, os.getpid()), range(500), 3))
    assert [number for number, _ in results] == list(range(500))
    assert os.getpid() not in {pid for _, pid in results}


def test_an_error_reaches_the_caller():
    def refuse(number):
        raise InputError(f"photo {number} is wrong")

    with pytest.raises(InputError, match="photo 0 is wrong"):
        list(parallel_map(refuse, range(50), 2))


def interrupt_twice(parent):
    for _ in range(2):
        os.killpg(parent.pid, signal.SIGINT)
        time.sleep(0.005)


@pytest.mark.parametrize("stop", [subprocess.Popen.kill, interrupt_twice])
def test_nothing_is_left_running(stop):
    script = """
import time
from leafwatch.inference.leaf.parallel import parallel_map
for _ in parallel_map(time.sleep, [0.01] * 100_000, 3):
    print("working", flush=True)
"""
    parent = subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, start_new_session=True)
    assert parent.stdout.readline() == b"working\n"
    stop(parent)
    parent.communicate(timeout=20)  # the pipe closes only when every worker has gone
    assert parent.returncode != 0
