from datetime import timedelta

import numpy as np
import pytest

from leafwatch.records.scan import WHOLE_PHOTO
from leafwatch.vision.memory import Memory, Sight
from tests.site import NOON

PLACES = {"a": (0.05, 0.1, 0.05, 0.05), "b": (0.25, 0.1, 0.05, 0.05), "c": (0.8, 0.8, 0.05, 0.05)}
PLACES |= {"x": PLACES["a"]}  # something else in the same place
LOOKS = {name: np.random.default_rng(ord(name)).bytes(384) for name in PLACES}
LOOKS["b"] = LOOKS["a"][:256] + LOOKS["b"][256:]  # alike, as two lesions of one disease are
DAY = [""] * 26


def sight(word):
    """A letter is a symptom; after it, "?" makes it a doubt, and "!" a much worse one."""
    return Sight("diseased", PLACES[word[0]], 0.9, {"": 0.5, "?": -0.3, "!": 4}[word[1:]], LOOKS[word[0]])


class Camera:
    def __init__(self, every=timedelta(hours=1), has_clock=True):
        self.memory, self.count, self.every, self.has_clock = Memory(), 0, every, has_clock

    def next(self):
        self.memory = Memory.model_validate_json(self.memory.model_dump_json())
        self.memory.advance(NOON + self.count * self.every, self.has_clock)
        self.count += 1
        return self.memory

    def see(self, frames):
        """Each report as the frame's number, its kind and its box."""
        return [
            (self.count - 1, report.kind, report.box)
            for frame in frames
            for report in self.next().see_frame([sight(word) for word in frame.split()])
        ]


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        pytest.param(DAY + ["a", "b", "", "c", "", "", "a"] * 9, [], id="flecks of sun"),
        pytest.param(DAY + ["a"] * 500, [(28, "new", "a")], id="a new spot is told once"),
        pytest.param([*DAY, "a", "", "a", "", "a"], [(30, "new", "a")], id="in three frames of five"),
        pytest.param(["a"] * 500, [(2, "first_day", "a")], id="there from the start"),
        pytest.param(["a"] * 30 + ["a!"] * 9, [(2, "first_day", "a"), (32, "growing", "a")], id="it grows"),
        pytest.param(
            ["a"] * 30 + ["x"] * 9, [(2, "first_day", "a"), (32, "new", "a")], id="another thing there"
        ),
        pytest.param(DAY + ["a?"] * 500, [(98, "doubt", "a")], id="a lasting doubt is no alert"),
        pytest.param(
            DAY + ["a?"] * 80 + ["a"] * 3, [(98, "doubt", "a"), (108, "new", "a")], id="until it is sure"
        ),
        pytest.param(
            DAY + ["a"] * 5 + ["a c"] * 20, [(28, "new", "a"), (40, "new", "c")], id="one hides no other"
        ),
        pytest.param(DAY + ["a"] * 5 + ["a b"] * 99, [(28, "new", "a"), (124, "new", "b")], id="it spreads"),
        pytest.param(
            DAY + ["a"] * 3 + [""] * 170 + ["a"] * 3, [(28, "new", "a"), (201, "new", "a")], id="back again"
        ),
    ],
)
def test_what_a_fixed_camera_tells(frames, expected):
    assert Camera().see(frames) == [(number, kind, PLACES[name]) for number, kind, name in expected]


def test_an_hour_of_sun_on_one_place_is_no_alert():
    camera = Camera(every=timedelta(minutes=15))
    assert camera.see([""] * 100 + ["a!"] * 5 + [""] * 9) == []


@pytest.mark.parametrize("every", [timedelta(), timedelta(hours=-5)], ids=["stopped", "backwards"])
def test_a_wrong_clock_does_not_silence_it(every):
    assert [kind for _, kind, _ in Camera(every, has_clock=False).see(DAY + ["a"] * 3)] == ["new"]


@pytest.fixture
def taught():
    camera = Camera()
    camera.see(DAY + ["a"] * 3)
    camera.memory.answer("diseased", PLACES["a"], is_disease=False)
    return camera


def test_a_dismissed_spot_is_passed_over_even_after_weeks_out_of_sight(taught):
    assert taught.see(["a"] * 50 + [""] * 400 + ["a"] * 9) == []
    assert taught.memory.passes_over(sight("a"))


@pytest.mark.parametrize(("word", "kind"), [("b", "new"), ("c", "new"), ("x", "new"), ("a!", "growing")])
def test_it_hides_no_other_spot_nor_its_own_growth(taught, word, kind):
    assert not taught.memory.passes_over(sight(word))
    assert taught.see([f"{word} a"] * 3) == [(31, kind, PLACES[word[0]])]


def test_an_answer_can_be_changed(taught):
    taught.memory.answer("diseased", PLACES["a"], is_disease=True)
    assert not taught.memory.passes_over(sight("a"))


def told(camera, confidences):
    photos = [[Sight("scab", WHOLE_PHOTO, each)] if each else [] for each in confidences]
    return [number for number, photo in enumerate(photos) if camera.next().see_photo(photo)]


@pytest.mark.parametrize(
    ("confidences", "expected"),
    [
        pytest.param([0.99] * 9, [0], id="one strong photo"),
        pytest.param([0.8, 0, 0.8, 0.8], [2], id="two weaker ones"),
        pytest.param([0.8, *[0] * 11, 0.8], [], id="two flukes"),
        pytest.param([0.99, *[0] * 170, 0.99], [0, 171], id="a new outbreak"),
    ],
)
def test_loose_photos_are_told_by_their_label(confidences, expected):
    assert told(Camera(), confidences) == expected


def test_after_not_a_disease_the_next_diseased_photo_is_told():
    camera = Camera()
    assert told(camera, [0.99, 0.99]) == [0]
    camera.memory.answer("scab", WHOLE_PHOTO, is_disease=False)
    assert told(camera, [0.99]) == [0]
