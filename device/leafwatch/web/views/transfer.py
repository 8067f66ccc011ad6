"""Taking the records and a backup off the node, and restoring one."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from flask import Blueprint, Response, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from leafwatch.base.errors import InputError, LeafwatchError
from leafwatch.base.reason import Reason
from leafwatch.node.backup import backup_files, restored_settings, unpack
from leafwatch.node.season_record import record_tables
from leafwatch.node.settings_file import SettingsFile
from leafwatch.store.export import columns_of, csv_lines, photo_files
from leafwatch.web.context import context
from leafwatch.web.views.settings import daemon, say, wrong_password
from leafwatch.web.zips import Members, zip_download

routes = Blueprint("transfer", __name__)


@routes.get("/downloads")
def downloads() -> str:
    return render_template("downloads.html")


@routes.get("/downloads/records")
def records() -> Response:
    """What `leafwatch export` writes."""
    node, wanted = context().node, request.args.get("photos")

    def members() -> Members:
        for name, rows in record_tables(node.config, node.store).items():
            if columns := columns_of(rows()):
                yield name, csv_lines(rows(), columns, node.config.zone)
        for name, path in photo_files(node.photos).items():
            if wanted == "all" or (wanted == "symptoms" and path.parent.name != "routine"):
                yield name, path

    return zip_download(_file_name("records"), members())


@routes.post("/downloads/backup")
def backup() -> ResponseReturnValue:
    settings = SettingsFile.read(daemon().path)
    if problem := wrong_password():
        return render_template("downloads.html", error=say(problem)), 400
    copies = ExitStack()
    files = copies.enter_context(backup_files(settings, context().node.store))
    response = zip_download(_file_name("backup"), files.items())
    response.call_on_close(copies.close)
    return response


@routes.route("/restore", methods=["GET", "POST"])
def restore() -> ResponseReturnValue:
    current, data_dir = SettingsFile.read(daemon().path), context().node.config.node.data_dir
    if request.method != "POST":
        return render_template("restore.html")
    try:
        if not (upload := request.files.get("backup")):
            raise InputError(Reason("backup-foreign"))
        with tempfile.TemporaryDirectory(dir=data_dir, prefix=".restore-") as folder:
            unpack(upload.stream, Path(folder))
            settings, left_out = restored_settings(Path(folder), current, data_dir)
            daemon().restore(settings, Path(folder))
    except LeafwatchError as error:
        return render_template("restore.html", error=say(error.reason, Reason("nothing-restored"))), 400
    flash(say(Reason("backup-restored")), "none")
    if left_out:
        flash(say(Reason("backup-left-out", sections=left_out)), "moderate")
    return redirect(url_for("settings.index"), 303)


def _file_name(what: str) -> str:
    config = context().node.config
    return f"{config.node.id}-{what}-{g.now.astimezone(config.zone):%Y-%m-%d}"
