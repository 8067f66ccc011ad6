"""A real ntfy server on a free loopback port."""

import json
import os
import subprocess

import httpx

from tests import needs
from tests.broker import free_port
from tests.waiting import wait_until


def notify(url, more=""):
    return f'[[notify]]\nurl = "{url}"\n{more}\n'


class Ntfy:
    """A context manager. It keeps its messages across `stop` and `start`. `options` go to `ntfy serve`."""

    def __init__(self, folder, *options, takes_photos=True):
        program = os.environ.get("LEAFWATCH_NTFY") or needs.program("ntfy")
        self.port = free_port()
        self.address = f"http://127.0.0.1:{self.port}"
        (config := folder / f"ntfy-{self.port}.yml").write_text(
            f"base-url: {self.address}\nlisten-http: 127.0.0.1:{self.port}\n"
            f"cache-file: {folder}/ntfy-{self.port}.db\nvisitor-request-limit-exempt-hosts: 127.0.0.1\n"
            + (f"attachment-cache-dir: {folder}/ntfy-{self.port}\n" if takes_photos else "")
        )
        self._command = [program, "serve", "--config", config, *options]
        self._client = httpx.Client(trust_env=False)
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._client.close()

    def start(self):
        self.process = subprocess.Popen(self._command, stderr=subprocess.DEVNULL)
        wait_until(self._is_healthy)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def url(self, topic="phone"):
        """For [[notify]]."""
        return f"ntfy://127.0.0.1:{self.port}/{topic}"

    def messages(self, topic="phone"):
        """Oldest first, as ntfy's JSON: title, message, and perhaps attachment."""
        answer = self._client.get(f"{self.address}/{topic}/json?poll=1&since=all").raise_for_status()
        return [json.loads(line) for line in answer.content.splitlines()]

    def photo(self, message):
        return self._client.get(message["attachment"]["url"]).content

    def _is_healthy(self):
        assert self.process.poll() is None, "ntfy did not start"
        try:
            return self._client.get(f"{self.address}/v1/health").is_success
        except httpx.TransportError:
            return False
