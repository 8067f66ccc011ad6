"""A camera's photos through the shipped networks and the node's rule."""

import json
import os
import threading
from datetime import timedelta

import numpy as np
import pytest
from PIL import Image, ImageDraw

from leafwatch.base.photo_paths import find_photos
from leafwatch.records.scan import ScanSettings, overlap
from leafwatch.vision import second_look
from leafwatch.vision.classifier import LeafClassifier
from leafwatch.vision.memory import Memory
from leafwatch.vision.watch import watch
from tests import needs
from tests.site import NOON
from tests.vision.photos import orchard_frame, saved

TOP_LEFT, SECOND_ROW_RIGHT = (0, 0, 0.25, 1 / 3), (0.75, 1 / 3, 0.25, 1 / 3)


@pytest.fixture(scope="module")
def symptoms():
    return LeafClassifier("symptoms")


def frame(number, rusty=()):
    """The light differs from one to the next."""
    return saved(orchard_frame(rusty, (1024, 768)).point(lambda level: level * (0.85, 1, 0.92)[number % 3]))


def folder_camera(classifier, every=timedelta(hours=9)):
    memory, times = Memory(), (NOON + number * every for number in range(99))
    return memory, lambda photo: watch(memory, classifier, photo, ScanSettings(), next(times))


def test_a_folder_tells_a_new_spot_after_an_old_one_and_learns_to_pass_over_it(symptoms):
    memory, see = folder_camera(symptoms)
    reports = [each for number in range(4) for each in see(frame(number, [0])).reports]
    assert {each.kind for each in reports} == {"first_day"}
    for each in reports:
        assert overlap(each.box, TOP_LEFT)
        memory.answer(each.label, each.box, is_disease=False)
    assert not see(frame(4, [0])).verdict.symptoms

    alerts = [each for number in range(3) for each in see(frame(number, [0, 7])).reports if each.is_alert]
    assert alerts and all(overlap(each.box, SECOND_ROW_RIGHT) for each in alerts)


def test_a_phone_s_close_up_is_told_at_once(symptoms):
    photo = find_photos(needs.real_data("leaves/apple-field/train/rust"))[5].read_bytes()
    assert [each.kind for each in folder_camera(symptoms)[1](photo).reports] == ["new"]


def test_a_frozen_picture_is_noticed_under_a_running_clock(symptoms):
    see = folder_camera(symptoms, timedelta(hours=3))[1]
    stills = [orchard_frame(size=(1024, 768)) for _ in range(3)]
    for hour, still in enumerate(stills):
        ImageDraw.Draw(still).text((20, 20), f"1{hour}:0{hour}:3{hour}", font_size=40)
    assert [see(saved(each)).is_frozen for each in stills] == [False, False, True]
    assert not see(frame(0)).is_frozen


def test_a_view_that_is_too_far_gives_its_cause_and_nothing_else(symptoms):
    see = folder_camera(symptoms)[1]
    for seen in (see(each.read_bytes()) for each in find_photos(needs.real_data("cameras/ficus"))):
        assert (seen.verdict.cause.code, seen.verdict.label, seen.reports) == ("leaves-too-far", None, [])


@pytest.mark.parametrize("mix", [(1.3, 0.6, 1.5), (1.5, 0.85, 1.4)], ids=["purple", "pink"])
def test_so_does_a_colour_cast(symptoms, mix):
    tinted = np.clip(np.asarray(orchard_frame([7])) * mix * np.array(0.7), 0, 255).astype(np.uint8)
    verdict = symptoms.judge(saved(Image.fromarray(tinted)))
    assert (verdict.cause.code, verdict.symptoms) == ("photo-colour-cast", {})


def test_the_large_network_is_loaded_on_need_and_freed_when_idle(monkeypatch):
    monkeypatch.setattr(second_look, "_IDLE_S", 0)
    loads, load = [], second_look.load_model
    monkeypatch.setattr(second_look, "load_model", lambda *arguments: loads.append(1) or load(*arguments))
    classifier = LeafClassifier("symptoms")
    assert not loads
    classifier.large.name()
    for timer in threading.enumerate():
        if isinstance(timer, threading.Timer) and not timer.interval:
            timer.join()
    classifier.large.name()
    assert len(loads) == 2


def test_classify_fixed_goes_by_the_frames_times(leafwatch, tmp_path):
    for number in range(8):
        path = tmp_path / f"{9 - number}.jpg"
        path.write_bytes(frame(number, [7] if number >= 4 else []))
        os.utime(path, (0, (NOON + timedelta(hours=9 * number)).timestamp()))
    (tmp_path / "cut.jpg").write_bytes(frame(0)[:200])
    lines = map(json.loads, leafwatch("classify", "--fixed", "--json", tmp_path).stdout.splitlines())
    (alert,) = [line for line in lines if line.get("type") == "alert"]
    assert alert["file"] == str(tmp_path / "3.jpg")
    assert NOON.fromisoformat(alert["time"]) == NOON + timedelta(hours=54)
    assert overlap(alert["box"], SECOND_ROW_RIGHT)
