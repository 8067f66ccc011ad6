"""A forecast becomes advice, a wet night an infection alert, and a photo a symptom alert."""

import math
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import timedelta, tzinfo
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from leafwatch.base.errors import InputError
from leafwatch.base.model_paths import find_model
from leafwatch.base.photo_paths import find_photos
from leafwatch.config.root import Config
from leafwatch.mqtt.connection import connect
from leafwatch.mqtt.settings import MqttSettings
from leafwatch.node.logbook import EVERY, Pass, log_spray
from leafwatch.node.node import Node
from leafwatch.records.hour import HOUR
from leafwatch.sim.clock import FastClock
from leafwatch.sim.demo.broker import embedded_broker
from leafwatch.sim.demo.spring import Spring
from leafwatch.sim.demo.subscriber import Subscriber
from leafwatch.sim.leaves import DRAWN_MODEL, draw_leaf
from leafwatch.sim.modbus import ModbusBus
from leafwatch.sim.weather import POLL, Playback
from leafwatch.web.server import serving

SPEED = 3 * 3600  # three hours a second
MOST_PHOTOS = 12

say = partial(click.echo, err=True)


@dataclass(frozen=True)
class Story:
    playback: Playback | None
    zone: tzinfo
    photos: Path | None
    model: str | None
    diseases: Sequence[str]
    as_json: bool
    stay: bool

    def play(self) -> None:
        photos = list(self._photos())
        weather = self.playback or Spring(self.zone)
        clock = FastClock(weather.start, math.inf if self.playback else SPEED)
        subscriber = Subscriber(self.zone, self.as_json, every_hour=self.playback is None)
        with ExitStack() as stack:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="leafwatch-demo-")))
            (inbox := folder / "inbox").mkdir()
            mqtt = MqttSettings(
                host="127.0.0.1",
                port=stack.enter_context(embedded_broker()),
                version="3.1.1",
                backlog_per_s=1e4,
            )
            bus = ModbusBus(
                {1: "renke-rs-ym", 2: "xy-md02"}, lambda: weather.at(min(clock.now(), weather.end - POLL))
            )
            config = self._config(folder, stack.enter_context(bus).port, mqtt)
            connection = stack.enter_context(closing(connect(mqtt, "demo-subscriber", subscriber.hear)))
            connection.subscribe(
                [(f"leafwatch/demo/{each}", 1) for each in ("alert", "notice", "hour", "photo/+")]
            )
            node = stack.enter_context(Node(config, clock))
            self._introduce(stack.enter_context(serving(node)))
            node.start()
            if isinstance(weather, Spring):
                self._follow_the_advice(node, clock, weather)
            clock.run_until(weather.end)
            self._tell_advice(node)
            for name, photo in photos:
                (inbox / name).write_bytes(photo)
            clock.run_until(weather.end + timedelta(minutes=45))
            sent = {record.id for kind in ("alert", "notice", "photo") for record in node.store.records(kind)}
            with subscriber.heard:
                subscriber.heard.wait_for(lambda: sent <= subscriber.seen, timeout=60)
            if self.stay:
                say("The page stays up. Press Enter to end.")
                sys.stdin.readline()

    def _follow_the_advice(self, node: Node, clock: FastClock, spring: Spring) -> None:
        node.status.update(forecasts=(spring.forecast(),))
        clock.run_until(spring.sprayed - HOUR)
        self._tell_advice(node)
        clock.run_until(spring.sprayed)
        say(f"{self._stamp(node)}  the grower sprays, and logs it")
        log_spray(node.config, node.store, Pass(spring.sprayed, crop=EVERY))
        node.recompute()

    def _tell_advice(self, node: Node) -> None:
        assessment, words = node.status.current.block().assessment, node.config.words
        if outlook := assessment.outlook:
            say(f"{self._stamp(node)}  outlook: {words.say(outlook.reasons, outlook.time)}")
        for advice in assessment.advice.values():
            headline, why = (words.say(each, advice.time) for each in (advice.summary, advice.reasons))
            say(f"{self._stamp(node)}  advice on {advice.title}: {headline}. {why}")

    def _stamp(self, node: Node) -> str:
        return f"{node.timeline.now().astimezone(self.zone):%a %d %b %H:%M}"

    def _photos(self) -> Iterator[tuple[str, bytes]]:
        if self.photos is None:
            for seed, label in enumerate(["healthy", "scab", "scab"], start=1):
                yield f"drawn-{seed}.jpg", draw_leaf(label, seed)
            return
        paths = find_photos(self.photos)
        if not paths:
            raise InputError(f"{self.photos} holds no photos")
        for path in paths[:: math.ceil(len(paths) / MOST_PHOTOS)]:
            yield str(path.relative_to(self.photos)).replace(os.sep, " "), path.read_bytes()

    def _config(self, folder: Path, port: str, mqtt: MqttSettings) -> Config:
        sensor = {"port": port, "every_s": POLL.total_seconds(), "timeout_s": 0.2}
        model = str(find_model(self.model or ("olive" if self.photos else DRAWN_MODEL)))
        return Config.model_validate(
            {
                "node": {
                    "id": "demo",
                    "data_dir": folder / "data",
                    "timezone": _name_of(self.zone),
                    "setting": "field",
                },
                "mqtt": mqtt,
                "web": {"port": 0},
                "sensors": [
                    {"name": "leaf", "profile": "renke-rs-ym", "address": 1, **sensor},
                    {"name": "air", "profile": "xy-md02", "address": 2, **sensor},
                ],
                "cameras": [
                    {
                        "name": "row-1",
                        "type": "folder",
                        "path": folder / "inbox",
                        "model": model,
                        "every_s": 1800,
                    }
                ],
                "diseases": [{"model": disease} for disease in self.diseases],
            }
        )

    def _introduce(self, page_url: str) -> None:
        say("The real node, on a fast clock, with simulated Modbus sensors and an embedded MQTT broker.")
        say("The weather is your record." if self.playback else "The weather and its forecast are synthetic.")
        if self.photos is None:
            say("The leaves are drawn, and so were those of their model; --photos DIR shows real ones.")
        say(f"The node's page: {page_url}\nWhat a subscriber gets:\n")


def _name_of(zone: tzinfo) -> str:
    """A file's own offsets have no name; then the node counts its days in UTC."""
    return getattr(zone, "key", "UTC")
