"""The style, script and icon. Their addresses change with them, so a phone may keep them for good."""

import zlib
from pathlib import Path

from flask import Blueprint, Response, abort, url_for

from leafwatch.charts import STYLE

_FOLDER = Path(__file__).parents[1] / "static"
_ASSETS = {
    "page.css": ("text/css", (_FOLDER / "page.css").read_bytes() + STYLE.encode()),
    "record.css": ("text/css", (_FOLDER / "record.css").read_bytes()),
    "climate.css": ("text/css", (_FOLDER / "climate.css").read_bytes()),
    "page.js": ("text/javascript", (_FOLDER / "page.js").read_bytes()),
    "icon.svg": ("image/svg+xml", (_FOLDER / "icon.svg").read_bytes()),
}

routes = Blueprint("assets", __name__)


@routes.get("/static/<name>")
def asset(name: str) -> Response:
    mimetype, content = _ASSETS.get(name) or abort(404)
    return Response(content, mimetype=mimetype, headers={"Cache-Control": "max-age=31536000, immutable"})


@routes.app_template_global()
def asset_url(name: str) -> str:
    return url_for("assets.asset", name=name, v=f"{zlib.crc32(_ASSETS[name][1]):x}")
