"""A replay as one HTML page that needs no other file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from leafwatch.agronomy.season import trace_season
from leafwatch.charts import STYLE, draw_season
from leafwatch.replay.lines import count_infections, describe_costs, describe_hours, local_time
from leafwatch.replay.run import BlockReplay, Replay


def write_report(path: Path, replay: Replay, title: str, notes: Sequence[str]) -> None:
    words = replay.words
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    pages.filters["time"] = lambda time: local_time(time, words.zone)
    page = pages.get_template("report.html").render(
        title=title,
        notes=notes,
        style=STYLE,
        words=words,
        blocks=[_section(each, replay) for each in replay.blocks],
        notices=replay.notices,
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8")


def _section(replay: BlockReplay, whole: Replay) -> dict[str, Any]:
    site, infections, risks = replay.site, replay.block.infections(), replay.block.risks()
    season = trace_season(site, replay.block.diary, replay.hours, replay.forecasts)
    return {
        "name": site.block,
        "summary": describe_hours(replay),
        "titles": {disease.name: disease.title for disease in site.diseases},
        "counts": [
            (
                each.title,
                *count_infections(infections, each.name),
                len(season.covers[each.name]),
                risks[each.name].level,
            )
            for each in site.diseases
        ],
        "charts": draw_season(season, whole.words),
        "infections": infections,
        "costs": list(describe_costs(replay)) if whole.is_followed else [],
        "faults": [
            whole.words.alert(alert)
            for alert in replay.alerts
            if alert.kind == "fault" and alert.level != "none"
        ],
    }
