"""The diary through the commands, and through changes of the settings."""

import csv
import os
import pty
import subprocess
import sys
from contextlib import closing
from datetime import datetime, timedelta, timezone

import pytest

from leafwatch.base.clock import SystemClock
from leafwatch.config.root import load_config
from leafwatch.node.logbook import questions, take_up_settings
from leafwatch.replay.inputs import DiaryTables, read_diaries
from leafwatch.store.entries import read_diary
from leafwatch.store.hours import stored_hours
from leafwatch.store.store import Store
from tests.site import NOON, SCAB, blocks, records, sensors

APPLE = '[[crops]]\nname = "apple"\n'
AT = "--at", "2026-05-04 12:00"


def product(name, more=""):
    return f'[[products]]\nname = "{name}"\n{more}\n'


@pytest.fixture
def say(site, leafwatch):
    def run(*arguments, exit_code=0):
        result = leafwatch(*arguments, "--config", site.config_path)
        assert result.exit_code == exit_code, result.output
        return result.output

    return run


def stored(site, read):
    config = load_config(site.config_path)
    with closing(Store(config.node.data_dir)) as store:
        take_up_settings(config, store)
        return read(config, store)


def diaries(site):
    return stored(site, lambda config, store: {each.block: read_diary(store, each) for each in config.sites})


def sprays(site, block=None):
    return [(each.product.name, *each.diseases) for each in diaries(site)[block].sprays]


def asked(site):
    return {each.name: list(each.left) for each in stored(site, questions)}


def exported(site, say, name="sprays.csv"):
    say("export", site.folder / "stick")
    with (site.folder / "stick" / name).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_new_settings_do_not_change_a_past_spray(site, say):
    site.configure(APPLE, product("strep", 'protects_days = 4\ndiseases = ["fire-blight"]\nmax_uses = 1'))
    say("spray", "--product", "strep", *AT)
    site.configure(APPLE, product("streptomycin", "protects_days = 1\nmax_uses = 1"))
    (spray,) = diaries(site)[None].sprays
    assert (spray.diseases, spray.product.protects_days) == (("fire-blight",), 4)
    assert asked(site) == {"streptomycin": ["strep"]}
    say("answer", "Streptomycin", "--was", "strep")
    assert "spray 2 of streptomycin" in say("spray", "--product", "streptomycin", "--at", "2026-05-09")
    assert asked(site) == {}


def test_a_harvest_interval_that_is_listed_later_counts_for_an_earlier_spray(site, say):
    site.configure(APPLE, product("Captan", "reentry_hours = 48"))
    say("spray", "--product", "Captan", *AT)
    site.configure(APPLE, product("Captan", "reentry_hours = 4\nharvest_interval_days = 21"))
    (spray,) = diaries(site)[None].sprays
    assert (spray.product.reentry_hours, spray.product.harvest_interval_days) == (48, 21)


def test_at_a_terminal_a_new_product_is_asked_about(site):
    site.configure(APPLE)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"apple scab, fire blight\n")
    command = [
        sys.executable,
        "-m",
        "leafwatch",
        "spray",
        "--product",
        "Copper",
        "--config",
        site.config_path,
    ]
    subprocess.run(command, stdin=terminal, check=True, capture_output=True)
    os.close(keyboard), os.close(terminal)
    assert sprays(site) == [("Copper", "apple-scab", "fire-blight")]


def test_an_unlisted_product_covers_nothing_until_it_is_answered_for_once(site, say):
    site.configure(APPLE, product("Captan"))
    assert "did you mean Captan?" in say("spray", "--product", "Captane", *AT)
    assert sprays(site) == [("Captane",)]
    say("spray", "--product", "Captane", *AT, "--disease", "apple scab")
    say("spray", "--product", "Calcium", *AT, "--disease", "none")
    assert "--disease" not in say(
        "spray", "--product", "captane", "--product", "calcium", "--at", "2026-05-09"
    )
    assert sprays(site) == [("Captane", "apple-scab"), ("Calcium",)] * 2
    say("undo", "spray"), say("undo", "spray")
    assert "--disease" in say("spray", "--product", "Calcium", *AT)


def test_undo_takes_back_what_was_said_last_and_only_in_its_block(site, say):
    site.configure(blocks("a", "b"), SCAB, product("A"), product("B"))
    for name, block in [("A", "b"), ("A", "a"), ("B", "a"), ("A", "a")]:
        say("spray", "--product", name, "--block", block, *AT)
    say("undo", "spray")
    assert (sprays(site, "a"), sprays(site, "b")) == ([("B", "apple-scab")], [("A", "apple-scab")])


