"""Weather, wet periods and infection progress over time."""

from flask import Blueprint, g, render_template, request

from leafwatch.web.chart_cache import SPAN_DAYS
from leafwatch.web.context import context

routes = Blueprint("charts", __name__)


@routes.get("/charts")
def charts() -> str:
    asked = request.args.get("span", "")
    span = asked if asked in SPAN_DAYS else "week"
    return render_template("charts.html", span=span, drawing=context().seasons.drawing(span, g.now))
