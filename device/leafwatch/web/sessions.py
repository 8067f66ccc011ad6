"""Flask's sessions and Flask-WTF's form tokens, set to ignore the date: the clock may be years out."""

from collections.abc import Mapping
from datetime import datetime, timezone
from hashlib import sha256

from flask import Flask
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface, SessionMixin
from flask_wtf import CSRFProtect
from itsdangerous import TimestampSigner, URLSafeTimedSerializer
from werkzeug import Response

from leafwatch.web.access import Access

csrf = CSRFProtect()


class _UndatedSigner(TimestampSigner):
    def get_timestamp(self) -> int:
        return 0


class _UndatedSessions(SecureCookieSessionInterface):
    def get_signing_serializer(self, app: Flask) -> URLSafeTimedSerializer:
        return URLSafeTimedSerializer(app.config["SECRET_KEY"], self.salt, signer=_UndatedSigner)

    def get_expiration_time(self, app: Flask, session: SessionMixin) -> datetime:
        """Browsers cut this to about 400 days by their own clock."""
        return datetime(2200, 1, 1, tzinfo=timezone.utc)


def use_sessions(app: Flask, access: Access) -> None:
    app.session_interface = _UndatedSessions()
    app.config.update(
        SECRET_KEY=access.signing_key,
        # Cookies ignore the port, and several nodes may be tunnelled to one host.
        SESSION_COOKIE_NAME=f"leafwatch-{sha256(access.secret).hexdigest()[:8]}",
        SESSION_COOKIE_SAMESITE="Lax",
        WTF_CSRF_FIELD_NAME="token",
        WTF_CSRF_TIME_LIMIT=None,
        WTF_CSRF_CHECK_DEFAULT=False,  # the guards check it, once they know who asks
    )
    csrf.init_app(app)


def keep_signed_in(response: Response, access: Access, values: Mapping[str, object]) -> Response:
    """Gives the browser a cookie that holds under the new password of `access`."""
    use_sessions(app := Flask(__name__), access)
    (cookie := SecureCookieSession()).update(values)
    app.session_interface.save_session(app, cookie, response)  # type: ignore[arg-type]
    return response
