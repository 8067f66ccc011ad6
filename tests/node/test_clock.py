"""A board with no clock battery boots, and the network sets its clock a little later."""

import shutil
from datetime import timedelta

import pytest

from leafwatch.base.reason import Reason
from leafwatch.records.hour import HOUR
from leafwatch.sim.weather import synthetic_weather
from tests.fleet.support import run_once
from tests.site import NOON, SCAB, Site, records, sensors

AUGUST = NOON.replace(month=8)
FIRE_BLIGHT = '[[diseases]]\nmodel = "fire-blight"\n'
NORTH = 'timezone = "UTC"\nsetting = "field"\nlatitude = 47\nlongitude = 8\nnetwork_wait_s = 0'


def warm(time):
    return synthetic_weather(time) | {"air_temp_c": 24.0}


def told(node):
    sprays = [each for each in records(node, "notice") if {"protect", "cure"} & set(each["actions"])]
    return sprays + records(node, "alert", kind="infection")


def in_summer(site):
    site.weather = warm
    site.configure(sensors(site.bus.port, every_s=3600), FIRE_BLIGHT, node=NORTH)


@pytest.fixture(scope="module")
def warm_days(tmp_path_factory):
    """Weather in which fire blight would have infected open flowers."""
    site = Site(tmp_path_factory.mktemp("summer"))
    with site.bus:
        in_summer(site)
        with site.running(AUGUST) as node:
            site.wait(days=2, hours=19, minutes=50)
            assert not told(node)
    return site


@pytest.fixture
def summer(site, warm_days):
    shutil.copytree(warm_days.folder / "data", site.folder / "data")
    site.clock.set_to(warm_days.clock.now())
    in_summer(site)
    return site


@pytest.mark.parametrize("off_h", [0, 30])
def test_a_reboot_in_august_brings_no_blossom_infection(summer, off_h):
    last = summer.clock.now()
    with summer.running(last - 3 * HOUR, is_set=False) as node:
        summer.wait(minutes=15)
        summer.clock.set_to(last + timedelta(hours=off_h, minutes=15))
        summer.wait(hours=2)
        assert not told(node) and not records(node, "alert", subject="clock")
        assert all(hour["time_trusted"] for hour in records(node, "hour"))


def test_nor_do_rounds_whose_network_is_late(summer):
    summer.clock._is_set = False
    run_once(summer)
    run_once(summer)
    with summer.running() as node:
        assert not told(node)


def test_a_clock_that_stays_away_is_a_fault_and_after_two_days_every_disease_is_watched(summer):
    for hours in (20, 27):
        with summer.running(is_set=False) as node:
            summer.wait(hours=hours)
            assert len(records(node, "alert", subject="clock")) == 1 and not told(node)
    with summer.running(is_set=False) as node:
        summer.wait(hours=2)
        assert told(node) and not any(each["time_trusted"] for each in told(node))


@pytest.mark.parametrize("set_after", [timedelta(seconds=30), timedelta(minutes=40)])
def test_a_missed_morning_is_made_up_once_the_time_is_known(site, set_after):
    site.configure(sensors(site.bus.port), SCAB)
    with site.running():
        site.wait(hours=17, minutes=30)
    with site.running(is_set=False) as node:
        site.clock.run_until(site.clock.now() + set_after)
        site.clock.set_to(NOON + 25 * HOUR)
        site.wait(minutes=2)
        assert [(each["time"][:13], each["time_trusted"]) for each in records(node, "notice")] == [
            ("2026-05-05T13", True)
        ]


def test_a_jump_of_the_clock_is_no_time_that_a_fault_has_lasted(site):
    site.configure()
    with site.running(is_set=False) as node:
        for time, alerts in [(NOON, 0), (NOON + 50 * HOUR, 0), (None, 1)]:
            site.clock.set_to(time) if time else site.wait(hours=1)
            node.faults.report("pump", Reason("quoted", text="It is dry."), HOUR)
            assert len(records(node, "alert")) == alerts
