from tests import needs

needs.library("sklearn")

import json
from datetime import date, datetime, time, timedelta, timezone

import numpy as np
import pytest

from leafwatch.agronomy.prediction_settings import Scouting, SeveritySettings
from leafwatch.inference.prediction.limits import input_limits
from leafwatch.inference.prediction.predictor import Predictor
from leafwatch.inference.prediction.severity import severity_risk
from leafwatch.inference.prediction.tensors import interval
from leafwatch.tables.weather import read_weather
from leafwatch_train.severity import nesting, scores
from leafwatch_train.severity.designs import Design


def figures_of(model):
    return json.loads(model.with_suffix(".json").read_text())


@pytest.fixture(scope="module")
def joined(leafwatch_train, tmp_path_factory):
    """Synthetic hourly weather, and scores that follow the rain of the seven days before them."""
    folder, random = tmp_path_factory.mktemp("joined"), np.random.default_rng(0)
    weather, scouting = ["time,air_temp_c,rh_pct,rain_mm"], ["Date,blight %"]
    for year in (2021, 2022, 2023):
        first, rain = date(year, 6, 1), random.exponential(4, 7 * 17).round(1)
        for index, mm in enumerate(rain):
            day, warmth, damp = first + timedelta(days=index), *random.integers(0, 9, 2)
            weather += [
                f"{day} {hour:02}:00,{10 + warmth + hour / 2},{85 + damp - hour},{mm * (hour == 3)}"
                for hour in range(24)
            ]
            if index and index % 7 == 0:
                scouting.append(f"{day},{rain[index - 7 : index].sum() + random.normal():.1f}")
    (folder / "weather.csv").write_text("\n".join(weather))
    (folder / "scouting.csv").write_text("\n".join(scouting))
    options = ("--target", "blight %", "--weather", folder / "weather.csv", "--timezone", "UTC", "--jobs", 1)
    result = leafwatch_train("severity", folder / "scouting.csv", *options, "--out", folder / "blight.onnx")
    assert result.exit_code == 0, result.stderr
    return folder


def test_a_weather_file_joined_to_scouting_finds_the_rain(joined):
    figures = figures_of(joined / "blight.onnx")
    assert figures["cross_year"]["model"]["pooled"]["r"] > 0.95
    assert all(head["beats_baseline"] for head in figures["heads"].values())
    assert figures["drop_one"]["last week's weather"][1]["without"] == "rain_mm_1w_before"
    assert list(figures["cross_year"]["model"]["folds"]) == ["2021", "2022", "2023"]


def test_the_node_forecasts_exactly_as_predict_does(joined, leafwatch):
    model, weather = joined / "blight.onnx", joined / "weather.csv"
    options = ("--json", "--model", model, "--weather", weather, "--timezone", "UTC")
    lines = leafwatch("predict", *options, joined / "scouting.csv").stdout.splitlines()
    hours = read_weather(weather, timezone.utc).hours()
    settings = SeveritySettings(name="blight", model=str(model), high_from=1)
    scoutings = []
    for line, row in zip(lines[:5], (joined / "scouting.csv").read_text().splitlines()[1:], strict=False):
        day, severity = row.split(",")
        now = datetime.combine(date.fromisoformat(day), time(6), timezone.utc)
        _, [alert] = severity_risk(
            settings, "node", timezone.utc, now, [h for h in hours if h.start < now], scoutings
        )
        assert alert.evidence["value"] == json.loads(line)["value"] == pytest.approx(float(severity), abs=4)
        scoutings.append(Scouting(now, "blight", float(severity)))
    assert len(scoutings) == 5


def test_wild_inputs_stay_in_range_and_are_flagged(joined):
    predictor = Predictor.load(joined / "blight.onnx")
    for end in ("lowest", "highest"):
        wild = {
            each.name: getattr(input_limits(predictor.manifest, each), end)
            for each in predictor.manifest.inputs
        }
        answer = predictor.predict(wild | {"week": 30})
        assert 0 <= answer.low <= answer.value <= answer.high <= 100
        assert "outside the training range" in answer.flags[0]


