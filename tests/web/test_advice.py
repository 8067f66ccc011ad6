"""The first page and `leafwatch status`, over days of synthetic weather."""

import json
import re
from contextlib import ExitStack
from datetime import datetime, timedelta, timezone
from html import unescape
from urllib.parse import unquote

from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import HOUR, Hour
from leafwatch.sim.modbus import ModbusBus
from leafwatch.sim.weather import synthetic_weather
from tests.site import NOON, PEAR_SCAB, SCAB, blocks, records, sensors
from tests.web.visitor import CURRENT, HEADLINE, TABS, TILES, card, part, visiting

APPLE, GRAPE = (f'[[crops]]\nname = "{crop}"\n' for crop in ("apple", "grape"))
PRODUCTS = """
[[products]]
name = "Kickback"
protects_days = 5
curative_hours = 72
[[products]]
name = "Shield"
"""
DEW_AND_DRY_PLATE = {"air_temp_c": 14, "leaf_temp_c": 13, "rh_pct": 99, "leaf_wetness_pct": 2}


def wet_until(end):
    return lambda time: synthetic_weather(time, wet_every_days=1 if time < end else 10**7)


def polled(site):
    return sensors(site.bus.port, every_s=1800)


def test_the_morning_after_a_wet_night_says_what_happened_and_what_to_do(site):
    site.weather = wet_until(NOON + timedelta(days=1))
    with visiting(site, polled(site), PEAR_SCAB, PRODUCTS) as (_, visitor):
        assert visitor.get("/").headline == "Pear scab: the risk is not known"
        site.wait(hours=3)
        page = visitor.get("/")
        assert page.headline == "Nothing to do today" and "no weather forecast" in page.text(HEADLINE)
        assert page.text(TILES).startswith("Leaves Dry measured Air 19.9 °C")
        site.wait(hours=18)
        page = visitor.get("/")
        assert page.headline == "Spray before 19:00 on Thursday" and "headline high" in page.html
        assert "Use Kickback to cure pear scab. Use Shield against" in page.text(HEADLINE)
        (grade,) = re.findall(r"(\w+) infection today at 0\d:00, unprotected", page.text(HEADLINE))
        assert f"Pear scab {grade}" in visitor.get("/alerts").text(CURRENT)

        form = visitor.get(unescape(page.links("/log?")[0]))
        assert re.findall(r'name="product" value="(\w+)" checked', form.html) == ["Kickback", "Shield"]
        visitor.submit("/log", product=["Kickback", "Shield"])
        page = visitor.get("/")
        assert page.headline == "Nothing to do today"
        assert "cured by the spray of 5 May (Kickback)" in card(page, "Pear scab")
        assert "Pear scab" not in visitor.get("/alerts").text(CURRENT)


def test_a_spray_that_is_taken_back_protects_no_longer_and_can_be_put_back(site):
    with visiting(site, polled(site), PEAR_SCAB) as (node, visitor):
        site.wait(hours=2, minutes=20)
        visitor.submit("/log", product="Sulphur", disease="pear-scab")
        assert "Sulphur" in visitor.get("/charts?span=days").html  # though its hour is still open
        site.wait(hours=18)
        assert "should last until" in card(visitor.get("/"), "Pear scab")

        page = visitor.submit("/log", id=node.store.records("spray")[0].id)
        assert "Taken back: Spray of Sulphur" in page.text() and records(node, "spray") == []
        now, alerts, charts = map(visitor.get, ("/", "/alerts", "/charts"))
        assert "should last" not in now.html + alerts.html + charts.html
        assert "Sulphur" not in now.html + alerts.text(CURRENT) + charts.html  # a past alert keeps its text
        assert "Use a curative" in visitor.get("/").text(HEADLINE)

        for _ in range(2):
            undo = {"token": visitor.token(), "undo": unquote(page.url.split("=")[1])}
            assert "back in the log" in visitor.post("/log/undo", undo).text()
        assert len(records(node, "spray")) == 1 and visitor.get("/").headline == "Nothing to do today"