def test_a_named_block_is_never_left_out(site, say):
    site.configure(blocks("a", "b"), APPLE + 'block = "a"', '[[crops]]\nname = "grape"\nblock = "b"')
    say("spray", "--product", "x", "--disease", "apple-scab", "--block", "a", "--block", "b", *AT)
    assert (sprays(site, "a"), sprays(site, "b")) == ([("x", "apple-scab")], [("x",)])
    assert "not watched in b" in say("spray", "--crop", "apple", "--block", "a", "--block", "b", exit_code=1)


@pytest.mark.parametrize(
    ("seen", "leaves_pct"), [("3 of 600", 0.5), ("4/1000", 0.4), ("0,2 %", 0.2), ("0", 0), ("Found", None)]
)
def test_a_count_is_read_as_it_is_typed(site, say, seen, leaves_pct):
    site.configure(SCAB)
    say("scout", "Apple scab", *seen.split(), *AT)
    assert [(each.disease, each.leaves_pct) for each in diaries(site)[None].counts] == [
        ("apple-scab", leaves_pct)
    ]
    say("undo", "scouting")
    assert diaries(site)[None].counts == ()


@pytest.mark.parametrize("seen", ["600 of 3", "0 of 0", "0 of 20", "101", "some", "nan"])
def test_a_count_that_cannot_be_right_is_refused(site, say, seen):
    site.configure(SCAB)
    say("scout", "apple-scab", seen, exit_code=1)


def test_a_stage_is_corrected_and_the_correction_can_be_taken_back(site, say):
    def days():
        return [each.time.day for each in diaries(site)[None].stages]

    site.configure('[[crops]]\nname = "tomato"')
    month = f"{datetime.now(timezone.utc) - timedelta(days=40):%Y-%m}"
    say("stage", "planted", "--at", f"{month}-09"), say("stage", "planted", "--at", f"{month}-02")
    assert days() == [2]
    say("undo", "stage")
    assert days() == [9]
    say("stage", "harvest")
    assert "still holds" in say("stage", "planted", "--at", f"{month}-03")


def test_traits_enter_the_diary_when_they_change(site):
    for last_year in ("none", "none", "much"):
        site.configure(APPLE + f'last_year = {{ fire-blight = "{last_year}" }}')
        with site.running():
            site.wait(hours=1)
    said = [(each.time.hour, each.last_year["fire-blight"]) for each in diaries(site)[None].traits]
    assert said == [(12, "none"), (14, "much")]


def test_a_spray_is_not_dated_by_a_clock_that_is_known_to_be_wrong(site, say, monkeypatch):
    site.configure(SCAB)
    later = datetime.now(timezone.utc) + timedelta(days=30)
    with site.running(later):
        pass
    monkeypatch.setattr(SystemClock, "is_set", lambda _: False)
    assert "clock is wrong" in say("spray", exit_code=1)
    say("spray", "--at", f"{later + timedelta(days=2):%Y-%m-%d}")
    (spray,) = diaries(site)[None].sprays
    assert spray.time.date() == (later + timedelta(days=2)).date()


def test_the_export_has_the_fields_that_the_law_asks_for(site, say):
    site.configure(
        APPLE, product("=Captan", 'dose = "2 kg/ha"\nmax_uses = 1'), product("Oil", "diseases = []")
    )
    say("spray", "--product", "=Captan", "--product", "Oil", "--bbch", "61", *AT)
    say("spray", "--product", "=Captan", "--dose", "1 kg/ha", "--at", "2026-05-11")
    site.configure(
        APPLE + 'area_ha = 2.5\nparcel = "P-7"', product("=Captan", 'authorisation = 123\ndose = "3 kg/ha"')
    )
    with site.running(NOON + timedelta(days=9)):
        pass
    first, oil, second = exported(site, say)
    wanted = {"product": "'=Captan", "authorisation": "123", "dose": "2 kg/ha", "type_of_use": "surface"}
    wanted |= {"parcel": "P-7", "area_ha": "2.5", "eppo_code": "MABSD", "bbch": "61", "warnings": ""}
    assert first.items() >= wanted.items()
    assert (oil["disease"], second["dose"], bool(second["warnings"])) == ("none", "1 kg/ha", True)


