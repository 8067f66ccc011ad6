"""The only module that uses Apprise. It runs in a process of its own, whose logging it takes over."""

import logging
import re
from hashlib import sha256
from logging.handlers import BufferingHandler
from typing import TYPE_CHECKING, Literal, NamedTuple

from leafwatch.base.errors import LeafwatchError
from leafwatch.base.reason import Reason

if TYPE_CHECKING:
    from apprise import NotifyBase

# Apprise's 4 s would take a slow answer for a failure, and the message would come twice.
CONNECT_WITHIN_S, ANSWER_WITHIN_S = 10, 90

# A service that leaves a message "unanswered" may have passed it on.
Failure = Literal["invalid", "unreachable", "unanswered", "refused"]
Kind = Literal["info", "success", "warning"]  # some services show it as a colour or an icon


class Push(NamedTuple):
    title: str
    body: str
    kind: Kind = "info"
    jpeg: bytes | None = None
    reached: frozenset[str] = frozenset()  # digests of the pieces and recipients that need no second try


class PushError(LeafwatchError):
    """Its reason is ours alone, since Apprise's own text may quote the URL."""

    reached: frozenset[str] = frozenset()  # for the next try's `Push.reached`

    def __init__(self, reason: Reason, failure: Failure) -> None:
        super().__init__(reason, failure)
        self.failure = failure

    def __str__(self) -> str:
        return str(self.reason)


def send(name: str, url: str, push: Push | None) -> None:
    """Without `push`, it only checks the URL. Raises PushError."""
    # Apprise and its libraries log URLs, so their lines are searched for the cause and go no further.
    log = BufferingHandler(10_000)
    logging.basicConfig(handlers=[log], level=logging.DEBUG, force=True)
    service = _service(name, url)
    if push is None:
        return
    reached = set(push.reached)
    for jpeg in [push.jpeg, None] if push.jpeg and service.attachment_support else [None]:
        log.flush()
        _pass_over(reached, service)
        if _notify(service, push._replace(jpeg=jpeg)):
            return
        error = _explain(name, "\n".join(record.getMessage() for record in log.buffer))
        if error.failure != "refused":  # a server may take text, and yet no photo
            break
    error.reached = frozenset(reached)
    raise error


def _service(name: str, url: str) -> "NotifyBase":
    from apprise import Apprise, AppriseAsset, OverflowMode

    # Without the images, which would be Apprise's logo, fetched from the internet.
    asset = AppriseAsset(app_id="Leafwatch", app_desc="Leafwatch", image_url_mask="", image_url_logo="")
    service = Apprise.instantiate(url, asset)
    if service is None:
        raise PushError(Reason("push-url-invalid", service=name), "invalid")
    if service.service_name == "Telegram" and not vars(service)["targets"]:
        raise PushError(Reason("push-lacks-chat", service=name), "invalid")
    # For e-mail, Apprise applies the limit on connecting to every answer too.
    connect_within_s = ANSWER_WITHIN_S if hasattr(service, "smtp_host") else CONNECT_WITHIN_S
    for parameter, attribute, value in [
        ("cto", "socket_connect_timeout", connect_within_s),
        ("rto", "socket_read_timeout", ANSWER_WITHIN_S),
        ("overflow", "overflow_mode", OverflowMode.SPLIT),
    ]:
        if not re.search(f"[?&]{parameter}=", url, re.IGNORECASE):
            setattr(service, attribute, value)
    return service


def _pass_over(reached: set[str], service: "NotifyBase") -> None:
    """Apprise remembers what has arrived only within one call. This adds it to `reached`, for the next.

    It asks about each piece of a long message under a bare `object`, and then about each of its recipients.
    """
    piece = 0

    def digest(key: object, per_message: bool) -> str:
        recipient = "" if type(key) is object else repr(key)
        return sha256(f"{0 if per_message else piece} {recipient}".encode()).hexdigest()[:16]

    def is_delivered(key: object, per_message: bool = False) -> bool:
        nonlocal piece
        piece += type(key) is object
        return digest(key, per_message) in reached

    def mark_delivered(key: object, per_message: bool = False) -> None:
        reached.add(digest(key, per_message))

    vars(service).update(is_delivered=is_delivered, mark_delivered=mark_delivered)


def _notify(service: "NotifyBase", push: Push) -> bool:
    from apprise import Apprise, NotifyFormat
    from apprise.attachment.memory import AttachMemory

    photo = AttachMemory(push.jpeg, "leaf.jpg", "image/jpeg") if push.jpeg else None
    # Told that it is text, Apprise escapes it for a service that reads HTML or Markdown.
    return bool(Apprise(service).notify(push.body, push.title, push.kind, NotifyFormat.TEXT, attach=photo))


def _explain(name: str, log: str) -> PushError:
    if "CERTIFICATE_VERIFY_FAILED" in log:
        return PushError(Reason("push-not-trusted", service=name), "unreachable")
    if re.search("Read timed out|unexpectedly closed: timed out", log):
        return PushError(Reason("push-silent", service=name), "unanswered")
    # Apprise logs a mail server's refusal as an error of the connection.
    if status := re.search(r"\(([45]\d\d), b['\"]", log):
        return _refusal(name, f"SMTP {status[1]}", is_passing=status[1] < "500")
    if re.search("connection error|socket exception", log, re.IGNORECASE):
        return PushError(Reason("push-unreachable", service=name), "unreachable")
    if status := re.search(r"error=(\d{3})", log):
        return _refusal(name, f"HTTP {status[1]}", is_passing=status[1] >= "500")
    return PushError(Reason("push-not-taken", service=name), "refused")


def _refusal(name: str, answer: str, is_passing: bool) -> PushError:
    code = "push-is-down" if is_passing else "push-refuses"
    if answer in ("HTTP 401", "HTTP 403", "SMTP 530", "SMTP 534", "SMTP 535"):
        code = "push-refuses-user"
    elif answer == "HTTP 429":
        code = "push-refuses-more"
    return PushError(Reason(code, service=name, answer=answer), "refused")