def test_a_spray_that_was_due_is_no_longer_due_once_it_is_logged(site):
    site.weather = lambda time: (each := synthetic_weather(time)) | {"air_temp_c": each["air_temp_c"] + 8}
    early_blight = '[[diseases]]\nmodel = "early-blight"\nparameters = {warn_at = 4, spray_at = 5}'
    with visiting(site, sensors(site.bus.port, every_s=3600), early_blight) as (_, visitor):
        site.wait(days=3, hours=2)
        assert visitor.get("/").headline == "Spray now"
        assert "spray is due" in visitor.get("/alerts").text(CURRENT)
        visitor.submit("/log", product="Shield", disease="early-blight")
        assert not re.search("(?i)spray now|spray is due", visitor.get("/").text())
        assert "spray is due" not in visitor.get("/alerts").text(CURRENT)


def test_an_infection_that_goes_on_for_days_still_stands(site):
    site.weather = lambda time: synthetic_weather(time) | {"rh_pct": 97, "leaf_wetness_pct": 70 + time.hour}
    with visiting(site, sensors(site.bus.port, every_s=3600), SCAB) as (_, visitor):
        site.wait(hours=7 + 53)
        assert "Apple scab Severe" in visitor.get("/alerts").text(CURRENT)
        assert "Severe" in card(visitor.get("/"), "Apple scab")


def test_the_tile_and_the_card_agree_when_the_leaves_have_just_got_wet(site):
    with visiting(site, sensors(site.bus.port), SCAB) as (_, visitor):
        site.wait(hours=7, minutes=15)
        page = visitor.get("/")
        assert page.text(TILES).startswith("Leaves Wet now; dry in the last hour")
        assert "are dry" not in page.text()


def test_the_page_and_the_alert_have_one_dew_margin(site):
    site.weather = lambda _: {"air_temp_c": 15, "leaf_temp_c": 18, "rh_pct": 92, "leaf_wetness_pct": 2}
    tomato, greenhouse = '[[crops]]\nname = "tomato"', 'timezone = "UTC"\nsetting = "greenhouse"'
    with visiting(site, sensors(site.bus.port), tomato, node=greenhouse) as (node, visitor):
        (alert,) = records(node, "alert", subject="condensation")
        assert "air is at 15 °C and the dew point is 13.7 °C" in alert["message"]
        page = visitor.get("/")
        assert page.headline == "Dew is near: vent or heat"
        assert "Dew point 13.7 °C 1.3 °C below the air" in page.text(TILES)
        site.weather = lambda _: {"air_temp_c": 17, "leaf_temp_c": 18, "rh_pct": 70, "leaf_wetness_pct": 2}
        site.wait(hours=1)
        assert "vent or heat" not in visitor.get("/").text()


def test_a_plate_that_stays_dry_on_humid_nights_is_not_working(site):
    def weather(time):
        night = DEW_AND_DRY_PLATE | {"air_temp_c": 14 + time.hour % 3 / 10, "rh_pct": 98 + time.hour % 2}
        return synthetic_weather(time, 10**7) if 7 <= time.hour < 19 else night

    site.weather = weather
    with visiting(site, sensors(site.bus.port, every_s=3600), SCAB) as (_, visitor):
        site.wait(days=3, hours=22)
        assert "Leaf wetness sensor Fault" in visitor.get("/alerts").text(CURRENT)
        assert part(visitor, "Sensor leaf").startswith("Sensor leaf Fault")
        assert "Leaf wetness sensor needs a check" in visitor.get("/").text()