def test_a_replay_counts_sprays_and_counts_as_the_node_does(site, say):
    site.configure(blocks("a", "b"), APPLE, product("Captan"))
    say("spray", "--product", "Captan", "--product", "Calcium", "--block", "a", *AT)
    say("spray", "--product", "Copper", "--disease", "all", "--disease", "fire-blight", "--block", "b", *AT)
    say("scout", "apple-scab", "1/500", "--block", "b", *AT)
    say("export", stick := site.folder / "stick")
    sites = load_config(site.config_path).sites
    replayed = read_diaries(DiaryTables(stick / "sprays.csv", None, stick / "counts.csv"), sites, None, [])
    for block, diary in diaries(site).items():
        assert [(each.time, each.diseases) for each in replayed[block].sprays] == [
            (each.time, each.diseases) for each in diary.sprays
        ]
        assert [each.leaves_pct for each in replayed[block].counts] == [0.2] * (block == "b")


def test_a_replay_says_which_sprays_it_could_not_count(site):
    rows = [
        "date,product,disease",
        *(f"2026-05-01,{each}" for each in ("Captane,", "Captane,", "S,all", "captan,")),
    ]
    (table := site.folder / "sprays.csv").write_text("\n".join(rows))
    sites, notes = load_config(site.configure(APPLE, product("Captan"))).sites, []
    (diary,) = read_diaries(DiaryTables(table), sites, None, notes).values()
    assert [each.diseases for each in diary.sprays] == [(), (), ("apple-scab",), ("apple-scab",)]
    assert len(notes) == 1 and '2 of "Captane"' in notes[0]


class TestNewNames:
    @pytest.fixture
    def run(self, site):
        """Runs the node with these blocks for an hour. Gives each one's hours and sprays."""

        def run(*names, hours=1):
            placed = f"block = {list(names)}\naddress =" if names else "address ="
            site.configure(
                blocks(*names), sensors(site.bus.port, every_s=3600).replace("address =", placed), SCAB
            )
            with site.running() as node:
                site.wait(hours=hours)
                return {
                    each.block: (
                        len(stored_hours(node.store, each.block)),
                        len(read_diary(node.store, each).sprays),
                    )
                    for each in node.config.sites
                }

        return run

    def test_two_renames_in_one_edit_are_asked_about_and_lose_nothing(self, site, say, run):
        run("a", "b", hours=15)
        say("spray", "--block", "a", *AT)
        assert run("north", "south", hours=10) == {"north": (10, 0), "south": (10, 0)}
        assert asked(site) == {"north": ["a", "b"], "south": ["a", "b"]}
        with site.running() as node:
            site.wait(hours=1)
            assert {each.risks["apple-scab"].level for each in node.status.current.blocks} == {"unknown"}
            assert node.status.current.faults["new-name/north"].reason.code == "is-block-renamed"
            told = len(records(node, "alert", kind="infection", level="high"))
            say("answer", "north", "--was", "a"), say("answer", "south", "--was", "b")
            site.wait(minutes=2)
            assert [each.assessment.infections[0].cover for each in node.status.current.blocks] == [
                "protected",
                "unprotected",
            ]
            assert not node.status.current.faults
            assert len(records(node, "alert", kind="infection", level="high")) == told

    def test_a_new_block_inherits_nothing_and_the_old_one_stays_on_record(self, site, say, run):
        run("old")
        say("spray", *AT)
        assert run("Old") == {"Old": (2, 1)}
        assert run("new") == {"new": (1, 0)}
        say("answer", "new", "--new")
        assert asked(site) == {} and [row["block"] for row in exported(site, say)] == ["Old"]
        assert run("new", "Old", "more") == {"new": (2, 0), "Old": (3, 1), "more": (1, 0)}
        assert asked(site) == {}

    def test_a_name_that_is_used_again_is_another_block(self, site, say, run):
        run()
        say("spray", *AT)
        run("north")
        say("answer", "north", "--was", "house-1")
        run("east")
        say("answer", "east", "--was", "north")
        assert run("east", "north") == {"east": (4, 1), "north": (1, 0)}
        assert run() == {None: (1, 0)} and asked(site) == {"": ["east", "north"]}
        say("answer", "house-1", "--was", "east")
        assert run() == {None: (6, 1)}

    def test_a_wrong_answer_is_mended_by_another(self, site, say, run):
        run("a")
        say("spray", *AT)
        run("b")
        assert "choose from a" in say("answer", "b", "--was", "c", exit_code=1)
        say("answer", "b", "--was", "a"), say("answer", "b", "--new")
        assert sprays(site, "b") == []
