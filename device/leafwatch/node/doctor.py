"""Tries every part of a configuration once, and says what is wrong and how to mend it."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import partial
from importlib.metadata import distributions
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Literal

from leafwatch.agronomy.camera_checks import CURES, RECENT_PHOTOS, photo_problem
from leafwatch.agronomy.prediction_settings import ForecastSettings, SurveySettings
from leafwatch.base.clock import SystemClock
from leafwatch.base.errors import DeviceError, LeafwatchError
from leafwatch.base.quantities import describe_values
from leafwatch.config.root import Config
from leafwatch.mqtt.connection import CONNECT_TIMEOUT_S, Answered, Event, connect
from leafwatch.mqtt.settings import MqttSettings
from leafwatch.mqtt.topics import node_topic
from leafwatch.node.inference import Inference
from leafwatch.records.hour import Hour
from leafwatch.sources.cameras.capture import take_photo
from leafwatch.sources.cameras.folder import new_photos
from leafwatch.sources.cameras.settings import CameraSettings, FolderCamera
from leafwatch.sources.serial.bus import Bus, group_by_port
from leafwatch.sources.serial.settings import SensorSettings
from leafwatch.store.history import recent_statuses
from leafwatch.store.photos import KEEP_FREE_BYTES
from leafwatch.store.store import FILE_NAME, Store

Health = Literal["ok", "warning", "fault"]
Result = tuple[Health, str]


@dataclass(frozen=True)
class Finding:
    part: str
    status: Health
    message: str


class Doctor:
    """Changes nothing: it stores no record, and publishes only on a topic of its own."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._inference = Inference(config)
        self._now = datetime.now(timezone.utc)
        self._store: Store | None = None

    def findings(self) -> Iterator[Finding]:
        config = self._config
        with self._inference.child:
            yield _attempt("storage", self._storage)
            yield _attempt("clock", self._clock)
            for sensors in group_by_port(config.sensors):
                store = self._store
                memory = {each.name: store.state(f"sensor/{each.name}") for each in sensors} if store else {}
                with closing(Bus(sensors, memory)) as bus:
                    for sensor in sensors:
                        yield _attempt(f"sensor/{sensor.name}", partial(self._sensor, bus, sensor))
            if config.model_uses:
                yield _attempt("runtime", _runtime)
            for camera in config.cameras:
                yield _attempt(f"camera/{camera.name}", partial(self._camera, camera))
            if config.watched or config.node.wetness_model:
                yield _attempt("diseases", self._diseases)
            for settings in config.predicted:
                yield _attempt(f"risk/{settings.name}", partial(self._forecast, settings))
        if config.mqtt:
            yield _attempt("broker", partial(self._broker, config.mqtt))
        else:
            yield Finding("broker", "ok", "None is configured, so the node only stores its records.")
        if self._store:
            self._store.close()

    def _storage(self) -> Result:
        data_dir = self._config.node.data_dir
        existing = next(folder for folder in (data_dir, *data_dir.parents) if folder.exists())
        if not (existing.is_dir() and os.access(existing, os.W_OK)):
            return "fault", f"{existing} cannot be written; run as the node's user, or change `data_dir`."
        if (data_dir / FILE_NAME).exists():
            with closing(Store(data_dir)) as store:
                store.check()
            self._store = Store(data_dir)
        free = shutil.disk_usage(existing).free
        if free < KEEP_FREE_BYTES:
            return "fault", f"{data_dir} has only {free / 1e6:.0f} MB free; make room."
        return "ok", f"{data_dir} has {free / 1e9:.1f} GB free."

    def _clock(self) -> Result:
        local = f"It is {self._now.astimezone(self._config.zone):%Y-%m-%d %H:%M} in {self._config.zone}"
        if SystemClock().is_set():
            return "ok", f"{local}."
        return "warning", f"{local}, but nothing keeps the clock right; give it a network or a clock battery."

    def _sensor(self, bus: Bus, sensor: SensorSettings) -> Result:
        reading = bus.read(sensor, self._now)
        values = describe_values(reading.values)
        if reading.problems:
            return "fault", " ".join(reading.problems.values())
        return "ok", f"Reads {values}. Check that these are true: a wrong profile gives believable numbers."

    def _camera(self, camera: CameraSettings) -> Result:
        inference = self._inference
        inference.load(camera)  # it refuses unless every provider has started
        model = f"Model {camera.model} runs on {self._config.inference.providers[0]}"
        if isinstance(camera, FolderCamera):
            waiting = new_photos(camera, lambda _: False, skip=self._config.node.data_dir)
            verdicts = [inference.judge(camera, new.photo).verdict for new in islice(waiting, RECENT_PHOTOS)]
        else:
            verdicts = [inference.judge(camera, take_photo(camera, inference.child)).verdict]
        stored = recent_statuses(self._store, camera.name, RECENT_PHOTOS) if self._store else []
        if problem := photo_problem(camera.name, stored or [verdict.status for verdict in verdicts]):
            return "fault", problem
        if not verdicts:
            return "ok", f"{model}. The folder has no photos yet."
        if trusted := [verdict for verdict in verdicts if verdict.status == "ok"]:
            return "ok", f"{model}, and sees {trusted[-1].label}."
        status = verdicts[-1].status
        return "warning", f"{model}, but the photo is {status}: {verdicts[-1].reason}. {CURES[status]}"

    def _diseases(self) -> Result:
        config = self._config
        self._inference.estimate_wetness([Hour(self._now)])
        measured = {quantity for sensor in config.sensors for quantity in sensor.quantities}
        available = measured | ({"wet"} if measured & {"leaf_wet_fraction", "rh_pct"} else set())
        for disease in config.watched:
            if lacking := [need for need in disease.needs if need not in available]:
                return "fault", f"{disease.name} needs {', '.join(lacking)}, which no sensor gives; add one."
        estimated = (
            [] if "leaf_wet_fraction" in measured else ["No sensor measures wetness; it is estimated."]
        )
        watching = f"Watching {', '.join(disease.name for disease in config.watched) or 'nothing'}."
        return "ok", " ".join([watching, *config.notes, *estimated])

    def _forecast(self, settings: ForecastSettings | SurveySettings) -> Result:
        self._inference.forecast(settings, self._now, [], [])
        return "ok", f"Model {settings.model} loads, and the configuration has what it asks for."

    def _broker(self, settings: MqttSettings) -> Result:
        node_id, events = self._config.node.id, SimpleQueue[Event]()
        # Not the node's own client id, which would throw a running node off the broker.
        with closing(connect(settings, f"leafwatch-{node_id}-doctor", events.put)) as connection:
            connection.publish(node_topic(node_id, "doctor"), "{}", qos=1)
            answer = None
            with suppress(Empty):
                answer = events.get(timeout=CONNECT_TIMEOUT_S)
        if not isinstance(answer, Answered) or answer.refusal:
            raise DeviceError(
                f"The broker takes no message under {node_topic(node_id, '')}; check its access list"
            )
        if not connection.hears_of_refusals:
            return (
                "warning",
                "The broker speaks only MQTT 3.1.1, so a message that it refuses is lost unnoticed.",
            )
        return "ok", "{}:{} takes messages.".format(*settings.address)


def _runtime() -> Result:
    builds = [name for name in ("onnxruntime", "onnxruntime-gpu") if any(distributions(name=name))]
    if len(builds) > 1:
        return "fault", f"{' and '.join(builds)} overwrite each other; uninstall both, then install one."
    return "ok", f"Only one build of ONNX Runtime is installed{''.join(f': {name}' for name in builds)}."


def _attempt(part: str, check: Callable[[], Result]) -> Finding:
    try:
        return Finding(part, *check())
    except (LeafwatchError, OSError) as error:
        return Finding(part, "fault", str(error))
