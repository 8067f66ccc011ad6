"""Weather, wet periods and infections over time, and on into the forecast."""

from flask import Blueprint, g, render_template, request

from leafwatch.web.chart_cache import SPAN_DAYS
from leafwatch.web.context import context

routes = Blueprint("charts", __name__)


@routes.get("/charts")
def charts() -> str:
    sites, asked = context().node.config.sites, request.args.get("span", "")
    site = next((each for each in sites if each.block == request.args.get("block")), sites[0])
    span = asked if asked in SPAN_DAYS else "week"
    drawing = context().charts.drawing(site, span, g.now)
    return render_template("charts.html", span=span, block_name=site.block, drawing=drawing)
