"""The [[notify]] section."""

import re
from typing import Literal

from pydantic import Field, SecretStr, field_validator

from leafwatch.base.errors import translatable
from leafwatch.base.settings import Name
from leafwatch.sinks.sink import Sink, SinkContext, SinkSettings

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]{0,30})://")


class NotifySettings(SinkSettings):
    type: Literal["push"] = Field("push", description="It can be left out here.")
    url: SecretStr = Field(
        description="An Apprise URL. It is a secret, and stays out of the log, the database and all messages."
    )
    name: Name | None = Field(None, description="Names the service in faults. By default, the URL's scheme.")

    @field_validator("url")
    @classmethod
    def _has_scheme(cls, url: SecretStr) -> SecretStr:
        text = url.get_secret_value().strip()
        if not _SCHEME.match(text):
            raise ValueError(translatable('give an Apprise URL, such as "ntfys://ntfy.sh/your-secret-topic"'))
        return SecretStr(text)

    @property
    def default_name(self) -> str:
        """Only the URL's scheme, so what waits for the service outlasts a mended password."""
        return self.url.get_secret_value().partition(":")[0].lower()

    def sink(self, name: str, context: SinkContext) -> Sink:
        from leafwatch.sinks.push.sink import PushSink

        return PushSink(name, self, context)
