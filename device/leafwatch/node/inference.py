"""Runs models in the child process, so that the daemon itself stays small and survives their crashes."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from leafwatch.agronomy.prediction_settings import ForecastSettings, Scouting, SurveySettings
from leafwatch.agronomy.wetness import rule_estimator
from leafwatch.config.root import Config
from leafwatch.isolation.process import IsolatedProcess
from leafwatch.records.alert import Alert, Risk
from leafwatch.records.hour import Hour
from leafwatch.records.verdict import Verdict
from leafwatch.sources.cameras.settings import CameraSettings

if TYPE_CHECKING:
    from leafwatch.inference.prediction.result import Prediction

DEADLINE_S = 120
# TensorRT builds its engine when a model is loaded, which takes minutes on a Jetson.
LOAD_DEADLINE_S = 900


class Judged(NamedTuple):
    verdict: Verdict
    model: str
    taken_at: datetime | None
    thumbnail: bytes | None


class Inference:
    """Each call raises ModelError for a bad model, and DeviceError if the child hung or died."""

    def __init__(self, config: Config) -> None:
        self.child = IsolatedProcess()
        self._config = config

    def load(self, camera: CameraSettings) -> None:
        self._call("load", "loading the leaf model", *self._leaf_model(camera), deadline_s=LOAD_DEADLINE_S)

    def judge(self, camera: CameraSettings, photo: bytes | Path, with_thumbnail: bool = False) -> Judged:
        """A photo that shows symptoms always comes with a thumbnail. A path spares copies of a large one."""
        arguments = *self._leaf_model(camera), photo, camera.scan, self._config.zone, with_thumbnail
        return Judged(*self._call("judge", "judging a photo", *arguments))

    def shrink(self, photo: Path, longest_side: int) -> bytes:
        jpeg: bytes = self._call("shrink", "shrinking a photo", photo, longest_side)
        return jpeg

    def estimate_wetness(self, hours: Sequence[Hour]) -> list[bool | None]:
        config = self._config
        if config.node.wetness_model is None:
            return rule_estimator(config.setting)(hours)
        arguments = config.model_in_service(config.node.wetness_model), config.setting, hours
        estimates: list[bool | None] = self._call("estimate_wetness", "estimating wetness", *arguments)
        return estimates

    def forecast(
        self,
        settings: ForecastSettings | SurveySettings,
        now: datetime,
        hours: Sequence[Hour],
        scoutings: Sequence[Scouting],
    ) -> tuple[Risk, list[Alert]]:
        config = self._config
        in_service = settings.model_copy(update={"model": config.model_in_service(settings.model)})
        target, records = (
            ("leafwatch.inference.prediction.severity:forecast_risk", [hours, scoutings])
            if isinstance(settings, ForecastSettings)
            else ("leafwatch.inference.prediction.survey:survey_risk", [])
        )
        arguments = in_service, config.node.id, config.zone, now, *records
        answer: tuple[Risk, list[Alert]] = self.child.call(
            target, *arguments, deadline_s=DEADLINE_S, doing="making a forecast"
        )
        return answer

    def describe(self, model: str) -> dict[str, Any]:
        """The manifest of a model of any task."""
        manifest: dict[str, Any] = self._call(
            "describe", "loading a model", self._config.model_in_service(model)
        )
        return manifest

    def predict(self, model: str, typed: Mapping[str, str]) -> "Prediction":
        prediction: Prediction = self._call(
            "predict", "predicting", self._config.model_in_service(model), typed
        )
        return prediction

    def _leaf_model(self, camera: CameraSettings) -> tuple[str, int, Sequence[str]]:
        config = self._config
        return config.model_in_service(camera.model), config.inference.threads, config.inference.providers

    def _call(self, function: str, doing: str, *arguments: object, deadline_s: float = DEADLINE_S) -> Any:
        return self.child.call(
            f"leafwatch.node.child:{function}", *arguments, deadline_s=deadline_s, doing=doing
        )
