"""`leafwatch install`, only ever into a scratch folder."""

import os
import sys
from pathlib import Path

import pytest

from leafwatch.cli._setup.service import Run, steps
from tests import needs


@pytest.fixture
def root(tmp_path):
    (tmp_path / "etc/leafwatch").mkdir(parents=True)
    (tmp_path / "etc/leafwatch/leafwatch.toml").write_text('[node]\nid = "farm"\n')
    return tmp_path


@pytest.fixture
def install(leafwatch, root):
    needs.program("systemd-sysusers")
    if os.geteuid():
        pytest.skip("only root can give files to the service's user")

    def run(*options):
        result = leafwatch("install", "--root", root, *options)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    return run


def enabled(root):
    return [link.name for link in root.glob("etc/systemd/system/*.wants/*")]


def test_a_dry_run_names_each_step_and_changes_nothing(leafwatch, root):
    before = set(root.rglob("*"))
    shown = leafwatch("install", "--root", root, "--dry-run").stdout
    assert all(
        word in shown for word in ("70-leafwatch.rules", "systemd-sysusers", "enable leafwatch.service")
    )
    assert set(root.rglob("*")) == before


def test_every_step_stays_within_the_root(root):
    for step in steps(root, on_timer=False):
        assert f"--root={root}" in step.command if isinstance(step, Run) else root in step.path.parents


def test_the_user_its_folders_and_the_service_are_set_up(install, root):
    install()
    _, _, user, group, *_ = next(
        line for line in (root / "etc/passwd").read_text().splitlines() if line.startswith("leafwatch:")
    ).split(":")
    groups = [line.split(":") for line in (root / "etc/group").read_text().splitlines()]
    assert {name for name, *_, members in groups if members == "leafwatch"} == {"dialout", "video", "render"}
    assert (root / "var/lib/leafwatch").stat().st_uid == int(user)
    config = (root / "etc/leafwatch/leafwatch.toml").stat()
    assert (config.st_gid, config.st_mode & 0o777) == (int(group), 0o640)
    program = Path(sys.executable).with_name("leafwatch")
    assert f"ExecStart={program} run" in (root / "etc/systemd/system/leafwatch.service").read_text()
    assert (root / "usr/local/bin/leafwatch").readlink() == program
    assert enabled(root) == ["leafwatch.service"]


def test_it_can_be_repeated_and_keeps_a_rule_that_was_edited(install, root):
    install()
    rule = root / "etc/udev/rules.d/70-leafwatch.rules"
    rule.write_text("# mine\n")
    assert "keeping the old one" in install("--timer")
    assert rule.with_suffix(".rules.bak").read_text() == "# mine\n"
    assert enabled(root) == ["leafwatch-once.timer"]


def test_without_settings_the_daemon_waits_for_a_phone_and_the_timer_stays_off(install, root):
    (root / "etc/leafwatch/leafwatch.toml").unlink()
    assert "leafwatch init" in install("--timer") and enabled(root) == []
    assert "the code for your phone" in install() and enabled(root) == ["leafwatch.service"]
    folder = (root / "etc/leafwatch").stat()
    assert (folder.st_gid, folder.st_mode & 0o777) == ((root / "var/lib/leafwatch").stat().st_gid, 0o770)


def test_a_database_that_root_made_becomes_the_services(install, root):
    (database := root / "var/lib/leafwatch/leafwatch.db").parent.mkdir(parents=True)
    database.touch()
    install()
    assert database.stat().st_uid == database.parent.stat().st_uid != 0


def test_beside_the_package_it_only_chooses_between_the_service_and_the_timer(root):
    (unit := root / "usr/lib/systemd/system/leafwatch.service").parent.mkdir(parents=True)
    unit.touch()
    assert [step.command[2:] for step in steps(root, on_timer=True)] == [
        ["disable", "leafwatch.service"],
        ["enable", "leafwatch-once.timer"],
    ]
