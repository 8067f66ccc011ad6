"""What the charts show."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from leafwatch.agronomy.block import Block, Site
from leafwatch.agronomy.cover import Protection
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import HOUR, Hour
from leafwatch.records.infection import Infection


@dataclass(frozen=True)
class Season:
    """`hours` are in order and may have gaps. `progress` has a value for each of them, by disease name."""

    site: Site
    hours: Sequence[Hour]
    progress: Mapping[str, Sequence[float | None]]
    infections: Sequence[Infection]
    covers: Mapping[str, Sequence[Protection]]
    forecast_from: datetime | None = None  # the hours and infections after this are expected ones

    def since(self, start: datetime) -> "Season":
        """The forecast takes half of the width at most."""
        first, last = sum(hour.start < start for hour in self.hours), None
        if self.forecast_from:
            end = self.forecast_from + max(self.forecast_from - start, HOUR)
            last = sum(hour.start < end for hour in self.hours)
        progress = {name: values[first:last] for name, values in self.progress.items()}
        return replace(self, hours=self.hours[first:last], progress=progress)


def trace_season(
    block: Block, hours: Iterable[Hour], forecasts: Sequence[Forecast] = (), now: datetime | None = None
) -> Season:
    """Steps the block over judged `hours`, and on over the forecast that stands at `now` or at their end."""
    site = block.site
    in_order: list[Hour] = []
    progress: dict[str, list[float | None]] = {disease.name: [] for disease in site.diseases}
    for hour in hours:
        if not in_order or hour.start > in_order[-1].start:
            in_order.append(block.restore(hour).hour)
            for name, value in block.progress().items():
                progress[name].append(value)
    infections, forecast_from = block.infections(now), None
    if in_order and (outlook := block.outlook(forecasts, now or in_order[-1].start + HOUR)).hours:
        forecast_from = outlook.hours[0].start
        in_order += outlook.hours
        infections += outlook.infections
        for name, values in outlook.progress.items():
            progress[name] += values
    covers = {disease.name: block.protections(disease) for disease in site.diseases}
    return Season(site, in_order, progress, infections, covers, forecast_from)
