"""The panels. Shapes stretch to any width while text keeps its size, so one drawing suits phone and desk."""

import math
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import groupby
from pathlib import Path

from leafwatch.agronomy.sprays import Spray
from leafwatch.base.quantities import QUANTITIES
from leafwatch.charts.axis import TimeAxis
from leafwatch.charts.season import Season
from leafwatch.records.alert import Alert

STYLE = Path(__file__).with_name("charts.css").read_text(encoding="utf-8")

_MARKER_ROW = 14
_LABEL_ROW = 20

Heights = Sequence[float | None]  # of each column, from 0 to 100


def draw_season(season: Season) -> str:
    """HTML that is safe to put into a page which includes `STYLE`."""
    if not season.hours:
        return '<p class="lw-charts">No hours have been recorded yet.</p>'
    axis = TimeAxis(season.hours, season.zone)
    panels = [
        _weather(season, axis, "air_temp_c"),
        _weather(season, axis, "rh_pct"),
        _rain(season, axis),
        _wetness(season, axis),
        *(_risk(season, axis, name) for name in season.progress),
    ]
    return f'<div class="lw-charts">{"".join(panels)}</div>'


def _weather(season: Season, axis: TimeAxis, quantity: str) -> str:
    columns = axis.gather([getattr(hour, quantity) for hour in season.hours])
    if not any(columns):
        return ""
    bottom = 5 * math.floor(min(map(min, filter(None, columns))) / 5)
    top = bottom + 10 * max(math.ceil((max(map(max, filter(None, columns))) - bottom) / 10), 1)
    if quantity == "rh_pct":
        bottom, top = 0, 100
    lows, means, highs = (
        [100 * (pick(column) - bottom) / (top - bottom) if column else None for column in columns]
        for pick in (min, lambda column: sum(column) / len(column), max)
    )
    shapes = _path(f"lw-band lw-{quantity}", _band(lows, highs)) + _path(
        f"lw-line lw-{quantity}", _line(means)
    )
    about = QUANTITIES[quantity]
    note = about.unit + (f", mean and range per {axis.column_name}" if axis.column_h > 1 else "")
    scale = [f"{value:g}" for value in (bottom, (bottom + top) / 2, top)]
    return _panel(axis, about.label, note, 90, scale, _gaps(means) + shapes)


def _rain(season: Season, axis: TimeAxis) -> str:
    sums = [
        sum(column) if column else None for column in axis.gather([hour.rain_mm for hour in season.hours])
    ]
    if not any(sums):
        return ""
    top = math.ceil(max(filter(None, sums)))
    heights = [None if mm is None else 100 * mm / top for mm in sums]
    shapes = _gaps(heights) + _path("lw-rain", _bars(heights))
    return _panel(axis, "Rain", f"mm per {axis.column_name}", 45, ["0", str(top)], shapes)


def _wetness(season: Season, axis: TimeAxis) -> str:
    wet = [hour.wet for hour in season.hours]
    measured = [hour.wet and hour.wetness_source == "measured" for hour in season.hours]
    every, by_sensor = (
        [100 * sum(column) / axis.column_h if column else None for column in axis.gather(flags)]
        for flags in (wet, measured)
    )
    # Unrecorded hours are stacked on the wet ones, so that a day with a gap does not look dry.
    at_most = [
        100 * (1 - column.count(False) / axis.column_h) if len(column) < axis.column_h else 0
        for column in axis.gather(wet)
    ]
    layers: dict[str, Heights] = {"gap": at_most, "estimated": every, "measured": by_sensor}
    shapes = "".join(_path(f"lw-{kind}", _bars(heights)) for kind, heights in layers.items())
    per = f"hours per {axis.column_name}" if axis.column_h > 1 else ""
    note = per + _keys({"measured": "measured", "estimated": "estimated", "gap": "not known"})
    scale = ["0", str(axis.column_h)] if axis.column_h > 1 else ["dry", "wet"]
    return _panel(axis, "Wet leaves", note, 45, scale, shapes)


def _risk(season: Season, axis: TimeAxis, name: str) -> str:
    peaks = [100 * max(column) if column else None for column in axis.gather(season.progress[name])]
    alerts = [each for each in season.alerts if each.subject == name and axis.start < each.time <= axis.end]
    sprays = [
        each for each in season.sprays[name] if each.time < axis.end and each.protects_until > axis.start
    ]
    keys = {"progress": "progress, %", "high": f"{sum(each.level == 'high' for each in alerts)} high"}
    keys |= {"warning": "warning"} | ({"spray": "protected"} if sprays else {})
    shapes = _gaps(peaks) + _path("lw-progress", _bars(peaks))
    markers = "".join([*_protection(axis, sprays), *_markers(axis, alerts)])
    return _panel(axis, season.titles[name], _keys(keys), 55, ["0", "100"], shapes, markers)


