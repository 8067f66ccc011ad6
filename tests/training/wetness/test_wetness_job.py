"""The weather made here is synthetic: it proves the plumbing, not the accuracy."""

import csv
import json
from dataclasses import replace
from datetime import datetime, timezone

import numpy as np
import pytest

from tests import needs

needs.library("sklearn")

from leafwatch.inference.runtime import load_model
from leafwatch.inference.wetness.model import WetnessManifest, load_estimator
from leafwatch.records.hour import HOUR, Hour
from leafwatch_train.wetness import networks
from leafwatch_train.wetness.compare import choose, time_blocks
from leafwatch_train.wetness.data import Examples, Season, gather_examples
from leafwatch_train.wetness.job import Options, compare, export
from leafwatch_train.wetness.methods import methods
from leafwatch_train.wetness.scores import score

UTC = timezone.utc
START = datetime(2024, 5, 1, tzinfo=UTC)


@pytest.fixture(autouse=True, scope="module")
def brief_training():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(networks, "_HOURS_SEEN", 10_000)
        yield


def made_up(wet_from_rh=80, wet_hours_after_rain=0, days=25, year=2024):
    random = np.random.default_rng(year)
    hours, since_rain = [], 99
    for at in range(days * 24):
        night, rains = np.cos(at * np.pi / 12), random.random() < 0.04
        since_rain = 0 if rains else since_rain + 1
        rh = float(min(100, round(72 + 20 * night + random.normal(0, 4))))
        hours.append(
            Hour(
                START.replace(year=year) + at * HOUR,
                air_temp_c=round(17 - 5 * night + random.normal(), 1),
                rh_pct=rh,
                rain_mm=float(rains),
                wind_ms=round(random.uniform(0, 5), 1),
                solar_wm2=round(max(0, -700 * night)),
                leaf_wet_fraction=float(rh >= wet_from_rh or since_rain < wet_hours_after_rain),
                wetness_source="measured",
            )
        )
    return hours


def write_export(path, hours):
    with path.open("w") as file:
        writer = csv.DictWriter(file, hours[0].to_json())
        writer.writeheader()
        writer.writerows(hour.to_json() for hour in hours)
    return path


@pytest.fixture(scope="module")
def slow_drying():
    season = Season("made up", made_up(wet_from_rh=95, wet_hours_after_rain=7), UTC)
    return season, compare([season], Options())


def test_leaves_that_dry_slowly_need_the_past_hours(slow_drying):
    assert slow_drying[1].winner == "history"


@pytest.mark.parametrize("method", methods("field", 0))
def test_every_estimator_answers_on_the_node_as_it_did_in_training(slow_drying, method, tmp_path):
    season, comparison = slow_drying
    export(tmp_path / "m.onnx", comparison, Options(method))
    on_node = load_estimator(str(tmp_path / "m.onnx"), "field")(season.hours)
    assert on_node == (comparison.fitted[method].margins(comparison.examples) >= 0).tolist()


def test_an_hour_that_lacks_an_input_falls_back_to_humidity(slow_drying, tmp_path):
    export(tmp_path / "m.onnx", slow_drying[1], Options("history"))
    hours = [Hour(START + at * HOUR, rh_pct=rh) for at, rh in enumerate([100, 50, None])]
    assert load_estimator(str(tmp_path / "m.onnx"), "field")(hours) == [True, False, None]


@pytest.mark.parametrize(
    ("temp", "rh", "wind", "wet"),
    [(15, 95, 1, True), (15, 82, 2, False), (15, 97, 3, True), (15, 89, 4, False), (-3, 60, 0, False)],
)
def test_gleasons_tree_on_worked_values(temp, rh, wind, wet):
    hour = Hour(START, air_temp_c=temp, rh_pct=rh, wind_ms=wind, leaf_wet_fraction=0)
    examples = gather_examples([Season("", [hour], UTC)], "field")
    assert (methods("field", 0)["cart"].fit(examples).margins(examples) >= 0).tolist() == [wet]


def test_inputs_are_those_that_the_site_has():
    hours = [
        replace(hour, solar_wm2=None, wind_ms=hour.wind_ms if at % 2 else None)
        for at, hour in enumerate(made_up())
    ]
    outdoors, indoors = (gather_examples([Season("", hours, UTC)], each) for each in ("field", "greenhouse"))
    assert {"solar_wm2", "transpiration_mm_h", "wind_ms", "rain_mm"} & set(outdoors.inputs) == {"rain_mm"}
    assert "rain_mm" not in indoors.inputs
    assert len(outdoors) == len(hours)