def test_the_published_method_on_noise_says_that_it_fails(leafwatch_train, leafwatch, tmp_path):
    random = np.random.default_rng(0)
    rows = [
        f"{place},{year},{random.normal(30):.1f},{random.exponential(9):.1f},"
        f"{random.choice(['a', 'b'])},{random.exponential(9):.1f}"
        for place in "AB"
        for year in (2001, 2002, 2003)
        for _ in range(10)
    ]
    table, model = tmp_path / "noise.csv", tmp_path / "noise.onnx"
    table.write_text("\n".join(["farm,year,tmax,rain,cultivar,blast", *rows]))
    options = (
        "--target",
        "blast",
        "--year",
        "year",
        "--location",
        "farm",
        "--site-input",
        "cultivar",
        "--lagged",
    )
    leafwatch_train("severity", table, *options, "--method", "grnn", "--jobs", 1, "--out", model)
    manifest, page = Predictor.load(model).manifest, model.with_suffix(".html").read_text()
    assert (manifest.method, manifest.beats_baseline) == ("grnn", False)
    assert page.index("does not beat") < page.index("<h2>")
    assert list(figures_of(model)["cross_location"]["model"]["folds"]) == ["A", "B"]
    answers = leafwatch("predict", "--model", model, table).stdout
    assert answers.count("Expect") == answers.count("does not beat its baseline") == 60


def test_palampur_beats_the_calendar(leafwatch_train, tmp_path):
    table = needs.real_data("severity/rice_leaf_blast_palampur.csv")
    options = ("--target", "leaf_blast_pct", "--year", "year", "--zeros-missing", "--jobs", 1)
    leafwatch_train("severity", table, *options, "--out", tmp_path / "rice.onnx")
    pooled = figures_of(tmp_path / "rice.onnx")["cross_year"]["model"]["pooled"]
    assert pooled["rows"] == 231
    assert pooled["r"] > 0.77
    assert pooled["mae"] < 8.2
    assert 0.85 <= pooled["coverage"] <= 0.95
    answer = " ".join(figures_of(tmp_path / "rice.onnx")["answer"])
    assert "One input decides most: severity scouted last week" in answer
    assert "without recent scouting has two scores" in answer


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("places", "years"), [(7, 7), (3, 3), (2, 4), (2, 1)])
def test_no_score_of_a_tested_row_reaches_its_forecast(places, years):
    random = np.random.default_rng(0)
    seen, y = {"x": random.normal(size=56)}, random.uniform(0, 50, 56)
    splits = nesting.leave_each_out(np.arange(56) % places, np.arange(56) // 2 % years)[:2]

    def last_split(y):
        return nesting.DesignSearch(Design("", ("x",), 100), seen, y, np.ones(56, bool), 0).run(splits)[-1]

    one, other = last_split(y), last_split(np.where(splits[-1].test, 99, y))
    assert len(one) == 4
    for method, tuned in one.items():
        assert tuned.loss == other[method].loss
        assert np.isfinite(tuned.test_predictions[splits[-1].test]).all()
        np.testing.assert_array_equal(tuned.test_predictions, other[method].test_predictions)


def test_figures_keep_the_sign_of_r():
    y, forecasts = np.array([1.0, 2, 3, 1, 2, 3]), np.array([1.0, 2, 3, 3, 2, 1])
    figures = scores.score_folds(y, forecasts, np.array([1, 1, 1, 2, 2, 2]))
    assert figures["folds"]["2"] == pytest.approx(
        {"rows": 3, "r": -1, "r2": 1, "mae": 4 / 3, "pct_mae": 200 / 3}
    )
    assert figures["mean"]["r"] == pytest.approx(0)


def test_easy_zeros_do_not_narrow_the_interval_in_season():
    random = np.random.default_rng(0)
    forecasts = np.tile([0, 0, 0, 36.0], 1000)
    y, new_y = (np.where(forecasts > 0, random.normal(6, 1, 4000) ** 2, 0) for _ in range(2))
    low, high = interval(forecasts, scores.conformal_margins(y, forecasts, np.arange(4000) // 200, 30), 100)
    assert scores.coverage(new_y[3::4], low[3::4], high[3::4]) == pytest.approx(0.9, abs=0.03)


def test_one_lucky_year_does_not_beat_a_baseline():
    y, years = np.zeros(40), np.arange(40) % 4
    baseline = np.full(40, 10.0)
    assert scores.paired_p_value(y, np.where(years == 0, 0, 10.5), baseline, years) > scores.SIGNIFICANCE
    assert scores.paired_p_value(y, 5 + years / 2, baseline, years) < scores.SIGNIFICANCE
