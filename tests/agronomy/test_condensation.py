from datetime import timedelta

import pytest

from leafwatch.agronomy.block import Block
from leafwatch.agronomy.condensation import dew_margin_c
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.records.diary import StageEntry
from leafwatch.records.hour import HOUR, Hour, Sample
from tests.blocks import diary, site
from tests.infection_weather import NOON

CLEAR, BETWEEN, NEAR = 60, 86, 92  # at 18 °C, the dew point is 7.9, 2.4 and 1.3 °C away
MINUTE = timedelta(minutes=1)


def watch(setting="greenhouse", last_alert=None, model="grey-mould", stages=(), **season):
    where = site(DiseaseSettings(model=model, **season), name="east", setting=setting)
    block = Block(where, diary=diary(where, *stages))
    block.recall_dew(last_alert)
    block.step(Hour(NOON - HOUR))
    return block


def polls(*spells):
    """A sample a minute from noon; each spell is its humidity and its minutes."""
    humidity = [rh_pct for rh_pct, minutes in spells for _ in range(minutes)]
    return [
        Sample(NOON + at * MINUTE, "air", {"air_temp_c": 18, "rh_pct": rh}) for at, rh in enumerate(humidity)
    ]


def warnings(watcher, samples):
    return [alert for each in samples if (alert := watcher.see(each) or watcher.dew_alert())]


def test_the_first_sample_near_the_dew_point_warns_and_no_later_one():
    (alert,) = warnings(watch(), polls((CLEAR, 60), (BETWEEN, 60), (NEAR, 3000)))
    assert alert.time == NOON + 120 * MINUTE
    assert (alert.subject, alert.level, alert.evidence["dew_point_c"]) == ("condensation", "moderate", 16.7)
    assert alert.evidence["diseases"] == ["grey-mould"]


@pytest.mark.parametrize(("lull", "events"), [((BETWEEN, 200), 1), ((CLEAR, 30), 1), ((CLEAR, 31), 3)])
def test_the_state_follows_each_event_but_a_night_has_one_warning(lull, events):
    watcher, alerts, states = watch(), [], []
    for sample in polls(*[(NEAR, 5), lull] * 3, (CLEAR, 40)):
        alerts += warnings(watcher, [sample])
        state = watcher.condensation(sample.time)
        states.append((state.time, state.at_risk))
    assert [at_risk for _, at_risk in dict.fromkeys(states)] == [True, False] * events
    assert [(alert.level, alert.block) for alert in alerts] == [("moderate", "east"), ("none", "east")]


def test_without_fresh_readings_the_state_is_unknown():
    watcher = watch()
    assert watcher.condensation(NOON) == watcher.condensation(NOON + MINUTE)
    assert watcher.condensation(NOON).at_risk is None
    warnings(watcher, polls((CLEAR, 1)))
    assert [watcher.condensation(NOON + minutes * MINUTE).at_risk for minutes in (1, 61)] == [False, None]


def test_an_unwarned_event_that_lasts_into_the_next_night_is_warned_then():
    alerts = warnings(watch(), polls((NEAR, 5), (CLEAR, 1200), (NEAR, 600)))
    assert [alert.time for alert in alerts if alert.level != "none"] == [NOON, NOON + 1440 * MINUTE]


def test_the_most_humid_sensor_decides():
    watcher, other = watch(), Sample(NOON, "door", {"air_temp_c": 25, "rh_pct": 40})
    warnings(watcher, polls((NEAR, 1)))
    assert warnings(watcher, [other]) == []
    assert watcher.condensation(NOON).at_risk


def test_a_warm_leaf_does_not_widen_the_margin():
    assert dew_margin_c(18, NEAR, 25) == dew_margin_c(18, NEAR) == pytest.approx(1.3, abs=0.05)


@pytest.mark.parametrize(("minutes_later", "warns"), [(1, True), (30, False)])
def test_a_cold_leaf_is_set_against_another_sensors_fresh_dew_point(minutes_later, warns):
    leaf = Sample(NOON + minutes_later * MINUTE, "leaf", {"leaf_temp_c": 11})
    alerts = warnings(watch(), [*polls((CLEAR, 1)), leaf])
    assert [(each.code, each.values["temp_c"]) for alert in alerts for each in alert.reasons] == [
        ("dew-near-leaves", 11)
    ] * warns


@pytest.mark.parametrize(
    "quiet",
    [
        {"setting": "field"},
        {"model": "grape-powdery-mildew"},
        {"season_start": "10-01", "season_end": "04-30"},
    ],
)
def test_no_warning_where_it_would_not_help(quiet):
    assert warnings(watch(**quiet), polls((NEAR, 5))) == []


def test_the_state_has_the_deficit_of_the_last_reading():
    watcher = watch()
    warnings(watcher, polls((CLEAR, 1), (90, 1)))
    state = watcher.condensation(NOON + MINUTE)
    assert (state.deficit_kpa, state.deficit_g_m3) == (0.21, 1.5)


def test_an_empty_house_has_no_risk_and_no_warning():
    watcher = watch(crops=["tomato"], stages=[StageEntry(NOON - 48 * HOUR, "empty")])
    assert warnings(watcher, polls((NEAR, 5))) == []
    assert watcher.condensation(NOON).at_risk is False


def ids_across_restart(samples, restart):
    sent = warnings(watch(), samples[:restart])
    last = sent[-1] if sent else None
    return {alert.id for alert in sent + warnings(watch(last_alert=last), samples[restart // 60 * 60 :])}


@pytest.mark.parametrize(("lull_min", "count"), [(700, 3), (400, 2)])
def test_a_restart_repeats_and_loses_no_warning(lull_min, count):
    samples = polls((CLEAR, 400), (NEAR, lull_min), (CLEAR, lull_min), (NEAR, 200))
    expected = {alert.id for alert in warnings(watch(), samples)}
    assert len(expected) == count
    for restart in range(5, len(samples), 37):
        assert ids_across_restart(samples, restart) == expected, restart
