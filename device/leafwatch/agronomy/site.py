"""What does not change about a block from hour to hour."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import lru_cache

from pydantic import Field

from leafwatch.agronomy.products import ProductSettings
from leafwatch.agronomy.settings import CropSettings, DiseaseSettings
from leafwatch.base.settings import Cultivation, Settings
from leafwatch.records.alert import record_id

# Advice names the same few infections and sprays hour after hour.
_record_id = lru_cache(1024)(record_id)


class ClimateLimits(Settings):
    max_rh_pct: float = Field(85, ge=50, le=100, description="Under cover, an hour is humid from this on,")
    min_deficit_kpa: float = Field(0.2, ge=0, le=1, description="or below this vapour pressure deficit.")
    humid_hours: int = Field(6, ge=1, le=24, description="This many, from noon to noon, make a humid night.")


@dataclass(frozen=True)
class Site:
    """`block` is None on a node without blocks. `diseases` include those that the crops select."""

    node_id: str
    block: str | None
    zone: tzinfo
    setting: Cultivation
    diseases: Sequence[DiseaseSettings]
    crops: Sequence[CropSettings] = ()
    latitude: float | None = None
    longitude: float | None = None
    date_known: bool = True
    products: Sequence[ProductSettings] = ()
    climate: ClimateLimits = field(default_factory=ClimateLimits)
    heated: bool | None = None  # None leaves it to the record

    def record_id(self, subject: str, start: datetime, *details: str) -> str:
        owner = f"{self.node_id}/{self.block}" if self.block else self.node_id
        return _record_id(owner, subject, start, *details)
