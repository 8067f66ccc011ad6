from dataclasses import replace
from datetime import datetime, timezone

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafwatch.agronomy.wetness import HISTORY_HOURS, WetnessJudge, rule_estimator
from leafwatch.inference.wetness.inputs import INPUTS, model_inputs
from leafwatch.inference.wetness.model import load_estimator
from leafwatch.records.hour import HOUR, Hour
from leafwatch.tables.weather import read_weather
from tests import needs

START = datetime(2024, 5, 1, tzinfo=timezone.utc)
MONTH_H = 30 * 24


def weather(*spells):
    """Each spell is (hours, RH, the sensor's word, rain an hour)."""
    rows = [rest for hours, *rest in spells for _ in range(hours)]
    return [
        Hour(START + at * HOUR, air_temp_c=15, rh_pct=rh, leaf_wet_fraction=wet, rain_mm=rain)
        for at, (rh, wet, rain) in enumerate(rows)
    ]


class Judge:
    """Gives the judged hours, and each doubt once."""

    def __init__(self, setting="field", estimator=None):
        self._judge, self._doubt = WetnessJudge(setting, estimator or rule_estimator(setting)), None

    def judge(self, hours):
        judged, arisen = self._judge.judge(hours), []
        for hour, doubt in judged:
            if doubt and doubt != self._doubt:
                arisen.append((doubt.fault, hour.start + HOUR))
            self._doubt = doubt
        return [hour for hour, _ in judged], arisen

    def restore(self, hours):
        for hour in hours:
            _, self._doubt = self._judge.restore(hour)


def faults(doubts):
    return [fault for fault, _ in doubts]


def calls(hours):
    return [(hour.wet, hour.wetness_source) for hour in hours]


def test_the_sensor_speaks_first_then_the_rule_and_then_nobody():
    hours, doubts = Judge().judge(
        weather((1, 95, 0, 0), (1, 90, None, 0), (1, 89, None, 0), (1, None, None, 0))
    )
    assert calls(hours) == [(False, "measured"), (True, "estimated"), (False, "estimated"), (None, "unknown")]
    assert not doubts


@pytest.mark.parametrize(("setting", "wet"), [("field", True), ("greenhouse", False)])
def test_rain_wets_leaves_in_the_open_whatever_the_sensor_or_the_humidity(setting, wet):
    hours, _ = Judge(setting).judge(weather((1, 70, 0, 0.2), (1, 70, None, 0.2), (1, None, None, 0.2)))
    assert [hour.wet for hour in hours] == [wet, wet, wet or None]
    as_stored_by_0_2_0 = hours[0].judged(False, False, "measured")
    assert WetnessJudge(setting, rule_estimator(setting)).restore(as_stored_by_0_2_0) == (hours[0], None)


@pytest.mark.parametrize("model", [None, "wetness"])
def test_a_greenhouse_uses_the_indoor_rule_and_never_the_outdoor_model(model):
    assert load_estimator(model, "greenhouse")(weather((1, 92, None, 5), (1, 95, None, 0))) == [False, True]


def test_a_sensor_that_stays_dry_in_rain_is_set_aside_until_it_wets():
    hours, doubts = Judge().judge(weather((4, 85, 0, 1), (1, 95, 0, 0), (1, 60, 0, 0), (1, 95, 1, 0)))
    assert calls(hours) == [
        *[(True, "measured")] * 2,
        *[(True, "estimated")] * 3,
        (False, "estimated"),
        (True, "measured"),
    ]
    assert doubts == [("stuck-dry", START + 3 * HOUR)]


def test_rain_on_a_roof_or_snow_says_nothing_of_the_sensor():
    rainy = weather((30, 70, 0, 2))
    assert not Judge("greenhouse").judge(rainy)[1]
    assert not Judge().judge([replace(hour, air_temp_c=0) for hour in rainy])[1]


@pytest.mark.parametrize("setting", ["field", "greenhouse"])
def test_a_sensor_that_stays_dry_through_humid_nights_is_set_aside(setting):
    hours, doubts = Judge(setting).judge(weather(*[(12, 60, 0, 0), (12, 96, 0, 0)] * 30))
    assert faults(doubts) == ["stuck-dry"]
    assert calls(hours[4 * 24 - 2 : 4 * 24]) == [(False, "measured"), (True, "estimated")]


