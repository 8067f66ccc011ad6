"""Logging a spray, a growth stage or a count, taking one back, and answering the node's questions."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, timezone
from itertools import chain
from typing import Any, NamedTuple

from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from leafwatch.agronomy.prediction_settings import Scouting
from leafwatch.agronomy.product_book import waiting_times
from leafwatch.agronomy.products import LONGEST_PROTECTION_DAYS, works_against
from leafwatch.base.errors import InputError, LeafwatchError, translatable
from leafwatch.base.reason import Reason
from leafwatch.node import logbook as book
from leafwatch.node.season_record import BlockDiary, describe, diaries, warnings
from leafwatch.records.diary import Count, Spray, StageEntry
from leafwatch.store import entries
from leafwatch.store.blocks import names_of
from leafwatch.store.entries import Filed
from leafwatch.web.context import context

routes = Blueprint("logbook", __name__)


class Row(NamedTuple):
    """What was logged with one form or command."""

    id: str
    time: datetime
    title: str
    details: str
    warnings: list[str]


@routes.route("/log", methods=["GET", "POST"])
def logbook() -> ResponseReturnValue:
    node, error = context().node, None
    config, store, entry = node.config, node.store, request.form.get("entry", "spray")
    if request.method == "POST":
        try:
            loggers = {"count": _log_count, "scouting": _log_scouting, "stage": _log_stage, "answer": _answer}
            logged = loggers.get(entry, _log_spray)()
            node.recompute()
            page = "overview.now" if entry == "stage" else ".logbook"
            return redirect(url_for(page, done=entry, logged=logged, _anchor="top"), 303)
        except LeafwatchError as refusal:
            error = refusal
    books, occasions = diaries(config, store), _occasions()
    years = sorted({_year(each) for each in occasions.values()}, reverse=True)
    year = request.args.get("year", years[0] if years else None, int)
    logged_now = occasions.get(entries.occasion_of(request.args.get("logged", "")))
    taken_back = entries.taken_back(store, request.args.get("taken_back", ""))
    page = render_template(
        "logbook.html",
        error=error,
        posted=entry if error else None,
        questions=book.questions(config, store),
        waits={site.block: waiting_times(books[site.block].diary, g.now) for site in config.sites},
        products={
            product: [each for each in config.watched if works_against(product, each)]
            for product in book.known_products(config, store).values()
        },
        crops=_crops_to_choose_from(),
        years={each: each for each in years},
        year=year,
        rows=[_row(each, books) for each in occasions.values() if _year(each) == year],
        logged=logged_now and _row(logged_now, books),
        taken_back=describe(taken_back, config)[0] if taken_back else None,
        longest_days=LONGEST_PROTECTION_DAYS,
    )
    return page, 400 if error else 200


@routes.post("/log/take-back")
def take_back() -> ResponseReturnValue:
    node, entry_id = context().node, request.form.get("id", "")
    entries.take_back(node.store, entry_id)
    node.recompute()
    return redirect(url_for(".logbook", taken_back=entry_id), 303)


@routes.post("/log/undo")
def undo() -> ResponseReturnValue:
    node, entry_id = context().node, request.form.get("undo", "")
    if not node.store.has(entry_id):
        raise LeafwatchError("the node does not have that entry; log it again")
    entries.put_back(node.store, entry_id)
    node.recompute()
    return redirect(url_for(".logbook", done="undone"), 303)


def _log_spray() -> str:
    node, form = context().node, request.form
    config, store, against = node.config, node.store, form.getlist("disease")
    products = [name.strip() for name in form.getlist("product") if name.strip()]
    blocks, time = _blocks(translatable("tick the blocks that were sprayed")), _time()
    if config.watched and not against:
        for name in book.new_products(config, store, products):
            near = book.near_name(config, store, name)
            raise InputError(
                Reason("product-is-new-or-mistyped" if near else "product-is-new", name=name, near=near)
            )
        if not products:
            raise InputError("choose a product, or tick what the spray was against")
    if _crops_to_choose_from() and not (form.get("crop") or against):
        raise InputError("choose the crop that was sprayed")
    bbch = _number("bbch", translatable("the BBCH stage"))
    told = book.Pass(
        time,
        products,
        against,
        blocks,
        form.get("crop") or None,
        _number("protects_days", translatable("the days of protection")),
        form.get("dose", "").strip() or None,
        None if bbch is None else int(bbch) if 0 <= bbch < 100 else -1,
    )
    if not g.is_time_trusted:
        told = replace(told, time_by_node=g.now - ((_now() or time) - time))
    return book.log_spray(config, store, told)[0].entry.id


def _log_stage() -> None:
    node, form = context().node, request.form
    stage, crop, block = form.get("stage", ""), form.get("crop"), form.get("block")
    book.log_stage(node.config, node.store, _now(), _typed_time(), stage, crop, block)


def _log_count() -> str:
    node, blocks = context().node, _blocks(translatable("tick the blocks in which you counted"))
    found, seen = (
        _number("found", translatable("the diseased leaves")),
        _number("seen", translatable("the leaves")),
    )
    share = _number("leaves_pct", translatable("the share of leaves"))
    ways = [found is not None or seen is not None, share is not None, "uncounted" in request.form]
    if sum(ways) != 1:
        raise InputError("give the leaves that you counted, or their share, or tick that you did not count")
    if ways[0]:
        share = book.share_of_leaves(-1 if found is None else found, seen or 0)
    count = Count(_time(), request.form.get("counted", ""), share)
    return book.log_count(node.config, node.store, count, blocks, seen)[0].entry.id


def _log_scouting() -> None:
    node, severity = context().node, _number("severity", translatable("the severity"))
    scouting = Scouting(_time(), request.form.get("name", ""), -1 if severity is None else severity)
    blocks = _blocks(translatable("tick the blocks that were scouted"))
    book.log_scouting(node.config, node.store, scouting, blocks, node.inference.check_severity)


def _answer() -> None:
    node, form = context().node, request.form
    is_product = form.get("what") == "product"
    book.log_answer(node.config, node.store, form.get("of", ""), form.get("was") or None, is_product)


def _crops_to_choose_from() -> list[str]:
    """Those of the blocks that have several."""
    every = [block.layout.crops for block in context().node.config.all_blocks]
    return list(dict.fromkeys(chain(*every))) if any(len(crops) > 1 for crops in every) else []


def _blocks(if_none: str) -> list[str]:
    """A spray that is taken for more ground than it covered would hide an infection, so none is assumed."""
    if len(context().node.config.blocks) < 2:
        return []
    if not (ticked := request.form.getlist("block")):
        raise InputError(if_none)
    return ticked


def _now() -> datetime | None:
    """To the minute, so that a double tap makes the same entry. Without a clock, it is the phone's time."""
    if g.is_time_trusted:
        now: datetime = g.now
    elif 1e9 < (phone_s := request.form.get("phone_time_s", 0, int)) < 4e9:
        now = datetime.fromtimestamp(phone_s, timezone.utc)
    else:
        return None
    return now.replace(second=0, microsecond=0)


