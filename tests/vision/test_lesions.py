import csv

import cv2
import numpy as np
import pytest

from leafwatch.records.scan import ScanSettings
from leafwatch.sim.leaves import DRAWN_LABELS, draw_leaf
from leafwatch.vision.lesions import lesion_pct, visible_lesion_pct
from tests import needs
from tests.vision.photos import saved

MEASURED = ScanSettings(lesion_area=True)


def measured(classifier, photo):
    return lesion_pct(classifier.examine(photo, MEASURED)[1][0])


def test_no_number_is_given_for_a_symptom_that_the_method_cannot_see(classifier):
    healthy, rust, scab = (
        classifier.judge(draw_leaf(label, 0), MEASURED).lesion_pct for label in DRAWN_LABELS
    )
    assert (healthy < 0.5 < rust, scab) == (True, None)
    (spotless,) = classifier.examine(draw_leaf("healthy", 0))[1]
    assert visible_lesion_pct(spotless, "a_class_of_the_users", is_healthy=False) is None


@pytest.mark.parametrize("radius", [0, 15, 40])
def test_a_known_area_beside_a_shadow(classifier, radius):
    photo = np.full((360, 480, 3), 225, np.uint8)
    cv2.ellipse(photo, (250, 195), (160, 60), 0, 0, 360, (140, 140, 140), -1)
    cv2.ellipse(photo, (240, 180), (160, 60), 0, 0, 360, (60, 125, 45), -1)
    cv2.circle(photo, (220, 180), radius, (150, 90, 35), -1)
    expected = 100 * radius**2 / (160 * 60)
    assert measured(classifier, saved(photo)) == pytest.approx(expected, abs=0.7)


def test_coffee_leaves_against_their_masks(classifier):
    folder = needs.real_data("leaves/coffee-masks")
    with (folder / "severity.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["file"].startswith("test")]
    truth = np.array([float(row["severity_pct"]) for row in rows])
    ours = np.array([measured(classifier, (folder / row["file"]).read_bytes()) for row in rows])
    concordance = (
        2 * np.cov(ours, truth, bias=True)[0, 1] / (ours.var() + truth.var() + (ours - truth).mean() ** 2)
    )
    assert concordance >= 0.9
    assert np.abs(ours - truth).mean() < 1
