"""Runs the severity and survey models: daily, and when a scouting record or a model file is new."""

from datetime import timedelta

from leafwatch.agronomy.prediction_settings import HISTORY_DAYS, ForecastSettings, SurveySettings
from leafwatch.base.errors import LeafwatchError
from leafwatch.base.model_paths import version_of
from leafwatch.node.inference import DEADLINE_S, Inference
from leafwatch.node.reporter import Reporter
from leafwatch.records.alert import Risk
from leafwatch.store.history import stored_hours, stored_scoutings

LOOK_AGAIN_S = 60
RETRY_S = 900
# By then the day's last hour has been closed.
AFTER_MIDNIGHT = timedelta(minutes=5)


class ForecastJob:
    def __init__(
        self, settings: ForecastSettings | SurveySettings, inference: Inference, reporter: Reporter
    ) -> None:
        self.name = f"risk/{settings.name}"
        self.longest_step_s = 20.0 * DEADLINE_S
        self._settings = settings
        self._inference = inference
        self._reporter = reporter
        self._last_basis: object = None

    def step(self) -> float:
        reporter, name = self._reporter, self._settings.name
        store, config, now = reporter.store, reporter.config, reporter.now()
        try:
            basis = (
                (now - AFTER_MIDNIGHT).astimezone(config.zone).date(),
                store.records("scouting"),
                version_of(config.model_in_service(self._settings.model)),
            )
            if basis == self._last_basis:
                return LOOK_AGAIN_S
            hours = stored_hours(store, HISTORY_DAYS + 1)
            risk, alerts = self._inference.forecast(self._settings, now, hours, stored_scoutings(store))
        except LeafwatchError as error:
            self._last_basis = None
            reporter.failed(self.name, f"There is no forecast of {name}: {error}")
            reporter.publish_risks({name: Risk(time=now, level="unknown", progress=None, reason=str(error))})
            return RETRY_S
        self._last_basis = basis
        reporter.worked(self.name)
        reporter.save(alerts=alerts)
        reporter.publish_risks({name: risk})
        return LOOK_AGAIN_S
