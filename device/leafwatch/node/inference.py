"""Runs models in the child process, so that the daemon itself stays small and survives their crashes."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from leafwatch.agronomy.prediction_settings import Scouting, SeveritySettings, SurveySettings
from leafwatch.agronomy.wetness import rule_estimator
from leafwatch.config.blocks import BlockConfig
from leafwatch.config.root import Config
from leafwatch.inference.prediction.form import check_scouted_severity
from leafwatch.isolation.process import IsolatedProcess
from leafwatch.node import child
from leafwatch.node.child import Judged, Turn
from leafwatch.records.alert import Alert, Risk
from leafwatch.records.hour import Hour
from leafwatch.sources.cameras.settings import CameraSettings

DEADLINE_S = 120
# A GPU provider prepares its kernels when a model is loaded, which takes minutes on a Jetson.
LOAD_DEADLINE_S = 900


class Inference:
    """Each call raises ModelError for a bad model, and DeviceError if the child hung or died."""

    def __init__(self, config: Config) -> None:
        self.child = IsolatedProcess()
        self._config = config

    def load(self, camera: CameraSettings) -> None:
        work = partial(child.load, *self._leaf_model(camera))
        self.child.call(work, LOAD_DEADLINE_S, "loading the leaf model")

    def judge(
        self,
        camera: CameraSettings,
        photo: bytes | Path,
        with_thumbnail: bool = False,
        turn: Turn | None = None,
    ) -> Judged:
        """A photo with reports always comes with a thumbnail. A path spares copies of a large one."""
        zone = self._config.zone
        work = partial(child.judge, *self._leaf_model(camera), photo, camera.scan, zone, with_thumbnail, turn)
        judged = self.child.call(work, DEADLINE_S, "judging a photo")
        return judged._replace(verdict=judged.verdict.worded(self._config.words.say))

    def shrink(self, photo: Path, longest_side: int) -> bytes:
        return self.child.call(partial(child.shrink, photo, longest_side), DEADLINE_S, "shrinking a photo")

    def estimate_wetness(self, block: BlockConfig, hours: Sequence[Hour]) -> list[bool | None]:
        if block.wetness_model is None:
            return rule_estimator(block.site.setting)(hours)
        model = self._config.model_in_service(block.wetness_model)
        work = partial(child.estimate_wetness, model, block.site.setting, hours)
        return self.child.call(work, DEADLINE_S, "estimating wetness")

    def predict(
        self,
        settings: SeveritySettings | SurveySettings,
        now: datetime,
        hours: Sequence[Hour],
        scoutings: Sequence[Scouting],
    ) -> tuple[Risk, list[Alert]]:
        config = self._config
        in_service = settings.model_copy(update={"model": config.model_in_service(settings.model)})
        work = partial(
            child.predict_risk,
            in_service,
            config.node.id,
            config.zone,
            now,
            hours,
            scoutings,
            config.node.units,
        )
        return self.child.call(work, DEADLINE_S, "making a prediction")

    def describe(self, model: str) -> dict[str, Any]:
        """The manifest of a model of any task."""
        work = partial(child.describe, self._config.model_in_service(model))
        return self.child.call(work, DEADLINE_S, "loading a model")

    def check_severity(self, model: str, severity: float) -> None:
        self.child.call(partial(check_scouted_severity, model, severity), DEADLINE_S, "checking a severity")

    def _leaf_model(self, camera: CameraSettings) -> tuple[str, int, Sequence[str]]:
        config = self._config
        return config.model_in_service(camera.model), config.inference.threads, config.inference.providers
