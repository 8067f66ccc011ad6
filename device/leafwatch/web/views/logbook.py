"""Logging a spray, a growth stage or a scouting record, and taking one back."""

from collections.abc import Sequence
from datetime import date, datetime
from itertools import groupby
from typing import NamedTuple

from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from leafwatch.agronomy.crops import crop_stages
from leafwatch.agronomy.prediction_settings import Scouting
from leafwatch.agronomy.products import LONGEST_PROTECTION_DAYS
from leafwatch.base.errors import InputError, LeafwatchError
from leafwatch.config.blocks import BlockConfig
from leafwatch.node.logbook import (
    EVERY,
    entry_time,
    log_scouting,
    log_spray,
    log_stage,
)
from leafwatch.records.spray import Spray
from leafwatch.records.stage import StageEntry
from leafwatch.store.entries import KINDS, Entry, entries_by_id, stored_entries
from leafwatch.text.wording import in_sentence, listed
from leafwatch.web.alerts import risk_title
from leafwatch.web.context import context
from leafwatch.web.wording import capital

ENTRIES_SHOWN = 50
UNDONE_FROM_LAST = 20
EVERY_DISEASE = "*"  # alone, or followed by a crop

routes = Blueprint("logbook", __name__)


class Row(NamedTuple):
    """What was logged with one form: a spray against several diseases is several entries."""

    ids: Sequence[str]
    time: datetime
    title: str
    details: str


@routes.route("/log", methods=["GET", "POST"])
def logbook() -> ResponseReturnValue:
    node, error = context().node, None
    entry = request.form.get("entry", "spray")
    if request.method == "POST":
        try:
            {"scouting": _log_scouting, "stage": _log_stage}.get(entry, _log_spray)()
            node.recompute()
            return redirect(url_for("overview.now" if entry == "stage" else ".logbook", done=entry), 303)
        except LeafwatchError as refusal:
            error = refusal
    diseases = node.config.watched
    page = render_template(
        "logbook.html",
        error=error,
        posted=entry if error else None,
        diseases=diseases,
        crops=list(dict.fromkeys(crop for disease in diseases for crop in disease.crops)),
        used_products=sorted({each.product for each in stored_entries(node.store, Spray) if each.product}),
        rows=_rows()[:ENTRIES_SHOWN],
        taken_back=context().taken_back.get(request.args.get("taken_back", "")),
        every_disease=EVERY_DISEASE,
        longest_days=LONGEST_PROTECTION_DAYS,
    )
    return page, 400 if error else 200


@routes.post("/log/take-back")
def take_back() -> ResponseReturnValue:
    node, taken_back, key = context().node, context().taken_back, request.form.get("id", "")
    if row := next((each for each in _rows() if key in each.ids), None):
        taken_back[key] = row.title, list(filter(None, map(node.store.record, row.ids)))
        for record_id in row.ids:
            node.store.remove(record_id)
        node.recompute()
    for oldest in list(taken_back)[:-UNDONE_FROM_LAST]:
        taken_back.pop(oldest, None)
    return redirect(url_for(".logbook", taken_back=key), 303)


@routes.post("/log/undo")
def undo() -> ResponseReturnValue:
    node, taken_back = context().node, context().taken_back.get(request.form.get("undo", ""))
    if taken_back is None:
        raise LeafwatchError("the node no longer has that entry; log it again")
    node.store.add(taken_back[1])
    if not node.store.commit():
        raise LeafwatchError(node.store.write_error)
    node.recompute()
    return redirect(url_for(".logbook", done="undone"), 303)


def _log_spray() -> None:
    node, ticked = context().node, request.form.getlist("disease")
    if not ticked:
        raise InputError("tick what the spray was against")
    blocks, time, product = _blocks("the blocks that were sprayed"), _time(), _product()
    has_days = request.form.get("protects_days", "").strip()
    days = _number("protects_days", "the days of protection") if has_days else None
    if EVERY_DISEASE in ticked:
        ticked = [
            EVERY_DISEASE,
            *(each.name for each in node.config.watched if each.is_bacterial and each.name in ticked),
        ]
    sprays = []
    for choice in ticked:
        disease, _, crop = choice.partition(EVERY_DISEASE)
        wanted = [block for block in blocks if _has(block, disease, crop)]
        if not wanted:
            place = listed([block.name for block in blocks if block.name], "or") or "this node"
            raise InputError(f'"{crop or risk_title(disease, node.config)}" is not watched in {place}')
        sprays += [Spray(time, disease or None, days, product, each.name, crop or EVERY) for each in wanted]
    log_spray(node.config, node.store, *sprays)


