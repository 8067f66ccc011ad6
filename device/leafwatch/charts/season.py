"""What the charts show."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo

from leafwatch.agronomy.block import Block, Site
from leafwatch.agronomy.sprays import Spray, is_against
from leafwatch.records.alert import Alert
from leafwatch.records.hour import Hour


@dataclass(frozen=True)
class Season:
    """`hours` are in order and may have gaps. `progress` has a value for each of them, by disease name."""

    zone: tzinfo
    hours: Sequence[Hour]
    progress: Mapping[str, Sequence[float | None]]
    titles: Mapping[str, str]
    alerts: Sequence[Alert]
    sprays: Mapping[str, Sequence[Spray]]

    def since(self, start: datetime) -> "Season":
        first = sum(hour.start < start for hour in self.hours)
        progress = {name: values[first:] for name, values in self.progress.items()}
        return replace(self, hours=self.hours[first:], progress=progress)


def trace_season(hours: Iterable[Hour], site: Site, sprays: Sequence[Spray] = ()) -> Season:
    """Runs the models over judged `hours`. To draw a week, trace all the hours and then take `since`."""
    block, diseases = Block(site, sprays=sprays), site.diseases
    in_order: list[Hour] = []
    alerts: list[Alert] = []
    progress: dict[str, list[float | None]] = {disease.name: [] for disease in diseases}
    for hour in hours:
        if not in_order or hour.start > in_order[-1].start:
            in_order.append(hour)
            alerts += block.restore(hour).alerts
            for name, value in block.progress().items():
                progress[name].append(value)
    return Season(
        site.zone,
        in_order,
        progress,
        titles={disease.name: disease.title for disease in diseases},
        alerts=alerts,
        sprays={
            each.name: [spray for spray in sprays if is_against(spray, each, site.block)] for each in diseases
        },
    )
