from datetime import datetime, timezone

import pytest

from leafwatch.agronomy.prediction_settings import SurveySettings
from leafwatch.base.errors import InputError
from leafwatch.inference.prediction.survey import survey_risk
from tests.table_models import survey_model

NOW = datetime(2024, 7, 9, tzinfo=timezone.utc)


@pytest.fixture
def score(tmp_path):
    def run(calcium, now=NOW, beats=True, **keys):
        keys = {"values": {"Ca": calcium, "cultivar": "Manaki"}} | keys
        settings = SurveySettings(
            name="anthracnose", model=survey_model(tmp_path / "olive.onnx", beats), **keys
        )
        return survey_risk(settings, "node", timezone.utc, now)

    return run


@pytest.mark.parametrize(("calcium", "level"), [(2, "low"), (3, "moderate"), (5, "high")])
def test_levels_and_their_alerts(score, calcium, level):
    risk, alerts = score(calcium)
    assert risk.level == level
    expected = [] if level == "low" else [("forecast", level, calcium / 10)]
    assert [(each.kind, each.level, each.evidence["probability"]) for each in alerts] == expected


def test_an_alert_comes_once_a_year_and_when_the_values_change(score):
    cases = [(6, NOW), (6, NOW.replace(month=12)), (7, NOW), (6, NOW.replace(year=2025))]
    ids = [score(*case)[1][0].id for case in cases]
    assert ids[0] == ids[1]
    assert len(set(ids)) == 3


def test_the_threshold_can_be_chosen(score):
    assert score(8, above=10)[0].level == "moderate"
    with pytest.raises(InputError, match="not above 5"):
        score(8, above=5)


def test_a_model_no_better_than_chance_raises_no_alert(score):
    risk, alerts = score(9, beats=False)
    assert (risk.level, alerts) == ("unknown", [])


def test_a_misspelt_key_is_not_a_missing_value(score):
    with pytest.raises(InputError, match='needs "Ca"'):
        score(0, values={"Calcium": 4, "cultivar": "Manaki"})
    assert "Ca is missing" in " ".join(map(str, score("")[0].reasons))
