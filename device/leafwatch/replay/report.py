"""A replay as one HTML page that needs no other file."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from leafwatch.charts import STYLE, draw_season, trace_season
from leafwatch.replay.lines import count_alerts, describe_hours, local_time
from leafwatch.replay.run import Replay


def write_report(path: Path, replay: Replay, title: str, notes: Sequence[str]) -> None:
    site = replay.site
    season = trace_season(replay.hours, site)
    alerts = [(local_time(replay, alert), alert) for alert in replay.alerts]
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    page = pages.get_template("report.html").render(
        title=title,
        summary=describe_hours(replay),
        notes=notes,
        counts=count_alerts(replay),
        risks=replay.risks,
        style=STYLE,
        charts=draw_season(season),
        high=[(time, alert) for time, alert in alerts if alert.level == "high" or alert.kind == "fault"],
        warnings=[(time, alert) for time, alert in alerts if alert.level != "high" and alert.kind != "fault"],
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8")
