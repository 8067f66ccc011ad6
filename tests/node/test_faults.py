import threading
from datetime import timedelta

import pytest

from leafwatch.base.credentials import without_credentials
from leafwatch.base.reason import Reason
from leafwatch.config.root import load_config
from leafwatch.node.node import Node
from leafwatch.sim.clock import FastClock
from tests.broker import Subscriber
from tests.site import NOON, SCAB, folder_camera, mqtt, records, sensors
from tests.waiting import wait_until


def fault_alerts(node):
    return [(each["subject"], each["level"]) for each in records(node, "alert", kind="fault")]


def level(node):
    return node.status.current.block().risks["apple-scab"].level


def test_a_part_that_fails_on_and_off_is_one_fault(site):
    site.configure()
    with site.running() as node:
        for minute in range(0, 200, 10):
            fails = minute < 100 and minute not in (10, 50, 70)
            node.faults.report(
                "pump", Reason("quoted", text="It is dry.") if fails else None, timedelta(minutes=15)
            )
            assert ("pump" in node.status.current.faults) == fails
            site.wait(minutes=10)
        assert [each["time"][11:16] for each in records(node, "alert")] == ["12:40", "14:00"]
        assert fault_alerts(node) == [("pump", "moderate"), ("pump", "none")]


def test_a_port_that_is_gone_after_a_restart_shows_at_once_and_until_it_is_mended(site):
    site.configure(sensors(site.bus.port), SCAB)
    with site.running() as node:
        site.wait(hours=2)
        assert level(node) == "none"
    site.configure(sensors(site.folder / "ttyUSB9"), SCAB)
    with site.running() as node:
        assert level(node) == "unknown"
        assert node.status.current.faults.keys() == {"sensor/leaf", "sensor/air"}
        site.wait(hours=30)
        assert node.status.current.faults.keys() >= {"sensor/leaf", "sensor/air", "weather"}
    site.configure(sensors(site.bus.port), SCAB)
    with site.running() as node:
        assert not node.status.current.faults.keys() & {"sensor/leaf", "sensor/air"}
    site.configure(folder_camera())
    with site.running() as node:
        assert node.status.current.faults == {}
        assert ("weather", "none") in fault_alerts(node)


def test_a_plate_that_stays_dry_through_humid_nights_is_in_the_list_of_faults(site, broker, leafwatch):
    humid = site.weather
    site.weather = lambda time: {**humid(time), "leaf_wetness_pct": 0}
    config = site.configure(mqtt(broker.port), sensors(site.bus.port, every_s=3600), SCAB)
    with Subscriber(broker.port) as subscriber, site.running() as node:
        site.wait(days=4, hours=20)
        assert "leaf-wetness" in node.status.current.faults
        wait_until(lambda: "leaf-wetness" in subscriber.json("summary")[-1]["faults"])
    assert "leaf-wetness: When the node last ran" in leafwatch("doctor", "--config", config).stdout


def run_round(site, clock):
    site.clock = clock
    with Node(load_config(site.config_path), clock, on_timer=True) as node:
        node.run_once(threading.Event())
        return level(node), fault_alerts(node)


@pytest.mark.parametrize("season", ["", 'season_start = "1 April"\nseason_end = "1 July"'])
def test_a_timer_node_with_no_clock_knows_no_risk_and_says_so_once(site, season):
    site.configure(sensors(site.bus.port), SCAB + season)
    for _ in range(3):
        clock = FastClock(NOON.replace(year=1970, month=1), is_set=False)
        assert run_round(site, clock) == ("unknown", [("clock", "moderate")])


def test_a_restart_with_no_clock_gives_no_all_clear_until_it_is_set(site):
    site.configure(sensors(site.bus.port), SCAB)
    with site.running():
        site.wait(hours=2)
    with site.running(is_set=False) as node:
        assert (level(node), list(node.status.current.faults)) == ("unknown", ["clock"])
        site.clock.set_to(site.clock.now())
        site.wait(minutes=1)
        assert (level(node), node.status.current.faults, fault_alerts(node)) == ("none", {}, [])


def test_one_boot_a_year_slow_is_a_fault_and_leaves_the_seasons_sum_alone(site):
    site.configure(sensors(site.bus.port, every_s=3600), '[[diseases]]\nmodel = "early-blight"')

    def progress(node):
        return node.status.current.block().risks["early-blight"].progress

    with site.running() as node:
        site.wait(days=4)
        before = progress(node)
    with site.running(NOON + timedelta(days=4 - 365)) as node:
        site.wait(hours=2)
        assert "is behind" in str(node.status.current.faults["clock"].reason)
    with site.running(NOON + timedelta(days=4, hours=2)) as node:
        site.wait(hours=1)
        assert progress(node) == before > 0


def test_rounds_on_a_full_disk_share_one_storage_alert(site, monkeypatch):
    site.configure(sensors(site.bus.port), SCAB)
    with site.running():
        site.wait(hours=2)
    monkeypatch.setattr("leafwatch.store.schema.upgrade", lambda each: each.execute("no room"))
    ids = set()
    for hours in (3, 4, 5):
        with site.running(NOON + timedelta(hours=hours)) as node:
            ids |= {alert["id"] for alert in records(node, "alert", subject="storage")}
    assert len(ids) == 1


@pytest.mark.parametrize("key", ['type = "usb"\ndevice', 'type = "folder"\npath'])
def test_an_address_under_the_wrong_key_takes_its_password_nowhere(site, broker, leafwatch, key):
    camera = (
        f'[[cameras]]\nname = "c"\nmodel = "olive"\n{key} = "rtsp://admin:hun ter/2@127.0.0.1/s?pw=hunter"'
    )
    config = site.configure(mqtt(broker.port), sensors(site.bus.port), camera)
    with Subscriber(broker.port, "#") as subscriber, site.running():
        site.wait(hours=1)
        wait_until(lambda: subscriber.json("alert"))
    said = str(subscriber.messages) + leafwatch("doctor", "--config", config).stdout
    assert "127.0.0.1/s" in said
    assert "hun" not in said + str((site.folder / "data" / "leafwatch.db").read_bytes())


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("rtsp://admin:p@ss@cam/1 is gone", "rtsp://cam/1 is gone"),
        ("/etc/http:/u:p@cam/snap?token=abc: no such file", "/etc/http:/cam/snap?…: no such file"),
        ("admin:secret@10.0.0.5/live", "10.0.0.5/live"),
        ("rtsp://cam/user=admin&password=abc&channel=1", "rtsp://cam/user=admin&password=…&channel=1"),
        ("Wet since 19:00; is it v3/orchard@ttn/up?", "Wet since 19:00; is it v3/orchard@ttn/up?"),
    ],
)
def test_what_counts_as_a_credential(text, public):
    assert without_credentials(text) == public


def test_a_clock_that_went_back_stays_in_doubt_from_round_to_round(site):
    site.configure(sensors(site.bus.port), SCAB)
    for half_hours in range(8):
        slow = timedelta(days=200 * (half_hours >= 3))
        risk, faults = run_round(site, FastClock(NOON + timedelta(minutes=30 * half_hours) - slow))
    assert (risk, faults) == ("unknown", [("clock", "moderate")])
