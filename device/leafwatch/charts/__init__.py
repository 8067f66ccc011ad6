"""A stretch of weather, wetness, risk and alerts as inline SVG, for the node's page and for reports."""

from leafwatch.charts.drawing import STYLE, draw_season

__all__ = ["STYLE", "draw_season"]
