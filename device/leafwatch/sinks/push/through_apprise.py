"""The only module that uses Apprise. It runs in a process of its own, whose logging it takes over."""

import logging
import re
from collections import Counter
from hashlib import sha256
from logging.handlers import BufferingHandler
from typing import TYPE_CHECKING

from leafwatch.sinks.push.message import Push, PushError

if TYPE_CHECKING:
    from apprise import NotifyBase

# Apprise's 4 s would take a slow answer for a failure, and the message would come twice.
TIMEOUTS_S = {"cto": ("socket_connect_timeout", 10), "rto": ("socket_read_timeout", 20)}

_CURES = {
    "401": "check the password or token in its `url`",
    "403": "check the password or token in its `url`",
    "429": "it has had too many messages",
}


def send(url: str, push: Push | None) -> None:
    """Without `push`, it only checks the URL. Raises PushError."""
    # Apprise and its libraries log URLs, so their lines are searched for the cause and go no further.
    log = BufferingHandler(10_000)
    logging.basicConfig(handlers=[log], level=logging.DEBUG, force=True)
    service = _service(url)
    if push is None:
        return
    reached = set(push.reached)
    for jpeg in [push.jpeg, None] if push.jpeg and service.attachment_support else [None]:
        log.flush()
        if len(service) > 1:
            _pass_over(reached, service)
        if _notify(service, push._replace(jpeg=jpeg)):
            return
        error = _explain("\n".join(record.getMessage() for record in log.buffer))
        if error.failure != "refused":  # a server may take text, and yet no photo
            break
    error.reached = frozenset(reached)
    raise error


def _service(url: str) -> "NotifyBase":
    from apprise import Apprise, AppriseAsset, OverflowMode

    # Without the images, which would be Apprise's logo, fetched from the internet.
    asset = AppriseAsset(app_id="Leafwatch", app_desc="Leafwatch", image_url_mask="", image_url_logo="")
    service = Apprise.instantiate(url, asset)
    if service is None:
        raise PushError("invalid", "has a `url` that Apprise cannot use; compare it with Apprise's manual")
    defaults = {**TIMEOUTS_S, "overflow": ("overflow_mode", OverflowMode.SPLIT)}
    for parameter, (attribute, value) in defaults.items():
        if not re.search(f"[?&]{parameter}=", url, re.IGNORECASE):
            setattr(service, attribute, value)
    return service


def _pass_over(reached: set[str], service: "NotifyBase") -> None:
    """Apprise remembers who has a message only within one call. This adds them to `reached`, for the next."""
    pieces = Counter[str]()  # it asks about a recipient once for each piece of a long message

    def digest(recipient: object) -> str:
        return sha256(f"{pieces[repr(recipient)]} {recipient!r}".encode()).hexdigest()

    def is_delivered(key: object, per_message: bool = False) -> bool:
        pieces[repr(key)] += 1
        return digest(key) in reached

    def mark_delivered(key: object, per_message: bool = False) -> None:
        if type(key) is not object:  # that stands for a whole piece, and to skip one would upset the count
            reached.add(digest(key))

    vars(service).update(is_delivered=is_delivered, mark_delivered=mark_delivered)


def _notify(service: "NotifyBase", push: Push) -> bool:
    from apprise import Apprise, NotifyFormat
    from apprise.attachment.memory import AttachMemory

    photo = AttachMemory(push.jpeg, "leaf.jpg", "image/jpeg") if push.jpeg else None
    # Told that it is text, Apprise escapes it for a service that reads HTML or Markdown.
    return bool(Apprise(service).notify(push.body, push.title, push.kind, NotifyFormat.TEXT, attach=photo))


def _explain(log: str) -> PushError:
    if "CERTIFICATE_VERIFY_FAILED" in log:
        return PushError(
            "unreachable", "has a certificate that is not trusted; check its `url` and the clock"
        )
    if re.search("connection error|socket exception", log, re.IGNORECASE):
        return PushError("unreachable", "cannot be reached; check the network and its `url`")
    if status := re.search(r"error=(\d{3})", log):
        cure = "it may be down" if status[1] >= "500" else _CURES.get(status[1], "check its `url`")
        return PushError("refused", f"refuses messages (HTTP {status[1]}); {cure}")
    return PushError("refused", "does not take messages; check its `url`")
