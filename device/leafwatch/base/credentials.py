"""Keeps passwords out of what the node says: an address typed under the wrong key turns up in errors."""

import logging
import re
from typing import Annotated

from pydantic import AfterValidator

# A path collapses the // of an address, and a password may hold spaces, slashes and @.
_AFTER_SCHEME = re.compile(r"(:/+)(?:[^\s:/@]*:[^\n@]{0,100})?\S{0,200}@")
_WITHOUT_SCHEME = re.compile(r"\b[\w.-]{1,64}:\S{1,200}@")
_QUERY = re.compile(r"(:/[^\s?]{0,500}\?)\S*[^\s:;,.]")
_NAMED_SECRET = re.compile(r"(?i)(pass(?:word|wd)?|pwd|token|secret|key)=[^\s&;]+")


def without_credentials(text: str) -> str:
    if "@" in text:
        text = _WITHOUT_SCHEME.sub("", _AFTER_SCHEME.sub(r"\1", text))
    if "=" in text or "?" in text:
        text = _NAMED_SECRET.sub(r"\1=…", _QUERY.sub(r"\1…", text))
    return text


class PublicFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return without_credentials(super().format(record))


PublicText = Annotated[str, AfterValidator(without_credentials)]
"""For every field that may quote an error and leaves the node."""
