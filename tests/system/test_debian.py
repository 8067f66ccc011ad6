"""The package under a real kernel, systemd and udev. The tests of a class follow one machine, in order."""

import itertools
import os
import random
import re
import time
from pathlib import Path

import pytest

from leafwatch.sim.leaves import DRAWN_MODEL, draw_leaf
from leafwatch.sim.modbus import ModbusBus
from tests.system.machine import Machine, make_disk

pytestmark = pytest.mark.timeout(3600)

BUILT = Path(os.environ["LEAFWATCH_SYSTEM"]).resolve()
INSTALL = "apt install --yes /srv/leafwatch.deb"
SETTINGS_FILE = "/etc/leafwatch/leafwatch.toml"
SETTINGS = b"""
[node]
id = "farm"
data_dir = "/var/lib/leafwatch"
setting = "field"

[mqtt]
host = "127.0.0.1"

[[sensors]]
name = "air"
profile = "xy-md02"
port = "/dev/ttyUSB0"
address = 2
every_s = 5

[[cameras]]
name = "row"
type = "folder"
path = "/srv/photos"
model = "/srv/drawn.onnx"
every_s = 5

[[diseases]]
model = "apple-scab"
"""
weather = {"air_temp_c": 10.0}
photo_numbers = itertools.count()


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    path = tmp_path_factory.mktemp("base") / "disk"
    make_disk(BUILT, Path(os.environ["LEAFWATCH_DEB"]), path)
    yield path
    path.unlink()


@pytest.fixture(scope="class")
def machine(disk, tmp_path_factory):
    with ModbusBus({2: "xy-md02"}, lambda: weather) as bus:
        folder = tmp_path_factory.mktemp("machine")
        machine = Machine(BUILT, disk, folder, bus)
        try:
            machine.boot()
            machine.run("mkdir /srv/photos")
            machine.write("/srv/drawn.onnx", DRAWN_MODEL.read_bytes())
            yield machine
        finally:
            machine.cut_power()
            (folder / "disk").unlink()


def service(machine, name):
    return machine.run(f"systemctl show --value --property {name} leafwatch.service")


def query(machine, sql):
    return machine.run(
        f"sqlite3 -readonly -cmd '.timeout 60000' /var/lib/leafwatch/leafwatch.db \"{sql}\""
    ).split("\n")


def stored(machine):
    return set(query(machine, "SELECT id FROM records"))


def next_reading(machine):
    """The temperature changes first, so that no earlier reading can pass."""
    weather["air_temp_c"] += 0.5
    wanted = pytest.approx(weather["air_temp_c"])
    return machine.wait_for(
        lambda: [each for each in machine.heard("sensor/air") if each.get("air_temp_c") == wanted]
    )[0]


def drop_photo(machine, label="healthy"):
    number = next(photo_numbers)
    machine.write(f"/srv/photos/{number}.jpg", draw_leaf(label, number))
    return f"{number}.jpg"


def verdicts(machine, file):
    return machine.wait_for(lambda: [each for each in machine.heard("photo/row") if each["file"] == file])


def symptom_alerts(machine):
    return [each for each in machine.heard("alert") if each["kind"] == "symptom"]


def open_faults(machine):
    return machine.heard("summary")[-1]["faults"]


