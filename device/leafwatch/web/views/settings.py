"""The settings: a list for each section, and a form for each of its tables."""

import hmac
import secrets
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from unicodedata import normalize

from flask import Blueprint, abort, flash, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from pydantic import ValidationError

from leafwatch.agronomy.crops import crop_stages, known_crops, plain_spelling
from leafwatch.base.errors import InputError, LeafwatchError
from leafwatch.base.reason import Reason
from leafwatch.base.settings import problem_of
from leafwatch.config.blocks import BlockSettings
from leafwatch.config.web import SHORTEST_PASSWORD
from leafwatch.node.daemon import Daemon
from leafwatch.node.logbook import log_stage
from leafwatch.node.settings_file import Renamed, SettingsFile, Table, is_list, keys_that_need_a_shell
from leafwatch.sinks.push.sink import send_test_push
from leafwatch.sources.cameras.attached import attached_cameras
from leafwatch.sources.found import FoundDevice, with_distinct_names
from leafwatch.sources.serial.adapters import explain_portless_adapter
from leafwatch.sources.serial.profile import Profile
from leafwatch.sources.serial.settings import SensorSettings
from leafwatch.web.access import Access
from leafwatch.web.context import context
from leafwatch.web.scans import BROKER, ECOWITT, Scan, ports_to_scan
from leafwatch.web.sessions import keep_signed_in
from leafwatch.web.settings_forms import SECTIONS, Form, Problems

SET_UP_STEPS = ("node", "crops", "products", "sensors", "cameras", "weather_forecast", "notify")
_IN_BLOCKS = ("sensors", "cameras", "crops", "diseases", "forecasts", "surveys")
_SECTION = f"/settings/<any({', '.join(SECTIONS)}):section>"

routes = Blueprint("settings", __name__)


def daemon() -> Daemon:
    """Every view that reads or changes the settings asks for this first."""
    if not context().access.needs_password:
        abort(403, say(Reason("settings-need-password")))
    return context().node.daemon or abort(404, say(Reason("settings-need-daemon")))


def say(*reasons: Reason) -> str:
    return context().words.say(reasons, g.now)


def wrong_password() -> Reason | None:
    """A phone that is signed in may be in other hands, so it alone gives away no secret."""
    if context().access.take_guess():
        return Reason("password-wait")
    return (
        None if context().access.is_password(request.form.get("password", "")) else Reason("password-wrong")
    )


def new_password_problem() -> Reason | None:
    if len(request.form.get("new", "")) < SHORTEST_PASSWORD:
        return Reason("password-short", count=SHORTEST_PASSWORD)
    return None if request.form["new"] == request.form.get("again") else Reason("password-differs")


@routes.get("/settings")
def index() -> str:
    session.pop("is_setting_up", None)
    settings = SettingsFile.read(daemon().path)
    return render_template("settings.html", counts={name: len(settings.tables(name)) for name in SECTIONS})


@routes.get("/settings/ready")
def ready() -> ResponseReturnValue:
    session.pop("is_setting_up", None)
    return redirect(url_for("overview.now"), 303)


@routes.get(_SECTION)
def tables(section: str) -> ResponseReturnValue:
    settings, node = SettingsFile.read(daemon().path), context().node
    if not is_list(section):
        return redirect(url_for(".table", section=section, index=0), 303)
    return render_template(
        "settings_list.html",
        **_frame(section, settings),
        count=(count := len(settings.tables(section))),
        # They differ while the file has a mistake.
        tables=in_use if len(in_use := getattr(node.config, section)) == count else None,
        starts=_starts(section, settings),
        scan=context().scan,
        ports=ports_to_scan(node.config),
        portless=explain_portless_adapter() if section == "sensors" else None,
        status=node.status.current,
    )


