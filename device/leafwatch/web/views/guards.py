"""What every request passes through, and signing in and out."""

import math
import re
from datetime import timedelta

from flask import Blueprint, Response, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from leafwatch.web.context import context
from leafwatch.web.settings import is_loopback

COOKIE_LASTS = timedelta(days=365)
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


@routes.before_app_request
def admit() -> ResponseReturnValue | None:
    access, reporter = context().access, context().node.reporter
    # A site can point its own name at 127.0.0.1, and would then be this page's origin.
    if not access.needs_password and not is_loopback(re.sub(r":\d+$", "", request.host).strip("[]")):
        refusal = "Without a password this page answers only as localhost. Add `password` to [web].\n"
        return Response(refusal, 403, mimetype="text/plain")
    if request.endpoint == "assets.asset":
        return None
    cookie = request.cookies.get(access.cookie_name)
    if not cookie:
        cookie = access.new_cookie()
        # Another site's form arrives without the cookie, and a new one would sign the grower out.
        if request.method != "POST":
            g.new_cookie = cookie
    g.now, g.is_time_trusted = reporter.now(), reporter.timeline.is_trusted
    g.token, g.is_inside = access.form_token(cookie), access.lets_in(cookie)
    if not g.is_inside and request.endpoint != "guards.sign_in":
        return _ask_for_password()
    if request.method not in ("GET", "HEAD", "OPTIONS"):
        is_foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        if is_foreign or not access.is_own_form(cookie, request.form.get("token", "")):
            abort(
                403,
                "Nothing was changed: that form is old or foreign. Allow cookies, and open it again.",
            )
    return None


@routes.after_app_request
def protect(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    if "new_cookie" in g:
        name = context().access.cookie_name
        response.set_cookie(name, g.new_cookie, COOKIE_LASTS, httponly=True, samesite="Lax")
    return response


@routes.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> ResponseReturnValue:
    access = context().access
    if not g.is_inside:
        if request.method != "POST":
            return _ask_for_password()
        if wait_s := math.ceil(access.take_guess()):
            page = render_template(
                "sign_in.html", error=f"Too many wrong passwords. Try again in {wait_s} s."
            )
            return page, 429, {"Retry-After": str(wait_s)}
        if not access.is_password(request.form.get("password", "")):
            return _ask_for_password("That is not the password.")
        g.new_cookie = access.new_cookie(signed_in=True)
    return redirect(url_for("overview.now"), 303)


@routes.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    g.new_cookie = context().access.new_cookie()
    return redirect(url_for("overview.now"), 303)


def _ask_for_password(error: str | None = None) -> ResponseReturnValue:
    return render_template("sign_in.html", error=error), 401, {"WWW-Authenticate": "Cookie"}
