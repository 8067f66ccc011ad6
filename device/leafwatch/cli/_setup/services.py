"""The questions about the broker, the push service, the forecast and the page."""

import secrets
from contextlib import closing
from typing import Any

import click

from leafwatch.cli._setup.dialogue import Dialogue, Flags
from leafwatch.cli._setup.farm import Farm
from leafwatch.cli._setup.scanning import broker_table
from leafwatch.mqtt.settings import MqttSettings
from leafwatch.sinks.push.settings import NotifySettings
from leafwatch.sinks.push.sink import send_test_push
from leafwatch.sinks.push.through_apprise import PushError
from leafwatch.sources.forecast.settings import WeatherForecastSettings
from leafwatch.sources.network.subscription import Subscription


def ask_forecast(dialogue: Dialogue, flags: Flags, farm: Farm) -> dict[str, Any] | None:
    def read(contact: str) -> dict[str, Any] | None:
        if contact and "latitude" not in farm.node:
            raise ValueError("a forecast needs --latitude and --longitude")
        return {"contact": WeatherForecastSettings(contact=contact).contact} if contact else None

    question = (
        "A forecast lets the node warn you days ahead. MET Norway would get your place and your e-mail "
        "address.\nTo agree, type that address (Enter for no forecast)"
    )
    return dialogue.ask(
        "--forecast", flags.forecast if "latitude" in farm.node else flags.forecast or "", question, read
    )


def ask_broker(dialogue: Dialogue, flags: Flags) -> dict[str, Any] | None:
    def read(address: str) -> dict[str, Any] | None:
        if not address:
            return None
        table = broker_table(address)
        if dialogue.is_interactive and flags.broker is None and "username" not in table:
            table |= _ask_login()
        with closing(
            Subscription(MqttSettings.model_validate(table), ["leafwatch/init"], lambda *_: None)
        ) as link:
            link.open()
        return table

    question = "Your MQTT broker, as HOST or HOST:PORT; Home Assistant often has one (Enter for none)"
    return dialogue.ask("--broker", flags.broker, question, read)


def _ask_login() -> dict[str, str]:
    if not (username := click.prompt("Its user name (Enter for none)", "", show_default=False).strip()):
        return {}
    return {"username": username, "password": click.prompt("Its password", hide_input=True)}


def ask_push(dialogue: Dialogue, flags: Flags, farm: Farm) -> list[str]:
    def read(url: str) -> str:
        if not url:
            return url
        try:
            send_test_push(NotifySettings.model_validate({"url": url}), farm.node["id"])
        except PushError as error:
            if error.failure == "invalid" or not flags.notify_urls:
                raise ValueError(str(error)) from None
            dialogue.fail(f"--notify: the test push failed. {error}")
        else:
            click.echo("A test push is sent. See that it has arrived.")
        return url

    if dialogue.is_interactive and not flags.notify_urls:
        topic = f"leafwatch-{secrets.token_hex(8)}"
        click.echo(
            f"\nFor notices on your phone, install the app ntfy, subscribe to the topic {topic},\n"
            f"and give ntfys://ntfy.sh/{topic} here. Telegram, e-mail or any other Apprise URL works too."
        )
    given: list[str | None] = [*flags.notify_urls] or [None]
    results = [dialogue.ask("--notify", url, "Push URL (Enter for none)", read) for url in given]
    return list(filter(None, results))


def ask_page(dialogue: Dialogue, flags: Flags) -> dict[str, Any] | None:
    question = "Serve the node's page to phones on this network, behind a password?"
    if not (dialogue.confirm(question, True) if flags.page is None else flags.page):
        return None
    password = "-".join(secrets.token_hex(2) for _ in range(4))
    click.echo(f"The page will be on port 8080 of this computer. Its password is {password}")
    return {"host": "0.0.0.0", "password": password}
