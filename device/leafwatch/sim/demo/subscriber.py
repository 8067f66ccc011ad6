"""Prints what an MQTT subscriber gets from the demo's node."""

import json
import threading
from datetime import tzinfo

import click

from leafwatch.base.console import print_json
from leafwatch.base.times import parse_time
from leafwatch.mqtt.connection import Event, Received
from leafwatch.records.hour import HOUR


class Subscriber:
    def __init__(self, zone: tzinfo, as_json: bool, every_hour: bool) -> None:
        self.seen: set[str] = set()
        self.heard = threading.Condition()
        self._zone = zone
        self._as_json = as_json
        self._every_hour = every_hour

    def hear(self, event: Event) -> None:
        if not isinstance(event, Received):
            return
        message = json.loads(event.payload)
        time = parse_time(message["time"]).astimezone(self._zone)
        subtopic = event.topic.split("/", 2)[2]
        if self._as_json:
            print_json({"topic": event.topic, **message})
        elif subtopic == "alert":
            heading = f"ALERT {message['kind']} {message['subject']} ({message['level']})"
            colour = "red" if message["level"] == "high" else "yellow"
            click.echo(
                f"{time:%a %d %b %H:%M}  {click.style(heading, fg=colour, bold=True)}: {message['message']}"
            )
        elif subtopic == "notice":
            heading = click.style(f"PHONE {message['title']}", fg="cyan", bold=True)
            click.echo(f"{time:%a %d %b %H:%M}  {heading}: {' '.join(message['message'].split())}")
        elif subtopic != "hour":
            verdict = (
                f"{message['label']}, {message['confidence']:.0%} sure"
                if message["status"] == "ok"
                else message["status"]
            )
            click.echo(f"{time:%a %d %b %H:%M}  photo {message['file']}: {verdict}")
        elif self._every_hour:
            leaves = {True: "wet", False: "dry", None: "unknown"}[message["wet"]]
            weather = f"{message['air_temp_c']:.0f} °C, {message['rh_pct']:.0f} % RH, leaves {leaves}"
            click.secho(f"{time + HOUR:%a %d %b %H:%M}  the past hour: {weather}", dim=True)
        with self.heard:
            self.seen.add(message["id"])
            self.heard.notify_all()
