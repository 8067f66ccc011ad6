"""Weather files in which an infection was once missed."""

from datetime import timezone

import pytest

from tests import needs
from tests.disease_run import Run, entered, judged_hours, place


@pytest.mark.parametrize(
    ("name", "model", "first_h", "count"),
    [
        ("cold-then-mild", "grey-mould", range(31, 43), 1),
        ("cool-wet-night", "grey-mould", range(7, 21), 1),
        ("split-wetting", "apple-scab", range(20, 24), 1),
        ("wet-fortnight", "pear-scab", range(15), 5),
        ("tropical-rice", "rice-blast", range(15), 14),
        ("strawberry-moderate", "strawberry-grey-mould", range(33, 35), 10),
        ("strawberry-moderate", "strawberry-anthracnose", range(28, 35), 10),
    ],
)
def test_the_infection_is_found(name, model, first_h, count):
    hours = judged_hours(needs.real_data(f"../cases/{name}.csv"), timezone.utc)
    high = Run(model, hours, None).high
    assert (high[0].time - hours[0].start).total_seconds() / 3600 in first_h
    assert len(high) == count


def test_a_dawn_rain_after_a_warm_spell_is_a_fire_blight_infection():
    hours = judged_hours(needs.real_data("../cases/fire-blight-at-dawn.csv"), timezone.utc)
    bloom = [entered("bloom", hours[0].start)]
    (alert,) = Run("fire-blight", hours, None, place(latitude=46), entries=bloom).high
    assert (alert.time.day, round(alert.evidence["four_day_sum"])) == (6, 235)
