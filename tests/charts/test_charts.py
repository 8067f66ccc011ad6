from datetime import timedelta
from xml.etree import ElementTree

import pytest

from leafwatch.agronomy.season import trace_season
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.charts import STYLE, draw_season
from leafwatch.text.wording import Wording
from tests import needs
from tests.blocks import Logged, diary, forecast, site
from tests.infection_weather import NOON, changeable, day, dry, gap, timed, wet

SCAB = [DiseaseSettings(model="apple-scab", parameters={"dry_gap_h": 8})]


def trace(hours, sprays=(), forecasts=(), **fields):
    where = site(*SCAB, **fields)
    return trace_season(where, diary(where, *sprays), hours, forecasts)


def drawing(season, units="metric"):
    return draw_season(season, Wording(season.site.zone, units))


def panels(season, units="metric"):
    return {
        figure.findtext("figcaption/b"): figure for figure in ElementTree.fromstring(drawing(season, units))
    }


def outline(panel, kind):
    return panel.find(f".//path[@class='lw-{kind}']").get("d")


def test_wet_hours_gaps_and_alerts_are_drawn_where_they_were():
    hours = timed(dry(2) + wet(4) + wet(2, wetness_source="estimated") + dry(8) + gap(3) + dry(1))
    drawn = panels(trace(hours))
    assert list(drawn) == ["Air temperature", "Relative humidity", "Wet leaves", "Apple scab"]
    assert outline(drawn["Wet leaves"], "measured") == "M0,0V0.0h2V-100.0h4V0.0h14V0Z"
    assert outline(drawn["Wet leaves"], "estimated") == "M0,0V0.0h2V-100.0h6V0.0h12V0Z"
    assert {outline(panel, "gap") for panel in drawn.values()} == {"M0,0V0.0h16V-100.0h3V0.0h1V0Z"}
    (marker,) = drawn["Apple scab"].findall(".//circle[@class='lw-unprotected']")
    assert marker.get("cx") == "40.0%"
    assert drawing(trace([hour for hour in hours if hour.wet is not None])) == drawing(trace(hours))


@pytest.mark.parametrize("days", [1, 2, 7, 12, 45, 100, 365, 400, 1200])
def test_any_span_gets_a_few_labels_and_a_small_drawing(days):
    season = trace(timed(changeable(days, 0)))
    labels = [text for text in panels(season)["Apple scab"].iter("text") if not text.get("class")]
    assert 2 <= len(labels) <= 9
    assert len(drawing(season)) < 250_000


def test_part_of_a_day_unrecorded_does_not_look_dry():
    season = trace(timed(wet(6) + gap(12) + dry(6) + day(0) * 119))
    assert outline(panels(season)["Wet leaves"], "gap") == "M0,0V-75.0h1V0.0h119V0Z"


def test_a_week_keeps_the_risk_that_came_before_it():
    week = trace(timed(day(6) * 3)).since(NOON + timedelta(days=2, hours=3))
    assert week.progress("apple-scab")[0] == pytest.approx(4 / 6, abs=0.001)
    assert "1 unprotected" in drawing(week)


def test_users_text_stays_text():
    product = '<script>"&</script>'
    panel = panels(trace(timed(day(6)), [Logged(NOON, "apple-scab", product=product)]))["Apple scab"]
    assert panel.find(".//script") is None
    assert [product in text.text for text in panel.iter("p")] == [True, True]


def test_little_or_nothing_to_draw():
    assert "No hours" in drawing(trace([]))
    assert "No hours" in drawing(trace(timed(gap(1))))
    last_hour = trace(timed(dry(1) + gap(1))).since(NOON + timedelta(hours=1))
    assert list(panels(last_hour)) == ["Wet leaves", "Apple scab"]


def test_every_class_has_a_style():
    drawn = ElementTree.fromstring(
        drawing(
            trace(
                timed(changeable(30, 0)), [Logged(NOON)], [forecast(wet(60, rain_mm=1), NOON + timedelta(30))]
            )
        )
    )
    names = {name for element in drawn.iter() for name in element.get("class", "").split()}
    assert [name for name in names if f".{name}" not in STYLE] == []


def labels_of(panel):
    return [text.text for text in panel.iter("text") if not text.get("class")]


def test_two_days_have_clock_times_and_run_on_into_the_forecast():
    hours, ahead = timed(dry(48)), [forecast(dry(10) + wet(70, rain_mm=1), NOON + timedelta(2))]
    assert labels_of(panels(trace(hours))["Apple scab"])[:4] == ["12:00", "18:00", "Thu", "06:00"]
    panel = panels(trace(hours, forecasts=ahead).since(NOON))["Apple scab"]
    assert panel.find(".//rect[@class='lw-forecast']").get("x") == "50.0%"
    assert labels_of(panel)[:3] == ["12:00", "Thu", "12:00"]
    assert panel.find(".//circle[@class='lw-expected']") is not None
    assert panel.findtext(".//p").startswith("Expected: ")


def test_a_spray_in_the_open_hour_is_drawn():
    panel = panels(trace(timed(dry(48)), [Logged(NOON + timedelta(hours=48.5))]))["Apple scab"]
    assert panel.find(".//rect[@class='lw-spray']").get("x") == "99%"


def test_us_units():
    drawn = panels(trace(timed(wet(12, 20, rain_mm=5))), "us")
    captions = ["".join(drawn[name].find("figcaption").itertext()) for name in ("Air temperature", "Rain")]
    assert captions == ["Air temperature °F", "Rain in per hour"]
    assert [text.text for text in drawn["Air temperature"].iter("text")][:4] == ["65", "70", "75", "12 pm"]


def test_a_tap_beside_a_marker_shows_its_text_without_a_script():
    with needs.library("playwright.sync_api").sync_playwright() as driver:
        phone = driver.chromium.launch(executable_path=needs.program("chromium")).new_context(
            has_touch=True, viewport={"width": 360, "height": 780}, java_script_enabled=False
        )
        page = phone.new_page()
        page.set_content(f"<style>{STYLE}</style>{drawing(trace(timed(dry(20) + day(6))))}")
        text, marker = page.locator(".lw-mark p"), page.locator("circle.lw-unprotected").bounding_box()
        assert not text.is_visible()
        page.touchscreen.tap(marker["x"] - 6, marker["y"] + 10)
        assert text.is_visible()
        assert text.inner_text().startswith("Light infection on 2 May at 14:00")
