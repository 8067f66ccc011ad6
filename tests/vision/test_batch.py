import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from leafwatch.base.errors import InputError
from leafwatch.vision.batch import map_photos


def work(classifier, number):
    if number < 0:
        raise InputError(f"photo {number} is wrong")
    return number, classifier.manifest.name, os.getpid()


def test_results_keep_their_order_and_come_from_other_processes(classifier):
    numbers, names, pids = zip(*map_photos(work, classifier, range(500), 3), strict=True)
    assert (numbers, set(names)) == (tuple(range(500)), {"drawn"})
    assert os.getpid() not in pids


def test_an_error_reaches_the_caller(classifier):
    with pytest.raises(InputError, match="photo -9 is wrong"):
        list(map_photos(work, classifier, range(-9, 50), 2))


def interrupt(parent):
    parent.send_signal(signal.SIGINT)


def interrupt_again_and_again(parent):
    for _ in range(50):
        os.killpg(parent.pid, signal.SIGINT)
        time.sleep(0.0005)


def insist(parent):
    for _ in range(50):
        parent.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            parent.wait(0.4)


@pytest.mark.parametrize(
    ("stop", "photo_s"),
    [(subprocess.Popen.kill, 0.01), (interrupt, 0.01), (interrupt_again_and_again, 0.01), (insist, 600)],
)
def test_nothing_is_left_running(stop, photo_s):
    script = f"""
import signal, time
from leafwatch.vision.batch import map_photos
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
def work(classifier, seconds):
    time.sleep(seconds)
for _ in map_photos(work, None, [0.01] * 100 + [{photo_s}] * 100_000, 3):
    print("working", flush=True)
"""
    parent = subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, start_new_session=True)
    assert parent.stdout.readline() == b"working\n"
    for _ in range(95):  # by now the workers have reached the later photos
        parent.stdout.readline()
    stop(parent)
    parent.communicate(timeout=20)  # the pipe closes only when every worker has gone
    assert parent.returncode != 0


def test_ctrl_c_works_as_before_once_the_photos_are_done(classifier):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        photos = map_photos(work, classifier, range(500), 2)
        next(photos)
        signal.raise_signal(signal.SIGINT)
        with pytest.raises(KeyboardInterrupt):
            next(photos)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
