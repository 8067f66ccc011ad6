from datetime import datetime, timedelta, timezone

import pytest

from leafwatch.agronomy.prediction_settings import Scouting, SeveritySettings
from leafwatch.base.errors import ModelError
from leafwatch.inference.prediction.severity import severity_risk
from leafwatch.records.hour import HOUR, Hour
from tests.table_models import severity_model

NOW = datetime(2024, 7, 9, 6, tzinfo=timezone.utc)  # a Tuesday in week 28


@pytest.fixture
def forecast(tmp_path):
    def run(rain_a_week, now=NOW, days=10, scoutings=(), high_from=None, **model):
        path = severity_model(tmp_path / "blast.onnx", **model)
        hours = [Hour(now - back * HOUR, rain_mm=rain_a_week / 168) for back in range(24 * days, 0, -1)]
        settings = SeveritySettings(name="blast", model=path, high_from=high_from)
        return severity_risk(settings, "node", timezone.utc, now, hours, scoutings)

    return run


@pytest.mark.parametrize(("rain", "level"), [(0, "none"), (10, "low"), (40, "moderate"), (70, "high")])
def test_levels_and_their_alerts(forecast, rain, level):
    risk, alerts = forecast(rain)
    assert (risk.level, risk.progress) == (level, pytest.approx(min(rain / 2 / 30, 1)))
    assert [alert.level for alert in alerts] == ([level] if rain >= 40 else [])


def test_an_alert_carries_its_evidence(forecast):
    _, [alert] = forecast(72)
    assert (alert.kind, alert.subject, alert.valid_until) == ("forecast", "blast", NOW + timedelta(weeks=1))
    assert [alert.evidence[key] for key in ("low", "value", "high")] == [25, 36, 49]
    assert alert.evidence["inputs"]["rain_1w_before"] == pytest.approx(72)


def test_an_id_repeats_through_the_week_unless_the_level_changes(forecast):
    ids = [
        forecast(rain, NOW + timedelta(days=days))[1][0].id
        for rain, days in [(40, 0), (45, 5), (70, 5), (40, 6)]
    ]
    assert ids[0] == ids[1]
    assert len(set(ids)) == 3


def test_the_grower_may_set_the_high_level(forecast):
    assert forecast(10, high_from=5)[0].level == "high"


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ({"days": 4}, "Too much is missing"),
        ({"now": NOW.replace(month=2)}, "outside the season"),
        ({"beats": (True, False)}, "does not beat its baseline"),
    ],
)
def test_unknown_raises_no_alert(forecast, case, reason):
    risk, alerts = forecast(100, **case)
    assert (risk.level, risk.progress, alerts) == ("unknown", None, [])
    assert reason in " ".join(map(str, risk.reasons))


@pytest.mark.parametrize(
    ("name", "age", "level"),
    [
        ("blast", 0.1, "high"),
        ("Blast", 9, "high"),
        ("blast", 12, "none"),
        ("rust", 1, "none"),
        ("blast", -1, "none"),
    ],
)
def test_only_recent_scouting_of_this_disease_counts(forecast, name, age, level):
    assert forecast(0, scoutings=[Scouting(NOW - timedelta(days=age), name, 50)])[0].level == level


@pytest.mark.parametrize(
    ("age", "words"),
    [(0.1, "from today's scouting."), (1, "yesterday's scouting."), (9, "scouting 9 days ago.")],
)
def test_a_forecast_names_the_true_age_of_the_scouting(forecast, age, words):
    risk, _ = forecast(0, scoutings=[Scouting(NOW - timedelta(days=age), "blast", 50)])
    assert str(risk.reasons[-1]).endswith(words)


def test_a_model_that_needs_what_no_node_measures_is_refused(forecast):
    with pytest.raises(ModelError, match="a node cannot measure rain"):
        forecast(0, quantity=None)
