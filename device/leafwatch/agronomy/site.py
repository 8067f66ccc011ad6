"""What does not change about a block from hour to hour."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import lru_cache

from leafwatch.agronomy.products import ProductSettings
from leafwatch.agronomy.settings import CropSettings, DiseaseSettings
from leafwatch.base.quantities import Units
from leafwatch.base.settings import Cultivation
from leafwatch.records.alert import record_id
from leafwatch.text.wording import Wording

# Advice names the same few infections and sprays hour after hour.
_record_id = lru_cache(1024)(record_id)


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
    units: Units = "metric"
    products: Sequence[ProductSettings] = ()

    @property
    def words(self) -> Wording:
        return Wording(self.zone, self.units)

    def record_id(self, subject: str, start: datetime, *details: str) -> str:
        owner = f"{self.node_id}/{self.block}" if self.block else self.node_id
        return _record_id(owner, subject, start, *details)
