"""How each part of the node is doing."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

from leafwatch.node.services import Services
from leafwatch.records.fault import Fault, fault_key, part_title
from leafwatch.records.notice import PLATE_FAULT
from leafwatch.records.status import Reading
from leafwatch.sinks.sink import Sink
from leafwatch.sources.cameras.settings import CameraSettings
from leafwatch.store.history import recent_statuses
from leafwatch.text.wording import Wording
from leafwatch.vision.camera_checks import RECENT_PHOTOS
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
    camera: str | None = None


def health(node: Services, words: Wording, now: datetime) -> list[Part]:
    """The worst first."""
    faults: dict[str, list[Fault]] = {}
    for key, fault in node.status.current.faults.items():
        for title in _titles(node, key, fault):
            faults.setdefault(title, []).append(fault)
    parts = {part.title: part for part in _as_seen(node, words, now)}
    for title, found in faults.items():
        part = parts.get(title, Part(title, "ok", ""))
        parts[title] = replace(
            part,
            state="fault" if any(fault.alerted for fault in found) else "doubt",
            message=" ".join(wording.sentence(words.say(fault.reason)) for fault in found),
            facts=[("Trouble since", words.moment(min(fault.since for fault in found), now)), *part.facts],
        )
    return sorted(parts.values(), key=lambda part: _WORST_FIRST.index(part.state))


def _titles(node: Services, key: str, fault: Fault) -> list[str]:
    """A plate that misses wet nights answers every poll, and must not be shown as working."""
    plates = [
        part_title(f"sensor/{sensor.name}")
        for block in node.config.all_blocks
        for sensor in block.sensors
        if key == fault_key(PLATE_FAULT, block.name) and "leaf_wet_fraction" in sensor.quantities
    ]
    return plates or [part_title(key, fault.block)]


def _as_seen(node: Services, words: Wording, now: datetime) -> Iterator[Part]:
    config, readings = node.config, node.status.current.readings
    yield from (_sensor(each.name, readings.get(each.name), words, now) for each in config.sensors)
    yield from (_camera(node, camera, now) for camera in config.cameras)
    yield from (_sink(node, sink) for sink in node.journal.sinks)
    if not node.journal.sinks:
        yield Part("Messages", "off", "No broker or phone is set up, so alerts appear only on this page.")
    if error := node.store.write_error:
        yield Part("Storage", "fault", words.say(error))
    else:
        yield Part("Storage", "ok", f"{shutil.disk_usage(config.node.data_dir).free / 1e9:.1f} GB are free.")
    local = (
        f"It is {words.clock(now)} on {words.day(now)} {now.astimezone(config.zone).year} in {config.zone}"
    )
    if node.timeline.is_trusted:
        yield Part("Clock", "ok", f"{local}.")
    else:
        yield Part(
            "Clock", "doubt", f"{local}, but nothing has set it; give it a network or a clock battery."
        )


def _sensor(name: str, reading: Reading | None, words: Wording, now: datetime) -> Part:
    title = part_title(f"sensor/{name}")
    if reading is None:
        return Part(title, "waiting", "It has not been read yet.")
    last = ("Last reading", wording.ago(reading.time, now))
    if not reading.is_fresh(now):
        return Part(title, "doubt", f"{title} has given no reading lately.", [last])
    return Part(title, "ok", "", [last, *(wording.quantity(*each, words) for each in reading.values.items())])


def _camera(node: Services, camera: CameraSettings, now: datetime) -> Part:
    title, model = part_title(f"camera/{camera.name}"), ("Model", Path(camera.model).stem)
    is_awake = camera.is_awake(now.astimezone(node.config.zone)) or not node.timeline.is_trusted
    asleep = "" if is_awake else "It sleeps until its daylight hours."
    photo = node.status.current.photos.get(camera.name)
    if photo is None:
        return Part(title, "waiting", asleep or "It has had no photo yet.", [model], camera.name)
    statuses = recent_statuses(node.store, camera.name, RECENT_PHOTOS)
    facts = [
        ("Last photo", wording.ago(photo.time, now)),
        ("Last verdict", wording.verdict(photo)),
        ("Clear verdicts", f"{statuses.count('ok')} of the last {len(statuses)}"),
        model,
    ]
    return Part(title, "ok", asleep, facts, camera.name)


def _sink(node: Services, sink: Sink) -> Part:
    waiting = len(node.store.unsent(sink.outbox, MOST_COUNTED))
    count = f"{waiting} or more" if waiting == MOST_COUNTED else str(waiting)
    return Part(part_title(sink.name), "ok", "", [("Messages waiting", count)])
