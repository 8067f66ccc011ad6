"""The [web] section."""

from pydantic import Field

from leafwatch.settings import Settings


class WebSettings(Settings):
    host: str = Field("127.0.0.1", description="The address to listen on.")
    port: int = Field(8080, ge=0, le=65535, description="0 takes any free one.")
