"""The [weather_forecast] section. Writing it is consent to send the node's place to the service."""

import re
from typing import Literal

from pydantic import Field, SecretStr, field_validator, model_validator

from leafwatch.base.errors import translatable
from leafwatch.base.settings import Settings


class WeatherForecastSettings(Settings):
    service: Literal["met-norway", "open-meteo"] = Field(
        "met-norway", description="Open-Meteo is free only for use that is not commercial."
    )
    contact: str | None = Field(
        None, description="Your e-mail address or website, which MET Norway asks for."
    )
    api_key: SecretStr | None = Field(None, description="For Open-Meteo's paid plans.")
    altitude_m: int | None = Field(None, ge=-500, le=9000, description="By default, from the service's map.")
    url: str | None = Field(None, description="Another server of that service, such as https://example.org.")

    @field_validator("contact")
    @classmethod
    def _fits_a_header(cls, contact: str) -> str:
        if not re.fullmatch(r"[!-~]+\.[!-~]+", contact.strip()):
            raise ValueError(translatable("give an e-mail address or a website, without spaces or accents"))
        return contact.strip()

    @field_validator("url")
    @classmethod
    def _is_a_base(cls, url: str) -> str:
        if not re.fullmatch(r"(?i)https?://[^\s/?#@]+(/[^\s?#]*)?", url.strip()):
            raise ValueError('give the server alone, as in "https://example.org", with no login or query')
        return url.strip().rstrip("/")

    @model_validator(mode="after")
    def _within_the_terms(self) -> "WeatherForecastSettings":
        if self.service == "met-norway" and not (self.contact or self.url):
            raise ValueError(
                translatable('MET Norway asks who is calling; add contact = "your e-mail address"')
            )
        if self.service == "met-norway" and self.api_key:
            raise ValueError(translatable('api_key is for service = "open-meteo"'))
        return self
