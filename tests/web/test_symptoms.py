"""From "symptoms seen" to the grower's answer, and from there to the alerts, the diary and the camera."""

import re
from datetime import timedelta

from leafwatch.records.diary import Sighting
from leafwatch.sim.leaves import draw_leaf
from leafwatch.store.entries import block_entries
from tests.broker import Subscriber
from tests.site import NOON, blocks, folder_camera, mqtt, records, sensors
from tests.waiting import wait_until
from tests.web.visitor import visiting

APPLE = '[[crops]]\nname = "apple"\n'


def sightings(node, block=None):
    return [(each.disease, each.answer) for each in block_entries(node.store, Sighting, block)]


def levels(node):
    return [alert["level"] for alert in records(node, "alert", kind="symptom")]


def offered(page):
    return re.findall(r'name="confirm" value="([^"]+)"', page.html)


def test_one_tap_ends_the_alarm_everywhere_and_hides_no_later_disease(site):
    site.drop_photo("first.jpg")
    with visiting(site, folder_camera()) as (node, visitor):
        assert (levels(node), sightings(node)) == (["high"], [(None, None)])
        page = visitor.submit(visitor.get("/").links("/symptoms")[0], dismiss="")
        assert page.headline == "Not a disease"
        assert (levels(node), sightings(node)) == (["high", "none"], [(None, "dismissed")])
        assert visitor.get("/").headline == "No alerts" and 'class="high"' not in visitor.get("/").html
        assert "No alert stands" in visitor.get("/alerts").text()
        site.wait(hours=24)
        assert records(node, "notice") == []
    with visiting(site, folder_camera()) as (node, visitor):
        assert node.status.current.photos["row-3"].in_a_word == "uncertain"
        site.drop_photo("second.jpg", seed=2)
        site.wait(minutes=15)
        assert levels(node) == ["high", "none", "high"]


def test_a_dismissal_reaches_subscribers_and_the_verdict_that_home_assistant_shows(site, broker):
    def last_verdict():
        return [each["verdicts"].get("row-3") for each in subscriber.json("summary")][-1:]

    site.drop_photo("leaf.jpg")
    with (
        Subscriber(broker.port) as subscriber,
        visiting(site, mqtt(broker.port), folder_camera()) as (_, visitor),
    ):
        wait_until(lambda: last_verdict() == ["scab"])
        visitor.submit(visitor.get("/").links("/symptoms")[0], dismiss="")
        wait_until(lambda: last_verdict() == ["uncertain"] and len(subscriber.json("alert")) == 2)
        alarm, ending = subscriber.json("alert")
    assert (ending["level"], ending["evidence"]["alert_id"]) == ("none", alarm["id"])


def test_a_dismissal_leaves_another_alarm_standing_and_can_be_taken_back(site):
    site.drop_photo("scab.jpg", "scab", seed=1)
    site.drop_photo("rust.jpg", "rust", seed=2)
    with visiting(site, folder_camera()) as (node, visitor):
        rust = visitor.get("/").links("/symptoms")[0]
        visitor.submit(rust, dismiss="")
        assert visitor.get("/").headline == "Scab seen on the leaves"
        visitor.post(rust, {"dismiss": "", "token": visitor.token()})  # a double tap
        visitor.submit(rust, reopen="")
        assert levels(node) == ["high", "high", "none", "high"]
        assert sightings(node) == [(None, None), ("rust", None)]
        assert "Rust seen on the leaves" in visitor.get("/").text()


def test_labelling_the_leaf_healthy_is_the_same_answer_until_that_is_corrected(site):
    site.drop_photo("leaf.jpg")
    with visiting(site, folder_camera()) as (node, visitor):
        (link,) = visitor.get("/photos").links("/photo?")
        visitor.submit(link, label="healthy")
        assert levels(node) == ["high", "none"]
        visitor.submit(link, label="scab")
        assert levels(node) == ["high", "none", "high"]


def test_the_disease_that_is_due_leads_and_one_tap_puts_it_in_the_diary(site):
    sections = sensors(site.bus.port, every_s=3600), folder_camera(), APPLE
    site.configure(*sections)
    with site.running():
        site.wait(hours=20)
    site.drop_photo("leaf.jpg", "rust")
    with visiting(site, *sections, start=NOON + timedelta(days=12)) as (node, visitor):
        page = visitor.get(visitor.get("/alerts").links("/symptoms")[0])
        assert offered(page)[:2] == ["/apple-rust", "/apple-scab"] and "/apple-powdery-mildew" in offered(
            page
        )
        assert page.text().count("Underneath") == len(offered(page))
        assert page.links("/try") == ["/try?model=apple"]
        visitor.submit(page.url, confirm="/apple-scab")
        assert (levels(node), sightings(node)) == (["high", "moderate"], [("apple-scab", "confirmed")])
        advice = node.status.current.block().assessment.advice["apple-scab"]
        assert "was-found" in {reason.code for reason in advice.reasons}
        assert visitor.post(page.url, {"confirm": "/other", "token": visitor.token()}).status == 400


def test_a_tried_photo_is_confirmed_into_the_block_that_is_tapped(site):
    crops = f'{APPLE}block = "a"\n[[crops]]\nname = "cucumber"\nblock = "b"\n'
    with visiting(site, blocks("a", "b"), f'{folder_camera()}block = "a"\n', crops) as (node, visitor):
        tried = visitor.submit("/try", model="drawn", photo=("leaf.jpg", draw_leaf("scab", 1)))
        page = visitor.submit(tried.links("/symptoms")[0], confirm="b/cucumber-virus")
        assert (sightings(node, "a"), sightings(node, "b")) == ([], [("cucumber-virus", "confirmed")])
        visitor.submit(page.url, reopen="")
        assert sightings(node, "b") == levels(node) == []
        visitor.submit(page.url, confirm="a/apple-scab")
        assert (sightings(node, "a"), sightings(node, "b")) == ([("apple-scab", "confirmed")], [])
