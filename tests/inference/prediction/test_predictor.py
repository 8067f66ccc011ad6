import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafwatch.agronomy.prediction_settings import SeveritySettings, SurveySettings
from leafwatch.base.errors import InputError, ModelError
from leafwatch.inference.prediction.form import answer_form, check_scouted_severity, read_form
from leafwatch.inference.prediction.limits import input_limits
from leafwatch.inference.prediction.manifest import Head, Input
from leafwatch.inference.prediction.predictor import Predictor
from leafwatch.inference.prediction.tensors import falling_with_threshold
from leafwatch.inference.prediction.wording import label_of, learned_range
from tests.table_models import severity_model, survey_model


@pytest.fixture
def severity(tmp_path):
    return Predictor.load(severity_model(tmp_path / "blast.onnx"))


@pytest.fixture
def survey(tmp_path):
    return Predictor.load(survey_model(tmp_path / "olive.onnx"))


def test_the_interval_is_even_on_the_square_root_scale(severity):
    answer = severity.predict({"week": "30", "rain_1w_before": "32", "blast_1w_before": ""})
    assert answer.to_json() == {
        "value": 16,
        "low": 9,
        "high": 25,
        "level": "moderate",
        "flags": [],
        "beats_baseline": True,
    }


def test_the_interval_stays_on_the_scale(severity):
    assert severity.predict({"week": 30, "rain_1w_before": 0}).low == 0
    assert severity.predict({"week": 30, "blast_1w_before": 90}).high == 100


def test_scouting_is_preferred_unless_only_the_other_head_beats_its_baseline(severity, tmp_path):
    values = {"week": 30, "rain_1w_before": 32, "blast_1w_before": 4}
    assert severity.predict(values).value == 9
    assert (
        Predictor.load(severity_model(tmp_path / "weak.onnx", beats=(False, True))).predict(values).value
        == 16
    )


@pytest.mark.parametrize(
    ("values", "flag"),
    [
        (
            {"week": 19, "rain_1w_before": 1},
            "Week 19 is outside the season that the model learned, weeks 20 to 40 (14 May to 7 Oct).",
        ),
        ({"rain_1w_before": 1}, "The week of the year is missing."),
        ({"week": 30, "rain_1w_before": "NA"}, "Too much is missing: rain_1w_before."),
    ],
)
def test_no_forecast_says_why(severity, values, flag):
    answer = severity.predict(values)
    assert (answer.value, answer.low, answer.high, answer.flags) == (None, None, None, [flag])


@pytest.mark.parametrize("scouted", [None, 4])
def test_weather_out_of_range_is_flagged_whichever_head_answers(severity, scouted):
    answer = severity.predict({"week": 30, "rain_1w_before": 151, "blast_1w_before": scouted})
    assert answer.flags == ["rain_1w_before is 151, outside the training range of 0 to 150 mm."]


@pytest.mark.parametrize("typed", ["4.5", " 4,5 ", "4.5 %", 4.5])
def test_values_are_read_as_people_type_them(survey, typed):
    answer = survey.predict({"ca": typed, "Cultivar": " KALAMON.", "other": "x"})
    assert (answer.probability, answer.flags) == (0.45, [])
    assert answer.probabilities == {"above 0": 0.45, "above 10": 0.225}


@pytest.mark.parametrize("typed", ["lots", "1,234"])
def test_a_doubtful_number_is_refused_by_name(survey, typed):
    with pytest.raises(InputError, match=f'Ca: "{typed}"'):
        survey.predict({"Ca": typed})


def test_an_unseen_category_and_a_gap_are_flagged(survey):
    assert survey.predict({"Ca": "", "cultivar": "Picual"}).flags == [
        "Ca is missing, so the model did without it.",
        'cultivar is "Picual", a category that training never saw.',
    ]


def test_an_empty_form_gets_no_score(survey):
    answer = survey.predict({})
    assert (answer.probability, answer.flags) == (None, ["Too much is missing: Ca, cultivar."])


def test_a_form_gets_every_problem_at_once_by_input(tmp_path):
    model = severity_model(tmp_path / "blast.onnx")
    answer = answer_form(model, {"week": "2", "rain_1w_before": "-30", "blast_1w_before": "140"})
    assert (answer.value, answer.level) == (None, "unknown")
    assert {name: str(each) for name, each in answer.problems.items()} == {
        "week": "Week 2 is outside the season that the model learned, weeks 20 to 40 (14 May to 7 Oct).",
        "rain_1w_before": "-30 mm is impossible; give a number from 0 to 5500.",
        "blast_1w_before": "140 is impossible; give a number from 0 to 100.",
    }
    assert list(answer_form(model, {"week": "soon"}).problems) == ["rain_1w_before", "week"]