@routes.route(f"{_SECTION}/<int:index>", methods=["GET", "POST"])
def table(section: str, index: int) -> ResponseReturnValue:
    """An index past the last table adds one, which begins as the `start` that the list offered."""
    settings, config = SettingsFile.read(daemon().path), context().node.config
    existing = settings.tables(section)
    index = min(index, len(existing)) if is_list(section) else 0
    is_new, frame = index == len(existing), _frame(section, settings)
    start = (
        _starts(section, settings).get(request.args.get("start", ""))
        if is_new
        else FoundDevice(existing[index])
    )
    if start is None or (request.method == "POST" and request.form.get("version") != frame["version"]):
        return _back_to(section, Reason("settings-stale"), "high")
    # Where several profiles fit a device, only its label can tell, so none is chosen beforehand.
    shown = start.table | ({"profile": None} if start.rivals else {})
    form = Form(config, section, shown, g.now.year, **_choices(section, start))
    problems: Problems = {}
    if request.method == "POST":
        changes, problems = ({}, {}) if "remove" in request.form else form.read(request.form)
        try:
            if not problems:
                return _save(settings, section, index, start.table, changes)
        except ValidationError as error:
            number = len(settings.tables(section)) - 1 if is_new else index
            problems = form.explain(error, (section, number) if is_list(section) else (section,))
        except LeafwatchError as error:
            problems = {"": error.reason}
    page = render_template(
        "settings_form.html",
        **frame,
        form=form,
        start=start,
        is_new=is_new,
        problems=problems,
        topic=request.form.get("topic_offered") or f"leafwatch-{secrets.token_hex(8)}",
    )
    return page, 400 if problems else 200


@routes.post("/settings/scan")
def scan() -> ResponseReturnValue:
    node, place, last = daemon().node, request.form.get("place"), context().scan
    if place in (BROKER, ECOWITT, *ports_to_scan(node.config)) and not (last and last.is_alive()):
        context().scan = started = Scan(node, place)
        started.start()
    return redirect(url_for(".tables", section="sensors"), 303)


@routes.post("/settings/test-push/<int:index>")
def test_push(index: int) -> ResponseReturnValue:
    config = daemon().node.config
    try:
        for service in config.notify[index : index + 1] or abort(404):
            send_test_push(service, config.node.id, config.words)
    except LeafwatchError as error:
        return _back_to("notify", error.reason, "high")
    return _back_to("notify", Reason("push-tested"))


@routes.route("/settings/password", methods=["GET", "POST"])
def password() -> ResponseReturnValue:
    settings, problem = SettingsFile.read(daemon().path), None
    if request.method == "POST" and not (problem := wrong_password() or new_password_problem()):
        settings.put("web", 0, {"password": request.form["new"]})
        try:
            daemon().change(settings)
        except ValidationError as error:  # of another section
            raise InputError(problem_of(error.errors()[0])) from None
        flash(say(Reason("password-changed")), "none")
        config = daemon().node.config
        assert config.web
        session.modified = False  # or this app would sign the cookie under the old password
        return keep_signed_in(
            redirect(url_for(".index"), 303), Access(config.web, config.node.data_dir), session
        )
    return render_template("password.html", error=problem and say(problem)), 400 if problem else 200


def _frame(section: str, settings: SettingsFile) -> dict[str, Any]:
    """`version` tells a form that is older than the file, and nothing about the secrets in it."""
    version = hmac.new(context().access.secret, settings.original.encode(), "sha256").hexdigest()
    steps = SET_UP_STEPS if session.get("is_setting_up") and section in SET_UP_STEPS else ()
    return {"section": section, "version": version, "steps": steps, "next_step": _next_step(section)}


def _next_step(section: str) -> str:
    if not session.get("is_setting_up"):
        return url_for(".index")
    later = SET_UP_STEPS[SET_UP_STEPS.index(section) + 1 :] if section in SET_UP_STEPS else ("sensors",)
    return url_for(".tables", section=later[0]) if later else url_for(".ready")


def _back_to(section: str, message: Reason, level: str = "none") -> ResponseReturnValue:
    flash(say(message), level)
    is_done = not is_list(section) and level == "none"
    return redirect(_next_step(section) if is_done else url_for(".tables", section=section), 303)


def _starts(section: str, settings: SettingsFile) -> dict[str, FoundDevice]:
    """What a new table can begin as, by the key in its link."""
    existing, scan = settings.tables(section), context().scan
    if section == "crops":
        return {name: FoundDevice({"name": name}) for name in known_crops()}
    starts = {"": FoundDevice({})}
    if section == "cameras":
        kinds = [*attached_cameras(), {"type": "http"}, {"type": "rtsp"}]
        starts = {each.get("device", each["type"]): FoundDevice({"name": "camera"} | each) for each in kinds}
    elif section == "sensors" and scan:
        starts |= {
            f"{scan.key}-{number}": each
            for number, each in enumerate(scan.found)
            if not _is_in_use(each, existing)
        }
    taken = [FoundDevice({"name": str(table.get("name"))}) for table in existing]
    return {
        key: [*with_distinct_names([*taken, each])][-1] if each.table else each
        for key, each in starts.items()
    }


