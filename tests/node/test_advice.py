import threading
from contextlib import closing
from datetime import datetime, timedelta, timezone
from unittest.mock import Mock

import pytest

from leafwatch.agronomy.wetness import rule_estimator
from leafwatch.base.reason import Reason
from leafwatch.config.root import load_config
from leafwatch.node import live_block
from leafwatch.node.node import Node
from leafwatch.node.weather_import import import_hours
from leafwatch.records.hour import HOUR, Hour
from leafwatch.sim.clock import FastClock
from leafwatch.sim.demo.spring import Spring
from leafwatch.sim.weather import synthetic_weather
from leafwatch.store.hours import stored_hours
from leafwatch.store.status import stored_status
from leafwatch.store.store import Store
from tests.blocks import codes
from tests.broker import Subscriber
from tests.site import NOON, PEAR_SCAB, SCAB, folder_camera, mqtt, records, sensors
from tests.waiting import wait_until

SPRING = Spring(timezone.utc)


def advice(node):
    (only,) = node.status.current.block().assessment.advice.values()
    return only


def orders(node):
    return [each for each in records(node, "notice") if "protect" in each["actions"]]


def test_a_forecast_brings_one_notice_in_the_morning_and_a_spray_ends_the_advice(site, broker, leafwatch):
    site.weather = SPRING.at
    config = site.configure(mqtt(broker.port), sensors(site.bus.port), SCAB)
    with Subscriber(broker.port) as subscriber:
        for start in (SPRING.start - HOUR, SPRING.start + 2 * HOUR):
            with site.running(start) as node:
                node.status.update(forecasts=(SPRING.forecast(),))
                site.wait(hours=2)
                assert advice(node).action == "protect"
                (notice,) = orders(node)
                wait_until(lambda: subscriber.json("notice"))
        assert {each["id"] for each in subscriber.json("notice") if each["actions"] != ["answer"]} == {
            notice["id"]
        }
    with site.running() as node:
        node.status.update(forecasts=(SPRING.forecast(),))
        leafwatch("spray", "--config", config, "--at", f"{site.clock.now():%Y-%m-%d %H:%M}")
        site.wait(hours=1)
        assert (
            advice(node).action
            == stored_status(node.store).block().assessment.advice["apple-scab"].action
            == "none"
        )
        site.wait(hours=22)
        assert len(records(node, "alert", level="high")) == len(orders(node)) == 1
        assert stored_hours(node.store)[-1].start == site.clock.now() - HOUR  # and no hour of the forecast


def test_an_unprotected_infection_is_told_at_seven_and_not_in_the_night(site):
    site.configure(sensors(site.bus.port), SCAB)
    with site.running() as node:
        site.wait(hours=22)
        assert [notice["time"] for notice in records(node, "notice")] == ["2026-05-05T07:00:00Z"]


@pytest.mark.parametrize(("back_at", "told_at"), [(25, "2026-05-05T13"), (34, "2026-05-06T07")])
def test_a_morning_without_power_is_made_up_for_by_day(site, back_at, told_at):
    site.configure(sensors(site.bus.port), SCAB)
    with site.running():
        site.wait(hours=18, minutes=30)
    with site.running(NOON + back_at * HOUR) as node:
        site.wait(hours=10)
        assert [notice["time"][:13] for notice in records(node, "notice")] == [told_at]


def test_a_spray_with_a_bare_date_does_not_cover_the_night_before(site, leafwatch):
    config = site.configure(sensors(site.bus.port), SCAB)
    with site.running() as node:
        site.wait(hours=25)
        assert "2026-05-05 12:00" in leafwatch("spray", "--config", config, "--at", "2026-05-05").stdout
        site.wait(minutes=1)
        assert "infection-unprotected" in codes(advice(node).reasons)


def test_nothing_to_do_is_not_said_without_current_readings(site):
    site.configure(sensors(site.bus.port), PEAR_SCAB)
    with site.running() as node:
        site.wait(hours=2)
        assert advice(node).action == "none"
        site.bus.unplug()
        site.wait(minutes=40)
        assert advice(node).action == "unknown" and "no-current-reading" in codes(advice(node).reasons)


