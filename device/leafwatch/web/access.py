"""Who may see the page. Each sign-in is an empty file, so signing out ends every copy of its cookie."""

import hmac
import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from leafwatch.base.files import write_durably
from leafwatch.config.web import WebSettings

FREE_GUESSES = 5
GUESS_EVERY_S = 15
MOST_SIGN_INS = 100
SECRET_BYTES = 32

log = logging.getLogger(__name__)


class Access:
    def __init__(
        self, settings: WebSettings, data_dir: Path, steady_s: Callable[[], float] = time.monotonic
    ) -> None:
        self._folder = data_dir / "sign-ins"
        self._password = settings.password.get_secret_value() if settings.password else None
        self._steady_s = steady_s
        self._guesses_paid_at_s = steady_s()
        self._lock = threading.Lock()
        self.secret = secrets.token_bytes(SECRET_BYTES)
        self._sign_ins: list[str] = []  # oldest first
        with _even_on_a_full_disk():
            self._load()

    @property
    def needs_password(self) -> bool:
        return self._password is not None

    @property
    def signing_key(self) -> bytes:
        """A new password signs every browser out."""
        return self.secret + (self._password or "").encode()

    def lets_in(self, sign_in: str | None) -> bool:
        return not self.needs_password or sign_in in self._sign_ins

    def sign_in(self) -> str:
        sign_in = secrets.token_hex(16)
        self._sign_ins.append(sign_in)
        with _even_on_a_full_disk():
            write_durably(self._folder / f"{sign_in}.session", b"")
        for oldest in self._sign_ins[:-MOST_SIGN_INS]:
            self.sign_out(oldest)
        return sign_in

    def sign_out(self, sign_in: str | None) -> None:
        with self._lock, _even_on_a_full_disk():
            if sign_in in self._sign_ins:
                self._sign_ins.remove(sign_in)
                (self._folder / f"{sign_in}.session").unlink(missing_ok=True)

    def take_guess(self) -> float:
        """0 if a password may be tried now, or else the seconds to wait.

        All visitors share one allowance, since a guesser can change address. Those signed in never use it.
        """
        with self._lock:
            now_s = self._steady_s()
            wait_s = self._guesses_paid_at_s - now_s - (FREE_GUESSES - 1) * GUESS_EVERY_S
            if wait_s <= 0:
                self._guesses_paid_at_s = max(now_s, self._guesses_paid_at_s) + GUESS_EVERY_S
            return max(0, wait_s)

    def is_password(self, typed: str) -> bool:
        """The right one gives its guess back."""
        is_right = self._password is not None and _same(typed, self._password)
        if is_right:
            with self._lock:
                self._guesses_paid_at_s -= GUESS_EVERY_S
        return is_right

    def _load(self) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = self._folder / "secret"
        if file.exists() and len(stored := file.read_bytes()) == SECRET_BYTES:
            self.secret = stored
        else:
            write_durably(file, self.secret)
            file.chmod(0o600)
        files = sorted(self._folder.glob("*.session"), key=lambda path: path.stat().st_mtime)
        self._sign_ins = [path.stem for path in files]


@contextmanager
def _even_on_a_full_disk() -> Iterator[None]:
    """The page is where a grower learns of the full disk."""
    try:
        yield
    except OSError as error:
        log.warning("Signing in or out holds only until the node restarts: %s", error)


def _same(one: str, other: str) -> bool:
    """In a time that tells nothing of either, not even its length."""
    return hmac.compare_digest(sha256(one.encode()).digest(), sha256(other.encode()).digest())
