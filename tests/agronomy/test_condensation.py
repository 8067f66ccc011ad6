from datetime import timedelta, timezone

import pytest

from leafwatch.agronomy.condensation import CondensationWatch
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.records.hour import Sample
from tests.infection_weather import NOON

CLEAR, BETWEEN, NEAR = 60, 86, 92  # at 18 °C, the dew point is 7.9, 2.4 and 1.3 °C away
MINUTE = timedelta(minutes=1)


def watch(setting="greenhouse", warned_at=None, model="grey-mould", **season):
    return CondensationWatch("n1", [DiseaseSettings(model=model, **season)], timezone.utc, setting, warned_at)


def polls(*spells):
    """A sample a minute from noon; each spell is its humidity and its minutes."""
    humidity = [rh_pct for rh_pct, minutes in spells for _ in range(minutes)]
    return [
        Sample(NOON + at * MINUTE, "air", {"air_temp_c": 18, "rh_pct": rh}) for at, rh in enumerate(humidity)
    ]


def warnings(watcher, samples):
    return list(filter(None, map(watcher.see, samples)))


def test_the_first_sample_near_the_dew_point_warns_and_no_later_one():
    (alert,) = warnings(watch(), polls((CLEAR, 60), (BETWEEN, 60), (NEAR, 3000)))
    assert alert.time == NOON + 120 * MINUTE
    assert (alert.subject, alert.level, alert.evidence["dew_point_c"]) == ("condensation", "moderate", 16.7)
    assert alert.evidence["diseases"] == ["grey-mould"]


@pytest.mark.parametrize(("lull", "events"), [((BETWEEN, 200), 1), ((CLEAR, 29), 1), ((CLEAR, 30), 3)])
def test_an_event_ends_only_when_the_air_has_stayed_clear(lull, events):
    assert len({alert.id for alert in warnings(watch(), polls(*[(NEAR, 5), lull] * 3))}) == events


@pytest.mark.parametrize(("minutes_later", "warns"), [(1, True), (30, False)])
def test_a_cold_leaf_is_set_against_another_sensors_fresh_dew_point(minutes_later, warns):
    leaf = Sample(NOON + minutes_later * MINUTE, "leaf", {"leaf_temp_c": 11})
    alerts = warnings(watch(), [*polls((CLEAR, 1)), leaf])
    assert ["the leaves are at 11.0 °C" in alert.message for alert in alerts] == [True] * warns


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


def ids_across_restart(samples, restart, remembers):
    sent = warnings(watch(), samples[:restart])
    warned_at = sent[-1].time if sent and remembers else None
    return {alert.id for alert in sent + warnings(watch(warned_at=warned_at), samples[restart // 60 * 60 :])}


@pytest.mark.parametrize("remembers", [False, True])
def test_a_restart_repeats_no_warning(remembers):
    samples = polls((CLEAR, 400), (NEAR, 700), (CLEAR, 700), (NEAR, 200))
    expected = {alert.id for alert in warnings(watch(), samples)}
    assert len(expected) == 2
    for restart in range(5, len(samples), 37):
        assert ids_across_restart(samples, restart, remembers) == expected


def test_a_restart_loses_no_second_event_of_a_night():
    samples = polls((CLEAR, 400), (NEAR, 100), (CLEAR, 400), (NEAR, 200))
    expected = {alert.id for alert in warnings(watch(), samples)}
    assert len(expected) == 2
    for restart in range(5, len(samples), 11):
        assert ids_across_restart(samples, restart, remembers=True) == expected, restart
