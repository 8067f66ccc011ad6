from datetime import timedelta

import pytest

from leafwatch.sim.weather import synthetic_weather
from tests.site import NOON, SCAB, records, sensors

FIRST_NIGHT = "house-1/apple-scab/20260504T190000Z"


@pytest.fixture
def orchard(site):
    site.configure(sensors(site.bus.port), SCAB)
    return site


def infections(node):
    return records(node, "alert", kind="infection", level="high")


def test_a_wet_night_raises_one_warning_and_one_infection(orchard):
    with orchard.running() as node:
        orchard.wait(hours=24)
        alerts = records(node, "alert")
    assert [(alert["level"], alert["time"]) for alert in alerts] == [
        ("moderate", "2026-05-05T00:00:00Z"),
        ("high", "2026-05-05T02:00:00Z"),
    ]
    assert all(alert["id"].startswith(FIRST_NIGHT) for alert in alerts)


@pytest.mark.parametrize("minutes", [35, 60, 205])
def test_restarts_change_neither_hours_nor_alerts(orchard, minutes):
    while orchard.clock.now() < NOON + timedelta(hours=20):
        with orchard.running() as node:
            orchard.wait(minutes=minutes)
            hours, alerts = records(node, "hour"), infections(node)
    assert [hour["wet"] for hour in hours[:20]] == [False] * 7 + [True] * 12 + [False]
    assert [alert["time"] for alert in alerts] == ["2026-05-05T02:00:00Z"]


def test_after_days_switched_off_the_risk_is_unknown(orchard):
    with orchard.running():
        orchard.wait(hours=3)
    with orchard.running(start=NOON + timedelta(days=3)) as node:
        assert node.status.current.block().risks["apple-scab"].level == "unknown"
        assert len(records(node, "hour")) == 4


@pytest.mark.parametrize("step", [timedelta(days=3), timedelta(hours=-1), timedelta(days=-400)])
def test_a_clock_step_neither_invents_wet_hours_nor_splits_the_period(orchard, step):
    real_time = lambda: NOON + timedelta(seconds=orchard.clock.steady_s())  # noqa: E731
    polls = []
    orchard.weather = lambda _: polls.append(orchard.clock.steady_s()) or synthetic_weather(real_time())
    with orchard.running() as node:
        orchard.wait(hours=10, minutes=25)
        orchard.clock.set_to(orchard.clock.now() + step)
        orchard.wait(hours=3, minutes=30)
        assert not infections(node)
        orchard.wait(minutes=5)
        assert len(infections(node)) == 1
        orchard.wait(hours=8)
        hours = records(node, "hour")
    assert sorted(set(polls)) == list(range(0, 22 * 3600 + 1, 600))
    assert [hour["wet"] for hour in hours] == [False] * 7 + [True] * 12 + [False] * 3
    assert len({hour["id"] for hour in hours}) == 22
    with orchard.running() as node:
        assert len(infections(node)) == 1


def test_a_board_that_wakes_in_the_past_marks_its_records_and_keeps_their_order(orchard):
    long_ago = NOON.replace(year=1970)
    for _ in range(3):
        with orchard.running(start=long_ago, is_set=False) as node:
            orchard.wait(hours=2, minutes=1)
            hours = records(node, "hour")
    times = [hour["time"] for hour in hours]
    assert times == sorted(set(times)) and len(times) == 6
    assert not any(hour["time_trusted"] for hour in hours)

    with orchard.running(start=long_ago, is_set=False) as node:
        orchard.clock.set_to(NOON)
        orchard.wait(hours=1)
        assert records(node, "hour")[-1]["time"] == "2026-05-04T12:00:00Z"
        assert records(node, "hour")[-1]["time_trusted"]


def test_humidity_stands_in_for_a_silent_wetness_sensor(site):
    site.configure(sensors(site.bus.port, timeout_s=0.5, every_s=3600), SCAB)
    with site.running() as node:
        site.wait(hours=8, minutes=30)
        leaf = site.bus.devices.pop(0)
        site.wait(hours=6)
        assert {(hour["wet"], hour["wetness_source"]) for hour in records(node, "hour")[9:]} == {
            (True, "estimated")
        }
        assert len(infections(node)) == 1
        site.bus.devices.append(leaf)
        site.wait(hours=2)
        faults = records(node, "alert", kind="fault")
    assert [(fault["subject"], fault["level"]) for fault in faults] == [
        ("sensor/leaf", "moderate"),
        ("sensor/leaf", "none"),
    ]


