"""The node's configuration file. Each part of the node describes its own section."""

import os
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator, model_validator

from leafwatch.agronomy.prediction_settings import SeveritySettings, SurveySettings
from leafwatch.agronomy.products import ProductSettings, check_disease_names
from leafwatch.agronomy.settings import CropSettings, DiseaseSettings, select_diseases
from leafwatch.agronomy.site import ClimateLimits, Site
from leafwatch.base.console import SERVICE_CONFIG
from leafwatch.base.errors import InputError, ModelError, translatable
from leafwatch.base.model_paths import find_model
from leafwatch.base.quantities import Units
from leafwatch.base.reason import Reason
from leafwatch.base.settings import ConfigPath, Cultivation, ModelName, Name, Settings, read_settings
from leafwatch.base.times import named_zone, system_zone
from leafwatch.config.blocks import BlockConfig, BlockSettings, check_blocks_named, in_block
from leafwatch.config.web import WebSettings
from leafwatch.mqtt.settings import MqttSettings
from leafwatch.notices.settings import NoticeSettings
from leafwatch.sinks.push.settings import NotifySettings
from leafwatch.sinks.sink import AnySink, SinkSettings, sink_names
from leafwatch.sources.cameras.settings import CameraSettings
from leafwatch.sources.forecast.settings import WeatherForecastSettings
from leafwatch.sources.sensor_kinds import AnySensor, check_sensors
from leafwatch.text.languages import Language
from leafwatch.text.wording import Wording

_NO_BLOCKS: list[BlockSettings | None] = [None]


class NodeSettings(Settings):
    id: Name = Field(description="Names the node in topics and ids; no two on one broker may share it.")
    data_dir: ConfigPath = Field(
        Path("data"),
        validate_default=True,
        description="Holds the database, the photos and installed models.",
    )
    timezone: str = Field(
        default_factory=system_zone,
        description="Sets days, daylight hours and the times shown; by default, the system's zone.",
    )
    setting: Cultivation | None = Field(None, description="Required once a crop or disease is configured.")
    heated: bool | None = Field(
        None, description="Whether a greenhouse is; by default, the node tells from how its nights cool."
    )
    latitude: float | None = Field(
        None,
        ge=-90,
        le=90,
        description="Tells darkness, the hemisphere and the weather forecast's place. North is positive.",
    )
    longitude: float | None = Field(None, ge=-180, le=180, description="East is positive.")
    units: Units = Field(
        "metric", description='With "us", people read °F and inches. Fields on MQTT stay in SI units.'
    )
    language: Language = Field("en", description="The language of the page and of notices.")
    wetness_model: ModelName | None = Field(
        None, description="Estimates wetness when no sensor can tell; by default, the humidity rule."
    )
    photo_quota_mb: float = Field(2000, ge=0, description="The most that kept photos may take.")
    network_wait_s: float = Field(
        30, ge=0, le=300, description="How long `run --once` waits for a late network. 0 spares a battery."
    )

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        return named_zone(name).key


class InferenceSettings(Settings):
    threads: int = Field(1, ge=1, le=64, description="How many threads judge one photo.")
    providers: tuple[str, ...] = Field(
        ("CPUExecutionProvider",),
        min_length=1,
        description="ONNX Runtime's providers for leaf models, best first. TensorRT cannot run them.",
    )


class ModelUse(NamedTuple):
    part: str
    task: str
    model: str


