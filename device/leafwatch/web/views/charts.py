"""Weather, wet periods and infection progress over time."""

from flask import Blueprint, g, render_template, request

from leafwatch.web.context import context
from leafwatch.web.seasons import SPAN_DAYS

routes = Blueprint("charts", __name__)


@routes.get("/charts")
def charts() -> str:
    asked = request.args.get("span", "")
    span = asked if asked in SPAN_DAYS else "week"
    return render_template("charts.html", span=span, drawing=context().seasons.drawing(span, g.now))