def test_with_the_adapter_gone_the_risk_is_unknown_and_that_is_an_alert(orchard):
    with orchard.running() as node:
        orchard.wait(hours=2)
        orchard.bus.unplug()
        orchard.wait(hours=6)
        assert node.status.current.block().risks["apple-scab"].level == "unknown"
        assert records(node, "hour")[-1]["wet"] is None
        subjects = [alert["subject"] for alert in records(node, "alert", kind="fault")]
        assert subjects == ["sensor/leaf", "sensor/air", "weather"]
        orchard.bus.plug_in()
        orchard.wait(hours=8)
        assert node.status.current.block().risks["apple-scab"].level == "high"
        assert node.status.current.faults == {}


def test_a_running_node_takes_up_a_spray(orchard, leafwatch):
    with orchard.running() as node:
        orchard.wait(hours=2)
        logged = leafwatch(
            "spray",
            "--config",
            orchard.config_path,
            "--at",
            "2026-05-04 13:00",
            "--product",
            "x",
            "--disease",
            "all",
        )
        assert logged.exit_code == 0, logged.stderr
        orchard.wait(minutes=1)
        assert node.status.current.block().assessment.advice["apple-scab"].protected_until
        orchard.wait(hours=20)
        assert "protected_until" in infections(node)[0]["evidence"]
        assert "Spray of x" in leafwatch("undo", "spray", "--config", orchard.config_path).stdout
        orchard.wait(minutes=1)
        assert not node.status.current.block().assessment.advice["apple-scab"].protected_until
    assert "no spray has been logged" in leafwatch("undo", "spray", "--config", orchard.config_path).stderr


def test_a_disease_added_during_an_infection_is_alerted(site):
    site.configure(sensors(site.bus.port))
    with site.running():
        site.wait(hours=16)
    site.configure(sensors(site.bus.port), SCAB)
    with site.running() as node:
        assert len(infections(node)) == 1


def test_a_greenhouse_hears_of_condensation_once_a_night_across_restarts(site):
    site.configure(sensors(site.bus.port), SCAB, node='timezone = "UTC"\nsetting = "greenhouse"')
    for hours in (8, 1, 12):
        with site.running() as node:
            site.wait(hours=hours)
            warnings = records(node, "alert", subject="condensation")
    assert [warning["time"] for warning in warnings if warning["level"] != "none"] == ["2026-05-04T19:00:00Z"]


def test_a_bad_wetness_model_leaves_the_rule_in_service(site):
    (site.folder / "site.onnx").write_bytes(b"cut off")
    site.configure(sensors(site.bus.port), SCAB, node='setting = "field"\nwetness_model = "site.onnx"')
    with site.running() as node:
        site.wait(hours=9)
        assert records(node, "hour")[-1]["estimated_wet"] is True
        assert [alert["subject"] for alert in records(node, "alert", kind="fault")] == ["wetness-model"]


def test_a_restart_just_after_a_clock_step_does_not_split_the_period(orchard):
    step = timedelta(days=3)
    with orchard.running():
        orchard.wait(hours=10, minutes=25)
        orchard.clock.set_to(orchard.clock.now() + step)
        orchard.wait(minutes=5)
    with orchard.running() as node:
        orchard.wait(hours=4)
        assert [alert["time"] for alert in infections(node)] == ["2026-05-08T02:00:00Z"]


def test_samples_from_before_a_power_cut_stay_in_their_hour_when_the_clock_is_set(orchard):
    with orchard.running():
        orchard.wait(minutes=45)
    night = NOON + timedelta(hours=10, minutes=45)
    orchard.weather = lambda _: synthetic_weather(night)
    with orchard.running(is_set=False) as node:
        orchard.clock.set_to(night)
        orchard.wait(minutes=16)
        hours = [(hour["time"][11:16], hour["leaf_wet_fraction"]) for hour in records(node, "hour")]
    assert hours == [("12:00", 0), ("22:00", 1)]
