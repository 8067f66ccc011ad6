"""The `symptoms` model on whole frames. They are synthetic, of real photos that it never learned from."""

import numpy as np
import pytest
from PIL import Image, ImageFilter

from leafwatch.base.photo_paths import find_photos
from leafwatch.records.scan import ScanSettings, overlap
from leafwatch.vision.camera_checks import photo_problem
from leafwatch.vision.classifier import LeafClassifier
from tests import needs
from tests.vision.photos import orchard_frame, saved

SECOND_ROW_RIGHT = (0.75, 1 / 3, 0.25, 1 / 3)


@pytest.fixture(scope="module")
def symptoms():
    return LeafClassifier("symptoms")


def photos(folder):
    return find_photos(needs.real_data(f"leaves/{folder}"))


@pytest.mark.parametrize("size", [(1024, 768), (1920, 1080), (4608, 2592), (1500, 2000)])
def test_one_diseased_leaf_among_twelve_is_found_and_marked(symptoms, size):
    verdict = symptoms.judge(saved(orchard_frame(rusty=[7], size=size)))
    assert verdict.symptoms.keys() == {"diseased"}
    assert overlap(verdict.leaves[0].box, SECOND_ROW_RIGHT)
    assert 0.4 < verdict.aim.leaf_px / (size[0] * size[1] / 12) ** 0.5 < 1.2
    assert not symptoms.judge(saved(orchard_frame(size=size))).symptoms


def test_regions_limit_what_is_judged_and_boxes_stay_in_the_photo(symptoms):
    frame = saved(orchard_frame(rusty=[7]))
    assert not symptoms.judge(frame, ScanSettings(regions=[(0, 0, 0.5, 1)])).symptoms
    verdict = symptoms.judge(frame, ScanSettings(regions=[(0, 0, 0.5, 1), (0.5, 0, 0.5, 1)]))
    assert verdict.symptoms
    assert overlap(verdict.box, SECOND_ROW_RIGHT)


@pytest.mark.parametrize("hidden_by", [3, (150, 170, 220)], ids=["dark", "sky"])
def test_a_region_that_cannot_be_judged_is_not_healthy_and_in_time_a_fault(symptoms, hidden_by):
    frame = np.array(orchard_frame())
    frame[:, 960:] = hidden_by
    verdict = symptoms.judge(saved(frame), ScanSettings(regions=[(0, 0, 0.5, 1), (0.5, 0, 0.5, 1)]))
    assert verdict.status == "uncertain"
    assert photo_problem("row", [verdict] * 8).values["cause"].code == "region-unjudged"


@pytest.mark.parametrize("side", [320, 1600])
def test_far_trees_are_too_far_however_many_pixels_they_have(symptoms, side):
    far = [
        symptoms.judge(saved(Image.open(each).resize((side, side)))) for each in photos("canopy-far")[3::12]
    ]
    assert not any(verdict.status == "ok" for verdict in far)
    assert (
        np.mean(
            [bool(each.aim and each.aim.too_far and each.next_step.code == "come-closer") for each in far]
        )
        >= 0.7
    )


@pytest.mark.parametrize(
    "spoil",
    [
        lambda image: image.filter(ImageFilter.GaussianBlur(12)),
        lambda image: image.point(lambda level: level // 12),
        lambda image: image.convert("L"),
        lambda image: image.resize((3, 2)),
        lambda image: image.resize((4000, 9)),
    ],
)
def test_a_spoiled_frame_is_never_healthy(symptoms, spoil):
    verdict = symptoms.judge(saved(spoil(orchard_frame(rusty=[7]))))
    assert (verdict.status, verdict.label) != ("ok", "healthy")


def test_apple_trees_as_on_the_card(symptoms):
    verdicts = {"healthy": [], "diseased": []}
    for photo in photos("apple-field/train")[::4]:
        verdict = symptoms.judge(photo.read_bytes())
        verdicts["healthy" if photo.parent.name == "healthy" else "diseased"].append(
            verdict.status == "ok" and verdict.label
        )
    assert verdicts["diseased"].count("diseased") > 0.72 * len(verdicts["diseased"])
    assert verdicts["diseased"].count("healthy") < 0.08 * len(verdicts["diseased"])
    assert verdicts["healthy"].count("diseased") < 0.1 * len(verdicts["healthy"])


def test_hands_and_scenes_are_not_judged(symptoms):
    assert (
        np.mean([symptoms.judge(each.read_bytes()).status == "ok" for each in photos("no-leaf")[3::4]])
        <= 0.05
    )
