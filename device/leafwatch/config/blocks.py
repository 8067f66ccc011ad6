"""The [[blocks]] section, and what each block has of the other sections."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from pydantic import Field

from leafwatch.agronomy.prediction_settings import SeveritySettings, SurveySettings
from leafwatch.agronomy.site import Site
from leafwatch.base.errors import suggest
from leafwatch.base.reason import Reason
from leafwatch.base.settings import Cultivation, InBlocks, ModelName, Name, Settings
from leafwatch.records.layout import BlockLayout, SensorLayout
from leafwatch.sources.cameras.settings import CameraSettings
from leafwatch.sources.sensor import Sensor

Section = TypeVar("Section", bound=InBlocks)


class BlockSettings(Settings):
    name: Name = Field(description="Names the field or compartment in topics, alerts and on the page.")
    setting: Cultivation | None = Field(None, description="By default, the node's.")
    heated: bool | None = Field(None, description="By default, the node's.")
    wetness_model: ModelName | None = Field(None, description="By default, the node's.")


@dataclass(frozen=True)
class BlockConfig:
    """A node without [[blocks]] is one block, whose name is None."""

    site: Site
    wetness_model: str | None
    sensors: Sequence[Sensor]
    cameras: Sequence[CameraSettings]
    predicted: Sequence[SeveritySettings | SurveySettings]
    notes: Sequence[Reason]  # what a grower should know about the choice of diseases

    @property
    def name(self) -> str | None:
        return self.site.block

    @property
    def risk_names(self) -> list[str]:
        return [each.name for each in self.site.diseases] + [each.name for each in self.predicted]

    @property
    def layout(self) -> BlockLayout:
        return BlockLayout(
            self.name,
            self.site.setting,
            [SensorLayout(each.name, each.quantities, each.longest_silence_s) for each in self.sensors],
            [camera.name for camera in self.cameras],
            {disease.name: disease.title for disease in self.site.diseases},
            [each.name for each in self.predicted],
            list(dict.fromkeys(crop for disease in self.site.diseases for crop in disease.crops)),
        )


def in_block(sections: Sequence[Section], name: str | None) -> list[Section]:
    """One that names no block is in all of them."""
    return [
        each
        for each in sections
        if not each.block or (name and name.casefold() in map(str.casefold, each.block))
    ]


def check_blocks_named(
    blocks: Sequence[BlockSettings], section: str, tables: Sequence[InBlocks], must_name: bool
) -> None:
    names = [block.name for block in blocks]
    for number, table in enumerate(tables, start=1):
        if must_name and len(names) > 1 and not table.block:
            raise ValueError(
                f'{section} #{number}: say where it is, as in block = "{names[0]}", or give a list'
            )
        for name in table.block:
            if name.casefold() not in map(str.casefold, names):
                cure = suggest(name, names) if names else f'add [[blocks]] with name = "{name}"'
                raise ValueError(f'{section} #{number}: no block is called "{name}"; {cure}')
