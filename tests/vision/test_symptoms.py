from datetime import timedelta

import pytest

from leafwatch.base.reason import Reason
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


def verdicts(count, status, cause="model-unsure", **more):
    return [Verdict(status=status, cause=Reason(cause), **more)] * count


def cause_and_cure(recent):
    problem = photo_problem("c", recent)
    return problem and (problem.values["cause"].code, problem.values["cure"].code)


def test_a_camera_that_cannot_judge_gets_the_commonest_cause_and_its_cure():
    assert cause_and_cure(verdicts(7, "unfamiliar")) is None
    assert cause_and_cure(verdicts(5, "ok") + verdicts(15, "uncertain")) is None
    leafless = verdicts(9, "ok") + verdicts(11, "unfamiliar", "no-leaf")
    assert cause_and_cure(leafless) == ("no-leaf", "aim-at-leaves")
    blurred = verdicts(4, "ok") + verdicts(10, "poor_image", "photo-blurred")
    assert cause_and_cure(blurred + verdicts(6, "poor_image", "photo-dark")) == (
        "photo-blurred",
        "clean-lens",
    )


def test_doubt_in_a_well_aimed_frame_is_no_fault_and_any_verdict_from_too_far_is_one():
    aim = Aim(leaf_px=400, needed_px=64, judged_pct=80, too_far=False)
    assert cause_and_cure(verdicts(20, "uncertain", aim=aim)) is None
    far = aim.model_copy(update={"too_far": True})
    assert cause_and_cure(verdicts(20, "ok", aim=far))[0] == "leaves-too-far"
