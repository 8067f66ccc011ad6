"""The [[notify]] section."""

import re
from collections import Counter
from collections.abc import Sequence

from pydantic import Field, SecretStr, field_validator

from leafwatch.base.settings import Name, Settings

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]{0,30})://")


class NotifySettings(Settings):
    url: SecretStr = Field(
        description="An Apprise URL. It is a secret, and stays out of the log, the database and all messages."
    )
    name: Name | None = Field(None, description="Names the service in faults. By default, the URL's scheme.")

    @field_validator("url")
    @classmethod
    def _has_scheme(cls, url: SecretStr) -> SecretStr:
        text = url.get_secret_value().strip()
        if not _SCHEME.match(text):
            raise ValueError('give an Apprise URL, such as "ntfys://ntfy.sh/your-secret-topic"')
        return SecretStr(text)

    @property
    def scheme(self) -> str:
        return self.url.get_secret_value().partition(":")[0].lower()


def service_names(services: Sequence[NotifySettings]) -> list[str]:
    """They hold nothing of a URL but its scheme, so what waits for a service outlasts a mended password."""
    counts = Counter[str]()
    names = []
    for service in services:
        name = service.name or service.scheme
        counts[name] += 1
        names.append(name if service.name or counts[name] == 1 else f"{name}-{counts[name]}")
    return names
