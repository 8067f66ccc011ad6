"""A live camera with the default model, on synthetic frames of real apple leaves."""

import sys
from datetime import timedelta

from PIL import Image

from leafwatch.base.photo_paths import find_photos
from tests import needs
from tests.site import NOON, SCAB, records, sensors
from tests.vision.photos import orchard_frame, saved

CODE = 'import os, sys; sys.stdout.buffer.write(open("frame.jpg", "rb").read() + os.urandom(4))'
CAMERA = (
    f'[[cameras]]\nname = "row"\ntype = "command"\nevery_s = 7200\ndaylight = "always"\n'
    f"command = ['{sys.executable}', '-c', '''{CODE}''']\n"
)


def show(site, image):
    (site.folder / "frame.jpg").write_bytes(saved(image))


def test_a_spot_is_alerted_once_and_a_new_one_with_the_disease_that_is_due(site):
    site.configure(sensors(site.bus.port, every_s=3600), CAMERA, SCAB)
    show(site, orchard_frame(rusty=[7]))
    with site.running():
        site.wait(hours=20)
    show(site, orchard_frame(rusty=[0]))
    with site.running(start=NOON + timedelta(days=12)) as node:
        site.wait(hours=8)
        first, second = (alert["message"] for alert in records(node, "alert", kind="symptom"))
    assert first.startswith("Camera row sees new symptoms at the right")
    assert "are due" not in first
    assert second.startswith("Camera row sees new symptoms at the top left")
    assert "Symptoms of apple scab are due now, from the infection period of 5 May." in second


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
        assert [alert["message"] for alert in records(node, "alert")] == []