class TestANewNode:
    def test_the_package_starts_a_node_that_a_phone_can_set_up(self, machine):
        code = re.search(r"give the code (\d+) (\d+)", machine.run(INSTALL))
        form = f"code={code[1]}{code[2]}&new=long-enough&again=long-enough"
        machine.run(f"curl --silent --fail-with-body --data '{form}' http://127.0.0.1:8080/")
        assert "long-enough" in machine.run(f"cat {SETTINGS_FILE}")
        machine.wait_for(lambda: machine.run("find /var/lib/leafwatch -name leafwatch.db"))

    def test_it_takes_up_new_settings_and_reads_modbus(self, machine):
        machine.write("/srv/settings", SETTINGS)
        machine.run(f"cat /srv/settings > {SETTINGS_FILE}; sync; systemctl reload leafwatch")
        next_reading(machine)
        assert service(machine, "NRestarts") == "0"
        assert "ID_MM_DEVICE_IGNORE=1" in machine.run("udevadm info /dev/ttyUSB0")

    def test_a_photo_becomes_an_alert_under_the_hardened_unit(self, machine):
        assert verdicts(machine, drop_photo(machine, "scab"))[0]["label"] == "scab"
        verdicts(machine, drop_photo(machine, "scab"))
        machine.wait_for(lambda: symptom_alerts(machine))
        status = machine.run(f"cat /proc/{service(machine, 'MainPID')}/status")
        assert "Seccomp:\t2" in status and "NoNewPrivs:\t1" in status and "Uid:\t0" not in status
        assert machine.run("stat -c %a /var/lib/leafwatch /etc/leafwatch").split() == ["750", "770"]

    def test_it_reads_again_after_the_adapter_was_unplugged(self, machine):
        machine.unplug()
        machine.wait_for(lambda: "air" in str(open_faults(machine)))
        machine.plug_in()
        next_reading(machine)
        assert service(machine, "NRestarts") == "0"

    def test_the_watchdog_replaces_a_hung_process(self, machine):
        before = len(machine.heard("sensor/air"))
        machine.run(f"kill -STOP {service(machine, 'MainPID')}")
        machine.wait_for(lambda: len(machine.heard("sensor/air")) > before + 2, timeout_s=600)
        assert "Watchdog timeout" in machine.run("journalctl -u leafwatch")
        assert service(machine, "NRestarts") == "1"

    def test_ten_power_cuts_lose_nothing(self, machine):
        """Every other cut comes while the node starts, and the rest while it works on a new photo."""
        rng, files = random.Random(7), []
        for cut in range(10):
            if cut % 2 == 0:
                next_reading(machine)
                kept = stored(machine)
            files.append(drop_photo(machine))
            time.sleep(rng.uniform(0, 15))
            machine.cut_power()
            machine.boot()
        for file in files:
            assert len({each["id"] for each in verdicts(machine, file)}) == 1
        assert kept | {each["id"] for each in machine.heard("photo/row")} <= stored(machine)
        assert query(machine, "PRAGMA integrity_check") == ["ok"]

    def test_a_wrong_clock_is_not_trusted_and_keeps_records_in_order(self, machine):
        last = machine.heard("photo/row")[-1]
        machine.cut_power()
        machine.boot(clock="2001-01-01T00:00:00")
        assert machine.run("date +%F") < last["time"][:10]
        assert next_reading(machine)["time"] >= last["time"]
        machine.wait_for(lambda: "clock" in str(open_faults(machine)))

    def test_an_upgrade_keeps_the_data_and_restarts_the_node(self, machine):
        kept, process = stored(machine), service(machine, "MainPID")
        machine.run(f"{INSTALL} --reinstall")
        assert service(machine, "MainPID") not in (process, "0")
        next_reading(machine)
        assert kept <= stored(machine)

    def test_removal_stops_the_node_and_leaves_its_data(self, machine):
        kept = stored(machine)
        machine.run("apt purge --yes leafwatch")
        assert service(machine, "MainPID") == "0"
        assert machine.run("find /usr/lib /usr/bin /etc/systemd -maxdepth 3 -name 'leafwatch*'") == ""
        assert kept <= stored(machine)
        assert machine.run(f"cat {SETTINGS_FILE}") == SETTINGS.decode().strip()


class TestANodeOfRelease030:
    def test_the_package_takes_over_its_settings_and_data(self, machine):
        machine.run("mkdir -p /opt /etc/leafwatch; mv /srv/0.3.0 /opt/leafwatch")
        machine.write(SETTINGS_FILE, SETTINGS)
        machine.run("/opt/leafwatch/bin/leafwatch install")
        next_reading(machine)
        old_photo = drop_photo(machine)
        verdicts(machine, old_photo)
        kept = stored(machine)

        machine.run(INSTALL)
        machine.run("rm -r /opt/leafwatch")
        assert service(machine, "FragmentPath") == "/usr/lib/systemd/system/leafwatch.service"
        next_reading(machine)
        verdicts(machine, drop_photo(machine))
        assert kept <= stored(machine)
        assert len({each["id"] for each in verdicts(machine, old_photo)}) == 1
        assert machine.run(f"cat {SETTINGS_FILE}") == SETTINGS.decode().strip()
        assert "farm" in machine.run(
            "setpriv --reuid leafwatch --regid leafwatch --init-groups leafwatch status"
        )

    def test_it_can_change_to_the_timer(self, machine):
        machine.run("leafwatch install --timer; systemctl start leafwatch-once.service")
        assert service(machine, "ActiveState") == "inactive"
        assert machine.run("ls /etc/systemd/system/timers.target.wants") == "leafwatch-once.timer"
        assert machine.run("find /etc/systemd/system -type f -name 'leafwatch*.service'") == ""