def _has(block: BlockConfig, disease: str, crop: str) -> bool:
    return not (disease or crop) or any(
        disease == each.name or crop in each.crops for each in block.site.diseases
    )


def _log_stage() -> None:
    """It takes the place of that day's earlier tap, which was a slip."""
    node, form = context().node, request.form
    entry = log_stage(
        node.config,
        node.store,
        _now(),
        _typed_time(),
        form.get("stage", ""),
        form.get("crop"),
        form.get("block"),
    )

    def slot(each: StageEntry) -> object:
        return each.crop, each.block, each.time.astimezone(node.config.zone).date()

    for record_id, other in entries_by_id(node.store, StageEntry).items():
        if other != entry and slot(other) == slot(entry):
            node.store.remove(record_id)


def _log_scouting() -> None:
    node, name = context().node, request.form.get("name", "")
    time, severity = _time(), _number("severity", "the severity")
    for block in _blocks("the blocks that were scouted"):
        log_scouting(
            node.config, node.store, Scouting(time, name, severity, block.name), node.inference.check_severity
        )


def _blocks(what: str) -> Sequence[BlockConfig]:
    """A spray that is taken for more ground than it covered would hide an infection, so none is assumed."""
    blocks = context().node.config.all_blocks
    ticked = [block for block in blocks if len(blocks) == 1 or block.name in request.form.getlist("block")]
    if not ticked:
        raise InputError(f"tick {what}")
    return ticked


def _product() -> str | None:
    named = {request.form.get(field, "").strip() for field in ("product", "other_product")} - {""}
    if len(named) > 1:
        raise InputError("one product was chosen and another typed; give only one")
    return "".join(named) or None


def _now() -> datetime:
    """To the minute, so that a double tap makes the same entry, which is stored once."""
    now: datetime = g.now
    return now.replace(second=0, microsecond=0)


def _time() -> datetime:
    return entry_time(context().node.config, _now(), _typed_time())


def _typed_time() -> date | None:
    text = request.form.get("at", "").strip()
    try:
        typed = (datetime if ":" in text else date).fromisoformat(text) if text else None
    except ValueError:
        raise InputError(f'"{text}" is not a time; write it like 2027-05-14 07:30') from None
    if isinstance(typed, datetime) and typed.tzinfo:
        raise InputError("give the time on the node's own clock, with no zone")
    return typed


def _number(field: str, what: str) -> float:
    """A browser sends a number field with a point, however it was typed."""
    try:
        return float(request.form.get(field, ""))
    except ValueError:
        raise InputError(f"give {what} as a number, such as 7 or 2.5") from None


def _rows() -> list[Row]:
    """Newest first."""
    entries: dict[str, Entry] = {}
    for kind in KINDS:
        entries |= entries_by_id(context().node.store, kind)

    def heading(key: str) -> tuple[datetime, str]:
        return entries[key].time, _title(entries[key])

    rows = []
    for (time, title), group in groupby(sorted(entries, key=heading, reverse=True), heading):
        ids = list(group)
        rows.append(Row(ids, time, title, _details([entries[key] for key in ids])))
    return rows


def _title(entry: Entry) -> str:
    if isinstance(entry, Spray):
        days = "" if entry.protects_days is None else f", for {entry.protects_days:g} days"
        return (f"Spray of {entry.product}" if entry.product else "Spray") + days
    if isinstance(entry, StageEntry):
        names = crop_stages(entry.crop) if entry.crop else {}
        return (
            f"{capital(entry.crop or 'every crop')}: {names.get(entry.stage, entry.stage.replace('-', ' '))}"
        )
    return f"{capital(entry.name)}: severity {entry.severity:g}"


def _details(entries: Sequence[Entry]) -> str:
    """As "against apple scab in north and south"."""
    targets: dict[str | None, list[str]] = {}
    for entry in entries:
        targets.setdefault(entry.block, []).extend([_target(entry)] if isinstance(entry, Spray) else [])
    blocks: dict[str, list[str]] = {}
    for block, names in targets.items():
        blocks.setdefault(f"against {listed(names)}" if names else "", []).extend([block] if block else [])
    return "; ".join(
        f"{what} in {listed(where)}" if where else what for what, where in blocks.items()
    ).strip()


def _target(spray: Spray) -> str:
    name = (
        in_sentence(risk_title(spray.disease, context().node.config))
        if spray.disease
        else "every fungal disease"
    )
    return f"{name} of {spray.crop}" if spray.crop else name
