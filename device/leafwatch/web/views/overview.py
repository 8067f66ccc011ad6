"""The first page, the alerts, and the node's health."""

from itertools import islice

from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from leafwatch.records.alert import Alert
from leafwatch.web.conditions import conditions
from leafwatch.web.context import context
from leafwatch.web.headlines import current_alerts, gather_headlines, standing
from leafwatch.web.health import health
from leafwatch.web.views.models import has_forms
from leafwatch.web.views.photos import as_shown

ALERTS_A_PAGE = 30
LATEST_PHOTOS = 4

routes = Blueprint("overview", __name__)


@routes.get("/")
def now() -> str:
    node = context().node
    parts = health(node, g.now)
    return render_template(
        "now.html",
        news=gather_headlines(node, parts, g.now),
        tiles=conditions(node, g.now) if node.config.sensors else [],
        photos=[as_shown(record) for record in reversed(node.store.records("photo", LATEST_PHOTOS))],
        doubts=[part for part in parts if part.state == "doubt"],
        has_forms=has_forms(),
    )


@routes.get("/alerts")
def alerts() -> str:
    node, before = context().node, request.args.get("before")
    current = current_alerts(node, g.now)
    stored = (Alert.model_validate_json(each.payload) for each in node.store.newest_first("alert", before))
    judged = ((alert, standing(alert, current, g.now)) for alert in stored)
    past = list(islice((pair for pair in judged if pair[1] != "current"), ALERTS_A_PAGE + 1))
    return render_template(
        "alerts.html",
        current=None if before else sorted(current, key=lambda alert: alert.level != "high"),
        past=past[:ALERTS_A_PAGE],
        has_older=len(past) > ALERTS_A_PAGE,
    )


@routes.get("/node", endpoint="node")
def node_health() -> str:
    return render_template("node.html", parts=health(context().node, g.now))


@routes.post("/test-alert")
def test_alert() -> ResponseReturnValue:
    context().node.journal.send_test_alert()
    return redirect(url_for(".node", done="test"), 303)