def test_the_time_of_day_is_no_input_when_the_zone_is_unknown():
    known, unknown = (gather_examples([Season("", made_up(), UTC, true)], None) for true in (True, False))
    assert set(known.inputs) - set(unknown.inputs) == {"day_sine", "day_cosine"}


def test_folds_are_runs_of_whole_days():
    examples = gather_examples([Season("", made_up(), UTC)], "field")
    assert time_blocks(examples).tolist() == [fold for fold in range(5) for _ in range(5 * 24)]


def test_the_measures_on_a_case_worked_by_hand():
    def days(*wet_hours):
        return np.concatenate([np.arange(24) < hours for hours in wet_hours])

    got = score(days(2, 10), days(6, 8), np.repeat([0, 1], 24))
    expected = {
        "mae_h": 3,
        "rmse_h": 10**0.5,
        "bias_h": 1,
        "nash_sutcliffe": 1 - 10 / 16,
        "accuracy": 42 / 48,
    }
    assert got == pytest.approx(
        {**expected, "sensitivity": 10 / 12, "ppv": 10 / 14, "npv": 32 / 34, "auc": None}
    )


@pytest.mark.parametrize(
    ("days", "rivals_wet_hours", "chosen"),
    [
        (50, [6] * 5, "rival"),
        (50, [13] * 5, "rh"),  # barely better
        (50, [4, 4, 4, 24, 24], "rh"),  # better only in some weeks
        (50, [0] * 5, "rh"),  # always dry
        (10, [4] * 5, "rh"),  # too few wet hours to tell
    ],
)
def test_a_rival_must_win_clearly_steadily_and_safely(days, rivals_wet_hours, chosen):
    def margins(wet_hours):
        return np.concatenate([hours - 0.5 - np.arange(24) for hours in np.repeat(wet_hours, days // 5)])

    examples = Examples({}, margins([4] * 5) >= 0, np.repeat(np.arange(days), 24))
    rival = margins(rivals_wet_hours)
    assert choose(examples, {"rh": margins([14] * 5), "rival": rival, "no better": rival}) == chosen


def test_a_nodes_export_calibrates_its_greenhouse_from_measured_hours_alone(leafwatch_train, tmp_path):
    measured = made_up(wet_from_rh=78)
    estimated = [replace(hour, wetness_source="estimated", wet=True) for hour in made_up(95, year=2025)]
    out = tmp_path / "house.onnx"
    result = leafwatch_train(
        *("wetness", write_export(tmp_path / "hours.csv", measured + estimated), "--setting", "greenhouse"),
        *("--test", write_export(tmp_path / "later.csv", made_up(78, year=2026)), "--out", out),
    )
    assert result.exit_code == 0
    figures = json.loads(out.with_suffix(".json").read_text())
    assert (figures["method"], figures["hours"]) == ("rh-calibrated", len(measured))
    assert figures["fitted"]["rh-calibrated"]["rh_pct"] == 77.5
    assert next(iter(figures["input_ranking"])) == "rh_pct"
    assert out.with_suffix(".html").read_text().count("data:image/svg") == 3
    assert load_model(out, WetnessManifest).manifest.scores["test"]["later.csv"]["mae_h"] == 0
    assert load_estimator(str(out), "greenhouse")([Hour(START, rh_pct=79)]) == [True]


@pytest.mark.parametrize(
    ("hours", "options", "message"),
    [
        (made_up(days=5), [], "there are 5 days"),
        (made_up(wet_from_rh=0), [], "Add a longer record"),
        (
            [replace(hour, leaf_wet_fraction=None) for hour in made_up()],
            [],
            "no hour has measured leaf wetness",
        ),
        (made_up(), ["--method", "histroy"], 'did you mean "history"'),
        (made_up(), ["--test", "FILE"], "shares hours with the training files"),
    ],
)
def test_what_cannot_be_trained_is_refused(leafwatch_train, tmp_path, hours, options, message):
    path = write_export(tmp_path / "hours.csv", hours)
    options = [path if option == "FILE" else option for option in options]
    result = leafwatch_train("wetness", path, "--out", tmp_path / "m.onnx", *options)
    assert result.exit_code == 1
    assert message in result.stderr
    assert not (tmp_path / "m.onnx").exists()
