"""One push service. Apprise runs in a process that lasts as long as there is something to send.

So its memory is given back, a service that hangs can be ended, and nothing that it logs reaches our log.
"""

from contextlib import closing
from functools import partial

from leafwatch.base.errors import DeviceError
from leafwatch.base.reason import Reason
from leafwatch.isolation.process import IsolatedProcess
from leafwatch.records.fault import part_name
from leafwatch.sinks.push import through_apprise
from leafwatch.sinks.push.settings import NotifySettings
from leafwatch.sinks.push.through_apprise import Push, PushError
from leafwatch.text.wording import Wording

SEND_WITHIN_S = 300


class PushService:
    """Any thread may `close` it, for good."""

    def __init__(self, name: str, settings: NotifySettings) -> None:
        self._name = name
        self._url = settings.url
        self._process = IsolatedProcess()

    def send(self, push: Push | None) -> None:
        """Without `push`, it only checks the URL. Raises PushError."""
        work = partial(through_apprise.send, self._name, self._url.get_secret_value(), push)
        try:
            self._process.call(work, SEND_WITHIN_S, "pushing")
        except DeviceError:
            raise PushError(Reason("push-silent", service=self._name), "unanswered") from None

    def close(self) -> None:
        self._process.close()


def send_test_push(settings: NotifySettings, node_id: str, words: Wording | None = None) -> None:
    """Sends at once, and stores nothing. Raises PushError, which never quotes the URL."""
    say = (words or Wording()).say
    push = Push(f"{node_id}: {say(part_name('test'))}", say(Reason("test-message", node=node_id)))
    with closing(PushService(settings.name or settings.default_name, settings)) as service:
        service.send(push)
