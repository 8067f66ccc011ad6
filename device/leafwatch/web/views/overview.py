"""The first page, the alerts, and the node's health."""

from itertools import islice

from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from leafwatch.records.alert import Alert
from leafwatch.records.fault import fault_key
from leafwatch.web.alerts import how_it_ended, standing_alerts
from leafwatch.web.context import context
from leafwatch.web.health import health
from leafwatch.web.overview import overview
from leafwatch.web.views.models import has_forms
from leafwatch.web.views.photos import as_shown

ALERTS_A_PAGE = 30
LATEST_PHOTOS = 4

routes = Blueprint("overview", __name__)


@routes.get("/")
def now() -> str:
    node = context().node
    return render_template(
        "now.html",
        overview=overview(node.config, node.status.current, node.store, g.now),
        photos=[as_shown(record) for record in reversed(node.store.records("photo", LATEST_PHOTOS))],
        notes=node.config.notes,
        has_forms=has_forms(),
    )


@routes.get("/alerts")
def alerts() -> str:
    node, before = context().node, request.args.get("before")
    status = node.status.current
    current = standing_alerts(status, node.store, g.now)
    ids, told = {each.id for each in current}, {fault_key(each.subject, each.block) for each in current}
    stored = (Alert.model_validate_json(each.payload) for each in node.store.newest_first("alert", before))
    past = list(islice((each for each in stored if each.id not in ids), ALERTS_A_PAGE + 1))
    return render_template(
        "alerts.html",
        current=None if before else current,
        untold_faults={key: fault for key, fault in status.faults.items() if key not in told},
        past=[(alert, how_it_ended(alert, current, g.now)) for alert in past[:ALERTS_A_PAGE]],
        grades={each.id: each.grade for block in status.blocks for each in block.assessment.infections},
        has_older=len(past) > ALERTS_A_PAGE,
    )


@routes.get("/node", endpoint="node")
def node_health() -> str:
    node = context().node
    parts = health(node, context().words, g.now)
    return render_template("node.html", parts=parts, has_sinks=bool(node.journal.sinks))


@routes.post("/test-alert")
def test_alert() -> ResponseReturnValue:
    context().node.journal.send_test_alert()
    return redirect(url_for(".node", done="test"), 303)
