"""A stretch of weather, wetness, risk and alerts as inline SVG, for the node's page and for reports."""

from leafwatch.charts.drawing import STYLE, draw_season
from leafwatch.charts.season import Season, trace_season

__all__ = ["STYLE", "Season", "draw_season", "trace_season"]