def test_a_restart_with_a_wrong_port_is_never_calm_and_its_mending_shows_at_once(site):
    site.weather = wet_until(NOON)
    with visiting(site, polled(site), PEAR_SCAB) as (_, visitor):
        site.wait(hours=3)
        assert visitor.get("/").headline == "Nothing to do today"
    with visiting(site, sensors(site.folder / "no-port", every_s=1800), PEAR_SCAB) as (_, visitor):
        page = visitor.get("/")
        assert page.headline.endswith("needs a check") and "headline unknown" in page.html
        assert "No alert stands" not in visitor.get("/alerts").text()
        site.wait(hours=1, minutes=10)
        page = visitor.get("/")
        assert page.text(TILES) == "Leaves Unknown Air Unknown Humidity Unknown"
        assert "no current reading" in card(page, "Pear scab") and "dry" not in page.text()
        site.wait(hours=30)
        assert "Sensor air Fault" in visitor.get("/alerts").text(CURRENT)
        assert "Weather record Fault" in visitor.get("/alerts").text(CURRENT)
        said = " ".join(visitor.get(path).text() for path in TABS)
        assert not re.search(r"sensor/|_c\b|_pct|Errno|pear-scab", said)
    with visiting(site, polled(site), PEAR_SCAB) as (_, visitor):
        assert "no such port" not in visitor.get("/").text() + visitor.get("/node").text()
        assert "Sensor air" not in visitor.get("/alerts").text(CURRENT)
    with visiting(site) as (_, visitor):
        assert visitor.get("/alerts").text(CURRENT) == "Current No alert stands now."
        assert visitor.get("/").headline == "No alerts"


def test_a_guessed_stage_is_asked_for_and_corrected_with_one_tap(site):
    with visiting(site, polled(site), APPLE) as (node, visitor):
        site.wait(hours=2)
        assert "Which stage has the apple crop reached" in visitor.get("/").text()
        assert "watching apple scab" in visitor.get("/").text()
        for stage, name in [("bloom", "bloom"), ("fruit-set", "petal fall"), ("bloom", "bloom")]:
            page = visitor.submit("/", stage=stage)
            assert f"Apple: {name}" in page.text() and "Which stage" not in page.text()
        assert visitor.submit("/", stage="harvest", at="2026-06-01").status == 400
        assert visitor.get("/log").text().count("another entry holds") == 1
        for record in node.store.records("stage"):
            visitor.submit("/log", id=record.id)
        assert "Which stage" in visitor.get("/").text()


def test_an_annual_crop_is_asked_for_its_planting_day(site):
    with visiting(site, polled(site), '[[crops]]\nname = "potato"') as (_, visitor):
        site.wait(hours=2)
        assert "When was the potato crop planted" in visitor.get("/").text()
        assert "planted on 20 Apr" in visitor.submit("/", stage="planted", at="2026-04-20").text()


def test_each_block_has_a_section_and_a_spray_counts_only_where_it_was_made(site):
    with ExitStack() as stack:
        air = ""
        for name, rh_pct in {"north": 97, "south": 96, "hill": 55}.items():
            bus = ModbusBus({1: "xy-md02"}, lambda rh=rh_pct: {"rh_pct": rh, "air_temp_c": 16})
            air += f'[[sensors]]\nname = "air-{name}"\nblock = "{name}"\nprofile = "xy-md02"\n'
            air += f'port = "{stack.enter_context(bus).port}"\nevery_s = 1800\ntimeout_s = 2\n'
        sections = blocks("north", "south", "hill"), air, APPLE, f'{GRAPE}block = "hill"\n', PRODUCTS
        node, visitor = stack.enter_context(visiting(site, *sections))
        site.wait(hours=14)

        def section(name):
            return visitor.get("/").text(f'<section class="block" id="block-{name}">.*?</section>')

        assert "Humidity 97 %" in section("north") and "Humidity 55 %" in section("hill")
        assert "unprotected" in section("north") and "unprotected" not in section("hill")
        assert visitor.get("/").links("#block-") == ["#block-north", "#block-south", "#block-hill"]
        assert "Grape" in section("hill") and "Grape" not in section("north")

        for wrong, cure in [
            ({"disease": "apple-scab"}, "Tick the blocks"),
            ({"crop": "grape", "block": ["north", "hill"]}, "not watched in north"),
            ({"block": "hill"}, "Choose the crop"),
        ]:
            assert cure in visitor.submit("/log", product="Kickback", **wrong).text()
        assert records(node, "spray") == []

        page = visitor.submit("/log", product="Kickback", crop="apple", block=["north", "hill"])
        assert "against apple scab in north and hill" in page.text()
        assert "cured by" in section("north") and "unprotected" in section("south")
        assert visitor.get("/").text(HEADLINE).startswith(("south Spray", "hill Spray"))
        charts = {name: visitor.get(f"/charts?block={name}").html for name in ("north", "south")}
        assert "Kickback" in charts["north"] and "Kickback" not in charts["south"]
        visitor.submit("/log", id=node.store.records("spray")[0].id)
        assert records(node, "spray") == []


