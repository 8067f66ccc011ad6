"""One wetting is told under one id, whatever makes the node work it out again."""

from datetime import timedelta
from types import SimpleNamespace

import pytest

from leafwatch.agronomy.wetness import rule_estimator
from leafwatch.node.weather_import import import_hours, undo_import
from leafwatch.records.hour import HOUR, Hour
from leafwatch.sim.weather import synthetic_weather
from tests.released.support import lay_out
from tests.site import NOON, SCAB, blocks, records, sensors

WET, DRY = synthetic_weather(NOON + 10 * HOUR), synthetic_weather(NOON)
SHIELD = '[[products]]\nname = "shield"\nprotects_days = 3\n'
# A day of wet leaves is enough to call for a spray.
BLIGHT = '[[diseases]]\nmodel = "early-blight"\nparameters = { warn_at = 4, spray_at = 5 }\n'


@pytest.fixture
def field(site, leafwatch):
    """The leaves stay wet, and infect with scab after seven hours."""

    def configure(*sections):
        site.configure(sensors(site.bus.port, every_s=3600), SHIELD, *sections)

    def command(*arguments):
        result = leafwatch(*arguments, "--config", site.config_path)
        assert result.exit_code == 0, result.stderr
        site.wait(minutes=1)

    site.weather, site.watch, site.command = lambda _: WET, configure, command
    site.spray = lambda time: command("spray", "--product", "shield", "--at", f"{time:%Y-%m-%d %H:%M}")
    configure(SCAB)
    return site


def told(node):
    return [alert["id"] for alert in records(node, "alert", kind="infection")]


def listed(node):
    (block,) = node.status.current.blocks
    return [(each.id, each.cover) for each in block.assessment.infections]


def load(field, node, start, count, is_wet=True):
    weather = {"air_temp_c": 15, "rh_pct": 95 if is_wet else 60, "leaf_wet_fraction": float(is_wet)}
    hours = [Hour(start + at * HOUR, **weather) for at in range(count)]
    import_hours(node.store, node.config.sites[0], hours, rule_estimator("field"), field.clock.now())
    field.wait(minutes=1)


def test_after_an_undo(field):
    field.watch(BLIGHT)
    field.weather = lambda time: WET | {"air_temp_c": 14 + time.hour % 2}
    with field.running() as node:
        field.wait(hours=26)
        field.spray(NOON + 3 * HOUR)
        field.wait(hours=48)
        before, (infection,) = told(node), listed(node)
        field.command("undo", "spray")
        assert (told(node), listed(node)[0]) == (before, (infection[0], "unprotected"))
        assert infection[0] in before


def test_after_a_forgotten_spray_whose_cover_ended_in_the_wetting(field):
    with field.running() as node:
        field.wait(hours=18)
        before = told(node), listed(node)
        field.spray(NOON + 9 * HOUR - timedelta(days=3))
        assert (told(node), listed(node)) == before
        (block,) = node.status.current.blocks
        assert block.assessment.infections[0].start == NOON + 9 * HOUR


def test_a_wetting_that_was_told_as_protected_is_told_again_once_it_meets_bare_leaves(field):
    with field.running() as node:
        field.spray(NOON + 9 * HOUR - timedelta(days=3))
        field.wait(hours=18)
        ((infection, cover),) = listed(node)
        before = told(node)
        assert (cover, before[1], before[-1]) == ("unprotected", infection, f"{infection}/bare")
    with field.running() as node:
        field.command("undo", "spray")
        assert (told(node), listed(node)) == (before, [(infection, cover)])


def test_after_an_import_and_its_undo(field):
    with field.running() as node:
        field.wait(hours=8)
        before = told(node), listed(node)
        load(field, node, NOON - 12 * HOUR, 12)
        assert (told(node), listed(node)) == before
        undo_import(node.store)
        field.wait(minutes=1)
        assert (told(node), listed(node)) == before


def test_an_infection_that_an_undone_import_had_completed_is_not_told_when_it_completes_again(field):
    with field.running() as node:
        field.wait(hours=2)
        load(field, node, NOON - 5 * HOUR, 5)
        before = told(node), listed(node)
        undo_import(node.store)
        field.wait(hours=8)
        assert (told(node), listed(node)) == before
        assert len(before[1]) == 1


@pytest.mark.parametrize("step", [timedelta(days=3), timedelta(hours=-9)])
def test_after_the_clock_is_set(field, step):
    with field.running() as node:
        field.wait(hours=8, minutes=20)
        before = told(node), listed(node)
        field.clock.set_to(field.clock.now() + step)
        field.wait(hours=3)
        assert (told(node), listed(node)) == before
    with field.running() as node:
        assert (told(node), listed(node)) == before


def test_a_new_wetting_is_told_though_the_clock_has_gone_back_to_the_hours_of_an_old_one(field):
    with field.running() as node:
        field.wait(hours=8)
        field.weather = lambda _: DRY
        field.wait(hours=25, minutes=20)
        field.clock.set_to(NOON - 40 * timedelta(minutes=1))
        field.weather = lambda _: WET
        field.wait(hours=9)
        high = [alert["id"] for alert in records(node, "alert", level="high")]
        assert len(high) == 2
    with field.running() as node:
        assert [each for each, _ in listed(node)] == high
        assert len(records(node, "alert", level="high")) == 2


def test_after_a_blocks_new_name(field):
    field.watch(blocks("east"), SCAB)
    with field.running() as node:
        field.wait(hours=8)
        before = told(node), listed(node)
    field.watch(blocks("meadow"), SCAB)
    with field.running() as node:
        field.command("answer", "meadow", "--was", "east")
        field.wait(hours=1)
        assert (told(node), listed(node)) == before


def test_after_an_upgrade_from_0_3_0_which_split_a_wetting_at_its_covers_end(field):
    lay_out("0.3.0-wetting", field, SimpleNamespace(port=0))
    with field.running(start=NOON + 18 * HOUR) as node:
        field.wait(hours=1)
        high = [alert["id"] for alert in records(node, "alert", level="high")]
        assert high == [f"house-1/apple-scab/20260504T{hour}0000Z/high" for hour in (12, 21)]
        assert (len(told(node)), listed(node)) == (4, [(high[1], "unprotected")])


def test_a_gap_that_an_import_closes_gets_its_ending_alert(field):
    field.weather = lambda _: DRY
    with field.running():
        field.wait(hours=2)
    with field.running(start=NOON + 20 * HOUR) as node:
        field.wait(hours=2)
        assert "gap" in node.status.current.faults
        load(field, node, NOON, 20, is_wet=False)
        assert "gap" not in node.status.current.faults
    with field.running() as node:
        began, ended = records(node, "alert", subject="gap")
    assert (ended["id"], ended["level"]) == (f"{began['id']}/ended", "none")
    assert ended["reasons"][0]["code"] == "gap-closed"