def _time() -> datetime:
    return book.entry_time(context().node.config, _now(), _typed_time())


def _typed_time() -> date | None:
    text = request.form.get("at", "").strip()
    try:
        typed = (datetime if ":" in text else date).fromisoformat(text) if text else None
    except ValueError:
        raise InputError(Reason("not-a-time", text=text)) from None
    if isinstance(typed, datetime) and typed.tzinfo:
        raise InputError("give the time on the node's own clock, with no zone")
    return typed


def _number(field: str, what: str) -> float | None:
    """A browser sends a number field with a point, however it was typed."""
    text = request.form.get(field, "").strip()
    try:
        return float(text) if text else None
    except ValueError:
        raise InputError(Reason("not-a-number", what=what)) from None


def _occasions() -> dict[str, list[Filed[Any]]]:
    """Newest first, with each block under the name that it has now."""
    node = context().node
    heirs = {old: site.block for site in node.config.sites for old in names_of(node.store, site.block)}
    every = entries.logged_entries(node.store, ["spray", "stage", "count", "scouting"])
    occasions: dict[str, list[Filed[Any]]] = {}
    for block, entry in sorted(every, key=lambda each: each.entry.time):
        filed = Filed(heirs.get(block or "", block), entry)
        occasions.setdefault(entries.occasion_of(entry.id), []).append(filed)
    return dict(reversed(occasions.items()))


def _year(occasion: Sequence[Filed[Any]]) -> int:
    year: int = occasion[0].entry.time.astimezone(context().node.config.zone).year
    return year


def _row(occasion: Sequence[Filed[Any]], books: dict[str | None, BlockDiary]) -> Row:
    config, broken = context().node.config, []
    for block, spray in (each for each in occasion if isinstance(each.entry, Spray) and each.block in books):
        place = block if len({each.block for each in occasion}) > 1 else None
        broken += [
            config.words.labelled(place, config.words.say(each)) for each in warnings(books[block], spray)
        ]
    first = occasion[0].entry
    title, details = describe(occasion, config)
    holding = {each.id for one in books.values() for each in one.diary.stages}
    if isinstance(first, StageEntry) and first.id not in holding:
        details = ", ".join(filter(None, [details, config.words.text("but another entry holds")]))
    return Row(first.id, first.time, title, details, list(dict.fromkeys(broken)))
