from leafwatch.base.reason import Reason
from leafwatch.records.verdict import Aim, Verdict
from leafwatch.vision.camera_checks import photo_problem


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


def test_a_standing_fault_ends_with_four_good_photos_in_a_row_and_no_sooner():
    leafless, good = verdicts(1, "unfamiliar", "no-leaf"), verdicts(1, "ok")
    assert photo_problem("c", (leafless + good) * 10) is None
    assert photo_problem("c", (leafless + good) * 10, is_standing=True)
    assert photo_problem("c", leafless * 16 + good * 4, is_standing=True) is None


def test_doubt_in_a_well_aimed_frame_is_no_fault_and_any_verdict_from_too_far_is_one():
    aim = Aim(leaf_px=400, needed_px=64, judged_pct=80, too_far=False)
    assert cause_and_cure(verdicts(20, "uncertain", aim=aim)) is None
    far = aim.model_copy(update={"too_far": True})
    assert cause_and_cure(verdicts(20, "ok", aim=far))[0] == "leaves-too-far"
