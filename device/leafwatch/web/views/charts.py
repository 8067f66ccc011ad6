"""Weather, wet periods and infections over time, and on into the forecast."""

from flask import Blueprint, g, render_template, request

from leafwatch.base.times import DAY
from leafwatch.charts import draw_season
from leafwatch.records.hour import hour_start
from leafwatch.web.context import context

SPAN_DAYS = {"days": 2, "week": 7, "month": 30, "season": 365}

routes = Blueprint("charts", __name__)


@routes.get("/charts")
def charts() -> str:
    node, asked = context().node, request.args.get("span", "")
    sites = node.config.sites
    site = next((each for each in sites if each.block == request.args.get("block")), sites[0])
    span = asked if asked in SPAN_DAYS else "week"
    shown = node.season_of(site).since(hour_start(g.now, site.zone) - SPAN_DAYS[span] * DAY)
    drawing = draw_season(shown, node.config.words)
    return render_template("charts.html", span=span, block_name=site.block, drawing=drawing)
