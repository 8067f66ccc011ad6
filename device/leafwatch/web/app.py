"""Puts the views, the guards and the templates together."""

from flask import Flask, g, render_template
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException

from leafwatch.agronomy.crops import crop_stages
from leafwatch.base.class_names import everyday_name
from leafwatch.base.errors import LeafwatchError
from leafwatch.config.root import Config
from leafwatch.records.fault import part_title
from leafwatch.sources.forecast.services import SERVICES
from leafwatch.text.wording import listed
from leafwatch.web import wording
from leafwatch.web.alerts import alert_title
from leafwatch.web.context import Context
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
    return render_template("error.html", title=error.name, message=error.description), error.code or 500


def _failed(error: LeafwatchError) -> tuple[str, int]:
    return render_template("error.html", title="That did not work", message=wording.sentence(error)), 503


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
        error=None,
    )
    templates.filters.update(
        {
            word.__name__: word
            for word in (
                wording.capital,
                wording.percent,
                wording.plain_name,
                wording.prose,
                wording.sentence,
                wording.tells,
                wording.verdict,
            )
        },
        class_name=everyday_name,
        listed=listed,
        term=words.term,
        moment=lambda time: words.moment(time, g.now),
        part_title=part_title,
        alert_title=lambda alert: alert_title(alert, config),
    )
