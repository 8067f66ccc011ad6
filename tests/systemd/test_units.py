import configparser
import re
import subprocess
import sys
from pathlib import Path

import pytest

from leafwatch.config.root import load_config
from tests import needs

FOLDER = Path(__file__).parents[2] / "systemd"
SERVICES = ["leafwatch.service", "leafwatch-once.service"]


def service(name):
    unit = configparser.ConfigParser(interpolation=None)
    unit.optionxform = str
    unit.read(FOLDER / name)
    return dict(unit["Service"])


def analyze(*arguments):
    return subprocess.run([needs.program("systemd-analyze"), *arguments], capture_output=True, text=True)


def verify(folder, edit=str):
    """The units as installed, but for the place of the program."""
    for name in [*SERVICES, "leafwatch-once.timer"]:
        text = (FOLDER / name).read_text().replace("/opt/leafwatch/bin", str(Path(sys.executable).parent))
        (folder / name).write_text(edit(text))
    result = analyze("verify", *folder.iterdir())
    return result.returncode, [line for line in result.stderr.splitlines() if "leafwatch" in line]


def test_systemd_accepts_the_units_without_a_warning(tmp_path):
    assert verify(tmp_path) == (0, [])


def test_a_misspelt_key_would_be_noticed(tmp_path):
    _, warnings = verify(tmp_path, lambda text: text.replace("WatchdogSec", "WatchdogSecs"))
    assert "WatchdogSecs" in warnings[0]


def test_the_daemon_is_watched_and_restarted():
    daemon = service("leafwatch.service")
    assert (daemon["Type"], daemon["Restart"]) == ("notify", "always")
    assert "WatchdogSec" in daemon


def test_both_services_are_confined_alike():
    daemon, once = map(service, SERVICES)
    differing = {key for key, _ in daemon.items() ^ once.items()}
    assert differing == {
        "Type",
        "ExecStart",
        "ExecReload",
        "ReadWritePaths",
        "NotifyAccess",
        "WatchdogSec",
        "Restart",
        "RestartSec",
    }


def test_systemd_rates_the_service_as_hardened():
    assert analyze("security", "--offline=true", "--threshold=30", FOLDER / SERVICES[0]).returncode == 0


def test_hardening_leaves_ports_cameras_and_the_clock_in_reach():
    daemon = service("leafwatch.service")
    hiding = {"PrivateDevices", "DeviceAllow", "DevicePolicy", "PrivateUsers", "PrivateTmp", "ProtectClock"}
    assert not hiding & daemon.keys()
    assert {"dialout", "video"} <= set(daemon["SupplementaryGroups"].split())
    assert {"AF_UNIX", "AF_NETLINK"} <= set(daemon["RestrictAddressFamilies"].split())
    assert {"adjtimex", "clock_adjtime"} <= set(daemon["SystemCallFilter"].split())


@pytest.mark.parametrize("name", SERVICES)
def test_the_command_line_is_one_that_the_node_takes(name, leafwatch):
    assert leafwatch(*service(name)["ExecStart"].split()[1:], "--help").exit_code == 0


@pytest.mark.parametrize("uncomment", [False, True])
def test_the_example_configuration_loads(tmp_path, uncomment):
    text = (FOLDER / "leafwatch.toml").read_text()
    (tmp_path / "node.toml").write_text(re.sub(r"(?m)^#(?! )", "", text) if uncomment else text)
    config = load_config(tmp_path / "node.toml")
    assert config.node.data_dir == Path("/var/lib", service("leafwatch.service")["StateDirectory"])
    assert (config.mqtt is not None) == uncomment


@pytest.mark.parametrize("name", ["leafwatch.service", "leafwatch-once.service"])
def test_others_cannot_open_the_services_folders(name):
    modes = {service(name)[f"{folder}DirectoryMode"] for folder in ("State", "Cache", "Runtime")}
    assert modes == {"0750"}