class Config(Settings):
    node: NodeSettings
    mqtt: MqttSettings | None = None
    notify: list[NotifySettings] = []
    notices: NoticeSettings = NoticeSettings()
    sinks: list[AnySink] = []
    web: WebSettings | None = None
    weather_forecast: WeatherForecastSettings | None = None
    inference: InferenceSettings = InferenceSettings()
    climate: ClimateLimits = ClimateLimits()
    blocks: list[BlockSettings] = []
    sensors: list[AnySensor] = []
    cameras: list[CameraSettings] = []
    crops: list[CropSettings] = []
    diseases: list[DiseaseSettings] = []
    products: list[ProductSettings] = []
    forecasts: list[SeveritySettings] = []
    surveys: list[SurveySettings] = []

    @model_validator(mode="after")
    def _blocks_are_complete(self) -> "Config":
        for section in ("sensors", "cameras", "crops", "diseases", "forecasts", "surveys"):
            # A sensor in the wrong block gives wrong risks, so none is placed by default.
            check_blocks_named(
                self.blocks, section, getattr(self, section), section in ("sensors", "cameras")
            )
        for block in self.blocks or _NO_BLOCKS:
            name, setting = (block.name, block.setting) if block else (None, None)
            if in_block([*self.diseases, *self.crops], name) and not (setting or self.node.setting):
                place = f'the block "{name}"' if name else "[node]"
                raise ValueError(
                    f'{place} needs setting = "field" or "greenhouse": leaves dry differently in each'
                )
        return self

    @model_validator(mode="after")
    def _names_differ(self) -> "Config":
        check_sensors(self.sensors)
        check_disease_names(self.products, self.crops, self.watched)
        for what, names in [
            ("blocks", [each.name for each in self.blocks]),
            ("cameras", [each.name for each in self.cameras]),
            ("push services or sinks", sink_names(self.all_sinks)),
            ("products", [each.name for each in self.products]),
            *(("risks", block.risk_names) for block in self.all_blocks),
        ]:
            for name, count in Counter(map(str.casefold, names)).items():
                if count > 1:
                    raise InputError(Reason("named-twice", what=what, name=name))
        return self

    @model_validator(mode="after")
    def _forecast_has_place(self) -> "Config":
        if self.weather_forecast and None in (self.node.latitude, self.node.longitude):
            raise ValueError(
                translatable("a weather forecast needs the node's place; give its `latitude` and `longitude`")
            )
        return self

    @cached_property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.node.timezone)

    @cached_property
    def words(self) -> Wording:
        return Wording(self.zone, self.node.units, self.node.language)

    @cached_property
    def all_blocks(self) -> list[BlockConfig]:
        """Never empty: a node without [[blocks]] is one block."""
        return [self._block_config(block) for block in self.blocks or _NO_BLOCKS]

    @property
    def sites(self) -> list[Site]:
        return [block.site for block in self.all_blocks]

    @property
    def watched(self) -> list[DiseaseSettings]:
        """The diseases of all blocks, each name once."""
        return list({each.name: each for site in self.sites for each in site.diseases}.values())

    @property
    def all_sinks(self) -> list[SinkSettings]:
        """Those besides the broker."""
        return [*self.notify, *self.sinks]

    @property
    def predicted(self) -> list[SeveritySettings | SurveySettings]:
        return [*self.forecasts, *self.surveys]

    @property
    def notes(self) -> list[Reason]:
        """What a grower should know about the choice of diseases."""
        return list(dict.fromkeys(note for block in self.all_blocks for note in block.notes))

    @property
    def model_uses(self) -> list[ModelUse]:
        wetness = dict.fromkeys(block.wetness_model for block in self.all_blocks)
        return [
            *(ModelUse(f"camera {each.name}", "leaf", each.model) for each in self.cameras),
            *(ModelUse("the wetness estimate", "wetness", model) for model in wetness if model),
            *(ModelUse(f"prediction {each.name}", "severity", each.model) for each in self.forecasts),
            *(ModelUse(f"survey {each.name}", "survey", each.model) for each in self.surveys),
        ]

    @property
    def models_dir(self) -> Path:
        return self.node.data_dir / "models"

    def model_in_service(self, model: str) -> str:
        """An installed model takes the place of a shipped one of its name."""
        installed = self.models_dir / f"{model}.onnx"
        return str(installed) if Path(model).name == model and installed.is_file() else model

    def _block_config(self, block: BlockSettings | None) -> BlockConfig:
        node, name = self.node, block.name if block else None
        setting = (block.setting if block else None) or node.setting or "field"
        crops = in_block(self.crops, name)
        diseases, notes = select_diseases(in_block(self.diseases, name), crops, setting)
        site = Site(
            node.id,
            name,
            self.zone,
            setting,
            diseases,
            crops,
            node.latitude,
            node.longitude,
            products=self.products,
            climate=self.climate,
            heated=block.heated if block and block.heated is not None else node.heated,
        )
        wetness_model = (block.wetness_model if block else None) or node.wetness_model
        sections = in_block(self.sensors, name), in_block(self.cameras, name), in_block(self.predicted, name)
        return BlockConfig(site, wetness_model, *sections, notes)


def load_config(path: Path, needs_models: bool = True) -> Config:
    if path == SERVICE_CONFIG and path.parent.is_dir() and not os.access(path, os.R_OK):
        raise InputError(
            "the node is not set up yet; open the address that `systemctl status leafwatch` shows, "
            "or run `sudo leafwatch init`"
            if os.access(path.parent, os.X_OK) and not path.exists()
            else f"{path} is the service's; put `sudo -u leafwatch` before the command"
        )
    config = read_settings(path, Config)
    # A file can come back with its disk; a misspelt name never will.
    for use in config.model_uses if needs_models else ():
        try:
            if "/" not in config.model_in_service(use.model):
                find_model(use.model)
        except ModelError as error:
            raise InputError(f"{path}: {error}") from None
    return config
