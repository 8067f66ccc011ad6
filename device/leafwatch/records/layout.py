"""What the node consists of, for a sink that describes it to others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from leafwatch.base.settings import Cultivation


@dataclass(frozen=True)
class SensorLayout:
    name: str
    quantities: Sequence[str]
    silence_s: float  # after this long without a reading, it is dead


@dataclass(frozen=True)
class BlockLayout:
    """A sensor or camera that serves several blocks is in each."""

    name: str | None
    setting: Cultivation
    sensors: Sequence[SensorLayout]
    cameras: Sequence[str]
    diseases: Mapping[str, str]  # titles, by name
    predictions: Sequence[str]  # the names of its severity and survey models
    crops: Sequence[str]  # those that have a growth stage

    @property
    def watches_condensation(self) -> bool:
        return self.setting == "greenhouse" and bool(self.sensors or self.diseases)


@dataclass(frozen=True)
class NodeLayout:
    node_id: str
    blocks: Sequence[BlockLayout]
    on_timer: bool  # it runs one round at a time, and is off in between
    has_outlook: bool = False
