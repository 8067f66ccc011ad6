"""How each part of the node is doing."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from leafwatch.agronomy.camera_checks import RECENT_PHOTOS
from leafwatch.node.services import Services
from leafwatch.records.fault import Fault
from leafwatch.records.messages import PhotoMessage
from leafwatch.sources.cameras.settings import CameraSettings
from leafwatch.sources.sensor import Sensor
from leafwatch.store.history import recent_statuses
from leafwatch.web import wording

MOST_COUNTED = 100

# "doubt" is trouble that has not lasted long enough for an alert.
State = Literal["fault", "doubt", "waiting", "off", "ok"]
_WORST_FIRST: list[State] = ["fault", "doubt", "waiting", "ok", "off"]


@dataclass(frozen=True)
class Part:
    title: str
    state: State
    message: str
    facts: Sequence[tuple[str, str]] = ()


def open_faults(node: Services) -> dict[str, Fault]:
    return dict(node.status.current.faults)


def part_title(part: str) -> str:
    """Of a fault's subject, such as "camera/row-3/photos"."""
    kind, *names = part.split("/")
    return " ".join(["Forecast" if kind == "risk" else wording.capital(kind), *names[:1]])


def health(node: Services, now: datetime) -> list[Part]:
    """The worst first."""
    faults: dict[str, list[Fault]] = {}
    for subject, fault in open_faults(node).items():
        faults.setdefault(part_title(subject), []).append(fault)
    parts = {part.title: part for part in _as_seen(node, now)}
    for title, found in faults.items():
        since = wording.moment(min(fault.since for fault in found), now, node.config.zone)
        parts[title] = Part(
            title,
            "fault" if title == "Broker" or any(each.alerted for each in found) else "doubt",
            " ".join(wording.sentence(fault.message) for fault in found),
            [("Trouble since", since), *(parts[title].facts if title in parts else ())],
        )
    return sorted(parts.values(), key=lambda part: _WORST_FIRST.index(part.state))


def _as_seen(node: Services, now: datetime) -> Iterator[Part]:
    yield from (_sensor(node, sensor, now) for sensor in node.config.sensors)
    yield from (_camera(node, camera, now) for camera in node.config.cameras)
    yield _broker(node)
    free_gb = shutil.disk_usage(node.config.node.data_dir).free / 1e9
    if error := node.store.write_error:
        yield Part("Storage", "fault", f"{error}. Records wait in memory.")
    else:
        yield Part("Storage", "ok", f"{free_gb:.1f} GB are free.")
    local = f"It is {now.astimezone(node.config.zone):%H:%M on %d %B %Y} in {node.config.zone}"
    if node.timeline.is_trusted:
        yield Part("Clock", "ok", f"{local}.")
    else:
        yield Part(
            "Clock", "doubt", f"{local}, but nothing has set it; give it a network or a clock battery."
        )


def _sensor(node: Services, sensor: Sensor, now: datetime) -> Part:
    title, reading = f"Sensor {sensor.name}", node.status.current.readings.get(sensor.name)
    if reading is None:
        return Part(title, "waiting", "It has not been read yet.")
    last = ("Last reading", wording.ago(reading.time, now))
    if not reading.is_fresh(now):
        return Part(title, "doubt", f"Sensor {sensor.name} has given no reading lately.", [last])
    return Part(title, "ok", "", [last, *(wording.quantity(*each) for each in reading.values.items())])


def _camera(node: Services, camera: CameraSettings, now: datetime) -> Part:
    title, model = f"Camera {camera.name}", ("Model", Path(camera.model).stem)
    is_awake = camera.is_awake(now.astimezone(node.config.zone)) or not node.timeline.is_trusted
    asleep = "" if is_awake else "It sleeps until its daylight hours."
    latest = node.store.records("photo", 1, camera.name)
    if not latest:
        return Part(title, "waiting", asleep or "It has had no photo yet.", [model])
    photo = PhotoMessage.model_validate_json(latest[0].payload)
    statuses = recent_statuses(node.store, camera.name, RECENT_PHOTOS)
    facts = [
        ("Last photo", wording.ago(photo.time, now)),
        ("Last verdict", wording.verdict(photo)),
        ("Clear verdicts", f"{statuses.count('ok')} of the last {len(statuses)}"),
        model,
    ]
    return Part(title, "ok", asleep, facts)


def _broker(node: Services) -> Part:
    if not node.config.mqtt:
        return Part("Broker", "off", "None is configured, so alerts appear only on this page.")
    waiting = len(node.store.unsent("mqtt", MOST_COUNTED))
    facts = [
        ("Address", "{}:{}".format(*node.config.mqtt.address)),
        ("Messages waiting", f"{waiting} or more" if waiting == MOST_COUNTED else str(waiting)),
    ]
    problem = (fault := node.status.current.faults.get("broker")) and fault.message
    return Part("Broker", "fault" if problem else "ok", wording.sentence(problem) if problem else "", facts)
