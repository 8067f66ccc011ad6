import subprocess
import sys
from datetime import timedelta
from pathlib import Path

from leafwatch.config.root import load_config
from leafwatch.node.node import Node
from leafwatch.records.alert import Alert
from leafwatch.records.record import Record
from leafwatch.records.scan import WHOLE_PHOTO
from leafwatch.records.verdict import Verdict
from leafwatch.sim.leaves import draw_leaf
from leafwatch.vision.memory import Sight
from leafwatch.web.server import serving
from tests.broker import Subscriber
from tests.site import NOON, PEAR_SCAB, SCAB, folder_camera, mqtt, records, sensors
from tests.table_models import severity_model
from tests.waiting import wait_until
from tests.web.visitor import CURRENT, HEADLINE, PAST, TABS, TILES, WEB, Visitor, card, part, visiting


def alert(number, subject="apple-scab", level="high", hours=48):
    return Alert(
        id=f"alert/{number}",
        time=NOON,
        node="house-1",
        kind="infection",
        subject=subject,
        level=level,
        message=f"Number {number}.",
        valid_until=NOON + timedelta(hours=hours),
    )


def test_a_dead_sensor_is_neither_a_dry_leaf_nor_calm(site):
    with visiting(site, sensors(site.bus.port, every_s=1800), PEAR_SCAB) as (_, visitor):
        site.wait(hours=2)
        assert "Working Last reading just now" in part(visitor, "Sensor air")
        site.bus.unplug()
        site.wait(hours=5)
        page = visitor.get("/")
        assert page.headline.endswith("needs a check")
        assert page.text(TILES) == "Leaves Unknown Air Unknown Humidity Unknown"
        assert "not known" in card(page, "Pear scab")
        assert part(visitor, "Sensor air").startswith('Sensor air Fault The sensor "air" gives no readings')
        assert "°C" not in part(visitor, "Sensor air")
        assert "Sensor air" in visitor.get("/alerts").text(CURRENT)

        site.bus.plug_in()
        site.wait(hours=3)
        assert "Working" in part(visitor, "Sensor air")
        alerts = visitor.get("/alerts")
        assert "Sensor air" not in alerts.text(CURRENT)
        assert "Sensor air Ended" in alerts.text(PAST)


def test_a_forecast_out_of_season_is_named_but_does_not_lead(site):
    model = severity_model(site.folder / "blast.onnx", season=range(30, 41))
    forecast = f'[[forecasts]]\nname = "blast"\nmodel = "{model}"'
    with visiting(site, sensors(site.bus.port), PEAR_SCAB, forecast) as (_, visitor):
        site.wait(hours=2)
        page = visitor.get("/")
        assert page.headline == "Nothing to do today"
        assert "There is no forecast for blast" in page.text(HEADLINE)
        assert "outside the season" in page.text()


def test_symptoms_that_outlast_their_alert_are_still_told(site):
    site.drop_photo("first.jpg")
    with visiting(site, folder_camera(every_s=86400)) as (_, visitor):
        page = visitor.get("/")
        assert page.headline == "Scab seen on the leaves"
        assert visitor.get(page.links("/image")[0]).body.startswith(b"\xff\xd8")
        site.wait(days=4)
        assert visitor.get("/").headline == "No alerts"
        site.drop_photo("second.jpg", seed=2)
        site.wait(days=1)
        assert visitor.get("/").headline == "Scab is still on the leaves"


def test_one_weak_sighting_is_mentioned(site):
    with visiting(site, folder_camera()) as (node, visitor):
        judge, weak = node.inference.judge, Verdict(status="ok", label="rust", symptoms={"rust": 0.8})

        def sees_weak_rust(camera, photo, with_thumbnail, turn):
            turn.memory.see_photo([Sight("rust", WHOLE_PHOTO, 0.8)])
            return judge(camera, photo, with_thumbnail)._replace(verdict=weak, memory=turn.memory)

        node.inference.judge = sees_weak_rust
        site.drop_photo("leaf.jpg")
        site.wait(minutes=15)
        assert visitor.get("/").headline == "One photo may show rust"


def test_older_alerts_are_each_on_one_page(site):
    with visiting(site) as (node, visitor):
        node.journal.save(alerts=[alert(number, hours=0) for number in range(440)])
        unwritten = [alert(number, hours=0) for number in range(440, 475)]
        node.store.add(Record(each.id, "alert", "", each.model_dump_json()) for each in unwritten)
        seen, links = [], ["/alerts"]
        while links:
            page = visitor.get(links[0])
            words, links = page.text().split(), page.links("/alerts?before")
            seen += [int(words[index + 1][:-1]) for index, word in enumerate(words) if word == "Number"]
    assert seen == list(range(474, -1, -1))


