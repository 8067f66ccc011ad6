"""Every camera of the node: real ones if configured, or else a stand-in for each way that photos arrive."""

import itertools
import os
import sys
from functools import partial

import pytest

from leafwatch.base.errors import DeviceError
from leafwatch.isolation.process import IsolatedProcess
from leafwatch.sim.leaves import draw_leaf
from leafwatch.sources.cameras.capture import take_photo
from leafwatch.sources.cameras.encoded import fingerprint
from leafwatch.sources.cameras.folder import new_photos
from leafwatch.vision.classifier import LeafClassifier
from tests.sources.cameras.support import LEAF, camera, tcp_server

DRAW = """
import os, sys, leafwatch.sim.leaves
sys.stdout.buffer.write(leafwatch.sim.leaves.draw_leaf("rust", os.getpid()))
"""


@pytest.fixture(scope="module")
def cameras(hil_config, tmp_path_factory):
    if hil_config:
        yield hil_config.cameras
        return
    folder = tmp_path_factory.mktemp("camera")
    (folder / "leaf.jpg").write_bytes(LEAF)
    seeds = itertools.count()

    def snapshot(client):
        client.recv(4096)
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n" + draw_leaf("scab", next(seeds)))

    with tcp_server(snapshot) as port:
        yield [
            camera("folder", name="folder", path=folder),
            camera("http", name="http", url=f"http://127.0.0.1:{port}/"),
            camera("command", name="command", command=[sys.executable, "-c", DRAW]),
        ]


@pytest.fixture(scope="module")
def isolated():
    with IsolatedProcess() as process:
        yield process


def one_photo(settings, isolated):
    if settings.type != "folder":
        return take_photo(settings, isolated)
    new = next(new_photos(settings, lambda _: False), None)
    assert new, f"{settings.name}: put a photo into {settings.path}"
    return new.photo


def test_each_camera_gives_a_photo_that_is_good_enough_to_judge(cameras, isolated):
    for settings in cameras:
        verdict = LeafClassifier(settings.model).judge(one_photo(settings, isolated), settings.scan)
        assert verdict.status not in ("unreadable", "poor_image"), f"{settings.name}: {verdict.reason}"


def test_each_live_camera_gives_a_new_picture_every_time(cameras, isolated):
    for settings in cameras:
        if settings.type != "folder":
            assert len({fingerprint(take_photo(settings, isolated)) for _ in range(3)}) == 3, settings.name


def test_each_camera_works_again_after_the_vision_process_has_died(cameras, isolated):
    for settings in cameras:
        with pytest.raises(DeviceError, match="exit status 1"):
            isolated.call(partial(os._exit, 1), 60, "ending")
        assert one_photo(settings, isolated), settings.name
