"""What release 0.1.0 wrote must open in every later one. Never regenerate these files: add a folder.

Its trainers made the models from synthetic data. Its node wrote the database under `node.toml`, from noon to
23:25 of a synthetic wet night, with the broker down. The expected values are those that it gave itself.
"""

import csv
from contextlib import closing
from pathlib import Path

import pytest

from leafwatch.agronomy.prediction_settings import Scouting
from leafwatch.config.root import load_config
from leafwatch.inference.prediction.predictor import Predictor
from leafwatch.inference.wetness.model import load_estimator
from leafwatch.node.logbook import take_up_settings
from leafwatch.records.hour import HOUR, Hour
from leafwatch.sim.leaves import DRAWN_LABELS, draw_leaf
from leafwatch.sim.weather import synthetic_weather
from leafwatch.store.entries import block_entries, read_diary
from leafwatch.store.history import stored_alerts
from leafwatch.store.hours import stored_hours
from leafwatch.store.store import Store
from leafwatch.vision.classifier import LeafClassifier
from tests.broker import Subscriber
from tests.released.support import lay_out
from tests.site import NOON, records
from tests.waiting import wait_until

RELEASED = Path(__file__).with_name("0.1.0")
STORED_ALERTS = [
    "house-1/anthracnose/20260101T000000Z/survey/high/12f67de8",
    "house-1/scab/20260504T120000Z/symptom/row-3",
]


@pytest.fixture
def upgraded(site, broker):
    lay_out("0.1.0", site, broker)
    return site


def test_the_stored_values_come_back(upgraded):
    with closing(Store(upgraded.folder / "data")) as store:
        hours = stored_hours(store)
        assert [hour.wet for hour in hours] == [False] * 7 + [True] * 4
        assert (hours[0].start, hours[0].air_temp_c, hours[0].rh_pct) == (NOON, 19.65, 53.2167)
        assert [alert.id for alert in stored_alerts(store)] == STORED_ALERTS
        take_up_settings(config := load_config(upgraded.config_path), store)
        (spray,) = read_diary(store, config.sites[0]).sprays
        assert (spray.time, spray.diseases) == (NOON - 20 * 24 * HOUR, ("apple-scab",))
        assert (spray.product.name, spray.product.protects_days) == ("Soufre mouillé", 7)
        (scouting,) = block_entries(store, Scouting, None)
        assert (scouting.time, scouting.name, scouting.severity) == (NOON, "blight", 12.5)


def test_the_records_are_exported(upgraded, leafwatch, tmp_path):
    def exported(name, *columns):
        with (tmp_path / "stick" / name).open(encoding="utf-8-sig") as file:
            return [tuple(row[column] for column in columns) for row in csv.DictReader(file)]

    assert leafwatch("export", "--config", upgraded.config_path, tmp_path / "stick").exit_code == 0
    assert exported("verdicts.csv", "label", "confidence") == [("healthy", "0.9741"), ("scab", "0.9991")]
    assert exported("corrections.csv", "model_label", "label") == [("healthy", "rust")]


def test_the_node_goes_on_with_the_wet_period_and_the_outbreak_and_sends_what_waited(upgraded, broker):
    infections = [f"house-1/apple-scab/20260504T190000Z/{level}" for level in ("moderate", "high")]
    upgraded.drop_photo("again.jpg", "scab", seed=3)
    with Subscriber(broker.port) as subscriber, upgraded.running(NOON + 11.5 * HOUR) as node:
        upgraded.wait(hours=4)
        assert [alert["id"] for alert in records(node, "alert")] == STORED_ALERTS + infections
        assert records(node, "alert")[-1]["time"] == "2026-05-05T02:00:00Z"
        assert len(records(node, "photo", label="scab", status="ok")) == 2
        assert records(node, "hour")[11]["air_temp_max_c"] == 13.2  # from a stored sample
        wait_until(lambda: len(subscriber.json("alert")) == 4 and len(subscriber.json("hour")) == 15)


@pytest.mark.parametrize("label", DRAWN_LABELS)
def test_the_leaf_model(label):
    classifier = LeafClassifier(RELEASED / "leaf.onnx")
    verdicts = [classifier.judge(draw_leaf(label, seed)) for seed in (1, 2, 3)]
    assert {(verdict.status, verdict.label) for verdict in verdicts} == {("ok", label)}


def test_the_wetness_model():
    """It takes its inputs by name, so this holds what they mean. A shower falls in a dry forenoon."""

    def hour(at):
        start = NOON + at * HOUR
        air = {name: synthetic_weather(start)[name] for name in ("air_temp_c", "rh_pct")}
        return Hour(start, **air, rain_mm=float(at == 23), wind_ms=2, solar_wm2=400 * (7 <= start.hour < 19))

    estimates = load_estimator(str(RELEASED / "wetness.onnx"), "field")([hour(at) for at in range(30)])
    assert [at for at, is_wet in enumerate(estimates) if is_wet] == [*range(7, 18), 23, 24, 25]


@pytest.mark.parametrize(
    ("scouted", "expected"),
    [({}, (37.6017, 39.7182, 41.8926)), ({"blight %_1w_before": "20"}, (37.136, 40.4819, 43.972))],
)
def test_the_severity_model(scouted, expected):
    weather = {"tmax_c": 25, "tmin_c": 14, "rh_max_pct": 90, "rh_min_pct": 66, "rain_mm": 40, "rainy_days": 4}
    typed = {f"{name}_1w_before": str(value) for name, value in weather.items()}
    answer = Predictor.load(RELEASED / "severity.onnx").predict({"week": "30", **typed, **scouted})
    assert (answer.low, answer.value, answer.high) == pytest.approx(expected, abs=0.002)


def test_the_survey_model():
    typed = {"water_content": "27", "leaf_p": "14", "leaf_ca": "15", "soil_mg": "24"}
    answer = Predictor.load(RELEASED / "survey.onnx").predict(typed)
    # Its heads cross here, at 0.728 and 0.874, so both thresholds get their mean.
    assert (answer.probability, answer.flags) == (pytest.approx(0.801, abs=0.002), [])
