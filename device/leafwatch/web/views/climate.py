"""A compartment's humid hours, night by night, and what would keep it drier."""

from datetime import datetime, time

from flask import Blueprint, g, render_template, request

from leafwatch.web.context import context
from leafwatch.web.overview import climate_card, up_to_date

routes = Blueprint("climate", __name__)


@routes.get("/climate")
def climate() -> str:
    node = context().node
    sites = [each for each in node.config.sites if each.setting == "greenhouse"] or node.config.sites
    site = next((each for each in sites if each.block == request.args.get("block")), sites[0])
    report = up_to_date(node.status.current.block(site.block), g.now).assessment.climate
    return render_template(
        "climate.html",
        sites=sites,
        site=site,
        climate=report,
        card=report and climate_card(report, site.block, node.config.words),
        columns=[datetime.combine(g.now, time(clock % 24), site.zone) for clock in range(12, 36)],
    )
