from datetime import timedelta

import pytest

from leafwatch.records.verdict import Finding
from leafwatch.vision.spots import Spots
from tests.site import NOON

PLACES = {letter: (0.15 * place, 0.4, 0.05, 0.05) for place, letter in enumerate("abcdef")}


def alerts(photos, every=timedelta(hours=1), has_clock=True):
    """A photo is a word with a letter for each spot; a capital is a strong one."""
    spots, found = Spots(), {}
    for number, photo in enumerate(photos):
        findings = [
            Finding(
                status="ok",
                label="diseased",
                confidence=0.99 if each.isupper() else 0.85,
                box=PLACES[each.lower()],
            )
            for each in photo
        ]
        spots = Spots.model_validate_json(spots.model_dump_json())
        if boxes := spots.see(NOON + number * every, findings, has_clock):
            found[number] = "".join(letter for letter, box in PLACES.items() if box in boxes)
    return found


@pytest.mark.parametrize(
    ("photos", "expected"),
    [
        pytest.param(["A", "B", "", "C", "", "", "A"], {}, id="flecks of sun"),
        pytest.param(["A"] * 500, {1: "a"}, id="one blemish"),
        pytest.param(["a", "", "a", "", "a"], {4: "a"}, id="a faint one"),
        pytest.param(["A"] * 100 + ["AC"] * 100, {1: "a", 101: "c"}, id="a new one beside it"),
        pytest.param(["A"] * 5 + ["AC"] * 5 + ["ACE"] * 90, {1: "a", 49: "ce"}, id="it spreads at once"),
        pytest.param(list("abcdef"), {4: "e"}, id="the camera moves"),
        pytest.param(["A"] * 2 + [""] * 170 + ["A"] * 2, {1: "a", 173: "a"}, id="back after a week"),
    ],
)
def test_each_place_is_alerted_once_when_it_is_seen_again(photos, expected):
    assert alerts(photos) == expected


@pytest.mark.parametrize(("has_clock", "expected"), [(True, {1: "a"}), (False, {1: "a", 49: "c"})])
def test_without_a_clock_the_wait_is_counted_in_photos(has_clock, expected):
    assert alerts(["A"] * 5 + ["AC"] * 60, timedelta(seconds=30), has_clock) == expected
