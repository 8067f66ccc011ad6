"""The [web] section."""

from ipaddress import ip_address

from pydantic import Field, SecretStr, field_validator, model_validator

from leafwatch.base.settings import Settings

SHORTEST_PASSWORD = 8


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class WebSettings(Settings):
    host: str = Field(
        "127.0.0.1",
        description='The address to listen on. "0.0.0.0" is every IPv4 address, and "::" adds IPv6.',
    )
    port: int = Field(
        8080, ge=0, le=65535, description="0 takes any free port, which the node logs at its start."
    )
    password: SecretStr | None = Field(
        None, description="At least 8 characters. Required unless `host` is a loopback address."
    )
    max_upload_mb: float = Field(20, ge=0.1, le=200, description="The largest photo that may be tried.")
    wait_for_phone_s: float = Field(
        0,
        ge=0,
        le=300,
        description="How long `run --once` serves the page after its round or the last visit, "
        "if it has a network.",
    )

    @field_validator("host")
    @classmethod
    def _bare_host(cls, host: str) -> str:
        if not host or "/" in host or "@" in host or host.count(":") == 1:
            raise ValueError(
                'give the address alone, such as "0.0.0.0"; port and password have their own keys'
            )
        return host

    @model_validator(mode="after")
    def _others_need_a_password(self) -> "WebSettings":
        if self.password is None and not is_loopback(self.host):
            raise ValueError(f"anyone who reaches {self.host} could log a spray; add a `password`")
        if self.password is not None and len(self.password.get_secret_value()) < SHORTEST_PASSWORD:
            raise ValueError(f"the password is easy to guess; use at least {SHORTEST_PASSWORD} characters")
        return self
