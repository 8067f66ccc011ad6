"""Weather files in which an infection was once missed."""

from datetime import timezone

import pytest

from tests import needs
from tests.disease_run import Run, judged_hours


@pytest.mark.parametrize(
    ("name", "model", "first_h", "count"),
    [
        ("cold-then-mild", "grey-mould", range(31, 43), 1),
        ("cool-wet-night", "grey-mould", range(7, 21), 1),
        ("split-wetting", "apple-scab", range(20, 24), 1),
        ("wet-fortnight", "pear-scab", range(15), 5),
        ("tropical-rice", "rice-blast", range(15), 14),
    ],
)
def test_the_infection_is_found(name, model, first_h, count):
    hours = judged_hours(needs.real_data(f"../cases/{name}.csv"), timezone.utc)
    high = Run(model, hours, None).high
    assert (high[0].time - hours[0].start).total_seconds() / 3600 in first_h
    assert len(high) == count
