"""A node without settings serves one form, which trades a one-time code for a password."""

import logging
import secrets
import socket
import threading
from functools import cache
from pathlib import Path
from typing import get_args
from zoneinfo import available_timezones

from flask import Flask, Request, redirect, render_template, request
from flask.typing import ResponseReturnValue
from pydantic import SecretStr

from leafwatch.base.errors import InputError
from leafwatch.base.reason import Reason
from leafwatch.base.times import system_zone
from leafwatch.config.root import Config
from leafwatch.config.web import WebSettings
from leafwatch.node.daemon import notify_systemd
from leafwatch.node.settings_file import SettingsFile, usual_data_dir
from leafwatch.sources.found import plain_name
from leafwatch.sources.network.settings import parse_listen
from leafwatch.store.folder import make_data_dir
from leafwatch.text.languages import Language
from leafwatch.web.access import Access
from leafwatch.web.app import prepare_templates
from leafwatch.web.server import Application, PageServer, own_addresses
from leafwatch.web.sessions import keep_signed_in
from leafwatch.web.views import assets, guards
from leafwatch.web.views.settings import new_password_problem

log = logging.getLogger(__name__)


def set_up(path: Path, page: PageServer, listen: str, stop: threading.Event) -> None:
    """Returns at `stop`, or once there is a file. The page keeps its port for the node that follows."""
    try:
        host, port = parse_listen(listen)
    except ValueError as error:
        raise InputError(f"--set-up-at: {error}") from None
    code = f"{secrets.randbelow(10**8):08}"
    web = WebSettings(host=host, port=port, password=SecretStr(code))
    page.listen(web)
    page.serve(_form(path, web))
    notify_systemd("READY=1")
    told = None
    while not (path.exists() or stop.is_set()):
        # The network may come up long after the node.
        hosts = [f"{socket.gethostname()}.local", *own_addresses()] if host == "0.0.0.0" else [host]
        addresses = " or ".join(f"http://{each}:{port}/" for each in hosts)
        message = f"To set this node up, open {addresses} and give the code {code[:4]} {code[4:]}"
        if message != told:
            log.warning("%s does not exist yet. %s", path, told := message)
        notify_systemd(f"WATCHDOG=1\nSTATUS={message}")
        stop.wait(0.5)
    notify_systemd("STATUS=")
    if stop.is_set() or not SettingsFile.read(path).tables("web"):  # `init` may have written the file
        page.listen(None)


def _form(path: Path, web: WebSettings) -> Application:
    """It is in the language that the browser asks for, which the node then keeps."""
    data_dir = path.absolute().parent / usual_data_dir(path)
    make_data_dir(data_dir)
    access, claiming = Access(web, data_dir), threading.Lock()

    @cache
    def in_language(language: str) -> Flask:
        node = {
            "id": plain_name(socket.gethostname()),
            "data_dir": usual_data_dir(path),
            "language": language,
        }
        config, app = Config.model_validate({"node": node}), Flask(__name__, static_folder=None)
        app.config["MAX_CONTENT_LENGTH"] = guards.FORM_BYTES
        app.register_blueprint(assets.routes)
        app.after_request(guards.protect)
        prepare_templates(app, config)

        @app.route("/", methods=["GET", "POST"])
        @app.get("/<path:_>")
        def form(_: str = "") -> ResponseReturnValue:
            typed, problem = request.form, None  # read before the lock, which a slow sender must not hold
            with claiming:
                if path.exists():
                    return render_template("set_up.html", is_starting=True), {"Refresh": "1"}
                if typed and not (problem := _code_problem(access) or new_password_problem()):
                    try:
                        return _claim(path, node, web, data_dir)
                    except InputError as error:
                        problem = error.reason
            page = render_template(
                "set_up.html", is_starting=False, error=problem and config.words.say(problem)
            )
            return page, 400 if problem else 200

        return app

    return lambda environ, respond: in_language(
        Request(environ).accept_languages.best_match(get_args(Language), "en")
    )(environ, respond)


def _code_problem(access: Access) -> Reason | None:
    if access.take_guess():
        return Reason("password-wait")
    return (
        None
        if access.is_password("".join(filter(str.isdigit, request.form.get("code", ""))))
        else Reason("code-wrong")
    )


def _claim(path: Path, node: dict[str, str], web: WebSettings, data_dir: Path) -> ResponseReturnValue:
    zone = request.form.get("timezone", "")
    settings = SettingsFile(path, "")
    settings.put("node", 0, node | {"timezone": zone if zone in available_timezones() else system_zone()})
    settings.put("web", 0, {"host": web.host, "port": web.port, "password": request.form["new"]})
    # Before the file is there, since the node reads the sign-ins as it starts.
    access = Access(settings.config().web or web, data_dir)
    response = keep_signed_in(
        redirect("/settings/node", 303), access, {"sign_in": access.sign_in(), "is_setting_up": True}
    )
    with settings.saving():
        return response
