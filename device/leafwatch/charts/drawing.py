"""The panels. Shapes stretch to any width while text keeps its size, so one drawing suits phone and desk."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import groupby
from pathlib import Path

from leafwatch.agronomy.cover import Protection
from leafwatch.agronomy.needs import describe_infection, describe_weather
from leafwatch.agronomy.season import Season
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.base.quantities import QUANTITIES
from leafwatch.charts.axis import TimeAxis
from leafwatch.records.hour import HOUR
from leafwatch.records.infection import Infection
from leafwatch.text.wording import Wording

STYLE = Path(__file__).with_name("charts.css").read_text(encoding="utf-8")

_MARKER_ROW = 14
_LABEL_ROW = 20
_RISK_HEIGHT = 55
_RADII = {"light": 3, "moderate": 4, "severe": 5.5}
_TOUCH_RADIUS = 14

Heights = Sequence[float | None]  # of each column, from 0 to 100


def draw_season(season: Season, words: Wording) -> str:
    """HTML that is safe to put into a page which includes `STYLE`."""
    if not season.rows:
        return f'<p class="lw-charts">{words.text("No hours have been recorded yet.")}</p>'
    axis = TimeAxis(season, words)
    panels = [
        _weather(season, axis, "air_temp_c"),
        _weather(season, axis, "rh_pct"),
        _rain(season, axis),
        _wetness(season, axis),
        *(_risk(season, axis, disease) for disease in season.site.diseases),
    ]
    return f'<div class="lw-charts">{"".join(panels)}</div>'


def _weather(season: Season, axis: TimeAxis, quantity: str) -> str:
    about = QUANTITIES[quantity]
    columns = axis.gather(_in_units(season, axis.words, quantity))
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
    note = axis.words.unit(about.unit)
    if axis.column_h > 1:
        note = axis.words.text("{unit}, mean and range per {period}", unit=note, period=axis.column_name)
    scale = [axis.words.number(value) for value in (bottom, (bottom + top) / 2, top)]
    return _panel(axis, axis.words.title(about.label), note, 90, scale, _gaps(means) + shapes)


def _in_units(season: Season, words: Wording, quantity: str) -> list[float]:
    unit = QUANTITIES[quantity].unit
    return [words.convert(value, unit) for value in season.weather(quantity)]


def _rain(season: Season, axis: TimeAxis) -> str:
    sums = [
        sum(column) if column else None for column in axis.gather(_in_units(season, axis.words, "rain_mm"))
    ]
    if not any(sums):
        return ""
    unit, most = axis.words.unit("mm"), max(filter(None, sums))
    top = math.ceil(most) if unit == "mm" else math.ceil(10 * most) / 10
    heights = [None if mm is None else 100 * mm / top for mm in sums]
    shapes = _gaps(heights) + _path("lw-rain", _bars(heights))
    note = axis.words.text("{unit} per {period}", unit=unit, period=axis.column_name)
    return _panel(axis, axis.words.title("rain"), note, 45, ["0", axis.words.number(top)], shapes)


def _wetness(season: Season, axis: TimeAxis) -> str:
    wet, measured = (axis.gather(season.weather(name)) for name in ("wet", "measured_wet"))
    every, by_sensor = (
        [100 * sum(column) / axis.column_h if column else None for column in columns]
        for columns in (wet, measured)
    )
    # Unrecorded hours are stacked on the wet ones, so that a day with a gap does not look dry.
    at_most = [
        100 * (1 - column.count(0) / axis.column_h) if len(column) < axis.column_h else 0 for column in wet
    ]
    layers: dict[str, Heights] = {"gap": at_most, "estimated": every, "measured": by_sensor}
    shapes = "".join(_path(f"lw-{kind}", _bars(heights)) for kind, heights in layers.items())
    words = axis.words
    per = words.text("hours per {period}", period=axis.column_name) if axis.column_h > 1 else ""
    labels = {"measured": words.text("measured"), "estimated": words.text("estimated")}
    note = per + _keys(labels | {"gap": words.text("not known")})
    scale = ["0", str(axis.column_h)] if axis.column_h > 1 else [words.term("dry"), words.term("wet")]
    return _panel(axis, words.text("Wet leaves"), note, 45, scale, shapes)


def _risk(season: Season, axis: TimeAxis, disease: DiseaseSettings) -> str:
    peaks = [100 * max(column) if column else None for column in axis.gather(season.progress(disease.name))]
    infections = [
        each
        for each in (*season.infections, *season.expected)
        if each.disease == disease.name and axis.start < each.time <= axis.end
    ]
    # A spray in the hour that is still open lies just past the last column.
    covers = [
        each
        for each in season.covers[disease.name]
        if each.spray.time < axis.end + HOUR and each.until >= axis.start
    ]
    words, kinds = axis.words, Counter(_kind(each, axis) for each in infections)
    keys = {"progress": words.text("progress, %")} | ({"spray": words.text("spray cover")} if covers else {})
    counts = {
        "unprotected": words.text("{count} unprotected", count=kinds["unprotected"]),
        "covered": words.text("{count} covered", count=kinds["covered"]),
        "expected": words.text("{count} expected", count=kinds["expected"]),
    }
    keys |= {kind: label for kind, label in counts.items() if kinds[kind]}
    shapes = _gaps(peaks) + _path("lw-progress", _bars(peaks))
    markers = "".join([*_covers(axis, covers), *_markers(axis, infections)])
    return _panel(axis, words.title(disease.title), _keys(keys), _RISK_HEIGHT, ["0", "100"], shapes, markers)


def _kind(infection: Infection, axis: TimeAxis) -> str:
    if axis.forecast_from and infection.time > axis.forecast_from:
        return "expected"
    return "unprotected" if infection.cover == "unprotected" else "covered"


def _markers(axis: TimeAxis, infections: Iterable[Infection]) -> Iterator[str]:
    """Of the infections at one place, the worst is drawn."""
    worst_last = sorted(infections, key=lambda each: (each.cover == "unprotected", _RADII[each.grade]))
    for infection in {round(axis.percent(each.time)): each for each in worst_last}.values():
        kind, place = _kind(infection, axis), f'cx="{axis.percent(infection.time)}%" cy="6"'
        text = axis.words.say([describe_infection(infection), *describe_weather(infection)])
        if kind == "expected":
            text = axis.words.text("Expected: {infection}", infection=text)
        yield _readable(
            f'<circle class="lw-touch" {place} r="{_TOUCH_RADIUS}"/>'
            f'<circle class="lw-{kind}" {place} r="{_RADII[infection.grade]}"/>',
            text,
        )


def _covers(axis: TimeAxis, covers: Iterable[Protection]) -> Iterator[str]:
    words = axis.words
    for cover in covers:
        left = min(max(axis.percent(cover.spray.time), 0), 99)
        width = max(min(axis.percent(cover.until), 100) - left, 1)
        end = words.text("its cover ends {until:on}", until=cover.until)
        if cover.is_washed_off:
            end = words.text("washed off {until:on}", until=cover.until)
        text = words.text("Sprayed {time:on}; {end}.", time=cover.spray.time, end=end)
        if name := cover.spray.product.name:
            text = words.text(
                "Sprayed with {name} {time:on}; {end}.", name=name, time=cover.spray.time, end=end
            )
        yield _readable(f'<rect class="lw-spray" x="{left}%" width="{width:.2f}%" y="0" height="12"/>', text)


def _readable(shapes: str, text: str) -> str:
    """A tap, the mouse or the Tab key shows the text over the panel, with no script."""
    return (
        f'<g class="lw-mark" tabindex="0" role="img" aria-label="{escape(text)}">{shapes}'
        f'<foreignObject y="{_MARKER_ROW}" width="100%" height="{_RISK_HEIGHT + _LABEL_ROW}">'
        f"<p>{escape(text)}</p></foreignObject></g>"
    )


def _panel(
    axis: TimeAxis, title: str, note: str, height: int, scale: Sequence[str], shapes: str, markers: str = ""
) -> str:
    """`scale` labels the heights evenly from the bottom up. Of the texts, only `title` may be a user's."""
    floor = _MARKER_ROW + height
    parts = []
    if axis.forecast_from:
        left = axis.percent(axis.forecast_from)
        parts.append(
            f'<rect class="lw-forecast" x="{left}%" width="{100 - left:.2f}%" y="{_MARKER_ROW}" '
            f'height="{height}"/>'
        )
        note += _keys({"forecast": axis.words.text("forecast")})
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
        f'<svg width="100%" height="{floor + _LABEL_ROW}" role="group" aria-label="{escape(title)}">'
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