def _is_in_use(found: FoundDevice, tables: list[Table]) -> bool:
    given = {key: value for key, value in found.table.items() if value}
    if "port" in given:
        wired = (each for each in context().node.config.sensors if isinstance(each, SensorSettings))
        return SensorSettings.model_validate(given).place in {each.place for each in wired}
    place = {key: value for key, value in given.items() if key not in ("name", "profile", "ignore")}
    return any(place.items() <= table.items() for table in tables)


def _choices(section: str, start: FoundDevice) -> dict[str, Mapping[str, str]]:
    if section == "cameras":
        manifests = context().manifests
        ready = manifests.ready(manifests.spare_models(), wait_s=5)
        return {"model": {name: name for name, each in ready.items() if each["task"] == "leaf"}}
    fitting = [start.table["profile"], *start.rivals] if start.rivals else []
    return (
        {"profile": {name: context().words.text(Profile.load(name).title) for name in fitting}}
        if fitting
        else {}
    )


def _save(
    settings: SettingsFile, section: str, index: int, old: Table, changes: Table
) -> ResponseReturnValue:
    config, is_new = context().node.config, index == len(settings.tables(section))
    if refused := keys_that_need_a_shell(changes, settings.path.absolute().parent, config.node.data_dir):
        raise InputError(
            Reason("no-serial-port" if refused == ["port"] else "settings-need-shell", keys=refused)
        )
    if "remove" in request.form and not is_new:
        settings.remove(section, index)
        if section == "blocks":
            _move_tables(settings, str(old.get("name")), [])
    else:
        _put(settings, section, index, old, changes)
    is_push = section == "notify" and bool(changes.get("url"))
    if is_push:
        send_test_push(settings.config().notify[index], config.node.id, config.words)
    if settings.text != settings.original:
        daemon().change(settings)
    node = daemon().node
    if section == "crops" and is_new and (stage := request.form.get("stage")) in crop_stages(old["name"]):
        for block in changes.get("block") or ["all"]:
            with suppress(InputError):  # none of its diseases is watched there
                log_stage(node.config, node.store, g.now, None, str(stage), old["name"], block)
    node.recompute()
    return _back_to(section, Reason("push-tested" if is_push else "settings-saved"))


def _put(settings: SettingsFile, section: str, index: int, old: Table, changes: Table) -> None:
    is_new = index == len(settings.tables(section))
    if section == "blocks" and is_new and index == 0:
        _name_first_block(settings, request.form.get("first_block", "").strip())
        index = 1
    settings.put(section, index, old | changes if is_new else changes)
    if section in ("blocks", "products") and changes.get("name"):
        _keep_identity(settings, section == "products", normalize("NFC", changes["name"]), old.get("name"))


def _name_first_block(settings: SettingsFile, name: str) -> None:
    """What a node without blocks has watched becomes a block too, and keeps its records."""
    try:
        settings.put("blocks", 0, {"name": BlockSettings(name=name).name})
    except ValidationError:
        raise InputError(Reason("first-block-needed")) from None
    settings.renamed.append(Renamed(False, str(settings.tables("blocks")[0]["name"]), ""))


def _keep_identity(settings: SettingsFile, is_product: bool, name: str, was: str | None) -> None:
    """The page knows what is renamed and what is new, so the node need not ask."""
    if is_product:
        name, was = plain_spelling(name), was and plain_spelling(str(was))
    elif was:
        _move_tables(settings, str(was), [name])
    else:
        _move_tables(settings, None, [str(table.get("name")) for table in settings.tables("blocks")[:-1]])
    if was is None or str(was).casefold() != name.casefold():
        settings.renamed.append(Renamed(is_product, name, was))


def _move_tables(settings: SettingsFile, old: str | None, new: list[str]) -> None:
    """Those in the block `old` go to the blocks `new`. With None, those that name no block do."""
    for section in _IN_BLOCKS:
        for index, each in enumerate(settings.tables(section)):
            names = [each["block"]] if isinstance(each.get("block"), str) else each.get("block", [])
            kept = [name for name in names if str(name).casefold() != (old or "").casefold()]
            if len(kept) < len(names) or (old is None and not names):
                if not kept + new:
                    raise InputError(Reason("block-in-use", block=old, name=each.get("name", section)))
                settings.put(section, index, {"block": kept + new})