@pytest.mark.parametrize(("rh_pct", "expected"), [(87, []), (89.9, ["estimate-too-wet"])])
def test_a_dry_sensor_in_a_merely_damp_greenhouse_is_believed(rh_pct, expected):
    hours, doubts = Judge("greenhouse").judge(weather(*[(2, 60, 0, 0), (22, rh_pct, 0, 0)] * 30))
    assert faults(doubts) == expected
    assert set(calls(hours)) == {(False, "measured")}


def test_a_sensor_that_stays_wet_in_dry_air_is_set_aside_after_a_day():
    hours, doubts = Judge().judge(weather((30, 50, 1, 0), (1, 50, 0, 0)))
    assert calls(hours) == [*[(True, "measured")] * 23, *[(False, "estimated")] * 7, (False, "measured")]
    assert faults(doubts) == ["stuck-wet"]


def test_days_of_rain_do_not_make_a_wet_sensor_suspect():
    assert not Judge().judge(weather((200, 97, 1, 1)))[1]


def test_dew_still_counts_when_the_humidity_sensor_reads_low():
    hours, doubts = Judge().judge(weather(*[(10, 45, 0, 0), (14, 65, 1, 0)] * 30))
    assert faults(doubts) == ["estimate-too-dry"]
    assert all(hour.wet == hour.sensor_wet for hour in hours)


spells = st.tuples(
    st.integers(1, 60),
    st.sampled_from([50, 87, 96, None]),
    st.sampled_from([0, 1, None]),
    st.sampled_from([0, 0, 1]),
)


@given(st.lists(spells, min_size=1, max_size=10), st.integers(0, MONTH_H))
def test_batches_and_restarts_change_nothing(spells, cut):
    hours = weather(*spells)
    judged, doubts = Judge().judge(hours)
    running, restarted = Judge(), Judge()
    before, early_doubts = running.judge(hours[:cut])
    restarted.restore(before)
    for judge in (running, restarted):
        after, late_doubts = judge.judge(hours[cut:])
        assert (before + after, early_doubts + late_doubts) == (judged, doubts)


def test_a_sensor_stuck_for_months_stays_set_aside_after_a_restart():
    hours = weather((3, 85, 0, 1), (2 * MONTH_H, 60, 0, 0), (1, 95, 0, 0))
    judge = Judge()
    judge.restore(Judge().judge(hours[:-1])[0][-MONTH_H:])
    judged, doubts = judge.judge(hours[-1:])
    assert (calls(judged), doubts) == ([(True, "estimated")], [])


@pytest.mark.parametrize(
    ("site", "expected"),
    [
        ("lambsburg_va_us", {("stuck-wet", 10), ("stuck-wet", 11)}),
        ("freeville_ny_us", {("estimate-too-dry", 9)}),
        ("lowgap_nc_us", set()),
        ("changins_ch_2023", set()),
    ],
)
def test_real_faults_are_found_and_sound_sites_stay_quiet(site, expected):
    record = read_weather(needs.real_data(f"wetness/{site}.csv"), timezone.utc)
    _, doubts = Judge().judge(record.hours())
    assert {(fault, time.month) for fault, time in doubts} == expected


def random_hours(count):
    random = np.random.default_rng(0)
    return [
        Hour(
            START + at * HOUR,
            air_temp_c=random.uniform(-5, 30),
            rh_pct=random.uniform(70, 100) if random.random() > 0.05 else None,
            rain_mm=random.choice([0, 0.2, 3], p=[0.97, 0.02, 0.01]),
            wind_ms=random.uniform(0, 5),
            solar_wm2=random.uniform(0, 800),
        )
        for at in range(count)
        if random.random() > 0.05
    ]


def test_an_input_knows_only_the_recent_past():
    hours = random_hours(400)
    whole = model_inputs(hours, list(INPUTS))
    for row in range(0, len(hours), 23):
        alone = model_inputs(hours[max(0, row - HISTORY_HOURS) : row + 1], list(INPUTS))
        np.testing.assert_array_equal(alone[-1], whole[row])


def test_the_shipped_model_answers_live_as_in_a_replay():
    hours, estimator = random_hours(100), load_estimator("wetness", "field")
    live = Judge("field", estimator)
    replayed, _ = Judge("field", estimator).judge(hours)
    assert [live.judge([hour])[0][0] for hour in hours] == replayed
    assert {hour.wet for hour in replayed} == {True, False, None}
    assert estimator([]) == []
