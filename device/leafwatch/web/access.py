"""Who may see the page, and which forms are its own.

A browser's cookie is a random name, followed by the node's signature once the password has been given.
Nothing here reads the date, which a node without a network may have wrong by years.
"""

import hmac
import secrets
import threading
import time
from collections.abc import Callable
from hashlib import sha256

from leafwatch.store.store import Store
from leafwatch.web.settings import WebSettings

FREE_GUESSES = 5
GUESS_EVERY_S = 15


class Access:
    def __init__(
        self, settings: WebSettings, store: Store, steady_s: Callable[[], float] = time.monotonic
    ) -> None:
        secret: str | None = store.state("web/secret")
        if secret is None:
            secret = secrets.token_hex(32)
            store.add(state={"web/secret": secret})
            store.commit()
        self._secret = secret.encode()
        self._password = settings.password.get_secret_value() if settings.password else None
        self._steady_s = steady_s
        self._guesses_paid_at_s = steady_s()
        self._guessing = threading.Lock()
        # Cookies ignore the port, and several nodes may be tunnelled to one host.
        self.cookie_name = f"leafwatch-{self._sign('cookie')[:8]}"

    @property
    def needs_password(self) -> bool:
        return self._password is not None

    def new_cookie(self, signed_in: bool = False) -> str:
        name = secrets.token_hex(16)
        return f"{name}.{self._pass_for(name)}" if signed_in else name

    def lets_in(self, cookie: str) -> bool:
        name, _, signature = cookie.partition(".")
        return not self.needs_password or _same(signature, self._pass_for(name))

    def form_token(self, cookie: str) -> str:
        return self._sign(f"form {cookie}")

    def is_own_form(self, cookie: str, token: str) -> bool:
        return _same(token, self.form_token(cookie))

    def take_guess(self) -> float:
        """0 if a password may be tried now, or else the seconds to wait.

        All visitors share one allowance, since a guesser can change address. Those signed in never use it.
        """
        with self._guessing:
            now_s = self._steady_s()
            wait_s = self._guesses_paid_at_s - now_s - (FREE_GUESSES - 1) * GUESS_EVERY_S
            if wait_s <= 0:
                self._guesses_paid_at_s = max(now_s, self._guesses_paid_at_s) + GUESS_EVERY_S
            return max(0, wait_s)

    def is_password(self, typed: str) -> bool:
        """The right one gives its guess back."""
        is_right = self._password is not None and _same(typed, self._password)
        if is_right:
            with self._guessing:
                self._guesses_paid_at_s -= GUESS_EVERY_S
        return is_right

    def _pass_for(self, name: str) -> str:
        """A new password signs every browser out."""
        return self._sign(f"pass {sha256(name.encode()).hexdigest()} {self._password}")

    def _sign(self, text: str) -> str:
        return hmac.new(self._secret, text.encode(), sha256).hexdigest()


def _same(one: str, other: str) -> bool:
    """In a time that tells nothing of either, not even its length."""
    return hmac.compare_digest(sha256(one.encode()).digest(), sha256(other.encode()).digest())
