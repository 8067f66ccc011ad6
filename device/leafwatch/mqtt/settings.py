"""The [mqtt] section."""

from typing import Literal

from pydantic import Field, SecretStr, field_validator, model_validator

from leafwatch.base.settings import ConfigPath, Settings


class MqttSettings(Settings):
    host: str = Field(min_length=1, description="The broker's name or address.")
    port: int | None = Field(None, ge=1, le=65535, description="1883, or 8883 with TLS.")
    username: str | None = None
    password: SecretStr | None = None
    tls: bool | None = Field(None, description="On by itself with port 8883 or a certificate file.")
    ca_file: ConfigPath | None = Field(None, description="Trust this authority instead of the system's.")
    cert_file: ConfigPath | None = Field(None, description="The node's own certificate, if the broker asks.")
    key_file: ConfigPath | None = Field(None, description="That certificate's key.")
    version: Literal["5", "3.1.1"] | None = Field(None, description="Default: 5, if the broker has it.")
    backlog_per_s: float = Field(50, gt=0, description="A broker drops what its subscribers cannot take.")
    home_assistant: bool = Field(True, description="Announce the node to Home Assistant.")
    discovery_prefix: str = Field("homeassistant", pattern=r"^[\w/-]+$", description="Home Assistant's.")

    @field_validator("host")
    @classmethod
    def _bare_host(cls, host: str) -> str:
        if "/" in host or "@" in host or host.count(":") == 1:
            raise ValueError(
                "give the name or address alone; port, username and password have their own keys"
            )
        return host

    @model_validator(mode="after")
    def _password_has_user(self) -> "MqttSettings":
        if self.password and not self.username:
            raise ValueError("a password needs a username")
        return self

    @property
    def uses_tls(self) -> bool:
        return bool(self.port == 8883 or self.ca_file or self.cert_file) if self.tls is None else self.tls

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port or (8883 if self.uses_tls else 1883)
