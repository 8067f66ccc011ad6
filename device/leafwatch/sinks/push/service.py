"""One push service. Apprise runs in a process that lasts as long as there is something to send.

So its memory is given back, a service that hangs can be ended, and nothing that it logs reaches our log.
"""

from contextlib import closing
from functools import partial

from leafwatch.base.errors import DeviceError
from leafwatch.isolation.process import IsolatedProcess
from leafwatch.sinks.push import through_apprise
from leafwatch.sinks.push.message import Push, PushError
from leafwatch.sinks.push.settings import NotifySettings

SEND_WITHIN_S = 60


class PushService:
    """Any thread may `close` it, for good."""

    def __init__(self, settings: NotifySettings) -> None:
        self._url = settings.url
        self._process = IsolatedProcess()

    def send(self, push: Push | None) -> None:
        """Without `push`, it only checks the URL. Raises PushError."""
        work = partial(through_apprise.send, self._url.get_secret_value(), push)
        try:
            self._process.call(work, SEND_WITHIN_S, "pushing")
        except DeviceError:
            raise PushError("unreachable", "gives no answer; check the network and its `url`") from None

    def close(self) -> None:
        self._process.close()


def send_test_push(settings: NotifySettings, node_id: str) -> None:
    """At once, and without storing it. Raises PushError, which never quotes the URL."""
    with closing(PushService(settings)) as service:
        service.send(Push(f"{node_id}: Test", f"This is a test message from {node_id}. Nothing is wrong."))
