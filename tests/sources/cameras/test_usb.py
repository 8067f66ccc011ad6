"""A fake stands in for the V4L2 device, on a clock that moves a thirtieth of a second with each frame."""

import itertools
from types import SimpleNamespace

import cv2
import pytest

from leafwatch.base.errors import DeviceError
from leafwatch.sim.leaves import draw_leaf
from leafwatch.sources.cameras import usb
from leafwatch.sources.cameras.capture import take_photo
from tests.sources.cameras.support import LEAF, camera, greened, look_alike, pixels, smeared

SCENE = pixels(LEAF)


@pytest.fixture
def photograph(monkeypatch):
    def photograph(frames, **keys):
        frames, reads, releases = iter(frames), [], []

        def read():
            reads.append(1)
            rgb = next(frames, None)
            return (False, None) if rgb is None else (True, cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))

        device = SimpleNamespace(
            isOpened=lambda: True, set=lambda *_: True, read=read, release=lambda: releases.append(1)
        )
        monkeypatch.setattr(cv2, "VideoCapture", lambda *_: device)
        monkeypatch.setattr(usb, "time", SimpleNamespace(monotonic=lambda: len(reads) / 30))
        try:
            return usb.capture(camera("usb", **keys))
        finally:
            assert releases == [1]

    return photograph


def then_the_scene(frames):
    return itertools.chain(frames, itertools.repeat(SCENE))


def lit(share):
    return cv2.convertScaleAbs(SCENE, alpha=share)


def test_a_camera_that_opens_and_gives_no_frame_points_to_rpicam_still(photograph):
    with pytest.raises(DeviceError, match="rpicam-still"):
        photograph([])


def test_a_queue_of_old_frames_is_drained_however_short_the_settling(photograph):
    old = [pixels(draw_leaf("healthy", 2))] * 4
    assert look_alike(photograph(then_the_scene(old), settle_s=0.001), LEAF)


def test_exposure_that_is_slow_to_settle_is_waited_for(photograph):
    dawn = [lit(0)] * 70 + [lit(step / 60) for step in range(60)]
    assert look_alike(photograph(then_the_scene(dawn)), LEAF)


def test_light_that_never_settles_and_darkness_still_give_a_photo(photograph):
    assert pixels(photograph(itertools.cycle([lit(0.8), SCENE]))).mean() > 100
    assert pixels(photograph(itertools.repeat(lit(0)))).max() == 0


def test_a_few_failed_reads_are_borne_but_not_a_camera_that_stops(photograph):
    assert look_alike(photograph(then_the_scene([None, None, SCENE, None])), LEAF)
    with pytest.raises(DeviceError, match="stopped sending"):
        photograph([SCENE] * 5)


def test_damaged_frames_are_never_the_photo(photograph):
    assert look_alike(photograph(then_the_scene([greened(SCENE)] * 80)), LEAF)
    with pytest.raises(DeviceError, match="smeared"):
        photograph(itertools.repeat(smeared(SCENE)), settle_s=0.2)


def test_an_unplugged_camera_never_occupies_the_shared_process(tmp_path):
    with pytest.raises(DeviceError, match="video9 does not exist"):
        take_photo(camera("usb", device=tmp_path / "video9"), isolated=None)


def test_opencv_itself_refuses_what_is_no_camera(tmp_path, isolated):
    (tmp_path / "video0").touch()
    with pytest.raises(DeviceError, match="does not open as a camera"):
        take_photo(camera("usb", device=tmp_path / "video0"), isolated)