def test_a_form_shows_the_season_and_the_levels_that_its_answer_has(tmp_path):
    model = severity_model(tmp_path / "blast.onnx")
    settings = SeveritySettings(name="blast", model=model, high_from=80)
    typed = {"week": "30", "blast_1w_before": "59"}
    assert [answer_form(model, typed, each).level for each in (None, settings)] == ["high", "moderate"]
    form = read_form(model, settings)
    assert "14 May to 7 Oct" in str(form.season)
    assert str(form.levels) == "Risk is moderate from a severity of 40, and high from 80."
    assert [str(each.label) for each in form.fields] == [
        "Week of the year",
        "Rain, last week",
        "Severity scouted last week",
    ]


def test_a_field_is_marked_as_needed_only_if_no_answer_comes_without_it(severity):
    full = {"week": "30", "rain_1w_before": "10", "blast_1w_before": "5"}
    for field in severity.form().fields:
        assert field.is_needed == (severity.answer(full | {field.name: ""}).value is None)
        unscouted = severity.answer(full | {"blast_1w_before": "", field.name: ""})
        assert field.is_needed_unscouted == (field.name in unscouted.problems)
    assert "blank" not in str(severity.answer(full | {"week": "soon"}).problems["week"])


def test_a_form_refuses_likely_slips(tmp_path):
    ranges = {"altitude": (900, 2300), "temp_min": (5, 20), "temp_max": (15, 35)}
    survey = Predictor.load(survey_model(tmp_path / "rust.onnx", ranges=ranges))
    good = {"altitude": "1900", "Ca": "2.345", "temp_min": "18", "temp_max": "18"}

    def problems(**typed):
        return {name: each.code for name, each in survey.answer(good | typed).problems.items()}

    assert problems() == problems(temp_max="") == {}
    assert problems(altitude="1.900") == problems(altitude="1,900") == {"altitude": "field-either-way"}
    assert problems(temp_min="19") == {"temp_min": "above-highest"}
    assert survey.answer(good | {"temp_min": "19"}).probability is None


def test_the_daemon_can_ask_for_a_form_without_numpy():
    code = "import sys, leafwatch.inference.prediction.form; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_scouted_severity_must_be_on_the_scale(tmp_path):
    model = severity_model(tmp_path / "blast.onnx")
    check_scouted_severity(model, 100)
    with pytest.raises(InputError, match="from 0 to 100"):
        check_scouted_severity(model, 140)


@pytest.mark.parametrize(
    ("heading", "low", "high", "label", "shown", "impossible", "possible"),
    [
        ("rh_pct", 41.234, 97.66, "Humidity", "41 to 98", 900, 100),
        ("Rainfall (in)", 0, 3.217, "Rainfall", "0 to 3.3", -1, 40),
        ("soil_ph", 5.12, 5.93, "Soil pH", "5.12 to 5.93", 15, 3),
        ("altitude", 1013, 2391, "Altitude", "1000 to 2400", -9999, -10),
        ("Temp (F)", 55, 95, "Temperature", "55 to 95", 300, 110),
    ],
)
def test_a_heading_gives_plain_words_and_limits(
    survey, heading, low, high, label, shown, impossible, possible
):
    wanted = Input(name=heading, label=heading, column=heading, low=low, high=high)
    limits = input_limits(survey.manifest, wanted)
    assert (label_of(wanted), " to ".join(learned_range(wanted))) == (label, shown)
    assert (limits.allow(impossible), limits.allow(possible)) == (False, True)


def test_crossed_thresholds_share_one_probability_on_the_node_too(tmp_path):
    model, values = survey_model(tmp_path / "olive.onnx", thresholds=(10, 0)), {"Ca": 8, "cultivar": "Manaki"}
    assert list(Predictor.load(model).predict(values).probabilities.values()) == [0.6, 0.6]
    settings = SurveySettings(name="rot", model=model, values=values, above=10)
    assert Predictor.load(model, settings=settings).predict(values).probability == 0.6


@given(st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1, max_size=5))
def test_a_higher_threshold_is_never_likelier(answers):
    heads = [
        Head(name=str(at), title="", method="", inputs=[], beats_baseline=beats, above=at)
        for at, (_, beats) in enumerate(answers)
    ]
    raw = {str(at): probability for at, (probability, _) in enumerate(answers)}
    pooled = falling_with_threshold(heads[::-1], raw)
    in_order = [pooled[head.name] for head in heads]
    assert in_order == sorted(in_order, reverse=True)
    sound = [head.name for head in heads if head.beats_baseline]
    assert sum(pooled[name] for name in sound) == pytest.approx(sum(raw[name] for name in sound), abs=1e-6)


def test_a_model_for_the_other_job_is_refused(tmp_path):
    with pytest.raises(ModelError, match="this is a survey model"):
        Predictor.load(survey_model(tmp_path / "olive.onnx"), "severity")
