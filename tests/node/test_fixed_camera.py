"""A live camera with the default model, on synthetic frames of real apple leaves."""

import sys
from datetime import timedelta
from itertools import count

from PIL import Image, ImageDraw

from leafwatch.base.photo_paths import find_photos
from leafwatch.node.suspicions import SUSPICIONS
from tests import needs
from tests.site import NOON, SCAB, folder_camera, records, sensors
from tests.vision.photos import orchard_frame, saved
from tests.web.visitor import visiting

CODE = 'import os, sys; sys.stdout.buffer.write(open("frame.jpg", "rb").read() + os.urandom(4))'
CAMERA = (
    f'[[cameras]]\nname = "row"\ntype = "command"\nevery_s = 7200\ndaylight = "always"\n'
    f"command = ['{sys.executable}', '-c', '''{CODE}''']\n"
)


def show(site, image):
    (site.folder / "frame.jpg").write_bytes(saved(image))


def codes(alert):
    return [reason["code"] for reason in alert["reasons"]]


def asked(node):
    return [
        suspicion.kind for suspicion in node.store.get(SUSPICIONS) if suspicion.question(node.timeline.now())
    ]


def test_the_first_days_spot_is_a_question_and_a_new_one_an_alert_with_the_disease_that_is_due(site):
    site.configure(sensors(site.bus.port, every_s=3600), CAMERA, SCAB)
    show(site, orchard_frame(rusty=[7]))
    with site.running() as node:
        site.wait(hours=20)
        assert (asked(node), records(node, "alert", kind="symptom")) == (["first_day"], [])
        site.wait(hours=24)
        assert sum("/photo/row/" in " ".join(each["topics"]) for each in records(node, "notice")) == 1
    show(site, orchard_frame(rusty=[0]))
    with site.running(start=NOON + timedelta(days=12)) as node:
        site.wait(hours=4)
        (alert,) = records(node, "alert", kind="symptom")
    assert codes(alert)[:2] == ["symptoms-new", "symptoms-due"]
    assert alert["reasons"][0]["values"]["places"][0]["code"] == "at-top-left"


def test_a_folder_of_frames_learns_what_is_no_disease_and_still_tells_another_spot(site):
    numbers = count()

    def drop(frames, rusty):
        for _ in range(frames):
            number = next(numbers)
            frame = orchard_frame(rusty=rusty).point(lambda level, dimmed=4 * (number % 2): level - dimmed)
            site.drop_photo(f"{number}.jpg", photo=saved(frame), seed=6 * 3600 * number)
        site.wait(minutes=15)
        return [(alert["level"], codes(alert)[0]) for alert in records(node, "alert")]

    with visiting(site, folder_camera("symptoms")) as (node, visitor):
        assert drop(6, []) == []
        assert drop(4, [0]) == [("high", "symptoms-new")]
        visitor.submit(visitor.get("/").links("/symptoms")[0], dismiss="")
        assert not node.status.current.photos["row-3"].symptoms
        assert drop(2, [0])[1:] == [("none", "symptoms-dismissed")]
        assert not node.status.current.photos["row-3"].symptoms
        assert drop(4, [0, 7])[2:] == [("high", "symptoms-new")]


def test_a_picture_that_is_frozen_under_a_running_clock_is_a_fault(site):
    site.configure(CAMERA)
    with site.running() as node:
        for hour in range(0, 14, 2):
            frame = orchard_frame(size=(1280, 960)).copy()
            ImageDraw.Draw(frame).text((20, 20), f"{hour:02}:00", "white", font_size=40)
            show(site, frame)
            site.wait(hours=2)
        assert [codes(alert) for alert in records(node, "alert") if alert["subject"].endswith("photos")] == [
            ["picture-frozen"]
        ]


def test_a_camera_that_is_too_far_is_told_to_come_closer(site):
    site.configure(CAMERA)
    show(site, Image.open(find_photos(needs.real_data("leaves/canopy-far"))[3]))
    with site.running() as node:
        site.wait(hours=22)
        (fault,) = records(node, "alert")
    values = fault["reasons"][0]["values"]
    assert (values["cause"]["code"], values["cure"]["code"]) == ("leaves-too-far", "come-closer")


def test_dusk_does_not_make_a_fault_of_a_well_aimed_camera_in_doubt(site):
    site.configure(CAMERA.replace("7200", "3600"))
    show(site, frame := orchard_frame(size=(1280, 960)))
    with site.running() as node:
        site.wait(hours=10)
        show(site, frame.point(lambda level: level // 50))
        site.wait(hours=5)
        assert {photo["status"] for photo in records(node, "photo")} == {"uncertain", "poor_image"}
        assert "camera-would-miss" not in [codes(alert)[0] for alert in records(node, "alert")]
