from dataclasses import replace
from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest

from leafwatch.records.hour import HOUR
from leafwatch.text.wording import Wording
from tests.blocks import Stepped, codes, forecast, site
from tests.infection_weather import NOON, day, dry, gap, wet

DAY = timedelta(days=1)
PEAR = site("pear-scab")


def test_the_forecast_carries_on_a_wet_period_and_changes_nothing():
    run = Stepped(PEAR, wet(6, 22))
    before = run.block.risks(), run.block.infections()
    outlook = run.outlook(wet(5, 22) + dry(40))
    assert [(each.start, each.time) for each in outlook.infections] == [(NOON, NOON + 10 * HOUR)]
    assert (
        Wording().say(outlook.reasons, run.now) == "Infection weather is expected: pear scab today at 22:00."
    )
    assert (run.block.risks(), run.block.infections()) == before
    assert "hours" not in outlook.model_dump()


@pytest.mark.parametrize(
    ("age_h", "state", "said"),
    [
        (-1, "missing", "forecast-never-came"),
        (24, "fresh", "no-infection-expected"),
        (40, "stale", "forecast-is-old"),
        (80, "missing", "forecast-ran-out"),
    ],
)
def test_a_stale_or_missing_forecast_is_said(age_h, state, said):
    run = Stepped(PEAR, dry(100))
    outlook = run.block.outlook([forecast(dry(72), run.now - age_h * HOUR)], run.now)
    assert outlook.state == state
    assert said in codes(outlook.reasons)
    assert said in codes(run.block.assess(run.now, outlook).advice["pear-scab"].reasons)


def test_a_greenhouse_has_no_outlook():
    assert Stepped(site("pear-scab", setting="greenhouse"), dry(1)).outlook(wet(30)).state == "missing"


def test_hours_without_weather_are_not_called_safe():
    outlook = Stepped(PEAR, dry(1)).outlook(dry(12) + gap(30) + dry(12))
    assert outlook.until == NOON + 13 * HOUR


def test_a_forecast_that_runs_dry_at_this_station_is_corrected():
    too_dry = [replace(hour, rh_pct=hour.rh_pct - 10) for hour in day(13, 22) * 3]
    run = Stepped(PEAR, day(13, 22) * 20 + day(0, 22))
    runs = [forecast(too_dry, NOON + days * DAY) for days in range(22)]
    assert run.block.outlook(runs[-1:], run.now).infections == []
    assert run.block.outlook(runs, run.now).infections


def test_a_zone_whose_hours_begin_at_half_past():
    run = Stepped(site("pear-scab", zone=ZoneInfo("Asia/Kolkata")), dry(1), start=NOON + HOUR / 2)
    (infection,) = run.block.outlook([forecast(dry(1) + wet(20, 22), NOON)], run.now).infections
    assert infection.start == run.now
