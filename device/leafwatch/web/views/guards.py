"""What every request passes through, and signing in and out."""

import math
import re
import shutil
import tempfile
import time
from contextlib import suppress
from functools import partial
from typing import IO, Any
from urllib.parse import quote, urlsplit

from flask import Blueprint, Request, Response, abort, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import RequestEntityTooLarge

from leafwatch.base.reason import Reason
from leafwatch.config.web import is_loopback
from leafwatch.store.photos import KEEP_FREE_BYTES
from leafwatch.web.context import context
from leafwatch.web.sessions import csrf

FORM_BYTES = 16_384  # room for a password, or for what a form adds to its photo
DISCARD_FOR_S = 60
_RESTORE = "transfer.restore"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

routes = Blueprint("guards", __name__)


class UploadRequest(Request):
    def _get_file_stream(self, *details: Any, **named: Any) -> IO[bytes]:
        """A backup waits on the card, since the service's folder for passing files is in memory."""
        if self.endpoint == _RESTORE:
            return tempfile.TemporaryFile(dir=context().node.config.node.data_dir)
        return super()._get_file_stream(*details, **named)


@routes.before_app_request
def admit() -> ResponseReturnValue | None:
    access, is_form = context().access, request.method not in ("GET", "HEAD", "OPTIONS")
    # A site can point its own name at 127.0.0.1, and would then be this page's origin.
    is_own_host = access.needs_password or is_loopback(re.sub(r":\d+$", "", request.host).strip("[]"))
    is_asset = request.endpoint == "assets.asset"
    g.is_inside = is_own_host and not is_asset and access.lets_in(session.get("sign_in"))
    g.now, g.is_time_trusted = context().time()
    _limit_size()
    if not is_own_host:
        refusal = "Without a password this page answers only as localhost. Add `password` to [web].\n"
        return Response(refusal, 403, mimetype="text/plain")
    if not (g.is_inside or is_asset or request.endpoint == "guards.sign_in"):
        # Another site's form arrives without the cookie, and a new one would sign the grower out.
        return redirect(_sign_in_again(), 303) if is_form else _ask_for_password(_this_page())
    if is_form and request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site"):
        raise CSRFError
    csrf.protect()
    return None


@routes.after_app_request
def protect(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


@routes.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> ResponseReturnValue:
    access, wanted = context().access, _own_page(request.values.get("next", ""))
    if not g.is_inside:
        if request.method != "POST":
            return _ask_for_password(wanted)
        if wait_s := math.ceil(access.take_guess()):
            error = context().words.text(
                "Too many wrong passwords. Try again in {seconds} s.", seconds=wait_s
            )
            page = render_template("sign_in.html", error=error, wanted=wanted)
            return page, 429, {"Retry-After": str(wait_s)}
        if not access.is_password(request.form.get("password", "")):
            return _ask_for_password(wanted, context().words.text("That is not the password."))
        session.clear()
        session["sign_in"] = access.sign_in()
    return redirect(wanted, 303)


@routes.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    context().access.sign_out(session.get("sign_in"))
    session.clear()
    return redirect(url_for("overview.now"), 303)


@routes.app_errorhandler(CSRFError)
def refuse_form(_: CSRFError) -> ResponseReturnValue:
    words = context().words
    message = words.text("That form was old, or came from another site. Allow cookies, and fill it in again.")
    return _error_page(
        words.text("Nothing was changed"), message, words.text("Open the form again"), _form_page()
    ), 403


@routes.app_errorhandler(RequestEntityTooLarge)
def refuse_upload(_: RequestEntityTooLarge) -> Response:
    words = context().words
    if g.is_inside and request.endpoint == _RESTORE:
        page = render_template("restore.html", error=words.say(Reason("backup-too-large")))
    elif g.is_inside:
        message = words.text("A photo may have at most {most} MB.", most=context().settings.max_upload_mb)
        page = _error_page(
            words.text("That photo is too large"), message, words.text("Send a smaller one"), _form_page()
        )
    else:
        message = words.text("You are not signed in, so the node did not take the file.")
        page = _error_page(words.text("Sign in first"), message, words.text("Sign in"), _sign_in_again())
    response = Response(page, 413)
    response.call_on_close(partial(_discard, request.environ["wsgi.input"]))
    return response


def _limit_size() -> None:
    if "Transfer-Encoding" in request.headers:
        abort(411, "The node takes only requests that declare their length.")
    file_bytes = context().settings.max_upload_mb * 1e6 if g.is_inside else 0
    if g.is_inside and request.endpoint == _RESTORE:
        file_bytes = (shutil.disk_usage(context().node.config.node.data_dir).free - KEEP_FREE_BYTES) / 2
    if (request.content_length or 0) > max(0, file_bytes) + FORM_BYTES:
        abort(413)


def _discard(body: IO[bytes]) -> None:
    """A browser reads the answer only when it has sent all, and shows a broken connection if cut off."""
    deadline = time.monotonic() + DISCARD_FOR_S
    with suppress(OSError):
        while time.monotonic() < deadline and body.read(65_536):
            pass


def _error_page(title: str, message: str, cure: str, url: str) -> str:
    return render_template("error.html", title=title, message=message, cure=cure, url=url)


def _ask_for_password(wanted: str, error: str | None = None) -> ResponseReturnValue:
    return render_template("sign_in.html", error=error, wanted=wanted), 401, {"WWW-Authenticate": "Cookie"}


def _sign_in_again() -> str:
    return url_for("guards.sign_in", next=_form_page(), unsent=1)


def _this_page() -> str:
    return _own_page(f"{quote(request.path)}?{request.query_string.decode('latin-1')}")


def _form_page() -> str:
    """The page on which the form that is being sent was filled in."""
    try:
        referrer = urlsplit(request.referrer or "")
    except ValueError:
        return _own_page("")
    return _own_page(f"{referrer.path}?{referrer.query}")


def _own_page(address: str) -> str:
    """A link must not be able to send a grower to another site by way of signing in."""
    is_own = re.fullmatch(r"/(?![/\\])[!-~]*", address)
    return address.removesuffix("?") if is_own else url_for("overview.now")
