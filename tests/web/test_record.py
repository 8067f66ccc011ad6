"""The diary and the season's record, on the page."""

import csv
import io
import sqlite3
from datetime import timedelta
from unittest.mock import Mock

import pytest

from leafwatch.agronomy.crops import known_crops
from leafwatch.node.logbook import Pass, log_spray
from leafwatch.node.season_record import EPPO_CODES
from leafwatch.store.entries import read_diary
from tests.site import NOON, SCAB, blocks, records, sensors
from tests.web.visitor import visiting

APPLE = '[[crops]]\nname = "apple"\narea_ha = 2.5'
PRODUCTS = """
[[products]]
name = "Captan"
max_uses = 1
reentry_hours = 48
[[products]]
name = "strep"
diseases = ["fire-blight"]
"""


def covered(node):
    return [(each["product"]["name"], *each["diseases"]) for each in records(node, "spray")]


def test_a_tank_mix_is_one_entry_and_a_new_product_is_asked_about_once(site):
    with visiting(site, APPLE, PRODUCTS) as (node, visitor):
        tank = ["Captan", "strep", "Calcium"]
        assert visitor.submit("/log", product=tank).status == 400 and covered(node) == []
        page = visitor.submit("/log", product=tank, disease="none")
        assert covered(node) == [("Captan", "apple-scab"), ("strep", "fire-blight"), ("Calcium",)]
        assert page.html.count('class="entry"') == 1 and "Keep out of the crop until" in page.text()
        site.wait(hours=3)
        page = visitor.submit("/log", product=["Calcium", "Captan"])
        assert "spray 2 of Captan this season" in page.text('<p class="banner moderate.*?</p>')
        assert len(covered(node)) == 5


def test_taking_back_is_undone_after_a_restart(site):
    with visiting(site, blocks("a", "b"), SCAB, PRODUCTS) as (node, visitor):
        for block in "ab":
            visitor.submit("/log", product="Captan", block=block)
        entry_id = node.store.records("spray")[0].id
        visitor.submit("/log", id=entry_id)
        assert [each.block for each in node.store.records("spray")] == ["b"]
    with visiting(site, blocks("a", "b"), SCAB, PRODUCTS) as (node, visitor):
        visitor.submit(f"/log?taken_back={entry_id}", undo=entry_id)
        assert [each.block for each in node.store.records("spray")] == ["a", "b"]


def test_on_a_full_disk_a_spray_counts_and_is_stored_later(site):
    with visiting(site, SCAB, PRODUCTS) as (node, visitor):
        with pytest.MonkeyPatch.context() as full:
            full.setattr(node.store.file, "write", Mock(side_effect=sqlite3.OperationalError("disk is full")))
            for _ in range(2):
                page = visitor.submit("/log", product="Captan")
            assert page.html.count('class="entry"') == 1
        assert node.store.commit() and covered(node) == [("Captan", "apple-scab")]


def test_only_an_entry_can_be_taken_back(site):
    with visiting(site, sensors(site.bus.port), SCAB) as (node, visitor):
        site.wait(hours=1)
        (hour,) = node.store.records("hour")
        for path, field in [("/log/take-back", "id"), ("/log/undo", "undo")]:
            visitor.post(path, {"token": visitor.token(), field: hour.id})
        assert node.store.records("hour") == [hour]


def test_a_count_is_given_in_one_of_three_ways(site):
    with visiting(site, SCAB) as (node, visitor):
        for wrong in [
            {},
            {"found": "3"},
            {"found": "9", "seen": "3"},
            {"leaves_pct": "1", "uncounted": "yes"},
        ]:
            assert visitor.submit("/log", counted="apple-scab", **wrong).status == 400
        for way in [{"found": "3", "seen": "600"}, {"leaves_pct": "2"}, {"uncounted": "yes"}]:
            visitor.submit("/log", counted="apple-scab", **way)
        assert [each["leaves_pct"] for each in records(node, "count")] == [0.5, 2, None]


@pytest.mark.parametrize(("crop", "stage"), [("tomato", "planted"), ("apple", "bloom")])
def test_tapping_the_chosen_stage_does_not_move_its_date(site, crop, stage):
    with visiting(site, sensors(site.bus.port, every_s=3600), f'[[crops]]\nname = "{crop}"') as (
        node,
        visitor,
    ):
        site.wait(hours=2)
        tap = {"token": visitor.token(), "entry": "stage", "crop": crop, "stage": stage}
        visitor.post("/log", tap | {"at": "2026-05-02"})
        before = node.status.current.block().assessment.growth[crop]
        visitor.post("/log", tap)
        site.wait(hours=24)
        assert before.stage == stage and node.status.current.block().assessment.growth[crop] == before


def test_a_renamed_block_is_answered_for_with_one_tap(site):
    with visiting(site, blocks("old"), SCAB, PRODUCTS) as (_, visitor):
        visitor.submit("/log", product="Captan")
    with visiting(site, blocks("new"), SCAB, PRODUCTS) as (_, visitor):
        assert "Answer the question" in visitor.get("/").text()
        page = visitor.submit("/log", was="old")
        assert "another name" not in page.text() and "against apple scab in new" in page.text()


def test_without_a_clock_a_spray_has_the_phones_date_and_still_covers(site):
    with visiting(site, sensors(site.bus.port), SCAB, PRODUCTS, is_set=False) as (node, visitor):
        assert visitor.submit("/log", product="Captan").status == 400
        true_time = NOON + timedelta(days=40)
        form = {"token": visitor.token(), "product": "Captan", "phone_time_s": int(true_time.timestamp())}
        visitor.post("/log", form)
        assert [each.time for each in read_diary(node.store, node.config.sites[0]).sprays] == [true_time]
        site.wait(hours=18)
        assert [each.cover for each in node.status.current.block().assessment.infections] == ["protected"]


def test_the_record_has_every_spray_and_infection_of_its_year(site):
    with visiting(site, sensors(site.bus.port, every_s=3600), APPLE, PRODUCTS) as (node, visitor):
        for days in range(60):
            log_spray(node.config, node.store, Pass(NOON - timedelta(days=200 + days), ["strep"]))
        site.wait(hours=18)

        def table(name, year):
            text = visitor.get(f"/record/{name}.csv?year={year}").body.decode("utf-8-sig")
            return list(csv.DictReader(io.StringIO(text)))

        assert [len(table("sprays", year)) for year in (2025, 2026)] == [60, 0]
        assert visitor.get("/record?year=2025").html.count("2.5 ha") == 60
        assert visitor.get("/log?year=2025").html.count('class="entry"') == 60
        assert [row["cover"] for row in table("infections", 2026)] == ["unprotected"]
        visitor.submit("/log", product="Captan", at="2026-05-04T08:00")
        assert "Protected by Captan" in visitor.get("/record").text()


def test_the_record_shows_a_commands_spray_at_once_and_is_the_same_a_year_later(site):
    with visiting(site, sensors(site.bus.port, every_s=3600), APPLE, PRODUCTS) as (node, visitor):
        site.wait(hours=18)
        log_spray(node.config, node.store, Pass(NOON - timedelta(hours=4), ["Captan"]))
        running = visitor.get("/record/infections.csv").body
        assert b",protected," in running
    with visiting(site, APPLE, PRODUCTS, start=NOON + timedelta(days=500)) as (_, visitor):
        assert visitor.get("/record/infections.csv?year=2026").body == running


def test_every_crop_has_its_code():
    assert EPPO_CODES.keys() >= known_crops().keys()
