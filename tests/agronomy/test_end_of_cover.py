"""Weather that goes on infecting after a spray's cover has ended is told, by every kind of model."""

from datetime import timedelta

import pytest

from leafwatch.agronomy.catalog import known_diseases
from leafwatch.records.hour import HOUR
from tests.blocks import Logged, Stepped, site
from tests.infection_weather import NOON, wet

INFECTING = [
    name for name, each in known_diseases().items() if each.parameters["method"] != "favourable-hours"
]
WEATHER = wet(16 * 24, 22, rain_mm=None)


def high(run):
    return [alert for alert in run.alerts if alert.level == "high"]


@pytest.mark.parametrize("after_h", [1, 13])
@pytest.mark.parametrize("model", INFECTING)
def test_it_is_told_no_later_than_if_the_weather_had_begun_then(model, after_h):
    (first, *_) = high(Stepped(site(model), WEATHER))
    bare_from = first.time + after_h * HOUR
    spray = Logged(bare_from - timedelta(days=30), model, 30)
    (afresh, *_) = high(Stepped(site(model), WEATHER, start=bare_from))
    run = Stepped(site(model), WEATHER[: (afresh.time - NOON) // HOUR], [spray])
    covered, *_, bare = high(run)
    assert "sprayed" in covered.evidence and "sprayed" not in bare.evidence
    infections = run.block.infections()
    assert infections[-1].cover == "unprotected"
    assert infections[-1].id == bare.id.removesuffix("/bare")
    assert len({each.id for each in infections}) == len(infections)


def test_a_wetting_that_infects_again_after_a_spray_against_it_is_a_new_infection():
    run = Stepped(site("pear-scab"), WEATHER[:40], [Logged(NOON + 12 * HOUR, "pear-scab", 0.25)])
    assert [each.id for each in run.block.infections()] == [alert.id for alert in high(run)]
    assert [each.start for each in run.block.infections()] == [NOON, NOON + 18 * HOUR]
