"""A command that root runs in the folder of a service's user."""

import os
import pwd
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from leafwatch.cli import main
from leafwatch.sim.leaves import DRAWN_MODEL
from tests import needs
from tests.site import SCAB

SERVICE = pwd.getpwnam("nobody")


@pytest.fixture
def config():
    if os.geteuid():
        needs.missing("needs root, to make another user's files")
    with TemporaryDirectory() as name:  # the folders of pytest are closed to other users
        (folder := Path(name)).chmod(0o755)
        (folder / "data").mkdir()
        os.chown(folder / "data", SERVICE.pw_uid, SERVICE.pw_gid)
        (path := folder / "node.toml").write_text(f'[node]\nid = "a"\nsetting = "field"\n{SCAB}')
        yield path


@contextmanager
def as_the_service():
    os.seteuid(SERVICE.pw_uid)
    try:
        yield
    finally:
        os.seteuid(0)


@pytest.mark.parametrize("command", [["stage", "bloom"], ["spray"], ["models", "install", DRAWN_MODEL]])
def test_what_root_makes_belongs_to_the_owner_of_the_folder(leafwatch, config, command):
    assert leafwatch(*command, "--config", config).exit_code == 0
    assert {each.stat().st_uid for each in config.parent.glob("data/**/*")} == {SERVICE.pw_uid}


def test_other_files_and_the_targets_of_links_stay_with_root(leafwatch, config):
    data = config.parent / "data"
    (data / "notes.txt").touch()
    (data / "models").symlink_to(config.parent)
    (data / "photos").mkdir()
    (data / "photos" / "twin").hardlink_to(config)
    assert leafwatch("spray", "--config", config).exit_code == 0
    assert {each.stat().st_uid for each in (data / "notes.txt", config, config.parent)} == {0}


@pytest.mark.parametrize("mode", [0o644, 0o600])
def test_a_database_of_another_user_is_named_with_its_cure(leafwatch, config, mode, monkeypatch):
    commands = (["stage", "petal fall"], ["doctor"], ["run", "--once"])
    # The other user may be unable to read this Python's files, so root finds and loads the commands.
    names = main.list_commands(None)
    monkeypatch.setattr(main, "list_commands", lambda _: names)
    for command in commands:
        leafwatch(*command, "--config", config)
    for each in config.parent.glob("data/*"):
        os.chown(each, 0, 0)
        each.chmod(mode)
    for command in commands:
        with as_the_service():
            said = leafwatch(*command, "--config", config).output
        assert f"sudo chown -R nobody {config.parent / 'data'}" in said and "card" not in said
