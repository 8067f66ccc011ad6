"""The node's configuration file. Each part of the node describes its own section."""

from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator, model_validator

from leafwatch.agronomy.prediction_settings import ForecastSettings, SurveySettings
from leafwatch.agronomy.settings import CropSettings, DiseaseSettings, select_diseases
from leafwatch.base.model_paths import find_model
from leafwatch.base.settings import ConfigPath, Cultivation, ModelName, Name, Settings, read_settings
from leafwatch.base.times import named_zone, system_zone
from leafwatch.mqtt.settings import MqttSettings
from leafwatch.sources.cameras.settings import CameraSettings
from leafwatch.sources.serial.settings import SensorSettings, check_sensors
from leafwatch.web.settings import WebSettings


class NodeSettings(Settings):
    id: Name = Field(description="Names the node in topics and ids; no two on one broker may share it.")
    data_dir: ConfigPath = Field(Path("data"), validate_default=True, description="Database and photos.")
    timezone: str = Field(default_factory=system_zone, description="For days, daylight hours and display.")
    setting: Cultivation | None = Field(None, description="Required once a disease is configured.")
    wetness_model: ModelName | None = Field(None, description="Estimates wetness when no sensor can tell.")
    photo_quota_mb: float = Field(2000, ge=0, description="The most that kept photos may take.")

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        return named_zone(name).key


class InferenceSettings(Settings):
    threads: int = Field(1, ge=1, le=64, description="For one photo.")
    providers: tuple[str, ...] = Field(
        ("CPUExecutionProvider",), min_length=1, description="ONNX Runtime's, best first; for leaf models."
    )


class ModelUse(NamedTuple):
    part: str
    task: str
    model: str


class Config(Settings):
    node: NodeSettings
    mqtt: MqttSettings | None = None
    web: WebSettings | None = None
    inference: InferenceSettings = InferenceSettings()
    sensors: list[SensorSettings] = []
    cameras: list[CameraSettings] = []
    crops: list[CropSettings] = []
    diseases: list[DiseaseSettings] = []
    forecasts: list[ForecastSettings] = []
    surveys: list[SurveySettings] = []

    @model_validator(mode="after")
    def _diseases_have_setting(self) -> "Config":
        if (self.diseases or self.crops) and self.node.setting is None:
            raise ValueError('[node] needs setting = "field" or "greenhouse": leaves dry differently in each')
        return self

    @model_validator(mode="after")
    def _names_differ(self) -> "Config":
        check_sensors(self.sensors)
        for what, names in [("cameras", [each.name for each in self.cameras]), ("risks", self.risk_names)]:
            for name, count in Counter(map(str.casefold, names)).items():
                if count > 1:
                    raise ValueError(f'two {what} are named "{name}"; give each a `name` of its own')
        return self

    @model_validator(mode="after")
    def _model_names_exist(self) -> "Config":
        """A file can come back with its disk; a misspelt name never will."""
        for use in self.model_uses:
            if "/" not in self.model_in_service(use.model):
                find_model(use.model)
        return self

    @cached_property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.node.timezone)

    @property
    def setting(self) -> Cultivation:
        return self.node.setting or "field"

    @cached_property
    def watched(self) -> list[DiseaseSettings]:
        """The diseases that are named, and those of the crops."""
        return select_diseases(self.diseases, self.crops, self.setting)[0]

    @property
    def predicted(self) -> list[ForecastSettings | SurveySettings]:
        return [*self.forecasts, *self.surveys]

    @property
    def risk_names(self) -> list[str]:
        return [each.name for each in self.watched] + [each.name for each in self.predicted]

    @property
    def notes(self) -> list[str]:
        """What a grower should know about the choice of diseases."""
        return select_diseases(self.diseases, self.crops, self.setting)[1]

    @property
    def model_uses(self) -> list[ModelUse]:
        wetness = self.node.wetness_model
        return [
            *(ModelUse(f"camera {each.name}", "leaf", each.model) for each in self.cameras),
            *([ModelUse("the wetness estimate", "wetness", wetness)] if wetness else []),
            *(ModelUse(f"forecast {each.name}", "severity", each.model) for each in self.forecasts),
            *(ModelUse(f"survey {each.name}", "survey", each.model) for each in self.surveys),
        ]

    @property
    def models_dir(self) -> Path:
        return self.node.data_dir / "models"

    def model_in_service(self, model: str) -> str:
        """An installed model takes the place of a shipped one of its name."""
        installed = self.models_dir / f"{model}.onnx"
        return str(installed) if Path(model).name == model and installed.is_file() else model


def load_config(path: Path) -> Config:
    return read_settings(path, Config)
