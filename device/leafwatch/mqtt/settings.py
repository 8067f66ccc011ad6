"""The [mqtt] section."""

from typing import Literal

from pydantic import Field, SecretStr, field_validator, model_validator

from leafwatch.base.errors import translatable
from leafwatch.base.settings import ConfigPath, Settings


class MqttSettings(Settings):
    host: str = Field(
        min_length=1,
        description="The broker's name or address. With TLS, it must be a name in the broker's certificate.",
    )
    port: int | None = Field(None, ge=1, le=65535, description="By default 1883, or 8883 with TLS.")
    username: str | None = Field(None, description="The node's user at the broker.")
    password: SecretStr | None = Field(None, description="Without TLS, it crosses the network as plain text.")
    tls: bool | None = Field(None, description="On by itself with port 8883 or a certificate file.")
    ca_file: ConfigPath | None = Field(None, description="Trust this authority instead of the system's.")
    cert_file: ConfigPath | None = Field(None, description="The node's own certificate, if the broker asks.")
    key_file: ConfigPath | None = Field(None, description="That certificate's key.")
    version: Literal["5", "3.1.1"] | None = Field(
        None,
        description='By default 5, unless the broker turns it down. Give "3.1.1" if it meets 5 with silence.',
    )
    backlog_per_s: float = Field(
        50,
        gt=0,
        description="The pace of a backlog after 100 messages. Keep it below what your slowest subscriber "
        "takes.",
    )
    home_assistant: bool = Field(
        True, description="Announces the node to Home Assistant, and publishes each camera's last photo."
    )
    discovery_prefix: str = Field(
        "homeassistant",
        pattern=r"^[\w/-]+$",
        description="The topic under which Home Assistant discovers devices.",
    )

    @field_validator("host")
    @classmethod
    def _bare_host(cls, host: str) -> str:
        if "/" in host or "@" in host or host.count(":") == 1:
            raise ValueError(
                translatable(
                    "give the name or address alone; port, username and password have their own keys"
                )
            )
        return host

    @model_validator(mode="after")
    def _password_has_user(self) -> "MqttSettings":
        if self.password and not self.username:
            raise ValueError(translatable("a password needs a username"))
        return self

    @property
    def uses_tls(self) -> bool:
        return bool(self.port == 8883 or self.ca_file or self.cert_file) if self.tls is None else self.tls

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port or (8883 if self.uses_tls else 1883)
