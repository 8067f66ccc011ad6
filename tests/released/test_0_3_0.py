"""What release 0.3.0 wrote must open in every later one. Never regenerate these files: add a folder.

Its node wrote the database under `node.toml`, in synthetic weather, with the broker down and one sensor dead.
It ran for a day from 24 April, when "north" was called "field", and through the night of 4 May. The expected
cover is what it gave itself.
"""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from leafwatch.config.root import load_config
from leafwatch.node.logbook import questions, take_up_settings
from leafwatch.records.hour import HOUR
from leafwatch.store.entries import read_diary
from leafwatch.store.hours import stored_hours
from leafwatch.store.store import Store
from tests.broker import Subscriber
from tests.released.support import KILLED_MIGRATION, lay_out
from tests.site import NOON, records
from tests.waiting import wait_until

SCAB, BLIGHT = ("apple-scab",), ("fire-blight",)
SPRAYS = {
    "north": [("Captan", 14, SCAB), ("strep", 3, BLIGHT)],
    "south": [
        ("Soufre mouillé", 7, SCAB),
        ("Oil", 1, SCAB),
        ("Copper", 2, SCAB + BLIGHT),
        ("strep", 3, BLIGHT),
    ],
}
WHOLE = SPRAYS, {"north": (42, ["bud-break"]), "south": (42, ["bud-break"])}, 97, {}

# Kills itself at the given statement while it gives the old sprays their products' numbers.
KILLED_CONVERSION = """
import os, signal, sys
from pathlib import Path
from leafwatch.config.root import load_config
from leafwatch.node.logbook import take_up_settings
from leafwatch.store.store import Store
config, left = load_config(Path(sys.argv[1])), iter(range(int(sys.argv[2]), -1, -1))
store = Store(config.node.data_dir, "node")
writes = ("INSERT", "DELETE", "COMMIT")
store.file._database.set_trace_callback(
    lambda said: not said.startswith(writes) or next(left) or os.kill(os.getpid(), signal.SIGKILL)
)
take_up_settings(config, store)
"""
# Every write to a file then fails, as on a card with no room for the journal.
WITHOUT_ROOM = """
import resource, sys
from pathlib import Path
from tests.released.test_0_3_0 import WHOLE, opened
from tests.site import Site
resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
"""


@pytest.fixture
def database(site, broker):
    return lay_out("0.3.0", site, broker)


def held(store, config):
    take_up_settings(config, store)
    diaries = {site.block: read_diary(store, site) for site in config.sites}
    return (
        {
            name: [(each.product.name, each.product.protects_days, each.diseases) for each in diary.sprays]
            for name, diary in diaries.items()
        },
        {
            name: (len(stored_hours(store, name)), [each.stage for each in diary.stages])
            for name, diary in diaries.items()
        },
        len(store.unsent("mqtt", 999)),
        questions(config, store),
    )


def opened(site, role="node"):
    with closing(Store(site.folder / "data", role)) as store:
        return held(store, load_config(site.config_path))


def test_the_node_goes_on_with_its_cover_its_faults_and_what_was_unsent(database, site, broker):
    with Subscriber(broker.port) as subscriber, site.running(NOON + 16.6 * HOUR) as node:
        wait_until(lambda: len(subscriber.json("hour/south")) == 42 and len(subscriber.json("alert")) >= 11)
        last = {each.name: each.assessment.infections[-1] for each in node.status.current.blocks}
        assert {name: (each.cover, each.product) for name, each in last.items()} == {
            "north": ("protected", "Captan"),
            "south": ("unprotected", None),
        }
        assert node.status.current.faults["sensor/spare"].since == NOON - 240 * HOUR
        assert len(records(node, "alert", subject="sensor/spare")) == 1
        assert len(records(node, "alert", kind="infection", level="high")) == 4
        assert not node.store.file.read("SELECT 1 FROM state WHERE key LIKE 'checkpoint/%'")


def test_old_sprays_keep_the_numbers_of_the_upgrade(database, site, leafwatch):
    assert opened(site) == WHOLE
    site.config_path.write_text(
        site.config_path.read_text().replace("protects_days = 14", "protects_days = 2")
    )
    assert opened(site) == WHOLE
    assert "Copper" in leafwatch("undo", "spray", "--config", site.config_path).stdout
    assert [name for name, *_ in opened(site)[0]["south"]] == ["Soufre mouillé", "Oil", "strep"]


@pytest.mark.parametrize(
    ("script", "statements"),
    [(KILLED_MIGRATION, range(2, 99, 5)), (KILLED_CONVERSION, (2, 7, 9, 99))],
    ids=["tables", "sprays"],
)
def test_nothing_is_lost_or_doubled_wherever_the_upgrade_is_killed(database, site, script, statements):
    released, endings = database.read_bytes(), []
    for statement in statements:
        database.write_bytes(released)
        argument = database if script is KILLED_MIGRATION else site.config_path
        endings.append(subprocess.run([sys.executable, "-c", script, argument, str(statement)]).returncode)
        assert opened(site) == WHOLE
        if endings[-1] == 0:
            break
    assert endings[:2] == [-9, -9] and endings[-1] == 0
    assert not list(database.parent.glob("*damaged*"))


def test_a_full_disk_only_puts_the_upgrade_off(database, site):
    released = database.read_bytes()
    script = f"{WITHOUT_ROOM}\nassert opened(Site(Path(sys.argv[1]))) == WHOLE"
    subprocess.run([sys.executable, "-c", script, site.folder], check=True, cwd=Path(__file__).parents[2])
    assert database.read_bytes() == released
    assert opened(site) == WHOLE and database.read_bytes() != released


def test_an_export_before_the_upgrade_has_the_sprays_and_changes_nothing(database, site):
    released = database.read_bytes()
    assert opened(site, "reader") == WHOLE and database.read_bytes() == released


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_a_damaged_file_is_salvaged(database, site, is_upgraded):
    assert not is_upgraded or opened(site) == WHOLE
    database.write_bytes(bytes(100) + database.read_bytes()[100:])
    assert opened(site) == WHOLE


def test_a_salvage_that_loses_the_blocks_earlier_names_asks_for_them(database, site):
    with closing(sqlite3.connect(database)) as file, file:
        file.execute("DELETE FROM state WHERE key = 'block-names'")
    assert [(each.name, each.left) for each in opened(site)[3]] == [
        ("north", ("field",)),
        ("south", ("field",)),
    ]
