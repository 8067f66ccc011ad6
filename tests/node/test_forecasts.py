"""Trained models on a running node. Each model here has answers that can be worked out by hand."""

from datetime import datetime, timezone
from statistics import fmean

import numpy as np
import onnx
import pytest

from leafwatch.inference.wetness.model import WetnessInput, WetnessManifest
from leafwatch_train.export import write_model
from tests.broker import Subscriber
from tests.site import SCAB, mqtt, records, sensors
from tests.table_models import severity_model, survey_model
from tests.waiting import wait_until

MONDAY = datetime(2026, 6, 1, tzinfo=timezone.utc)
BLAST = '[[forecasts]]\nname = "blast"\nmodel = "blast.onnx"\n'
ANTHRACNOSE = (
    '[[surveys]]\nname = "anthracnose"\nmodel = "olive.onnx"\nvalues = { Ca = 7, cultivar = "kalamon" }\n'
)
WITH_WETNESS_MODEL = 'timezone = "UTC"\nsetting = "field"\nwetness_model = "site.onnx"'


def forecasts(node):
    return [(alert["subject"], alert["level"]) for alert in records(node, "alert", kind="forecast")]


@pytest.fixture
def scout(site, leafwatch):
    def scout(severity):
        at = f"{site.clock.now():%Y-%m-%d %H:%M}"
        assert leafwatch("scout", "--config", site.config_path, "blast", severity, "--at", at).exit_code == 0
        site.wait(minutes=2)

    return scout


def test_subscribers_get_the_risk_and_alert_of_a_survey_and_of_a_scouting(site, broker, scout):
    severity_model(site.folder / "blast.onnx")
    survey_model(site.folder / "olive.onnx")
    site.configure(mqtt(broker.port), BLAST, ANTHRACNOSE)
    with Subscriber(broker.port) as subscriber, site.running(MONDAY) as node:
        assert node.status.current.block().risks["blast"].level == "unknown"
        scout(10)
        wait_until(lambda: len(subscriber.json("alert")) == 2 and subscriber.json("risk/anthracnose"))
        wait_until(lambda: any(risk["level"] == "moderate" for risk in subscriber.json("risk/blast")))
    survey, forecast = subscriber.json("alert")
    assert (survey["kind"], survey["level"], survey["evidence"]["probability"]) == ("forecast", "high", 0.7)
    assert (forecast["kind"], forecast["level"], forecast["evidence"]["value"]) == (
        "forecast",
        "moderate",
        15,
    )
    assert subscriber.json("risk/anthracnose")[-1]["level"] == "high"
    assert subscriber.json("risk/blast")[-1]["progress"] == pytest.approx(0.5)


def test_a_forecast_follows_the_nodes_own_weather_and_is_announced_once_a_week(site):
    severity_model(site.folder / "blast.onnx", quantity="rh_pct")
    site.configure(sensors(site.bus.port, every_s=1800), BLAST)
    with site.running(MONDAY) as node:
        site.wait(days=4, hours=23)
        assert (node.status.current.block().risks["blast"].level, forecasts(node)) == ("unknown", [])
        site.wait(hours=2)
        (alert,) = records(node, "alert", kind="forecast")
        humidity = fmean(hour["rh_pct"] for hour in records(node, "hour")[:120])
        assert alert["evidence"]["value"] == pytest.approx(humidity / 2, abs=0.001)
    with site.running() as node:
        site.wait(days=1)
        assert (node.status.current.block().risks["blast"].level, forecasts(node)) == (
            "high",
            [("blast", "high")],
        )
        site.wait(days=1)
        assert forecasts(node) == [("blast", "high")] * 2


def test_models_that_lose_to_their_baselines_raise_nothing(site, scout):
    severity_model(site.folder / "blast.onnx", beats=(False, False))
    survey_model(site.folder / "olive.onnx", beats=False)
    site.configure(BLAST, ANTHRACNOSE)
    with site.running(MONDAY) as node:
        scout(80)
        assert records(node, "alert") == []
        for name in ("blast", "anthracnose"):
            assert node.status.current.block().risks[name].level == "unknown"
            assert "does not beat its baseline" in node.config.words.say(
                node.status.current.block().risks[name].reasons
            )


def test_a_broken_model_is_a_fault_until_it_is_replaced(site):
    (site.folder / "olive.onnx").write_bytes(b"cut off")
    site.configure(ANTHRACNOSE)
    with site.running(MONDAY) as node:
        assert node.status.current.block().risks["anthracnose"].level == "unknown"
        assert [alert["kind"] for alert in records(node, "alert")] == ["fault"]
        survey_model(site.folder / "olive.onnx")
        site.wait(minutes=16)
        assert forecasts(node) == [("anthracnose", "high")]


def air_sensor_alone(site):
    return "[[sensors]]" + sensors(site.bus.port, every_s=1800).split("[[sensors]]")[2]


def wetness_model(path, limit_pct=70):
    """Wet while the last three hours' humidity averages the limit or more."""
    network = onnx.parser.parse_model(
        '<ir_version: 9, opset_import: ["": 17]> wetness (float[N, 1] inputs) => (float[N] margin)'
        f"<float limit = {{{limit_pct}}}, int64[1] flat = {{-1}}>"
        "{ over = Sub(inputs, limit)  margin = Reshape(over, flat) }"
    )
    inputs = [WetnessInput(name="rh_mean_3h", unit="%", low=0, high=100)]
    manifest = WetnessManifest(name="site", method="made up", setting=None, inputs=inputs, fallback_rh_pct=90)
    write_model(path, network, manifest, {"inputs": np.ones((1, 1), np.float32)})


def test_a_wetness_model_estimates_from_past_hours_across_a_restart(site):
    wetness_model(site.folder / "site.onnx")
    site.configure(air_sensor_alone(site), SCAB, node=WITH_WETNESS_MODEL)
    with site.running():
        site.wait(hours=19, minutes=10)
    with site.running() as node:
        site.wait(hours=5)
        hours, alerts = records(node, "hour"), records(node, "alert", level="high")
    humidity = [hour["rh_pct"] for hour in hours]
    expected = [fmean(humidity[max(at - 2, 0) : at + 1]) >= 70 for at in range(24)]
    assert [hour["wet"] for hour in hours] == expected != [each >= 90 for each in humidity]
    assert {hour["wetness_source"] for hour in hours} == {"estimated"}
    assert [alert["subject"] for alert in alerts] == ["apple-scab"]


def test_a_replaced_wetness_model_is_taken_up_with_the_next_hour(site):
    wetness_model(site.folder / "site.onnx")
    site.configure(air_sensor_alone(site), SCAB, node=WITH_WETNESS_MODEL)
    with site.running() as node:
        site.wait(hours=2)
        wetness_model(site.folder / "site.onnx", limit_pct=10)
        site.wait(hours=1)
        assert [hour["wet"] for hour in records(node, "hour")] == [False, False, True]


def test_the_humidity_rule_stands_in_for_a_broken_wetness_model(site):
    (site.folder / "site.onnx").write_bytes(b"cut off")
    site.configure(air_sensor_alone(site), SCAB, node=WITH_WETNESS_MODEL)
    with site.running() as node:
        site.wait(hours=9)
        assert [hour["wet"] for hour in records(node, "hour")] == [False] * 7 + [True] * 2
        assert [alert["subject"] for alert in records(node, "alert", kind="fault")] == ["wetness-model"]
