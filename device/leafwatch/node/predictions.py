"""Runs a severity or survey model: daily, and when a scouting record or a model file is new."""

from collections.abc import Iterator
from datetime import timedelta

from leafwatch.agronomy.prediction_settings import HISTORY_DAYS, Scouting, SeveritySettings, SurveySettings
from leafwatch.base.errors import LeafwatchError
from leafwatch.base.job import Check, Health, Job, attempt
from leafwatch.base.model_paths import version_of
from leafwatch.base.reason import Reason
from leafwatch.config.blocks import BlockConfig
from leafwatch.node.inference import DEADLINE_S
from leafwatch.node.services import Services
from leafwatch.node.timeline import CLOCK_PATIENCE
from leafwatch.records.alert import Risk
from leafwatch.records.fault import fault_key
from leafwatch.store.entries import block_entries
from leafwatch.store.hours import stored_hours

LOOK_AGAIN_S = 60
RETRY_S = 900
# By then the day's last hour has been closed.
AFTER_MIDNIGHT = timedelta(minutes=5)


class PredictionJob(Job):
    longest_step_s = 20.0 * DEADLINE_S

    def __init__(
        self, settings: SeveritySettings | SurveySettings, block: BlockConfig, node: Services
    ) -> None:
        self._part = f"risk/{settings.name}"
        self.name = fault_key(self._part, block.name)
        self.faults = [self.name]
        self._settings = settings
        self._block = block.name
        self._node = node
        self._basis: object = None

    def step(self) -> float:
        node, settings, block = self._node, self._settings, self._block
        store, config, now = node.store, node.config, node.timeline.now()
        needs_clock = node.timeline.is_awaited or isinstance(settings, SeveritySettings)
        if needs_clock and not node.timeline.is_trusted:
            self._fail(Reason("week-unknown"), CLOCK_PATIENCE)
            return LOOK_AGAIN_S
        try:
            basis = (
                (now - AFTER_MIDNIGHT).astimezone(config.zone).date(),
                store.records("scouting"),
                version_of(config.model_in_service(settings.model)),
            )
            if basis == self._basis:
                return LOOK_AGAIN_S
            hours = stored_hours(store, block, HISTORY_DAYS + 1)
            scoutings = block_entries(store, Scouting, block)
            risk, alerts = node.inference.predict(settings, now, hours, scoutings)
        except LeafwatchError as error:
            self._fail(error.reason, timedelta())
            return RETRY_S
        self._basis = basis
        node.faults.report(self._part, None, block=block)
        node.journal.save(alerts=[alert.in_block(block) for alert in alerts])
        node.status.update_block(block, predictions={settings.name: risk.model_copy(update={"block": block})})
        return LOOK_AGAIN_S

    def check(self) -> Iterator[Check]:
        yield attempt(self.name, self._try_model)

    def _try_model(self) -> tuple[Health, str]:
        self._node.inference.predict(self._settings, self._node.timeline.now(), [], [])
        return "ok", f"Model {self._settings.model} loads, and the configuration has what it asks for."

    def _fail(self, cause: Reason, patience: timedelta) -> None:
        node, name, block = self._node, self._settings.name, self._block
        self._basis = None
        problem = Reason("no-prediction", name=name, cause=cause)
        node.faults.report(self._part, problem, patience, block=block)
        risk = Risk(
            time=node.timeline.now(), block=block, level="unknown", progress=None, reason=str(problem)
        )
        node.status.update_block(block, predictions={name: risk})