def test_a_test_alert_reaches_a_subscriber_and_a_lost_broker_is_told(site, broker):
    with Subscriber(broker.port) as subscriber, visiting(site, mqtt(broker.port)) as (node, visitor):
        assert "on its way" in visitor.post("/test-alert", {"token": visitor.token("/node")}).text()
        assert wait_until(lambda: subscriber.json("alert"))[0]["subject"] == "test"
        assert "Working" in part(visitor, "Broker")
        assert visitor.get("/").headline == "No alerts"
        broker.stop()
        wait_until(lambda: "broker" in node.status.current.faults)
        assert "was lost" in part(visitor, "Broker")
        assert visitor.get("/").headline == "Broker needs a check"


def test_a_clock_that_was_never_set_is_told_on_every_page(site):
    with visiting(site, is_set=False) as (_, visitor):
        assert all("clock has not been set" in visitor.get(path).text() for path in TABS)


def test_times_are_in_the_nodes_zone(site):
    with visiting(site, SCAB, node='timezone = "Pacific/Auckland"\nsetting = "field"') as (node, visitor):
        node.journal.save(alerts=[alert(1)])
        assert "Today at 00:00" in visitor.get("/alerts").text()
        visitor.submit("/log", disease="apple-scab", at="2026-05-04T07:30")
        assert records(node, "spray")[0]["time"] == "2026-05-03T19:30:00Z"


def test_charts_follow_new_hours_and_sprays_and_keep_to_their_span(site):
    with visiting(site, sensors(site.bus.port, every_s=3600), SCAB) as (_, visitor):
        assert "No hours have been recorded" in visitor.get("/charts").text()
        site.wait(days=4)
        assert "infection on 5 May" in visitor.get("/charts?span=season").text()
        assert "infection on 5 May" not in visitor.get("/charts?span=days").text()
        assert "Sulphur" not in visitor.get("/charts").html
        visitor.submit("/log", product="Sulphur", disease="apple-scab", at="2026-05-07T07:30")
        assert "Sulphur" in visitor.get("/charts?span=nonsense").html
    with visiting(site, SCAB, start=NOON + timedelta(days=14)) as (_, visitor):
        assert "infection on" not in visitor.get("/charts").text()
        assert "infection on 5 May" in visitor.get("/charts?span=month").text()


def test_charts_show_the_stored_hours_before_the_jobs_have_started(site):
    site.configure(WEB, sensors(site.bus.port, every_s=3600), SCAB)
    with site.running():
        site.wait(days=2)
    with Node(load_config(site.config_path), site.clock) as node, serving(node) as url:
        assert "infection on 5 May" in Visitor(url).get("/charts").text()


def test_with_an_unset_clock_the_charts_know_no_season_either(site):
    summer_only = SCAB + 'season_start = "1 July"\nseason_end = "1 September"\n'
    with visiting(site, sensors(site.bus.port, every_s=3600), summer_only, is_set=False) as (_, visitor):
        site.wait(days=2)
        assert "infection on" in visitor.get("/charts").text()


def test_the_page_brings_no_heavy_library_into_the_daemon(site):
    model = severity_model(site.folder / "blast.onnx")
    site.configure(WEB, SCAB, folder_camera(), f'[[forecasts]]\nname = "blast"\nmodel = "{model}"')
    (site.folder / "leaf.jpg").write_bytes(draw_leaf("scab", 1))
    script = """
import sys
from pathlib import Path
from leafwatch.config.root import load_config
from leafwatch.node.node import Node
from tests.web.visitor import TABS, Visitor, serving

with Node(load_config(Path(sys.argv[1], "node.toml"))) as node, serving(node) as url:
    visitor = Visitor(url)
    typed = {"input.week": 25, "input.rain_1w_before": 9}
    pages = [*map(visitor.get, TABS), visitor.submit("/models/blast", **typed)]
    pages.append(visitor.submit("/try", photo=("leaf.jpg", Path(sys.argv[1], "leaf.jpg").read_bytes())))
print({page.status for page in pages}, {"numpy", "cv2", "onnxruntime", "PIL"} & set(sys.modules))
"""
    root = Path(__file__).parents[2]
    printed = subprocess.check_output([sys.executable, "-c", script, site.folder], cwd=root, text=True)
    assert printed == "{200} set()\n"
