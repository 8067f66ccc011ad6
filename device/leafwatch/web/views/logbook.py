"""Logging a spray or a scouting record."""

from datetime import datetime

from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from leafwatch.agronomy.prediction_settings import Scouting
from leafwatch.agronomy.sprays import Spray
from leafwatch.base.errors import InputError, LeafwatchError
from leafwatch.node.logbook import LONGEST_PROTECTION_DAYS, entry_time, log_scouting, log_spray
from leafwatch.store.entries import entries_by_id, stored_entries
from leafwatch.web.context import context
from leafwatch.web.headlines import risk_title

ENTRIES_SHOWN = 30
EVERY_DISEASE = "*"

routes = Blueprint("logbook", __name__)


@routes.route("/log", methods=["GET", "POST"])
def logbook() -> ResponseReturnValue:
    node, error = context().node, None
    entry = "scouting" if request.form.get("entry") == "scouting" else "spray"
    if request.method == "POST":
        try:
            _log_scouting() if entry == "scouting" else _log_spray()
            return redirect(url_for(".logbook", done=entry), 303)
        except LeafwatchError as refusal:
            error = refusal
        finally:
            node.recompute()
    page = render_template(
        "logbook.html",
        error=error,
        posted=entry if error else None,
        titles={name: risk_title(name, node.config) for name in node.config.all_blocks[0].risk_names},
        sprays=stored_entries(node.store, Spray)[::-1][:ENTRIES_SHOWN],
        scoutings=stored_entries(node.store, Scouting)[::-1][:ENTRIES_SHOWN],
        ids={
            entry: key for kind in (Spray, Scouting) for key, entry in entries_by_id(node.store, kind).items()
        },
        every_disease=EVERY_DISEASE,
        longest_days=LONGEST_PROTECTION_DAYS,
    )
    return page, 400 if error else 200


@routes.post("/log/take-back")
def take_back() -> ResponseReturnValue:
    node = context().node
    record = node.store.record(request.form.get("id", ""))
    if record and record.kind in ("spray", "scouting"):
        node.store.remove(record.id)
        node.recompute()
    return redirect(url_for(".logbook", done="taken-back"), 303)


def _log_spray() -> None:
    node, ticked = context().node, request.form.getlist("disease")
    if not ticked:
        raise InputError("tick what the spray was against")
    time, days = _time(), _number("protects_days", "the days of protection")
    product = request.form.get("product", "").strip() or None
    diseases: list[str | None] = [None] if EVERY_DISEASE in ticked else [*ticked]
    for disease in diseases:
        log_spray(node.config, node.store, Spray(time, disease, days, product))


def _log_scouting() -> None:
    node = context().node
    scouting = Scouting(_time(), request.form.get("name", ""), _number("severity", "the severity"))
    log_scouting(node.config, node.store, scouting, node.inference.check_severity)


def _time() -> datetime:
    """To the minute, so that a double tap makes the same entry, which is stored once."""
    text = request.form.get("at", "").strip()
    try:
        typed = datetime.fromisoformat(text) if text else None
    except ValueError:
        raise InputError(f'"{text}" is not a time; write it like 2027-05-14 07:30') from None
    if typed and typed.tzinfo:
        raise InputError("give the time on the node's own clock, with no zone")
    return entry_time(context().node.config, g.now.replace(second=0), typed)


def _number(field: str, what: str) -> float:
    """A browser sends a number field with a point, however it was typed."""
    try:
        return float(request.form.get(field, ""))
    except ValueError:
        raise InputError(f"give {what} as a number, such as 7 or 2.5") from None
