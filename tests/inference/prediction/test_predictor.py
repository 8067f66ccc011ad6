import pytest

from leafwatch.base.errors import InputError, ModelError
from leafwatch.inference.prediction.predictor import Predictor
from tests.table_models import severity_model, survey_model


@pytest.fixture
def severity(tmp_path):
    return Predictor.load(severity_model(tmp_path / "blast.onnx"))


@pytest.fixture
def survey(tmp_path):
    return Predictor.load(survey_model(tmp_path / "olive.onnx"))


def test_the_interval_is_even_on_the_square_root_scale(severity):
    answer = severity.predict({"week": "30", "rain_1w_before": "32", "blast_1w_before": ""})
    assert answer.to_json() == {"value": 16, "low": 9, "high": 25, "flags": [], "beats_baseline": True}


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
            "Week 19 is outside the season that the model learned, weeks 20 to 40.",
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
    assert answer.flags == ["rain_1w_before is 151, outside the training range of 0 to 150."]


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


def test_a_model_for_the_other_job_is_refused(tmp_path):
    with pytest.raises(ModelError, match="this is a survey model"):
        Predictor.load(survey_model(tmp_path / "olive.onnx"), "severity")
