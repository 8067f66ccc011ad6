from datetime import timedelta

import pytest

from leafwatch.records.verdict import Aim, Verdict
from leafwatch.vision.camera_checks import photo_problem
from leafwatch.vision.symptoms import Symptoms
from tests.site import NOON


def alerted_at(confidences, every=timedelta(hours=1)):
    symptoms = Symptoms()
    return [
        number
        for number, confidence in enumerate(confidences)
        if symptoms.see(NOON + number * every, {"scab": confidence} if confidence else {})
    ]


@pytest.mark.parametrize(
    ("confidences", "expected"),
    [
        ([0.95, 0.99, 0.99], [0]),
        ([0.94], []),
        ([0.8, *[0] * 9, 0.8], [10]),
        ([0.8, *[0] * 10, 0.8], []),
        ([0.99, *[0] * 167, 0.99], [0]),
        ([0.99, *[0] * 168, 0.99], [0, 169]),
    ],
)
def test_a_symptom_needs_strong_or_repeated_evidence_and_is_alerted_once(confidences, expected):
    assert alerted_at(confidences) == expected


def test_a_camera_that_cannot_judge_gets_the_commonest_cause_and_its_cure():
    assert photo_problem("c", ["unfamiliar"] * 7) is None
    assert photo_problem("c", ["ok"] * 5 + ["uncertain"] * 15) is None
    assert "leafwatch-train leaf" in photo_problem("c", ["ok"] * 9 + ["unfamiliar"] * 11)
    assert "Clean the lens" in photo_problem("c", ["ok"] * 4 + ["poor_image"] * 16)


def test_doubt_in_a_well_aimed_frame_is_no_fault():
    aim = Aim(leaf_px=400, needed_px=64, judged_pct=80, too_far=False)
    assert photo_problem("c", ["uncertain"] * 20, Verdict(status="uncertain", aim=aim)) is None