def _markers(axis: TimeAxis, alerts: Iterable[Alert]) -> Iterator[str]:
    """One marker of a kind per place, with high alerts on top."""
    places = {(alert.level == "high", round(axis.percent(alert.time) * 4) / 4): alert for alert in alerts}
    for (is_high, percent), alert in sorted(places.items(), key=lambda item: item[0]):
        kind, radius = ("high", 4) if is_high else ("warning", 2.5)
        tip = f"{alert.time.astimezone(axis.zone):%Y-%m-%d %H:%M} {escape(alert.message)}"
        yield f'<circle class="lw-{kind}" cx="{percent}%" cy="6" r="{radius}"><title>{tip}</title></circle>'


def _protection(axis: TimeAxis, sprays: Iterable[Spray]) -> Iterator[str]:
    for spray in sprays:
        left, right = max(axis.percent(spray.time), 0), min(axis.percent(spray.protects_until), 100)
        tip = f"{spray.time.astimezone(axis.zone):%Y-%m-%d %H:%M} {escape(spray.product or 'spray')}"
        yield (
            f'<rect class="lw-spray" x="{left}%" width="{max(right - left, 0.3):.2f}%" y="0" height="12">'
            f"<title>{tip}</title></rect>"
        )


def _panel(
    axis: TimeAxis, title: str, note: str, height: int, scale: Sequence[str], shapes: str, markers: str = ""
) -> str:
    """`scale` labels the heights evenly from the bottom up. Of the texts, only `title` may be a user's."""
    floor = _MARKER_ROW + height
    parts = []
    for step, label in enumerate(scale):
        y = floor - height * step / (len(scale) - 1)
        parts.append(
            f'<line x2="100%" y1="{y}" y2="{y}"/><text class="lw-y" x="-5" y="{y + 4}">{label}</text>'
        )
    for percent, label in axis.labels:
        parts.append(f'<line x1="{percent}%" x2="{percent}%" y1="{_MARKER_ROW}" y2="{floor + 4}"/>')
        parts.append(f'<text x="{percent}%" y="{floor + 16}">{label}</text>')
    return (
        f"<figure><figcaption><b>{escape(title)}</b> {note}</figcaption>"
        f'<svg width="100%" height="{floor + _LABEL_ROW}" role="img" aria-label="{escape(title)}">'
        f'{"".join(parts)}<svg y="{_MARKER_ROW}" height="{height}" viewBox="0 -100 {axis.columns} 100" '
        f'preserveAspectRatio="none">{shapes}</svg>{markers}</svg></figure>'
    )


def _keys(labels: dict[str, str]) -> str:
    return "".join(f' <span><i class="lw-{kind}"></i>{label}</span>' for kind, label in labels.items())


def _path(classes: str, outline: str) -> str:
    return f'<path class="{classes}" d="{outline}"/>' if outline else ""


def _runs(heights: Heights) -> Iterator[list[tuple[float, float]]]:
    """The points of each stretch without a gap, from its left edge to its right."""
    for is_known, run in groupby(enumerate(heights), key=lambda column: column[1] is not None):
        if is_known:
            points = [(column + 0.5, height or 0) for column, height in run]
            yield [(points[0][0] - 0.5, points[0][1]), *points, (points[-1][0] + 0.5, points[-1][1])]


def _through(points: Iterable[tuple[float, float]]) -> str:
    return "M" + " ".join(f"{x:g},{-y:.1f}" for x, y in points)


def _line(heights: Heights) -> str:
    return "".join(map(_through, _runs(heights)))


def _band(lows: Heights, highs: Heights) -> str:
    if lows == highs:
        return ""
    return "".join(
        _through(high + low[::-1]) + "Z" for low, high in zip(_runs(lows), _runs(highs), strict=True)
    )


def _bars(heights: Heights) -> str:
    if not any(heights):
        return ""
    steps = (f"V{-height:.1f}h{len(list(run))}" for height, run in groupby(each or 0 for each in heights))
    return f"M0,0{''.join(steps)}V0Z"


def _gaps(heights: Heights) -> str:
    return _path("lw-gap", _bars([100 if height is None else 0 for height in heights]))
