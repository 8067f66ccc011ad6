"""Refuses a large request by its declared length. Waitress would first take in all of it."""

from copy import copy
from typing import Any

from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.task import ErrorTask
from waitress.utilities import RequestEntityTooLarge
from werkzeug.http import parse_cookie

from leafwatch.web.access import Access
from leafwatch.web.settings import WebSettings

FORM_BYTES = 16_384  # room for a password, or for what a form adds to its photo


def limiting_channel(access: Access, settings: WebSettings) -> type[HTTPChannel]:
    def is_inside(request: HTTPRequestParser) -> bool:
        return access.lets_in(parse_cookie(request.headers.get("COOKIE")).get(access.cookie_name, ""))

    class Parser(HTTPRequestParser):
        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            if not is_inside(self):
                self.adj = copy(self.adj)
                self.adj.max_request_body_size = FORM_BYTES

    class Refusal(ErrorTask):
        def execute(self) -> None:
            request: Any = self.request  # its stubs take it for the error
            if isinstance(request.error, RequestEntityTooLarge):
                request.error.body = (
                    f"A photo may have at most {settings.max_upload_mb:g} MB. Go back and send a smaller one."
                    if is_inside(request)
                    else "Sign in first."
                )
            super().execute()

    class Channel(HTTPChannel):
        parser_class = Parser
        error_task_class = Refusal

    return Channel