def test_a_forecast_brings_advice_ahead_and_the_charts_run_on_into_it(site):
    site.weather = wet_until(NOON)
    with visiting(site, polled(site), PEAR_SCAB) as (node, visitor):
        site.wait(hours=2)
        assert "forecast" not in visitor.get("/charts").text()
        hours = [
            Hour(NOON + n * HOUR, air_temp_c=16, rh_pct=97 if n >= 32 else 55, rain_mm=0.5 * (n >= 32))
            for n in range(2, 60)
        ]
        node.status.update(forecasts=(Forecast(site.clock.now(), tuple(hours)),))
        site.wait(minutes=1)
        page = visitor.get("/")
        assert page.headline == "Spray before 20:00 tomorrow" and "headline moderate" in page.html
        assert "It should be dry" in page.text(HEADLINE)
        assert "1 expected" in visitor.get("/charts").text()
        assert b"pear-scab" not in visitor.get("/record/infections.csv").body


def test_us_units_are_on_every_page(site):
    us = 'timezone = "UTC"\nsetting = "field"\nunits = "us"'
    with visiting(site, polled(site), PEAR_SCAB, PRODUCTS, node=us) as (_, visitor):
        site.wait(hours=21)
        said = " ".join(visitor.get(path).text("<body.*</body>") for path in TABS)
        assert "Tue May 5, 9 am" in said and "before 7 pm on Thursday" in said and "0.98 in of rain" in said
        assert "Air 63 °F" in visitor.get("/").text(TILES) and "°F" in part(visitor, "Sensor air")
        assert not re.search(r"°C|\bmm\b|\b\d\d:\d\d\b(?! [ap]m)", said)


def test_the_status_command_prints_the_first_screen(site, leafwatch):
    config = site.configure(PEAR_SCAB)
    assert "leafwatch run" in leafwatch("status", "--config", config).stderr
    site.weather = lambda time: synthetic_weather(time) | {"rh_pct": 97, "leaf_wetness_pct": 70 + time.hour}
    start, green_tip = datetime.now(timezone.utc) - timedelta(hours=14), ("stage", "green tip")
    leafwatch(*green_tip, "--at", f"{start - timedelta(days=1):%Y-%m-%d}", "--config", config)
    with visiting(site, polled(site), PEAR_SCAB, start=start) as (_, visitor):
        site.wait(hours=14, minutes=1)
        page, printed = visitor.get("/"), leafwatch("status", "--config", config).stdout
    assert page.headline.startswith("Spray ") and "Leaves: Wet" in printed
    assert page.text(HEADLINE).removesuffix(" Log this spray") in " ".join(printed.split())
    first = json.loads(leafwatch("status", "--json", "--config", config).stdout.splitlines()[0])
    assert first["title"] == page.headline


def test_the_status_of_a_node_that_has_stopped_is_unknown(site, leafwatch):
    site.weather = wet_until(NOON)
    with visiting(site, polled(site), PEAR_SCAB, start=NOON.replace(year=2025)) as (_, visitor):
        site.wait(hours=3)
        assert visitor.get("/").headline == "Nothing to do today"
    printed = leafwatch("status", "--config", site.config_path).stdout
    assert "has not run since" in printed and "Pear scab: the risk is not known" in printed
    assert "Nothing to do" not in printed and "Leaves: Unknown" in printed
