"""Puts the views, the guards and the templates together."""

from functools import partial

from flask import Flask, g, render_template
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException

from leafwatch.agronomy.crops import crop_stages
from leafwatch.base.class_names import everyday_name
from leafwatch.base.errors import LeafwatchError
from leafwatch.config.root import Config
from leafwatch.records.fault import part_name
from leafwatch.sources.forecast.services import SERVICES
from leafwatch.web import wording
from leafwatch.web.alerts import alert_title
from leafwatch.web.context import Context
from leafwatch.web.context import context as context_of_request
from leafwatch.web.sessions import use_sessions
from leafwatch.web.views import (
    aim,
    assets,
    charts,
    climate,
    guards,
    labelled,
    logbook,
    models,
    overview,
    photos,
    record,
    settings,
    symptoms,
    transfer,
    trials,
)


def create_app(context: Context) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.request_class = guards.UploadRequest
    app.extensions["leafwatch"] = context
    use_sessions(app, context.access)
    for view in (
        guards,
        assets,
        overview,
        charts,
        climate,
        photos,
        symptoms,
        labelled,
        trials,
        aim,
        logbook,
        record,
        models,
        settings,
        transfer,
    ):
        app.register_blueprint(view.routes)
    app.register_error_handler(HTTPException, _refused)
    app.register_error_handler(LeafwatchError, _failed)
    prepare_templates(app, context.node.config)
    app.jinja_env.globals.update(settings=context.settings, has_daemon=bool(context.node.daemon))
    for name in app.jinja_env.list_templates():
        app.jinja_env.get_template(name)  # compiled now, so that the first visit is as quick as the rest
    return app


def _refused(error: HTTPException) -> tuple[str, int]:
    words = context_of_request().words
    title, message = words.text("That did not work"), words.text("The node's log may say why.")
    if error.code == 404:
        title, message = words.text("Not Found"), words.text("This node has no such page.")
    if error.description != type(error).description:
        message = words.problem(error.description)
    return render_template("error.html", title=title, message=message), error.code or 500


def _failed(error: LeafwatchError) -> tuple[str, int]:
    words = context_of_request().words
    message = wording.sentence(words.problem(error))
    return render_template("error.html", title=words.text("That did not work"), message=message), 503


def prepare_templates(app: Flask, config: Config) -> None:
    templates, words = app.jinja_env, config.words
    forecast_by = SERVICES[config.weather_forecast.service].title if config.weather_forecast else None
    templates.add_extension("jinja2.ext.i18n")
    templates.install_gettext_translations(words.translations, newstyle=True)  # type: ignore[attr-defined]
    templates.policies["ext.i18n.trimmed"] = True
    templates.undefined = StrictUndefined
    templates.trim_blocks = templates.lstrip_blocks = True
    templates.globals.update(
        config=config,
        words=words,
        forecast_by=forecast_by,
        crop_stages=crop_stages,
        part_name=part_name,
        error=None,
    )
    templates.filters.update(
        capital=wording.capital,
        percent=wording.percent,
        plain_name=wording.plain_name,
        sentence=wording.sentence,
        prose=partial(wording.prose, words=words),
        tells=partial(wording.tells, words=words),
        verdict=partial(wording.verdict, words=words),
        class_name=lambda label: words.term(everyday_name(label)),
        listed=words.listed,
        term=words.term,
        moment=lambda time: words.moment(time, g.now),
        alert_title=lambda alert: alert_title(alert, config),
    )