def test_a_camera_alone_tells_of_symptoms_in_a_notice(site):
    site.configure(folder_camera())
    site.drop_photo("spots.jpg")
    with site.running() as node:
        site.wait(hours=20)
        (notice,) = records(node, "notice")
    assert "scab" in notice["message"]


def test_a_running_node_takes_up_a_growth_stage(site, leafwatch):
    config = site.configure(sensors(site.bus.port), '[[crops]]\nname = "apple"')
    with site.running() as node:
        site.wait(hours=2)
        assert node.status.current.block().assessment.growth["apple"].question
        assert leafwatch("stage", "Bloom", "--config", config, "--at", "2026-05-04").exit_code == 0
        site.wait(minutes=1)
        stage = node.status.current.block().assessment.growth["apple"]
    assert (stage.stage, stage.source, stage.question) == ("bloom", "entered", None)


def test_an_import_gives_the_sums_their_past_overwrites_nothing_and_can_be_taken_back(site, leafwatch):
    now = datetime.now(timezone.utc).replace(minute=0, second=0, microsecond=0)
    start, rows = now - 3 * HOUR, ["time,air_temp_c,rh_pct"]
    # Without the present hour, which may end while the test runs.
    for time in (start + count * HOUR for count in range(-96, 8) if count != 3):
        air = synthetic_weather(time)
        rows.append(f"{time.isoformat()},{air['air_temp_c'] + 5},{air['rh_pct']}")
    (logger := site.folder / "logger.csv").write_text("\n".join(rows))
    config = site.configure(sensors(site.bus.port), '[[diseases]]\nmodel = "early-blight"')

    def progress():
        site.wait(minutes=1)
        return node.status.current.block().risks["early-blight"].progress

    with site.running(start) as node:
        site.wait(hours=3)
        own, before = stored_hours(node.store), progress()
        said = leafwatch("import", logger, "--config", config).stdout
        assert "Imported 96 hours" in said and "already had 3" in said and "are left out" in said
        assert progress() > (before or 0)
        assert stored_hours(node.store)[96:] == own
        assert "Imported 0 hours" in leafwatch("import", logger, "--config", config).stdout
        assert "96 hours" in leafwatch("undo", "import", "--config", config).stdout
        assert progress() == before


@pytest.mark.parametrize(("is_imported", "passes"), [(False, 1), (True, 2)])
def test_after_a_night_off_a_block_is_worked_out_again_only_for_imported_hours(
    site, monkeypatch, is_imported, passes
):
    config = load_config(site.configure(sensors(site.bus.port), SCAB))
    with site.running() as node:
        site.wait(hours=3)
        if is_imported:
            night = [Hour(NOON + at * HOUR, 18, leaf_wet_fraction=1) for at in range(6, 20)]
            import_hours(node.store, config.sites[0], night, rule_estimator("field"), NOON + 21 * HOUR)
    monkeypatch.setattr(live_block, "recompute", counted := Mock(wraps=live_block.recompute))
    with site.running(NOON + 21 * HOUR) as node:
        assert bool(node.status.current.block().assessment.infections) == is_imported
    assert counted.call_count == passes


def test_a_node_that_a_timer_wakes_only_after_noon_still_tells(site):
    config = load_config(site.configure(folder_camera()))
    for day in range(3):
        if day == 1:
            site.drop_photo("spots.jpg")
        with Node(config, FastClock(NOON + (24 * day + 1) * HOUR), on_timer=True) as node:
            node.run_once(threading.Event())
            assert len(records(node, "notice")) == (day > 0)


def test_the_stored_status_has_a_first_reading_and_a_new_fault_at_once(site):
    site.configure(sensors(site.bus.port), SCAB)
    with site.running() as node, closing(Store(site.folder / "data", "reader")) as beside:
        assert "first-hour" in codes(advice(node).reasons)
        assert stored_status(beside).readings.keys() == {"leaf", "air"}
        node.faults.report("pump", Reason("quoted", text="It is dry."), timedelta(hours=1))
        assert list(stored_status(beside).faults) == ["pump"]
